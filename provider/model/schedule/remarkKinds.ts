/** The kinds of remark that only a schedule has. */
export type ScheduleRemarkKind =
  | "recurring-launch"
  | "schedule-enabled"
  | "schedule-suspended"
  | "schedule-resumed"
  | "schedule-stopped"
  | "schedule-adopted"
  | "schedule-deleted"
  | "schedule-retained"
  | "schedule-gone"
  | "schedule-lost"
  | "schedule-orphaned"
  | "schedule-failed"
  | "pin-unseen"
  | "pin-lost"
  | "pin-stale"
  | "hours-widened"
  | "hours-narrowed"
  | "hours-unused"
  | "hours-unseen"
  | "runs-moved"
  | "pause"
  | "pause-lost"
  | "may-pause"
  | "may-cancel"
  | "single-pause"
  | "runner-shared"
  | "runner-unknown"
  | "stop-bypassed"
  | "freeze-clash";

/** Words by which a review knows the warnings that it may have said already, as a remark of that kind. */
export const WARNING_MARKS = {
  "runner-unknown": "is not a Runner of this account",
  "runner-shared": "Its hours overlap those of",
  "schedule-stopped": "It is stopped",
  "schedule-suspended": "It is suspended for",
} satisfies { [Kind in ScheduleRemarkKind]?: string };
