/** `--fix-within`: how long a weakness may stay open. */
import { PentestError } from "../../../provider/common/error";
import { quote } from "../../../provider/common/text";
import { DAY } from "../../../provider/model/calendar";
import { type JudgedFinding, SEVERITIES, type Severity } from "../../gate/model";

/** In days. */
export type Deadlines = Partial<Record<Severity, number>>;

const NAMED = SEVERITIES.filter((severity) => severity !== "unknown");
const MAX_DAYS = 3650;

/** A severity that is left out takes the days of the next milder one, so that `high=30` binds a critical too. */
export function parseDeadlines(text: string | undefined): Deadlines {
  const given: Deadlines = {};
  for (const item of text?.split(",") ?? []) {
    const [, name, days] = /^\s*(\w+)\s*=\s*(\d+)\s*$/.exec(item) ?? [];
    const severity = NAMED.find((known) => known === name?.toLowerCase());
    if (severity === undefined || Number(days) > MAX_DAYS)
      throw new PentestError(
        `--fix-within: ${quote(item)} is not a severity with its days. Write critical=7,high=30, with any of ${NAMED.join(", ")}, and at most ${MAX_DAYS} days.`,
      );
    if ((given[severity] ?? Number(days)) !== Number(days))
      throw new PentestError(`--fix-within: ${severity} is given twice, with different days. Keep one.`);
    given[severity] = Number(days);
  }
  const deadlines: Deadlines = {};
  let days: number | undefined;
  for (const severity of SEVERITIES.toReversed()) {
    days = given[severity] ?? days;
    if (days !== undefined) deadlines[severity] = days;
  }
  return deadlines;
}

/** How long a weakness may stay open, in milliseconds. One that is accepted has no deadline. */
export function allowanceOf(
  { severity, status }: Pick<JudgedFinding, "severity" | "status">,
  deadlines: Deadlines,
): number | undefined {
  const days = deadlines[severity];
  return days === undefined || status === "accepted" ? undefined : days * DAY;
}

export function longestAllowance(deadlines: Deadlines): number {
  return Math.max(0, ...Object.values(deadlines)) * DAY;
}
