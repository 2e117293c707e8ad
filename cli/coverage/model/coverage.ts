/** What the pentests of some accounts have had in scope, network by network. */
import { groupBy } from "../../../provider/common/group";
import { compare } from "../../../provider/common/text";
import { type AddressSet, sizeOf, subtract, toSet } from "../../../provider/model/scope/addresses";
import type { Evidence } from "./evidence";
import { firstOwners, type Owned, overlapsByOwner, overlapsOf, spansOf } from "./sweep";

/** Worst first. */
export const COVERAGE_STATUSES = ["never", "stale", "partly", "tested", "excluded"] as const;

export type CoverageStatus = (typeof COVERAGE_STATUSES)[number];

/** A network, less what is excluded on purpose. */
export interface Target {
  addresses: AddressSet;
}

/** What one account has done, and is set up to do. */
export interface History<Pentest> {
  evidence: Evidence<Pentest>[];
  templates: { name: string; addresses: AddressSet }[];
}

export interface Coverage<Pentest> {
  status: CoverageStatus;
  /** The names of those that reach any of it. */
  templates: string[];
  /** The last pentest of each part of it, newest first. */
  evidence: Evidence<Pentest>[];
  /** How many pentests have had any of it in scope since the cut-off. */
  runs: number;
  /** What no pentest has had in scope since the cut-off. */
  untested: AddressSet;
  /** How many of its addresses were in scope since the cut-off, and how many only before. */
  tested: bigint;
  stale: bigint;
}

export function isGap(status: CoverageStatus): boolean {
  return status !== "tested" && status !== "excluded";
}

/**
 * Judges the targets by all the histories together, and gives the means to look each up.
 * @param since the cut-off: a pentest that ended before it is stale
 */
export function coverageOf<Pentest>(
  targets: readonly Target[],
  histories: readonly History<Pentest>[],
  since: number,
): (target: Target) => Coverage<Pentest> {
  const newestFirst = histories.flatMap(({ evidence }) => evidence).sort((a, b) => b.at - a.at);
  const parts = overlapsByOwner(targets, firstOwners(newestFirst));
  const reaching = overlapsByOwner(targets, spansOf(histories.flatMap(({ templates }) => templates)));
  const runs = countRuns(
    targets,
    newestFirst.filter(({ at }) => at >= since),
  );
  return (target) => ({
    ...judge(target, parts.get(target) ?? [], since),
    templates: Array.from(new Set(reaching.get(target)?.map(({ owner }) => owner)), ({ name }) => name).sort(
      compare,
    ),
    runs: runs.get(target) ?? 0,
  });
}

function judge<Pentest>(
  { addresses }: Target,
  parts: Owned<Evidence<Pentest>>[],
  since: number,
): Omit<Coverage<Pentest>, "templates" | "runs"> {
  const untested = subtract(addresses, toSet(parts.filter(({ owner }) => owner.at >= since)));
  const tested = countAddresses(addresses) - countAddresses(untested);
  const stale = countAddresses(untested) - countAddresses(subtract(addresses, toSet(parts)));
  let status: CoverageStatus = tested > 0n ? "partly" : stale > 0n ? "stale" : "never";
  if (untested.length === 0) status = addresses.length === 0 ? "excluded" : "tested";
  const evidence = [...new Set(parts.map(({ owner }) => owner))].sort((a, b) => b.at - a.at);
  return { status, evidence, untested, tested, stale };
}

function countRuns(targets: readonly Target[], recent: readonly Target[]): Map<Target, number> {
  // A schedule gives dozens of pentests one scope, which is then walked once.
  const byScope = groupBy(recent, ({ addresses }) =>
    addresses.map(({ first, last }) => `${first}-${last}`).join(),
  );
  const scopes = Array.from(byScope.values(), (same) => ({
    addresses: same[0].addresses,
    runs: same.length,
  }));
  const runs = new Map<Target, number>();
  /** The scopes that have met a target whose last span is still to come. */
  const met = new Map<Target, Set<{ runs: number }>>();
  for (const [{ owner: target, last }, found] of overlapsOf(spansOf(targets), spansOf(scopes))) {
    const own = met.get(target) ?? new Set();
    for (const { owner } of found) own.add(owner);
    met.set(target, own);
    if (last !== target.addresses.at(-1)?.last) continue;
    runs.set(
      target,
      [...own].reduce((total, scope) => total + scope.runs, 0),
    );
    met.delete(target);
  }
  return runs;
}

export function countAddresses(set: AddressSet): bigint {
  const { ipv4, ipv6 } = sizeOf(set);
  return ipv4 + ipv6;
}
