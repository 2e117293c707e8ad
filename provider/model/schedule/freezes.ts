/** Cron cannot skip a freeze, so a schedule is suspended for it. */
import { HOUR, type Interval, merge, wholeDays } from "../calendar";
import type { Freeze } from "../guardrails";

/** Long enough that a nightly `up` may fail once. */
export const FREEZE_LEAD = 48 * HOUR;

/** The time for which a schedule is suspended, and the first freeze in it. */
export interface FreezeSuspension extends Interval {
  freeze: Freeze;
}

/** The suspension that holds now, or else the next. Freezes that lie close together make one. */
export function nextSuspension(freezes: readonly Freeze[], now: number): FreezeSuspension | undefined {
  const coming = freezes
    .map((freeze) => {
      const { start, end } = wholeDays(freeze);
      return { freeze, start: start - FREEZE_LEAD, end };
    })
    .filter(({ end }) => end > now)
    .sort((a, b) => a.start - b.start);
  const [first] = coming;
  return first && { ...first, ...merge(coming)[0] };
}
