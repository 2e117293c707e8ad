import type { Options } from "csv-parse/sync";
import type { Problem } from "../../common/problem";
import { count, listSome, quote } from "../../common/text";
import { formatSpan, type Span } from "./addresses";
import { parseEntry, type Refusal, rangeBetween } from "./entry";
import { ScopeReader } from "./reader";

/** One row of a table of networks. */
export interface CsvRow {
  /** As a spreadsheet numbers it. */
  number: number;
  /** What the chosen column holds. */
  subnets: Span[];
  /** The row's other cells. They are other people's text. */
  others: string[];
}

interface Header {
  delimiter: string;
  /** Its row. */
  number: number;
  /** The line on which that row starts: a cell above it may span lines. */
  line: number;
  cells: string[];
}

const DELIMITERS = [",", ";", "\t"];
const MAX_TITLE_ROWS = 50;
const MAX_ROWS = 200_000;
const TOO_MANY_ROWS: Refusal = {
  cause: `is over the limit of ${count(MAX_ROWS, "row")}, empty ones included`,
  fix: "Delete the empty rows, or split the table.",
};
const STRAY_QUOTE: Refusal = {
  cause: "has a quotation mark that does not enclose a cell",
  fix: "Put the cell in quotes, and write each quotation mark within it twice.",
};

/** Reads one column of an IPAM or spreadsheet export. There are no rows if there are problems. */
export function readCsv(
  field: string,
  text: string,
  column: string,
): { rows: CsvRow[]; problems: Problem[] } {
  const reader = new ScopeReader(field, [text]);
  const header = reader.hasStopped ? undefined : findHeader(reader, text, column);
  const rows = header ? readBody(reader, text, header, column) : [];
  return { rows: reader.problems.length === 0 ? rows : [], problems: reader.problems };
}

function readBody(reader: ScopeReader, text: string, header: Header, column: string): CsvRow[] {
  // A title need not be well-formed CSV, so it is cut off and not parsed again.
  const title = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\r(?!\\n)|\\n)){${header.line - 1}}`);
  const table = parseCsv(text.replace(title, ""), { delimiter: header.delimiter, to: MAX_ROWS + 1 });
  if (table.badRow !== undefined) reader.refuse(`row ${header.number + table.badRow}`, STRAY_QUOTE);
  if (table.rows.length > MAX_ROWS) reader.refuse("the table", TOO_MANY_ROWS);
  const rows: CsvRow[] = [];
  const at = header.cells.findIndex((cell) => isHeading(cell, column));
  for (const [below, cells] of reader.problems.length > 0 ? [] : table.rows.entries()) {
    const row = readRow(reader, header, at, trimmed(cells), header.number + below);
    if (row) rows.push(row);
    if (reader.hasStopped) break;
  }
  return rows;
}

/** The first row with this heading, split by whichever delimiter gives it the most cells. */
function findHeader(reader: ScopeReader, text: string, column: string): Header | undefined {
  const candidates: Header[] = [];
  for (const delimiter of DELIMITERS) {
    let [number, line] = [1, 1];
    const collect = (cells: string[]): string[] => {
      candidates.push({ delimiter, number: number++, line, cells: trimmed(cells) });
      line += cells.join().split(/\r\n|[\r\n]/).length;
      return cells;
    };
    // Collected one by one, so that a bad quotation mark further down does not hide the header.
    parseCsv(text, { delimiter, relax_quotes: true, to: MAX_TITLE_ROWS, on_record: collect });
  }
  const matches = ({ cells }: Header): number => cells.filter((cell) => isHeading(cell, column)).length;
  const widestFirst = candidates.toSorted((a, b) => filled(b.cells).length - filled(a.cells).length);
  const firsts = DELIMITERS.map((delimiter) =>
    candidates.find((row) => row.delimiter === delimiter && matches(row)),
  );
  const header = widestFirst.find((row) => firsts.includes(row));
  if (header && matches(header) === 1) return header;
  const likeliest = filled(widestFirst[0]?.cells ?? []).map(quote);
  reader.refuse(
    quote(column),
    header
      ? { cause: "is the heading of more than one column", fix: "Rename all but one of them." }
      : {
          cause: "is not the heading of a column",
          fix: "Name a column of the table's header.",
          exactFix: likeliest.length > 0 ? `Use one of: ${listSome(likeliest, 12)}.` : "The text is empty.",
        },
  );
  return undefined;
}

function readRow(
  reader: ScopeReader,
  header: Header,
  at: number,
  cells: string[],
  number: number,
): CsvRow | undefined {
  const cell = cells[at] ?? "";
  const [first, ...others] = filled(cells);
  const isComment = first?.startsWith("#") && others.length === 0;
  // Exports that were joined together repeat their header.
  if (first === undefined || isComment || cell === header.cells[at]) return undefined;
  const place = `in row ${number}`;
  const refusal = shifted(header, cells) ?? halfOfNetwork(header, cell, cells);
  const known = reader.problems.length;
  if (refusal) reader.refuse(`${quote(cell)} ${place}`, refusal);
  const subnets = refusal ? [] : reader.read([cell], place);
  if (subnets.length === 0 && reader.problems.length === known && !reader.hasStopped)
    reader.refuse(`the cell ${place}`, { cause: "has no address", fix: "Fill it in, or delete the row." });
  return { number, subnets, others: cells.toSpliced(at, 1) };
}

function shifted(header: Header, cells: string[]): Refusal | undefined {
  if (filled(cells.slice(header.cells.length)).length === 0) return undefined;
  return {
    cause: "may be in the wrong column, as its row has more cells than the header",
    fix: "Put quotes around any cell that holds the delimiter, or give each column a heading.",
  };
}

/** Some exports spread a network over two columns, and one of them alone would be read as a single host. */
function halfOfNetwork(header: Header, cell: string, cells: string[]): Refusal | undefined {
  if (!/^[\da-f.:]+$/i.test(cell)) return undefined;
  for (const [at, other] of cells.entries()) {
    const isMask = /^(255\.|\/)/.test(other) || /mask|prefix|cidr|bits|length/i.test(header.cells[at] ?? "");
    const subnet = isMask ? parseEntry(`${cell}/${other.replace(/^\//, "")}`) : undefined;
    const network =
      subnet && "first" in subnet ? subnet : (rangeBetween(cell, other) ?? rangeBetween(other, cell));
    if (network === undefined || network.last - network.first < 2n) continue;
    return {
      cause: "would be read as one host, but with another cell of its row it makes a network",
      fix: "Join the two in one column, as a subnet or a range.",
      exactFix: `Join the two in one column, as ${formatSpan(network)}.`,
    };
  }
  return undefined;
}

/** The rows, or else the index of the one whose quotes are malformed. */
function parseCsv(text: string, options: Options): { rows: string[][]; badRow?: number } {
  const { CsvError, parse }: typeof import("csv-parse/sync") = require("csv-parse/sync");
  try {
    // Old Windows tools end a file with Ctrl-Z.
    const rows = parse(text.endsWith("\u001a") ? text.slice(0, -1) : text, {
      ...options,
      bom: true,
      trim: true,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
    });
    return { rows };
  } catch (error) {
    if (error instanceof CsvError) return { rows: [], badRow: Number(error.records) };
    throw error;
  }
}

/** The library leaves the spaces within quotes. */
function trimmed(cells: string[]): string[] {
  return cells.map((cell) => cell.trim());
}

function isHeading(cell: string, column: string): boolean {
  const fold = (text: string): string => text.normalize().trim().replace(/\s+/g, " ").toLowerCase();
  return cell !== "" && fold(cell) === fold(column);
}

function filled(cells: string[]): string[] {
  return cells.filter((cell) => cell !== "");
}
