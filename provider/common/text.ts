import { distance } from "fastest-levenshtein";

/** Controls, invisible and direction marks, line separators, and the start of a Pulumi colour directive. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]|<(?=\{%)/gu;
/** The Arabic and Indic scripts, in which a joiner or a half-space changes how a word is written. */
const JOINING_LETTER = /(?=[\p{L}\p{M}])[\u0600-\u0dff]$/u;
const EMOJI_BEFORE = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?$/u;
const EMOJI_AFTER = /^\p{Extended_Pictographic}/u;

/** Decodes a file as Pulumi does: as UTF-8, or as UTF-16 if it starts with that byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  // Loaded on first use, since most runs read no file.
  const decoder: typeof import("@exodus/bytes/encoding-lite.js") = require("@exodus/bytes/encoding-lite.js");
  return decoder.legacyHookDecode(bytes, "utf-8");
}

/** Spells out, as JavaScript escapes, whatever could move a cursor, start a line or hide text. */
export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (found, at: number) => (isSpelling(text, at) ? found : toEscapes(found)));
}

/** A zero-width joiner or non-joiner can make two Latin names look alike, but Persian and emoji are written with them. */
function isSpelling(text: string, at: number): boolean {
  const isJoiner = text[at] === "\u200d";
  if (!isJoiner && text[at] !== "\u200c") return false;
  const before = text.slice(Math.max(0, at - 3), at);
  return (
    JOINING_LETTER.test(before) ||
    (isJoiner && EMOJI_BEFORE.test(before) && EMOJI_AFTER.test(text.slice(at + 1, at + 3)))
  );
}

/** Each code unit as `\uXXXX`, which JSON and JavaScript read back. */
export function toEscapes(text: string): string {
  return text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Other people's text as one short, inert line. It is cut between characters, never within one. */
export function printable(text: string, limit = 200): string {
  if (text.length <= limit) return escapeUnprintable(text);
  const end = new Intl.Segmenter().segment(text.slice(0, limit + 2)).containing(limit)?.index;
  return escapeUnprintable(`${text.slice(0, end)}…`);
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** For comparing names without regard to case, spaces around them, or how their accents are composed. */
export function foldName(name: string): string {
  return name.normalize().trim().toLowerCase();
}

/** Other people's text, in quotes, for a message. */
export function quote(text: string): string {
  return `"${printable(text, 80)}"`;
}

/** The candidate that `word` was probably meant to be. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  const folded = fold(word.slice(0, 100));
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(folded.length / 4)) + 1;
  for (const candidate of candidates) {
    const other = fold(candidate);
    const isPart = folded.length >= 6 && other.includes(folded);
    const apart = Math.min(distance(folded, other), isPart ? 2 : Number.POSITIVE_INFINITY);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** "Did you mean …?", or `otherwise` when nothing is close. */
export function suggest(word: string, candidates: Iterable<string>, otherwise: string): string {
  const match = closest(word, candidates);
  return match === undefined ? otherwise : `Did you mean ${printable(match)}?`;
}

/** "1 host", "65,280 addresses". */
export function count(amount: number | bigint, one: string, many = `${one}s`): string {
  return `${String(amount).replace(/(?<!\..*)\B(?=(\d{3})+$)/g, ",")} ${Number(amount) === 1 ? one : many}`;
}

/** The first few items, and how many more there are. */
export function listSome(items: readonly string[], most = 5): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${count(items.length - most, "more", "more")}` : shown;
}

/** Orders by code unit, so that results don't depend on the locale. */
export function compare<T extends string | bigint>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** It is made on first use, as loading its tables slows every start of the provider. */
let collator: Intl.Collator | undefined;

/** As people sort names: "site-2" comes before "site-10". */
export function compareNames(a: string, b: string): number {
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(a, b);
}
