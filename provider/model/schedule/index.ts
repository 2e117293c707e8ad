export { type Call, callsToDelete, callsToWrite } from "./calls";
export { ACTIONS, type Action, type Cron, changedActions } from "./cron";
export { nextRuns, weekGrid } from "./describe";
export { type FreezeClash, freezeClashes, windowBreaches } from "./guardrails";
export { attackTimes, compareHours, type HoursChange, type Timetable } from "./hours";
export { parseTiming, type Timing } from "./parse";
