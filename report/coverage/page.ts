/** The coverage report for an auditor, who runs no command. So it holds everything, and gives no advice on options or keys. */
import {
  COVERAGE_STATUSES,
  type CoverageReport,
  type CoverageStatus,
  type NetworkCoverage,
  type NetworkStanding,
  worstFirst,
} from "../../programme/coverage/coverage";
import { countAddresses, DISCOUNTS, type ScopedPentest } from "../../programme/coverage/history";
import { dayOf, minuteOf } from "../../programme/times";
import { groupBy } from "../../provider/common/group";
import { ours, say, verbatim } from "../../provider/common/phrase";
import { count } from "../../provider/common/text";
import { DAY } from "../../provider/model/calendar/intervals";
import { type AddressSet, formatSpan, type Span, subtract } from "../../provider/model/scope/addresses";
import type { ReportDocument, ReportSection, Tone } from "../document";
import { folded, isolated, type TableRow, table } from "../formats/html";
import { html, type Markup, type PageContent } from "../formats/markup";
import {
  COVERAGE_TONES,
  discountedByReason,
  notesOn,
  percentTested,
  shortName,
  templatesRemark,
} from "./document";
import { type CoverageInputNames, caveatsOf } from "./json";

/** In one cell, before the rest is folded away. */
const MAX_LISTED = 6;

const STATUSES: Record<CoverageStatus, { title: string; tone: Tone; meaning: string }> = {
  never: { title: "Never", tone: "bad", meaning: "No pentest counts for any of it" },
  unreached: {
    title: "Unreached",
    tone: "bad",
    meaning: "In scope within the period, but no pentest counts for it",
  },
  stale: { title: "Stale", tone: "warn", meaning: "Tested only before the period" },
  partly: { title: "Partly", tone: "info", meaning: "Some of it was tested within the period" },
  ambiguous: {
    title: "Ambiguous",
    tone: "warn",
    meaning: "Several sites share the range, and it is not known which were tested",
  },
  tested: { title: "Tested", tone: "good", meaning: "All of it was tested within the period" },
  excluded: { title: "Excluded", tone: "soft", meaning: "All of it is out of scope on purpose" },
};

const HEADINGS = ["Network", "Status", "Tested", "Last tested", "Still untested", "Templates"];

/** The three kinds of address differ in lightness and pattern too, so that a grey print tells them apart. */
const STYLE = html`
.status { font-weight: 600; }
.line { display: block; }
.parent > * { border-bottom: 0; }
.child > th { padding-left: 1.2em; }
.parent, .child:has(+ .child) { break-after: avoid; }
.ranges { columns: 17em; padding: 0; list-style: none; }
.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5em, 1fr)); gap: .8em; margin: 1em 0; break-inside: avoid; }
.totals > * { padding: .6em .8em; border: 1px solid var(--line); border-top: 4px solid; border-radius: 4px; font-weight: 600; text-decoration: none; }
.totals b { margin-right: .1em; font-size: 1.8em; }
.bar { display: flex; max-width: 16em; height: .9em; margin: .25em 0 .15em; }
.bar i { min-width: 3px; }
.key i { display: inline-block; width: 1.7em; height: .8em; margin-right: .35em; }
.key span { margin-right: 1.2em; white-space: nowrap; }
.recent { background: var(--good); }
.old { background: repeating-linear-gradient(135deg, #d99a1b 0 3px, #fbe6b4 3px 6px); }
.none { border: 1px solid var(--bad); background: #fcefee; }
@media screen and (max-width: 60rem) {
  .totals { display: flex; flex-wrap: wrap; gap: .3em; margin: .5em 0; }
  .totals > * { padding: .1em .5em; border-top-width: 1px; border-color: currentColor; }
  .totals b { font-size: 1em; }
  .totals small { display: none; }
  .key span { margin-right: .6em; }
}
@media print, (min-width: 60.01rem) {
  .networks { table-layout: fixed; }
  .networks code { overflow-wrap: anywhere; }
  .networks thead th:nth-child(1) { width: 21%; }
  .networks thead th:nth-child(2) { width: 12%; }
  .networks thead th:nth-child(4) { width: 28%; }
  .networks thead th:nth-child(5) { width: 15%; }
  .networks thead th:nth-child(6) { width: 12%; }
}
@media (forced-colors: active) {
  .bar i, .key i { forced-color-adjust: none; border: 1px solid CanvasText; }
  .recent { background: CanvasText; }
  .old { background: repeating-linear-gradient(135deg, CanvasText 0 2px, Canvas 2px 6px); }
  .none { background: Canvas; }
}
`;

/** The number by which the rows cite each pentest. */
type Citations = Map<ScopedPentest, number>;

export function coveragePage(report: CoverageReport, names: CoverageInputNames): ReportDocument {
  const { outcome, verdict, until, totals, networks, histories } = report;
  const byStatus = groupBy(worstFirst(networks), ({ status }) => status);
  const statuses = COVERAGE_STATUSES.filter(
    (status) => totals[status] > 0 || (status === "excluded" && names.exclusions.length > 0),
  );
  const cited = networks
    .flatMap((network) => network.byAccount ?? [network])
    .flatMap(({ lastPentests, discounted }) => [
      ...lastPentests,
      ...discounted.map(({ pentest }) => pentest),
    ]);
  const citations: Citations = new Map(
    [...new Set(cited)]
      .sort((a, b) => b.record.endedAt - a.record.endedAt)
      .map((pentest, at) => [pentest, at + 1]),
  );
  const tiles = statuses.map((status) => {
    const { tone, meaning } = STATUSES[status];
    return html`<a class="${tone}" href="#${status}"><b>${totals[status].toLocaleString("en")}</b> ${status}<small>${meaning}</small></a>`;
  });
  const summary = html`<div class="totals">${tiles}</div>
<p class="key soft"><span><i class="recent"></i>Tested</span> <span><i class="old"></i>Only earlier</span> <span><i class="none"></i>Never</span></p>`;
  const section = (status: CoverageStatus): ReportSection => {
    const { title, meaning } = STATUSES[status];
    const these = byStatus.get(status) ?? [];
    const figure =
      status === "excluded"
        ? exclusions(these, report, names.exclusions)
        : table(
            HEADINGS,
            these.flatMap((network) => rowsOf(network, report, citations)),
            "networks",
          );
    return {
      id: status,
      title: ours(`${title}: ${count(these.length, "network")}`),
      shortTitle: title,
      blocks: [{ lines: [ours(`${meaning}.`)], tone: "soft" }, { figure }],
    };
  };
  const companies = [
    ...new Set(report.accounts.map(({ companyName, baseUrl }) => companyName || baseUrl)),
  ].join(", ");
  const period = `from ${minuteOf(until - report.maxAgeDays * DAY)} to ${minuteOf(until)} UTC`;
  return {
    // Each account is named below, with its notes.
    ...{
      title: "Pentest coverage",
      subtitle: `${companies}, ${dayOf(until)}`,
      outcome,
      verdict,
      accounts: [],
    },
    failures: [...new Set(report.failures.map(({ baseUrl }) => baseUrl))].map((baseUrl) => ({
      baseUrl,
      message:
        'Some or all of its pentests are missing. Do not rely on a network that is marked "possibly wrong".',
    })),
    tone: COVERAGE_TONES[outcome],
    about: [say`${verbatim(companies)}: the networks of ${names.inventory}, ${ours(period)}.`],
    style: STYLE,
    sections: [
      { blocks: [{ figure: summary }] },
      ...statuses.map(section),
      {
        id: "pentests",
        title: ours("Pentests cited"),
        shortTitle: "Pentests",
        blocks: [{ figure: citedPentests(citations, report) }],
      },
      {
        id: "method",
        title: ours("What counts"),
        shortTitle: "Method",
        blocks: [
          {
            lines: [
              ...caveatsOf(report),
              "A template holds the saved settings from which pentests are launched. No status depends on the templates.",
              `This report was made on ${dayOf(report.now)}.`,
            ].map(ours),
          },
        ],
      },
      ...histories.map((history) => ({
        title: say`${history.account.companyName || "Company unknown"}, at ${history.account.baseUrl}`,
        blocks: [{ lines: notesOn(history) }],
      })),
    ],
  };
}

function exclusions(networks: NetworkCoverage[], report: CoverageReport, files: string[]): Markup {
  const rows = networks.map((network) => ({
    cells: [describeNetwork(network, report), sizeOf([network.range])],
  }));
  const ranges = report.exclusions.map((range) => html`<li>${rangeOf(range)}</li>`);
  return html`${rows.length > 0 ? table(["Network", "Size"], rows) : ""}
<h3>All that ${isolated(files.join(", "))} ${files.length === 1 ? "excludes" : "exclude"}</h3>
<ul class="ranges">${ranges.length > 0 ? ranges : html`<li>Nothing.</li>`}</ul>`;
}

function rowsOf(network: NetworkCoverage, report: CoverageReport, citations: Citations): TableRow[] {
  const { byAccount, possiblyWrong } = network;
  const status = [statusOf(network), possiblyWrong ? html`<small>possibly wrong</small>` : ""];
  if (byAccount === undefined)
    return [{ cells: [describeNetwork(network, report), status, ...detailsOf(network, network, citations)] }];
  const note = html`<small>It is not known which account it belongs to, so the worst counts.</small>`;
  const mark = network.status === "ambiguous" ? "" : html`<small>ambiguous</small>`;
  return [
    {
      className: "parent",
      cells: [[describeNetwork(network, report), note], [status, mark], "", "", "", ""],
    },
    ...byAccount.map((standing) => ({
      className: "child",
      cells: [
        html`In ${isolated(standing.account ? shortName(standing.account, report) : "")}`,
        statusOf(standing),
        ...detailsOf(standing, network, citations),
      ],
    })),
  ];
}

function describeNetwork(network: NetworkCoverage, report: CoverageReport): PageContent {
  const { range, addresses, labels, account, status } = network;
  const rows = labels.map((fields) => {
    const shown = fields.map(([heading, cell], at) => [
      at > 0 ? " · " : "",
      heading && [isolated(heading), ": "],
      isolated(cell),
    ]);
    return html`<small>${shown}</small>`;
  });
  const excluded = status === "excluded" ? [] : subtract([range], addresses);
  return [
    html`<b>${rangeOf(range)}</b>`,
    folded(rows, MAX_LISTED),
    labels.length > 1
      ? html`<small class="warn">${labels.length} rows share this range. If they are different sites, this does not show which was tested.</small>`
      : "",
    account ? html`<small>In the account of ${isolated(shortName(account, report))}</small>` : "",
    excluded.length > 0 ? html`<small>Excluded on purpose:${rangeList(excluded)}</small>` : "",
  ];
}

function statusOf({ status }: NetworkStanding): Markup {
  return html`<span class="status ${STATUSES[status].tone}">${status}</span>`;
}

function detailsOf(standing: NetworkStanding, network: NetworkCoverage, citations: Citations): PageContent[] {
  const { status, lastPentests, lastInScopeAt, hostsReached, runs, untested, templates } = standing;
  const cite = (pentests: ScopedPentest[]): Markup =>
    folded(
      pentests
        .map((pentest) => citations.get(pentest) ?? 0)
        .map((number) => html`<a href="#pentest-${number}">#${number}</a> `),
      MAX_LISTED,
    );
  const [last] = lastPentests;
  const lastTested = last
    ? html`<span class="tight">${dayOf(last.record.endedAt)}</span><small>${
        hostsReached === undefined ? "" : `${count(hostsReached, "host")} reached, `
      }by ${cite(lastPentests)}</small>`
    : lastInScopeAt === undefined
      ? "never in scope"
      : html`none counts<small>Last in scope on <span class="tight">${dayOf(lastInScopeAt)}</span></small>`;
  const discounted = Array.from(
    discountedByReason(standing),
    ([why, these]) =>
      html`<small>Not counted, as ${these.length > 1 ? "each" : "it"} ${DISCOUNTS[why]}: ${cite(these.map(({ pentest }) => pentest))}</small>`,
  );
  const names = templates.map((name) => html`<span class="line">${isolated(name)}</span>`);
  return [
    html`${bar(standing, network)}<small>${percentTested(standing, network)} of ${sizeOf(network.addresses)}${
      runs > 0 ? `, ${count(runs, "pentest")}` : ""
    }</small>`,
    [lastTested, discounted],
    status === "partly" ? rangeList(untested) : untested.length === 0 ? "none" : "all",
    [folded(names, MAX_LISTED), templatesRemark(standing)],
  ];
}

/** The least gap still gets a sliver, so that only a network that is tested has a full bar. */
function bar({ tested, stale }: NetworkStanding, { addresses }: NetworkCoverage): Markup {
  const total = countAddresses(addresses);
  const parts = Object.entries({ recent: tested, old: stale, none: total - tested - stale })
    .filter(([, size]) => size > 0n)
    .map(([kind, size]) => html`<i class="${kind}" style="flex:${Number((size * 1000n) / total)}"></i>`);
  return html`<div class="bar" aria-hidden="true">${parts}</div>`;
}

function citedPentests(citations: Citations, report: CoverageReport): Markup {
  if (citations.size === 0) return html`<p>No pentest counts for any of these networks.</p>`;
  const rows = Array.from(
    citations,
    ([
      {
        record: { pentest, endedAt },
        account,
      },
      number,
    ]) => ({
      id: `pentest-${number}`,
      cells: [
        html`<b>#${number}</b> ${isolated(pentest.name ?? "")}${
          report.hasSeveralAccounts ? html`<small>${isolated(shortName(account, report))}</small>` : ""
        }`,
        html`<span class="tight">${minuteOf(endedAt)}</span>`,
        pentest.hostsCount ?? "",
        html`<code>${pentest.opId}</code>`,
      ],
    }),
  );
  return table(["Pentest", "Ended", "Hosts", "Id"], rows);
}

/** IPv6 counts run to 39 digits. */
function sizeOf(addresses: AddressSet): Markup {
  const total = countAddresses(addresses);
  if (total < 10n ** 10n) return html`${count(total, "address", "addresses")}`;
  const [digits = "", power = ""] = Number(total).toExponential(1).split("e+");
  return html`${digits} × 10<sup>${power}</sup> addresses`;
}

function rangeList(ranges: AddressSet): Markup {
  return folded(
    ranges.map((range) => html`<span class="line">${rangeOf(range)}</span>`),
    MAX_LISTED,
  );
}

/** A range may be wider than its column. It breaks after its dash or before an IPv6 prefix length, if that is enough. */
function rangeOf(range: Span): Markup {
  const parts = formatSpan(range).split(/(?<=-)|(?<=:\w*)(?=\/)/);
  return html`<code>${parts.map((part, at) => (at > 0 ? html`<wbr>${part}` : part))}</code>`;
}
