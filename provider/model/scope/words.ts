import { isHostName } from "./entry";

/** One line of a scope file, without its comments. */
export interface ScopeLine {
  /** Absent if the text is one line. */
  number?: number;
  /** Its entries, not yet parsed. They come lazily, so that a caller can stop at a limit. */
  words: Iterable<string>;
  /** It began with `;` and holds an address, so it could be a comment or a row with an empty first cell. */
  afterSemicolon: boolean;
}

const LINE = /([^\n\r\v\f\u0085\u2028\u2029]*)(?:\r\n|[\s\S]|$)/g;
/** A quoted cell or a comment, whichever comes first. A `#` inside a word starts nothing. */
const CELL_OR_COMMENT = /(?<![^\s,;])(?:"((?:[^"]|"")*)"(?![^\s,;])|#.*)/g;
const COMMENT = /(?<![^\s,;])#.*/;
/** A dash joins two words only with a space on each side: " -10.0.0.5" could mean "except". */
const WORD = /[^\s,;]+(?: [-–—] [^\s,;]+)?/g;
/** Dates, versions and MAC addresses, which are common in comments and have an address's punctuation. */
const LOOKALIKE =
  /^(\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?|v\d+(\.\d+){1,2}|[\da-f]{2}(:[\da-f]{2}){5})\.?$/i;

/** Splits the text of a scope file into lines, lazily. */
export function linesOf(text: string): Iterable<ScopeLine> {
  // Nearly every item of a list and every cell of a table is one bare entry.
  return /^[\da-f.:/]+$/i.test(text) ? [{ words: [text], afterSemicolon: false }] : splitLines(text);
}

/** Whether a text has anything but comments and separators. */
export function hasWords(text: string): boolean {
  for (const { words } of linesOf(text)) for (const _ of words) return true;
  return false;
}

function* splitLines(text: string): Generator<ScopeLine> {
  const hasLines = /[\n\r]/.test(text);
  let number = 0;
  for (const line of contentsOf(text)) {
    number++;
    const content = withoutSemicolonComment(line);
    if (content === "") continue;
    yield {
      number: hasLines ? number : undefined,
      words: wordsIn(content),
      afterSemicolon: startsWithSemicolon(content),
    };
  }
}

/**
 * The headings of a text that is a table: the last line of several cells above the first line that has an address.
 * There are none if it starts with two rows that each have an address and a label.
 */
export function headingsOf(text: string): string[] | undefined {
  let headings: string[] | undefined;
  let labelledRows = 0;
  for (const line of contentsOf(text)) {
    const cells = cellsOf(line.replaceAll("|", ","));
    const addresses = cells.filter((cell) => holdsOnlyEntries(cell, looksLikeAddress)).length;
    if (addresses === 0) {
      if (cells.length > 1 && labelledRows === 0 && !startsWithSemicolon(line)) headings = cells;
      continue;
    }
    if (headings && cells.length > 1) return headings;
    // What follows a semicolon may be a comment, and no label.
    const kept = cellsOf(withoutSemicolonComment(line).replaceAll("|", ","));
    if (
      !kept.some((cell) => !holdsOnlyEntries(cell, looksLikeAddress) && !isHostName(cell)) ||
      kept.length < 2
    )
      break;
    if (++labelledRows === 2) return [];
  }
  return undefined;
}

function* wordsIn(content: string): Generator<string> {
  for (const [word] of content.matchAll(WORD))
    yield word.replace(/^['‘“](.+)['’”]$/, "$1").replace(/ ?[-–—] ?/, "-");
}

/** Each line without its quotes and its `#` comment. */
function* contentsOf(text: string): Generator<string> {
  // Old Windows tools end a file with Ctrl-Z.
  for (const [, line = ""] of (text.endsWith("\u001a") ? text.slice(0, -1) : text).matchAll(LINE)) {
    yield line
      .replace(CELL_OR_COMMENT, (_, cell?: string) =>
        cell === undefined ? "" : `,${cell.replace(COMMENT, "")},`,
      )
      .replace(/[^\S\t]+/g, " ");
  }
}

/** A `;` also separates cells, so it starts a comment only where nothing after it could be an entry. */
function withoutSemicolonComment(line: string): string {
  if (!line.includes(";")) return line;
  const isEntry = startsWithSemicolon(line)
    ? looksLikeAddress
    : (word: string) => looksLikeAddress(word) || isHostName(word);
  const parts = line.split(";");
  const last = parts.findLastIndex((part) => cellsOf(part).some((cell) => holdsOnlyEntries(cell, isEntry)));
  return parts.slice(0, Math.max(last, 0) + 1).join(";");
}

function startsWithSemicolon(line: string): boolean {
  return line.trimStart().startsWith(";");
}

function cellsOf(line: string): string[] {
  return line
    .split(/[,;\t]/)
    .map((cell) => cell.trim())
    .filter((cell) => cell !== "");
}

/** Whether a cell holds entries and no words. A stray space, as in "10.0.0.0 /24", does not count as a word. */
function holdsOnlyEntries(cell: string, isEntry: (word: string) => boolean): boolean {
  let hasEntry = false;
  for (const word of wordsIn(cell)) {
    if (word.length <= 300 && isEntry(word)) hasEntry = true;
    else if (/\p{L}/u.test(word)) return false;
  }
  return hasEntry;
}

/** An address, subnet or range, or one with a slip of the finger such as "10.0.2.O/24". */
function looksLikeAddress(word: string): boolean {
  if (LOOKALIKE.test(word)) return false;
  const amount = (pattern: RegExp): number => word.match(pattern)?.length ?? 0;
  if (word.includes("::") || amount(/:/g) > 2) return amount(/[g-z]/gi) <= 2 || /^fe80:/i.test(word);
  const dots = amount(/\.(?!$)/g);
  return dots > 0 && amount(/[\d*]/g) > 1 && amount(/\p{L}/gu) < dots;
}
