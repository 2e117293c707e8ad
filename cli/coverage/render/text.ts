import { listSome, printable } from "../../../provider/common/text";
import { columns, type Paint } from "../../render/style";
import { isGap } from "../model";
import { type CoverageReport, type NetworkRow, type Standing, worstFirst } from "../report";
import { dayOf, percentTested, remarksOf, shortName, templatesRemark } from "./words";

const DETAILS: [heading: string, cell: (standing: Standing) => string][] = [
  ["TESTED", percentTested],
  ["LAST (UTC)", ({ lastTestedAt }) => dayOf(lastTestedAt)],
  ["HOSTS", ({ hostsReached }) => String(hostsReached ?? "")],
  ["RUNS", ({ runs }) => String(runs)],
  ["TEMPLATES", describeTemplates],
  ["UNTESTED", ({ status, untested }) => (status === "partly" ? listSome(untested, 3) : "")],
];

export function coverageText(report: CoverageReport, paint: Paint): string {
  const { verdict, totals, networks, failures } = report;
  const headings = ["STATUS", "NETWORK", "LABEL", "ACCOUNT", ...DETAILS.map(([heading]) => heading)];
  const lines = worstFirst(networks).flatMap((row) => linesOf(row, report));
  const isShown = headings.map((_, at) => lines.some((cells) => cells[at]));
  const isClean = totals.tested > 0 && failures.length === 0 && !networks.some(({ status }) => isGap(status));
  return [
    paint(isClean ? "green" : "yellow", `${verdict}.`),
    ...failures.map(
      ({ baseUrl }) => `${baseUrl} was not read, so a status that ends in ? is possibly wrong.`,
    ),
    "",
    ...columns([headings, ...lines].map((cells) => cells.filter((_, at) => isShown[at]))),
    "",
    ...remarksOf(report),
  ].join("\n");
}

function linesOf(row: NetworkRow, report: CoverageReport): string[][] {
  const head = [`${row.status}${row.possiblyWrong ? "?" : ""}`, row.range, printable(row.label, 40)];
  const details = (standing: Standing): string[] => [
    shortName(standing, report),
    ...DETAILS.map(([, cell]) => (standing.status === "excluded" ? "" : cell(standing))),
  ];
  if (row.accounts === undefined) return [[...head, ...details(row)]];
  return [
    [...head, "ambiguous"],
    ...row.accounts.map((standing) => [`  ${standing.status}`, "", "", ...details(standing)]),
  ];
}

function describeTemplates(standing: Standing): string {
  const names = standing.templates.map((name) => printable(name, 60));
  return [listSome(names, 2), templatesRemark(standing)].filter(Boolean).join("; ");
}
