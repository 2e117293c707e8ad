/** The report that every format shows. It is also the JSON. */
import { firstPassing } from "../../provider/common/search";
import { compare, count } from "../../provider/common/text";
import { DAY } from "../../provider/model/calendar/intervals";
import { type AddressSet, formatSpan, subtract } from "../../provider/model/scope/addresses";
import type { Account, RegionFailure } from "../connect";
import type { AccountHistory, ReachedHosts } from "./history";
import { COVERAGE_STATUSES, type CoverageStatus, countAddresses, isGap } from "./model";
import type { JudgedNetwork, Judgement } from "./networks";

/** How a network stands. It names an account where it was judged for that one alone, out of several. */
export interface Standing extends Partial<Account> {
  status: CoverageStatus;
  /** When a pentest last had any of it in scope. */
  lastTestedAt: string | null;
  /** How many of its hosts that pentest reached, if the service lists them. */
  hostsReached?: number;
  /** How many pentests had any of it in scope within the period. */
  runs: number;
  untested: string[];
  templates: string[];
  /** False if the service would not list all its templates. */
  templatesComplete: boolean;
  /** The last pentest of each part of it, newest first. */
  opIds: string[];
  /** Strings, as those of IPv6 pass what a JSON number holds. */
  addresses: Record<"total" | "tested" | "stale" | "excluded", string>;
}

export interface NetworkRow extends Standing {
  range: string;
  label: string;
  /** For each row of the inventory that lists it, the other cells as pairs of heading and value. */
  labels: [heading: string, cell: string][][];
  /** The parts of it that are out of scope on purpose. */
  excluded: string[];
  /** It is a gap, and an account that was not read may have tested it. */
  possiblyWrong: boolean;
  /** Several accounts have had it in scope. It then stands as in the worst of them. */
  ambiguous: boolean;
  /** If it is ambiguous, how it stands in each, worst first. */
  accounts?: Standing[];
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
  since: string;
  until: string;
  maxAgeDays: number;
  totals: Record<CoverageStatus, number>;
  networks: NetworkRow[];
  excluded: { files: string[]; ranges: string[] };
  /** Those that the networks name, newest first. */
  pentests: CitedPentest[];
  accounts: (Account & { pentestsCounted: number; templatesUnseen?: string; notes: string[] })[];
  failures: RegionFailure[];
  caveats: string[];
}

export interface ReportContext {
  histories: AccountHistory[];
  failures: RegionFailure[];
  hosts: ReachedHosts;
  exclusions: AddressSet;
  inventory: string;
  excludeFiles: string[];
  /** In milliseconds. */
  period: { since: number; until: number; now: number };
}

const CAVEATS = [
  '"In scope" is not "reached": a pentest was allowed to attack these addresses, but a host may have been off, or behind a firewall.',
  "Only a pentest that ran to its end counts. It counts for its max scope, which is the list of addresses that it was limited to, less any that it was told to spare.",
  "A pentest with no max scope, one that reached no host, a targeted test, a type that does not attack address ranges and a NetworkEnumeration count for nothing.",
];
const SEVERAL =
  "Two accounts may use one private range for different networks. So a private network is judged by the account that has had it in scope. If several have, it is ambiguous, and takes the worst status.";
const PAST = "The inventory and the templates are those of the day on which the report was made.";

export function buildReport(networks: JudgedNetwork[], context: ReportContext): CoverageReport {
  const { histories, failures, inventory, period } = context;
  const rows = networks.map((network) => toRow(network, context));
  const totals = { tested: 0, partly: 0, stale: 0, never: 0, excluded: 0 };
  for (const { status } of rows) totals[status]++;
  const cited = networks.flatMap(({ judgements }) => judgements.flatMap(({ evidence }) => evidence));
  return {
    version: 1,
    verdict: verdictOf(totals, rows.length, context),
    inventory,
    generatedAt: toIso(period.now),
    since: toIso(period.since),
    until: toIso(period.until),
    maxAgeDays: (period.until - period.since) / DAY,
    totals,
    networks: rows,
    excluded: { files: context.excludeFiles, ranges: context.exclusions.map(formatSpan) },
    pentests: [...new Set(cited)]
      .sort((a, b) => b.at - a.at)
      .map(({ at, pentest: { opId, name, hostsCount, baseUrl, companyName } }) => {
        return { opId, name, testedAt: toIso(at), hostsCount, baseUrl, companyName };
      }),
    accounts: histories.map(({ baseUrl, companyName, evidence, templatesUnseen, notes }) => {
      return { baseUrl, companyName, pentestsCounted: evidence.length, templatesUnseen, notes };
    }),
    failures,
    caveats: [
      ...CAVEATS,
      ...(isSeveral(context) ? [SEVERAL] : []),
      ...(period.until < period.now ? [PAST] : []),
    ],
  };
}

function verdictOf(
  { tested, excluded }: CoverageReport["totals"],
  networks: number,
  { failures, period: { since, until, now } }: ReportContext,
): string {
  const days = count((until - since) / DAY, "day");
  const tally = [
    `${tested.toLocaleString("en")} of ${count(networks - excluded, "network")} ${tested === 1 ? "was" : "were"}`,
    `wholly in a pentest's scope in the ${until < now ? `${days} to ${toIso(until).slice(0, 10)}` : `last ${days}`}`,
  ].join(" ");
  return [
    failures.length > 0
      ? `Incomplete: ${count(failures.length, "account")} could not be read. By the rest, `
      : "",
    tally,
    excluded > 0 ? `. ${count(excluded, "more is", "more are")} excluded on purpose` : "",
  ].join("");
}

function toRow(network: JudgedNetwork, context: ReportContext): NetworkRow {
  const { range, addresses, entries, judgements } = network;
  const standings = worstFirst(judgements.map((judgement) => toStanding(network, judgement, context)));
  const worst = standings.reduce((first) => first);
  const ambiguous = standings.length > 1;
  const labelled = new Map(entries.flatMap(({ label, fields }) => (label ? [[label, fields] as const] : [])));
  return {
    range: formatSpan(range),
    label: [...labelled.keys()].join("; "),
    labels: [...labelled.values()],
    ...worst,
    ...(ambiguous && { baseUrl: undefined, companyName: undefined }),
    excluded: subtract([range], addresses).map(formatSpan),
    possiblyWrong: context.failures.length > 0 && isGap(worst.status),
    ambiguous,
    accounts: ambiguous ? standings : undefined,
  };
}

function toStanding(
  { range, addresses }: JudgedNetwork,
  judgement: Judgement,
  context: ReportContext,
): Standing {
  const { status, evidence, runs, untested, templates, templatesComplete, tested, stale } = judgement;
  const account = isSeveral(context) ? judgement.account : undefined;
  const [last] = evidence;
  const hosts = last && context.hosts.get(last);
  const total = countAddresses([range]);
  return {
    baseUrl: account?.baseUrl,
    companyName: account?.companyName,
    status,
    lastTestedAt: last ? toIso(last.at) : null,
    hostsReached: hosts && countWithin(hosts, addresses),
    runs,
    untested: untested.map(formatSpan),
    templates,
    templatesComplete,
    opIds: evidence.map(({ pentest }) => pentest.opId),
    addresses: {
      total: String(total),
      tested: String(tested),
      stale: String(stale),
      excluded: String(total - countAddresses(addresses)),
    },
  };
}

function countWithin(sorted: readonly bigint[], set: AddressSet): number {
  const below = (limit: bigint): number => firstPassing(sorted, (address) => address >= limit);
  return set.reduce((total, { first, last }) => total + below(last + 1n) - below(first), 0);
}

function isSeveral({ histories, failures }: ReportContext): boolean {
  return histories.length + failures.length > 1;
}

function toIso(time: number): string {
  return new Date(time).toISOString();
}

/** How many addresses a network is judged on. */
export function judgedSize({ addresses }: Standing): bigint {
  return BigInt(addresses.total) - BigInt(addresses.excluded);
}

/** By status, then the least tested, then the longest ago. */
export function worstFirst<Row extends Standing>(rows: readonly Row[]): Row[] {
  const rank = ({ status }: Row): number => COVERAGE_STATUSES.indexOf(status);
  const share = (row: Row): number => Number(row.addresses.tested) / Number(judgedSize(row) || 1n);
  return rows.toSorted(
    (a, b) => rank(a) - rank(b) || share(a) - share(b) || compare(a.lastTestedAt ?? "", b.lastTestedAt ?? ""),
  );
}
