/** How reports read and write times. All are in UTC. */
import { count } from "../provider/common/text";
import { DAY, HOUR } from "../provider/model/calendar/intervals";

/** A time as the service gives it, in milliseconds. */
export function timeOf(time: string | undefined): number | undefined {
  return Date.parse(time ?? "") || undefined;
}

export function toIso(time: number): string {
  return new Date(time).toISOString();
}

/** "2026-03-31". */
export function dayOf(time: number): string {
  return toIso(time).slice(0, 10);
}

/** "2026-03-31 22:00". */
export function minuteOf(time: number): string {
  return toIso(time).slice(0, 16).replace("T", " ");
}

/** "13 hours", or "16 days". */
export function durationOf(milliseconds: number): string {
  const [unit, name] = milliseconds < 2 * DAY ? [HOUR, "hour"] : [DAY, "day"];
  return count(Math.floor(milliseconds / unit), name);
}
