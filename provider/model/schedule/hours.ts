import { comingYear, DAY, except, type Interval, MINUTE, merge, overlap, type TimeSet } from "../calendar";
import { type Cron, firings, readLine } from "./cron";

/** What decides when a schedule may attack. */
export interface Timetable {
  cron: Cron;
  /** Of its pinned form, in minutes. */
  maximumRunTime?: number;
}

export interface HoursChange {
  /** Within the coming year. */
  gained: TimeSet;
  lost: TimeSet;
  lostPause: boolean;
}

const YEAR = 366 * DAY;

/**
 * The instants of a range at which a schedule may attack: from each run or resume to the next pause or
 * cancel. Every doubt counts as an attack. So a stop in the same hour as a start stops nothing, a line
 * that cannot be read starts at any time or never stops, and each resume has the whole run time before it.
 */
export function attackTimes({ cron, maximumRunTime }: Timetable, range: Interval): TimeSet {
  const starters = [cron.run, cron.resume].flatMap((text) => (text === undefined ? [] : [readLine(text)]));
  if (starters.includes(undefined)) return [range];
  const stoppers = [cron.pause, cron.cancel].map((text) => readLine(text ?? ""));
  // What began before the range may still be running in it.
  const since = { start: range.start - YEAR, end: range.end };
  const [starts = [], stops = []] = [starters, stoppers].map((lines) =>
    lines.flatMap((line) => (line ? [...firings(line, since)] : [])).sort((a, b) => a - b),
  );
  const limit = maximumRunTime ? maximumRunTime * MINUTE : Number.POSITIVE_INFINITY;
  let next = 0;
  const attacks = starts.map((start) => {
    while ((stops[next] ?? range.end) <= start) next++;
    return { start, end: Math.min(stops[next] ?? range.end, start + limit) };
  });
  return overlap(merge(attacks), [range]);
}

export function compareHours(before: Timetable, after: Timetable, now: number): HoursChange {
  const [was, is] = [attackTimes(before, comingYear(now)), attackTimes(after, comingYear(now))];
  const lostPause = before.cron.pause !== undefined && after.cron.pause === undefined;
  return { gained: except(is, was), lost: except(was, is), lostPause };
}

/** The runs that are due within a range. There are none if the line cannot be read. */
export function runsIn({ run = "" }: Cron, range: Interval, most = Number.POSITIVE_INFINITY): number[] {
  const line = readLine(run);
  const runs: number[] = [];
  for (const run of line ? firings(line, range) : []) if (runs.push(run) >= most) break;
  return runs;
}
