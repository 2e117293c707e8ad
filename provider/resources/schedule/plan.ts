/** Whether a schedule is written, left disabled or deleted. */

import type { Schedule } from "../../api/operations/schedules";
import { describeProblem } from "../../common/problem";
import { quote } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { holdBreaches } from "../../model/guardrails";
import {
  CALLS_TO_DISABLE,
  type Call,
  callsToDelete,
  compareHours,
  excess,
  type Timing,
} from "../../model/schedule";
import { isPaused } from "../../pentests/states";
import { type Plan, type Prior, type Refusal, refusal, refusalOf } from "../definition";
import { type ObservedSchedule, offersSchedules, type ScheduleStep } from "./observe";
import { NOT_WRITTEN, strangerWarnings, unlessFree, unlessSameAccount } from "./planClaim";
import { judgePin, type Pin, planPin } from "./planPin";
import { planWrite, type WritePlan } from "./planWrite";
import {
  lastPinOf,
  type Off,
  type ScheduleInputs,
  type ScheduleState,
  scheduleIdOf,
  secretFieldsOf,
  timingOf,
} from "./state";

/** What a create or an update starts from. */
export interface Situation {
  inputs: ScheduleInputs;
  prior?: ScheduleState;
  replaces?: Prior<ScheduleState>;
  observed: ObservedSchedule;
  /** As the service shows it, or else as state last saw it. Absent if there is none. */
  existing?: Pick<Schedule, "enabled" | "cron" | "params" | "isEmpty">;
  /** Absent while it cannot be seen. */
  timing?: Timing;
}

/** It ends up disabled, and no change is sent to it. */
export interface OffPlan extends Plan, Situation {
  action: "disable" | "leave";
  off: Off;
  calls: readonly Call[];
}

export interface DeletePlan extends Plan {
  /** `spare`: another resource holds it. `abandon`: Pulumi will not call `delete`. */
  action: "delete" | "spare" | "abandon";
  deleted: Prior<ScheduleState>;
  observed: ObservedSchedule;
  calls: readonly Call[];
}

export type SchedulePlan = WritePlan | OffPlan | DeletePlan;

const NOT_OFFERED =
  "This service has no operations for schedules, or none to read templates. Launch an Op from a scheduled pipeline instead.";
const ENABLE_ANEW = "To enable it, apply enabled: false, and then enabled: true.";
const STOPPED = `It was disabled outside the code, so it stays disabled, and any changes wait. ${ENABLE_ANEW}`;

export function planSchedule(step: ScheduleStep, observed: ObservedSchedule): SchedulePlan | Refusal {
  if (observed.service && !offersSchedules(observed.service.dialect)) return refusal(NOT_OFFERED);
  if (step.action === "delete") return planDelete(step.prior, observed);
  const plan = planChange(step, observed);
  if (plan.action === "refuse" || plan.prior || plan.existing?.isEmpty !== false || !observed.service)
    return plan;
  return { ...plan, adopts: scheduleIdOf(step.inputs.scheduleName, observed.service) };
}

function planChange(
  step: Exclude<ScheduleStep, { action: "delete" }>,
  observed: ObservedSchedule,
): WritePlan | OffPlan | Refusal {
  const situation = situationOf(step, observed);
  const { inputs, prior, existing } = situation;
  const refused = prior ? unlessSameAccount(prior, observed, inputs) : unlessFree(situation);
  if (refused) return refused;

  if (inputs.enabled === false) return planOff(situation, "code");
  const exists = prior !== undefined || existing?.isEmpty === false;
  if (inputs.onHold) {
    const hold = holdBreaches({ hold: "a secret", ...inputs.rules });
    const warnings = hold.map((breach) => `It is disabled. ${describeProblem(breach)}`);
    return (exists ? undefined : refusalOf(NOT_WRITTEN, hold)) ?? planOff(situation, "hold", warnings);
  }
  // Only what the code or the guardrails disabled is theirs to enable.
  const isOursToEnable = prior?.disabledBy !== undefined && prior.disabledBy !== "outside";
  const isStopped = existing
    ? exists && !existing.enabled && !isOursToEnable
    : prior?.disabledBy === "outside";
  return isStopped ? planOff(situation, "outside", [STOPPED]) : planOn(situation);
}

function situationOf(
  step: Exclude<ScheduleStep, { action: "delete" }>,
  observed: ObservedSchedule,
): Situation {
  const { inputs } = step;
  const timing = timingOf(inputs, observed.now);
  if (step.action === "create") {
    const { replaces } = step;
    const isDeletedFirst = replaces?.state.scheduleName === inputs.scheduleName && !replaces.skipsDelete;
    const rest = isDeletedFirst ? { ...observed, live: [] } : observed;
    const existing = isDeletedFirst ? undefined : (observed.remote ?? undefined);
    return { inputs, replaces, observed: rest, existing, timing };
  }
  const { prior } = step;
  const { enabled, cron } = prior;
  const last = lastPinOf(prior);
  const recalled = {
    enabled,
    cron,
    isEmpty: false,
    params: last && { form: last.form, isWhole: !prior.stalePin },
  };
  return {
    inputs,
    prior,
    observed,
    timing,
    existing: observed.remote === null ? undefined : (observed.remote ?? recalled),
  };
}

function planOn(situation: Situation): WritePlan | OffPlan | Refusal {
  const { inputs, prior, existing, observed, timing } = situation;
  const { template = { form: {}, unknown: [] }, now } = observed;
  const secretFields = secretFieldsOf(inputs, prior);
  if ("cause" in template) return refusalOf(NOT_WRITTEN, [template]) ?? refusal(NOT_WRITTEN);
  const pin = planPin(inputs, prior, template, observed);
  const isAskedFor = prior?.__pin === undefined || prior.disabledBy === "code";
  if (pin.obstacle && !isAskedFor)
    return planOff(situation, "outside", [`It is disabled. ${describeProblem(pin.obstacle)} ${ENABLE_ANEW}`]);

  const { rules = {} } = inputs;
  const found = judgePin(rules, pin, timing?.cron, now);
  const isRefusable = isAskedFor || (prior?.disabledBy === undefined && widens(situation, pin));
  const problems = [...(pin.obstacle ? [pin.obstacle] : pin.problems), ...(isRefusable ? found : [])];
  const refused = refusalOf(NOT_WRITTEN, problems, secretFields);
  if (refused) return refused;
  // An emergency stop passes over a disabled schedule, so an edit in the portal must not be what enables it.
  const lacksCure = found.length === 0 && prior?.disabledBy === "breach" && !existing?.enabled && pin.ceiling;
  const standing = lacksCure ? judgePin(rules, { ...pin, form: lacksCure }, timing?.cron, now) : found;
  const warnings = standing.map(
    (breach) =>
      `It is disabled until the code meets the guardrails. ${describeProblem(breach, secretFields)}`,
  );
  return standing.length > 0 ? planOff(situation, "breach", warnings) : planWrite(situation, pin, template);
}

/** Whether a change goes beyond the last pin, or the last hours. No guardrail refuses one that does not. */
function widens({ prior, timing, observed }: Situation, pin: Pin): boolean {
  const last = lastPinOf(prior);
  if (last === undefined || pin.ceiling === undefined || timing === undefined) return false;
  const before = { cron: prior?.__writtenCron ?? {}, maximumRunTime: last.form.maximumRunTime };
  const after = { cron: timing.cron, maximumRunTime: pin.form.maximumRunTime };
  return (
    excess(pin.form, last.form).length > 0 || compareHours(before, after, observed.now).gained.length > 0
  );
}

function planOff(situation: Situation, off: Off, reasons: string[] = []): OffPlan | Refusal {
  const { existing, prior, timing, observed } = situation;
  const plan = { ...situation, off, warnings: [...reasons, ...strangerWarnings(observed)] };
  if (existing?.enabled) return { ...plan, action: "disable", calls: CALLS_TO_DISABLE };
  // The first action makes a schedule that is enabled, so one that is to be disabled gets only its stops.
  const stops = (existing || prior ? [] : (["pause", "cancel"] as const)).flatMap((action): Call[] => {
    const line = timing?.cron[action];
    return line === undefined ? [] : [{ kind: "write", action, line }];
  });
  // Nothing else will pause it, as a disabled schedule's pause does not fire.
  const isAttacking = observed.live?.some(({ op }) => !isPaused(op.state));
  const calls: Call[] = [
    ...(isAttacking ? [{ kind: "pauseLive" as const }] : []),
    ...(stops.length > 0 ? [...stops, { kind: "disable" as const }] : []),
  ];
  return { ...plan, action: "leave", calls };
}

function planDelete(deleted: Prior<ScheduleState>, observed: ObservedSchedule): DeletePlan | Refusal {
  const { holder, remote } = observed;
  const plan = { deleted, observed, calls: [] };
  if (holder) {
    const notice = `The schedule ${quote(deleted.state.scheduleName)} was not deleted, as ${quote(parseUrn(holder).name)} holds it now.`;
    return { ...plan, action: "spare", notice };
  }
  if (deleted.skipsDelete) return { ...plan, action: "abandon" };
  const calls = callsToDelete(remote?.cron ?? {}, remote?.enabled === false);
  const warnings = strangerWarnings(observed);
  return unlessSameAccount(deleted.state, observed) ?? { ...plan, action: "delete", calls, warnings };
}
