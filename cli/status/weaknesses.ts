/** Reads one schedule's weaknesses, from its last good run back as far as the report needs. */

import type { Service } from "../../provider/api/service";
import { PentestError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { readResults } from "../../provider/pentests/wait";
import { readGone, toFinding } from "../gate/findings";
import {
  type Acceptance,
  compareFindings,
  type Finding,
  type GoneFinding,
  type JudgedFinding,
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

interface ReadRun extends Run {
  /** Worst first. */
  findings: Finding[];
}

/** A service that refuses this many runs is not asked for the rest. */
const MAX_UNREAD = 3;

/** Reads the good runs one by one, newest first, and keeps only their counts. */
class RunReader {
  readonly history: RunCounts[] = [];
  readonly unread: string[] = [];
  readonly #service: Service;
  readonly #left: Run[];
  readonly #onRead: () => void;

  constructor(service: Service, runs: readonly Run[], onRead: () => void) {
    this.#service = service;
    this.#left = runs.filter(({ outcome }) => outcome === "good");
    this.#onRead = onRead;
  }

  get upcoming(): Run | undefined {
    return this.#left[0];
  }

  /** A run that cannot be read whole is passed over: it neither fixes a weakness nor makes one younger. */
  async next(detail?: Parameters<typeof readResults>[2]): Promise<ReadRun | undefined> {
    const run = this.unread.length < MAX_UNREAD ? this.#left.shift() : undefined;
    if (run === undefined) return undefined;
    try {
      const { weaknesses } = await readResults(this.#service, run.pentest, detail).finally(this.#onRead);
      const findings = worstFirst(weaknesses.map(toFinding));
      const counts: RunCounts["counts"] = {};
      for (const { severity } of findings) counts[severity] = (counts[severity] ?? 0) + 1;
      this.history.push({ endedAt: run.endedAt, counts });
      return { ...run, findings };
    } catch (error) {
      if (!(error instanceof PentestError)) throw error;
      this.unread.push(`The findings of ${printable(run.pentest.opId)} were not read. ${error.message}`);
      return this.next(detail);
    }
  }
}

export async function readWeaknesses(
  service: Service,
  runs: readonly Run[],
  terms: WeaknessTerms,
  onRead: () => void,
): Promise<ScheduleWeaknesses> {
  const { at, acceptances, deadlines } = terms;
  const reader = new RunReader(service, runs, onRead);
  const { history, unread } = reader;
  const notes: string[] = [];
  const last = await reader.next({ withFixes: true });
  if (last === undefined) return { open: [], gone: [], history, unread, notes };
  const before = await reader.next();
  const baseline = before?.findings ?? [];
  const compared = compareFindings(last.findings, { baseline, acceptances, ignore: [], now: at });
  const vanished = await readGone(service, last.pentest, compared.gone, (note) => notes.push(note));
  const age = { firstSeenAt: last.endedAt, mayBeOlder: false };
  const open = compared.weaknesses.map((finding) => ({ ...finding, ...age }));
  const gone = vanished.map((finding) => ({ ...finding, ...age }));
  const traces = open.map((each) => ({ finding: each, age: each, allowance: allowanceOf(each, deadlines) }));
  for (const trace of traces) seenIn(trace, last);
  if (before !== undefined) {
    const ofGone = gone.map((each, index) => ({ finding: compared.gone[index] ?? each, age: each }));
    await traceBack([...stepBack(traces, open, before), ...ofGone], before, reader, terms);
  }
  return { opId: last.pentest.opId, open, gone, history, unread, notes };
}

/** Dates the weaknesses of a run, by reading older runs for as long as one of them needs it. */
async function traceBack(
  traces: Trace[],
  run: ReadRun,
  reader: RunReader,
  terms: WeaknessTerms,
): Promise<void> {
  const { since, at, depth } = terms;
  for (const trace of traces) seenIn(trace, run);
  if (reader.upcoming === undefined) return;
  const isInPeriod = reader.upcoming.endedAt >= since;
  // Past the period, a weakness is followed only until it is shown to be overdue.
  for (const { age } of traces)
    age.mayBeOlder =
      age.dueAt === undefined ? !isInPeriod || depth === "deadlines" : !isInPeriod && age.dueAt < at;
  const needed = traces.filter(({ age }) => !age.mayBeOlder);
  // The last run before the period says how many were open at its start.
  if (needed.length === 0 && !(depth === "counts" && run.endedAt >= since)) return;
  const earlier = await reader.next({ brief: true });
  if (earlier) return traceBack(stepBack(needed, run.findings, earlier), earlier, reader, terms);
  for (const { age } of needed) age.mayBeOlder = true;
}

/** The traces that an earlier run has too, paired as the gate pairs a pentest with its baseline. */
function stepBack(traces: readonly Trace[], findings: Finding[], earlier: ReadRun): Trace[] {
  const partners = pair(findings, earlier.findings).earlier;
  return traces.flatMap((trace) => {
    const finding = partners.get(trace.finding);
    return finding ? [{ ...trace, finding }] : [];
  });
}

function seenIn({ age, allowance }: Trace, { endedAt }: Run): void {
  age.firstSeenAt = endedAt;
  if (allowance !== undefined) age.dueAt = endedAt + allowance;
}
