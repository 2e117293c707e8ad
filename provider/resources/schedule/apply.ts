/** Makes the calls of a plan, and works out the state that they leave. */

import {
  deleteAction,
  findScheduleOutline,
  listScheduleStatusesInBatch,
  type RemoteSchedule,
  writeAction,
} from "../../api/operations/schedules";
import { type Service, whileRateLimited } from "../../api/service";
import { poll, SEARCH, withRetries } from "../../api/transport/retry";
import { failedWith } from "../../api/transport/serviceError";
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
  ACTIONS,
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
import { type ChangePlan, type DeletePlan, formerNameOf, type SchedulePlan } from "./plan";
import { type ScheduleState, scheduleIdOf, secretFieldsOf, shownBy, waitingDigest } from "./state";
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

/** The service refused or misread a list of months or dates, which only skipping a freeze had put in the line. */
class ListNotTakenError extends UnsafeScheduleError {}

export async function applySchedule(plan: SchedulePlan, source: Source): Promise<ScheduleState | undefined> {
  const job = sendsAnything(plan) ? jobOf(plan, source, await requireService(source)) : undefined;
  try {
    if (job) await ("deleted" in plan ? sendAll(job, plan.calls) : sendChange(job, plan));
  } catch (error) {
    if (job === undefined || "deleted" in plan) throw error;
    const retry = error instanceof ListNotTakenError && withoutLists(plan);
    if (retry) return applySchedule(retry, source);
    const aftermath = await suspendIfUnsafe(job, plan, error);
    const remote = await findScheduleOutline(job.service, job.name).catch(() => plan.existing);
    const state = { ...stateBefore(plan), ...shownBy(remote) };
    throw new PartialFailure(`${describeError(error)} ${aftermath}`, state);
  }
  return "deleted" in plan ? undefined : stateAfter(plan);
}

/** The same plan with ranges in place of the lists that skip freezes. */
function withoutLists(plan: ChangePlan): ChangePlan | undefined {
  const cron = plan.refusesLists ? undefined : plan.lines?.withoutLists();
  if (cron === undefined) return undefined;
  const calls = plan.calls.map((call) =>
    call.kind === "write" && hasStarts({ [call.action]: call.line })
      ? { ...call, line: cron[call.action] ?? call.line }
      : call,
  );
  return { ...plan, calls, refusesLists: true };
}

export function sendsAnything(plan: SchedulePlan): boolean {
  return plan.calls.length > 0 || ("strays" in plan && plan.strays.length > 0);
}

/** Schedules that this resource wrote under other names are suspended before its run is written, and removed after. */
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
export async function suspendOrphan(source: Source, remote: RemoteSchedule, urn: string): Promise<void> {
  const [service, now] = [await requireService(source), source.now()];
  const plan = { action: "delete", observed: { now, phase: source.phase, remote } } as const;
  const job = { service, source, plan, urn, name: remote.name, awaitsLaunch: hasJustFired(remote, now) };
  await sendAll(job, [...callsToRemoveStarts(remote.cron), { kind: "cancelLive" }]);
}

async function requireNoStop({ service }: Job, run: FirstRun): Promise<void> {
  const statuses = await listScheduleStatusesInBatch(service);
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
  await retryUnlessDisabled(job, async (held) => {
    if (changedActions(held, { pause: IDLE_PAUSE }).length === 0) await deleteAction(service, name, "pause");
  }).catch(() => undefined);
}

/** The state once every call of a plan has been made. */
export function stateAfter(plan: ChangePlan): ScheduleState {
  const { action, inputs, existing, wanted, timing, calls } = plan;
  if (action === "lost")
    return { ...stateBefore(plan), cron: {}, enabled: false, stopped: undefined, __lost: true };
  const cron = linesAfter(existing?.cron ?? {}, calls);
  const state = {
    ...stateBefore(plan),
    ...shownBy({ enabled: action !== "wait", cron }, plan.frozen !== undefined),
  };
  if (action !== "write" || wanted === undefined) return { ...state, __waiting: waitingDigest(inputs) };
  const spelt = (name: Action): string | undefined => {
    const wantedLine = plan.lines?.cron?.[name];
    return sameLine(cron[name], wantedLine) ? wantedLine : cron[name];
  };
  return {
    ...state,
    // The service may spell a line otherwise than it was sent.
    cron: Object.fromEntries(ACTIONS.filter((name) => cron[name]).map((name) => [name, spelt(name)])),
    __refusesLists: plan.refusesLists || plan.prior?.__refusesLists,
    __waiting: undefined,
    template: inputs.template,
    __templateRevision: inputs.__templateRevision,
    __templateForm: inputs.__templateForm,
    __pin: packRemoteForm(withRisks(wanted.pin)),
    sealed: inputs.templateSealed === true || undefined,
    __writtenCron: timing?.cron,
    __onceAt: timing?.onceAt,
    __owner: ownerOf(inputs),
    __sprays: inputs.__sprays === true || undefined,
    __replaces: undefined,
    __startsPaused: timing?.startsPaused,
  };
}

/** What is recorded whether or not the calls get through. It keeps the last pin that was written. */
function stateBefore(plan: ChangePlan): ScheduleState {
  const { inputs, prior, observed, existing, timing, suspension, freezes, frozen } = plan;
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
    suspendedUntil: frozen ? new Date(frozen.end).toISOString().replace(".000", "") : null,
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

/** Suspends the schedule if a failure has left it unsafe, and gives a sentence that says what is left. */
async function suspendIfUnsafe(job: Job, { action, frozen }: ChangePlan, error: unknown): Promise<string> {
  const stillLaunches = "THE SCHEDULE MAY STILL LAUNCH. Run again, or disable it in the portal.";
  if (action === "wait") return "Nothing else will pause a pentest of a stopped schedule. Run again.";
  if (action === "suspend") return stillLaunches;
  // Lines that were not all written may not skip a freeze that is about to begin.
  if (!(error instanceof UnsafeScheduleError) && frozen === undefined)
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
    else for (const pentest of await findLive(job)) await pauseOrCancel(job, call.kind, pentest);
  }
}

/** Any write may enable a schedule, so before each attempt this reads whether someone has just disabled it. */
function retryUnlessDisabled<T>({ service, name }: Job, attempt: (held: Cron) => Promise<T>): Promise<T> {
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
  const { pause, cancel } = plan?.lines?.cron ?? {};
  const hasList = line.includes(",");
  const listSkipsFreezes = hasList && plan?.timing?.cron[action]?.includes(",") === false;
  const advice =
    hasList && action === "pause" && plan?.timing?.window ? " With pauseHourly: false, it has no list." : "";
  const stored = await retryUnlessDisabled(job, async (held) => {
    const hasStops =
      sameLine(held.pause, pause ?? held.pause) && sameLine(held.cancel, cancel ?? held.cancel);
    if (hasStarts({ [action]: line }) && !hasStops) throw changedMeanwhile(job);
    return writeAction(service, name, { action, line, params }, secrets);
  }).catch((error: unknown) => {
    if (listSkipsFreezes && failedWith(error, "rejected")) throw new ListNotTakenError(error.message);
    throw advice ? new PentestError(`${describeError(error)} The pause was ${quote(line)}.${advice}`) : error;
  });
  // It starts nothing, whenever it fires.
  if (action === "pause" && line === IDLE_PAUSE && line !== pause) return;

  const fail = (fault: string): never => {
    const message = `The service ${fault}. Ask its support why.${advice}`;
    throw listSkipsFreezes ? new ListNotTakenError(message) : new UnsafeScheduleError(message);
  };
  // Lines that skip secret freezes would give their dates away.
  const isSecret = plan?.inputs.rules?.isSecret && !sameLine(line, plan.timing?.cron[action]);
  const sent = `was sent ${isSecret ? "a line" : quote(line)} for the ${action}`;
  if (!sameLine(stored.line, line)) fail(`${sent}, and holds ${isSecret ? "another" : quote(stored.line)}`);
  if (!firesAsListed(line, stored.nextFirings))
    fail(`${sent}, and would fire it at other times than that says`);
  if (hasList && stored.nextFirings.length === 0) fail(`${sent}, and does not confirm how it reads the list`);
  if (run && !holdsPin(stored.params, run.params)) fail("holds another form for the run than was sent");
}

async function remove(job: Job, action: Action): Promise<void> {
  // An attempt whose reply was lost may have got through, which the next look shows.
  await retryUnlessDisabled(job, async (held) => {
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

async function pauseOrCancel(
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
