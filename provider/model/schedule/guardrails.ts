import { count } from "../../common/text";
import { comingYear, except, formatInstant, HOUR, lengthOf, overlap, wholeDays } from "../calendar";
import { hasPath } from "../form/partial";
import { hidesReach } from "../form/reach";
import type { PartialForm } from "../form/types";
import { allowedTimes, type Breach, type Freeze, type Rules } from "../guardrails";
import type { Cron } from "./cron";
import { attackTimes, runsIn, type Timetable } from "./hours";

/** A freeze in which a schedule may attack, since cron cannot skip it. */
export interface FreezeClash {
  freeze: Freeze;
  /** The first instant of it from now on, which may be the resume of a run from before the freeze. */
  firstAttack: number;
  /** The runs that are due in it. */
  runs: number[];
}

/** Holds each hour of the coming year to the guardrail windows. What is unknown is skipped. */
export function windowBreaches(rules: Rules, cron: Cron, pin: PartialForm, now: number): Breach[] {
  const [window] = rules.windows ?? [];
  if (window === undefined || hidesReach(pin) || hasPath(pin.unknown, "maximumRunTime")) return [];
  const year = comingYear(now);
  const attacks = attackTimes({ cron, maximumRunTime: pin.form.maximumRunTime }, year);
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

/** The clashes of the coming year, soonest first. */
export function freezeClashes({ freezes = [] }: Rules, timetable: Timetable, now: number): FreezeClash[] {
  const clashes = freezes.flatMap((freeze) =>
    overlap([wholeDays(freeze)], [comingYear(now)]).flatMap((days) => {
      const [first] = attackTimes(timetable, days);
      return first ? [{ freeze, firstAttack: first.start, runs: runsIn(timetable.cron, days) }] : [];
    }),
  );
  return clashes.sort((a, b) => a.firstAttack - b.firstAttack);
}
