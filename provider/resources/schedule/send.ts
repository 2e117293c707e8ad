/** Makes one call of a plan. */
import {
  deleteAction,
  listScheduleStatuses,
  listSchedules,
  type ScheduleStatus,
  switchSchedule,
  writeAction,
} from "../../api/operations/schedules";
import { type Service, whileRateLimited } from "../../api/service";
import { SEARCH, withRetries } from "../../api/transport/retry";
import type { Pentest } from "../../api/types";
import { writeParams } from "../../api/wire/params";
import { PentestError } from "../../common/error";
import { printable, quote } from "../../common/text";
import { about } from "../../host/contract";
import { secretTexts } from "../../host/secrets";
import { type Action, type Call, type Cron, runsIn, sameLine } from "../../model/schedule";
import { pause, stop } from "../../pentests/control";
import { listLiveStates } from "../../pentests/live";
import { disable, launchedBy } from "../../pentests/scheduled";
import { holdsPin, type WritePlan } from "./planWrite";
import { secretFieldsOf } from "./state";

export interface Job {
  service: Service;
  urn: string;
  name: string;
  /** The lines that could fire when the change began. */
  firing: Cron;
  /** The schedule is disabled, and this job is allowed to delete from it. */
  mayBeDisabled: boolean;
  /** Absent if no run action is written. */
  plan?: WritePlan;
}

export async function send(job: Job, call: Call): Promise<void> {
  const { service, name } = job;
  if (call.kind === "write") return write(job, call.action, call.line);
  if (call.kind === "delete") return remove(job, call.action);
  if (call.kind === "enable") return enable(job);
  if (call.kind === "disable") return disable(service, name);
  const current = call.kind === "cancelOutdated" ? job.plan?.params.form.opName : undefined;
  const live = (await findLive(job)).filter((pentest) => pentest.name !== current);
  for (const pentest of live) await (call.kind === "pauseLive" ? pauseOrCancel : cancel)(job, pentest);
}

async function statusOf({ service, name }: Job): Promise<ScheduleStatus | undefined> {
  return (await listScheduleStatuses(service)).find((schedule) => schedule.name === name);
}

/** Any write may enable a schedule, so each attempt follows a look at whether someone has just disabled it. */
function unlessStopped<T>(job: Job, attempt: () => Promise<T>): Promise<T> {
  const guarded = async (): Promise<T> => {
    const { state = "ENABLED" } = (job.mayBeDisabled ? undefined : await statusOf(job)) ?? {};
    if (state === "ENABLED") return attempt();
    throw new PentestError(
      `The schedule ${quote(job.name)} is ${printable(state)} in the service, so the rest of the change was not sent: a write might enable it.`,
    );
  };
  return withRetries(job.service.runtime, () => whileRateLimited(job.service, guarded));
}

/** Each action is checked before the next is sent, so that no run is written beside a pause that was misread. */
async function write(job: Job, action: Action, line: string): Promise<void> {
  const { service, name } = job;
  const plan = action === "run" ? job.plan : undefined;
  const params = plan && writeParams(plan.params, service.dialect, plan.pin.catalogue);
  const secrets = plan ? secretTexts(plan.pin.form, secretFieldsOf(plan.inputs, plan.prior)) : [];
  const stored = await unlessStopped(job, () =>
    writeAction(service, name, { action, line, params }, secrets),
  );
  const isSameLine = sameLine(stored.line, line);
  if (isSameLine && (!plan || holdsPin(stored.params, plan.params))) return;
  const starts = action === "run" || action === "resume";
  if (starts) await remove(job, action);
  const fault = isSameLine
    ? "holds another form for the run than was sent"
    : `was sent ${quote(line)} for the ${action}, and holds ${quote(stored.line)}`;
  throw new PentestError(
    `The service ${fault}, so the schedule ${quote(name)} was left without ${starts ? `that ${action}` : "a run"}. Ask the service's support why.`,
  );
}

async function remove(job: Job, action: Action): Promise<void> {
  const { service, name } = job;
  await unlessStopped(job, () => deleteAction(service, name, action)).catch(async (error: unknown) => {
    // An attempt whose reply was lost may have got through.
    const schedule = (await listSchedules(service)).find((other) => other.name === name);
    if (schedule?.cron[action] !== undefined) throw error;
  });
}

async function enable(job: Job): Promise<void> {
  const { service, name } = job;
  job.mayBeDisabled = false;
  // Deleting its actions may have enabled it, or taken it away altogether.
  const isDone = async (): Promise<boolean> => (await statusOf(job))?.enabled !== false;
  if (await isDone()) return;
  const sent = whileRateLimited(service, () => switchSchedule(service, "enable", name));
  const status = await sent.catch(async (error: unknown) => {
    if (!(await isDone())) throw error;
    return { enabled: true };
  });
  if (!status?.enabled)
    throw new PentestError(
      `The service was asked to enable the schedule ${quote(name)}, and has not. See the portal.`,
    );
}

/** A pentest that has only just been launched may be missing from the list, so the look waits for it. */
async function findLive({ service, name, firing }: Job): Promise<Pentest[]> {
  const { now, sleep } = service.runtime;
  const [justRun] = runsIn(firing, { start: now() - SEARCH.timeoutMs + 1, end: now() + 1 });
  if (justRun !== undefined) await sleep(justRun + SEARCH.timeoutMs - now());
  return launchedBy(name, await listLiveStates(service));
}

async function pauseOrCancel(job: Job, pentest: Pentest): Promise<void> {
  await pause(job.service, pentest).catch(() => cancel(job, pentest, ", as it could not be paused"));
}

async function cancel({ service, urn }: Job, pentest: Pentest, why = ""): Promise<void> {
  await stop(service, pentest);
  service.runtime.warn(about(urn, `Cancelled its pentest ${printable(pentest.opId)}${why}.`));
}
