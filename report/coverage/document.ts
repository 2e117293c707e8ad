/** The coverage report for a terminal, and the words that the page shares with it. */
import { type Account, nameAccount } from "../../programme/accounts";
import {
  type CoverageOutcome,
  type CoverageReport,
  type NetworkCoverage,
  type NetworkStanding,
  worstFirst,
} from "../../programme/coverage/coverage";
import {
  type AccountHistory,
  countAddresses,
  DISCOUNTS,
  type Discount,
} from "../../programme/coverage/history";
import { dayOf } from "../../programme/times";
import { groupBy } from "../../provider/common/group";
import { listed, ours, type Phrase, say, verbatim } from "../../provider/common/phrase";
import { count, listSome } from "../../provider/common/text";
import { formatSpan } from "../../provider/model/scope/addresses";
import type { ReportDocument, ReportSection, Tone } from "../document";
import { type CoverageInputNames, caveatsOf, labelOf } from "./json";

export const COVERAGE_TONES: Record<CoverageOutcome, Tone> = {
  passed: "good",
  failed: "warn",
  incomplete: "warn",
};

const DETAILS: [heading: string, cell: (standing: NetworkStanding, network: NetworkCoverage) => Phrase][] = [
  ["TESTED", (standing, network) => ours(percentTested(standing, network))],
  ["LAST (UTC)", ({ lastPentests: [last] }) => ours(last ? dayOf(last.record.endedAt) : "-")],
  ["HOSTS", ({ hostsReached }) => ours(String(hostsReached ?? ""))],
  ["RUNS", ({ runs }) => ours(String(runs))],
  ["TEMPLATES", describeTemplates],
  [
    "UNTESTED",
    ({ status, untested }) => ours(status === "partly" ? listSome(untested.map(formatSpan), 3) : ""),
  ],
  ["NOT COUNTED", describeDiscounted],
];

export function coverageDocument(report: CoverageReport, names: CoverageInputNames): ReportDocument {
  const { outcome, verdict, failures, networks } = report;
  const headings = ["STATUS", "NETWORK", "LABEL", "ACCOUNT", ...DETAILS.map(([heading]) => heading)];
  const rows = worstFirst(networks).flatMap((network) => rowsOf(network, report));
  const isShown = headings.map((_, at) => rows.some((cells) => cells[at]?.some((part) => part !== "")));
  const shown = <T>(cells: T[]): T[] => cells.filter((_, at) => isShown[at]);
  return {
    // Each account is named below, with its notes.
    ...{ title: "Pentest coverage", outcome, verdict, accounts: [], failures },
    tone: COVERAGE_TONES[outcome],
    about: failures.length > 0 ? [ours("A status that ends in ? is possibly wrong.")] : [],
    sections: [
      { blocks: [{ headings: shown(headings), rows: rows.map(shown) }] },
      ...remarksOf(report, names),
    ],
  };
}

function rowsOf(network: NetworkCoverage, report: CoverageReport): Phrase[][] {
  const label = labelOf(network);
  const head = [
    ours(`${network.status}${network.possiblyWrong ? "?" : ""}`),
    ours(formatSpan(network.range)),
    label ? [{ theirs: label, limit: 40 }] : [],
  ];
  const details = (standing: NetworkStanding): Phrase[] => [
    standing.account ? say`${shortName(standing.account, report)}` : [],
    ...DETAILS.map(([, cell]) => (standing.status === "excluded" ? [] : cell(standing, network))),
  ];
  if (network.byAccount === undefined) return [[...head, ...details(network)]];
  return [
    [...head, ours("ambiguous")],
    ...network.byAccount.map((standing) => [ours(`  ${standing.status}`), [], [], ...details(standing)]),
  ];
}

function describeTemplates(standing: NetworkStanding): Phrase {
  const remark = templatesRemark(standing);
  return [
    ...listed(standing.templates, String, 2),
    standing.templates.length > 0 && remark ? `; ${remark}` : remark,
  ];
}

/** Only a gap needs the explanation. The newest pentest is named, and the JSON and the page name them all. */
function describeDiscounted({ status, discounted: [newest, ...others] }: NetworkStanding): Phrase {
  if (newest === undefined || status === "tested") return [];
  const more = others.length > 0 ? `, and ${others.length} more` : "";
  return say`${newest.pentest.record.pentest.opId} ${ours(DISCOUNTS[newest.why] + more)}`;
}

export function discountedByReason({
  discounted,
}: NetworkStanding): Map<Discount, NetworkStanding["discounted"]> {
  return groupBy(discounted, ({ why }) => why);
}

/** Rounded down, so that 100% is only ever the whole. */
export function percentTested({ tested }: NetworkStanding, { addresses }: NetworkCoverage): string {
  const percent = (100n * tested) / (countAddresses(addresses) || 1n);
  return percent === 0n && tested > 0n ? "<1%" : `${percent}%`;
}

/** What follows the names of a network's templates, or stands in their place. */
export function templatesRemark({ templates, templatesComplete }: NetworkStanding): string {
  if (templates.length === 0) return templatesComplete ? "none" : "not known";
  return templatesComplete ? "" : "maybe more";
}

/** The company, with the URL if that alone does not tell the accounts apart. */
export function shortName({ baseUrl, companyName }: Account, { accounts }: CoverageReport): string {
  if (!companyName) return baseUrl;
  const isShared = accounts.filter((account) => account.companyName === companyName).length > 1;
  return isShared ? `${companyName} (${baseUrl})` : companyName;
}

export function notesOn({ pentestsCounted, templatesUnseen, notes }: AccountHistory): Phrase[] {
  const counted = ours(`${count(pentestsCounted, "pentest is", "pentests are")} counted.`);
  return [counted, ...[...(templatesUnseen ? [templatesUnseen] : []), ...notes].map(verbatim)];
}

/** What was excluded, what was read of each account, and how far the report can be relied on. */
export function remarksOf(report: CoverageReport, names: CoverageInputNames): ReportSection[] {
  const ambiguous = report.networks.filter(({ byAccount }) => byAccount).length;
  const excluded = ours(listSome(report.exclusions.map(formatSpan), 50) || "nothing");
  const lines = [
    ...(names.exclusions.length > 0
      ? [say`Excluded on purpose, by ${listed(names.exclusions)}: ${excluded}.`]
      : []),
    ...(ambiguous > 0
      ? [
          ours(
            `${count(ambiguous, "network is", "networks are")} ambiguous. Name each one's account with --account-column.`,
          ),
        ]
      : []),
  ];
  return [
    { blocks: [{ lines }] },
    ...report.histories.map((history) => ({
      title: verbatim(nameAccount(history.account)),
      blocks: [{ lines: notesOn(history) }],
    })),
    { blocks: [{ lines: caveatsOf(report).map(ours) }] },
  ];
}
