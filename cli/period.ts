/** The values of `--since` and `--until`. Both are in UTC unless they end in an offset. */
import type { DateTime } from "luxon";
import { PentestError } from "../provider/common/error";
import { quote } from "../provider/common/text";

/** In milliseconds. Both ends are part of it. An end that was not given is absent. */
export interface Period {
  since?: number;
  until?: number;
}

/** A date without a time stands for that whole day, so `--until 2026-03-31` includes the 31st. */
export function parsePeriod(options: { since?: string; until?: string }): Period {
  const since = options.since === undefined ? undefined : parseTime("--since", options.since).toMillis();
  const until = options.until === undefined ? undefined : parseEnd(options.until).toMillis();
  if (since && until && since > until) throw new PentestError("--since: is after --until. Swap them.");
  return { since, until };
}

function parseEnd(text: string): DateTime {
  const time = parseTime("--until", text);
  return /^\d{4}-\d\d-\d\d$/.test(text.trim()) ? time.endOf("day") : time;
}

function parseTime(flag: string, text: string): DateTime {
  // The library is slow to load, and `list --live` in an incident does without it.
  const luxon: typeof import("luxon") = require("luxon");
  const time = luxon.DateTime.fromISO(text.trim().replace(" ", "T"), { zone: "utc" });
  if (time.isValid && /^\d{4}-\d\d-\d\d/.test(text.trim())) return time;
  throw new PentestError(
    `${flag}: ${quote(text)} is not a date. Write 2026-03-31, or 2026-03-31T22:00. It is in UTC unless it ends in an offset.`,
  );
}
