import { EVERY_DAY, parseDays } from "./days";
import { DAY, HOUR, type Interval, MINUTE, merge, overlap, shift, type TimeSet, WEEK } from "./intervals";
import { describeZone, whenClocksShow } from "./zone";

/** Hours of the week by a zone's clocks. */
export interface Window {
  /** The days on which it opens, such as "Mon-Fri". Left out, every day. */
  days?: string;
  /** "22:00". */
  from: string;
  /** A time before `from` is on the next day. */
  to: string;
  timeZone: string;
}

/** Whole days by a zone's clocks, both ends included. */
export interface DateRange {
  /** "2026-12-15". */
  from: string;
  to: string;
  timeZone: string;
}

/** The first Monday of 1970. */
const MONDAY = 4 * DAY;

export function daysOf({ days }: Pick<Window, "days">): readonly number[] {
  return days === undefined ? EVERY_DAY : (parseDays(days) ?? []);
}

/** When a window opens and closes, counted from the midnight before it opens. */
export function hoursOf({ from, to }: Pick<Window, "from" | "to">): Interval {
  const [start, end] = [sinceMidnight(from), sinceMidnight(to)];
  return { start, end: end > start ? end : end + DAY };
}

/** The instants of a range at which a window is open. */
export function openTimes(window: Window, range: Interval): TimeSet {
  const week = daysOf(window).flatMap((day) => shift([hoursOf(window)], day * DAY));
  return whenClocksShow(window.timeZone, range, (readings) => everyWeek(week, readings));
}

/** Repeats intervals that are counted from the start of Monday, and end within two weeks of it. */
function everyWeek(week: readonly Interval[], range: Interval): TimeSet {
  const all: Interval[] = [];
  const first = Math.floor((range.start - MONDAY) / WEEK - 1) * WEEK + MONDAY;
  for (let monday = first; monday < range.end; monday += WEEK) all.push(...shift(week, monday));
  return overlap(merge(all), [range]);
}

/** From the first instant of the first day to the last of the last. */
export function wholeDays({ from, to, timeZone }: DateRange): Interval {
  const days = { start: Date.parse(from), end: Date.parse(to) + DAY };
  const near = (midnight: number): TimeSet =>
    whenClocksShow(timeZone, { start: midnight - DAY, end: midnight + DAY }, () => [days]);
  return { start: near(days.start)[0]?.start ?? days.start, end: near(days.end).at(-1)?.end ?? days.end };
}

/** "Mon-Fri 22:00-05:00 Europe/Berlin". */
export function formatWindow({ days = "daily", from, to, timeZone }: Window): string {
  return `${days} ${from}-${to} ${describeZone(timeZone)}`;
}

/** "05:00", for a time counted from any midnight. */
export function formatTime(time: number): string {
  return new Date(time).toISOString().slice(11, 16);
}

function sinceMidnight(time: string): number {
  const [hours = 0, minutes = 0] = time.split(":").map(Number);
  return hours * HOUR + minutes * MINUTE;
}
