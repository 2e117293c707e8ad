/** Makes the calls of a plan, and works out the state that they leave. */

import {
  deleteAction,
  findScheduleOutline,
  listScheduleStatuses,
  type Schedule,
  type ScheduleOutline,
  writeAction,
} from "../../api/operations/schedules";
import { type Service, whileRateLimited } from "../../api/service";
import { poll, SEARCH, withRetries } from "../../api/transport/retry";
import type { Pentest } from "../../api/types";
import { writeParams } from "../../api/wire/params";
import { describeError, PentestError } from "../../common/error";
import { notice } from "../../common/notice";
import { printable, quote } from "../../common/text";
import { canonicalJson, own } from "../../common/values";
import { about } from "../../host/contract";
import { secretTexts } from "../../host/secrets";
import type { FlagFacts, RemoteForm } from "../../model/form/flags";
import type { FlagValue } from "../../model/form/types";
import {
  type Action,
  type Cron,
  callsToRemoveStarts,
  callsToSuspend,
  changedActions,
  firesAsListed,
  hasStarts,
  IDLE_PAUSE,
  linesAfter,
  type ScheduleCall,
  sameLine,
} from "../../model/schedule";
import { pause, stop } from "../../pentests/control";
import { findLiveByTag } from "../../pentests/live";
import { hasJustFired, scheduleTag } from "../../pentests/scheduled";
import { mayResumeByItself } from "../../pentests/states";
import { readTag } from "../../pentests/tag";
import { recordedAccount } from "../account";
import { PartialFailure } from "../definition";
import { recordedPart } from "../recorded";
import { requireService, type Source } from "../source";
import { packRemoteForm } from "../template/packedForm";
import { ownerOf } from "./ownership";
import { holdsPin, type Pin } from "./pin";
import type { ChangePlan, DeletePlan, SchedulePlan } from "./plan";
import { formerNameOf } from "./plan";
import { type ScheduleState, scheduleIdOf, secretFieldsOf, waitingDigest } from "./state";
import { describeStopsOver, type FirstRun, readStoppedSchedules } from "./stops";

interface Job {
  service: Service;
  plan: ChangePlan | Pick<DeletePlan, "action" | "observed">;
  source: Source;
  urn: string;
  name: string;
  /** Its run fired so lately that the pentest may be missing from the list, and nobody has waited for it yet. */
  awaitsLaunch: boolean;
}

/** After this, the schedule must not stay as it is: it could attack more, or at other times, than was reviewed. */
class UnsafeScheduleError extends PentestError {}

export async function applySchedule(plan: SchedulePlan, source: Source): Promise<ScheduleState | undefined> {
  const job = sendsAnything(plan) ? jobOf(plan, source, await requireService(source)) : undefined;
  try {
    if (job) await ("deleted" in plan ? sendAll(job, plan.calls) : sendChange(job, plan));
  } catch (error) {
    if (job === undefined || "deleted" in plan) throw error;
    const aftermath = await contain(job, plan, error);
    const remote = await findScheduleOutline(job.service, job.name).catch(() => plan.existing);
    const state = { ...stateBefore(plan), ...shownBy(remote) };
    throw new PartialFailure(`${describeError(error)} ${aftermath}`, state);
  }
  return "deleted" in plan ? undefined : stateAfter(plan);
}

export function sendsAnything(plan: SchedulePlan): boolean {
  return plan.calls.length > 0 || ("strays" in plan && plan.strays.length > 0);
}

/** Its other names launch nothing by the time that it does, and it exists before the last of them goes. */
async function sendChange(job: Job, { calls, strays, firstRun, replaces }: ChangePlan): Promise<void> {
  const found = calls.findIndex((call) => call.kind === "write" && call.action === "run");
  const runAt = found < 0 ? calls.length : found;
  await sendAll(job, calls.slice(0, runAt));
  for (const stray of strays) {
    await suspendOrphan(job.source, stray, job.urn);
    const message = `Suspended the schedule ${quote(stray.name)}, which this resource wrote under another name.`;
    job.source.warn(about(job.urn, notice("schedule-suspended", message)));
  }
  if (firstRun) await requireNoStop(job, firstRun);
  await sendAll(job, calls.slice(runAt));
  // A stop that landed during that very request could not disable a schedule that did not exist yet.
  if (firstRun) await requireNoStop(job, firstRun);
  if (replaces && !replaces.outlives && replaces.state.scheduleName !== job.name)
    await removeIdlePause({ ...job, name: replaces.state.scheduleName });
}

/**
 * Takes the run and the resume from a schedule that no resource holds, and cancels its pentest.
 * @param urn the resource that its notices are about
 */
export async function suspendOrphan(source: Source, remote: Schedule, urn: string): Promise<void> {
  const [service, now] = [await requireService(source), source.now()];
  const plan = { action: "delete", observed: { now, phase: source.phase, remote } } as const;
  const job = { service, source, plan, urn, name: remote.name, awaitsLaunch: hasJustFired(remote, now) };
  await sendAll(job, [...callsToRemoveStarts(remote.cron), { kind: "cancelLive" }]);
}

async function requireNoStop({ service }: Job, run: FirstRun): Promise<void> {
  const statuses = await listScheduleStatuses(service);
  // If it is stopped itself, it launches nothing, and no call may touch it.
  if (statuses.some(({ name, enabled }) => name === run.name && !enabled)) return;
  const stop = describeStopsOver(run, await readStoppedSchedules(service, statuses));
  if (stop) throw new UnsafeScheduleError(stop);
}

/** The last action of the schedule that was replaced. It starts nothing, so it may stay if that fails. */
async function removeIdlePause(job: Job): Promise<void> {
  const { service, name, source, plan } = job;
  const facts = plan.observed.service;
  if (facts && source.run.claims.holderOf(scheduleIdOf(name, facts))) return;
  await afterLooking(job, async (held) => {
    if (changedActions(held, { pause: IDLE_PAUSE }).length === 0) await deleteAction(service, name, "pause");
  }).catch(() => undefined);
}

/** The state once every call of a plan has been made. */
export function stateAfter(plan: ChangePlan): ScheduleState {
  const { action, inputs, existing, wanted, timing, calls } = plan;
  if (action === "lost")
    return { ...stateBefore(plan), cron: {}, enabled: false, stopped: undefined, __lost: true };
  const cron = linesAfter(existing?.cron ?? {}, calls);
  const state = { ...stateBefore(plan), ...shownBy({ enabled: action !== "wait", cron }) };
  if (action !== "write" || wanted === undefined) return { ...state, __waiting: waitingDigest(inputs) };
  return {
    ...state,
    cron: timing?.cron ?? cron,
    __waiting: undefined,
    template: inputs.template,
    __templateRevision: inputs.__templateRevision,
    __templateForm: inputs.__templateForm,
    __pin: packRemoteForm(withRisks(wanted.pin)),
    sealed: inputs.templateSealed === true || undefined,
    __writtenCron: timing?.cron,
    __owner: ownerOf(inputs),
    __sprays: inputs.__sprays === true || undefined,
    __replaces: undefined,
    __startsPaused: timing?.startsPaused,
  };
}

/** The members of state that say what the service holds. */
export function shownBy(
  remote: Pick<ScheduleOutline, "enabled" | "cron"> | undefined,
): Pick<ScheduleState, "cron" | "enabled" | "stopped"> {
  const { enabled = true, cron = {} } = remote ?? {};
  return { cron, enabled: enabled && cron.run !== undefined, stopped: enabled ? undefined : true };
}

/** What is recorded whether or not the calls get through. It keeps the last pin that was written. */
function stateBefore(plan: ChangePlan): ScheduleState {
  const { inputs, prior, observed, existing, timing, suspension, freezes } = plan;
  const { scheduleName, rules } = inputs;
  const { service } = observed;
  // Each of them governs this schedule, so their scopes need not be kept.
  const kept = {
    freezes: freezes.map((freeze) => ({ ...freeze, scope: undefined })),
    isSecret: rules?.isSecret,
  };
  return {
    lastTriggeredAt: null,
    lastError: null,
    scheduleId: "",
    ...prior,
    ...recordedPart(inputs),
    ...(service && {
      ...recordedAccount(service),
      scheduleId: scheduleIdOf(scheduleName, service),
      __lacksLists: service.allowsLists ? undefined : true,
    }),
    ...shownBy(existing),
    scheduleName,
    organization: inputs.organization,
    __lost: undefined,
    __replaces: formerNameOf(plan),
    timeZone: timing?.window?.timeZone ?? "UTC",
    suspendedFor: suspension?.reason,
    suspendedUntil: suspension?.freeze
      ? new Date(suspension.freeze.end).toISOString().replace(".000", "")
      : null,
    __guardrails: freezes.length > 0 ? canonicalJson(kept) : undefined,
  };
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

function jobOf(plan: SchedulePlan, source: Source, service: Service): Job {
  const [subject, prior] =
    "deleted" in plan ? [plan.deleted.state, plan.deleted.state] : [plan.inputs, plan.prior];
  // One that has gone from the portal may have fired just before.
  const firing = plan.observed.remote ?? { cron: prior?.cron ?? {} };
  const awaitsLaunch = hasJustFired(firing, plan.observed.now);
  return { service, source, plan, urn: subject.declaredAs, name: subject.scheduleName, awaitsLaunch };
}

/** Says what a failure has left. Where that is not safe, it suspends the schedule first. */
async function contain(job: Job, { action }: ChangePlan, error: unknown): Promise<string> {
  const stillLaunches = "THE SCHEDULE MAY STILL LAUNCH. Run again, or disable it in the portal.";
  if (action === "wait") return "Nothing else will pause a pentest of a stopped schedule. Run again.";
  if (action === "suspend") return stillLaunches;
  if (!(error instanceof UnsafeScheduleError))
    return "What is left attacks only within the old hours or the new. Run again to finish the change.";
  const look = async (): Promise<Cron> => (await findScheduleOutline(job.service, job.name))?.cron ?? {};
  await look()
    .then((cron) => sendAll(job, callsToSuspend(cron)))
    .catch(() => undefined);
  const isSuspended = await look().then(
    (cron) => !hasStarts(cron),
    () => false,
  );
  return isSuspended ? "The schedule was left without a run." : stillLaunches;
}

async function sendAll(job: Job, calls: readonly ScheduleCall[]): Promise<void> {
  for (const call of calls) {
    if (call.kind === "write") await write(job, call.action, call.line);
    else if (call.kind === "delete") await remove(job, call.action);
    else for (const pentest of await findLive(job)) await halt(job, call.kind, pentest);
  }
}

/** Any write may enable a schedule, so each attempt follows a look at whether someone has just stopped it. */
function afterLooking<T>({ service, name }: Job, attempt: (held: Cron) => Promise<T>): Promise<T> {
  const guarded = async (): Promise<T> => {
    const { otherState, cron = {} } = (await findScheduleOutline(service, name)) ?? {};
    if (otherState === undefined) return attempt(cron);
    throw new PentestError(
      `The schedule ${quote(name)} is ${printable(otherState)} in the service, so the rest of the change was not sent: a write might enable it.`,
    );
  };
  return withRetries(service.runtime, () => whileRateLimited(service, guarded));
}

function changedMeanwhile({ name }: Job): PentestError {
  return new PentestError(
    `Something else is changing the schedule ${quote(name)}, so the rest was not sent.`,
  );
}

/** Each action is checked before the next is sent, so that no run is written beside a pause that was misread. */
async function write(job: Job, action: Action, line: string): Promise<void> {
  const { service, name } = job;
  const plan = job.plan.action === "write" ? job.plan : undefined;
  const run = action === "run" ? plan?.wanted : undefined;
  const params = run && writeParams(run.params, service.dialect, run.pin.catalogue);
  const secrets = run && plan ? secretTexts(run.pin.form, secretFieldsOf(plan.inputs, plan.prior)) : [];
  const { pause, cancel } = plan?.timing?.cron ?? {};
  const hasList = line.includes(",");
  const advice =
    hasList && action === "pause" && plan?.timing?.window ? " With pauseHourly: false, it has no list." : "";
  const stored = await afterLooking(job, async (held) => {
    const hasStops =
      sameLine(held.pause, pause ?? held.pause) && sameLine(held.cancel, cancel ?? held.cancel);
    if (hasStarts({ [action]: line }) && !hasStops) throw changedMeanwhile(job);
    return writeAction(service, name, { action, line, params }, secrets);
  }).catch((error: unknown) => {
    throw advice ? new PentestError(`${describeError(error)} The pause was ${quote(line)}.${advice}`) : error;
  });
  // It starts nothing, whenever it fires.
  if (action === "pause" && line === IDLE_PAUSE && line !== pause) return;

  const fail = (fault: string): never => {
    throw new UnsafeScheduleError(`The service ${fault}. Ask its support why.${advice}`);
  };
  const sent = `was sent ${quote(line)} for the ${action}`;
  if (!sameLine(stored.line, line)) fail(`${sent}, and holds ${quote(stored.line)}`);
  if (!firesAsListed(line, stored.nextFirings))
    fail(`${sent}, and would fire it at other times than that says`);
  if (hasList && stored.nextFirings.length === 0) fail(`${sent}, and does not confirm how it reads the list`);
  if (run && !holdsPin(stored.params, run.params)) fail("holds another form for the run than was sent");
}

async function remove(job: Job, action: Action): Promise<void> {
  // An attempt whose reply was lost may have got through, which the next look shows.
  await afterLooking(job, async (held) => {
    if (held[action] === undefined) return;
    const isStop = action === "pause" || action === "cancel";
    if (isStop && job.plan.action !== "write" && hasStarts(held)) throw changedMeanwhile(job);
    await deleteAction(job.service, job.name, action).catch(async (error: unknown) => {
      // A person may have been quicker, or the old half of a replace, which Pulumi deletes side by side.
      const isGone = (await findScheduleOutline(job.service, job.name))?.cron[action] === undefined;
      if (!isGone) throw error;
    });
  });
}

/** A pentest that has only just been launched may be missing from the list, so the first look waits for it. */
async function findLive(job: Job): Promise<Pentest[]> {
  const { service, name, plan } = job;
  const look = (): Promise<Pentest[]> =>
    findLiveByTag(service, scheduleTag(name).declaration, { withScopes: false });
  const { remote } = plan.observed;
  const firedMeanwhile =
    remote && !hasJustFired(remote, plan.observed.now) && hasJustFired(remote, service.runtime.now());
  if (!job.awaitsLaunch && !firedMeanwhile) return look();
  job.awaitsLaunch = false;
  const found = await poll(service.runtime, SEARCH, async () => {
    const live = await look();
    return live.length > 0 ? live : undefined;
  });
  return found ?? [];
}

async function halt(
  job: Job,
  kind: Exclude<ScheduleCall["kind"], "write" | "delete">,
  pentest: Pentest,
): Promise<void> {
  const { service, plan } = job;
  const cancel = async (why = ""): Promise<void> => {
    await stop(service, pentest);
    job.source.warn(
      about(job.urn, notice("cancel", `Cancelled its pentest ${printable(pentest.opId)}${why}.`)),
    );
  };
  if (kind === "pauseLive" || kind === "suspendLive") {
    const paused = await pause(service, pentest).catch(() => undefined);
    if (paused === undefined) await cancel(", as it could not be paused");
    else if (kind === "suspendLive" && mayResumeByItself(paused.state))
      await cancel(", as the service had paused it, and might resume it");
    return;
  }
  if (plan.action !== "write") return cancel();
  if (
    kind === "cancelOutdated" &&
    readTag(pentest.name)?.inputs === readTag(plan.wanted?.params.form.opName)?.inputs
  )
    return;
  await cancel().catch((error: unknown) => {
    // The schedule would resume it, with the wider form that it was launched with.
    throw plan.cancels === "wider" ? new UnsafeScheduleError(describeError(error)) : error;
  });
}
