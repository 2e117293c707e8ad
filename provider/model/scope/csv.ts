/** Reads the networks of an IPAM or spreadsheet export. */
import { isIP } from "node:net";
import type { Options } from "csv-parse/sync";
import { groupBy } from "../../common/group";
import type { Problem } from "../../common/problem";
import { count, listSome, quote } from "../../common/text";
import { formatSpan, type Span } from "./addresses";
import {
  type Columns,
  joinMask,
  joinRange,
  rangeWithin,
  type SecondColumn,
  secondColumnRole,
  withoutHostPrefixes,
} from "./columns";
import { addressOf, type EntryFault, parseEntry } from "./entry";
import { NO_ADDRESS, ScopeReader } from "./reader";
import { hasWords } from "./words";

/** One row of a table of networks. */
export interface CsvRow {
  /** As a spreadsheet numbers it. */
  number: number;
  /** What the chosen columns hold. */
  subnets: Span[];
  header: Header;
  /** All of them, in the header's order. They are other people's text. */
  cells: string[];
}

export interface Header {
  headings: string[];
  /** The column of the addresses, and that of their masks or last addresses if there is one. */
  chosen: [number] | [number, number];
}

export interface CsvOptions {
  columns: Columns;
  /** Further headings that the table must have. */
  required?: readonly string[];
  /** A table with no rows, or text with no table, is not a problem. */
  allowEmpty?: boolean;
  /** How the caller's user would write other columns, for advice. */
  describe(columns: Columns): string;
}

/** One of the first rows, as one of the delimiters splits it. */
interface TopRow {
  delimiter: string;
  number: number;
  /** The line on which it starts: a cell above it may span lines. */
  line: number;
  cells: string[];
}

/** `Columns` in the one shape that the reader works with. */
interface ChosenColumns {
  heading: string;
  holdsHosts?: true;
  second?: { heading: string; join(cell: string, second: string): Span | EntryFault };
}

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_ROWS = 50;
const MAX_ROWS = 200_000;
const TOO_MANY_ROWS: EntryFault = {
  cause: `is over the limit of ${count(MAX_ROWS, "row")}, empty ones included`,
  fix: "Delete the empty rows, or split the table.",
};
/** Only the start of a text is searched for the header. */
const MAX_TITLE_CHARACTERS = 4 * 1024 * 1024;
const MAX_LINE_CHARACTERS = 2 * 1024 * 1024;
const LONG_LINE: EntryFault = {
  cause: "has a line of over 2 MiB",
  fix: "Check that it is a CSV file, with one row on each line.",
};
const MAX_HEADINGS = 1000;
const TOO_MANY_COLUMNS: EntryFault = {
  cause: `is over the limit of ${count(MAX_HEADINGS, "column")}`,
  fix: "Delete the columns that are not needed.",
};
/** As in a spreadsheet, which may save all its empty columns. Any further cells of a row stay joined as one. */
const MAX_CELLS = 16_385;
const STRAY_QUOTE: EntryFault = {
  cause: "has a quotation mark that does not enclose a cell",
  fix: "Put the cell in quotes, and write each quotation mark within it twice.",
};
const SHIFTED: EntryFault = {
  cause: "may be in the wrong column, as its row has more cells than the header",
  fix: "Put quotes around any cell that holds the delimiter, or give each column a heading.",
};
const NO_HEADER: EntryFault = {
  cause: "has no header: its first row holds an address, which would be lost as a heading",
  fix: "Add a row of headings above it.",
};

/** A row whose chosen cell is one bare address. */
interface HostRow {
  address: bigint;
  row: CsvRow;
}

/**
 * There are no items if there are problems.
 * @param itemsOf what to keep of a row. The rest is dropped at once, so that a large table is never held whole.
 */
export function readCsv<Item>(
  field: string,
  text: string,
  options: CsvOptions,
  itemsOf: (row: CsvRow) => Item[],
): { items: Item[]; problems: Problem[] } {
  const reader = new ScopeReader(field, [text]);
  const choice = chooseColumns(options.columns);
  const others = [...(choice.second ? [choice.second.heading] : []), ...(options.required ?? [])];
  if (!reader.hasStopped && hasLongLine(text)) reader.refuse("the table", LONG_LINE);
  const canRead = reader.problems.length === 0 && hasWords(text);
  const top = canRead ? findHeader(reader, text, choice.heading, others) : undefined;
  const items: Item[] = [];
  const hosts: HostRow[] = [];
  const isOneHeading = typeof options.columns === "string";
  let rows = 0;
  if (top)
    readBody(reader, text, top, choice, (row) => {
      for (const item of itemsOf(row)) items.push(item);
      rows++;
      if (isOneHeading && reader.problems.length === 0) refuseRangeAsSubnet(reader, row, options);
      const isHost = isOneHeading && row.subnets.every(({ first, last }) => first === last);
      const address = isHost ? addressOf(addressCell(row)) : undefined;
      if (address !== undefined) hosts.push({ address, row });
    });
  if (reader.problems.length === 0) refuseNetworksAsHosts(reader, hosts, options);
  if (reader.problems.length === 0 && rows === 0 && !options.allowEmpty)
    reader.problems.push({ field, ...NO_ADDRESS });
  return { items: reader.problems.length === 0 ? items : [], problems: reader.problems };
}

/** A row's cell under a heading, without regard to case or outer spaces. */
export function cellOf({ header, cells }: CsvRow, heading: string): string {
  return cells[indexOf(header.headings, heading)] ?? "";
}

function hasLongLine(text: string): boolean {
  const lineEnd = /[\r\n]+/g;
  for (let start = 0; text.length - start > MAX_LINE_CHARACTERS; start = lineEnd.lastIndex)
    if ((lineEnd.exec(text)?.index ?? text.length) - start > MAX_LINE_CHARACTERS) return true;
  return false;
}

function chooseColumns(columns: Columns): ChosenColumns {
  if (typeof columns === "string") return { heading: columns };
  if ("hosts" in columns) return { heading: columns.hosts, holdsHosts: true };
  return "mask" in columns
    ? { heading: columns.address, second: { heading: columns.mask, join: joinMask } }
    : { heading: columns.first, second: { heading: columns.last, join: joinRange } };
}

/** The first row with this heading, split by whichever delimiter gives it the most cells. It must have the others too. */
function findHeader(
  reader: ScopeReader,
  text: string,
  heading: string,
  others: string[],
): TopRow | undefined {
  const splits = DELIMITERS.map((delimiter) => topRows(text.slice(0, MAX_TITLE_CHARACTERS), delimiter));
  if (splits.flat().some(({ cells }) => nonEmpty(cells).length > MAX_HEADINGS)) {
    reader.refuse("the table", TOO_MANY_COLUMNS);
    return undefined;
  }
  const header = widestRow(
    splits.flatMap(
      (rows) => rows.find(({ cells }) => indexOf(cells, heading) >= 0 && !cells.some(isEntry)) ?? [],
    ),
  );
  if (header === undefined) {
    refuseHeading(reader, heading, splits);
    return undefined;
  }
  for (const name of new Set([heading, ...others])) {
    const matches = header.cells.filter((cell) => indexOf([cell], name) === 0).length;
    if (matches === 0) reader.refuse(quote(name), notAHeading(header));
    if (matches > 1)
      reader.refuse(quote(name), {
        cause: "is the heading of more than one column",
        fix: "Rename all but one of them.",
      });
  }
  // Sorting a whole sheet moves its header down, and what is above a header is skipped as a title.
  const at = indexOf(header.cells, heading);
  const stray = splits[DELIMITERS.indexOf(header.delimiter)]
    ?.slice(0, header.number - 1)
    .find(
      ({ cells }) => isEntry(cells[at] ?? "") && nonEmpty(cells).length * 2 > nonEmpty(header.cells).length,
    );
  if (stray)
    reader.refuse(`row ${stray.number}`, {
      cause: `holds an address, but is above the header in row ${header.number}`,
      fix: "Move the header to the top, or delete the row if it is a title.",
    });
  return reader.problems.length === 0 ? header : undefined;
}

function topRows(text: string, delimiter: string): TopRow[] {
  const rows: TopRow[] = [];
  let line = 1;
  // A bad quotation mark further down must not hide the header.
  parseCsv(text, { delimiter, relax_quotes: true, to: MAX_TITLE_ROWS }, (cells) => {
    rows.push({ delimiter, number: rows.length + 1, line, cells: trimCells(cells) });
    line += cells.join().split(/\r\n|[\r\n]/).length;
  });
  return rows;
}

/** Says what the headings are. They can only be above the first row that has an address. */
function refuseHeading(reader: ScopeReader, heading: string, splits: TopRow[][]): void {
  const data = widestRow(splits.flatMap((rows) => rows.find(({ cells }) => cells.some(isEntry)) ?? []));
  const isAbove = ({ delimiter, number }: TopRow): boolean =>
    data === undefined || (delimiter === data.delimiter && number < data.number);
  const likeliest = widestRow(splits.flat().filter(isAbove).toReversed());
  const isTitle = nonEmpty(likeliest?.cells ?? []).length < Math.min(2, nonEmpty(data?.cells ?? []).length);
  if (data && (isTitle || isEntry(heading.trim()))) reader.refuse("the table", NO_HEADER);
  else reader.refuse(quote(heading), notAHeading(likeliest));
}

function notAHeading(header: TopRow | undefined): EntryFault {
  const headings = nonEmpty(header?.cells ?? []).map(quote);
  return {
    cause: "is not the heading of a column",
    fix: "Name a column of the table's header.",
    exactFix: headings.length > 0 ? `Use one of: ${listSome(headings, 12)}.` : "The text is empty.",
  };
}

function readBody(
  reader: ScopeReader,
  text: string,
  top: TopRow,
  choice: ChosenColumns,
  onRow: (row: CsvRow) => void,
): void {
  let latest = toHeader(top.cells, choice, undefined);
  /** Infoblox has a header for each kind of row: `header-network` is that of the rows that start with `network`. */
  const byKind = new Map<string, Header>();
  const read = (written: string[], below: number): void => {
    if (reader.hasStopped) return;
    const cells = trimCells(written);
    if (isDecoration(cells)) return;
    const kind = (cells[0] ?? "").toLowerCase();
    const header = byKind.get(kind) ?? latest;
    const cell = cells[header.chosen[0]] ?? "";
    // Exports that were joined together repeat their header, and its columns may have moved.
    if (below === 0 || (cell !== "" && !/^\d+\./.test(cell) && isHeaderRow(cells, choice))) {
      latest = toHeader(cells, choice, latest);
      if (kind.startsWith("header-")) byKind.set(kind.slice("header-".length), latest);
      return;
    }
    const row: CsvRow = { number: top.number + below, header, cells, subnets: [] };
    row.subnets = readRow(reader, row, choice);
    onRow(row);
  };
  // A title need not be well-formed CSV, so it is cut off and not parsed again.
  const title = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\r(?!\\n)|\\n)){${top.line - 1}}`);
  const table = parseCsv(text.replace(title, ""), { delimiter: top.delimiter, to: MAX_ROWS + 1 }, read);
  if (reader.hasStopped) return;
  if (table.hasBadQuote) reader.refuse(`row ${top.number + table.rows}`, STRAY_QUOTE);
  if (table.rows > MAX_ROWS) reader.refuse("the table", TOO_MANY_ROWS);
}

function isHeaderRow(cells: string[], { heading }: ChosenColumns): boolean {
  return indexOf(cells, heading) >= 0 && !cells.some(isEntry);
}

function toHeader(
  headings: string[],
  { heading, second }: ChosenColumns,
  earlier: Header | undefined,
): Header {
  const at = indexOf(headings, heading);
  if (second === undefined) return { headings, chosen: [at] };
  const named = indexOf(headings, second.heading);
  // Infoblox heads the masks of IPv6 `cidr`, in the column that is `netmask` for IPv4.
  const renamed = earlier?.chosen[0] === at ? earlier.chosen[1] : undefined;
  return { headings, chosen: [at, named >= 0 ? named : (renamed ?? -1)] };
}

/** An empty row, a comment, or the rule under the header of a Markdown table. */
function isDecoration(cells: string[]): boolean {
  const [first, ...others] = nonEmpty(cells);
  if (first === undefined || (first.startsWith("#") && others.length === 0)) return true;
  return [first, ...others].every((cell) => /^:?-{3,}[-+]*:?$/.test(cell));
}

function readRow(reader: ScopeReader, row: CsvRow, { second, holdsHosts }: ChosenColumns): Span[] {
  const { number, header, cells } = row;
  const [cell, other] = [addressCell(row), cells[header.chosen[1] ?? -1] ?? ""];
  const place = `in row ${number}`;
  const known = reader.problems.length;
  let subnets: Span[] = [];
  if (nonEmpty(cells.slice(header.headings.length)).length > 0)
    reader.refuse(`${quote(cell)} ${place}`, SHIFTED);
  else if (second === undefined)
    subnets = reader.read([holdsHosts ? withoutHostPrefixes(cell) : cell], place);
  else if (cell !== "") {
    const entry = second.join(cell, other);
    if ("first" in entry) subnets = reader.accept(entry);
    else reader.refuse(`${nonEmpty([cell, other]).map(quote).join(" with ")} ${place}`, entry);
  }
  if (subnets.length === 0 && reader.problems.length === known && !reader.hasStopped)
    reader.refuse(`the cell ${place}`, { cause: "has no address", fix: "Fill it in, or delete the row." });
  return subnets;
}

function addressCell({ header, cells }: CsvRow): string {
  return withoutMarks(cells[header.chosen[0]] ?? "");
}

/** NetBox marks the depth of a prefix with bullets, and a script writes a list in brackets: ['10.0.0.0/24']. */
function withoutMarks(cell: string): string {
  return cell.replace(/^[•\s]+/, "").replace(/^\[(.*)\]$|^\{(.*)\}$/s, "$1$2");
}

/** The start of a range, written as 10.0.0.0/24, would alone be read as the whole subnet. */
function refuseRangeAsSubnet(reader: ScopeReader, row: CsvRow, { describe }: CsvOptions): void {
  const {
    header,
    cells,
    subnets: [subnet],
  } = row;
  if (subnet === undefined) return;
  for (const [at, cell] of cells.entries()) {
    const range = at === header.chosen[0] ? undefined : rangeWithin(subnet, cell);
    if (range === undefined) continue;
    const [first = "", last = ""] = [header.headings[header.chosen[0]], header.headings[at]];
    reader.refuse(`the column ${quote(first)}`, {
      cause: "would be read as whole subnets, but with another column it makes ranges",
      fix: "Name both columns.",
      exactFix:
        `With ${quote(last)} it gives ${formatSpan(range)}. For the ranges, write ${describe({ first, last })}. ` +
        `For the whole subnets, write ${describe({ first, last: first })}.`,
    });
    return;
  }
}

/** Some exports spread a network over two columns, and one of them alone would be read as a single host. */
function refuseNetworksAsHosts(reader: ScopeReader, hosts: HostRow[], { describe }: CsvOptions): void {
  for (const [header, own] of groupBy(hosts, ({ row }) => row.header)) {
    const heading = header.headings[header.chosen[0]] ?? "";
    const found = header.headings.flatMap((other, at) => {
      const second =
        at === header.chosen[0]
          ? undefined
          : secondColumnRole(own.map(({ address, row }) => [address, row.cells[at] ?? ""]));
      return second ? [{ ...second, other }] : [];
    });
    // A DHCP export has a scope's address, its mask, and the range that it leases. The mask gives the network.
    const best = found.find(({ role }) => role === "mask") ?? found.at(-1);
    if (best === undefined) continue;
    const both = bothColumns(best.role, heading, best.other);
    reader.refuse(`the column ${quote(heading)}`, {
      cause: "would be read as single hosts, but with another column it makes networks",
      fix: "Name both columns, or say that it holds hosts.",
      exactFix:
        `With ${quote(best.other)} it gives ${best.example}. ` +
        `For the networks, ${both && best.other ? `write ${describe(both)}` : "join the two in one column"}. ` +
        `For the hosts, write ${describe({ hosts: heading })}.`,
    });
    return;
  }
}

function bothColumns(role: SecondColumn["role"], own: string, other: string): Columns | undefined {
  if (role === "mask") return { address: own, mask: other };
  if (role === "size") return undefined;
  return role === "last" ? { first: own, last: other } : { first: other, last: own };
}

/** Passes on each row, up to one whose quotes are malformed, and counts them. */
function parseCsv(
  text: string,
  options: Options,
  onRow: (cells: string[], index: number) => void,
): { rows: number; hasBadQuote: boolean } {
  const { CsvError, parse }: typeof import("csv-parse/sync") = require("csv-parse/sync");
  let rows = 0;
  try {
    // Old Windows tools end a file with Ctrl-Z.
    parse(text.endsWith("\u001a") ? text.slice(0, -1) : text, {
      ...options,
      bom: true,
      trim: true,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      ignore_last_delimiters: MAX_CELLS,
      on_record(cells: string[]): null {
        onRow(cells, rows++);
        return null;
      },
    });
    return { rows, hasBadQuote: false };
  } catch (error) {
    if (error instanceof CsvError) return { rows, hasBadQuote: true };
    throw error;
  }
}

/** The first of the rows that have the most cells. */
function widestRow(rows: TopRow[]): TopRow | undefined {
  return rows.toSorted((a, b) => nonEmpty(b.cells).length - nonEmpty(a.cells).length)[0];
}

/** An address, a subnet or a range, even with host bits set. */
function isEntry(cell: string): boolean {
  const entry = withoutMarks(cell).replace(/^['"]/, "");
  return isIP(entry.split(/[/'"]/, 1)[0] ?? "") !== 0 || "first" in parseEntry(entry);
}

/** The library leaves the spaces within quotes. */
function trimCells(cells: string[]): string[] {
  return cells.map((cell) => cell.trim());
}

function indexOf(headings: string[], heading: string): number {
  // Infoblox marks a required column with a star.
  const fold = (text: string): string =>
    text.normalize().trim().replace(/\s+/g, " ").replace(/\*$/, "").toLowerCase();
  const wanted = fold(heading);
  return headings.findIndex((cell) => cell !== "" && fold(cell) === wanted);
}

function nonEmpty(cells: string[]): string[] {
  return cells.filter((cell) => cell !== "");
}
