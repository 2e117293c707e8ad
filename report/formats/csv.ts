import { escapeUnprintable } from "../../provider/common/text";
import { withoutBreakHints } from "./markup";

export type CsvCell = string | number | boolean | readonly string[] | null | undefined;

/** A table in which every cell stays text in a spreadsheet. The items of a list are separated by spaces. */
export function writeCsv<Column extends string>(
  columns: readonly Column[],
  rows: readonly Partial<Record<NoInfer<Column>, CsvCell>>[],
): string {
  const { stringify }: typeof import("csv-stringify/sync") = require("csv-stringify/sync");
  const show = (cell: CsvCell): string =>
    escapeUnprintable(withoutBreakHints([cell ?? ""].flat().join(" ")).trim());
  const cells = rows.map((row) => columns.map((column) => show(row[column])));
  // Some spreadsheets split at semicolons, which would start a cell in the middle of a name.
  return stringify([columns, ...cells], { escape_formulas: true, quoted_match: /;/ }).replace(/\n$/, "");
}
