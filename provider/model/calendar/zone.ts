import { DAY, type Interval, MINUTE, merge, overlap, shift, type TimeSet } from "./intervals";

/** A stretch in which a zone's clocks are not changed. */
export interface Season extends Interval {
  /** How far the clocks are ahead of UTC, in milliseconds. */
  readonly offset: number;
}

/** Most stacks have no rule of time, and need not pay for loading it. */
function luxon(): typeof import("luxon") {
  return require("luxon");
}

/** Abbreviations are left out: BST is Bangladesh to the library, and EST never has summer time. */
export function isZone(name: string): boolean {
  return (name.includes("/") || name.toUpperCase() === "UTC") && luxon().IANAZone.create(name).isValid;
}

const offsets = new Map<string, number>();

/** Cached, as each look-up formats a date, and every resource of a stack asks about the same days. */
function offsetAt(zone: string, instant: number): number {
  const key = `${zone} ${instant}`;
  const offset = offsets.get(key) ?? luxon().IANAZone.create(zone).offset(instant) * MINUTE;
  offsets.set(key, offset);
  return offset;
}

/** Splits a range at each change of the zone's clocks. No zone changes them twice in one day. */
export function seasonsIn(zone: string, range: Interval): Season[] {
  const seasons: Season[] = [];
  let day = Math.floor(range.start / DAY) * DAY;
  let start = day;
  for (; day < range.end; day += DAY) {
    const offset = offsetAt(zone, day);
    if (offsetAt(zone, day + DAY) === offset) continue;
    let [before, after] = [day, day + DAY];
    while (after - before > MINUTE) {
      const middle = before + Math.floor((after - before) / MINUTE / 2) * MINUTE;
      if (offsetAt(zone, middle) === offset) before = middle;
      else after = middle;
    }
    seasons.push({ start, end: after, offset });
    start = after;
  }
  seasons.push({ start, end: day, offset: offsetAt(zone, day) });
  return seasons.flatMap((season) => overlap([season], [range]).map((part) => ({ ...season, ...part })));
}

/**
 * The instants of a range at which the zone's clocks show certain times. So an hour that the clocks skip
 * never comes, and one that they repeat comes twice.
 * @param shown those times, within a range of clock readings. A reading is counted as if it were UTC.
 */
export function whenClocksShow(
  zone: string,
  range: Interval,
  shown: (readings: Interval) => TimeSet,
): TimeSet {
  return merge(
    seasonsIn(zone, range).flatMap(({ start, end, offset }) =>
      overlap(shift(shown({ start: start + offset, end: end + offset }), -offset), [{ start, end }]),
    ),
  );
}

/** "UTC+01:00". */
export function formatOffset(offset: number): string {
  return `UTC${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

/** A zone's name for people. The sign in a name such as Etc/GMT+2 is the opposite of its offset, so that is added. */
export function describeZone(zone: string): string {
  return /^Etc\/GMT[+-][1-9]/i.test(zone) ? `${zone} = ${formatOffset(offsetAt(zone, 0))}` : zone;
}

/** "Mon 2026-12-28 22:00", by a zone's clocks. */
export function formatLocalTime(instant: number, zone: string): string {
  return luxon().DateTime.fromMillis(instant, { zone, locale: "en-US" }).toFormat("ccc yyyy-MM-dd HH:mm");
}

/** "Mon 2026-12-28 22:00 Europe/Berlin". */
export function formatInstant(instant: number, zone: string): string {
  return `${formatLocalTime(instant, zone)} ${describeZone(zone)}`;
}
