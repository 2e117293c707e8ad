/** The rules for a schedule whose `startOn` is a date, and which therefore launches once. */
import type { Problem } from "../../common/problem";
import { quote } from "../../common/text";
import { DAY, date, parseWindow, WEEK } from "../calendar";
import type { Freeze } from "../guardrails";
import { freezeTest } from "./freezes";
import { cronFor } from "./fromWindow";
import type { Timetable } from "./hours";

/** The run stays this long after it has fired, so that `status` can say whether it took place. */
export const RUN_KEPT_FOR = WEEK;

/** What decides which dates would do. */
export interface DateRules {
  freezes: readonly Freeze[];
  /** The guardrails are a secret, so no message may give away when a freeze ends. */
  isSecret?: boolean;
  maximumRunTime?: number;
  now: number;
}

/** Cron has no year, so the line of a date that is further off would fire a year early. */
export function tooFarProblem(startOn: string, onceAt: number, now: number): Problem | undefined {
  if (onceAt < now + 365 * DAY) return undefined;
  const cause = "is more than a year ahead, and the service's cron has no year";
  return { field: "startOn", value: quote(startOn), cause, fix: "Add this schedule nearer the time." };
}

export function frozenDateProblem(
  inputs: { startOn?: unknown; window?: unknown },
  timetable: Timetable & { onceAt: number },
  rules: DateRules,
): Problem | undefined {
  if (!freezeTest(timetable, rules.freezes)("run", timetable.onceAt)) return undefined;
  return {
    field: "startOn",
    value: quote(String(inputs.startOn)),
    cause: "is in a freeze of the guardrails, or too soon before one",
    fix: adviseNextDate(inputs, rules) ?? "Choose another date.",
  };
}

/** Names the first date from `startOn` on that is still to come, has an opening, and is clear of the freezes. */
export function adviseNextDate(
  inputs: { startOn?: unknown; window?: unknown },
  { freezes, isSecret, maximumRunTime, now }: DateRules,
): string | undefined {
  const [first, window] = [
    date.input.safeParse(inputs.startOn).data,
    parseWindow("", inputs.window, {}).value,
  ];
  if (first === undefined || window === undefined || (isSecret && freezes.length > 0)) return undefined;
  for (let time = Math.max(Date.parse(first), now - DAY); time < now + 364 * DAY; time += DAY) {
    const day = new Date(time).toISOString().slice(0, 10);
    const { cron, onceAt } = cronFor(day, window, now, { allowsLists: true, pauseHourly: true }).value ?? {};
    if (cron && onceAt && onceAt > now && !freezeTest({ cron, maximumRunTime }, freezes)("run", onceAt))
      return `The next date that would do is "${day}".`;
  }
  return undefined;
}
