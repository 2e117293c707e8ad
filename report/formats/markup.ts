import { escapeUnprintable } from "../../provider/common/text";

/** HTML that we wrote. Anything else that goes into a page is text. */
export interface Markup {
  readonly markup: string;
}

export type PageContent = string | number | Markup | readonly PageContent[];

/**
 * A soft hyphen within a word, and the zero-width space by which Thai, Lao, Khmer and Burmese separate words. They
 * only say where a line may break, so they are not spelt out as other invisible characters are.
 */
const BREAK_HINT =
  /(?<=[\p{L}\p{M}])\u00ad(?=\p{L})|(?<=[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])\u200b(?=[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])/gu;

export function withoutBreakHints(text: string): string {
  return text.replace(BREAK_HINT, "");
}

/** Builds HTML, and escapes every string that is interpolated. */
export function html(parts: TemplateStringsArray, ...values: PageContent[]): Markup {
  return { markup: parts.map((part, at) => part + render(values[at] ?? "")).join("") };
}

function render(content: PageContent): string {
  if (typeof content === "object") return "markup" in content ? content.markup : content.map(render).join("");
  const text = escapeUnprintable(withoutBreakHints(String(content)));
  return text.replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}
