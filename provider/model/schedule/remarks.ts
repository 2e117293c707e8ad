/** Describes a schedule's hours and its Runner, for `review` and `drift`. */
import { ours, type Phrase, say, slot } from "../../common/phrase";
import { closest, count } from "../../common/text";
import {
  comingYear,
  DAY,
  dayName,
  describeZone,
  EVERY_DAY,
  formatInstant,
  formatLocalTime,
  HOUR,
  lengthOf,
  overlap,
  type Season,
  seasonsIn,
  shift,
  type TimeSet,
} from "../calendar";
import type { Form } from "../form/types";
import type { Freeze } from "../guardrails";
import { type Remark, remark } from "../risk/remark";
import { changedActions, firings, readLines } from "./cron";
import { freezeTest } from "./freezes";
import { attackTimes, compareHours, type Timetable } from "./hours";
import { type NamedRunner, unknownRunner } from "./runners";

/** What is needed to describe a timetable. */
export interface HoursContext {
  timeZone: string;
  now: number;
  /** The runs that these skip are not listed. */
  freezes?: readonly Freeze[];
  /** Guardrail windows govern all that it attacks, and it keeps to them. */
  isInsideWindows?: boolean;
}

/** Adds the next runs and a drawing of the week to a remark. */
export function withHours(lead: Remark, timetable: Timetable, context: HoursContext): Remark {
  const { timeZone, now } = context;
  const runs = nextRuns(timetable, context);
  const when = slot("Next runs", ours(`${runs.join(", ")} (${describeZone(timeZone)})`));
  const next =
    timetable.onceAt === undefined ? say` Next runs: ${when}.` : say` It launches once, at ${when}.`;
  const message = runs.length === 0 ? lead.message : say`${lead.message}${next}`;
  return { ...lead, message, figure: weekGrid(timetable, timeZone, now) };
}

/** How the hours of one timetable differ from those of another. */
export function hoursRemarks(before: Timetable, after: Timetable, context: HoursContext): Remark[] {
  const changed = changedActions(before.cron, after.cron);
  const isSameForm =
    before.maximumRunTime === after.maximumRunTime && before.startPaused === after.startPaused;
  if (changed.length === 0 && isSameForm) return [];
  const { gained, lost, lostPause, isLonger } = compareHours(before, after, context.now);
  const hours = (set: TimeSet, more: string): Phrase =>
    ours(`${count(Math.ceil(lengthOf(set) / HOUR), `${more} hour`)} in the coming year`);
  const isMove = gained.length > 0 && !isLonger && context.isInsideWindows;
  const remarks: Remark[] = [];
  if (isMove) {
    const message = say`Moves to other hours inside the guardrail windows, with no more hours a week.`;
    remarks.push(remark("caution", "hours-moved", message));
  } else if (gained[0]) {
    const first = ours(formatInstant(gained[0].start, context.timeZone));
    remarks.push(
      remark("danger", "hours-widened", say`May attack for ${hours(gained, "more")}, first at ${first}.`),
    );
  }
  if (lostPause) remarks.push(remark("danger", "pause-lost", say`Nothing pauses its pentests any more.`));
  if (lost[0] && !isMove)
    remarks.push(remark("info", "hours-narrowed", say`May attack for ${hours(lost, "fewer")}.`));

  const [first, ...rest] = remarks;
  if (first) return [withHours(first, after, context), ...rest];
  if (changed.length === 0) return [];
  if (String(changed) === "pause")
    return [remark("info", "runs-moved", say`Its pause fires at other times, all outside its hours.`)];
  const moved = remark(
    "caution",
    "runs-moved",
    say`Launches or stops at other times, within the same hours.`,
  );
  // The hours are the same, so there is no week to draw.
  return [{ ...withHours(moved, after, context), figure: undefined }];
}

/** The next three runs that will take place, such as "Mon 2026-12-28 22:00". */
export function nextRuns(timetable: Timetable, { timeZone, now, freezes = [] }: HoursContext): string[] {
  const { cron, onceAt } = timetable;
  if (onceAt !== undefined) return onceAt > now ? [formatLocalTime(onceAt, timeZone)] : [];
  const isTooNear = freezeTest(timetable, freezes);
  const runs: string[] = [];
  for (const line of readLines(cron.run))
    for (const time of firings(line, { start: now, end: now + 16 * 366 * DAY }))
      if (!isTooNear("run", time) && runs.push(formatLocalTime(time, timeZone)) === 3) break;
  return runs;
}

/** Lines for a fixed-width font: the hours of the local week in which a schedule may attack in the coming year. */
export function weekGrid(timetable: Timetable, timeZone: string, now: number): string[] {
  const year = comingYear(now);
  const seasons = seasonsIn(timeZone, year);
  const attacked = byHourOfWeek(attackTimes(timetable, year), seasons);
  const all = byHourOfWeek([year], seasons);
  const marks = attacked.map((time, hour) => (time === 0 ? "." : time === all[hour] ? "#" : "+")).join("");
  const rows = EVERY_DAY.map((day) => marks.slice(day * 24, day * 24 + 24));
  // Days that follow each other and look alike share a row.
  const lines = rows.flatMap((row, first) => {
    if (row === rows[first - 1]) return [];
    let last = first;
    while (rows[last + 1] === row) last++;
    const days = last === first ? dayName(first) : `${dayName(first)}-${dayName(last)}`;
    return `${days.padEnd(7)} ${row}`;
  });
  return [
    "        0     6     12    18",
    ...lines,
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

/** @param isSecret the form holds a secret, so no Runner is named */
export function unknownRunnerRemarks(
  form: Form,
  runners: readonly NamedRunner[] | undefined,
  isSecret = false,
): Remark[] {
  const unknown = unknownRunner(form, runners);
  if (unknown === undefined) return [];
  const nearest = closest(unknown.value, unknown.candidates);
  const which = isSecret ? say`such Runner` : say`Runner ${slot("Runner", say`${unknown.value}`)}`;
  const hint =
    nearest === undefined || isSecret ? [] : say` Did you mean ${slot("Nearest", say`${nearest}`)}?`;
  const message = say`The account has no ${which}, so no pentest would start.${hint}`;
  return [{ ...remark("caution", "runner-unknown", message), fields: [unknown.field] }];
}
