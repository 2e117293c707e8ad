/** What a report says, apart from its format. The text, the Markdown and the HTML are all written from this. */
import type { Envelope } from "../programme/accounts";
import { nameAccount } from "../programme/accounts";
import { ours, type Phrase, say, verbatim } from "../provider/common/phrase";
import { count } from "../provider/common/text";
import type { Markup } from "./formats/markup";

export type Tone = "good" | "bad" | "warn" | "info" | "soft";

export interface ReportDocument extends Envelope<string> {
  /** The heading of a page. */
  title: string;
  /** Follows the title in a browser's tab. */
  subtitle?: string;
  tone: Tone;
  /** Stands above the verdict if the report leaves things out on purpose. */
  filter?: Phrase;
  /** The lines under the verdict. */
  about: Phrase[];
  sections: ReportSection[];
  /** A page's own style rules. */
  style?: Markup;
}

export interface ReportSection {
  title?: Phrase;
  /** Its anchor on a page. */
  id?: string;
  /** Its name in a page's navigation. */
  shortTitle?: string;
  blocks: ReportBlock[];
}

export type ReportBlock =
  | { lines: Phrase[]; tone?: Tone }
  | { items: ListItem[] }
  | { headings: string[]; rows: Phrase[][] }
  /** A picture, which only a page shows. */
  | { figure: Markup };

export interface ListItem {
  /** A word or two of ours, such as `stuck`. */
  tag: string;
  tone?: Tone;
  headline: Phrase;
  details: Phrase[];
  link?: string;
  /** For a page, which has room to list them all. */
  places?: { text: Phrase; link?: string }[];
}

const MAX_FAILURES_SHOWN = 20;

/** The lines under the verdict, and then the accounts. */
export function headerOf({ about, accounts }: ReportDocument): Phrase[] {
  const names = accounts.flatMap(
    (account, index) => say`${ours(index > 0 ? ", " : "")}${verbatim(nameAccount(account))}`,
  );
  return accounts.length === 0
    ? about
    : [...about, say`${ours(accounts.length > 1 ? "Accounts" : "Account")}: ${names}.`];
}

/**
 * The sections that have something in them, after one for what was not read. Any section may be copied or printed
 * by itself, so each title of an incomplete report says so.
 */
export function sectionsOf({ sections, failures }: ReportDocument): ReportSection[] {
  const filled = sections
    .map((section) => ({ ...section, blocks: section.blocks.filter(hasContent) }))
    .filter(({ blocks }) => blocks.length > 0);
  if (failures.length === 0) return filled;
  const lines = failures.map(({ baseUrl, message }) => say`${baseUrl}: ${verbatim(message)}`);
  return [
    { title: ours("Not read"), blocks: [{ lines: firstOf(lines, MAX_FAILURES_SHOWN), tone: "bad" }] },
    ...filled.map((section) => ({ ...section, title: section.title && say`${section.title} (incomplete)` })),
  ];
}

function hasContent(block: ReportBlock): boolean {
  if ("figure" in block) return true;
  return ("lines" in block ? block.lines : "items" in block ? block.items : block.rows).length > 0;
}

/** The first few lines, and one that says how many more there are. */
export function firstOf(lines: Phrase[], most: number): Phrase[] {
  return [...lines.slice(0, most), ...moreLine(lines.length - most)];
}

export function moreLine(amount: number, one = "more", many = one): Phrase[] {
  return amount > 0 ? [ours(`And ${count(amount, one, many)}: the JSON has all.`)] : [];
}
