import { steerOp } from "../api/opCalls";
import { findPentest } from "../api/pentests";
import { poll } from "../api/retry";
import { stopTimeout } from "../api/runtime";
import { need, type Service } from "../api/service";
import { failedWith } from "../api/serviceError";
import type { Pentest } from "../api/types";
import { PentestError } from "../form/error";
import { printable } from "../form/text";
import { isLive, isPaused } from "./states";

export async function requirePentest(service: Service, opId: string): Promise<Pentest> {
  const pentest = await findPentest(service, opId);
  if (pentest) return pentest;
  throw new PentestError(
    `${service.baseUrl} has no pentest ${printable(opId)} for this key. Check the id, the key and the region.`,
  );
}

/** Cancels a pentest if it is live, and waits until the service confirms that it has stopped. */
export async function stop(
  service: Service,
  pentest: Pentest,
  otherwise = "Stop it in the portal.",
): Promise<Pentest> {
  if (!isLive(pentest.state)) return pentest;
  const { opId } = pentest;
  const timeoutMs = stopTimeout(service.runtime.env);
  need(service, "cancel", `cancel the live pentest ${printable(opId)}`, otherwise);
  const whenStopped = async (): Promise<Pentest | undefined> => {
    try {
      const now = await findPentest(service, opId);
      return now && !isLive(now.state) ? now : undefined;
    } catch (error) {
      if (failedWith(error, "passing")) return undefined;
      throw error;
    }
  };
  try {
    await steerOp(service, "cancel_op", opId);
  } catch (error) {
    // It may have finished by itself, or an earlier attempt may have got through.
    const stopped = await whenStopped();
    if (stopped) return stopped;
    throw error;
  }
  const stopped = await poll(service.runtime, { timeoutMs, slowestMs: 5000 }, whenStopped);
  if (stopped) return stopped;
  throw new PentestError(
    `The pentest ${printable(opId)} was cancelled but had not stopped after ${timeoutMs / 1000} s. ` +
      "Check the portal and try again. PENTEST_STOP_TIMEOUT_SECONDS sets how long to wait.",
  );
}

/** Resumes a paused pentest, and gives its state. One that is running or over is left alone. */
export async function resume(service: Service, { opId, state }: Pentest): Promise<string | undefined> {
  const needsNothing = (now: string | undefined): boolean => now === "running" || !isLive(now);
  if (needsNothing(state)) return state;
  if (!isPaused(state)) {
    throw new PentestError(
      `The pentest ${printable(opId)} cannot be resumed: its state is ${printable(state ?? "unknown")}, not paused. Try again once it has paused.`,
    );
  }
  need(
    service,
    "resume",
    `resume the paused pentest ${printable(opId)}`,
    "Resume it in the portal, then try again.",
  );
  try {
    return await steerOp(service, "resume_op", opId);
  } catch (error) {
    // An attempt whose reply was lost may have got through.
    const now = await requirePentest(service, opId);
    if (needsNothing(now.state)) return now.state;
    throw error;
  }
}
