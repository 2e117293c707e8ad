/** `--rules`: which guardrails a pentest broke, judged from the service's own record of it. */

import type { Pentest } from "../../../provider/api/types";
import { groupBy } from "../../../provider/common/group";
import { wholeDays } from "../../../provider/model/calendar";
import { fullyKnown } from "../../../provider/model/form/partial";
import { listedForm } from "../../../provider/model/form/shownForm";
import {
  allowedTimes,
  breaches,
  describeFreeze,
  freezesOf,
  type Rules,
} from "../../../provider/model/guardrails";
import { minuteOf } from "./times";

/** The others need a pentest's whole form, which the service's list does not show. */
export const JUDGED_RULES = ["allowedScope", "neverScan", "allowedOpTypes", "windows", "freezes"] as const;

export type JudgedRules = Pick<Rules, (typeof JUDGED_RULES)[number]>;

export interface BrokenRule {
  rule: keyof Rules;
  /** Printable. */
  reason: string;
}

/**
 * One entry for each rule that a pentest broke.
 * @param startedAt when it began to attack, if it did
 */
export function brokenRules(
  rules: JudgedRules,
  pentest: Pentest,
  startedAt: number | undefined,
): BrokenRule[] {
  const form = listedForm(pentest);
  const broken = breaches(rules, fullyKnown(form)).map(({ rule, value, cause }) => ({
    rule,
    reason: `${value ?? "A max scope"} ${cause}.`,
  }));
  if (startedAt !== undefined) {
    const start = `It started at ${minuteOf(startedAt)} UTC`;
    if (rules.windows && allowedTimes(rules, form, { start: startedAt, end: startedAt + 1 }).length === 0)
      broken.push({ rule: "windows", reason: `${start}, outside the windows of what it reaches.` });
    for (const freeze of freezesOf(rules, fullyKnown(form))) {
      const days = wholeDays(freeze);
      if (startedAt >= days.start && startedAt < days.end)
        broken.push({ rule: "freezes", reason: `${start}, in ${describeFreeze(freeze)}.` });
    }
  }
  return Array.from(
    groupBy(broken, ({ rule }) => rule),
    ([rule, all]) => ({ rule, reason: all.map(({ reason }) => reason).join(" ") }),
  );
}

/** The rules that can be judged without a pentest's scope. A scoped window replaces the others, so then none can. */
export function withoutScopes({ allowedOpTypes, windows, freezes }: JudgedRules): JudgedRules {
  return {
    allowedOpTypes,
    windows: windows?.some(({ scope }) => scope) ? undefined : windows,
    freezes: freezes?.filter(({ scope }) => !scope),
  };
}
