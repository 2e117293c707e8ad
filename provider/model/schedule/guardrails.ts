import { count } from "../../common/text";
import { comingYear, except, formatInstant, HOUR, lengthOf } from "../calendar";
import { hasPath } from "../form/partial";
import { hidesReach } from "../form/reach";
import type { PartialForm } from "../form/types";
import { allowedTimes, type Breach, type Rules } from "../guardrails";
import type { Cron } from "./cron";
import { attackTimes, timetableOf } from "./hours";

/** Holds each hour of the coming year to the guardrail windows. What is unknown is skipped. */
export function windowBreaches(rules: Rules, cron: Cron, pin: PartialForm, now: number): Breach[] {
  const [window] = rules.windows ?? [];
  if (window === undefined || hidesReach(pin) || hasPath(pin.unknown, "maximumRunTime")) return [];
  const year = comingYear(now);
  const attacks = attackTimes(timetableOf(cron, pin.form), year);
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
