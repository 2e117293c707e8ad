import { renderPhrase } from "../../../provider/common/phrase";
import { count, printable } from "../../../provider/common/text";
import { type Level, worstOf } from "../../../provider/model/risk/remark";
import type { Colour, Paint } from "../style";
import { describeLevels, type Report, totalsOf, verdictOf } from "./report";

const COLOURS: Record<Level, Colour> = { danger: "red", caution: "yellow", info: "cyan" };

export function toText(report: Report, paint: Paint): string {
  const worst = worstOf(report.entries);
  const verdict = paint(worst ? COLOURS[worst] : "green", `${verdictOf(report)}.`);
  const blocks = report.entries.map(({ type, name, action, findings }) => [
    `${type} ${paint("bold", printable(name))} (${action})`,
    ...findings.map(
      ({ level, message }) =>
        `  ${paint(COLOURS[level], level.padEnd(7))}  ${renderPhrase(message, printable)}`,
    ),
  ]);
  const unmanaged = (report.unmanaged ?? []).map(
    ({ uuid, name = "" }) => `  ${printable(uuid)}  ${printable(name)}`,
  );
  return [
    [worst ? `${verdict} Findings: ${describeLevels(totalsOf(report))}.` : verdict],
    ...blocks,
    unmanaged.length > 0
      ? [`${count(unmanaged.length, "template")} that this stack does not manage:`, ...unmanaged]
      : [],
    report.notes.map((note) => paint("dim", renderPhrase(note, printable))),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
