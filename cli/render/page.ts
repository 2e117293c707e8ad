/** The frame of a report in HTML: one file that has no script, loads nothing, and reads on a phone and on paper. */
import { count } from "../../provider/common/text";
import { type Content, html, type Markup } from "./markup";
import { STYLESHEET } from "./stylesheet";

export interface Page {
  title: string;
  /** Rules beside the shared ones. */
  style?: Markup;
  body: Content;
}

export interface TableRow {
  /** The first is the row's heading. */
  cells: Content[];
  id?: string;
  className?: string;
}

export function page({ title, style = html``, body }: Page): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLESHEET}${style}</style>
</head>
<body id="top">
${body}
<footer>Written by pulumi-pentest ${require("pulumi-pentest/package.json").version} from the service's own records.</footer>
</body>
</html>`.markup;
}

/** Links to the page's sections, which stay in sight while it scrolls. */
export function navigation(links: readonly (readonly [id: string, text: string])[]): Markup {
  return html`<nav aria-label="Sections">${links.map(([id, text]) => html`<a href="#${id}">${text}</a> `)}</nav>`;
}

/** On a narrow screen each row becomes a card, in which every cell carries its column's heading. */
export function table(headings: readonly string[], rows: readonly TableRow[], className = ""): Markup {
  const toRow = ({ cells: [first = "", ...rest], id, className }: TableRow): Markup => {
    const attributes = [id ? html` id="${id}"` : "", className ? html` class="${className}"` : ""];
    const cells = rest.map((cell, at) =>
      cell === ""
        ? html`<td></td>`
        : html`<td data-label="${headings[at + 1] ?? ""}"><div>${cell}</div></td>`,
    );
    return html`<tr${attributes}><th scope="row">${first}</th>${cells}</tr>
`;
  };
  return html`<table class="${className}">
<thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>
${rows.map(toRow)}</tbody></table>`;
}

/** The first few items. The rest open with a click, and are always printed. */
export function folded(items: readonly Content[], shown: number): Markup {
  if (items.length <= shown + 1) return html`${items}`;
  const more = count(items.length - shown, "more", "more");
  return html`${items.slice(0, shown)}<details><summary>and ${more}</summary>${items.slice(shown)}</details>`;
}

/** Other people's text, which may run from right to left without reordering ours. */
export function isolated(text: string): Markup {
  return html`<bdi>${text}</bdi>`;
}
