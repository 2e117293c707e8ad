import { escapeUnprintable } from "../../provider/common/text";

export type Cell = string | number | boolean | readonly string[] | undefined;

/** A table in which every cell stays text in a spreadsheet. The items of a list are separated by spaces. */
export function toCsv(header: readonly string[], rows: readonly Cell[][]): string {
  const { stringify }: typeof import("csv-stringify/sync") = require("csv-stringify/sync");
  const cells = rows.map((row) => row.map((cell) => escapeUnprintable([cell ?? ""].flat().join(" ").trim())));
  // Some spreadsheets split at semicolons, which would start a cell in the middle of a name.
  return stringify([header, ...cells], { escape_formulas: true, quoted_match: /;/ });
}
