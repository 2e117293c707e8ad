/** Whether a schedule needs an update: a refresh notes what is stale, and every `up` judges it, changed or not. */

import { cachedSchedules, listSchedules, type Schedule } from "../../api/operations/schedules";
import { requireAbility, type Service } from "../../api/service";
import { canonicalJson, type JsonObject } from "../../common/values";
import { about } from "../../host/contract";
import { differences } from "../../model/form/patch";
import { ceilingOf, narrow } from "../../model/schedule";
import { hasTagOf } from "../../pentests/scheduled";
import { type Diff, isRefusal, toError } from "../definition";
import { sameConnection } from "../recorded";
import type { Source } from "../source";
import { isDryRun } from "../source";
import { packRemoteForm } from "../template/packedForm";
import { findOwnTemplate, type ObservedSchedule, observeSchedule } from "./observe";
import { planSchedule } from "./plan";
import { hasPinOf } from "./planPin";
import { holdsPin, keptWarnings } from "./planWrite";
import { digestOf, freezesOf, lastPinOf, type ScheduleInputs, type ScheduleState } from "./state";

const STALE =
  "Its pin is stale, as the portal has changed the schedule or its template. The next up writes it again.";

export async function refreshSchedule(
  prior: ScheduleState,
  service: Service,
): Promise<{ state: ScheduleState } | undefined> {
  requireAbility(service, "schedules", "read schedules", "Check the URL.");
  const [all, template] = await Promise.all([cachedSchedules(service), findOwnTemplate(prior, service)]);
  const named = ({ name }: Schedule): boolean => name === prior.scheduleName;
  const remote = all.find(named) ?? (await listSchedules(service)).find(named);
  // One that is disabled stays in state, since creating it again would enable it.
  if (remote === undefined)
    return prior.disabledBy ? { state: { ...prior, cron: {}, enabled: false } } : undefined;
  const { cron, enabled, params, lastTriggeredAt = null, lastError = null } = remote;
  const isOurs = prior.disabledBy !== undefined && prior.disabledBy !== "outside";
  const disabledBy = isOurs ? prior.disabledBy : enabled ? undefined : "outside";
  const state = { ...prior, cron, enabled, disabledBy, lastTriggeredAt, lastError };
  const last = lastPinOf(prior);
  if (last === undefined || !enabled) return { state };

  const next = template && narrow(ceilingOf(last.code, last), template.form);
  const isCurrent =
    next &&
    !next.emptied &&
    !template.form.allAuthorizedAssets &&
    differences(next.form, last.form).length === 0 &&
    holdsPin(params, { templateName: template.name, form: { ...last.form, opName: params?.form.opName } }) &&
    hasTagOf(prior.scheduleName, params?.form.opName);
  if (!isCurrent) {
    service.runtime.warn(about(prior.declaredAs, STALE));
    return { state: { ...state, stalePin: true } };
  }
  const kept = next.kept.length > 0 ? next.kept : undefined;
  return {
    state: { ...state, stalePin: undefined, kept, __templateSeen: digestOf(packRemoteForm(template)) },
  };
}

export async function diffSchedule(
  prior: ScheduleState,
  inputs: ScheduleInputs,
  source: Source,
  last: JsonObject,
): Promise<Diff> {
  if (inputs.scheduleName !== prior.scheduleName) return { changes: true, replaces: ["scheduleName"] };
  // Without a check before it, Pulumi is refreshing, or asking what a template's replacement would do to this.
  if (last.declaredAs === undefined) return { changes: inputs.hasUnknown };
  source.run.claim(inputs.declaredAs, prior.scheduleId);

  const isCurrent = isPinCurrent(prior, inputs, source);
  const isOn = prior.enabled && prior.disabledBy === undefined;
  // The update will plan for itself. A preview plans none, so there a refusal must come from here.
  if (isOn && !isCurrent && !isDryRun(source.phase)) return { changes: true };
  const step = { action: "update", inputs, prior } as const;
  // One that should be disabled is looked at, since the portal can enable it.
  const observed = isOn && isCurrent ? recall(prior, source) : await observeSchedule(source, step);
  const plan = planSchedule(step, observed);
  if (isRefusal(plan)) throw toError(plan);
  const off = "off" in plan ? plan.off : undefined;
  const changes =
    inputs.hasUnknown ||
    plan.calls.length > 0 ||
    off !== prior.disabledBy ||
    (off === undefined && !isCurrent) ||
    !sameConnection(prior.connection, inputs.connection) ||
    canonicalJson([inputs.declaredAs, inputs.secrets, freezesOf(inputs), zoneOf(inputs)]) !==
      canonicalJson([prior.declaredAs, prior.secrets, prior.__guardrails, prior.timeZone]);
  if (isDryRun(source.phase) || !changes) {
    for (const warning of [...(plan.warnings ?? []), ...(isOn && isCurrent ? keptWarnings(prior.kept) : [])])
      source.warn(about(inputs.declaredAs, warning));
  }
  return { changes };
}

export function zoneOf({ window }: ScheduleInputs): string {
  return Object(window).timeZone ?? "UTC";
}

/** What the state of the schedule's template holds, in this run. */
export function templateSeen({ declaredAs }: ScheduleInputs, { run }: Source): string {
  return digestOf(run.handovers.get(declaredAs)?.lastReply);
}

/** Neither the template's code nor its state has changed since the pin was judged. */
function isPinCurrent(prior: ScheduleState, inputs: ScheduleInputs, source: Source): boolean {
  return (
    hasPinOf(prior, inputs) &&
    !prior.stalePin &&
    inputs.__templateForm === prior.__templateForm &&
    inputs.__templateRevision === prior.__templateRevision &&
    templateSeen(inputs, source) === prior.__templateSeen
  );
}

/** A current pin stands for its template, so an unchanged schedule is judged without a request. */
function recall(prior: ScheduleState, { now }: Source): ObservedSchedule {
  const { form = {}, catalogue, code } = lastPinOf(prior) ?? {};
  return { now: now(), template: { form, catalogue, declared: code, unknown: [] } };
}
