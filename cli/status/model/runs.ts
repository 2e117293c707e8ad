/** What became of each pentest of one schedule. */
import type { Pentest } from "../../../provider/api/types";
import { DAY } from "../../../provider/model/calendar";
import { DEFAULT_OP_TYPE, SCANNING_TYPES } from "../../../provider/model/form/opTypes";
import { isLive } from "../../../provider/pentests/states";

/** Only a `good` run says which weaknesses are open. */
export type Outcome = "good" | "thin" | "failed" | "live" | "processing";

export interface Run {
  pentest: Pentest;
  outcome: Outcome;
  createdAt: number;
  /** When it stopped attacking, or when it was created if the service does not say. */
  endedAt: number;
  /** The median of the hosts of the runs that were done before it. */
  usualHosts?: number;
}

/** How many earlier runs a run's hosts are compared with. */
const COMPARED_RUNS = 4;
/** Results that have not come after this long are not waited for. */
const MAX_PROCESSING_MS = DAY;

/** The runs as they stood at a time, newest first. */
export function gradeRuns(pentests: readonly Pentest[], at: number): Run[] {
  const hostCounts: number[] = [];
  return pentests
    .map((pentest) => ({ pentest, createdAt: creationOf(pentest) }))
    .filter(({ createdAt }) => createdAt <= at)
    .sort((a, b) => a.createdAt - b.createdAt)
    .map(({ pentest, createdAt }): Run => {
      const endedAt = timeOf(pentest.completedAt ?? pentest.canceledAt) ?? createdAt;
      const run = { pentest, createdAt, endedAt };
      const { state, etlCompletedAt, hostsCount = 0 } = pentest;
      if (isLive(state) || endedAt > at) return { ...run, outcome: "live" };
      if (state !== "done" && state !== "processing") return { ...run, outcome: "failed" };
      if (state === "processing" || etlCompletedAt === undefined)
        return { ...run, outcome: at - endedAt > MAX_PROCESSING_MS ? "failed" : "processing" };
      const usualHosts = median(hostCounts.slice(-COMPARED_RUNS));
      hostCounts.push(hostsCount);
      return { ...run, outcome: isThin(pentest, usualHosts) ? "thin" : "good", usualHosts };
    })
    .reverse();
}

/**
 * Whether older pentests could change nothing that is reported from `horizon` on. That takes two good runs
 * to compare, one good run from before the horizon, and for the oldest of them the runs that say if it is thin.
 */
export function reachesFarEnough(runs: readonly Run[], horizon: number): boolean {
  const done = runs.filter(({ outcome }) => outcome === "good" || outcome === "thin");
  const good = done.slice(0, -COMPARED_RUNS).filter(({ outcome }) => outcome === "good");
  return good.length >= 2 && good.some(({ endedAt }) => endedAt < horizon);
}

export function creationOf({ scheduledAt, launchedAt }: Pentest): number {
  return timeOf(scheduledAt ?? launchedAt) ?? 0;
}

/** A time as the service gives it, in milliseconds. */
export function timeOf(time: string | undefined): number | undefined {
  return Date.parse(time ?? "") || undefined;
}

function isThin({ hostsCount = 0, opType = DEFAULT_OP_TYPE }: Pentest, usualHosts = 0): boolean {
  // A scan that reached nothing proves nothing, even if those before it did no better.
  return hostsCount < usualHosts / 2 || (hostsCount === 0 && SCANNING_TYPES.includes(opType));
}

function median(values: readonly number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
