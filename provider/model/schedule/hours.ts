/** When a schedule may attack, how that differs between two timetables, and whether the guardrail windows allow it. */
import { count } from "../../common/text";
import {
  comingYear,
  DAY,
  except,
  formatInstant,
  HOUR,
  type Interval,
  lengthOf,
  MINUTE,
  merge,
  overlap,
  type TimeSet,
  WEEK,
} from "../calendar";
import { hasPath } from "../form/partial";
import { hidesReach } from "../form/reach";
import type { Form, PartialForm } from "../form/types";
import { allowedTimes, type Breach, type Rules } from "../guardrails";
import { windowsOf } from "../guardrails/windows";
import { type Cron, firings, nextFiring, readLine, readLines } from "./cron";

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
  /** It may attack for longer than before: in its fullest week, or over the year. */
  isLonger: boolean;
}

const YEAR = 366 * DAY;

export function timetableOf(
  cron: Cron,
  { maximumRunTime, startPaused }: Form = {},
  onceAt?: number,
): Timetable {
  return { cron, maximumRunTime, startPaused, onceAt };
}

/**
 * The instants of a range at which a schedule may attack: from each run or resume to the next pause or
 * cancel. A run that launches paused does not attack until the resume. Where there is doubt, it assumes the most:
 * - A pause in the same hour as a start does not stop it.
 * - A run or resume line that cannot be read fires at any time, and such a pause or cancel line never fires.
 * - After each resume, the pentest may still have its whole run time left.
 */
export function attackTimes({ cron, maximumRunTime, startPaused }: Timetable, range: Interval): TimeSet {
  const texts = startPaused && cron.resume !== undefined ? [cron.resume] : [cron.run, cron.resume];
  const starters = texts.flatMap((text) => (text === undefined ? [] : [readLine(text)]));
  if (starters.includes(undefined)) return [range];
  const stoppers = readLines(cron.pause, cron.cancel);
  // What began before the range may still be running in it.
  const since = { start: range.start - YEAR, end: range.end };
  const starts = starters.flatMap((line) => (line ? [...firings(line, since)] : [])).sort((a, b) => a - b);
  const limit = maximumRunTime ? maximumRunTime * MINUTE : Number.POSITIVE_INFINITY;
  let stop = Number.NEGATIVE_INFINITY;
  const attacks = starts.map((start) => {
    if (stop <= start) stop = nextFiring(stoppers, start, range.end) ?? range.end;
    return { start, end: Math.min(stop, start + limit) };
  });
  return overlap(merge(attacks), [range]);
}

export function compareHours(before: Timetable, after: Timetable, now: number): HoursChange {
  const [was, is] = [attackTimes(before, comingYear(now)), attackTimes(after, comingYear(now))];
  const lostPause = before.cron.pause !== undefined && after.cron.pause === undefined;
  const [weeksBefore, weeksAfter] = [weeklyTotals(was, now), weeklyTotals(is, now)];
  const sum = (totals: number[]): number => totals.reduce((total, time) => total + time, 0);
  const isLonger = Math.max(...weeksAfter) > Math.max(...weeksBefore) || sum(weeksAfter) > sum(weeksBefore);
  return { gained: except(is, was), lost: except(was, is), lostPause, isLonger };
}

function weeklyTotals(times: TimeSet, now: number): number[] {
  return Array.from({ length: 52 }, (_, week) =>
    lengthOf(overlap([{ start: now + week * WEEK, end: now + (week + 1) * WEEK }], times)),
  );
}

/** The runs that are due within a range. There are none if the line cannot be read. */
export function runsIn({ run = "" }: Cron, range: Interval, most = Number.POSITIVE_INFINITY): number[] {
  const line = readLine(run);
  const runs: number[] = [];
  for (const run of line ? firings(line, range) : []) if (runs.push(run) >= most) break;
  return runs;
}

/** Checks each hour of the coming year against the guardrail windows. A pin with an unknown reach or run time is skipped. */
export function windowBreaches(rules: Rules, cron: Cron, pin: PartialForm, now: number): Breach[] {
  const [window] = rules.windows ?? [];
  if (window === undefined || hidesReach(pin) || hasPath(pin.unknown, "maximumRunTime")) return [];
  const year = comingYear(now);
  const attacks = attackTimes(timetableOf(cron, pin.form), year);
  const outside = except(attacks, allowedTimes(rules, pin.form, year));
  const [first] = outside;
  if (first === undefined) return [];
  const hours = count(Math.ceil(lengthOf(outside) / HOUR), "hour");
  const when = formatInstant(first.start, window.timeZone);
  return [
    {
      rule: "windows",
      field: "pentest:guardrails.windows",
      cause: `this schedule may attack outside the guardrail windows in ${hours} of the coming year, first at ${when}`,
      fix: "Give it a window inside them, or have the guardrail's owner allow those hours.",
    },
  ];
}

/** Whether some guardrail window governs each address that a pin can attack. */
export function isGovernedByWindows(rules: Rules, pin: PartialForm): boolean {
  return !hidesReach(pin) && windowsOf(rules, pin.form).every((windows) => windows.length > 0);
}
