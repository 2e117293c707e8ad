import { type Action, type Cron, changedActions } from "./cron";

/**
 * One step of a change. The steps are made in order, and none after one that fails. `pauseLive` and
 * `cancelLive` act on the schedule's live pentest, if it has one. One that cannot be paused is cancelled.
 * `cancelOutdated` spares one that was launched with the wanted pin.
 */
export type Call =
  | { kind: "write"; action: Action; line: string }
  | { kind: "delete"; action: Action }
  | { kind: "pauseLive" | "cancelLive" | "cancelOutdated" | "enable" | "disable" };

/** Disabling switches off the pause too. The second look is for a pentest that began or resumed meanwhile. */
export const CALLS_TO_DISABLE: readonly Call[] = [
  { kind: "pauseLive" },
  { kind: "disable" },
  { kind: "pauseLive" },
];

/**
 * The calls that create or move a schedule. What is left after any of them attacks only within the old hours
 * or the new, and planning again from there finishes the change.
 * @param existing the lines that the service holds, which are none for a new schedule
 * @param isPinChanged the run action's `params` differ, so it is written even if its line is the same
 */
export function callsToWrite(existing: Cron, wanted: Cron, isPinChanged = false): Call[] {
  const changed = changedActions(existing, wanted);
  const put = (action: Action): Call[] => {
    const line = wanted[action];
    return line === undefined ? deletes(existing, [action]) : [{ kind: "write", action, line }];
  };
  // Between the same stops, the run can move in one call.
  if (changed.every((action) => action === "run"))
    return changed.length > 0 || isPinChanged ? put("run") : [];
  // An old start with a new stop could attack for most of a day, so nothing may start until the stops are right.
  return [
    ...deletes(existing, ["run", "resume"]),
    { kind: "pauseLive" },
    ...changed.filter((action) => action === "pause" || action === "cancel").flatMap(put),
    ...(["resume", "run"] as const).filter((action) => wanted[action] !== undefined).flatMap(put),
  ];
}

/** As `callsToWrite`, for a schedule that is disabled. An outdated run goes first, so that it can never fire. */
export function callsToEnable(existing: Cron, wanted: Cron, isPinChanged: boolean): Call[] {
  const calls = callsToWrite(existing, wanted, isPinChanged);
  const firstWrite = calls.findIndex(({ kind }) => kind === "write");
  const before = firstWrite === 0 ? deletes(existing, ["run"]) : calls.slice(0, firstWrite);
  return [...before, { kind: "enable" }, ...calls.slice(Math.max(firstWrite, 0))];
}

/** Cancels the live pentest before a narrower pin is written, and then any that the old pin launched meanwhile. */
export function withCancellation(calls: readonly Call[]): Call[] {
  const rest = calls.map((call): Call => (call.kind === "pauseLive" ? { kind: "cancelLive" } : call));
  return [{ kind: "cancelLive" }, ...rest, { kind: "cancelOutdated" }];
}

/**
 * The calls that delete a schedule. Its stops go last, when there is nothing left for them to stop. Any of
 * them may enable a disabled schedule, so its pentest is cancelled before a resume could find it.
 */
export function callsToDelete(existing: Cron, isDisabled = false): Call[] {
  const cancel: Call = { kind: "cancelLive" };
  const starts = deletes(existing, ["run", "resume"]);
  return [...(isDisabled ? [cancel] : []), ...starts, cancel, ...deletes(existing, ["pause", "cancel"])];
}

function deletes(existing: Cron, actions: Action[]): Call[] {
  return actions
    .filter((action) => existing[action] !== undefined)
    .map((action) => ({ kind: "delete", action }));
}
