/** One page for an auditor, who runs no command. So it holds everything, and gives no advice on options or keys. */
import { groupBy } from "../../../provider/common/group";
import { count } from "../../../provider/common/text";
import { type Content, html, type Markup } from "../../render/markup";
import { folded, isolated, navigation, page, type TableRow, table } from "../../render/page";
import { COVERAGE_STATUSES, type CoverageStatus } from "../model";
import { type CoverageReport, judgedSize, type NetworkRow, type Standing, worstFirst } from "../report";
import { dayOf, notesOn, percentTested, shortName, templatesRemark } from "./words";

/** In one cell, before the rest is folded away. */
const MAX_LISTED = 6;

const STATUSES: Record<CoverageStatus, { title: string; tone: string; meaning: string }> = {
  never: { title: "Never", tone: "bad", meaning: "No pentest that counts has had any of it in scope" },
  stale: { title: "Stale", tone: "warn", meaning: "In scope only before the period" },
  partly: { title: "Partly", tone: "info", meaning: "Some of it was in scope within the period" },
  tested: { title: "Tested", tone: "good", meaning: "All of it was in scope within the period" },
  excluded: { title: "Excluded", tone: "soft", meaning: "All of it is out of scope on purpose" },
};

const HEADINGS = [
  "Network",
  "Status",
  "In scope within the period",
  "Last in scope",
  "Still untested",
  "Templates that reach it",
];

/** The three kinds of address differ in lightness and pattern too, so that a grey print tells them apart. */
const STYLE = html`
.companies { margin: 0 0 .4em; font-size: 1.2em; }
.status { font-weight: 600; }
.line { display: block; }
.parent > * { border-bottom: 0; }
.child > th { padding-left: 1.2em; }
.parent, .child:has(+ .child) { break-after: avoid; }
.ranges { columns: 17em; padding: 0; list-style: none; }
.bar { display: flex; max-width: 16em; height: .9em; margin: .25em 0 .15em; }
.bar i { min-width: 3px; }
.key i { display: inline-block; width: 1.7em; height: .8em; margin-right: .35em; }
.key span { margin-right: 1.2em; white-space: nowrap; }
.recent { background: var(--good); }
.old { background: repeating-linear-gradient(135deg, #d99a1b 0 3px, #fbe6b4 3px 6px); }
.none { border: 1px solid var(--bad); background: #fcefee; }
@media print, (min-width: 60.01rem) {
  .networks { table-layout: fixed; }
  .networks code { overflow-wrap: anywhere; }
  .networks thead th:nth-child(1) { width: 25%; }
  .networks thead th:nth-child(2) { width: 11.5%; }
  .networks thead th:nth-child(4) { width: 13.5%; }
  .networks thead th:nth-child(5) { width: 21%; }
  .networks thead th:nth-child(6) { width: 13%; }
}
@media (forced-colors: active) {
  .bar i, .key i { forced-color-adjust: none; border: 1px solid CanvasText; }
  .recent { background: CanvasText; }
  .old { background: repeating-linear-gradient(135deg, CanvasText 0 2px, Canvas 2px 6px); }
  .none { background: Canvas; }
}
`;

/** What the rows need of the whole. */
interface Context {
  report: CoverageReport;
  /** Of the cited pentests, by their ids. */
  numbers: Map<string, number>;
}

export function coverageHtml(report: CoverageReport): string {
  const { verdict, inventory, since, until, totals, accounts, failures, excluded, caveats } = report;
  const context = { report, numbers: new Map(report.pentests.map(({ opId }, at) => [opId, at + 1])) };
  const byStatus = groupBy(worstFirst(report.networks), ({ status }) => status);
  const hasExclusions = excluded.files.length > 0;
  const statuses = COVERAGE_STATUSES.filter((status) => status !== "excluded" || hasExclusions);
  const hasSection = (status: CoverageStatus): boolean => status === "excluded" || byStatus.has(status);
  const companies = [...new Set(accounts.map(({ companyName, baseUrl }) => companyName || baseUrl))];
  const heading = `Pentest coverage${failures.length > 0 ? " (incomplete)" : ""}`;
  const tile = (status: CoverageStatus): Markup => {
    const { tone, meaning } = STATUSES[status];
    const content = html`<b>${totals[status].toLocaleString("en")}</b> ${status}<small>${meaning}</small>`;
    return hasSection(status)
      ? html`<a class="${tone}" href="#${status}">${content}</a>`
      : html`<div class="${tone}">${content}</div>`;
  };
  return page({
    title: `${heading}: ${companies.join(", ")}, ${dayOf(until)}`,
    style: STYLE,
    body: html`<h1>${heading}</h1>
<p class="companies">${companies.map((name, at) => [at > 0 ? " · " : "", isolated(name)])}</p>
<p class="soft">The networks of <code>${isolated(inventory)}</code>, for the period from ${minuteOf(since)} to ${minuteOf(until)}. Made on ${dayOf(report.generatedAt)}. All times are in UTC.</p>
<p class="verdict">${verdict}.</p>
${alerts(report)}
<div class="totals">${statuses.map(tile)}</div>
<ul class="soft">${caveats.map((caveat) => html`<li>${caveat}</li>`)}<li>A template holds the saved settings from which pentests are launched.</li></ul>
<p class="key soft"><span><i class="recent"></i>In scope within the period</span> <span><i class="old"></i>Only before it</span> <span><i class="none"></i>Never</span></p>
${navigation([
  ["top", "Summary"],
  ...statuses.filter(hasSection).map((status) => [status, STATUSES[status].title] as const),
  ["pentests", "Pentests"],
  ["accounts", "Accounts"],
])}
${statuses.filter(hasSection).map((status) => section(status, byStatus.get(status) ?? [], context))}
<h2 id="pentests">Pentests cited</h2>
${citedPentests(report)}
<h2 id="accounts">Accounts</h2>
${failures.map(({ baseUrl }) => html`<h3>${isolated(baseUrl)}</h3><ul><li>It could not be read.</li></ul>`)}
${accounts.map(
  (account) =>
    html`<h3>${isolated(account.companyName || "Company unknown")}<small>${isolated(account.baseUrl)}</small></h3><ul>${notesOn(account).map((note) => html`<li>${note}</li>`)}</ul>`,
)}`,
  });
}

function alerts(report: CoverageReport): Markup[] {
  const alert = (headline: Content, text: string): Markup =>
    html`<p class="alert"><b>${headline}</b> ${text}</p>`;
  return [
    ...report.failures.map(({ baseUrl }) =>
      alert(
        html`The account at ${isolated(baseUrl)} could not be read.`,
        'Its pentests are missing, so each network that is marked "possibly wrong" may have been tested after all. Ask for a complete report before you rely on this one.',
      ),
    ),
    ...report.accounts.flatMap((account) =>
      account.templatesUnseen
        ? alert(
            html`Templates of ${isolated(shortName(account, report))} may be missing.`,
            `${account.templatesUnseen} No status depends on them.`,
          )
        : [],
    ),
  ];
}

function section(status: CoverageStatus, rows: NetworkRow[], context: Context): Markup {
  const { title, meaning } = STATUSES[status];
  return html`<h2 id="${status}">${title}: ${count(rows.length, "network")}</h2>
<p class="soft">${meaning}.</p>
${
  status === "excluded"
    ? exclusions(rows, context.report)
    : table(
        HEADINGS,
        rows.flatMap((row) => networkRows(row, context)),
        "networks",
      )
}
`;
}

function exclusions(rows: NetworkRow[], report: CoverageReport): Markup {
  const { files, ranges } = report.excluded;
  const networks = rows.map((row) => ({
    cells: [describeNetwork(row, report), sizeOf(BigInt(row.addresses.total))],
  }));
  return html`${networks.length > 0 ? table(["Network", "Size"], networks) : ""}
<h3>All that ${isolated(files.join(", "))} ${files.length === 1 ? "excludes" : "exclude"}</h3>
<ul class="ranges">${ranges.length > 0 ? ranges.map((range) => html`<li>${rangeOf(range)}</li>`) : html`<li>Nothing.</li>`}</ul>`;
}

function networkRows(row: NetworkRow, context: Context): TableRow[] {
  const { report } = context;
  const status = [statusOf(row), row.possiblyWrong ? html`<small>possibly wrong</small>` : ""];
  if (row.accounts === undefined)
    return [{ cells: [describeNetwork(row, report), status, ...detailsOf(row, context)] }];
  const note = html`<small>${count(row.accounts.length, "account")} have had it in scope. The worst counts.</small>`;
  return [
    {
      className: "parent",
      cells: [[describeNetwork(row, report), note], [status, html`<small>ambiguous</small>`], "", "", "", ""],
    },
    ...row.accounts.map((standing) => ({
      className: "child",
      cells: [
        html`In ${isolated(shortName(standing, report))}`,
        statusOf(standing),
        ...detailsOf(standing, context),
      ],
    })),
  ];
}

function describeNetwork(row: NetworkRow, report: CoverageReport): Markup {
  const account = shortName(row, report);
  const labels = row.labels.map((fields) => {
    const shown = fields.map(([heading, cell], at) => [
      at > 0 ? " · " : "",
      heading && [isolated(heading), ": "],
      isolated(cell),
    ]);
    return html`<small>${shown}</small>`;
  });
  return html`<b>${rangeOf(row.range)}</b>${folded(labels, MAX_LISTED)}${account && html`<small>In the account of ${isolated(account)}</small>`}${
    row.status !== "excluded" && row.excluded.length > 0
      ? html`<small>Excluded on purpose:${rangeList(row.excluded)}</small>`
      : ""
  }`;
}

function statusOf({ status }: Standing): Markup {
  return html`<span class="status ${STATUSES[status].tone}">${status}</span>`;
}

function detailsOf(standing: Standing, { numbers }: Context): Content[] {
  const { status, lastTestedAt, hostsReached, runs, untested, templates, opIds } = standing;
  const cited = opIds
    .map((opId) => numbers.get(opId) ?? 0)
    .map((number) => html`<a href="#pentest-${number}">#${number}</a> `);
  const names = templates.map((name) => html`<span class="line">${isolated(name)}</span>`);
  return [
    html`${bar(standing)}<small>${percentTested(standing)} of ${sizeOf(judgedSize(standing))}</small>${
      runs > 0 ? html`<small>${count(runs, "pentest")}</small>` : ""
    }`,
    lastTestedAt === null
      ? "never"
      : html`<span class="tight">${dayOf(lastTestedAt)}</span>${
          hostsReached === undefined ? "" : html`<small>${count(hostsReached, "host")} reached then</small>`
        }<small>${folded(cited, MAX_LISTED)}</small>`,
    status === "partly" ? rangeList(untested) : status === "tested" ? "none" : "all",
    [folded(names, MAX_LISTED), templatesRemark(standing)],
  ];
}

/** The least gap still gets a sliver, so that only a network that is tested has a full bar. */
function bar(standing: Standing): Markup {
  const total = judgedSize(standing);
  const [recent, old] = [BigInt(standing.addresses.tested), BigInt(standing.addresses.stale)];
  const parts = Object.entries({ recent, old, none: total - recent - old })
    .filter(([, size]) => size > 0n)
    .map(([kind, size]) => html`<i class="${kind}" style="flex:${Number((size * 1000n) / total)}"></i>`);
  return html`<div class="bar" aria-hidden="true">${parts}</div>`;
}

function citedPentests(report: CoverageReport): Markup {
  const { pentests, accounts, failures } = report;
  if (pentests.length === 0)
    return html`<p>No pentest that counts has had any of these networks in scope.</p>`;
  const rows = pentests.map((pentest, at) => ({
    id: `pentest-${at + 1}`,
    cells: [
      html`<b>#${at + 1}</b> ${isolated(pentest.name ?? "")}${
        accounts.length + failures.length > 1
          ? html`<small>${isolated(shortName(pentest, report))}</small>`
          : ""
      }`,
      minuteOf(pentest.testedAt),
      pentest.hostsCount ?? "",
      html`<code>${pentest.opId}</code>`,
    ],
  }));
  return table(["Pentest", "Ended", "Hosts reached", "Id"], rows);
}

/** IPv6 counts run to 39 digits. */
function sizeOf(total: bigint): Markup {
  if (total < 10n ** 10n) return html`${count(total, "address", "addresses")}`;
  const [digits = "", power = ""] = Number(total).toExponential(1).split("e+");
  return html`${digits} × 10<sup>${power}</sup> addresses`;
}

function rangeList(ranges: string[]): Markup {
  return folded(
    ranges.map((range) => html`<span class="line">${rangeOf(range)}</span>`),
    MAX_LISTED,
  );
}

/** A range may be wider than its column. It breaks after its dash or before an IPv6 prefix length, if that is enough. */
function rangeOf(range: string): Markup {
  return html`<code>${range.split(/(?<=-)|(?<=:\w*)(?=\/)/).map((part, at) => (at > 0 ? html`<wbr>${part}` : part))}</code>`;
}

function minuteOf(time: string): Markup {
  return html`<span class="tight">${time.slice(0, 16).replace("T", " ")}</span>`;
}
