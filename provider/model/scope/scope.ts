import type { Problem } from "../../common/problem";
import { compare, listSome, quote } from "../../common/text";
import { type AddressSet, compareSpans, type Span, toSet, toSubnets } from "./addresses";
import { formatEntry, parseEntry } from "./entry";
import { NO_ADDRESS, ScopeReader } from "./reader";
import { hasWords, headingsOf, linesOf } from "./words";

export const READ_A_COLUMN = "Read one column of it with pentest.scope.fromCsv(text, column).";

/** What a list of entries stands for. */
export interface ScopeContents {
  addresses: AddressSet;
  /** Entries that the service holds and we cannot parse. */
  opaque: string[];
}

/**
 * Reads a scope as people write it into the entries to send: sorted subnets without repeats.
 * Text with no address is a problem, unless `allowEmpty` is set. An empty list is not.
 * @param options `carried` are entries that came from the service, which pass even if they cannot be parsed
 */
export function parseScope(
  field: string,
  input: string | readonly string[],
  { carried = [], allowEmpty = false }: { carried?: readonly string[]; allowEmpty?: boolean } = {},
): { entries: string[]; problems: Problem[] } {
  const texts = typeof input === "string" ? [input] : input;
  const tolerated = new Set(scopeOf(carried).opaque);
  const written = texts.filter((text) => !tolerated.has(text));
  const reader = new ScopeReader(field, texts);
  const subnets = reader.read(written);
  const table =
    reader.problems.length > 0 && !reader.isRefusedWhole ? tableProblem(field, written) : undefined;
  if (table) return { entries: [], problems: [table] };
  if (!allowEmpty && reader.problems.length === 0) reader.problems.push(...emptyTextProblems(field, texts));
  const opaque = texts.filter((text) => tolerated.has(text));
  return { entries: reader.hasStopped ? [] : formatEntries(subnets, opaque), problems: reader.problems };
}

/** A list may hold the lines of one file, of which some are blank. If it holds whole files, each needs an address. */
function emptyTextProblems(field: string, texts: readonly string[]): Problem[] {
  if (texts.length > 0 && !texts.some(hasWords)) return [{ field, ...NO_ADDRESS }];
  const isListOfFiles = texts.some((text) => text.includes("\n"));
  const emptyAt = isListOfFiles ? texts.findIndex((text) => !hasWords(text)) : -1;
  return emptyAt < 0 ? [] : [{ field, value: `item ${emptyAt + 1}`, ...NO_ADDRESS }];
}

/** One message for a table, in place of one for each of its cells. */
function tableProblem(field: string, texts: readonly string[]): Problem | undefined {
  const headings = texts.map(headingsOf).find((found) => found !== undefined);
  if (headings === undefined) return undefined;
  const cause = "is a table, not a list of addresses";
  return headings.length > 0
    ? {
        field,
        value: `text with the columns ${listSome(headings.map(quote), 12)}`,
        cause,
        fix: READ_A_COLUMN,
      }
    : {
        field,
        cause: `${cause}, and has no header`,
        fix: `Add a row of headings above it. ${READ_A_COLUMN}`,
      };
}

/** Reads a scope as the service spells it. An entry that cannot be parsed is carried as it is. */
export function readRemoteScope(text: string): string[] {
  const subnets: Span[] = [];
  const opaque: string[] = [];
  for (const piece of text.split(",").map((part) => part.trim())) {
    // The service has no comments, so what it makes of these characters is unknown.
    const entries = /[#;]/.test(piece)
      ? undefined
      : [...linesOf(piece)].flatMap((line) => Array.from(line.words, parseEntry));
    if (!entries?.every((entry) => "first" in entry)) opaque.push(piece);
    else for (const span of entries) subnets.push(...toSubnets(span));
  }
  return formatEntries(subnets, opaque);
}

const scopes = new WeakMap<readonly string[], ScopeContents>();

/** The addresses of entries that `parseScope` or `readRemoteScope` returned. */
export function scopeOf(entries: readonly string[] = []): ScopeContents {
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

/** The fewest entries that make up a set. */
export function entriesOf(addresses: AddressSet): string[] {
  return formatEntries(addresses.flatMap(toSubnets));
}

/** Subnets as they are sent: sorted, and without repeats. */
export function formatEntries(subnets: Span[], opaque: string[] = []): string[] {
  const sorted = subnets.sort(compareSpans).filter((subnet, at) => {
    const previous = subnets[at - 1];
    return previous === undefined || compareSpans(previous, subnet) !== 0;
  });
  const carried = [...new Set(opaque)].sort(compare);
  const entries = [...sorted.map(formatEntry), ...carried];
  scopes.set(entries, { addresses: toSet(sorted), opaque: carried });
  return entries;
}
