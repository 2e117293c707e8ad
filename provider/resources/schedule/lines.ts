/**
 * The cron lines that the service should hold today. They are the declared lines, changed to skip the freezes.
 * They depend on the clock, which is why they are worked out at each `up`, and are never among the inputs.
 * @module
 */
import type { Problem } from "../../common/problem";
import { comingYear, HOUR } from "../../model/calendar";
import type { Form } from "../../model/form/types";
import type { Freeze } from "../../model/guardrails";
import {
  type Cron,
  changedActions,
  compareHours,
  findSkipFaults,
  freezeTest,
  frozenDateProblem,
  runsIn,
  skipFreezes,
  type Timetable,
  type Timing,
  timetableOf,
  tooFarProblem,
  withoutSkips,
} from "../../model/schedule";
import type { HeldSchedule, ScheduleInputs, ScheduleState } from "./state";

/** What the lines are worked out from. */
export interface LinesRequest {
  inputs: ScheduleInputs;
  prior?: ScheduleState;
  existing?: HeldSchedule;
  timing: Timing;
  /** The form that each run launches. */
  form: Form;
  /** Those that govern it. */
  freezes: readonly Freeze[];
  now: number;
  allowsLists: boolean;
}

export interface WantedLines {
  /** Absent if the freezes leave no line to write. */
  cron?: Cron;
  /** The same with ranges only, for a service that turns out not to take a list. */
  withoutLists(): Cron | undefined;
  /** The window stays as it is, so each line can be replaced by itself while a pentest is live. */
  isSameWindow: boolean;
  /** A pentest that is running now would be running in a freeze, unless this step pauses it. */
  mustPauseNow: boolean;
  /** The lines that the service holds do not skip the freezes yet, so they may start a pentest during this step. */
  mayStartMeanwhile: boolean;
  /** If it launches once, and its date is still to come: why that date will not do. */
  dateProblem?: Problem;
  /** If it launches once, and its date has passed: its run would fire again in a freeze, a year later. */
  repeatsInFreeze?: boolean;
}

export function planLines(request: LinesRequest): WantedLines {
  const { inputs, timing, form, freezes, now, allowsLists } = request;
  const { onceAt, startOn } = timing;
  const declared = timetableOf(timing.cron, form, onceAt);
  const held = heldLines(request.existing);
  const heldAsDeclared = mayHoldSkips(request) ? withoutSkips(held, timing.cron, now) : held;
  // A review cannot see secret freezes, so it takes the lines that skip them to be right.
  const skipsUnseenFreezes =
    inputs.rules === undefined && changedActions(heldAsDeclared, timing.cron).length === 0;
  const cron = skipsUnseenFreezes ? held : skipFreezes(declared, freezes, { now, allowsLists, held });
  const isTooNear = freezeTest({ ...declared, cron: cron ?? timing.cron }, freezes);
  const mustPauseNow = isTooNear("resume", now);
  const lines = {
    cron,
    withoutLists: () => skipFreezes(declared, freezes, { now, allowsLists: false }),
    isSameWindow: isSameWindow(heldAsDeclared, declared, now),
    mustPauseNow,
    mayStartMeanwhile:
      mustPauseNow &&
      findSkipFaults(declared, freezes, { now: now - HOUR, allowsLists, held: request.existing?.cron })
        .attacksAt !== undefined,
  };
  if (onceAt === undefined) return lines;
  if (onceAt <= now)
    return {
      ...lines,
      repeatsInFreeze: runsIn(timing.cron, comingYear(now + 1)).some((time) => isTooNear("run", time)),
    };
  const rules = { freezes, now, isSecret: inputs.rules?.isSecret, maximumRunTime: form.maximumRunTime };
  const dateProblem =
    tooFarProblem(String(startOn), onceAt, now) ??
    frozenDateProblem(timing, { ...declared, cron: cron ?? timing.cron, onceAt }, rules);
  return { ...lines, dateProblem };
}

/** A line that the service fires at other times than it says counts as another line, so it is written again. */
export function heldLines(existing: HeldSchedule | undefined): Cron {
  const misread = (existing?.misread ?? []).map((action) => [action, "misread"]);
  return { ...existing?.cron, ...Object.fromEntries(misread) };
}

/** Without a freeze, now or at the last `up`, a line with fewer months or dates is an edit in the portal. */
function mayHoldSkips({ inputs, prior, freezes }: LinesRequest): boolean {
  return freezes.length > 0 || prior?.__guardrails !== undefined || inputs.rules === undefined;
}

/** Only the run differs, or only the pause, in hours that are closed anyway. */
function isSameWindow(held: Cron, declared: Timetable, now: number): boolean {
  const changed = String(changedActions(held, declared.cron));
  if (changed === "" || changed === "run") return true;
  if (changed !== "pause" || declared.cron.pause === undefined) return false;
  // The run time is left out, as it could hide a pause that comes later.
  const { startPaused } = declared;
  const { gained, lost } = compareHours(
    { cron: held, startPaused },
    { cron: declared.cron, startPaused },
    now,
  );
  return gained.length + lost.length === 0;
}
