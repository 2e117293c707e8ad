import { z } from "zod";
import type { Problem } from "../../common/problem";
import { quote } from "../../common/text";
import { defined, hasUnknown, isObject } from "../../common/values";
import { DAY, days, parseWindow, type Window } from "../calendar";
import { parseValue } from "../form/parse";
import { type Parsed, parseRecord } from "../record";
import { ACTIONS, type Cron, firings, readLine } from "./cron";
import { cronFor, type StartOn, type Translation } from "./fromWindow";

/** When a schedule attacks. `startOn` and `window` are there if the cron lines were made from them. */
export interface Timing extends Translation {
  startOn?: StartOn;
  window?: Window;
}

const dayOfMonth = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)])
  .pipe(z.int().min(1).max(28));

const START_ON = {
  input: z.union([days.input, dayOfMonth]),
  expected: 'days of the week, such as "Mon" or "Mon-Wed", or one day of the month from 1 to 28',
};

const LINE = {
  input: z
    .string()
    .max(200)
    .transform((text) => text.trim().split(/\s+/).join(" ")),
  expected: 'a cron line in UTC, such as "0 22 * * 1-4"',
};

/** Checks and normalises a schedule's inputs of time. While any is unknown there is neither a value nor a problem. */
export function parseTiming(
  inputs: { startOn?: unknown; window?: unknown; cron?: unknown },
  now: number,
): Parsed<Timing> {
  const [startOn, window, cron] = [inputs.startOn, inputs.window, inputs.cron].map(withoutNulls);
  if (hasUnknown([startOn, window, cron])) return { problems: [] };
  const fix = "Set startOn with window, or else cron.";
  if (cron !== undefined) {
    if (startOn === undefined && window === undefined) return parseCron(cron, now);
    return { problems: [{ field: "cron", cause: "cannot be set with startOn or window", fix }] };
  }
  if (startOn === undefined || window === undefined)
    return { problems: [{ field: startOn === undefined ? "startOn" : "window", cause: "is missing", fix }] };

  const start = parseValue<StartOn>("startOn", START_ON, startOn);
  const hours = parseWindow("window", window, {});
  if (start.value === undefined || hours.value === undefined)
    return { problems: [...start.problems, ...hours.problems] };
  const { value, problems } = cronFor(start.value, hours.value, now);
  return value ? { value: { startOn: start.value, window: hours.value, ...value }, problems } : { problems };
}

/** In a program, unlike in config, `null` is a usual way to leave something out. */
function withoutNulls(given: unknown): unknown {
  if (!isObject(given)) return given ?? undefined;
  return defined(Object.fromEntries(Object.entries(given).map(([key, value]) => [key, value ?? undefined])));
}

function parseCron(given: unknown, now: number): Parsed<Timing> {
  const members = { run: LINE, pause: LINE, resume: LINE, cancel: LINE };
  const { value: cron, problems } = parseRecord<Cron>("cron", given, members, ["run"]);
  for (const action of ACTIONS) {
    const text = cron?.[action];
    if (text === undefined) continue;
    const fault = faultOf(text, now);
    if (fault) problems.push({ field: `cron.${action}`, value: quote(text), ...fault });
  }
  return cron && problems.length === 0 ? { value: { cron }, problems } : { problems };
}

/** Only what the service is known to read is sent: a pause that it misread would leave an attack running. */
function faultOf(text: string, now: number): Pick<Problem, "cause" | "fix"> | undefined {
  const fields = text.split(" ");
  const [minute = "", , date, , weekday = ""] = fields;
  if (fields.length !== 5)
    return {
      cause: "does not have five fields",
      fix: "Write minute, hour, day of month, month and day of week.",
    };
  if (!fields.every((field) => /^(\*|\d+(-\d+)?)$/.test(field)))
    return { cause: "has more than the service is known to read", fix: "Write only numbers, ranges and *." };
  if (!/^0+$/.test(minute))
    return {
      cause: "has a minute, but the service fires only on the hour",
      fix: "Write 0 as the first field.",
    };
  if (date !== "*" && weekday !== "*") {
    const cause = "has a day of the month and a day of the week, which could mean either or both";
    return { cause, fix: "Write * for one of them." };
  }
  const line = /7/.test(weekday) ? undefined : readLine(text);
  if (line === undefined) {
    const fix =
      "Use hours 0-23, days 1-31, months 1-12, and 0-6 for Sunday to Saturday, the lower number first.";
    return { cause: "has a number or a range that is out of bounds", fix };
  }
  const { done } = firings(line, { start: now, end: now + 8 * 366 * DAY }).next();
  return done ? { cause: "never fires", fix: "Name a day that the month has." } : undefined;
}
