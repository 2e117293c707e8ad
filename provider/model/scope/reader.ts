import type { Problem } from "../../common/problem";
import { count, quote } from "../../common/text";
import { formatSpan, type Span, toSubnets } from "./addresses";
import { addressOf, type EntryFault, isWholeBlocks, parseEntry } from "./entry";
import { linesOf } from "./words";

const MAX_ENTRIES = 100_000;
const MAX_CHARACTERS = 32 * 1024 * 1024;
const MAX_PROBLEMS = 20;

const TOO_LARGE: EntryFault = {
  cause: `is over the limit of ${count(MAX_ENTRIES, "entry", "entries")} or 32 MiB of text`,
  fix: "Write subnets in place of single hosts, or split the scope between templates.",
};
const NOT_UTF8: EntryFault = {
  cause: "holds NUL characters, as a UTF-16 or binary file does when read as UTF-8",
  fix: 'Save the file as UTF-8 text, or read it with "utf16le".',
};
const AFTER_SEMICOLON: EntryFault = {
  cause: "is on a line that starts with a semicolon, which could be a comment or an empty cell",
  fix: "Use # for a comment, or remove the semicolon.",
};

/** An empty do-not-scan file must never be read as "nothing is excluded". */
export const NO_ADDRESS: EntryFault = {
  cause: "has no address: it is empty, or holds only comments or a header",
  fix: "Check the file or the value that it comes from.",
};

/** Adds to the fix for text with no address how the caller's user can say that none is meant. */
export function withAdviceIfEmpty(problems: Problem[], advice: string): Problem[] {
  return problems.map((problem) =>
    problem.cause === NO_ADDRESS.cause ? { ...problem, fix: `${problem.fix} ${advice}` } : problem,
  );
}

interface Word {
  text: string;
  line: number | undefined;
  /** Set if its line is at fault, whatever the word itself is. */
  refusal?: EntryFault;
}

/** Reads the texts of one scope, counts them together against the limits, and collects what is wrong with them. */
export class ScopeReader {
  problems: Problem[] = [];
  /** The input is too large, or is not text. */
  isRefusedWhole = false;
  readonly #field: string;
  #words = 0;
  #subnets = 0;

  /** @param input all the text that the scope comes from */
  constructor(field: string, input: readonly string[]) {
    this.#field = field;
    if (input.reduce((total, text) => total + text.length, 0) > MAX_CHARACTERS) this.#refuseWhole(TOO_LARGE);
    else if (input.some((text) => text.includes("\0"))) this.#refuseWhole(NOT_UTF8);
  }

  /** Nothing more is read once this is true. */
  get hasStopped(): boolean {
    return this.isRefusedWhole || this.problems.length >= MAX_PROBLEMS;
  }

  /** @param place where the texts are, such as "in row 3". By default a problem names the line. */
  read(texts: readonly string[], place?: string): Span[] {
    const subnets: Span[] = [];
    for (const { text, line, refusal } of this.#split(texts)) {
      if (this.hasStopped) break;
      const entry = refusal ?? parseEntry(text);
      if ("first" in entry) subnets.push(...this.accept(entry));
      else {
        const where = place ?? (line && `on line ${line}`);
        this.refuse(where ? `${quote(text)} ${where}` : quote(text), entry);
      }
    }
    return subnets;
  }

  /** The subnets of an entry that has been parsed. They count towards the limit. */
  accept(entry: Span): Span[] {
    const subnets = toSubnets(entry);
    this.#subnets += subnets.length;
    if (this.#subnets > MAX_ENTRIES) this.#refuseWhole(TOO_LARGE);
    return subnets;
  }

  /** @param value what is at fault, already printable */
  refuse(value: string, refusal: EntryFault): void {
    const field = this.#field;
    if (this.problems.push({ field, value, ...refusal }) !== MAX_PROBLEMS) return;
    this.problems.push({
      field,
      cause: `was not read past ${MAX_PROBLEMS} bad entries`,
      fix: "Fix those first.",
    });
  }

  /** Words are counted before any is parsed, so that too many are refused at once. */
  #split(texts: readonly string[]): Word[] {
    const words: Word[] = [];
    for (const text of this.hasStopped ? [] : texts) {
      for (const line of linesOf(text)) {
        const start = words.length;
        const refusal = line.afterSemicolon ? AFTER_SEMICOLON : undefined;
        for (const word of line.words) {
          words.push({ text: word, line: line.number, refusal });
          if (++this.#words <= MAX_ENTRIES) continue;
          this.#refuseWhole(TOO_LARGE);
          return [];
        }
        if (words.length === start + 2 && !refusal) words.push(...refuseIfRangeEnds(words.splice(start)));
      }
    }
    return words;
  }

  #refuseWhole(refusal: EntryFault): void {
    this.isRefusedWhole = true;
    this.problems = [{ field: this.#field, ...refusal }];
  }
}

/** The two words of a line, or one refusal if they could be a row from a table of ranges. */
function refuseIfRangeEnds(words: Word[]): Word[] {
  const [from = "", to = ""] = words.map(({ text }) => text);
  const [first, last] = [addressOf(from), addressOf(to)];
  if (first === undefined || last === undefined || !isWholeBlocks({ first, last })) return words;
  const refusal = {
    cause: "is the first and the last address of a network, which could be a range or two hosts",
    fix: "Join them with a dash for the range, or put each host on a line of its own.",
    exactFix: `Write ${formatSpan({ first, last })} for the range, or put each host on a line of its own.`,
  };
  return [{ text: `${from} ${to}`, line: words[0]?.line, refusal }];
}
