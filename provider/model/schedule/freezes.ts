/**
 * Changes a schedule's lines so that the service itself skips every known freeze, and no job has to run before one.
 *
 * The run and the resume normally get only the months in which they would not meet a freeze. That also loses the rest
 * of such a month. So when a firing there is near, the line lists that month's clear dates instead, and a later `up`
 * moves it on. If that `up` never comes, the schedule launches less, and never in a freeze.
 */
import {
  comingYear,
  DAY,
  HOUR,
  type Interval,
  intersects,
  MINUTE,
  merge,
  type TimeSet,
  WEEK,
  wholeDays,
} from "../calendar";
import type { Freeze } from "../guardrails";
import {
  ALL_WEEKDAYS,
  type Cron,
  type CronLine,
  firesAt,
  firings,
  formatLine,
  nextFiring,
  rangesOf,
  readLine,
  readLines,
  STARTS,
  sameLine,
  sorted,
} from "./cron";
import type { Timetable } from "./hours";

/** No run starts this soon before a freeze, since its Runner may start the pentest late. */
export const FREEZE_LEAD = 48 * HOUR;

/** A line holds the firings that are due this soon, if it can. It is over a week, so a weekly run is always among them. */
const LOOK_AHEAD = 8 * DAY;

/**
 * Cron has no year, so listed dates come round again, on other weekdays. That is tolerated if it is at least this far
 * off, so a line need not be written again each time that one of this month's dates has passed.
 */
const REPEAT_TOLERANCE = 330 * DAY;

/** A freeze with the 48 hours before it. Freezes that lie close together make one, and `freeze` is the first. */
export interface FreezePeriod extends Interval {
  freeze: Freeze;
}

/** The period that holds now, or else the next. */
export function nextFreezePeriod(freezes: readonly Freeze[], now: number): FreezePeriod | undefined {
  const coming = freezes
    .map((freeze) => ({ freeze, ...withLead(freeze) }))
    .filter(({ end }) => end > now)
    .sort((a, b) => a.start - b.start);
  const [first] = coming;
  return first && { ...first, ...merge(coming)[0] };
}

/** When no run starts: in each freeze, and in the 48 hours before it. */
export function skippedTimes(freezes: readonly Freeze[]): TimeSet {
  return merge(freezes.map(withLead));
}

function withLead(freeze: Freeze): Interval {
  const { start, end } = wholeDays(freeze);
  return { start: start - FREEZE_LEAD, end };
}

/** Whether a pentest that a run or a resume starts at some instant comes too near a freeze. */
export type FreezeTest = (action: "run" | "resume", time: number) => boolean;

/** A start is too near if its pentest could still be running when a freeze begins. A run needs the 48 hours too. */
export function freezeTest(timetable: Timetable, freezes: readonly Freeze[]): FreezeTest {
  const { cron, maximumRunTime, startPaused } = timetable;
  const frozen = merge(freezes.map(wholeDays));
  const stops = readLines(cron.pause, cron.cancel);
  // A late start uses its run time later, so that is trusted only beyond the lead.
  const runTime = maximumRunTime ? Math.max(maximumRunTime * MINUTE, FREEZE_LEAD) : undefined;
  const runsUntil = (start: number): number => {
    const stop = nextFiring(stops, start, start + WEEK + HOUR);
    // Lines with no stop in a week keep to no window. Without a run time, nothing says when their pentest ends.
    if (stop === undefined) return start + (runTime ?? FREEZE_LEAD);
    return Math.min(stop, start + (runTime ?? Number.POSITIVE_INFINITY));
  };
  return (action, start) => {
    const attacksUntil = action === "run" && startPaused ? start : runsUntil(start);
    const end = Math.max(attacksUntil, action === "run" ? start + FREEZE_LEAD + 1 : start + 1);
    return intersects([{ start, end }], frozen);
  };
}

export interface SkipOptions {
  now: number;
  /** The service confirms each line, so a line may hold a list. */
  allowsLists: boolean;
  /** The lines that the service holds. One that still serves is kept. */
  held?: Cron;
}

/**
 * The lines to write so that nothing starts in or just before a freeze, or `undefined` if the freezes leave no line.
 * The run of a schedule that launches once is left as it is, for the caller to judge.
 */
export function skipFreezes(
  timetable: Timetable,
  freezes: readonly Freeze[],
  options: SkipOptions,
): Cron | undefined {
  const { now, held = {} } = options;
  if (!intersects(skippedTimes(freezes), [comingYear(now)])) return timetable.cron;
  const cron = withDailyPause(timetable.cron);
  const isTooNear = freezeTest({ ...timetable, cron }, freezes);
  for (const action of STARTS) {
    const text = cron[action];
    if (text === undefined || (action === "run" && timetable.onceAt !== undefined)) continue;
    cron[action] = skipInLine(text, held[action], (time) => isTooNear(action, time), options);
    if (cron[action] === undefined) return undefined;
  }
  return cron;
}

/** A window that never closes has no pause, and needs one to end its pentests before a freeze. It costs an hour a day. */
function withDailyPause(cron: Cron): Cron {
  const resume = readLine(cron.resume ?? "");
  const [hour] = resume?.hours ?? [];
  const resumesDaily = resume !== undefined && formatLine(resume) === `0 ${hour} * * *`;
  if (cron.pause !== undefined || hour === undefined || !resumesDaily) return { ...cron };
  return { ...cron, pause: `0 ${(hour + 23) % 24} * * *` };
}

function skipInLine(
  text: string,
  heldText: string | undefined,
  isBlocked: (time: number) => boolean,
  { now, allowsLists }: SkipOptions,
): string | undefined {
  const declared = readLine(text);
  if (declared === undefined) return undefined;
  const all = [...firings(declared, comingYear(now + 1))];
  const blocked = new Set(all.filter(isBlocked));
  if (blocked.size === 0) return text;
  const due = all.filter((time) => !blocked.has(time));

  const isSafe = (line: CronLine): boolean =>
    (allowsLists || !formatLine(line).includes(",")) &&
    [...firings(line, yearFrom(now))].every((time) =>
      firesAt(declared, time) ? !blocked.has(time) : time > now + REPEAT_TOLERANCE && !isBlocked(time),
    );
  const byMonths = inClearMonths(declared, due, [...blocked], allowsLists);
  const held = readLine(heldText ?? "");
  const candidates = [byMonths, held && isSafe(held) ? held : undefined, onClearDates(declared, due, isSafe)];

  // The best holds the most of the near firings, counted from the first. Of two that are equal, the earlier wins.
  const near = due.filter((time, index) => time <= now + LOOK_AHEAD || (index === 0 && !byMonths));
  const score = (line: CronLine): number => [...near, 0].findIndex((time) => !time || !firesAt(line, time));
  const [best] = candidates.filter((line) => line !== undefined).sort((a, b) => score(b) - score(a));
  return best && due.length > 0 ? formatLine(best) : undefined;
}

/** The declared line without the months in which a firing is blocked. Without lists, the range of them that comes next. */
function inClearMonths(
  declared: CronLine,
  due: readonly number[],
  blocked: readonly number[],
  allowsLists: boolean,
): CronLine | undefined {
  const touched = blocked.map(monthOf);
  const clear = declared.months.filter((month) => !touched.includes(month));
  const next = due.map(monthOf).find((month) => clear.includes(month));
  if (next === undefined) return undefined;
  const months = allowsLists ? clear : rangesOf(clear).find((range) => range.includes(next));
  return months && { ...declared, months };
}

/** A line with as many of the next due firings as it can safely hold. Its weekday is `*`, as cron ORs that with dates. */
function onClearDates(
  { hours }: CronLine,
  due: readonly number[],
  isSafe: (line: CronLine) => boolean,
): CronLine | undefined {
  let line: CronLine | undefined;
  for (const time of due) {
    if (line && firesAt(line, time)) continue;
    const dates = sorted([...(line?.dates ?? []), new Date(time).getUTCDate()]);
    const months = sorted([...(line?.months ?? []), monthOf(time)]);
    const longer = { hours, dates, months, weekdays: ALL_WEEKDAYS };
    if (isSafe(longer)) line = longer;
    else if (line) break;
  }
  return line;
}

function monthOf(time: number): number {
  return new Date(time).getUTCMonth() + 1;
}

/**
 * The held lines, with each that `skipFreezes` could have made of a declared line put back as it is declared.
 * So moving lines for a freeze is no change of hours.
 */
export function withoutSkips(held: Cron, declared: Cron, now: number): Cron {
  const cron = { ...held };
  for (const action of STARTS) {
    const [line, whole] = [readLine(held[action] ?? ""), readLine(declared[action] ?? "")];
    if (line && whole && isSkippingLine(line, whole, now)) cron[action] = declared[action];
  }
  if (declared.pause === undefined && sameLine(held.pause, withDailyPause(declared).pause)) delete cron.pause;
  return cron;
}

/** Each firing is one of the declared line, or repeats a date on which that line fired a year before. */
function isSkippingLine(line: CronLine, declared: CronLine, now: number): boolean {
  if (String(line.hours) !== String(declared.hours)) return false;
  if (String(line.weekdays) === String(declared.weekdays))
    return (["dates", "months"] as const).every((field) =>
      line[field].every((value) => declared[field].includes(value)),
    );
  const yearBefore = (time: number): number =>
    new Date(time).setUTCFullYear(new Date(time).getUTCFullYear() - 1);
  return (
    line.weekdays.length === 7 &&
    [...firings(line, yearFrom(now))].every(
      (time) => firesAt(declared, time) || firesAt(declared, yearBefore(time)),
    )
  );
}

/** In 365 days no date comes twice. */
function yearFrom(now: number): Interval {
  return { start: now + 1, end: now + 365 * DAY + 1 };
}

/** The first time at which held lines do each thing wrong, if no `up` moves them. */
export interface SkipFaults {
  /** They start a pentest in or just before a freeze. */
  attacksAt?: number;
  /** Their dates come round again, on a day that the declared lines do not have. */
  repeatsAt?: number;
  /** They leave out a run or a resume that last night's `up` would have written. */
  missesAt?: number;
}

/** Lines that are this much out of date have missed a nightly job, even one that was delayed. */
const OVERDUE = 30 * HOUR;

export function findSkipFaults(
  declared: Timetable,
  freezes: readonly Freeze[],
  { now, allowsLists, held = {} }: SkipOptions,
): SkipFaults {
  const isTooNear = freezeTest({ ...declared, cron: held }, freezes);
  const overdue = skipFreezes(declared, freezes, { now: now - OVERDUE, allowsLists }) ?? {};
  const [attacks, repeats, misses]: [number[], number[], number[]] = [[], [], []];
  for (const action of STARTS) {
    const [line, wanted, moved] = [held, declared.cron, overdue].map((cron) => readLine(cron[action] ?? ""));
    if (line === undefined || wanted === undefined) continue;
    for (const time of firings(line, yearFrom(now))) {
      if (firesAt(wanted, time) && isTooNear(action, time)) attacks.push(time);
      else if (!firesAt(wanted, time) && isSkippingLine(line, wanted, now)) repeats.push(time);
    }
    const soon = moved ? [...firings(moved, { start: now, end: now + LOOK_AHEAD - OVERDUE })] : [];
    if (isSkippingLine(line, wanted, now)) misses.push(...soon.filter((time) => !firesAt(line, time)));
  }
  return { attacksAt: sorted(attacks)[0], repeatsAt: sorted(repeats)[0], missesAt: sorted(misses)[0] };
}
