import { listSchedules } from "../../api/operations/schedules";
import { describeError } from "../../common/error";
import { own } from "../../common/values";
import type { FlagFacts, RemoteForm } from "../../model/form/flags";
import type { FlagValue } from "../../model/form/types";
import type { Call, Cron } from "../../model/schedule";
import { disable } from "../../pentests/scheduled";
import { PartialFailure } from "../definition";
import { recordedPart } from "../recorded";
import { requireService, type Source } from "../source";
import { packRemoteForm } from "../template/packedForm";
import { templateSeen, zoneOf } from "./diff";
import type { DeletePlan, OffPlan, SchedulePlan } from "./plan";
import type { Pin } from "./planPin";
import type { WritePlan } from "./planWrite";
import { type Job, send } from "./send";
import { freezesOf, type Off, type ScheduleState, scheduleIdOf } from "./state";

export async function applySchedule(plan: SchedulePlan, source: Source): Promise<ScheduleState | undefined> {
  if ("deleted" in plan) return applyDelete(plan, source).then(() => undefined);
  const { inputs, existing, calls } = plan;
  const job: Job = {
    service: await requireService(source),
    urn: inputs.declaredAs,
    name: inputs.scheduleName,
    firing: existing?.enabled ? existing.cron : {},
    mayBeDisabled: calls.some(({ kind }) => kind === "enable"),
    plan: plan.action === "write" ? plan : undefined,
  };
  const record = recordOf(plan, job);
  const done: Call[] = [];
  try {
    for (const call of calls) await send(job, call).then(() => done.push(call));
  } catch (error) {
    throw new PartialFailure(
      `${describeError(error)} ${aftermathOf(plan, done)}`,
      await salvage(plan, job, record, done),
    );
  }
  const cron = linesAfter(record.cron, done);
  if (plan.action !== "write") return { ...record, cron, enabled: false, disabledBy: plan.off };
  return {
    ...record,
    cron: plan.timing?.cron ?? cron,
    enabled: true,
    disabledBy: undefined,
    template: inputs.template,
    __templateRevision: inputs.__templateRevision,
    __templateForm: inputs.__templateForm,
    __pin: packRemoteForm(withRisks(plan.pin)),
    __writtenCron: plan.timing?.cron,
    __templateSeen: templateSeen(inputs, source),
    sealed: inputs.templateSealed === true || undefined,
    kept: plan.pin.kept.length > 0 ? plan.pin.kept : undefined,
    stalePin: undefined,
  };
}

async function applyDelete(
  { deleted: { state }, observed, calls }: DeletePlan,
  source: Source,
): Promise<void> {
  if (calls.length === 0) return;
  const { remote } = observed;
  const service = await requireService(source);
  const firing = remote?.enabled ? remote.cron : {};
  const job = { service, urn: state.declaredAs, name: state.scheduleName, firing, mayBeDisabled: true };
  try {
    for (const call of calls) await send(job, call);
  } catch (error) {
    // What got through may have enabled it. The first error is the one to report.
    if (remote?.enabled === false) await disable(service, job.name).catch(() => undefined);
    throw error;
  }
}

/** State before any call is made. */
function recordOf(
  { inputs, prior, existing, observed }: WritePlan | OffPlan,
  { service }: Job,
): ScheduleState {
  const { scheduleName } = inputs;
  const companyName = observed.service?.companyName;
  return {
    lastTriggeredAt: null,
    lastError: null,
    ...prior,
    ...recordedPart(inputs),
    companyName,
    scheduleName,
    scheduleId: scheduleIdOf(scheduleName, { baseUrl: service.baseUrl, companyName }),
    cron: existing?.cron ?? {},
    enabled: existing?.enabled ?? false,
    timeZone: zoneOf(inputs),
    __guardrails: freezesOf(inputs),
  };
}

function linesAfter(before: Cron, done: Call[]): Cron {
  const cron = { ...before };
  for (const call of done)
    if ("action" in call) cron[call.action] = call.kind === "write" ? call.line : undefined;
  return cron;
}

/** State after a failure. It keeps the last judged pin, and the right to enable only if that is surely unused. */
async function salvage(
  plan: WritePlan | OffPlan,
  job: Job,
  record: ScheduleState,
  done: Call[],
): Promise<ScheduleState> {
  const all = await listSchedules(job.service).catch(() => undefined);
  const remote = all?.find(({ name }) => name === job.name);
  const did = (kind: Call["kind"]): boolean => done.some((call) => call.kind === kind);
  const tried = plan.calls.slice(0, done.length + 1);
  const mayBeEnabled = record.enabled || tried.some((call) => "action" in call || call.kind === "enable");
  const enabled = remote?.enabled ?? (all === undefined && mayBeEnabled && !did("disable"));
  const isStillToEnable = plan.calls.some(({ kind }) => kind === "enable") && !did("enable");
  const reason: Off | undefined =
    plan.action !== "write"
      ? plan.off
      : isStillToEnable
        ? (record.disabledBy ?? "code")
        : remote && "outside";
  const cron = all ? (remote?.cron ?? {}) : linesAfter(record.cron, done);
  return { ...record, cron, enabled, disabledBy: enabled ? undefined : reason, stalePin: true };
}

function aftermathOf({ action }: WritePlan | OffPlan, done: Call[]): string {
  if (action === "write")
    return "What is left attacks only within the old hours or the new. Run again to finish the change.";
  return action === "leave" || done.some(({ kind }) => kind === "disable")
    ? "Nothing will pause a pentest of a disabled schedule: look with `pulumi-pentest list --live`, and run again."
    : "THE SCHEDULE MAY STILL BE ENABLED. Run again, or disable it in the portal.";
}

/** A packed form holds only the flags that its catalogue has. */
function withRisks({ form, catalogue }: Pin): RemoteForm {
  const factsOf = (name: string, value: FlagValue): FlagFacts => ({
    risk: own(catalogue, name)?.risk,
    type: typeof value === "number" ? "float" : typeof value === "string" ? "string" : "boolean",
  });
  const flags = Object.entries(form.featureFlags ?? {}).map(([name, value]) => [name, factsOf(name, value)]);
  return { form, catalogue: Object.fromEntries(flags) };
}
