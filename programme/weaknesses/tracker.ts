/**
 * Follows each weakness of an account through its pentests. A weakness belongs to its host, not to a schedule: it is
 * open from its first sighting until a later good pentest reaches that host and does not find it.
 */
import { groupBy } from "../../provider/common/group";
import { firstPassing } from "../../provider/common/search";
import { type AddressSet, intersect } from "../../provider/model/scope/addresses";
import type { GradedPentest, PentestEvidence } from "../evidence";
import { holds, PRIVATE_ADDRESSES } from "../hosts";
import { pairFindings } from "./compare";
import { addressOfFinding, type Finding, identityOf, type Severity } from "./finding";

export interface TrackedWeakness {
  /** As it was last seen. */
  finding: Finding;
  /** Absent for a weakness without a host, such as a web site's. */
  address?: bigint;
  /** Its host's name, if that was unique in the pentest that last saw it. */
  hostName?: string;
  firstSeenAt: number;
  lastSeenBy: Sighting;
  /** The Runner of the last sighting that is known to have had one. */
  runnerUuid?: string;
  /** The schedules that have found it. */
  schedules: readonly string[];
  /** Its severity before the last good pentest that covered its host. Absent while it is new. */
  severityBefore?: Severity;
  /** The severities that it had before its present one, each with the time at which it changed, oldest first. */
  formerSeverities?: { severity: Severity; until: number }[];
  /** False if a later good pentest had its host in scope, and did not reach it. */
  retested: boolean;
  /** `fixed` is false where only the pentest's scope shows that the host was tested again. */
  closed?: { at: number; opId: string; fixed: boolean };
  /** It was closed, and a later pentest has found it again, as a weakness with an age of its own. */
  hasReturned?: boolean;
}

export interface Sighting {
  record: GradedPentest;
  scope?: AddressSet;
}

/** A weakness that a pentest may have something to say about. */
interface Candidate {
  weakness: TrackedWeakness;
  /** What it would be called in that pentest. Absent if the pentest did not reach its host. */
  identity?: string;
  /** The pentest had it in scope. */
  isCovered: boolean;
  /** The pentest's Runner is not known, and several Runners have found weaknesses at this private address. */
  isContested?: boolean;
}

export class WeaknessTracker {
  readonly all = new Set<TrackedWeakness>();
  readonly #withoutHost: TrackedWeakness[] = [];
  readonly #byAddress = new Map<bigint, TrackedWeakness[]>();
  /** The keys of `#byAddress`, in order, so that a pentest looks only at the weaknesses of its own scope. */
  readonly #addresses: bigint[] = [];
  readonly #texts = new Map<string, string>();

  /** Takes the pentests in the order in which they ended. */
  add(evidence: PentestEvidence): void {
    const { record, scope, findings, hosts } = evidence;
    const sighting = { record, scope };
    const startedAt = Math.min(record.startedAt ?? record.createdAt, record.endedAt);
    const candidates = [...this.#onHosts(evidence), ...this.#withoutHosts(sighting)];
    // A pentest that began before a weakness was closed may have seen it before the fix, so it keeps its age.
    const wasOpen = ({ weakness: { closed } }: Candidate): boolean =>
      closed === undefined || closed.at > startedAt;
    const pairWith = (current: readonly Finding[], some: Candidate[]): Map<Finding, Candidate> =>
      pairFindings(
        groupBy(current, (finding) => identityOf(finding, hosts.at(addressOfFinding(finding))?.addresses[0])),
        groupBy(some, ({ identity = "" }) => identity),
        ({ weakness }) => weakness.finding,
      );
    const seenAgain = pairWith(findings, candidates.filter(wasOpen));
    const fresh = findings.filter((finding) => !seenAgain.has(finding));
    const closedBefore = candidates.filter((candidate) => !wasOpen(candidate));
    for (const { weakness } of pairWith(fresh, closedBefore).values()) weakness.hasReturned = true;

    const isProof = record.grade === "good" && evidence.isWhole;
    const seen = new Set(seenAgain.values());
    this.#mergeDuplicates(seen, candidates);
    for (const candidate of isProof ? candidates : []) {
      const { weakness, identity, isCovered, isContested } = candidate;
      if (weakness.closed || isContested) continue;
      // Two pentests that ran at the same time do not show in which order they reached a host.
      if (weakness.lastSeenBy.record.endedAt > startedAt) continue;
      if (identity !== undefined || isCovered) weakness.severityBefore = weakness.finding.severity;
      if (seen.has(candidate)) continue;
      const needsScope = weakness.address === undefined || !hosts.isListed;
      if (needsScope ? isCovered : identity !== undefined)
        weakness.closed = { at: record.endedAt, opId: record.pentest.opId, fixed: hosts.isListed };
      else if (isCovered) weakness.retested = false;
    }
    for (const [finding, { weakness }] of seenAgain) this.#see(weakness, finding, sighting, evidence);
    for (const finding of fresh) this.#see(this.#open(finding, sighting), finding, sighting, evidence);
  }

  #onHosts({ record, scope, hosts }: PentestEvidence): Candidate[] {
    const addresses = new Set([
      ...(scope === undefined ? this.#addresses : this.#addressesIn(scope)),
      ...hosts.all.flatMap((host) => host.addresses),
    ]);
    const candidates: Candidate[] = [];
    for (const address of addresses) {
      const weaknesses = (this.#byAddress.get(address) ?? []).filter(({ hasReturned }) => !hasReturned);
      const isPrivate = weaknesses.length > 0 && holds(PRIVATE_ADDRESSES, address);
      const runners = new Set(weaknesses.flatMap(({ runnerUuid }) => runnerUuid ?? []));
      const isContested = isPrivate && record.runnerUuid === undefined && runners.size > 1;
      for (const weakness of weaknesses) {
        if (isPrivate && areDifferent(weakness.runnerUuid, record.runnerUuid)) continue;
        const isCovered = scope
          ? holds(scope, address)
          : weakness.lastSeenBy.record.launcher === record.launcher;
        const host = hosts.find(address, weakness.hostName, isCovered);
        candidates.push({
          weakness,
          isCovered,
          isContested,
          identity: host && identityOf(weakness.finding, host.addresses[0]),
        });
      }
    }
    return candidates;
  }

  /**
   * A host that moves out of one scope into another is taken for a second host, until a pentest has both addresses
   * in scope. Its weakness is then counted once again, from the earlier of the two first sightings.
   */
  #mergeDuplicates(seen: ReadonlySet<Candidate>, candidates: readonly Candidate[]): void {
    const unseen = candidates.filter(
      (each) => each.identity && !each.weakness.closed && !each.isContested && !seen.has(each),
    );
    const byIdentity = groupBy(unseen, ({ identity }) => identity);
    for (const { weakness, identity } of unseen.length > 0 ? seen : []) {
      const others: Candidate[] = byIdentity.get(identity) ?? [];
      const merged = new Set([weakness.lastSeenBy]);
      for (const { weakness: other } of others) {
        if (!this.all.has(other) || other.address === weakness.address || merged.has(other.lastSeenBy))
          continue;
        merged.add(other.lastSeenBy);
        weakness.firstSeenAt = Math.min(weakness.firstSeenAt, other.firstSeenAt);
        weakness.schedules = [...new Set([...weakness.schedules, ...other.schedules])];
        this.#leaveAddress(other);
        this.all.delete(other);
      }
    }
  }

  #addressesIn(scope: AddressSet): bigint[] {
    const indexOf = (address: bigint): number => firstPassing(this.#addresses, (each) => each >= address);
    return scope.flatMap(({ first, last }) => this.#addresses.slice(indexOf(first), indexOf(last + 1n)));
  }

  /** Such a weakness is closed by a pentest of the same schedule, or of the same type unless that tests another site. */
  #withoutHosts({ record, scope }: Sighting): Candidate[] {
    const bySighting = groupBy(this.#withoutHost, ({ lastSeenBy }) => lastSeenBy);
    return [...bySighting].flatMap(([{ record: last, scope: lastScope }, weaknesses]) => {
      const isSameSchedule = record.schedule !== undefined && record.schedule === last.schedule;
      const isOtherSite =
        areDifferent(record.runnerUuid, last.runnerUuid) ||
        (scope !== undefined && lastScope !== undefined && intersect(scope, lastScope).length === 0);
      if (isOtherSite && !isSameSchedule) return [];
      // External pentests do not show their assets, and two schedules most likely have different ones.
      const mayHaveOtherAssets = scope === undefined && areDifferent(record.schedule, last.schedule);
      const isCovered =
        isSameSchedule || (record.pentest.opType === last.pentest.opType && !mayHaveOtherAssets);
      return weaknesses
        .filter(({ hasReturned }) => !hasReturned)
        .map((weakness) => ({ weakness, isCovered, identity: identityOf(weakness.finding) }));
    });
  }

  #open(finding: Finding, lastSeenBy: Sighting): TrackedWeakness {
    const weakness = {
      finding,
      firstSeenAt: lastSeenBy.record.endedAt,
      lastSeenBy,
      schedules: [],
      retested: true,
    };
    this.all.add(weakness);
    if (addressOfFinding(finding) === undefined) this.#withoutHost.push(weakness);
    return weakness;
  }

  #see(weakness: TrackedWeakness, finding: Finding, sighting: Sighting, { hosts }: PentestEvidence): void {
    const { runnerUuid, schedule, endedAt } = sighting.record;
    const { severity } = weakness.finding;
    if (severity !== finding.severity)
      weakness.formerSeverities = [...(weakness.formerSeverities ?? []), { severity, until: endedAt }];
    if (schedule !== undefined && !weakness.schedules.includes(schedule))
      weakness.schedules = weakness.schedules.concat(schedule);
    const address = addressOfFinding(finding);
    if (address !== undefined && address !== weakness.address) this.#move(weakness, address);
    // A pentest whose host list was not read says nothing of names.
    if (hosts.isListed) weakness.hostName = hosts.at(address)?.name;
    finding.name = this.#shared(finding.name);
    if (finding.fix) finding.fix = this.#shared(finding.fix);
    weakness.finding = finding;
    weakness.lastSeenBy = sighting;
    weakness.runnerUuid = runnerUuid ?? weakness.runnerUuid;
    weakness.retested = true;
    weakness.closed = undefined;
  }

  #move(weakness: TrackedWeakness, address: bigint): void {
    this.#leaveAddress(weakness);
    weakness.address = address;
    const others = this.#byAddress.get(address);
    if (others === undefined) {
      const index = firstPassing(this.#addresses, (each) => each >= address);
      this.#addresses.splice(index, 0, address);
      this.#byAddress.set(address, [weakness]);
    } else others.push(weakness);
  }

  #leaveAddress(weakness: TrackedWeakness): void {
    const { address } = weakness;
    const others = address === undefined ? undefined : this.#byAddress.get(address);
    others?.splice(others.indexOf(weakness), 1);
  }

  /** One copy of each text that many findings have. */
  #shared(text: string): string {
    const known = this.#texts.get(text);
    if (known === undefined) this.#texts.set(text, text);
    return known ?? text;
  }
}

/** Whether two values are both known, and differ. */
function areDifferent(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && a !== b;
}

/** Its severity at a time, or `undefined` if it was not open then. */
export function severityAt(weakness: TrackedWeakness, time: number): Severity | undefined {
  const { firstSeenAt, closed, formerSeverities, finding } = weakness;
  if (time < firstSeenAt || (closed !== undefined && closed.at <= time)) return undefined;
  return formerSeverities?.find(({ until }) => time < until)?.severity ?? finding.severity;
}
