import { poll } from "../api/retry";
import type { Service } from "../api/service";
import { failedWith } from "../api/serviceError";
import type { Pentest, Weakness } from "../api/types";
import { listWeaknesses } from "../api/weaknesses";
import { PentestError } from "../form/error";
import { count, printable } from "../form/text";
import { requirePentest } from "./control";

export interface Watcher {
  /** Called after every look. */
  onState(pentest: Pentest): void;
  /** Called for a fault that the wait outlasts. */
  onFault(message: string): void;
}

/** Waits until a pentest has run to its end and all its results can be read. Anything less is an error. */
export async function waitForResults(
  service: Service,
  opId: string,
  timeoutMs: number,
  watcher: Watcher,
): Promise<{ pentest: Pentest; weaknesses: Weakness[] }> {
  const subject = `The pentest ${printable(opId)}`;
  let standing = "could not be read";
  const results = await poll(service.runtime, { timeoutMs, slowestMs: 30_000 }, async () => {
    try {
      const pentest = await requirePentest(service, opId);
      watcher.onState(pentest);
      if (pentest.state === "ended" || pentest.state === "error") {
        const cause = pentest.state === "ended" ? "was stopped early" : "failed";
        throw new PentestError(
          `${subject} ${cause} (its state is ${pentest.state}), so its findings prove nothing. See the portal, and launch another.`,
        );
      }
      standing =
        pentest.state === "done"
          ? "had no results yet"
          : `was still ${printable(pentest.state ?? "without a state")}`;
      if (pentest.state !== "done" || pentest.etlCompletedAt === undefined) return undefined;
      standing = "was done, but its weaknesses could not be read";
      return { pentest, weaknesses: await listWeaknesses(service, opId, {}) };
    } catch (error) {
      if (!failedWith(error, "passing", "garbled")) throw error;
      watcher.onFault(error.message);
      return undefined;
    }
  });
  if (results === undefined) {
    throw new PentestError(
      `${subject} ${standing} after ${count(timeoutMs / 60_000, "minute")}. It was not cancelled. Wait again, or raise --timeout.`,
    );
  }
  const { pentest, weaknesses } = results;
  if (weaknesses.length >= (pentest.weaknessesCount ?? 0)) return results;
  throw new PentestError(
    `${subject} counts ${count(pentest.weaknessesCount ?? 0, "weakness", "weaknesses")} and the service lists only ${weaknesses.length}, so it cannot be judged. Try again, or see the portal.`,
  );
}
