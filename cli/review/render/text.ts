import { renderPhrase } from "../../../provider/common/phrase";
import { count, listSome, printable } from "../../../provider/common/text";
import type { Level } from "../../../provider/review";
import { type Colour, columns, type Paint } from "../../../report/formats/text";
import type { Table } from "./blocks";
import {
  type Block,
  countFindings,
  nameHeading,
  sayStanding,
  sayWarningsOnce,
  staysOff,
  subjectOf,
  toBlocks,
} from "./blocks";
import { describeLevels, describeUnseen, levelOf, type Report, unmanagedGroups, verdictOf } from "./report";

const COLOURS: Record<Level, Colour> = { danger: "red", caution: "yellow", info: "cyan" };

export function toText(report: Report, paint: Paint): string {
  const worst = levelOf(report);
  const colour = worst ? COLOURS[worst] : report.unseen.length > 0 ? "yellow" : "green";
  const verdict = paint(colour, `${renderPhrase(verdictOf(report), printable)}.`);
  const line = (level: Level, text: string): string => `  ${paint(COLOURS[level], level.padEnd(7))}  ${text}`;
  const linesOf = (block: Block): string[] => {
    const { names, action, remarks, figures, table } = block;
    const off = remarks.filter(staysOff).map(({ details }) => printable(String(details?.flag)));
    const subject = table ? "" : `${paint("bold", names.map((name) => printable(name)).join(", "))} `;
    const indent = (row: string): string => `${" ".repeat(11)}${row}`;
    return [
      `${subjectOf(block)} ${subject}(${action})`,
      ...remarks
        .filter((item) => !staysOff(item))
        .map(({ level, message }) => line(level, renderPhrase(message, printable))),
      ...(table ? tableLines(nameHeading(block), table).map(indent) : []),
      ...figures
        .flatMap((figure) => [
          ...(figures.length > 1 ? [printable(listSome(figure.names, 8))] : []),
          ...figure.lines,
        ])
        .map(indent),
      ...(off.length > 0 ? [line("info", `Keeps ${count(off.length, "flag")} off: ${off.join(", ")}.`)] : []),
    ];
  };
  const warnings = sayWarningsOnce(report.warnings).map((warning) =>
    line("caution", renderPhrase(warning, printable)),
  );
  const standing = sayStanding(report.standing).map((note) => `  ${renderPhrase(note, printable)}`);
  const blocks = toBlocks(report.entries);
  const findings = describeLevels(countFindings(blocks, warnings.length));
  return [
    [worst ? `${verdict} Findings: ${findings}.` : verdict],
    ...blocks.map(linesOf),
    warnings.length > 0 ? ["Warnings", ...warnings] : [],
    standing.length > 0 ? ["As before this change", ...standing] : [],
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

function tableLines(first: string, { headings, rows }: Table): string[] {
  const cells = rows.map(({ name, cells }) => [
    printable(name),
    ...cells.map((cell) => renderPhrase(cell, printable)),
  ]);
  return columns([[first, ...headings], ...cells]);
}
