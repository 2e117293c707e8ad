/** How long a weakness may stay open. */
import { DAY } from "../../provider/model/calendar/intervals";
import { SEVERITIES, type Severity } from "../weaknesses/finding";

/** In days. A severity that is left out takes the days of the next milder one, so `high: 30` binds a critical too. */
export type Deadlines = Partial<Record<Exclude<Severity, "unknown">, number>>;

export const DEADLINE_SEVERITIES = SEVERITIES.filter((severity) => severity !== "unknown");
export const MAX_DEADLINE_DAYS = 3650;

/** In milliseconds. Absent if neither this severity nor a milder one has a deadline. */
export function allowanceOf(severity: Severity, deadlines: Deadlines): number | undefined {
  const milder = DEADLINE_SEVERITIES.filter(
    (each) => SEVERITIES.indexOf(each) >= SEVERITIES.indexOf(severity),
  );
  const [days] = milder.flatMap((each) => deadlines[each] ?? []);
  return days === undefined ? undefined : days * DAY;
}

export function longestAllowance(deadlines: Deadlines): number {
  return Math.max(0, ...SEVERITIES.map((severity) => allowanceOf(severity, deadlines) ?? 0));
}
