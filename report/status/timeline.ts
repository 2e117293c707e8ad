/** The two pictures of the status page, over the same columns: each schedule's runs, and each severity's open weaknesses. */
import type { Grade } from "../../programme/pentests";
import type { ScheduleReport } from "../../programme/status/account";
import type { StatusReport } from "../../programme/status/status";
import { dayOf, minuteOf } from "../../programme/times";
import { SEVERITIES } from "../../programme/weaknesses/finding";
import { groupBy } from "../../provider/common/group";
import { count, printable } from "../../provider/common/text";
import { DAY, type Interval } from "../../provider/model/calendar";
import { html, type Markup } from "../formats/markup";

type Mark = Grade | "missed";

/** Each has a shape of its own, so that none depends on colour. */
const MARKS: Record<Mark, { sign: string; meaning: string }> = {
  good: { sign: "●", meaning: "good" },
  thin: { sign: "▽", meaning: "thin" },
  enumeration: { sign: "◇", meaning: "enumeration" },
  targeted: { sign: "◐", meaning: "targeted test" },
  failed: { sign: "✕", meaning: "failed" },
  missed: { sign: "○", meaning: "due, and not launched" },
  live: { sign: "►", meaning: "live" },
  processing: { sign: "…", meaning: "waiting for results" },
};

export const TIMELINE_STYLE = html`
.line { display: grid; grid-template-columns: 13rem minmax(0, 1fr); gap: 0 1rem; align-items: center; padding: .25rem 0; }
.line > :first-child { overflow-wrap: anywhere; }
.cells { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 2px; text-align: center; }
.run { border-bottom: 1px solid var(--line); break-inside: avoid; }
.run summary { display: grid; color: inherit; }
.run .cells > span { min-height: 1.5em; background: #f2f4f7; }
.run ul { margin-bottom: .6rem; font-size: .9em; overflow-wrap: anywhere; }
.dates { color: var(--soft); font-size: .8em; break-after: avoid; }
.dates span, .trend .cells b { display: flex; justify-content: center; white-space: nowrap; }
.mark { display: inline-block; font-style: normal; font-weight: 600; }
.mark sub { font-size: .7em; line-height: 0; }
.mark.thin { color: var(--warn); } .mark.failed, .mark.missed { color: var(--bad); } .mark.live { color: var(--info); }
.legend span { display: inline-block; margin-right: 1.2rem; }
.chart { break-inside: avoid; }
.trend { border-bottom: 1px solid var(--line); }
.trend .cells { align-items: end; }
.trend .cells b { font-size: .85em; font-weight: 400; }
.trend i { display: block; margin: 0 12%; background: #1c2430; forced-color-adjust: none; }
.trend.critical i { background: #7d1410; } .trend.high i { background: #d9541e; } .trend.medium i { background: #eeb04a; }
.trend.low i { background: #8fb0d8; } .trend.info i { background: #b8c0cc; }
@media print {
  .legend .hint, .run .id { display: none; }
  .line { grid-template-columns: 9rem minmax(0, 1fr); }
  .dates { font-size: 8.5pt; }
  .run ul { columns: 3; margin: 0 0 .3rem; padding: 0; list-style: none; color: var(--soft); font-size: 7.5pt; }
}
@media screen and (max-width: 50rem) {
  .line { grid-template-columns: minmax(0, 1fr); }
  .run .cells { font-size: .8em; }
  .dates .cells > :not(:nth-last-child(3n + 1)), .trend .cells > :not(:nth-last-child(3n + 1)) b { visibility: hidden; }
  .dates .cells > :last-child, .trend .cells > :last-child b { justify-content: flex-end; }
}
`;

const BAR_HEIGHT_REM = 2.5;
/** The dates are repeated, so that they are on every screen and page. */
const ROWS_UNDER_DATES = 8;

export function calendar({ schedules, trend }: StatusReport): Markup {
  const used = new Set<string>(schedules.flatMap((schedule) => marksOf(schedule).map(({ mark }) => mark)));
  const legend = Object.entries(MARKS)
    .filter(([mark]) => used.has(mark))
    .map(([mark, { sign, meaning }]) => html`<span><i class="mark ${mark}">${sign}</i> ${meaning}</span>`);
  const rows = schedules.map((schedule, at) => [
    at % ROWS_UNDER_DATES === 0 ? dates(trend) : "",
    calendarRow(schedule, trend),
  ]);
  return html`<p class="legend soft">${legend}<span class="hint">Open a row to list its runs.</span></p>
${rows}`;
}

/** Each severity has a scale of its own, so that a few criticals show beside thousands of lows. */
export function trendChart({ trend }: StatusReport): Markup {
  const rows = SEVERITIES.flatMap((severity) => {
    const amounts = trend.map(({ counts }) => counts[severity]);
    const highest = Math.max(...amounts);
    if (highest === 0) return [];
    const bars = amounts.map((amount) => {
      const height = ((amount / highest) * BAR_HEIGHT_REM).toFixed(2);
      return html`<span><b>${amount.toLocaleString("en")}</b><i style="height:${height}rem"></i></span>`;
    });
    const [first, last] = [amounts[0], amounts.at(-1)].map((amount = 0) => amount.toLocaleString("en"));
    return html`<div class="line trend ${severity}"><span><b>${severity}</b> from ${first ?? ""} to ${last ?? ""}</span><span class="cells">${bars}</span></div>`;
  });
  return html`<div class="chart"><p class="soft">Open by each date, accepted or not. Each severity has its own scale.</p>
${rows}${dates(trend)}</div>`;
}

function dates(columns: readonly Interval[]): Markup {
  const isLong = columns.every(({ start, end }) => end - start >= 31 * DAY);
  const cells = columns
    .map(({ end }) => dayOf(end - 1))
    .map((day) => html`<span>${isLong ? day.slice(0, 7) : day.slice(5)}</span>`);
  return html`<div class="line dates"><div>Up to (${isLong ? "year-month" : "month-day"})</div><div class="cells">${cells}</div></div>`;
}

/** Newest first. */
function marksOf({ runs, missed }: ScheduleReport): { at: number; mark: Mark; about: Markup }[] {
  return [
    ...runs.map(({ createdAt, grade, hostCounts, pentest: { opId, hostsCount } }) => {
      const hosts =
        hostsCount === undefined || grade === "live" ? "" : `, ${count(hostCounts.reached, "host")}`;
      return {
        at: createdAt,
        mark: grade,
        about: html`${hosts} <span class="id">(${printable(opId)})</span>`,
      };
    }),
    ...missed.map((at) => ({ at, mark: "missed" as const, about: html`` })),
  ].sort((a, b) => b.at - a.at);
}

function calendarRow(schedule: ScheduleReport, columns: readonly Interval[]): Markup {
  const { label, health, unhealthy, nextRunAt } = schedule;
  const marks = marksOf(schedule);
  const cells = columns.map(({ start, end }) => {
    const kinds = groupBy(marks.filter(({ at }) => at >= start && at < end).reverse(), ({ mark }) => mark);
    const signs = Array.from(kinds, ([mark, { length }]) => {
      const { sign, meaning } = MARKS[mark];
      return html`<i class="mark ${mark}" title="${meaning}">${sign}${length > 1 ? html`<sub>${length}</sub>` : ""}</i>`;
    });
    return html`<span>${signs}</span>`;
  });
  const lines = [
    ...(nextRunAt === undefined ? [] : [`${minuteOf(nextRunAt)}: the next run`]),
    ...marks.map(({ at, mark, about }) => html`${minuteOf(at)}: ${MARKS[mark].meaning}${about}`),
    ...(marks.length === 0 ? ["No run in the period"] : []),
  ];
  return html`<details class="run"><summary class="line"><span><bdi>${label}</bdi> <span class="${unhealthy ? "bad" : "soft"}">${health}</span></span><span class="cells">${cells}</span></summary>
<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul></details>
`;
}
