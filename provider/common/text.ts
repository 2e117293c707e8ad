import { distance } from "fastest-levenshtein";

/** Controls, invisible and direction marks, line separators, and the start of a Pulumi colour directive. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]|<(?=\{%)/gu;

/** Spells out, as JavaScript escapes, whatever could move a cursor, start a line or hide text. */
export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (found) =>
    found
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
}

/** Other people's text as one short, inert line. */
export function printable(text: string, limit = 200): string {
  return escapeUnprintable(text.length > limit ? `${text.slice(0, limit)}…` : text);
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
