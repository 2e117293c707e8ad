import type { Problem } from "../../common/problem";
import { compare, count, quote } from "../../common/text";
import { type AddressSet, compareSpans, type Span, toSet, toSubnets } from "./addresses";
import { formatEntry, parseEntry, type Refusal } from "./entry";
import { type Word, wordsOf } from "./words";

const MAX_SCOPE_ENTRIES = 100_000;
const MAX_SCOPE_CHARACTERS = 32 * 1024 * 1024;
const MAX_PROBLEMS = 20;

const TOO_LARGE: Refusal = {
  cause: `is over the limit of ${count(MAX_SCOPE_ENTRIES, "entry", "entries")} or 32 MiB of text`,
  fix: "Write subnets in place of single hosts, or split the scope between templates.",
};
const NOT_UTF8: Refusal = {
  cause: "holds NUL characters, as a UTF-16 or binary file does when read as UTF-8",
  fix: 'Save the file as UTF-8 text, or read it with "utf16le".',
};
const AFTER_SEMICOLON: Refusal = {
  cause: "is on a line that starts with a semicolon, which could be a comment or an empty cell",
  fix: "Use # for a comment, or remove the semicolon.",
};

/** What a list of entries stands for. */
export interface Scope {
  addresses: AddressSet;
  /** Entries that the service holds and we cannot parse. */
  opaque: string[];
}

/**
 * Reads a scope as people write it into the entries to send: sorted subnets without repeats.
 * @param carried entries that came from the service, which pass even if they cannot be parsed
 */
export function parseScope(
  field: string,
  input: string | readonly string[],
  carried: readonly string[] = [],
): { entries: string[]; problems: Problem[] } {
  const texts = typeof input === "string" ? [input] : input;
  const refused = (refusal: Refusal) => ({ entries: [], problems: [{ field, ...refusal }] });
  const characters = texts.reduce((total, text) => total + text.length, 0);
  if (characters > MAX_SCOPE_CHARACTERS) return refused(TOO_LARGE);
  if (texts.some((text) => text.includes("\0"))) return refused(NOT_UTF8);

  const tolerated = new Set(scopeOf(carried).opaque);
  const words = wordsIn(texts.filter((text) => !tolerated.has(text)));
  if (words === undefined) return refused(TOO_LARGE);

  const subnets: Span[] = [];
  const problems: Problem[] = [];
  for (const { text, line, afterSemicolon } of words) {
    const entry = afterSemicolon ? AFTER_SEMICOLON : parseEntry(text);
    if ("first" in entry) subnets.push(...toSubnets(entry));
    else problems.push({ field, value: quote(text) + (line ? ` on line ${line}` : ""), ...entry });
    if (subnets.length > MAX_SCOPE_ENTRIES) return refused(TOO_LARGE);
    if (problems.length === MAX_PROBLEMS) {
      const stopped = {
        field,
        cause: `was not read past ${MAX_PROBLEMS} bad entries`,
        fix: "Fix those first.",
      };
      return { entries: [], problems: [...problems, stopped] };
    }
  }
  const opaque = texts.filter((text) => tolerated.has(text));
  return { entries: formatEntries(subnets, opaque), problems };
}

/** Counted before any is parsed, so that too many are refused at once. */
function wordsIn(texts: string[]): Word[] | undefined {
  const words: Word[] = [];
  for (const text of texts)
    for (const word of wordsOf(text)) if (words.push(word) > MAX_SCOPE_ENTRIES) return undefined;
  return words;
}

/** Reads a scope as the service spells it. An entry that cannot be parsed is carried as it is. */
export function readRemoteScope(text: string): string[] {
  const subnets: Span[] = [];
  const opaque: string[] = [];
  for (const piece of text.split(",").map((part) => part.trim())) {
    // The service has no comments, so what it makes of these characters is unknown.
    const entries = /[#;]/.test(piece)
      ? undefined
      : Array.from(wordsOf(piece), (word) => parseEntry(word.text));
    if (!entries?.every((entry) => "first" in entry)) opaque.push(piece);
    else for (const span of entries) subnets.push(...toSubnets(span));
  }
  return formatEntries(subnets, opaque);
}

const scopes = new WeakMap<readonly string[], Scope>();

/** The addresses of entries that `parseScope` or `readRemoteScope` returned. */
export function scopeOf(entries: readonly string[] = []): Scope {
  let scope = scopes.get(entries);
  if (scope === undefined) {
    const spans: Span[] = [];
    const opaque = new Set<string>();
    for (const text of entries) {
      const entry = parseEntry(text);
      if ("first" in entry) spans.push(entry);
      else opaque.add(text);
    }
    scope = { addresses: toSet(spans), opaque: [...opaque].sort(compare) };
    scopes.set(entries, scope);
  }
  return scope;
}

function formatEntries(subnets: Span[], opaque: string[]): string[] {
  const sorted = subnets.sort(compareSpans).filter((subnet, at) => {
    const previous = subnets[at - 1];
    return previous === undefined || compareSpans(previous, subnet) !== 0;
  });
  const carried = [...new Set(opaque)].sort(compare);
  const entries = [...sorted.map(formatEntry), ...carried];
  scopes.set(entries, { addresses: toSet(sorted), opaque: carried });
  return entries;
}
