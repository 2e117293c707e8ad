/** What a schedule's hours mean, for `review` and `drift`. */
import { listed, ours, type Phrase, say } from "../../common/phrase";
import { count } from "../../common/text";
import { formatInstant, HOUR, lengthOf, type TimeSet, WEEK } from "../calendar";
import type { Rules } from "../guardrails";
import { type Remark, remark } from "../risk/remark";
import { changedActions } from "./cron";
import { nextRuns, weekGrid } from "./describe";
import type { Translation } from "./fromWindow";
import { freezeClashes } from "./guardrails";
import { compareHours, type Timetable } from "./hours";

/** A remark with the next runs and the week's hours, and another on what the window gives up. */
export function withHours(
  lead: Remark,
  timetable: Timetable & Translation,
  timeZone: string,
  now: number,
): Remark[] {
  const runs = nextRuns(timetable.cron, timeZone, now).map((run) => run.replace(` ${timeZone}`, ""));
  const next = runs.length === 0 ? [] : ours(` Next runs: ${runs.join(", ")} (${timeZone}).`);
  return [
    { ...lead, message: say`${lead.message}${next}`, figure: weekGrid(timetable, timeZone, now) },
    ...(timetable.givenUp ? [remark("info", "hours-unused", ours(timetable.givenUp))] : []),
  ];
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
  if (remarks.length === 0 && changedActions(before.cron, after.cron).length > 0)
    remarks.push(
      remark("caution", "runs-moved", say`Launches or stops at other times, within the same hours.`),
    );
  const [first, ...rest] = remarks;
  return first ? [...withHours(first, after, timeZone, now), ...rest] : [];
}

/** @param isDrift only the freezes of the coming week count, and each is danger */
export function freezeRemarks(rules: Rules, timetable: Timetable, now: number, isDrift = false): Remark[] {
  return freezeClashes(rules, timetable, now)
    .filter(({ firstAttack }) => !isDrift || firstAttack < now + WEEK)
    .map(({ freeze: { from, to, timeZone, reason }, firstAttack, runs }) => {
      const local = (instant: number): string => formatInstant(instant, timeZone).replace(` ${timeZone}`, "");
      const freeze = say`the freeze from ${from} to ${to} ${timeZone}${reason ? say` (${reason})` : []}`;
      const clash =
        runs.length > 0
          ? say`${ours(count(runs.length, "run falls", "runs fall"))} in ${freeze}: ${listed(runs, local)}`
          : say`A pentest may go on in ${freeze}, from ${local(firstAttack)}`;
      const message = say`${clash}. Cron cannot skip a freeze: set enabled: false for it.`;
      return remark(isDrift ? "danger" : "caution", "freeze-clash", message);
    });
}
