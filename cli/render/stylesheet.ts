import { html } from "./markup";

/** The three kinds of address differ in lightness and pattern too, so that a grey print tells them apart. */
export const STYLESHEET = html`
:root { --ink: #1c2430; --soft: #566273; --line: #dde2e9; --never: #b3261e; --stale: #8a5a00; --partly: #1f5fa8; --tested: #1b6e45; }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { max-width: 76rem; margin: 0 auto; padding: 2.5rem 1.5rem; background: #fff; color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.9rem; }
h2 { margin: 2.4rem 0 .6rem; font-size: 1.15rem; break-after: avoid; }
h3 { margin: 1rem 0 .2rem; font-size: 1rem; overflow-wrap: anywhere; }
p, ul { margin: .35rem 0; }
ul { padding-left: 1.2rem; }
a { color: var(--partly); }
code { font: .93em ui-monospace, "DejaVu Sans Mono", monospace; }
small, .soft { color: var(--soft); }
small { display: block; font-size: .87em; overflow-wrap: anywhere; }
.verdict { margin: 1.4rem 0 .9rem; font-size: 1.25rem; font-weight: 600; }
.alert { margin: .9rem 0; padding: .7rem 1rem; border-left: 4px solid var(--never); background: #fcefee; overflow-wrap: anywhere; }
.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .8rem; margin-bottom: 1rem; }
.totals div { padding: .7rem .9rem; border: 1px solid var(--line); border-top: 4px solid; border-radius: 4px; }
.totals b { margin-right: .3rem; font-size: 1.8rem; }
.never { color: var(--never); } .stale { color: var(--stale); } .partly { color: var(--partly); } .tested { color: var(--tested); }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .94em; font-variant-numeric: tabular-nums; }
th, td { padding: .5rem .9rem .5rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { border-bottom: 2px solid var(--ink); font-size: .87em; vertical-align: bottom; }
tbody th { width: 24%; min-width: 11rem; font-weight: 400; }
tr { break-inside: avoid; }
tr:target { background: #fff7d6; }
.status { font-weight: 600; }
.tight { white-space: nowrap; }
sup { line-height: 0; }
.words { min-width: 7rem; overflow-wrap: anywhere; }
.share { width: 22%; min-width: 9rem; }
.bar { display: flex; height: .85rem; margin: .22rem 0 .15rem; }
.bar i { min-width: 3px; }
.key i { display: inline-block; width: 1.6rem; height: .75rem; margin-right: .35rem; }
.key span { margin-right: 1.2rem; white-space: nowrap; }
.recent { background: var(--tested); }
.old { background: repeating-linear-gradient(135deg, #d99a1b 0 3px, #fbe6b4 3px 6px); }
.none { border: 1px solid var(--never); background: #fcefee; }
@page { margin: 14mm; }
@media print { body { padding: 0; font-size: 10px; } .scroll { overflow: visible; } tbody th, .words, .share { min-width: 5rem; } }
`;
