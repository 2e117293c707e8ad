/** How text is shown in each output format. Other people's text passes through one of these, always. */
import { styleText } from "node:util";
import { printable, toEscapes } from "../../provider/common/text";
import type { Io } from "../io";

/** Inside a code span nothing is markup, a link or a mention. Never put one in a table: a pipe would end it. */
export function codeSpan(text: string, limit?: number): string {
  const shown = printable(text, limit);
  if (shown.trim() === "") return `\`"${shown}"\``;
  const longestRun = Math.max(0, ...Array.from(shown.matchAll(/`+/g), ([run]) => run.length));
  const fence = "`".repeat(longestRun + 1);
  const pad = /^[` ]|[` ]$/.test(shown) ? " " : "";
  return fence + pad + shown + pad + fence;
}

/** Indented JSON in ASCII alone, so that neither a terminal nor a shell's code page can change what it says. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(/[^\n -~]+|<(?=\{%)/g, toEscapes);
}

export type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export type Paint = (colour: Colour, text: string) => string;

export function painterFor({ stdout, env }: Io): Paint {
  const isColoured = stdout.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return (colour, text) => (isColoured ? styleText(colour, text, { validateStream: false }) : text);
}

/** Rows with their columns lined up. The cells must be printable already. */
export function columns(rows: readonly string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
