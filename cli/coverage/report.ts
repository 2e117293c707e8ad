import { groupBy } from "../../provider/common/group";
import { compare, count } from "../../provider/common/text";
import { DAY } from "../../provider/model/calendar/intervals";
import { formatSpan } from "../../provider/model/scope/addresses";
import type { Account, RegionFailure } from "../connect";
import type { AccountHistory, AccountPentest } from "./history";
import {
  COVERAGE_STATUSES,
  type Coverage,
  type CoverageStatus,
  coverageOf,
  isPrivate,
  type Network,
} from "./model";

/** It names an account where it was judged for that one alone, out of several. */
export interface NetworkRow extends Partial<Account> {
  range: string;
  label: string;
  status: CoverageStatus;
  /** When a pentest last had any of it in scope. */
  lastTestedAt: string | null;
  untested: string[];
  templates: string[];
  /** False if the service would not list all its templates. */
  templatesComplete: boolean;
  /** The last pentest of each part of it, newest first. */
  opIds: string[];
  /** Strings, as those of IPv6 pass what a JSON number holds. */
  addresses: Record<"total" | "tested" | "stale", string>;
}

export interface CitedPentest extends Account {
  opId: string;
  name?: string;
  testedAt: string;
  hostsCount?: number;
}

/** The shape is documented in docs/coverage.md. Members may be added, never changed. */
export interface CoverageReport {
  version: 1;
  verdict: string;
  inventory: string;
  generatedAt: string;
  maxAgeDays: number;
  totals: Record<CoverageStatus, number>;
  networks: NetworkRow[];
  /** Those that the networks name, newest first. */
  pentests: CitedPentest[];
  accounts: (Account & { pentestsCounted: number; templatesUnseen?: string; notes: string[] })[];
  failures: RegionFailure[];
  caveats: string[];
}

type Judged = Coverage<AccountPentest> & { row: NetworkRow };

const CAVEATS = [
  '"In scope" is not "reached": a pentest was allowed to attack these addresses, but a host may have been off, or behind a firewall.',
  "Only a pentest that is done counts, with its max scope less its exclusions. One with no max scope, one that reached no host, and a NetworkEnumeration count for nothing.",
];

const SEVERAL =
  "A private range is judged for each account, as two accounts' 10.0.0.0/24 are not one network.";

export function buildReport(
  networks: Network[],
  { results: histories, failures }: { results: AccountHistory[]; failures: RegionFailure[] },
  { inventory, maxAgeDays, now }: { inventory: string; maxAgeDays: number; now: number },
): CoverageReport {
  const isSeveral = histories.length + failures.length > 1;
  const judge = (some: Network[], by: AccountHistory[], account?: Account): Judged[] => {
    const isComplete =
      by.every((each) => !each.templatesUnseen) && (account !== undefined || failures.length === 0);
    return coverageOf(some, by, now - maxAgeDays * DAY).map((coverage) => ({
      ...coverage,
      row: toRow(coverage, account, isComplete),
    }));
  };
  const apart = groupBy(networks, (network) => isSeveral && isPrivate(network));
  const judged = [
    ...judge(apart.get(false) ?? [], histories),
    ...histories.flatMap((history) => judge(apart.get(true) ?? [], [history], history)),
  ];
  const byNetwork = groupBy(judged, ({ network }) => network);
  const rows = networks.flatMap((network) => byNetwork.get(network) ?? []).map(({ row }) => row);
  const totals = { tested: 0, partly: 0, stale: 0, never: 0 };
  for (const { status } of rows) totals[status]++;
  const tally = `${totals.tested.toLocaleString("en")} of ${count(rows.length, "network")} ${totals.tested === 1 ? "was" : "were"} wholly in a pentest's scope in the last ${count(maxAgeDays, "day")}`;
  return {
    version: 1,
    verdict:
      failures.length > 0
        ? `Incomplete: ${count(failures.length, "account")} could not be read. By the rest, ${tally}`
        : tally,
    inventory,
    generatedAt: new Date(now).toISOString(),
    maxAgeDays,
    totals,
    networks: rows,
    pentests: [...new Set(judged.flatMap(({ evidence }) => evidence))]
      .sort((a, b) => b.at - a.at)
      .map(({ at, pentest: { opId, name, hostsCount, baseUrl, companyName } }) => {
        return { opId, name, testedAt: new Date(at).toISOString(), hostsCount, baseUrl, companyName };
      }),
    accounts: histories.map(({ baseUrl, companyName, evidence, templatesUnseen, notes }) => {
      return { baseUrl, companyName, pentestsCounted: evidence.length, templatesUnseen, notes };
    }),
    failures,
    caveats: isSeveral ? [...CAVEATS, SEVERAL] : CAVEATS,
  };
}

function toRow(
  coverage: Coverage<AccountPentest>,
  account: Account | undefined,
  templatesComplete: boolean,
): NetworkRow {
  const { network, status, evidence, untested, templates, addresses } = coverage;
  return {
    range: formatSpan(network),
    label: network.label,
    baseUrl: account?.baseUrl,
    companyName: account?.companyName,
    status,
    lastTestedAt: evidence[0] ? new Date(evidence[0].at).toISOString() : null,
    untested: untested.map(formatSpan),
    templates,
    templatesComplete,
    opIds: evidence.map(({ pentest }) => pentest.opId),
    addresses: {
      total: String(addresses.total),
      tested: String(addresses.tested),
      stale: String(addresses.stale),
    },
  };
}

/** By status, then the least tested, then the longest ago. */
export function worstNetworksFirst(rows: readonly NetworkRow[]): NetworkRow[] {
  const rank = ({ status }: NetworkRow): number => COVERAGE_STATUSES.indexOf(status);
  const share = ({ addresses }: NetworkRow): number => Number(addresses.tested) / Number(addresses.total);
  return rows.toSorted(
    (a, b) => rank(a) - rank(b) || share(a) - share(b) || compare(a.lastTestedAt ?? "", b.lastTestedAt ?? ""),
  );
}
