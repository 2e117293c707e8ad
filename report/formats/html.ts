/** A report as one page that has no script, loads nothing, and reads on a phone and on paper. */
import { type Phrase, withoutSlots } from "../../provider/common/phrase";
import { count, printable } from "../../provider/common/text";
import {
  headerOf,
  type ListItem,
  type ReportBlock,
  type ReportDocument,
  type ReportSection,
  sectionsOf,
} from "../document";
import { html, type Markup, type PageContent, withoutBreakHints } from "./markup";
import { INCOMPLETE_STYLE, STYLESHEET } from "./stylesheet";

export interface TableRow {
  /** The first is the row's heading. */
  cells: PageContent[];
  id?: string;
  className?: string;
}

/** The others open with a click. */
const PLACES_SHOWN = 4;

export function writeHtml(document: ReportDocument): string {
  const { title, subtitle, tone, verdict, filter, failures, style = html`` } = document;
  const heading = failures.length > 0 ? `${title} (incomplete)` : title;
  const sections = sectionsOf(document);
  const links = sections.flatMap(({ id, shortTitle }) =>
    id && shortTitle ? html`<a href="#${id}">${shortTitle}</a> ` : [],
  );
  const firstLinked = sections.findIndex(({ shortTitle }) => shortTitle);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${heading}${subtitle ? `: ${subtitle}` : ""}</title>
<style>${STYLESHEET}${style}${failures.length > 0 ? INCOMPLETE_STYLE : ""}</style>
</head>
<body>
<h1>${heading}</h1>
${filter ? html`<p class="filter">${show(filter)}</p>` : ""}
<p class="verdict ${tone}">${verdict}.</p>
<p class="soft">${headerOf(document).map((line) => [show(line), " "])}</p>
${sections.map((each, at) => [at === firstLinked ? html`<nav aria-label="Sections">${links}</nav>` : "", section(each)])}
<footer>Written by pulumi-pentest ${require("pulumi-pentest/package.json").version} from the service's own records.</footer>
</body>
</html>`.markup;
}

/** A section that is not in the navigation is a part of the one before it. */
function section({ id, title, shortTitle, blocks }: ReportSection): Markup {
  const anchor = id ? html` id="${id}"` : "";
  const heading =
    title && (shortTitle ? html`<h2${anchor}>${show(title)}</h2>` : html`<h3${anchor}>${show(title)}</h3>`);
  return html`${heading ?? ""}
${blocks.map(block)}
`;
}

function block(content: ReportBlock): PageContent {
  if ("figure" in content) return content.figure;
  if ("rows" in content)
    return table(
      content.headings,
      content.rows.map((row) => ({ cells: row.map((cell) => show(cell)) })),
    );
  if ("items" in content) return html`<ul class="items">${content.items.map(item)}</ul>`;
  const className = content.tone === "bad" ? "alert" : (content.tone ?? "");
  return content.lines.map((line) => html`<p class="${className}">${show(line)}</p>`);
}

function item({ tag, tone = "soft", headline, details, link, places = [] }: ListItem): Markup {
  const where = places.map((place) => html`<div>${linked(place.text, place.link)}</div>`);
  return html`<li><b class="${tone}">${tag}</b><div><b>${linked(headline, link)}</b>${details.map(
    (line) => html`<small>${show(line)}</small>`,
  )}</div>${where.length > 0 ? html`<div class="places">${folded(where, PLACES_SHOWN)}</div>` : ""}</li>
`;
}

function linked(text: Phrase, link: string | undefined): PageContent {
  return link ? html`<a href="${link}" rel="noreferrer">${show(text)}</a>` : show(text);
}

export function show(phrase: Phrase): PageContent {
  return withoutSlots(phrase).map((part) => {
    if (typeof part === "string") return part;
    const text = isolated(printable(withoutBreakHints(part.theirs), part.limit));
    return part.theirs.startsWith("pulumi-pentest ") ? html`<code>${text}</code>` : text;
  });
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
export function folded(items: readonly PageContent[], shown: number): Markup {
  if (items.length <= shown + 1) return html`${items}`;
  const more = count(items.length - shown, "more", "more");
  return html`${items.slice(0, shown)}<details><summary>and ${more}</summary>${items.slice(shown)}</details>`;
}

/** Other people's text, which may run from right to left without reordering ours. */
export function isolated(text: string): Markup {
  return html`<bdi>${text}</bdi>`;
}
