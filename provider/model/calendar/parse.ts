import * as z from "zod";
import { quote, suggest } from "../../common/text";
import type { Parsed } from "../form/parse";
import { type Member, parseRecord, readBy } from "../record";
import { formatDays, parseDays } from "./days";
import type { DateRange, Window } from "./window";
import { isZone } from "./zone";

export const days: Member<string> = {
  input: readBy(z.union([z.string(), z.array(z.string())]), (given) => {
    const numbers = parseDays(String(given));
    return numbers && formatDays(numbers);
  }),
  expected: 'days of the week in English, such as "Sat", "Mon-Fri" or "Mon,Wed"',
};

/** YAML turns 0500 into 320 and 22.30 into 22.3, so a number is never taken for a time. */
function time(pattern: RegExp): Member<string> {
  return {
    input: readBy(z.string().trim(), (text) => pattern.exec(text)?.[1]?.padStart(5, "0")),
    expected: 'a time on the 24-hour clock, in quotes, such as "05:00"',
  };
}

/** YAML and JSON tools write a date as midnight in UTC. Pulumi's spelling is "2026-12-15 00:00:00 +0000 UTC". */
const DATE = /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ]00:00(?::00(?:\.0+)?)?(?:Z|[+-]00:?00| \+0000 UTC))?$/i;

export const date: Member<string> = {
  input: readBy(z.string().trim(), (text) => {
    const parts = DATE.exec(text)?.slice(1) ?? [];
    return z.iso.date().safeParse(parts.map((part) => part.padStart(2, "0")).join("-")).data;
  }),
  expected: 'a day of the calendar, year first and without a time, such as "2026-12-15"',
};

const ZONE_EXAMPLE = 'an IANA time zone, such as "Europe/Berlin" or "UTC"';

const timeZone: Member<string> = {
  input: z.string().trim().refine(isZone),
  expected: ZONE_EXAMPLE,
  hint: (text) => suggest(text, Intl.supportedValuesOf("timeZone"), `Give ${ZONE_EXAMPLE}.`),
};

const WINDOW = {
  days,
  from: time(/^((?:[01]?\d|2[0-3]):[0-5]\d)(?::00)?$/),
  to: time(/^((?:[01]?\d|2[0-3]):[0-5]\d|24:00)(?::00)?$/),
  timeZone,
};

/** @param others members that the caller allows beside a window's own */
export function parseWindow<Others extends object>(
  field: string,
  given: unknown,
  others: { [Key in keyof Others]: Member<Others[Key]> },
): Parsed<Window & Partial<Others>> {
  const parsed = parseRecord<Window, Others>(field, given, WINDOW, ["from", "to", "timeZone"], others);
  const { value } = parsed;
  if (value === undefined || value.from !== value.to) return parsed;
  const cause = "is the same as from, which could mean no time or a whole day";
  const fix = 'For whole days, write from "00:00" to "24:00".';
  return { problems: [{ field: `${field}.to`, value: quote(value.to), cause, fix }] };
}

/** @param others members that the caller allows beside a range's own */
export function parseDateRange<Others extends object>(
  field: string,
  given: unknown,
  others: { [Key in keyof Others]: Member<Others[Key]> },
): Parsed<DateRange & Partial<Others>> {
  const members = { from: date, to: date, timeZone };
  const parsed = parseRecord<DateRange, Others>(field, given, members, ["from", "to", "timeZone"], others);
  const { value } = parsed;
  if (value === undefined || value.from <= value.to) return parsed;
  const fix = "Give the first day as from and the last as to, and check their years.";
  return { problems: [{ field: `${field}.to`, value: quote(value.to), cause: "is before from", fix }] };
}
