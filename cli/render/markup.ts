import { escapeUnprintable } from "../../provider/common/text";

/** HTML that we wrote. Anything else that goes into a page is text. */
export interface Markup {
  readonly markup: string;
}

export type Content = string | number | Markup | readonly Content[];

/** Builds HTML, and escapes every string that is interpolated. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return { markup: parts.map((part, at) => part + render(values[at] ?? "")).join("") };
}

function render(content: Content): string {
  if (typeof content === "object") return "markup" in content ? content.markup : content.map(render).join("");
  return escapeUnprintable(String(content)).replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}
