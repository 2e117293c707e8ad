/** Reads, writes and compares the service's cron lines. They are in UTC, and fire on the hour. */
import { DAY, HOUR, type Interval } from "../calendar";

export const ACTIONS = ["run", "pause", "resume", "cancel"] as const;

export type Action = (typeof ACTIONS)[number];

/** The actions that can start an attack. */
export const STARTS = ["run", "resume"] as const;

/** A schedule's cron lines. */
export type Cron = { [Name in Action]?: string };

/** When a line fires. Each list is sorted, and Sunday is 0. */
export interface CronLine {
  readonly hours: readonly number[];
  readonly dates: readonly number[];
  readonly months: readonly number[];
  readonly weekdays: readonly number[];
}

export const ALL_WEEKDAYS: readonly number[] = [0, 1, 2, 3, 4, 5, 6];

/** The library's names for the fields after the minute. */
const FIELDS = ["hour", "dayOfMonth", "month", "dayOfWeek"] as const;

/** A value, a range or a step. The library also knows L, # and a random H, which other crons do not. */
const USUAL_ITEM = /^(?:[*?]|(?:\d+|[a-z]{3})(?:-(?:\d+|[a-z]{3}))?)(?:\/\d+)?$/;

const linesRead = new Map<string, CronLine | undefined>();

/**
 * Reads a line in any usual spelling, since how the service gives it back is not known. The minute is
 * ignored, as the service forces it to 0. A line that crons disagree on gives `undefined`.
 */
export function readLine(text: string): CronLine | undefined {
  if (!linesRead.has(text)) linesRead.set(text, parseLine(text));
  return linesRead.get(text);
}

/** Those of the lines that are there and can be read. */
export function readLines(...texts: (string | undefined)[]): CronLine[] {
  return texts.flatMap((text) => readLine(text ?? "") ?? []);
}

function parseLine(text: string): CronLine | undefined {
  const fields = text.trim().toLowerCase().split(/\s+/);
  const [, hour = "", date = "", month = "", weekday = ""] = fields;
  // With both a date and a weekday, some crons fire on either and others only on both.
  if (fields.length !== 5 || [date, weekday].every((field) => !["*", "?"].includes(field))) return undefined;
  const hours = parseField("hour", hour);
  const dates = parseField("dayOfMonth", date);
  const months = parseField("month", month);
  const days = parseField("dayOfWeek", weekday.replace(/(?<!\bsun|\b0)-sun\b/g, "-7"));
  const weekdays = days && sorted(days.map((day) => day % 7));
  return hours && dates && months && weekdays && { hours, dates, months, weekdays };
}

/** The library gets one item of a list at a time, because it refuses items that overlap, and cron does not. */
function parseField(name: (typeof FIELDS)[number], text: string): number[] | undefined {
  const { CronExpressionParser }: typeof import("cron-parser") = require("cron-parser");
  const items = [...new Set(text.split(","))];
  if (!items.every((item) => USUAL_ITEM.test(item))) return undefined;
  try {
    const lines = items.map((item) => `0 ${FIELDS.map((other) => (other === name ? item : "*")).join(" ")}`);
    return sorted(lines.flatMap((line) => CronExpressionParser.parse(line).fields[name].values.map(Number)));
  } catch {
    return undefined;
  }
}

/** A line in the only spelling that we send: numbers, ranges, lists and `*`. */
export function formatLine({ hours, dates, months, weekdays }: CronLine): string {
  return `0 ${formatField(hours, 24)} ${formatField(dates, 31)} ${formatField(months, 12)} ${formatField(weekdays, 7)}`;
}

/** A line of any usual spelling, as `formatLine` writes it. */
export function plainLine(text: string): string | undefined {
  const line = readLine(text);
  return line && formatLine(line);
}

/**
 * "1-4", "0,6", or "*" for all the values that the field has.
 * @param leading the range that holds this value is written first
 */
export function formatField(values: readonly number[], all: number, leading = -1): string {
  if (values.length === all) return "*";
  const ranges = rangesOf(values);
  const first = Math.max(
    0,
    ranges.findIndex((range) => range.includes(leading)),
  );
  return [...ranges.slice(first), ...ranges.slice(0, first)]
    .map((range) => (range.length === 1 ? String(range[0]) : `${range[0]}-${range.at(-1)}`))
    .join(",");
}

/** Splits numbers into groups that follow each other without a gap: [[0], [5, 6]]. */
export function rangesOf(values: readonly number[]): number[][] {
  const ranges: number[][] = [];
  for (const value of sorted(values)) {
    if (ranges.at(-1)?.at(-1) === value - 1) ranges.at(-1)?.push(value);
    else ranges.push([value]);
  }
  return ranges;
}

/** Whether two lines fire at the same times. Lines that cannot be read must be spelt alike. */
export function sameLine(a = "", b = ""): boolean {
  return a === b || (plainLine(a) ?? a.trim()) === (plainLine(b) ?? b.trim());
}

/** The actions that one side lacks, or that fire at other times there. */
export function changedActions(a: Cron, b: Cron): Action[] {
  return ACTIONS.filter((action) => !sameLine(a[action], b[action]));
}

/** @param hour an instant on the hour */
export function firesAt(line: CronLine, hour: number): boolean {
  const time = new Date(hour);
  return line.hours.includes(time.getUTCHours()) && firesOn(line, time);
}

function firesOn({ dates, months, weekdays }: CronLine, day: Date): boolean {
  return (
    months.includes(day.getUTCMonth() + 1) &&
    weekdays.includes(day.getUTCDay()) &&
    dates.includes(day.getUTCDate())
  );
}

/** The instants of a range at which a line fires, in order. */
export function* firings(line: CronLine, range: Interval): Generator<number> {
  for (let midnight = Math.floor(range.start / DAY) * DAY; midnight < range.end; midnight += DAY) {
    if (!firesOn(line, new Date(midnight))) continue;
    for (const hour of line.hours) {
      const time = midnight + hour * HOUR;
      if (time >= range.start && time < range.end) yield time;
    }
  }
}

/** The first instant after `after`, and before `before`, at which any of the lines fires. */
export function nextFiring(lines: readonly CronLine[], after: number, before: number): number | undefined {
  let first: number | undefined;
  for (const line of lines)
    first = firings(line, { start: after + 1, end: first ?? before }).next().value ?? first;
  return first;
}

/**
 * Whether the times that the service lists for a line are firings of it, one after another. Our clock plays no
 * part, as the service's may differ. An empty list, or a line that cannot be read, contradicts nothing.
 */
export function firesAsListed(text: string, times: readonly number[]): boolean {
  const listed = sorted(times.map((time) => Math.floor(time / HOUR) * HOUR));
  const [line, start, last] = [readLine(text), listed[0], listed.at(-1)];
  if (line === undefined || start === undefined || last === undefined) return true;
  const expected = firings(line, { start, end: Math.min(last + 1, start + 40 * 366 * DAY) });
  return listed.every((time) => expected.next().value === time);
}

export function sorted(values: readonly number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
