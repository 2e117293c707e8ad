/** A report for a terminal. Other people's text is escaped, so that it cannot move the cursor or hide anything. */
import stringWidth from "string-width";
import { type Phrase, renderPhrase } from "../../provider/common/phrase";
import { printable } from "../../provider/common/text";
import {
  headerOf,
  type ListItem,
  type ReportBlock,
  type ReportDocument,
  sectionsOf,
  type Tone,
} from "../document";
import { withoutBreakHints } from "./markup";

export type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export type Paint = (colour: Colour, text: string) => string;

const COLOURS: Record<Tone, Colour> = {
  good: "green",
  bad: "red",
  warn: "yellow",
  info: "cyan",
  soft: "dim",
};

export function writeText(document: ReportDocument, paint: Paint): string {
  const { filter, tone, verdict } = document;
  const header = [
    ...(filter ? [toText(filter)] : []),
    paint(COLOURS[tone], `${verdict}.`),
    ...headerOf(document).map(toText),
  ];
  const sections = sectionsOf(document).map(({ title, blocks }) => [
    ...(title ? [paint("bold", toText(title))] : []),
    ...blocks.flatMap((block) => linesOf(block, title ? "  " : "", paint)),
  ]);
  return [header, ...sections].map((lines) => lines.join("\n")).join("\n\n");
}

function linesOf(block: ReportBlock, indent: string, paint: Paint): string[] {
  if ("figure" in block) return [];
  if ("lines" in block) return block.lines.map((line) => indent + toText(line));
  if ("rows" in block) return columns([block.headings, ...block.rows.map((row) => row.map(toText))]);
  const width = block.items.reduce((widest, { tag }) => Math.max(widest, tag.length), 0);
  return block.items.flatMap(({ tag, tone, headline, details, link }: ListItem) => [
    `  ${tone ? paint(COLOURS[tone], tag.padEnd(width)) : tag.padEnd(width)}  ${toText(headline)}`,
    ...[...details.map(toText), ...(link ? [link] : [])].map((line) => " ".repeat(width + 4) + line),
  ]);
}

export function toText(phrase: Phrase): string {
  return renderPhrase(phrase, (text, limit) => printable(withoutBreakHints(text), limit));
}

/** Rows with their columns lined up, also where a character is two columns wide. The cells must be printable already. */
export function columns(rows: readonly string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell));
  return rows.map((row) =>
    row
      .map((cell, at) => cell + " ".repeat((widths[at] ?? 0) - stringWidth(cell)))
      .join("  ")
      .trimEnd(),
  );
}
