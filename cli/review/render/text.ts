import { renderPhrase } from "../../../provider/common/phrase";
import { count, printable } from "../../../provider/common/text";
import type { Level } from "../../../provider/review";
import type { Colour, Paint } from "../../render/style";
import { type Block, staysOff, toBlocks } from "./blocks";
import {
  describeLevels,
  describeUnseen,
  levelOf,
  type Report,
  totalsOf,
  unmanagedGroups,
  verdictOf,
} from "./report";

const COLOURS: Record<Level, Colour> = { danger: "red", caution: "yellow", info: "cyan" };

export function toText(report: Report, paint: Paint): string {
  const worst = levelOf(report);
  const colour = worst ? COLOURS[worst] : report.unseen.length > 0 ? "yellow" : "green";
  const verdict = paint(colour, `${renderPhrase(verdictOf(report), printable)}.`);
  const line = (level: Level, text: string): string => `  ${paint(COLOURS[level], level.padEnd(7))}  ${text}`;
  const block = ({ type, names, action, remarks }: Block): string[] => {
    const off = remarks.filter(staysOff).map(({ details }) => printable(String(details?.flag)));
    const subject = paint("bold", names.map((name) => printable(name)).join(", "));
    return [
      `${names.length > 1 ? count(names.length, type) : type} ${subject} (${action})`,
      ...remarks
        .filter((item) => !staysOff(item))
        .flatMap(({ level, message, figure = [] }) => [
          line(level, renderPhrase(message, printable)),
          ...figure.map((row) => `${" ".repeat(11)}${row}`),
        ]),
      ...(off.length > 0 ? [line("info", `Keeps ${count(off.length, "flag")} off: ${off.join(", ")}.`)] : []),
    ];
  };
  const warnings = report.warnings.map((warning) => line("caution", printable(warning, 1000)));
  return [
    [worst ? `${verdict} Findings: ${describeLevels(totalsOf(report))}.` : verdict],
    ...toBlocks(report.entries).map(block),
    warnings.length > 0 ? ["Warnings", ...warnings] : [],
    ...unmanagedGroups(report).map(({ title, items }) => [
      `${title}:`,
      ...items.map(
        ({ uuid, name = "" }) => `  ${printable(uuid)}${name === uuid ? "" : `  ${printable(name)}`}`,
      ),
    ]),
    [...describeUnseen(report), ...report.notes].map((note) => paint("dim", renderPhrase(note, printable))),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
