/** One page for an auditor. It has no script, and loads nothing. */
import { count, printable } from "../../../provider/common/text";
import { DAY } from "../../../provider/model/calendar/intervals";
import { nameAccount } from "../../connect";
import { html, type Markup } from "../../render/markup";
import { STYLESHEET } from "../../render/stylesheet";
import { COVERAGE_STATUSES, type CoverageStatus } from "../model";
import { type CoverageReport, type NetworkRow, worstNetworksFirst } from "../report";
import { accountOf, dayOf, describeTemplates, notesOn, percentTested } from "./words";

/** In one cell. The JSON and the CSV have all. */
const MAX_LISTED = 8;

const MEANINGS: Record<CoverageStatus, string> = {
  never: "No pentest that counts has had any of it in scope",
  stale: "In scope only before the period",
  partly: "Some of it was in scope within the period",
  tested: "All of it was in scope within the period",
};

export function coverageHtml(report: CoverageReport): string {
  const { verdict, inventory, generatedAt, maxAgeDays, totals, networks, accounts, caveats } = report;
  const since = new Date(Date.parse(generatedAt) - maxAgeDays * DAY).toISOString();
  const numbers = new Map(report.pentests.map(({ opId }, at) => [opId, at + 1]));
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Pentest coverage, ${dayOf(generatedAt)}</title>
<style>${STYLESHEET}</style>
</head>
<body>
<h1>Pentest coverage</h1>
<p class="soft">The networks of <code>${inventory}</code>, for the period from ${minuteOf(since)} to ${minuteOf(generatedAt)}. All times are in UTC.</p>
<p class="verdict">${verdict}.</p>
${alerts(report)}
<div class="totals">${COVERAGE_STATUSES.map(
    (status) =>
      html`<div class="${status}"><b>${totals[status].toLocaleString("en")}</b> <span class="status">${status}</span><small>${MEANINGS[status]}</small></div>`,
  )}</div>
<ul class="soft">${caveats.map((caveat) => html`<li>${caveat}</li>`)}</ul>
<h2>Networks, worst first</h2>
<p class="key soft"><span><i class="recent"></i>In scope within the period</span> <span><i class="old"></i>Only before it</span> <span><i class="none"></i>Never</span></p>
${table(
  [
    "Network",
    "Status",
    "In scope within the period",
    "Last in scope",
    "Still untested",
    "Templates that reach it",
  ],
  worstNetworksFirst(networks).map((row) => networkRow(row, numbers)),
)}
<h2>Pentests cited</h2>
${citedPentests(report)}
<h2>Accounts read</h2>
${accounts.map(
  (account) =>
    html`<h3>${nameAccount(account)}</h3><ul>${notesOn(account).map((note) => html`<li>${note}</li>`)}</ul>`,
)}
<p><small><br>Written by pulumi-pentest ${require("pulumi-pentest/package.json").version} from the service's own records.</small></p>
</body>
</html>`.markup;
}

function alerts({ failures, accounts }: CoverageReport): Markup[] {
  const alert = (headline: string, text: string): Markup =>
    html`<p class="alert"><b>${headline}</b> ${text}</p>`;
  const missing =
    "Its private ranges are missing below, and it may have tested a public range that is shown as untested.";
  return [
    ...failures.map(({ baseUrl, message }) => alert(`${baseUrl} was not read.`, `${missing} ${message}`)),
    ...accounts.flatMap(({ baseUrl, templatesUnseen }) =>
      templatesUnseen
        ? alert(`Templates of ${baseUrl} may be missing.`, `${templatesUnseen} No status depends on them.`)
        : [],
    ),
  ];
}

function networkRow(row: NetworkRow, numbers: Map<string, number>): Markup {
  const { range, label, status, lastTestedAt, untested, opIds, addresses } = row;
  const remarks = [printable(label, 300), accountOf(row)]
    .filter(Boolean)
    .map((text) => html`<small>${text}</small>`);
  const cited = some(
    opIds,
    (opId) => html`<a href="#pentest-${numbers.get(opId) ?? 0}">#${numbers.get(opId) ?? 0}</a> `,
  );
  const gaps =
    status === "partly"
      ? some(untested, (gap) => html`${rangeOf(gap)}<br>`)
      : status === "tested"
        ? "none"
        : "all";
  return html`<tr><th scope="row">${rangeOf(range)}${remarks}</th>
<td class="status ${status}">${status}</td>
<td class="share">${bar(row)}<small>${percentTested(row)} of ${sizeOf(addresses.total)}</small></td>
<td><span class="tight">${dayOf(lastTestedAt)}</span><small>${cited}</small></td>
<td>${gaps}</td><td class="words">${describeTemplates(row, MAX_LISTED)}</td></tr>
`;
}

/** The least gap still gets a sliver, so that only a network that is tested has a full bar. */
function bar({ addresses }: NetworkRow): Markup {
  const [total, recent, old] = [BigInt(addresses.total), BigInt(addresses.tested), BigInt(addresses.stale)];
  const parts = Object.entries({ recent, old, none: total - recent - old })
    .filter(([, size]) => size > 0n)
    .map(([kind, size]) => html`<i class="${kind}" style="flex:${Number((size * 1000n) / total)}"></i>`);
  return html`<div class="bar" aria-hidden="true">${parts}</div>`;
}

function citedPentests({ pentests, accounts }: CoverageReport): Markup {
  if (pentests.length === 0)
    return html`<p>No pentest that counts has had any of these networks in scope.</p>`;
  const rows = pentests.map((pentest, at) => {
    const account = accounts.length > 1 ? html`<small>${nameAccount(pentest)}</small>` : "";
    return html`<tr id="pentest-${at + 1}"><td>#${at + 1}</td><td class="words">${printable(pentest.name ?? "")}${account}</td>
<td class="tight">${minuteOf(pentest.testedAt)}</td><td>${pentest.hostsCount ?? ""}</td><td><code>${printable(pentest.opId)}</code></td></tr>
`;
  });
  return table(["No.", "Name", "Ended", "Hosts reached", "Id"], rows);
}

function table(headings: string[], rows: Markup[]): Markup {
  return html`<div class="scroll"><table>
<thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div>`;
}

function some(items: string[], show: (item: string) => Markup): Markup {
  const more = items.length - MAX_LISTED;
  return html`${items.slice(0, MAX_LISTED).map(show)}${more > 0 ? `and ${count(more, "more", "more")}` : ""}`;
}

/** IPv6 counts run to 39 digits. */
function sizeOf(total: string): Markup {
  if (total.length <= 10) return html`${count(BigInt(total), "address", "addresses")}`;
  const [digits = "", power = ""] = Number(total).toExponential(1).split("e+");
  return html`${digits} × 10<sup>${power}</sup> addresses`;
}

/** A range of IPv6 is wider than a column, and may break at its dash. */
function rangeOf(range: string): Markup {
  const [first = "", last] = range.split("-");
  return html`<code>${first}${last ? html`-<wbr>${last}` : ""}</code>`;
}

function minuteOf(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}
