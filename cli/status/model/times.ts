/** How the report writes times. All are in UTC. */
import { ours, type Phrase } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { DAY, HOUR } from "../../../provider/model/calendar";

/** "2026-03-31". */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** "2026-03-31 22:00". */
export function minuteOf(time: number): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}

export function sayMinute(time: number): Phrase {
  return ours(minuteOf(time));
}

/** "13 hours", or "16 days". */
export function sayDuration(milliseconds: number): Phrase {
  const [unit, name] = milliseconds < 2 * DAY ? [HOUR, "hour"] : [DAY, "day"];
  return ours(count(Math.floor(milliseconds / unit), name));
}
