import { count } from "./text";

/** A sentence in which our words and other people's text stay apart, so that each format can keep theirs inert. */
export type Phrase = readonly (string | { theirs: string; limit?: number } | Slot)[];

/** A part in which the resources of a fleet may differ. A review says the rest once, and makes a column of this. */
export interface Slot {
  /** The column's heading. */
  slot: string;
  value: Phrase;
}

const MAX_LISTED = 8;

/** Builds a phrase. An interpolated string is other people's text; a number or a phrase is ours. */
export function say(words: TemplateStringsArray, ...values: (string | number | Phrase)[]): Phrase {
  return words.flatMap((word, at): Phrase => {
    const value = values[at] ?? [];
    if (typeof value === "number") return [word, String(value)];
    return typeof value === "string" ? [word, { theirs: value }] : [word, ...value];
  });
}

/** Our own words, for use within `say`. */
export function ours(words: string): Phrase {
  return [words];
}

export function slot(heading: string, value: Phrase): Phrase {
  return [{ slot: heading, value }];
}

export function isSlot(part: Phrase[number]): part is Slot {
  return typeof part !== "string" && "slot" in part;
}

/** A phrase with each slot's value in its place. */
export function withoutSlots(phrase: Phrase): Exclude<Phrase[number], Slot>[] {
  return phrase.flatMap((part) => (isSlot(part) ? withoutSlots(part.value) : [part]));
}

/** The first few items as other people's text, and how many more there are. */
export function listed<T>(
  items: readonly T[],
  show: (item: T) => string = String,
  most = MAX_LISTED,
): Phrase {
  const shown = items.slice(0, most).flatMap((item) => [", ", { theirs: show(item) }]);
  const rest = items.length - most;
  return [...shown.slice(1), ...(rest > 0 ? [` and ${count(rest, "more", "more")}`] : [])];
}

/** A whole message in which our words and other people's are mixed already, so that all of it counts as theirs. */
export function verbatim(message: string): Phrase {
  return [{ theirs: message, limit: 1000 }];
}

/** @param theirs makes other people's text inert. It may cut it short, at the limit if it is given one. */
export function renderPhrase(phrase: Phrase, theirs: (text: string, limit?: number) => string): string {
  return withoutSlots(phrase)
    .map((part) => (typeof part === "string" ? part : theirs(part.theirs, part.limit)))
    .join("");
}
