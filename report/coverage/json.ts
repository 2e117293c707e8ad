/** The public JSON and CSV of the coverage report. Members and columns may be added, never changed. */
import type { Account } from "../../programme/accounts";
import type {
  CoverageOutcome,
  CoverageReport,
  CoverageStatus,
  NetworkCoverage,
  NetworkStanding,
} from "../../programme/coverage/coverage";
import { countAddresses, DISCOUNTS, type Discount } from "../../programme/coverage/history";
import { toIso } from "../../programme/times";
import { DAY } from "../../provider/model/calendar/intervals";
import { formatSpan, subtract } from "../../provider/model/scope/addresses";
import { writeCsv } from "../formats/csv";
import { type EnvelopeJson, envelopeJson } from "../json";

/** How a network stands. It names an account where it was judged for that one alone, out of several. */
export interface StandingJson extends Partial<Account> {
  status: CoverageStatus;
  /** When the last pentest that counts for it ended. */
  lastTestedAt: string | null;
  /** When any pentest last had some of it in scope, whether or not that counts. */
  lastInScopeAt: string | null;
  /** How many of its hosts the last pentest that counts reached, if the service lists them. */
  hostsReached?: number;
  /** How many pentests of the period count for it. */
  runs: number;
  /** The pentests of the period that had some of it in scope and do not count, newest first. */
  discounted: { opId: string; name?: string; endedAt: string; why: Discount; reason: string }[];
  untested: string[];
  templates: string[];
  /** False if the service would not list all its templates. */
  templatesComplete: boolean;
  /** The last pentest of each part of it, newest first. */
  opIds: string[];
  /** Strings, as those of IPv6 pass what a JSON number holds. */
  addresses: Record<"total" | "tested" | "stale" | "excluded", string>;
}

export interface NetworkJson extends StandingJson {
  range: string;
  label: string;
  /** For each row of the inventory that lists it, the other cells as pairs of heading and value. */
  labels: [heading: string, cell: string][][];
  /** The parts of it that are out of scope on purpose. */
  excluded: string[];
  /** Something that was not read could change its status. */
  possiblyWrong: boolean;
  /** It is not known which account it belongs to. It then stands as in the worst of them. */
  ambiguous: boolean;
  /** If it is ambiguous, how it stands in each, worst first. */
  accounts?: StandingJson[];
}

export interface CoverageJson extends EnvelopeJson<CoverageOutcome> {
  accounts: (Account & { pentestsCounted: number; templatesUnseen?: string; notes: string[] })[];
  inventory: string;
  generatedAt: string;
  since: string;
  until: string;
  maxAgeDays: number;
  totals: Record<CoverageStatus, number>;
  networks: NetworkJson[];
  excluded: { files: string[]; ranges: string[] };
  /** Those that the networks' `opIds` name, newest first. */
  pentests: (Account & { opId: string; name?: string; testedAt: string; hostsCount?: number })[];
  caveats: string[];
}

/** What the report calls its inputs. */
export interface CoverageInputNames {
  inventory: string;
  exclusions: string[];
}

export function coverageJson(report: CoverageReport, names: CoverageInputNames): CoverageJson {
  const { networks, until, maxAgeDays } = report;
  const cited = networks.flatMap((network) =>
    (network.byAccount ?? [network]).flatMap((each) => each.lastPentests),
  );
  return {
    ...envelopeJson(report),
    accounts: report.histories.map(
      ({ account: { baseUrl, companyName }, pentestsCounted, templatesUnseen, notes }) => {
        return { baseUrl, companyName, pentestsCounted, templatesUnseen, notes };
      },
    ),
    inventory: names.inventory,
    generatedAt: toIso(report.now),
    since: toIso(until - maxAgeDays * DAY),
    until: toIso(until),
    maxAgeDays,
    totals: { ...report.totals },
    networks: networks.map(networkJson),
    excluded: { files: names.exclusions, ranges: report.exclusions.map(formatSpan) },
    pentests: [...new Set(cited)]
      .sort((a, b) => b.record.endedAt - a.record.endedAt)
      .map(({ record: { pentest, endedAt }, account: { baseUrl, companyName } }) => {
        return {
          opId: pentest.opId,
          name: pentest.name,
          testedAt: toIso(endedAt),
          hostsCount: pentest.hostsCount,
          baseUrl,
          companyName,
        };
      }),
    caveats: caveatsOf(report),
  };
}

export function labelOf({ labels }: NetworkCoverage): string {
  return [...new Set(labels.map((fields) => fields.map(([, cell]) => cell).join(", ")))].join("; ");
}

function networkJson(network: NetworkCoverage): NetworkJson {
  const { range, addresses, labels, possiblyWrong, byAccount } = network;
  return {
    range: formatSpan(range),
    label: labelOf(network),
    labels,
    ...standingJson(network, network),
    excluded: subtract([range], addresses).map(formatSpan),
    possiblyWrong,
    ambiguous: byAccount !== undefined,
    accounts: byAccount?.map((standing) => standingJson(network, standing)),
  };
}

function standingJson({ range, addresses }: NetworkCoverage, standing: NetworkStanding): StandingJson {
  const { status, account, lastPentests, lastInScopeAt, hostsReached, runs, templates, templatesComplete } =
    standing;
  const total = countAddresses([range]);
  return {
    baseUrl: account?.baseUrl,
    companyName: account?.companyName,
    status,
    lastTestedAt: lastPentests[0] ? toIso(lastPentests[0].record.endedAt) : null,
    lastInScopeAt: lastInScopeAt === undefined ? null : toIso(lastInScopeAt),
    hostsReached,
    runs,
    discounted: standing.discounted.map(({ pentest: { record }, why }) => {
      const { opId, name } = record.pentest;
      return { opId, name, endedAt: toIso(record.endedAt), why, reason: `It ${DISCOUNTS[why]}.` };
    }),
    untested: standing.untested.map(formatSpan),
    templates,
    templatesComplete,
    opIds: lastPentests.map(({ record }) => record.pentest.opId),
    addresses: {
      total: String(total),
      tested: String(standing.tested),
      stale: String(standing.stale),
      excluded: String(total - countAddresses(addresses)),
    },
  };
}

/** How far the report can be relied on. */
export function caveatsOf({ hasSeveralAccounts, isExtended, until, now }: CoverageReport): string[] {
  return [
    "A pentest counts for a network if it ran to its end, attacked in full, reached enough hosts, and reached a host in that network. It then counts for all of the network that was in its max scope and not excluded, although single hosts may have been off, or behind a firewall.",
    "A pentest with no max scope, a targeted test, a type that does not attack address ranges and a NetworkEnumeration count for nothing.",
    ...(hasSeveralAccounts
      ? [
          "Two accounts may use one private range for different networks. So a private network is judged by the account that has had it in scope. If several have, or several rows share the range, it is ambiguous, and takes the worst status.",
        ]
      : []),
    ...(isExtended
      ? ["A freeze, and the 48 hours before it, do not count towards the age of the networks that it covers."]
      : []),
    ...(until < now
      ? ["The inventory and the templates are those of the day on which the report was made."]
      : []),
  ];
}

const COLUMNS = [
  ...(["range", "label", "status", "lastTestedAt", "untested", "templates", "templatesComplete"] as const),
  ...(["opIds", "baseUrl", "companyName", "hostsReached", "runs", "excluded"] as const),
  ...(["possiblyWrong", "ambiguous", "networkStatus", "lastInScopeAt", "discounted"] as const),
];

export function coverageCsv({ networks, failures }: CoverageReport): string {
  return writeCsv(COLUMNS, [
    // The file may travel without the exit code, and must not pass for the whole.
    ...failures.map(({ baseUrl, message }) => ({ status: "incomplete", label: message, baseUrl })),
    ...networks.map(networkJson).flatMap((network) =>
      (network.accounts?.length ? network.accounts : [network]).map((standing) => ({
        ...network,
        ...standing,
        networkStatus: network.status,
        templates: standing.templates.join(", "),
        discounted: standing.discounted.map(({ opId, why }) => `${opId}:${why}`),
      })),
    ),
  ]);
}
