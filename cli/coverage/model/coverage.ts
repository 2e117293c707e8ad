import { compare } from "../../../provider/common/text";
import {
  type AddressSet,
  intersect,
  type Span,
  subtract,
  toSet,
} from "../../../provider/model/scope/addresses";
import { scopeOf } from "../../../provider/model/scope/scope";
import type { Evidence } from "./evidence";
import { firstOwners, type Owned, overlapsOf } from "./sweep";

/** Worst first. */
export const COVERAGE_STATUSES = ["never", "stale", "partly", "tested"] as const;

export type CoverageStatus = (typeof COVERAGE_STATUSES)[number];

export interface Network extends Span {
  /** Other people's text. */
  label: string;
}

/** What one account has done, and is set up to do. */
export interface History<Pentest> {
  evidence: Evidence<Pentest>[];
  templates: { name: string; addresses: AddressSet }[];
}

export interface Coverage<Pentest> {
  network: Network;
  status: CoverageStatus;
  /** The names of those that reach any of it. */
  templates: string[];
  /** The last pentest of each part of it, newest first. */
  evidence: Evidence<Pentest>[];
  /** What no pentest has had in scope since the cut-off. */
  untested: AddressSet;
  /** How many addresses it has, how many were in scope since the cut-off, and how many only before. */
  addresses: { total: bigint; tested: bigint; stale: bigint };
}

/** The ranges that mean another place in every organisation. */
const PRIVATE = scopeOf([
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "127.0.0.0/8"],
  ...["fc00::/7", "fe80::/10", "::1"],
]).addresses;

export function isPrivate(span: Span): boolean {
  return intersect([span], PRIVATE).length > 0;
}

/** @param since the cut-off: a pentest that ended before it is stale */
export function coverageOf<Pentest>(
  networks: readonly Network[],
  histories: readonly History<Pentest>[],
  since: number,
): Coverage<Pentest>[] {
  const newestFirst = histories.flatMap(({ evidence }) => evidence).sort((a, b) => b.at - a.at);
  const parts = overlapsOf(networks, firstOwners(newestFirst));
  const reaches = histories
    .flatMap(({ templates }) => templates)
    .flatMap((owner) => owner.addresses.map((span) => ({ ...span, owner })));
  const reaching = overlapsOf(networks, reaches);
  return networks.map((network) => {
    const templates = new Set(reaching.get(network)?.map(({ owner }) => owner));
    return {
      network,
      templates: Array.from(templates, ({ name }) => name).sort(compare),
      ...judge(network, parts.get(network) ?? [], since),
    };
  });
}

function judge<Pentest>(
  network: Network,
  parts: Owned<Evidence<Pentest>>[],
  since: number,
): Omit<Coverage<Pentest>, "network" | "templates"> {
  const untested = subtract([network], toSet(parts.filter(({ owner }) => owner.at >= since)));
  const total = size([network]);
  const tested = total - size(untested);
  const stale = total - size(subtract([network], toSet(parts))) - tested;
  return {
    status: tested === total ? "tested" : tested > 0n ? "partly" : stale > 0n ? "stale" : "never",
    evidence: [...new Set(parts.map(({ owner }) => owner))].sort((a, b) => b.at - a.at),
    untested,
    addresses: { total, tested, stale },
  };
}

function size(set: AddressSet): bigint {
  return set.reduce((total, { first, last }) => total + last - first + 1n, 0n);
}
