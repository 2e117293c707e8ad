import { html } from "./markup";

/** A printed page may be read without the first. */
export const INCOMPLETE_STYLE = html`
@page { @top-left { content: "This report is incomplete. Its first page says what was not read."; color: #b3261e; font: 600 9pt system-ui, sans-serif; } }
`;

/** What every report in HTML shares. Nothing is told by colour alone. */
export const STYLESHEET = html`
:root { --ink: #1c2430; --soft: #505c6d; --line: #d5dbe3; --bad: #b3261e; --warn: #8a5a00; --info: #1f5fa8; --good: #1b6e45; --nav: 2.6rem; }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { max-width: 80rem; margin: 0 auto; padding: 2.5rem 1.5rem; background: #fff; color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 1.9em; }
h2 { margin: 2em 0 .3em; font-size: 1.25em; }
h3 { margin: 1em 0 .2em; font-size: 1em; }
h2, h3, h2 + p { break-after: avoid; }
p, ul { margin: .35em 0; }
ul { padding-left: 1.2em; }
a, summary { color: var(--info); }
summary { cursor: pointer; }
code { font-family: ui-monospace, "DejaVu Sans Mono", monospace; font-size: .95em; }
sup { line-height: 0; }
small, footer, .soft { color: var(--soft); }
small { display: block; font-size: .9em; font-weight: 400; }
footer { margin-top: 2.5em; }
[id] { scroll-margin-top: calc(var(--nav) + 3.6rem); }
h2[id] { scroll-margin-top: calc(var(--nav) + .6rem); }
.bad { color: var(--bad); } .warn { color: var(--warn); } .info { color: var(--info); } .good { color: var(--good); }
.tight { white-space: nowrap; }
.verdict { margin: 1.1em 0 .7em; font-size: 1.3em; font-weight: 600; }
.alert { margin: .9em 0; padding: .7em 1em; border: 1px solid var(--bad); border-left-width: 5px; background: #fcefee; break-inside: avoid; }
.filter { padding: .4em .8em; border: 1px solid var(--info); border-left-width: 5px; font-weight: 600; }
.items { padding: 0; list-style: none; }
.items > li { display: grid; grid-template-columns: 8.5em minmax(0, 3fr); grid-auto-flow: column; grid-auto-columns: minmax(0, 2fr); gap: .1em 1em; padding: .5em 0; border-bottom: 1px solid var(--line); }
.items > li:not(:has(details)) { break-inside: avoid; }
nav { position: sticky; top: 0; z-index: 2; display: flex; flex-wrap: wrap; align-items: center; column-gap: 1.3em; min-height: var(--nav); margin-top: 1em; border-bottom: 1px solid var(--line); background: #fff; }
table { width: 100%; border-collapse: separate; border-spacing: 0; font-variant-numeric: tabular-nums; }
th, td { padding: .5em .9em .5em 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { position: sticky; top: 0; border-bottom: 2px solid var(--ink); background: #fff; font-size: .9em; vertical-align: bottom; }
body:has(nav) thead th { top: var(--nav); }
tbody th { font-weight: 400; }
bdi { overflow-wrap: anywhere; }
tr { break-inside: avoid; }
tr:target { outline: 2px solid var(--warn); background: #fff7d6; }
@media screen and (max-width: 60rem) {
  body { padding: 1.2rem 1rem; }
  h1 { font-size: 1.4em; }
  h2 { margin-top: 1em; }
  .verdict { margin: .5em 0 .3em; font-size: 1.1em; }
  nav { flex-wrap: nowrap; column-gap: 1em; margin-top: .3em; overflow-x: auto; white-space: nowrap; }
  .items > li { display: block; }
  thead, td:empty { display: none; }
  table, tbody, tr, tbody th { display: block; }
  tr { padding: .6em 0; border-bottom: 1px solid var(--line); }
  tbody th, td { padding: .12em 0; border: 0; }
  td { display: grid; grid-template-columns: 6.5em minmax(0, 1fr); gap: .6em; }
  td::before { content: attr(data-label); color: var(--soft); }
  code { overflow-wrap: anywhere; }
}
@page { margin: 14mm 12mm; @bottom-right { content: counter(page) " / " counter(pages); font: 9pt system-ui, sans-serif; } }
@media print {
  body { padding: 0; font-size: 9.5pt; line-height: 1.3; }
  small, code, thead th { font-size: 9pt; }
  th, td { padding: .35em .6em .35em 0; }
  thead th { position: static; }
  nav { display: none; }
  .places:has(details) { grid-area: 2 / 2; columns: 2; font-size: 8pt; }
  .places div { break-inside: avoid; }
  a { text-decoration: none; }
  code { overflow-wrap: anywhere; }
  ::details-content { content-visibility: visible; }
  @supports selector(::details-content) { summary { display: none; } }
}
`;
