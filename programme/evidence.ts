/** Reads the hosts and weaknesses of many pentests, and grades each. */
import type { RemoteSchedule } from "../provider/api/operations/schedules";
import type { Service } from "../provider/api/service";
import { PentestError } from "../provider/common/error";
import { count, printable, quote } from "../provider/common/text";
import type { AddressSet } from "../provider/model/scope/addresses";
import { readTag } from "../provider/pentests/tag";
import { readResults } from "../provider/pentests/wait";
import type { ReadProgress } from "./accounts";
import { countReached, ReachedHosts, readHostList } from "./hosts";
import {
  type Grade,
  gradePentest,
  gradeWithoutResults,
  type HostCounts,
  limitOf,
  type PentestRecord,
  scopeOfPentest,
} from "./pentests";
import { type Finding, toFinding } from "./weaknesses/finding";

export interface GradedPentest extends PentestRecord {
  grade: Grade;
  hostCounts: HostCounts;
}

/** What one pentest shows. */
export interface PentestEvidence {
  record: GradedPentest;
  /** Absent if it has no limit that can be read as addresses. */
  scope?: AddressSet;
  findings: Finding[];
  hosts: ReachedHosts;
  /** False if its hosts or its weaknesses could not be read. It then proves the absence of nothing. */
  isWhole: boolean;
}

export interface EvidenceOptions {
  /** Only runs that ended from this time on set the number of hosts that is usual for their schedule. */
  since: number;
  /** The time at which the pentests are judged. */
  at: number;
  schedules: readonly RemoteSchedule[];
  withFixes?: boolean;
  progress?: ReadProgress;
  /** Gains a printable sentence for each thing that could not be read. */
  failures: string[];
}

/** Enough to keep the client's requests in flight. More would only hold more results in memory. */
const READ_AHEAD = 32;
/** A service that fails this many reads in a row is not asked for the rest, as each would use up its retries. */
const MAX_FAILURES_IN_A_ROW = 16;

type RawResults = Pick<PentestEvidence, "findings" | "hosts" | "isWhole">;

/**
 * Gives the evidence of each pentest in turn, so that only a few are in memory at once.
 * @param records those that have results, in the order in which they ended
 */
export async function* readEvidence(
  service: Service,
  records: readonly PentestRecord[],
  options: EvidenceOptions,
): AsyncGenerator<PentestEvidence> {
  const { since, at, progress, failures } = options;
  const todaysScopes = todaysScopesOf(records, options.schedules);
  const goodRuns = new Map<string, number[]>();
  const pending: Promise<RawResults>[] = [];
  let [started, failuresInARow, skipped] = [0, 0, 0];

  const read = async (record: PentestRecord): Promise<RawResults> => {
    if (failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      skipped++;
      return { findings: [], hosts: new ReachedHosts(undefined, []), isWhole: false };
    }
    const results = await readOne(service, record, options);
    failuresInARow = results.isWhole ? 0 : failuresInARow + 1;
    return results;
  };

  progress?.expect(records.length);
  for (const record of records) {
    for (let next = records[started]; next && pending.length < READ_AHEAD; next = records[++started]) {
      const reading = read(next);
      // A fault of our own is thrown when its turn comes, and must not end the process before that.
      reading.catch(() => {});
      pending.push(reading);
    }
    const results = await pending.shift();
    if (results === undefined) break;
    progress?.advance();

    const { pentest } = record;
    const hostCounts: HostCounts = { reached: countReached(pentest, results.hosts) };
    const series = record.endedAt >= since ? seriesOf(record) : undefined;
    const earlier = series === undefined ? [] : (goodRuns.get(series) ?? []);
    if (series !== undefined) {
      const { hosts } = results;
      const reached = hosts.isListed ? hosts.countIn(todaysScopes.get(series)) : hostCounts.reached;
      hostCounts.inScope = { reached, usual: median(earlier) };
    }
    const grade = gradePentest(pentest, hostCounts, at);
    if (series !== undefined && hostCounts.inScope && grade === "good" && results.isWhole)
      goodRuns.set(series, [...earlier, hostCounts.inScope.reached]);
    yield { ...results, record: { ...record, grade, hostCounts }, scope: scopeOfPentest(pentest) };
  }
  if (skipped > 0)
    failures.push(
      `After so many failures, ${count(skipped, "more pentest was", "more pentests were")} not read.`,
    );
}

export function hasResults({ pentest }: PentestRecord, at: number): boolean {
  return gradeWithoutResults(pentest, at) === undefined;
}

/** Grades a pentest whose results are not read, by the service's own count of its hosts. */
export function gradeUnread(record: PentestRecord, at: number): GradedPentest {
  const hostCounts = { reached: record.pentest.hostsCount ?? 0 };
  return { ...record, grade: gradePentest(record.pentest, hostCounts, at), hostCounts };
}

async function readOne(
  service: Service,
  { pentest, schedule }: PentestRecord,
  { withFixes, failures }: EvidenceOptions,
): Promise<RawResults> {
  let isWhole = true;
  const recordFailure = (what: string) => (error: unknown) => {
    if (!(error instanceof PentestError)) throw error;
    const launcher = schedule === undefined ? "" : `, a run of ${quote(schedule)},`;
    failures.push(`The ${what} of ${printable(pentest.opId)}${launcher} were not read. ${error.message}`);
    isWhole = false;
    return undefined;
  };
  const [results, listed] = await Promise.all([
    readResults(service, pentest, { withFixes, brief: true }).catch(recordFailure("weaknesses")),
    readHostList(service, pentest).catch(recordFailure("hosts")),
  ]);
  const findings = results?.weaknesses.map(toFinding) ?? [];
  return { findings, hosts: new ReachedHosts(listed, findings), isWhole };
}

/**
 * The runs that a pentest's hosts are compared with: those of its schedule. A deleted schedule's runs still share a
 * tagged name, so deleting a schedule does not turn its thin runs into good ones.
 */
function seriesOf({ schedule, pentest: { name } }: PentestRecord): string | undefined {
  if (schedule !== undefined) return `schedule ${schedule}`;
  return readTag(name) && `name ${name}`;
}

/** The scope that each schedule has pinned today. One that pins none has the scope of its last run. */
function todaysScopesOf(
  records: readonly PentestRecord[],
  schedules: readonly RemoteSchedule[],
): Map<string | undefined, AddressSet | undefined> {
  const byName = new Map(schedules.map((schedule) => [schedule.name, schedule]));
  const lastRuns = new Map(records.map((record) => [seriesOf(record), record]));
  return new Map(
    Array.from(lastRuns, ([series, { schedule = "", pentest }]) => [
      series,
      limitOf(byName.get(schedule)?.params?.form ?? {}) ?? scopeOfPentest(pentest),
    ]),
  );
}

function median(values: readonly number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
