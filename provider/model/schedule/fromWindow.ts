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
} from "../calendar";
import type { Parsed } from "../record";
import type { Cron } from "./cron";

/** Days of the week, as `formatDays` writes them, or one day of the month. */
export type StartOn = string | number;

export interface Translation {
  cron: Cron;
  /** A sentence on the part of the window that is not used, if there is one. */
  givenUp?: string;
}

/**
 * The cron lines that keep a pentest inside a window at each of the zone's offsets in the coming year.
 * There is no cancel line: a pentest that is unfinished at a close goes on at the next opening.
 */
export function cronFor(startOn: StartOn, window: Window, now: number): Parsed<Translation> {
  const offsets = [...new Set(seasonsIn(window.timeZone, comingYear(now)).map(({ offset }) => offset))];
  const [least, most] = [Math.min(...offsets), Math.max(...offsets)];
  const local = hoursOf(window);
  // In UTC, counted from the midnight that starts the date on which the window opens by local clocks.
  const open = Math.ceil((local.start - least) / HOUR) * HOUR;
  const close = Math.floor((local.end - most) / HOUR) * HOUR;
  if (close <= open) return { problems: [tooShort(formatTime(open + HOUR + most))] };

  const days = daysOf(window);
  const isWholeDays = local.end - local.start === DAY;
  const problems = [
    ...(isWholeDays ? unlessOneStretch(days) : unlessRange("window.days", days, open)),
    ...(typeof startOn === "number" ? dateProblems(startOn, days, open) : startProblems(startOn, days, open)),
  ];
  if (problems.length > 0) return { problems };

  const run =
    typeof startOn === "number"
      ? `0 ${hourOf(open)} ${startOn + daysAhead(open)} * *`
      : weekly(daysOf({ days: startOn }), open);
  // It never closes, but a change to the schedule can still leave a pentest paused.
  if (isWholeDays && days.length === 7)
    return { value: { cron: { run, resume: weekly(days, open) } }, problems };
  // Whole days are one stretch: a pause and a resume in the same hour would fire in an unknown order.
  const [first = [], last = []] = [-1, 1].map((step) =>
    days.filter((day) => !days.includes((day + step + 7) % 7)),
  );
  const cron = isWholeDays
    ? { run, pause: weekly(last, close), resume: weekly(first, open) }
    : { run, pause: weekly(EVERY_DAY, close), resume: weekly(days, open) };
  const isExact = least === most && close - open === local.end - local.start;
  const used = { start: open, end: close };
  const stretch = isWholeDays ? { first: first[0] ?? 0, last: last[0] ?? 0 } : undefined;
  return {
    value: isExact ? { cron } : { cron, givenUp: describeUse(window, used, offsets, stretch) },
    problems,
  };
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
  const range = [...new Set([Math.min(...numbers), Math.max(...numbers)])].join("-");
  return `0 ${hourOf(time)} * * ${days.length === 7 ? "*" : range}`;
}

/** The longest run of days that follow each other, within a week that begins on `weekStart`. */
function longestRun(days: readonly number[], weekStart: number): number[] {
  const runs: number[][] = [[]];
  for (const day of EVERY_DAY.map((ahead) => (weekStart + ahead) % 7)) {
    if (days.includes(day)) runs.at(-1)?.push(day);
    else runs.push([]);
  }
  return runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
}

function unlessRange(field: string, days: readonly number[], open: number): Problem[] {
  const nearest = longestRun(days, EVERY_DAY.find((day) => cronDay(day, open) === 0) ?? 0);
  const cause =
    "is not one range of days within Sunday to Saturday in UTC, which is all that the service's cron is known to take";
  return unlessAll(field, days, nearest, cause);
}

function unlessOneStretch(days: readonly number[]): Problem[] {
  const nearest = longestRun(days, EVERY_DAY.find((day) => !days.includes(day)) ?? 0);
  return unlessAll(
    "window.days",
    days,
    nearest,
    "has a gap, and a schedule has only one cron line to resume with",
  );
}

function unlessAll(field: string, days: readonly number[], nearest: number[], cause: string): Problem[] {
  if (nearest.length === days.length) return [];
  const rest = "give the other days a Schedule of their own";
  const exactFix = `The nearest is ${quote(formatDays(nearest))}: write that, and ${rest}.`;
  return [{ field, value: quote(formatDays(days)), cause, fix: `Keep one range, and ${rest}.`, exactFix }];
}

function startProblems(startOn: string, days: readonly number[], open: number): Problem[] {
  const starts = daysOf({ days: startOn });
  const closed = starts.filter((day) => !days.includes(day));
  if (closed.length === 0) return unlessRange("startOn", starts, open);
  const cause = "is not among the days on which the window opens";
  return [{ field: "startOn", value: quote(formatDays(closed)), cause, fix: "Start on one of window.days." }];
}

function dateProblems(date: number, days: readonly number[], open: number): Problem[] {
  const problem = { field: "startOn", value: String(date) };
  if (days.length < 7) {
    const cause = "falls on any day of the week, so it could launch while the window is closed";
    return [{ ...problem, cause, fix: "Start on a day of the week, or let the window open every day." }];
  }
  const inUtc = date + daysAhead(open);
  if (inUtc >= 1 && inUtc <= 28) return [];
  const cause = "opens on a day in UTC that does not have the same number in every month";
  const exactFix = `The nearest is ${date - daysAhead(open)}.`;
  return [{ ...problem, cause, fix: "Start on a day from 2 to 27.", exactFix }];
}

function tooShort(earliestClose: string): Problem {
  return {
    field: "window",
    cause: "holds no whole hour of UTC in every season, and the service's cron is in UTC and by the hour",
    fix: "Make it longer.",
    exactFix: `The nearest that does closes at "${earliestClose}".`,
  };
}

function describeUse(
  window: Window,
  used: Interval,
  offsets: number[],
  stretch: { first: number; last: number } | undefined,
): string {
  const clock = (time: number, day: number | undefined): string =>
    day === undefined ? formatTime(time) : `${dayName(day + daysAhead(time))} ${formatTime(time)}`;
  const seasons = offsets
    .toSorted((a, b) => a - b)
    .map((offset) => {
      const hours = `from ${clock(used.start + offset, stretch?.first)} to ${clock(used.end + offset, stretch?.last)}`;
      const name = `UTC${offset < 0 ? "-" : "+"}${formatTime(Math.abs(offset))}`;
      return offsets.length > 1 ? `${hours} while the clocks are at ${name}` : hours;
    });
  return `The service's cron is in UTC and by the hour, so of ${window.from}-${window.to} ${window.timeZone} this attacks only ${seasons.join(", and ")}.`;
}
