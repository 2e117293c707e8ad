/** Whether a schedule needs an update. Every `up` plans it afresh from the service, changed or not. */
import { PentestError } from "../../common/error";
import { canonicalJson, type JsonObject } from "../../common/values";
import { about } from "../../host/contract";
import { differences } from "../../model/form/patch";
import { changedActions } from "../../model/schedule";
import { type Diff, isRefusal, toError } from "../definition";
import { sameConnection } from "../recorded";
import { isDryRun, type Source } from "../source";
import { sendsAnything, stateAfter } from "./apply";
import { observeSchedule } from "./observe";
import { planSchedule } from "./plan";
import { lastPinOf, type ScheduleInputs, type ScheduleState, scheduleIdOf } from "./state";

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
  "__lost",
  "__owner",
  "__sprays",
] as const;

export async function diffSchedule(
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
    // An update says them itself.
    if (isPreview || !changes)
      for (const warning of plan.warnings ?? []) source.warn(about(inputs.declaredAs, warning));
    return { changes };
  } catch (error) {
    // An error here would end the whole `up`. One in the update ends only this step, under --continue-on-error.
    if (isPreview || !(error instanceof PentestError)) throw error;
    return { changes: true };
  }
}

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
