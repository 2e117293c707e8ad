/** No longer attacking. The service's list of states is incomplete, so every other state counts as live. */
export const STOPPED_STATES: readonly string[] = ["processing", "done", "ended", "error"];

export function isLive(state: string | undefined): boolean {
  return !STOPPED_STATES.includes(state ?? "");
}

export function isPaused(state: string | undefined): boolean {
  return state === "paused" || state === "user_paused";
}
