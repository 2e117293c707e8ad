/** The report as one page, with every weakness. */
import { type Phrase, verbatim, withoutSlots } from "../../../provider/common/phrase";
import { printable } from "../../../provider/common/text";
import type { Finding } from "../../gate/model";
import { type Content, html, type Markup } from "../../render/markup";
import { folded, isolated, navigation, page, type TableRow, table } from "../../render/page";
import { dayOf } from "../model/times";
import { type Assignment, type OpenWeakness, type StatusReport, standingOf } from "../report";
import { calendar, chart, TIMELINE_STYLE } from "./timeline";
import {
  type Alike,
  adviceFor,
  describeAge,
  describeBreach,
  describeHealthy,
  describePeriod,
  detailsOf,
  goneLists,
  needsAttention,
  notesOf,
  ownerLists,
  placesOf,
} from "./words";

/** The others open with a click. */
const PLACES_SHOWN = 4;

const STYLE = html`${TIMELINE_STYLE}
.schedules tbody th { width: 18%; }
.schedules td { width: 41%; }
.weaknesses { table-layout: fixed; }
.weaknesses thead th:nth-child(2) { width: 8.5em; }
.weaknesses thead th:first-child { width: 36%; }
h3 { margin-top: 1.6em; font-size: 1.1em; }
h3 span { font-weight: 400; }
@media screen and (max-width: 60rem) {
  .schedules tbody th, .schedules td { width: auto; }
  td { grid-template-columns: 5em minmax(0, 1fr); }
}
`;

const CLASSES = { overdue: "bad", new: "warn", worse: "warn", known: "", accepted: "soft" };

export function statusHtml(report: StatusReport): string {
  const { outcome, verdict, failures, schedules, breaches, weaknesses, gone, at } = report;
  const notes = notesOf(report);
  const hasHistory = schedules.some((schedule) => schedule.weaknesses.history.length > 0);
  const sections: { id: string; title: string; body: Content | false }[] = [
    { id: "schedules", title: "Schedules", body: schedules.length > 0 && health(report) },
    { id: "rules", title: "Broken rules", body: breaches.length > 0 && brokenRules(report) },
    { id: "runs", title: "Runs", body: schedules.length > 0 && calendar(report) },
    { id: "open", title: "Open weaknesses", body: hasHistory && chart(report) },
    { id: "owners", title: "To fix", body: weaknesses.length > 0 && toFix(report) },
    { id: "gone", title: "Gone", body: gone.length > 0 && noLongerSeen(report) },
    {
      id: "notes",
      title: "Notes",
      body: notes.length > 0 && html`<ul>${notes.map((note) => html`<li>${show(note)}</li>`)}</ul>`,
    },
  ].filter(({ body }) => body !== false);
  const colour = { passed: "good", failed: "bad", incomplete: "bad", unsure: "warn" }[outcome];
  return page({
    title: `Pentest status, ${dayOf(at)}${outcome === "incomplete" ? " (incomplete)" : ""}`,
    style: STYLE,
    body: html`<h1>Pentest status</h1>
<p class="soft">${show(describePeriod(report))}</p>
<p class="verdict ${colour}">${verdict}.</p>
${failures.map(({ baseUrl, message }) => html`<p class="alert"><b>Not read, at ${baseUrl}.</b> ${show(verbatim(message))}</p>`)}
${navigation(sections.map(({ id, title }) => [id, title]))}
${sections.map(
  ({ id, title, body }) => html`<h2 id="${id}">${title}</h2>
${body || ""}
`,
)}`,
  });
}

function show(phrase: Phrase, theirs = isolated): Content {
  return withoutSlots(phrase).map((part) =>
    typeof part === "string" ? part : theirs(printable(part.theirs, part.limit)),
  );
}

function asCode(text: string): Markup {
  return html`<code>${isolated(text)}</code>`;
}

function health({ schedules }: StatusReport): Markup {
  const rows = schedules.filter(needsAttention).map((schedule) => ({
    cells: [
      html`<b>${isolated(schedule.label)}</b> <b class="${schedule.unhealthy ? "bad" : "warn"}">${schedule.health}</b>`,
      ...adviceFor(schedule).map((phrase) => show(phrase, asCode)),
    ],
  }));
  const healthy = describeHealthy(schedules);
  return html`${rows.length > 0 ? table(["Schedule", "Evidence", "Next step"], rows, "schedules") : ""}<p class="good">${show(healthy)}</p>`;
}

function brokenRules({ breaches }: StatusReport): Markup {
  const rows = breaches.map((breach) => {
    const [pentest, reason] = describeBreach(breach);
    return { cells: [show(pentest), html`<b class="bad">${breach.rule}</b>`, show(reason)] };
  });
  return table(["Pentest", "Rule", "How"], rows);
}

function toFix(report: StatusReport): Content {
  const row = (group: Alike<OpenWeakness>): TableRow => {
    const standing = standingOf(group[0]);
    const details = detailsOf(group, standing !== "accepted").map(
      (line) => html`<small>${show(line)}</small>`,
    );
    return {
      cells: [
        [nameOf(group), details],
        html`<b class="${CLASSES[standing]}">${standing}</b> ${group[0].severity}`,
        whereOf(group),
        show(describeAge(group, report.at)),
      ],
    };
  };
  const owners = ownerLists(report);
  const index = owners.map(
    ({ title, totals }, at) => html`<li><a href="#owner-${at + 1}">${show(title)}</a> (${totals})</li>`,
  );
  return [
    owners.length > 1 ? html`<ul>${index}</ul>` : "",
    owners.map(
      (
        { title, totals, items },
        at,
      ) => html`<h3 id="owner-${at + 1}">${show(title)} <span>(${totals})</span></h3>
${table(["Weakness", "Standing", "Where", "Age"], items.map(row), "weaknesses")}`,
    ),
  ];
}

function noLongerSeen(report: StatusReport): Content {
  return goneLists(report).map(({ title, items }) => {
    const rows = items.map((group) => {
      const owners = [...new Set(group.flatMap(({ owner }) => owner ?? []))].join(", ");
      return { cells: [nameOf(group), group[0].severity, whereOf(group), owners && isolated(owners)] };
    });
    return html`<h3>${title}</h3>
${table(["Weakness", "Severity", "Where", report.hasInventory ? "Owner" : ""], rows, "weaknesses")}`;
  });
}

function nameOf([{ name, vulnId, link }]: Alike<Finding>): Markup {
  const shown = isolated(printable(name));
  const id = vulnId ? html` <span class="soft">${isolated(printable(vulnId))}</span>` : "";
  return html`<b>${link ? html`<a href="${link}" rel="noreferrer">${shown}</a>` : shown}</b>${id}`;
}

function whereOf(group: Alike<Finding & Assignment>): Markup {
  const lines = placesOf(group).flatMap(({ label, places }) => {
    const [first = "", ...others] = places.map((place) => html`<div>${isolated(printable(place))}</div>`);
    return [html`<small>${isolated(label)}</small>${first}`, ...others];
  });
  return folded(lines, PLACES_SHOWN);
}
