/** The two pictures of the HTML, over the same columns: each schedule's runs, and the open weaknesses. */
import { groupBy } from "../../../provider/common/group";
import { count, printable } from "../../../provider/common/text";
import { DAY, type Interval } from "../../../provider/model/calendar";
import { SEVERITIES, type Severity } from "../../gate/model";
import { html, type Markup } from "../../render/markup";
import type { Outcome } from "../model/runs";
import { dayOf, minuteOf } from "../model/times";
import type { ReportedSchedule, StatusReport } from "../report";

type Mark = Outcome | "missed";

/** So a quarter has a column for each week, and any period fits a phone. */
const MAX_COLUMNS = 13;

/** Each has a shape of its own, so that none depends on colour. */
const MARKS: Record<Mark, { sign: string; meaning: string }> = {
  good: { sign: "●", meaning: "good" },
  thin: { sign: "▽", meaning: "thin" },
  failed: { sign: "✕", meaning: "failed" },
  missed: { sign: "○", meaning: "due, and not launched" },
  live: { sign: "►", meaning: "live" },
  processing: { sign: "…", meaning: "waiting for results" },
};

export const TIMELINE_STYLE = html`
.line { display: grid; grid-template-columns: 13rem 1fr; gap: 0 1rem; align-items: center; padding: .25rem 0; }
.line > :first-child { overflow-wrap: anywhere; }
.cells { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 2px; text-align: center; }
.run { border-bottom: 1px solid var(--line); break-inside: avoid; }
.run summary { display: grid; color: inherit; }
.run .cells > span { min-height: 1.5em; background: #f2f4f7; }
.run ul { margin-bottom: .6rem; font-size: .9em; overflow-wrap: anywhere; }
.dates { color: var(--soft); font-size: .8em; }
.dates span { white-space: nowrap; }
.mark { font-style: normal; font-weight: 600; }
.mark.thin { color: var(--warn); } .mark.failed, .mark.missed { color: var(--bad); } .mark.live { color: var(--info); }
.legend span { display: inline-block; margin-right: 1.2rem; }
.chart { break-inside: avoid; }
.chart .cells { align-items: end; }
.chart [role=img] { font-size: .9em; white-space: nowrap; }
.runs { break-inside: avoid; }
.block { display: block; box-sizing: border-box; min-height: 2px; margin: 0 12%; border-top: 1px solid #fff; forced-color-adjust: none; }
.legend .block { display: inline-block; width: 1.2rem; height: .8rem; margin: 0 .35rem 0 0; }
.block.unknown { background: #1c2430; } .block.critical { background: #7d1410; } .block.high { background: #d9541e; }
.block.medium { background: #eeb04a; } .block.low { background: #b9cde6; } .block.info { background: #dde2e9; }
@media print { .legend .hint { display: none; } .run:not([open])::details-content { content-visibility: hidden; } .line { grid-template-columns: 9rem 1fr; } .dates { font-size: 8.5pt; } }
@media screen and (max-width: 50rem) {
  .line { grid-template-columns: 1fr; }
  .chart [role=img] { font-size: .72em; }
  .dates span:nth-last-child(even) { visibility: hidden; }
  .dates span { display: flex; justify-content: center; }
}
`;

const CHART_HEIGHT_REM = 9;
/** The dates are repeated, so that they are on every screen and page. */
const ROWS_UNDER_DATES = 12;

export function calendar(report: StatusReport): Markup {
  const columns = columnsOf(report);
  const used = new Set(report.schedules.flatMap((schedule) => marksOf(schedule).map(({ mark }) => mark)));
  const legend = Object.entries(MARKS)
    .filter(([mark]) => used.has(mark as Mark))
    .map(([mark, { sign, meaning }]) => html`<span><i class="mark ${mark}">${sign}</i> ${meaning}</span>`);
  const rows = report.schedules.map((schedule) => calendarRow(schedule, columns));
  const blocks = groupBy(rows.entries(), ([index]) => Math.floor(index / ROWS_UNDER_DATES)).values();
  return html`<p class="legend soft">${legend}<span class="hint">Open a row to list its runs.</span></p>
${Array.from(blocks, (block) => html`<div class="runs">${dates(columns)}${block.map(([, row]) => row)}</div>`)}`;
}

/** Each column is the sum of every schedule's last good run by then. */
export function chart(report: StatusReport): Markup {
  const columns = columnsOf(report);
  const bars = columns.map(({ end }) => {
    const runs = report.schedules.flatMap(
      ({ weaknesses }) => weaknesses.history.find(({ endedAt }) => endedAt < end) ?? [],
    );
    const sumOf = (severity: Severity): number =>
      runs.reduce((sum, { counts }) => sum + (counts[severity] ?? 0), 0);
    const parts = SEVERITIES.map((severity) => ({ severity, amount: sumOf(severity) })).filter(
      ({ amount }) => amount > 0,
    );
    return {
      end,
      parts,
      total: parts.reduce((sum, { amount }) => sum + amount, 0),
      isKnown: runs.length > 0,
    };
  });
  const highest = Math.max(1, ...bars.map(({ total }) => total));
  const shown = SEVERITIES.filter((severity) =>
    bars.some(({ parts }) => parts.some((part) => part.severity === severity)),
  );
  const cells = bars.map(({ end, parts, total, isKnown }) => {
    const amounts = parts.map(({ severity, amount }) => count(amount, severity, severity)).join(", ");
    const words = `${dayOf(end - 1)}: ${isKnown ? amounts || "none" : "no good run yet"}`;
    const blocks = parts.map(({ severity, amount }) => {
      const height = ((amount / highest) * CHART_HEIGHT_REM).toFixed(2);
      return html`<i class="block ${severity}" style="height:${height}rem"></i>`;
    });
    const label = isKnown ? total.toLocaleString("en", { notation: "compact" }) : "–";
    return html`<span role="img" aria-label="${words}" title="${words}">${label}${blocks}</span>`;
  });
  return html`<div class="chart">
<p class="legend soft">${shown.map((severity) => html`<span><i class="block ${severity}"></i>${severity}</span>`)}</p>
<div class="line"><small>In each schedule's last good run by then, accepted or not</small><div class="cells">${cells}</div></div>
${dates(columns)}</div>`;
}

/** Equal numbers of days that end with the period. The first takes what is left over, so that it is never short of a run. */
function columnsOf({ since, at }: StatusReport): Interval[] {
  const days = Math.max(Math.ceil((at - since) / DAY), 1);
  const step = Math.ceil(days / MAX_COLUMNS) * DAY;
  const amount = Math.floor((days * DAY) / step);
  return Array.from({ length: amount }, (_, index) => {
    const end = at + 1 - (amount - 1 - index) * step;
    return { start: index === 0 ? since : end - step, end };
  });
}

function dates(columns: Interval[]): Markup {
  const isLong = columns.every(({ start, end }) => end - start >= 31 * DAY);
  const cells = columns
    .map(({ end }) => dayOf(end - 1))
    .map((day) => html`<span>${isLong ? day.slice(0, 7) : day.slice(5)}</span>`);
  return html`<div class="line dates"><div>Up to (${isLong ? "year-month" : "month-day"})</div><div class="cells">${cells}</div></div>`;
}

/** Newest first. */
function marksOf({ runs, missed }: ReportedSchedule): { at: number; mark: Mark; about: string }[] {
  return [
    ...runs.map(({ createdAt, outcome, pentest: { opId, hostsCount, weaknessesCount = 0 } }) => {
      const found =
        hostsCount === undefined || outcome === "live"
          ? ""
          : `, ${count(hostsCount, "host")}, ${count(weaknessesCount, "weakness", "weaknesses")}`;
      return { at: createdAt, mark: outcome, about: `${found} (${printable(opId)})` };
    }),
    ...missed.map((at) => ({ at, mark: "missed" as const, about: "" })),
  ].sort((a, b) => b.at - a.at);
}

function calendarRow(schedule: ReportedSchedule, columns: Interval[]): Markup {
  const { label, health, unhealthy, nextRunAt } = schedule;
  const marks = marksOf(schedule);
  const cells = columns.map(({ start, end }) => {
    const kinds = groupBy(marks.filter(({ at }) => at >= start && at < end).reverse(), ({ mark }) => mark);
    const signs = Array.from(kinds, ([mark, { length }]) => {
      const { sign, meaning } = MARKS[mark];
      return html`<i class="mark ${mark}" title="${meaning}">${length > 2 ? `${sign}${length}` : sign.repeat(length)}</i> `;
    });
    return html`<span>${signs}</span>`;
  });
  const lines = [
    ...(nextRunAt === undefined ? [] : [`${minuteOf(nextRunAt)}: the next run`]),
    ...marks.map(({ at, mark, about }) => `${minuteOf(at)}: ${MARKS[mark].meaning}${about}`),
    ...(marks.length === 0 ? ["No run in the period"] : []),
  ];
  return html`<details class="run"><summary class="line"><span><bdi>${label}</bdi> <span class="${unhealthy ? "bad" : "soft"}">${health}</span></span><span class="cells">${cells}</span></summary>
<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul></details>
`;
}
