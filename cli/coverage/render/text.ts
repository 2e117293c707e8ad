import { listSome, printable } from "../../../provider/common/text";
import { columns, type Paint } from "../../render/style";
import { type CoverageReport, type NetworkRow, worstNetworksFirst } from "../report";
import { accountOf, dayOf, describeTemplates, percentTested, remarksOf } from "./words";

const COLUMNS: [heading: string, cell: (row: NetworkRow) => string][] = [
  ["STATUS", ({ status }) => status],
  ["NETWORK", ({ range }) => range],
  ["LABEL", ({ label }) => printable(label, 40)],
  ["ACCOUNT", accountOf],
  ["TESTED", percentTested],
  ["LAST (UTC)", ({ lastTestedAt }) => dayOf(lastTestedAt)],
  ["TEMPLATES", (row) => describeTemplates(row, 2)],
  ["UNTESTED", ({ status, untested }) => (status === "partly" ? listSome(untested, 3) : "")],
];

export function coverageText(report: CoverageReport, paint: Paint): string {
  const { verdict, totals, networks, failures } = report;
  const rows = worstNetworksFirst(networks);
  const shown = COLUMNS.filter(([, cell]) => rows.some(cell));
  const isClean = totals.tested === rows.length && failures.length === 0;
  return [
    paint(isClean ? "green" : "yellow", `${verdict}.`),
    ...failures.map(
      ({ baseUrl }) => `${baseUrl} was not read, so its pentests and its private ranges are missing.`,
    ),
    "",
    ...columns([shown.map(([heading]) => heading), ...rows.map((row) => shown.map(([, cell]) => cell(row)))]),
    "",
    ...remarksOf(report),
  ].join("\n");
}
