/** Which networks of an inventory were tested, by the pentests of every account. */
import { groupBy } from "../../provider/common/group";
import { compare, count, foldName, quote } from "../../provider/common/text";
import { DAY, type TimeSet } from "../../provider/model/calendar";
import type { Freeze } from "../../provider/model/guardrails";
import { skippedTimes } from "../../provider/model/schedule";
import { type AddressSet, intersect, type Span, subtract } from "../../provider/model/scope/addresses";
import { scopeOf } from "../../provider/model/scope/scope";
import { type Account, type Envelope, inEachAccount, type ReadProgress, type Region } from "../accounts";
import { PRIVATE_ADDRESSES, WITHOUT_HOST_LISTS } from "../hosts";
import type { InventoryEntry } from "../inventory";
import { OptionError } from "../optionError";
import { dayOf } from "../times";
import {
  type AccountHistory,
  clip,
  countAddresses,
  readHistory,
  type ScopedPentest,
  type Target,
  type TargetHistory,
} from "./history";

/** Times are in milliseconds. */
export interface CoverageRequest {
  now: number;
  until?: number;
  maxAgeDays: number;
  inventory: readonly InventoryEntry[];
  /** The addresses that are out of scope on purpose. */
  exclusions: AddressSet;
  /** The time in which these keep runs from starting does not count towards a network's age. */
  freezes?: readonly Freeze[];
  progress?: ReadProgress;
}

/** Worst first. */
export const COVERAGE_STATUSES = [
  "never",
  "unreached",
  "stale",
  "partly",
  "ambiguous",
  "tested",
  "excluded",
] as const;

export type CoverageStatus = (typeof COVERAGE_STATUSES)[number];

/** How a network stands in one account, or in several together. */
export interface NetworkStanding extends Pick<TargetHistory, "discounted" | "lastInScopeAt" | "templates"> {
  status: CoverageStatus;
  /** Set if it was judged for one account out of several. */
  account?: Account;
  /** The last pentest that counts for each part of it, newest first. */
  lastPentests: ScopedPentest[];
  /** How many of its hosts the newest of them reached, if the service lists them. */
  hostsReached?: number;
  /** How many pentests of the period count for it. */
  runs: number;
  /** What no pentest of the period that counts had in scope. */
  untested: AddressSet;
  /** How many of its addresses were tested within the period, and how many only before. */
  tested: bigint;
  stale: bigint;
  /** False if the service would not list all its templates. */
  templatesComplete: boolean;
}

export interface NetworkCoverage extends Target, NetworkStanding {
  /** The other cells of each row that lists it. Rows that are alike count once. */
  labels: InventoryEntry["fields"][];
  /** Something that was not read could change its status. */
  possiblyWrong: boolean;
  /** Set if it is not known which account it belongs to: how it stands in each, worst first. */
  byAccount?: NetworkStanding[];
}

export type CoverageOutcome = "incomplete" | "failed" | "passed";

export interface CoverageReport extends Envelope<CoverageOutcome> {
  now: number;
  until: number;
  maxAgeDays: number;
  /** In the inventory's order. */
  networks: NetworkCoverage[];
  totals: Record<CoverageStatus, number>;
  exclusions: AddressSet;
  histories: AccountHistory[];
  /** More than one account was asked. */
  hasSeveralAccounts: boolean;
  /** A freeze has made the period of some networks longer. */
  isExtended: boolean;
}

/** One connection. Two keys of one account share a history. */
interface CoverageSource {
  names: string[];
  baseUrl: string;
  /** Absent if the account could not be read. */
  history?: AccountHistory;
}

export function isGap(status: CoverageStatus): boolean {
  return status !== "tested" && status !== "excluded";
}

export async function readCoverage(
  regions: readonly Region[],
  request: CoverageRequest,
): Promise<CoverageReport> {
  const { now, maxAgeDays, inventory, exclusions, progress } = request;
  // A period that ended in the future would start too late, and make recent pentests stale.
  const until = Math.min(request.until ?? now, now);
  const startOfPeriod = periodStarts(until, maxAgeDays, request.freezes ?? []);
  const rowsByTarget = new Map(
    Array.from(groupBy(inventory, ({ first, last }) => `${first}-${last}`).values(), (rows) => {
      const range = { first: rows[0].first, last: rows[0].last };
      const target: Target = {
        range,
        addresses: subtract([range], clip(exclusions, range)),
        since: startOfPeriod(range),
      };
      return [target, rows];
    }),
  );
  // This machine's clock may be behind the service's, so a period that ends now leaves nothing out.
  const options = { until: until < now ? until : Infinity, progress };
  const targets = [...rowsByTarget.keys()];
  const read = await inEachAccount(regions, (service) => readHistory(service, targets, options));
  const histories = read.results;
  const sources = regions.map(({ baseUrl, apiKeyEnv = "PENTEST_API_KEY" }, index): CoverageSource => {
    const history = read.byRegion[index];
    return { baseUrl, history, names: [history?.account.companyName ?? [], baseUrl, apiKeyEnv].flat() };
  });
  const sourcesOf = resolveAccounts(inventory, sources);
  const hasSeveralAccounts = histories.length + read.failures.length > 1;

  const positions = new Map(inventory.map((row, index) => [row, index]));
  const networks = [...rowsByTarget]
    .flatMap(([target, rows]) => {
      // A public range is the same network for every account. A private one is a network for each account that is named.
      const isPrivate = intersect([target.range], PRIVATE_ADDRESSES).length > 0;
      const candidatesOf = (row: InventoryEntry): CoverageSource[] =>
        distinctAccounts(isPrivate ? sourcesOf(row) : sources);
      const groups = groupBy(rows, (row) =>
        candidatesOf(row)
          .map((each) => sources.findIndex((other) => isSameAccount(each, other)))
          .join(),
      );
      return Array.from(groups.values(), (same) => ({
        position: positions.get(same[0]) ?? 0,
        network: judgeNetwork(target, same, candidatesOf(same[0]), isPrivate && hasSeveralAccounts),
      }));
    })
    .sort((a, b) => a.position - b.position)
    .map(({ network }) => network);

  const totals = { tested: 0, partly: 0, stale: 0, never: 0, unreached: 0, ambiguous: 0, excluded: 0 };
  for (const { status } of networks) totals[status]++;
  const failures = [
    ...read.failures,
    ...histories.flatMap(({ account: { baseUrl }, failures }) =>
      failures.map((message) => ({ baseUrl, message })),
    ),
  ];
  const isExtended = targets.some(({ since }) => since < until - maxAgeDays * DAY);
  const report = {
    now,
    until,
    maxAgeDays,
    networks,
    totals,
    exclusions,
    histories,
    failures,
    hasSeveralAccounts,
    isExtended,
  };
  const hasGap = networks.some(({ status }) => isGap(status));
  return {
    ...report,
    outcome: failures.length > 0 ? "incomplete" : hasGap ? "failed" : "passed",
    verdict: verdictOf(report, read.failures.length),
    accounts: histories.map(({ account }) => account),
  };
}

/** For each range, the time since which `days` days have passed outside the freezes that govern it. */
function periodStarts(until: number, days: number, freezes: readonly Freeze[]): (range: Span) => number {
  const scoped = freezes.map((freeze) => ({
    freeze,
    scope: freeze.scope && scopeOf(freeze.scope).addresses,
  }));
  const known = new Map<string, TimeSet>();
  return (range) => {
    // A freeze of a part of a network does not excuse the rest.
    const governing = scoped.filter(
      ({ scope }) => !scope || subtract([range], clip(scope, range)).length === 0,
    );
    const key = governing.map((each) => scoped.indexOf(each)).join();
    const skipped = known.get(key) ?? skippedTimes(governing.map(({ freeze }) => freeze));
    known.set(key, skipped);
    return skipped.reduceRight(
      (since, { start, end }) =>
        start < until && end > since ? since - (Math.min(end, until) - start) : since,
      until - days * DAY,
    );
  };
}

function isSameAccount(a: CoverageSource, b: CoverageSource): boolean {
  return (a.history ?? a) === (b.history ?? b);
}

function distinctAccounts(sources: readonly CoverageSource[]): CoverageSource[] {
  return sources.filter(
    (source, index) => sources.findIndex((other) => isSameAccount(source, other)) === index,
  );
}

/** The connections that each row's account may be. A row that names none may belong to any. */
function resolveAccounts(
  inventory: readonly InventoryEntry[],
  sources: readonly CoverageSource[],
): (row: InventoryEntry) => readonly CoverageSource[] {
  const fold = (name: string): string => foldName(name).replace(/\/+$/, "");
  // The company of an account that was not read is not known, so an unknown name may be its.
  const unread = sources.filter(({ history }) => history === undefined);
  const resolved = new Map<string, readonly CoverageSource[]>();
  for (const [cell, [{ row }]] of groupBy(inventory, ({ account = "" }) => account)) {
    const named = sources.filter(({ names }) => cell === "" || names.map(fold).includes(fold(cell)));
    resolved.set(cell, named.length > 0 ? named : unread);
    if (named.length > 0 || unread.length > 0) continue;
    const known = [...new Set(sources.flatMap(({ names }) => names))].map(quote).join(", ");
    throw new OptionError(
      "account",
      `${quote(cell)}${row === undefined ? "" : ` in row ${row}`} is no connection's company, URL or key variable. Add its connection, or use one of: ${known}.`,
    );
  }
  return ({ account = "" }) => resolved.get(account) ?? sources;
}

/** @param isPerAccount each account's pentests of this range may be of another network */
function judgeNetwork(
  target: Target,
  rows: readonly InventoryEntry[],
  candidates: readonly CoverageSource[],
  isPerAccount: boolean,
): NetworkCoverage {
  const labels = [...new Map(rows.map(({ fields }) => [JSON.stringify(fields), fields])).values()].filter(
    (fields) => fields.length > 0,
  );
  const histories = candidates.flatMap(({ history }) => history ?? []);
  const hasUnreadAccount = histories.length < candidates.length;
  const together = standingOf(target, histories);
  together.templatesComplete &&= !hasUnreadAccount;
  const hasUnreadPentest = histories.some((history) => history.of(target).hasUnread);
  const network = { ...target, labels };
  if (!isPerAccount || together.status === "excluded")
    return {
      ...network,
      ...together,
      possiblyWrong: (hasUnreadAccount || hasUnreadPentest) && isGap(together.status),
    };

  // Rows with different labels may be different sites, so then every account counts, even one that never tested it.
  const isShared = labels.length > 1 && candidates.length > 1;
  const standings = worstFirst(
    histories
      .map((history) => ({ ...standingOf(target, [history]), account: history.account }))
      .filter(({ status }) => isShared || status !== "never")
      .map((standing) => ({ ...standing, ...target })),
  );
  const [only] = candidates;
  const sole =
    candidates.length === 1 && only ? (only.history?.account ?? { baseUrl: only.baseUrl }) : undefined;
  const [worst = { ...together, account: sole }] = standings;
  // An unread account can make a private network worse as well as better, unless it is as bad as it can be already.
  const isSettled = isShared && standings[0]?.status === "never";
  const possiblyWrong = (hasUnreadAccount && !isSettled) || (hasUnreadPentest && isGap(worst.status));
  if (!isShared && standings.length <= 1) return { ...network, ...worst, possiblyWrong };
  const status = isShared && worst.status === "tested" ? "ambiguous" : worst.status;
  return { ...network, ...worst, status, account: undefined, possiblyWrong, byAccount: standings };
}

function standingOf(target: Target, accounts: readonly AccountHistory[]): NetworkStanding {
  const histories = accounts.map((account) => account.of(target));
  const newestFirst = <T extends { pentest: ScopedPentest }>(items: T[]): T[] =>
    items.reverse().sort((a, b) => b.pentest.record.endedAt - a.pentest.record.endedAt);
  const counted = newestFirst(histories.flatMap((history) => history.counted));
  const discounted = newestFirst(histories.flatMap((history) => history.discounted));
  const lastPentests: ScopedPentest[] = [];
  let [neverTested, untested, runs] = [target.addresses, target.addresses, 0];
  for (const { pentest } of counted) {
    const left = subtract(neverTested, clip(pentest.addresses, target.range));
    if (countAddresses(left) < countAddresses(neverTested)) lastPentests.push(pentest);
    neverTested = left;
    if (pentest.record.endedAt >= target.since) [untested, runs] = [left, runs + 1];
  }
  const tested = countAddresses(target.addresses) - countAddresses(untested);
  const stale = countAddresses(untested) - countAddresses(neverTested);
  const statusOf = (): CoverageStatus => {
    if (untested.length === 0) return target.addresses.length === 0 ? "excluded" : "tested";
    if (tested > 0n) return "partly";
    if (discounted.length > 0) return "unreached";
    return stale > 0n ? "stale" : "never";
  };
  return {
    status: statusOf(),
    lastPentests,
    hostsReached: counted[0]?.hostsReached,
    runs,
    untested,
    tested,
    stale,
    discounted,
    lastInScopeAt: Math.max(0, ...histories.map(({ lastInScopeAt = 0 }) => lastInScopeAt)) || undefined,
    templates: histories.flatMap(({ templates }) => templates).sort(compare),
    templatesComplete: accounts.every(({ templatesUnseen }) => !templatesUnseen),
  };
}

/** By status, then the least tested, then the longest ago. */
export function worstFirst<Row extends NetworkStanding & Target>(rows: readonly Row[]): Row[] {
  const rank = ({ status }: Row): number => COVERAGE_STATUSES.indexOf(status);
  const share = ({ tested, addresses }: Row): number =>
    Number(tested) / Number(countAddresses(addresses) || 1n);
  const lastTest = ({ lastPentests }: Row): number => lastPentests[0]?.record.endedAt ?? 0;
  return rows.toSorted((a, b) => rank(a) - rank(b) || share(a) - share(b) || lastTest(a) - lastTest(b));
}

function verdictOf(
  report: Omit<CoverageReport, "outcome" | "verdict" | "accounts">,
  unreadAccounts: number,
): string {
  const { totals, networks, failures, histories, until, now } = report;
  const days = count(report.maxAgeDays, "day");
  const unread = unreadAccounts > 0 ? count(unreadAccounts, "account") : "some results";
  return [
    failures.length > 0 ? `Incomplete: ${unread} could not be read. By the rest, ` : "",
    `${totals.tested.toLocaleString("en")} of ${count(networks.length - totals.excluded, "network")}`,
    ` ${totals.tested === 1 ? "was" : "were"} tested in the ${until < now ? `${days} to ${dayOf(until)}` : `last ${days}`}`,
    report.isExtended ? ", not counting freezes" : "",
    totals.excluded > 0 ? `. ${count(totals.excluded, "more is", "more are")} excluded on purpose` : "",
    histories.every(({ listsHosts }) => listsHosts) ? "" : `. ${WITHOUT_HOST_LISTS}`,
  ].join("");
}
