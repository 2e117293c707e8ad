import { comingYear, DAY, except, type Interval, MINUTE, merge, overlap, type TimeSet } from "../calendar";
import type { Form } from "../form/types";
import { type Cron, firings, readLine } from "./cron";

/** What decides when a schedule may attack. */
export interface Timetable {
  cron: Cron;
  /** Both are of the form that it launches. */
  maximumRunTime?: number;
  startPaused?: boolean;
  /** If it launches only once: when. Its run line would fire again a year later, but is deleted before then. */
  onceAt?: number;
}

export interface HoursChange {
  /** Within the coming year. */
  gained: TimeSet;
  lost: TimeSet;
  lostPause: boolean;
}

const YEAR = 366 * DAY;

export function timetableOf(cron: Cron, { maximumRunTime, startPaused }: Form = {}): Timetable {
  return { cron, maximumRunTime, startPaused };
}

/**
 * The instants of a range at which a schedule may attack: from each run or resume to the next pause or
 * cancel. Every doubt counts as an attack. So a stop in the same hour as a start stops nothing, a line
 * that cannot be read starts at any time or never stops, and each resume has the whole run time before it.
 * A run that launches paused leaves the start to the resume.
 */
export function attackTimes({ cron, maximumRunTime, startPaused }: Timetable, range: Interval): TimeSet {
  const texts = startPaused && cron.resume !== undefined ? [cron.resume] : [cron.run, cron.resume];
  const starters = texts.flatMap((text) => (text === undefined ? [] : [readLine(text)]));
  if (starters.includes(undefined)) return [range];
  const stoppers = [cron.pause, cron.cancel].flatMap((text) => readLine(text ?? "") ?? []);
  // What began before the range may still be running in it.
  const since = { start: range.start - YEAR, end: range.end };
  const starts = starters.flatMap((line) => (line ? [...firings(line, since)] : [])).sort((a, b) => a - b);
  const limit = maximumRunTime ? maximumRunTime * MINUTE : Number.POSITIVE_INFINITY;
  let stop = Number.NEGATIVE_INFINITY;
  const attacks = starts.map((start) => {
    if (stop <= start) {
      const later = { start: start + 1, end: range.end };
      stop = Math.min(range.end, ...stoppers.map((line) => firings(line, later).next().value ?? range.end));
    }
    return { start, end: Math.min(stop, start + limit) };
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
