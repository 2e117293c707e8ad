import {
  comingYear,
  DAY,
  dayName,
  EVERY_DAY,
  formatLocalTime,
  HOUR,
  overlap,
  type Season,
  seasonsIn,
  shift,
  type TimeSet,
} from "../calendar";
import type { Cron } from "./cron";
import { attackTimes, runsIn, type Timetable } from "./hours";

/** The next three runs, such as "Mon 2026-12-28 22:00". */
export function nextRuns(cron: Cron, timeZone: string, now: number): string[] {
  const years = { start: now, end: now + 16 * 366 * DAY };
  return runsIn(cron, years, 3).map((run) => formatLocalTime(run, timeZone));
}

/** Lines for a fixed-width font: the hours of the local week in which a schedule may attack in the coming year. */
export function weekGrid(timetable: Timetable, timeZone: string, now: number): string[] {
  const year = comingYear(now);
  const seasons = seasonsIn(timeZone, year);
  const attacked = byHourOfWeek(attackTimes(timetable, year), seasons);
  const all = byHourOfWeek([year], seasons);
  const marks = attacked.map((time, hour) => (time === 0 ? "." : time === all[hour] ? "#" : "+")).join("");
  return [
    "    0     6     12    18",
    ...EVERY_DAY.map((day) => `${dayName(day)} ${marks.slice(day * 24, day * 24 + 24)}`),
    `# may attack${marks.includes("+") ? ", + in some weeks or part of the hour" : ""}, by the schedule's own clocks`,
  ];
}

/** How much of a set falls in each hour of the local week, from the start of Monday. */
function byHourOfWeek(times: TimeSet, seasons: Season[]): number[] {
  const totals = new Array<number>(7 * 24).fill(0);
  for (const { start, end } of seasons.flatMap((season) => shift(overlap(times, [season]), season.offset))) {
    for (let hour = Math.floor(start / HOUR); hour * HOUR < end; hour++) {
      // 1970 began on a Thursday.
      const cell = (hour + 3 * 24) % totals.length;
      totals[cell] = (totals[cell] ?? 0) + Math.min(end, (hour + 1) * HOUR) - Math.max(start, hour * HOUR);
    }
  }
  return totals;
}
