/** Reads one schedule's weaknesses, from its last good run back as far as the report needs. */
import { listReachedHosts } from "../../provider/api/operations/hosts";
import type { Service } from "../../provider/api/service";
import { PentestError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { readResults } from "../../provider/pentests/wait";
import { toFinding } from "../gate/findings";
import {
  type Acceptance,
  compareFindings,
  type Finding,
  type GoneFinding,
  type JudgedFinding,
  markFixed,
  pair,
  type Severity,
  worstFirst,
} from "../gate/model";
import { allowanceOf, type Deadlines } from "./model/deadlines";
import type { Run } from "./model/runs";

/**
 * What the period's runs are read for: to date the weaknesses that have a deadline, to date them all, or also
 * to count each run's.
 */
export type Depth = "deadlines" | "dates" | "counts";

export interface WeaknessTerms {
  since: number;
  at: number;
  depth: Depth;
  acceptances: readonly Acceptance[];
  deadlines: Deadlines;
}

export interface Age {
  /** The end of the first of the unbroken row of good runs that had it. */
  firstSeenAt: number;
  /** An earlier run was not read, and may have had it too. */
  mayBeOlder: boolean;
  /** When its time is up, if it has a deadline. */
  dueAt?: number;
}

export interface RunCounts {
  endedAt: number;
  counts: Partial<Record<Severity, number>>;
}

export interface ScheduleWeaknesses {
  /** The last good run that could be read. */
  opId?: string;
  open: (JudgedFinding & Age)[];
  gone: (GoneFinding & Age)[];
  /** Of each run that was read, newest first. */
  history: RunCounts[];
  /** Why a run could not be read whole. Printable, as the notes are. */
  unread: string[];
  notes: string[];
}

/** A weakness on its way back through the runs. */
interface Trace {
  /** As the oldest run so far has it. */
  finding: Finding;
  allowance?: number;
  age: Age;
}

/** A service that refuses this many runs is not asked for the rest. */
const MAX_UNREAD = 3;

export async function readWeaknesses(
  service: Service,
  runs: readonly Run[],
  terms: WeaknessTerms,
  onRead: () => void,
): Promise<ScheduleWeaknesses> {
  const { since, at, depth, acceptances, deadlines } = terms;
  const result: ScheduleWeaknesses = { open: [], gone: [], history: [], unread: [], notes: [] };
  const queue = runs.filter(({ outcome }) => outcome === "good");

  /** A run that cannot be read whole is passed over: it neither fixes a weakness nor makes one younger. */
  const readNext = async (withFixes = false): Promise<{ run: Run; findings: Finding[] } | undefined> => {
    while (result.unread.length < MAX_UNREAD) {
      const run = queue.shift();
      if (run === undefined) break;
      try {
        const { weaknesses } = await readResults(service, run.pentest, { withFixes });
        const findings = worstFirst(weaknesses.map(toFinding));
        const counts: RunCounts["counts"] = {};
        for (const { severity } of findings) counts[severity] = (counts[severity] ?? 0) + 1;
        result.history.push({ endedAt: run.endedAt, counts });
        return { run, findings };
      } catch (error) {
        if (!(error instanceof PentestError)) throw error;
        result.unread.push(`The findings of ${printable(run.pentest.opId)} were not read. ${error.message}`);
      } finally {
        onRead();
      }
    }
    return undefined;
  };

  const latest = await readNext(true);
  if (latest === undefined) return result;
  result.opId = latest.run.pentest.opId;
  let earlier = await readNext();
  const baseline = earlier?.findings ?? [];
  const { weaknesses, gone } = compareFindings(latest.findings, {
    baseline,
    acceptances,
    ignore: [],
    now: at,
  });
  const reached = gone.some(({ ip }) => ip) ? await reachedHosts(service, latest.run, result.notes) : [];

  result.open = weaknesses.map((finding) => ({ ...finding, firstSeenAt: 0, mayBeOlder: false }));
  result.gone = markFixed(gone, reached).map((finding) => ({
    ...finding,
    firstSeenAt: 0,
    mayBeOlder: false,
  }));

  let traces: Trace[] = result.open.map((age) => ({
    finding: age,
    age,
    allowance: allowanceOf(age, deadlines),
  }));
  for (const trace of traces) seenIn(trace, latest.run);
  // Those that are gone join at the run before the last, which had them.
  let joining: Trace[] = result.gone.map((age, index) => ({ finding: gone[index] ?? age, age }));
  let later: Finding[] = result.open;
  while (earlier !== undefined) {
    const { run, findings } = earlier;
    const partners = pair(later, findings).earlier;
    traces = traces.flatMap((trace) => {
      const finding = partners.get(trace.finding);
      return finding ? [{ ...trace, finding }] : [];
    });
    [traces, joining, later] = [[...traces, ...joining], [], findings];
    for (const trace of traces) seenIn(trace, run);
    const [next] = queue;
    if (next === undefined) return result;

    const isInPeriod = next.endedAt >= since;
    traces = traces.filter(({ age }) => {
      const isNeeded =
        age.dueAt === undefined ? isInPeriod && depth !== "deadlines" : isInPeriod || age.dueAt >= at;
      age.mayBeOlder = !isNeeded;
      return isNeeded;
    });
    // The last run before the period says how many were open at its start.
    if (traces.length === 0 && !(depth === "counts" && run.endedAt >= since)) return result;
    earlier = await readNext();
  }
  for (const { age } of traces) age.mayBeOlder = result.unread.length > 0;
  return result;
}

function seenIn({ age, allowance }: Trace, { endedAt }: Run): void {
  age.firstSeenAt = endedAt;
  if (allowance !== undefined) age.dueAt = endedAt + allowance;
}

async function reachedHosts(service: Service, { pentest }: Run, notes: string[]): Promise<string[]> {
  try {
    return await listReachedHosts(service, pentest.opId, pentest.hostsCount);
  } catch (error) {
    if (!(error instanceof PentestError)) throw error;
    notes.push(`No weakness is called fixed, as the hosts could not be read. ${error.message}`);
    return [];
  }
}
