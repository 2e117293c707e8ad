/**
 * `Schedule`: a pentest that the service launches by itself, at set hours and with a pinned form.
 * The definition below gives its lifecycle, in the order in which Pulumi goes through it.
 * @module
 */

import { findCachedSchedule, readSchedule } from "../../api/operations/schedules";
import { requireAbility, type Service } from "../../api/service";
import { PentestError } from "../../common/error";
import { canonicalJson, type JsonObject } from "../../common/values";
import { about } from "../../host/contract";
import { differences } from "../../model/form/patch";
import { changedActions } from "../../model/schedule";
import { findLiveByTag } from "../../pentests/live";
import { hasJustFired, scheduleTag } from "../../pentests/scheduled";
import { readServiceFacts, recordedAccount } from "../account";
import { type Definition, type Diff, isRefusal, toError } from "../definition";
import { sameConnection, writeState } from "../recorded";
import { isDryRun, type Source } from "../source";
import { applySchedule, sendsAnything, stateAfter } from "./apply";
import { checkSchedule } from "./check";
import { scheduleDrift } from "./drift";
import { explainSchedule, explainUnchangedSchedule } from "./explain";
import { explainSchedulesTogether } from "./explainTogether";
import { SCHEDULE_INPUTS } from "./inputNames";
import { type ObservedSchedule, observeSchedule } from "./observe";
import { isLost, requireOwnAccount } from "./ownership";
import { planSchedule, type SchedulePlan } from "./plan";
import {
  lastPinOf,
  readScheduleInputs,
  readScheduleState,
  type ScheduleInputs,
  type ScheduleState,
  scheduleIdOf,
  scheduleSecretKeys,
  shownBy,
} from "./state";

export const schedule: Definition<ScheduleInputs, ScheduleState, ObservedSchedule, SchedulePlan> = {
  noun: "schedule",
  inputNames: SCHEDULE_INPUTS,
  refusesIgnoringAll:
    'ignoreChanges: "*" would freeze this schedule\'s pin and its guardrails. Name the inputs to ignore instead.',

  // 1. Every preview and `up` checks what the program wrote. A new schedule is planned here too, so that a refusal
  //    fails the preview.
  check: checkSchedule,
  plansInCheck: () => true,

  // 2. An existing schedule is compared with the service. Another name is a replace, and the old schedule goes first,
  //    so that the two never launch together.
  diff: diffSchedule,
  deletesFirst: true,

  // 3. A create, an update and a delete each take the same three steps: read the schedule, its template and its live
  //    pentests; decide on the calls; and send them one at a time, checking each reply.
  observe: observeSchedule,
  plan: planSchedule,
  apply: applySchedule,

  // `review` reads and decides in the same way, and then describes the plan where `up` would send it.
  explain: explainSchedule,
  explainUnchanged: explainUnchangedSchedule,
  explainTogether: explainSchedulesTogether,

  // `pulumi refresh` records what the service holds. `drift` reports how that differs from what was last written.
  refresh: refreshSchedule,
  drift: scheduleDrift,

  // What Pulumi stores, and what other resources may learn from it.
  readInputs: readScheduleInputs,
  readState: readScheduleState,
  writeState,
  secretKeys: scheduleSecretKeys,
  idOf: ({ scheduleId }) => scheduleId,
  recall: (state) => ({ catalogue: lastPinOf(state)?.catalogue }),
  runnerUser(state) {
    const form = lastPinOf(state)?.form;
    return form && { scheduleName: state.scheduleName, form };
  },
};

/** Every `up` plans the schedule afresh from the service, whether or not its inputs have changed. */
async function diffSchedule(
  prior: ScheduleState,
  inputs: ScheduleInputs,
  source: Source,
  last: JsonObject,
): Promise<Diff> {
  if (inputs.scheduleName !== prior.scheduleName) return { changes: true, replaces: ["scheduleName"] };
  // Without a check before it, Pulumi is refreshing, or asking what a template's replacement would do to this.
  if (last.declaredAs === undefined) return { changes: inputs.hasUnknown };
  source.run.claims.add(inputs.declaredAs, prior.scheduleId);

  const step = { action: "update", inputs, prior } as const;
  const isPreview = isDryRun(source.phase);
  try {
    const plan = planSchedule(step, await observeSchedule(source, step));
    if (isRefusal(plan)) throw toError(plan);
    const { service } = plan.observed;
    if (service) source.run.claims.add(inputs.declaredAs, scheduleIdOf(prior.scheduleName, service));
    const changes =
      "deleted" in plan || inputs.hasUnknown || sendsAnything(plan) || !isSameState(prior, stateAfter(plan));
    // If an update follows, that prints the warnings.
    if (isPreview || !changes)
      for (const warning of plan.warnings ?? []) source.warn(about(inputs.declaredAs, warning));
    return { changes };
  } catch (error) {
    // An error here would end the whole `up`. One in the update ends only this step, under --continue-on-error.
    if (isPreview || !(error instanceof PentestError)) throw error;
    return { changes: true };
  }
}

/** The members of state that are compared as they stand. */
const COMPARED = [
  "declaredAs",
  "secrets",
  "enabled",
  "stopped",
  "suspendedFor",
  "suspendedUntil",
  "timeZone",
  "template",
  "sealed",
  "__guardrails",
  "__waiting",
  "__lacksLists",
  "__templateRevision",
  "__templateForm",
  "__startsPaused",
  "__onceAt",
  "__lost",
  "__owner",
  "__sprays",
] as const;

function isSameState(prior: ScheduleState, next: ScheduleState): boolean {
  const members = (state: ScheduleState): string => canonicalJson(COMPARED.map((key) => state[key] ?? null));
  const pinOf = (state: ScheduleState) => lastPinOf(state)?.form ?? {};
  return (
    members(prior) === members(next) &&
    sameConnection(prior.connection, next.connection) &&
    changedActions(prior.cron, next.cron).length === 0 &&
    changedActions(prior.__writtenCron ?? {}, next.__writtenCron ?? {}).length === 0 &&
    (prior.__pin === next.__pin || differences(pinOf(prior), pinOf(next)).length === 0)
  );
}

/** Gives nothing if the schedule has gone from the portal, which removes it from state. */
async function refreshSchedule(
  prior: ScheduleState,
  service: Service,
): Promise<{ state: ScheduleState } | undefined> {
  const { scheduleName } = prior;
  requireAbility(service, "schedules", "read schedules", "Check the URL.");
  const [facts, remote] = await Promise.all([
    readServiceFacts(service),
    readSchedule(service, scheduleName, findCachedSchedule),
  ]);
  requireOwnAccount(prior, facts, remote);
  if (isLost(prior, remote ?? null)) return { state: { ...prior, ...shownBy(undefined), __lost: true } };
  const { lastTriggeredAt = null, lastError = null } = remote ?? {};
  const isFrozen = Date.parse(prior.suspendedUntil ?? "") > service.runtime.now();
  const state = {
    ...prior,
    ...recordedAccount(facts),
    ...shownBy(remote, isFrozen),
    lastTriggeredAt,
    lastError,
  };
  if (remote !== undefined || hasJustFired({ cron: prior.cron }, service.runtime.now())) return { state };
  // It stays in state for as long as it has a pentest, so that deleting the resource still cancels that.
  const live = await findLiveByTag(service, scheduleTag(scheduleName).declaration, { withScopes: false });
  return live.length > 0 ? { state } : undefined;
}
