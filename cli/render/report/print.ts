import { renderPhrase } from "../../../provider/common/phrase";
import { compareLevels, type Level, worstOf } from "../../../provider/model/risk/remark";
import { EXIT, type ExitCode, type Format, type Io, printLines, type ServiceOptions } from "../../io";
import { painterFor, toJson } from "../style";
import { toMarkdown } from "./markdown";
import { type Report, totalsOf, verdictOf } from "./report";
import { toText } from "./text";

export interface ReportOptions extends ServiceOptions {
  format?: Format;
  failOn?: Level;
}

/** Prints a report, worst first, and gives the exit code that it earns. */
export function printReport(io: Io, unsorted: Report, { format, failOn }: ReportOptions): ExitCode {
  const report = { ...unsorted, entries: unsorted.entries.toSorted(compareLevels) };
  const renderers: Record<Format, () => string> = {
    markdown: () => toMarkdown(report),
    text: () => toText(report, painterFor(io)),
    json: () => toJson(toDocument(report)),
  };
  printLines(io.stdout, renderers[format ?? (io.stdout.isTTY ? "text" : "markdown")]());
  const isReached = failOn && report.entries.some((entry) => compareLevels(entry, { level: failOn }) <= 0);
  return isReached ? EXIT.thresholdReached : EXIT.fine;
}

/** The shape is documented in docs/commands.md. Members may be added, never changed. */
function toDocument(report: Report): object {
  return {
    version: 1,
    level: worstOf(report.entries) ?? null,
    verdict: verdictOf(report),
    totals: totalsOf(report),
    resources: report.entries.map((entry) => ({
      ...entry,
      findings: entry.findings.map((item) => ({ ...item, message: renderPhrase(item.message, String) })),
    })),
    unmanaged: report.unmanaged,
    notes: report.notes.map((note) => renderPhrase(note, String)),
  };
}
