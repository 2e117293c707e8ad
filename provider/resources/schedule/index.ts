/** `Schedule`: a recurring pentest that the service launches by itself, with a form that is pinned. */

import type { Definition } from "../definition";
import { writeState } from "../recorded";
import { applySchedule } from "./apply";
import { checkSchedule } from "./check";
import { diffSchedule } from "./diff";
import { scheduleDrift } from "./drift";
import { explainSchedule, explainUnchangedSchedule } from "./explain";
import { explainSchedulesTogether } from "./explainTogether";
import { SCHEDULE_INPUTS } from "./inputNames";
import { type ObservedSchedule, observeSchedule } from "./observe";
import { planSchedule, type SchedulePlan } from "./plan";
import { refreshSchedule } from "./refresh";
import {
  lastPinOf,
  readScheduleInputs,
  readScheduleState,
  type ScheduleInputs,
  type ScheduleState,
  scheduleSecretKeys,
} from "./state";

export const schedule: Definition<ScheduleInputs, ScheduleState, ObservedSchedule, SchedulePlan> = {
  noun: "schedule",
  inputNames: SCHEDULE_INPUTS,
  deletesFirst: true,
  refusesIgnoringAll:
    'ignoreChanges: "*" would freeze this schedule\'s pin and its guardrails. Name the inputs to ignore instead.',
  check: checkSchedule,
  plansInCheck: () => true,
  readInputs: readScheduleInputs,
  readState: readScheduleState,
  writeState,
  secretKeys: scheduleSecretKeys,
  idOf: ({ scheduleId }) => scheduleId,
  diff: diffSchedule,
  observe: observeSchedule,
  plan: planSchedule,
  apply: applySchedule,
  explain: explainSchedule,
  explainUnchanged: explainUnchangedSchedule,
  explainTogether: explainSchedulesTogether,
  recall: (state) => ({ catalogue: lastPinOf(state)?.catalogue }),
  runnerUser(state) {
    const form = lastPinOf(state)?.form;
    return form && { scheduleName: state.scheduleName, form };
  },
  refresh: refreshSchedule,
  drift: scheduleDrift,
};
