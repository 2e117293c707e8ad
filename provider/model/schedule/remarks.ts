/** What a schedule's hours and its Runner mean, for `review` and `drift`. */
import { ours, type Phrase, say, slot } from "../../common/phrase";
import { closest, count } from "../../common/text";
import { describeZone, formatInstant, HOUR, lengthOf, type TimeSet } from "../calendar";
import type { Form } from "../form/types";
import { type Remark, remark } from "../risk/remark";
import { changedActions } from "./cron";
import { nextRuns, weekGrid } from "./describe";
import type { Translation } from "./fromWindow";
import { compareHours, type Timetable } from "./hours";
import { type NamedRunner, unknownRunner } from "./runners";

/** A remark with the next runs and the week's hours, and another on what the window gives up. */
export function withHours(
  lead: Remark,
  timetable: Timetable & Translation,
  timeZone: string,
  now: number,
): Remark[] {
  const runs = nextRuns(timetable.cron, timeZone, now);
  const when = slot("Next runs", ours(`${runs.join(", ")} (${describeZone(timeZone)})`));
  const next = runs.length === 0 ? [] : say` Next runs: ${when}.`;
  const figure = weekGrid(timetable, timeZone, now);
  const told = { ...lead, message: say`${lead.message}${next}`, figure };
  if (timetable.givenUp === undefined) return [told];
  const { window, used } = timetable.givenUp;
  const unused = say`The service's cron is in UTC and by the hour, so of ${slot("Window", ours(window))} this attacks only ${slot("Hours used", ours(used))}.`;
  return [told, remark("info", "hours-unused", unused)];
}

export function hoursRemarks(
  before: Timetable,
  after: Timetable & Translation,
  timeZone: string,
  now: number,
): Remark[] {
  const { gained, lost, lostPause } = compareHours(before, after, now);
  const hours = (set: TimeSet, more: string): Phrase =>
    ours(`${count(Math.ceil(lengthOf(set) / HOUR), `${more} hour`)} in the coming year`);
  const remarks: Remark[] = [];
  if (gained[0]) {
    const first = ours(formatInstant(gained[0].start, timeZone));
    remarks.push(
      remark("danger", "hours-widened", say`May attack for ${hours(gained, "more")}, first at ${first}.`),
    );
  }
  if (lostPause) remarks.push(remark("danger", "pause-lost", say`Nothing pauses its pentests any more.`));
  if (lost[0]) remarks.push(remark("info", "hours-narrowed", say`May attack for ${hours(lost, "fewer")}.`));
  const changed = remarks.length === 0 ? changedActions(before.cron, after.cron) : [];
  // The hours are the same, so there is no week to draw.
  if (String(changed) === "pause")
    return [remark("info", "runs-moved", say`Its pause fires at other times, all outside its hours.`)];
  if (changed.length > 0)
    remarks.push(
      remark("caution", "runs-moved", say`Launches or stops at other times, within the same hours.`),
    );
  const [first, ...rest] = remarks;
  return first ? [...withHours(first, after, timeZone, now), ...rest] : [];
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
