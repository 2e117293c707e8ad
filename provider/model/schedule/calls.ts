/**
 * The order of the calls that change a schedule. Any call may be the last that gets through. The schedule then still
 * attacks only within the old hours or the new. It also keeps an action, so it stays in the portal and can be stopped.
 */
import { type Action, type Cron, changedActions, STARTS, sameLine } from "./cron";

/**
 * One step of a change. The steps are made in order, and none after one that fails. The last four act on the
 * schedule's live pentest, if it has one:
 * - `pauseLive` pauses it, or cancels it if it cannot be paused.
 * - `suspendLive` does the same, and also cancels one that the service paused, and so may resume.
 * - `cancelLive` cancels it.
 * - `cancelOutdated` cancels it unless it was launched with the wanted pin.
 */
export type ScheduleCall =
  | { kind: "write"; action: Action; line: string }
  | { kind: "delete"; action: Action }
  | { kind: "pauseLive" | "suspendLive" | "cancelLive" | "cancelOutdated" };

/** The one action of a suspended schedule. Each firing may send mail, so it fires once a year. */
export const IDLE_PAUSE = "0 0 1 1 *";

const WRITE_IDLE_PAUSE: ScheduleCall = { kind: "write", action: "pause", line: IDLE_PAUSE };
const STOPS: readonly Action[] = ["pause", "cancel"];
const WRITE_ORDER: readonly Action[] = [...STOPS, "resume", "run"];

/** Whether any of these lines can start an attack. */
export function hasStarts(cron: Cron): boolean {
  return STARTS.some((action) => cron[action] !== undefined);
}

/**
 * The calls that create or move a schedule. Planning again from what any of them leaves finishes the change.
 * @param existing the lines that the service holds, which are none for a new schedule
 * @param change `isPinChanged`: the run is written even if its line is the same. `isSameHours`: the window is the
 * same, so any mix of old and new lines keeps to it. That is so when lines only move for a freeze.
 */
export function callsToWrite(
  existing: Cron,
  wanted: Cron,
  { isPinChanged = false, isSameHours = false } = {},
): ScheduleCall[] {
  const changed = changedActions(existing, wanted);
  // Each line can be replaced by itself, and the live pentest is left alone.
  if (isSameHours || changed.every((action) => action === "run")) {
    const due = WRITE_ORDER.filter(
      (action) => changed.includes(action) || (action === "run" && isPinChanged),
    );
    const dropped = due.filter((action) => wanted[action] === undefined);
    return [...writes(wanted, due), ...deletes(existing, dropped.toReversed())];
  }
  // An old start with a new stop could attack for most of a day, so nothing may start until the stops are right.
  const removal = callsToRemoveStarts(existing);
  const held = removal.includes(WRITE_IDLE_PAUSE) ? { ...existing, pause: IDLE_PAUSE } : existing;
  const stops = changedActions(held, wanted).filter((action) => STOPS.includes(action));
  return [
    ...removal,
    { kind: "pauseLive" },
    ...writes(wanted, [...stops, "resume", "run"]),
    ...deletes(
      held,
      stops.filter((action) => wanted[action] === undefined),
    ),
  ];
}

/** Deletes the starts and pauses the live pentest. The usual pause line stays until that has been done. */
export function callsToSuspend(existing: Cron): ScheduleCall[] {
  const removal = callsToRemoveStarts(existing);
  const isIdle = removal.includes(WRITE_IDLE_PAUSE) || sameLine(existing.pause, IDLE_PAUSE);
  return [
    ...removal,
    { kind: "suspendLive" },
    ...(isIdle ? [] : [WRITE_IDLE_PAUSE]),
    ...deletes(existing, ["cancel"]),
  ];
}

/** Deletes the run and the resume. A schedule that has no other action gets the idle pause first. */
export function callsToRemoveStarts(existing: Cron, order: readonly Action[] = STARTS): ScheduleCall[] {
  const needsAction = hasStarts(existing) && STOPS.every((action) => existing[action] === undefined);
  return [...(needsAction ? [WRITE_IDLE_PAUSE] : []), ...deletes(existing, order)];
}

/** Cancels the live pentest before a narrower pin is written, and then any that the old pin launched meanwhile. */
export function withCancellation(calls: readonly ScheduleCall[]): ScheduleCall[] {
  const rest = calls.map((call): ScheduleCall => (call.kind === "pauseLive" ? { kind: "cancelLive" } : call));
  return [{ kind: "cancelLive" }, ...rest, { kind: "cancelOutdated" }];
}

/** The pause and the cancel are deleted last, once the live pentest has been cancelled. */
export function callsToDelete(existing: Cron): ScheduleCall[] {
  return [...deletes(existing, STARTS), { kind: "cancelLive" }, ...deletes(existing, STOPS)];
}

/** The lines that a schedule has after some calls. */
export function linesAfter(before: Cron, calls: readonly ScheduleCall[]): Cron {
  const cron = { ...before };
  for (const call of calls) {
    if (call.kind === "write") cron[call.action] = call.line;
    if (call.kind === "delete") delete cron[call.action];
  }
  return cron;
}

function writes(wanted: Cron, actions: readonly Action[]): ScheduleCall[] {
  return actions.flatMap((action) => {
    const line = wanted[action];
    return line === undefined ? [] : { kind: "write", action, line };
  });
}

function deletes(existing: Cron, actions: readonly Action[]): ScheduleCall[] {
  return actions
    .filter((action) => existing[action] !== undefined)
    .map((action) => ({ kind: "delete", action }));
}
