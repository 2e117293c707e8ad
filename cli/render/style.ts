/** How text is shown in each output format. Other people's text passes through one of these, always. */
import { escapeUnprintable, printable } from "../../provider/common/text";
import type { Io } from "../io";

/** Inside a code span nothing is markup, a link or a mention. Never put one in a table: a pipe would end it. */
export function codeSpan(text: string): string {
  const shown = printable(text);
  if (shown.trim() === "") return `\`"${shown}"\``;
  const longestRun = Math.max(0, ...Array.from(shown.matchAll(/`+/g), ([run]) => run.length));
  const fence = "`".repeat(longestRun + 1);
  const pad = /^[` ]|[` ]$/.test(shown) ? " " : "";
  return fence + pad + shown + pad + fence;
}

/** Indented JSON that is also safe to show in a terminal. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).split("\n").map(escapeUnprintable).join("\n");
}

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Colour = keyof typeof CODES;

export type Paint = (colour: Colour, text: string) => string;

export function painterFor({ stdout, env }: Io): Paint {
  const isColoured = stdout.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return (colour, text) => (isColoured ? `\u001b[${CODES[colour]}m${text}\u001b[0m` : text);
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
