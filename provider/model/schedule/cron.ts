import { DAY, HOUR, type Interval } from "../calendar";

export const ACTIONS = ["run", "pause", "resume", "cancel"] as const;

export type Action = (typeof ACTIONS)[number];

/** A schedule's cron lines, in UTC. */
export type Cron = { [Name in Action]?: string };

/** When a line fires. Each list is sorted, and Sunday is 0. */
export interface Line {
  hours: number[];
  dates: number[];
  months: number[];
  weekdays: number[];
}

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const ITEM = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/([1-9]\d*))?$/;

/**
 * Reads a line in any usual spelling, since how the service gives it back is not known. The minute is
 * ignored, as the service forces it to 0. A line that crons disagree on gives `undefined`.
 */
export function readLine(text: string): Line | undefined {
  const fields = text.trim().toLowerCase().split(/\s+/);
  const [, hour = "", date = "", month = "", weekday = ""] = fields;
  // With both, some crons fire on either and others only on both.
  if (fields.length !== 5 || [date, weekday].every((field) => !["*", "?"].includes(field))) return undefined;
  const hours = readField(hour, 0, 23);
  const dates = readField(date, 1, 31);
  const months = readField(month, 1, 12, MONTHS);
  const days = readField(weekday.replace(/(?<!\bsun|\b0)-sun\b/g, "-7"), 0, 7, WEEKDAYS);
  const weekdays = days && sorted(days.map((day) => day % 7));
  return hours && dates && months && weekdays && { hours, dates, months, weekdays };
}

/** Whether two lines fire at the same times. Lines that cannot be read must be spelt alike. */
export function sameLine(a: string | undefined, b: string | undefined): boolean {
  const key = (text = ""): string => JSON.stringify(readLine(text) ?? text.trim());
  return key(a) === key(b);
}

/** A line in the only spelling that we send: numbers, ranges, lists and `*`. */
export function plainLine(text: string): string | undefined {
  const line = readLine(text);
  if (line === undefined) return undefined;
  const { hours, dates, months, weekdays } = line;
  return `0 ${spellField(hours, 24)} ${spellField(dates, 31)} ${spellField(months, 12)} ${spellField(weekdays, 7)}`;
}

/** "1-4", "0,6", or "*" for all the values that the field has. */
export function spellField(values: readonly number[], all: number): string {
  if (values.length === all) return "*";
  return sorted(values)
    .filter((value) => !values.includes(value - 1))
    .map((first) => {
      let last = first;
      while (values.includes(last + 1)) last++;
      return last === first ? String(first) : `${first}-${last}`;
    })
    .join(",");
}

/** The actions that one side lacks, or that fire at other times there. */
export function changedActions(a: Cron, b: Cron): Action[] {
  return ACTIONS.filter((action) => !sameLine(a[action], b[action]));
}

/** The instants of a range at which a line fires, in order. */
export function* firings({ hours, dates, months, weekdays }: Line, range: Interval): Generator<number> {
  for (let midnight = Math.floor(range.start / DAY) * DAY; midnight < range.end; midnight += DAY) {
    const day = new Date(midnight);
    const isDue =
      weekdays.includes(day.getUTCDay()) &&
      dates.includes(day.getUTCDate()) &&
      months.includes(day.getUTCMonth() + 1);
    if (isDue)
      yield* hours.map((hour) => midnight + hour * HOUR).filter((at) => at >= range.start && at < range.end);
  }
}

/** The first instant after `after`, and before `before`, at which any of the lines fires. */
export function nextFiring(lines: readonly Line[], after: number, before: number): number | undefined {
  let first: number | undefined;
  for (const line of lines)
    first = firings(line, { start: after + 1, end: first ?? before }).next().value ?? first;
  return first;
}

/** Those of the lines that are there and can be read. */
export function readLines(...texts: (string | undefined)[]): Line[] {
  return texts.flatMap((text) => readLine(text ?? "") ?? []);
}

/**
 * Whether the times that the service lists for a line are firings of it, one after another. Our clock plays no
 * part, as the service's may differ. An empty list, or a line that cannot be read, contradicts nothing.
 */
export function firesAsListed(text: string, times: readonly number[]): boolean {
  const listed = sorted(times.map((time) => Math.floor(time / HOUR) * HOUR));
  const [line, start, last] = [readLine(text), listed[0], listed.at(-1)];
  if (line === undefined || start === undefined || last === undefined) return true;
  const ours = firings(line, { start, end: Math.min(last + 1, start + 40 * 366 * DAY) });
  return listed.every((time) => ours.next().value === time);
}

function readField(field: string, least: number, most: number, names: string[] = []): number[] | undefined {
  const numberOf = (word: string): number => {
    if (/^\d+$/.test(word)) return Number(word);
    return names.includes(word) ? names.indexOf(word) + least : Number.NaN;
  };
  const values: number[] = [];
  for (const item of field.split(",")) {
    const [whole, from, to, step] = ITEM.exec(item) ?? [];
    const first = from === undefined ? least : numberOf(from);
    const end = to ?? (step === undefined ? from : undefined);
    const last = end === undefined ? most : numberOf(end);
    if (whole === undefined || !(least <= first && first <= last && last <= most)) return undefined;
    for (let value = first; value <= last; value += Number(step ?? 1)) values.push(value);
  }
  return sorted(values);
}

function sorted(values: readonly number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
