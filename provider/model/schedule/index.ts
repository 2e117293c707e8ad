export * from "./calls";
export { ACTIONS, type Action, type Cron, changedActions, plainLine, sameLine } from "./cron";
export { nextRuns, weekGrid } from "./describe";
export { type FreezeClash, freezeClashes, windowBreaches } from "./guardrails";
export { attackTimes, compareHours, type HoursChange, runsIn, type Timetable } from "./hours";
export { parseTiming, type Timing } from "./parse";
export * from "./pin";
export * from "./remarks";
