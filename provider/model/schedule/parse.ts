import * as z from "zod";
import type { Problem } from "../../common/problem";
import { quote } from "../../common/text";
import { defined, hasUnknown, isObject } from "../../common/values";
import { DAY, date, days, parseDays, parseWindow, type Window } from "../calendar";
import { type Parsed, parseValue } from "../form/parse";
import { toggle } from "../form/valueTypes";
import { parseRecord } from "../record";
import { ACTIONS, type Cron, firings, plainLine, readLine } from "./cron";
import { cronFor, type StartOn, type WindowLines } from "./fromWindow";

/** When a schedule attacks. `startOn` and `window` are there if the cron lines were made from them. */
export interface Timing extends WindowLines {
  startOn?: StartOn;
  window?: Window;
  pauseHourly?: false;
}

const dayOfMonth = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)])
  .pipe(z.int().min(1).max(28));

const START_ON = {
  input: z.union([days.input, dayOfMonth, date.input]),
  expected:
    'days of the week, such as "Mon" or "Mon-Wed", one day of the month from 1 to 28, or a date such as "2027-01-12"',
};

const LINE = {
  input: z
    .string()
    .max(200)
    .transform((text) => text.trim().split(/\s+/).join(" ")),
  expected: 'a cron line in UTC, such as "0 22 * * 1-4"',
};

/**
 * Checks and normalises a schedule's inputs of time. While any is unknown there is neither a value nor a problem.
 * @param allowsLists false for a service that cannot confirm how it reads a line
 */
export function parseTiming(
  inputs: { startOn?: unknown; window?: unknown; cron?: unknown; pauseHourly?: unknown },
  now: number,
  allowsLists = true,
): Parsed<Timing> {
  const given = [inputs.startOn, inputs.window, inputs.cron, inputs.pauseHourly].map(withoutNulls);
  if (hasUnknown(given)) return { problems: [] };
  const [startOn, window, cron, pauseHourly] = given;
  const fix = "Set startOn with window, or else cron.";
  if (cron !== undefined) {
    if (startOn !== undefined || window !== undefined)
      return { problems: [{ field: "cron", cause: "cannot be set with startOn or window", fix }] };
    if (pauseHourly === undefined) return parseCron(cron, now, allowsLists);
    const cause = "is for a window, and cron has a pause line of its own";
    return { problems: [{ field: "pauseHourly", cause, fix: "Remove it." }] };
  }
  if (startOn === undefined || window === undefined)
    return { problems: [{ field: startOn === undefined ? "startOn" : "window", cause: "is missing", fix }] };

  const start = parseValue<StartOn>("startOn", START_ON, startOn);
  const hours = parseWindow("window", window, {});
  const hourly = parseValue<boolean>("pauseHourly", toggle, pauseHourly ?? true);
  if (start.value === undefined || hours.value === undefined || hourly.value === undefined)
    return { problems: [...start.problems, ...hours.problems, ...hourly.problems] };
  const { value, problems } = cronFor(start.value, hours.value, now, {
    allowsLists,
    pauseHourly: hourly.value,
  });
  const declared = {
    startOn: start.value,
    window: hours.value,
    ...(!hourly.value && { pauseHourly: hourly.value }),
  };
  return value ? { value: { ...declared, ...value }, problems } : { problems };
}

/** In a program, unlike in config, `null` is a usual way to leave something out. */
function withoutNulls(given: unknown): unknown {
  if (!isObject(given)) return given ?? undefined;
  return defined(Object.fromEntries(Object.entries(given).map(([key, value]) => [key, value ?? undefined])));
}

function parseCron(given: unknown, now: number, allowsLists: boolean): Parsed<Timing> {
  const members = { run: LINE, pause: LINE, resume: LINE, cancel: LINE };
  const { value: cron, problems } = parseRecord<Cron>("cron", given, members, ["run"]);
  for (const action of ACTIONS) {
    const text = cron?.[action];
    const fault = text === undefined ? undefined : faultOf(text, now, allowsLists);
    if (text === undefined || fault === undefined) continue;
    const meant = plainLine(text) ?? plainLine(withDaysAsNumbers(text));
    const isAccepted = meant !== undefined && faultOf(meant, now, allowsLists) === undefined;
    const exactFix = isAccepted ? `Write ${quote(meant)}.` : undefined;
    problems.push({ field: `cron.${action}`, value: quote(text), ...fault, exactFix });
  }
  return cron && problems.length === 0 ? { value: { cron }, problems } : { problems };
}

/** For a range such as FRI-MON, which runs over the end of cron's week. */
function withDaysAsNumbers(text: string): string {
  return text.replace(/\S+$/, (names) => String(parseDays(names)?.map((day) => (day + 1) % 7) ?? names));
}

/** Only what the service is known to read, or can confirm, is sent: a misread pause would leave an attack running. */
function faultOf(
  text: string,
  now: number,
  allowsLists: boolean,
): Pick<Problem, "cause" | "fix"> | undefined {
  const fields = text.split(" ");
  const [minute = "", , dateOfMonth, , weekday = ""] = fields;
  if (fields.length !== 5)
    return {
      cause: "does not have five fields",
      fix: "Write minute, hour, day of month, month and day of week.",
    };
  if (!fields.every((field) => /^(\*|\d+(-\d+)?(,\d+(-\d+)?)*)$/.test(field))) {
    const fix = `Write only numbers, ranges${allowsLists ? ", lists" : ""} and *.`;
    return { cause: "has more than the service is known to read", fix };
  }
  if (!/^0+$/.test(minute))
    return {
      cause: "has a minute, but the service fires only on the hour",
      fix: "Write 0 as the first field.",
    };
  if (!allowsLists && text.includes(",")) {
    const cause = "has a list, and this service cannot confirm how it reads one";
    return { cause, fix: "Write only numbers, ranges and *." };
  }
  if (dateOfMonth !== "*" && weekday !== "*") {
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
