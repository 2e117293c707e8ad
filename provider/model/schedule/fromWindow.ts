/** Turns `startOn` and a window by local clocks into the service's cron lines, which are in UTC and by the hour. */

import type { Problem } from "../../common/problem";
import { quote } from "../../common/text";
import {
  comingYear,
  DAY,
  dayName,
  daysOf,
  EVERY_DAY,
  formatDays,
  formatTime,
  HOUR,
  hoursOf,
  type Interval,
  seasonsIn,
  type Window,
  weekdayOf,
} from "../calendar";
import type { Parsed } from "../form/parse";
import { type Cron, formatField } from "./cron";
import { hourlyPause, longestLateStart, type OpenHours } from "./pause";

/** Days of the week, as `formatDays` writes them, one day of the month, or one date, such as "2027-01-12". */
export type StartOn = string | number;

export interface WindowLines {
  cron: Cron;
  /** The run's day may be one on which the window stays closed, so it launches paused, and a resume starts it. */
  startsPaused?: true;
  /** If it launches only once: when. */
  onceAt?: number;
  /** The most closed hours for which a pentest that its Runner starts late can attack, if that is more than one. */
  lateStartHours?: number;
  /** A part of the window is not used, as the lines are in UTC and by the hour. */
  isRounded?: true;
}

export interface CronOptions {
  /** The service confirms each line, so a line may hold a list, such as `0,6`. */
  allowsLists: boolean;
  /** The pause fires in every closed hour of the day, and not only at the close. */
  pauseHourly: boolean;
}

/**
 * The cron lines that keep a pentest inside a window at each of the zone's offsets in the coming year.
 * There is no cancel line: a pentest that is unfinished at a close goes on at the next opening.
 */
export function cronFor(
  startOn: StartOn,
  window: Window,
  now: number,
  options: CronOptions,
): Parsed<WindowLines> {
  const offsets = [...new Set(seasonsIn(window.timeZone, comingYear(now)).map(({ offset }) => offset))];
  const [least, most] = [Math.min(...offsets), Math.max(...offsets)];
  const local = hoursOf(window);
  // In UTC, counted from the midnight that starts the date on which the window opens by local clocks.
  const open = Math.ceil((local.start - least) / HOUR) * HOUR;
  const close = Math.floor((local.end - most) / HOUR) * HOUR;
  if (close <= open) return { problems: [tooShort(formatTime(open + HOUR + most))] };

  const days = daysOf(window);
  const isWholeDays = local.end - local.start === DAY;
  const isMonthly = typeof startOn === "number";
  const isOnce = isDate(startOn);
  const starts = isMonthly || isOnce ? [] : daysOf({ days: startOn });
  const problems = [
    ...(isMonthly ? dateProblems(startOn, open) : closedDayProblems(starts, days)),
    ...(isOnce ? closedDateProblems(startOn, days) : []),
    ...(options.allowsLists ? [] : listProblems(starts, days, open, isWholeDays)),
  ];
  if (problems.length > 0) return { problems };

  const once = isOnce ? { onceAt: Date.parse(startOn) + open } : undefined;
  const recurring = isMonthly ? `0 ${hourOf(open)} ${startOn + daysAhead(open)} * *` : weekly(starts, open);
  const run = once ? yearly(once.onceAt) : recurring;
  // It never closes, but a change to the schedule can still leave a pentest paused.
  if (isWholeDays && days.length === 7)
    return { value: { cron: { run, resume: weekly(days, open) }, ...once }, problems };
  // Whole days that follow each other are one stretch: a pause and a resume in one hour fire in an unknown order.
  const [first = [], last = []] = [-1, 1].map((step) =>
    days.filter((day) => !isWholeDays || !days.includes((day + step + 7) % 7)),
  );
  const hasClosedHours = close - open < DAY && first.length === days.length;
  const openHours = openHoursOf(first, last, { start: open, end: close });
  const atClose = hasClosedHours ? `0 ${hourOf(close)} * * *` : weekly(last, close);
  const pause = options.pauseHourly ? hourlyPause(openHours, options.allowsLists) : atClose;
  const value: WindowLines = { cron: { run, pause, resume: weekly(first, open) }, ...once };
  const lateStartHours = longestLateStart(openHours, pause);
  if (lateStartHours > 1) value.lateStartHours = lateStartHours;
  if (isMonthly && days.length < 7) value.startsPaused = true;
  if (least !== most || close - open !== local.end - local.start) value.isRounded = true;
  return { value, problems };
}

/** Whether a schedule with this `startOn` launches only once. */
export function isDate(startOn: unknown): startOn is `${number}-${string}` {
  return typeof startOn === "string" && /^\d{4}-/.test(startOn);
}

/** Cron has no year, so this is the nearest that a line comes to firing once. */
function yearly(time: number): string {
  const date = new Date(time);
  return `0 ${date.getUTCHours()} ${date.getUTCDate()} ${date.getUTCMonth() + 1} *`;
}

function daysAhead(time: number): number {
  return Math.floor(time / DAY);
}

function hourOf(time: number): number {
  return (time - daysAhead(time) * DAY) / HOUR;
}

/** The cron's number, from 0 for Sunday, of the day on which a time of a local day falls in UTC. */
function cronDay(day: number, time: number): number {
  return (day + 8 + daysAhead(time)) % 7;
}

function weekly(days: readonly number[], time: number): string {
  const numbers = days.map((day) => cronDay(day, time));
  return `0 ${hourOf(time)} * * ${formatField(numbers, 7)}`;
}

/**
 * The hours from each opening to its close.
 * @param first the local days on which a stretch opens
 * @param last those on which one has its last opening. Only whole days make a stretch of several.
 */
function openHoursOf(first: readonly number[], last: readonly number[], used: Interval): OpenHours {
  const open = new Array<boolean>(7 * 24).fill(false);
  for (const day of first) {
    const moreDays = Math.min(...last.map((end) => (end - day + 7) % 7));
    const start = cronDay(day, used.start) * 24 + hourOf(used.start);
    const hours = moreDays * 24 + (used.end - used.start) / HOUR;
    for (let hour = start; hour < start + hours; hour++) open[hour % open.length] = true;
  }
  return open;
}

/** The ranges of days that follow each other, within a week that begins on `weekStart`. The longest comes first. */
function dayRanges(days: readonly number[], weekStart: number): number[][] {
  const runs: number[][] = [[]];
  for (const day of EVERY_DAY.map((ahead) => (weekStart + ahead) % 7)) {
    if (days.includes(day)) runs.at(-1)?.push(day);
    else runs.push([]);
  }
  return runs.filter((run) => run.length > 0).sort((a, b) => b.length - a.length);
}

/** Refuses days that only a list could express. The advice names days that would be accepted together. */
function listProblems(
  starts: readonly number[],
  days: readonly number[],
  open: number,
  isWholeDays: boolean,
): Problem[] {
  const sundayInUtc = EVERY_DAY.find((day) => cronDay(day, open) === 0) ?? 0;
  const aClosedDay = EVERY_DAY.find((day) => !days.includes(day)) ?? 0;
  const ranges = dayRanges(days, isWholeDays ? aClosedDay : sundayInUtc);
  const range = ranges.find((run) => starts.some((day) => run.includes(day))) ?? ranges[0] ?? [];
  const kept = starts.filter((day) => range.includes(day));
  const [startRange = []] = dayRanges(kept, sundayInUtc);
  const isStartKept = startRange.length === starts.length || kept.length === 0;
  if (ranges.length === 1 && isStartKept) return [];

  const start = quote(formatDays(startRange));
  const [field, given, nearest] =
    ranges.length > 1
      ? ["window.days", days, `${quote(formatDays(range))}${isStartKept ? "" : `, with startOn ${start}`}`]
      : ["startOn", starts, start];
  return [
    {
      field,
      value: quote(formatDays(given)),
      cause: "needs a list of days in UTC, and this service cannot confirm how it reads a list",
      fix: "Keep one range of days, and schedule the others apart.",
      exactFix: `The nearest is ${nearest}: write that, and schedule the other days apart.`,
    },
  ];
}

function closedDayProblems(starts: readonly number[], days: readonly number[]): Problem[] {
  const closed = starts.filter((day) => !days.includes(day));
  if (closed.length === 0) return [];
  const cause = "is not among the days on which the window opens";
  return [{ field: "startOn", value: quote(formatDays(closed)), cause, fix: "Start on one of window.days." }];
}

function closedDateProblems(date: string, days: readonly number[]): Problem[] {
  if (days.includes(weekdayOf(date))) return [];
  const cause = `is a ${dayName(weekdayOf(date))}, and the window does not open on that day`;
  return [{ field: "startOn", value: quote(date), cause, fix: "Start on one of window.days." }];
}

function dateProblems(date: number, open: number): Problem[] {
  const inUtc = date + daysAhead(open);
  if (inUtc >= 1 && inUtc <= 28) return [];
  return [
    {
      field: "startOn",
      value: String(date),
      cause: "opens on a day in UTC that does not have the same number in every month",
      fix: "Start on a day from 2 to 27.",
      exactFix: `The nearest is ${date - daysAhead(open)}.`,
    },
  ];
}

function tooShort(earliestClose: string): Problem {
  return {
    field: "window",
    cause: "holds no whole hour of UTC in every season, and the service's cron is in UTC and by the hour",
    fix: "Make it longer.",
    exactFix: `The nearest that does closes at "${earliestClose}".`,
  };
}
