export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

/** A stretch of time in milliseconds since 1970. It holds `start`, and stops just short of `end`. */
export interface Interval {
  readonly start: number;
  readonly end: number;
}

/** Sorted intervals that neither overlap nor touch. */
export type TimeSet = readonly Interval[];

/** A year and a week, so that every day of the week is met in every season. */
export function comingYear(now: number): Interval {
  return { start: now, end: now + 366 * DAY + WEEK };
}

export function merge(intervals: readonly Interval[]): TimeSet {
  const merged: Interval[] = [];
  for (const { start, end } of intervals.toSorted((a, b) => a.start - b.start)) {
    const previous = merged.at(-1);
    if (end <= start) continue;
    if (previous === undefined || start > previous.end) merged.push({ start, end });
    else merged[merged.length - 1] = { start: previous.start, end: Math.max(end, previous.end) };
  }
  return merged;
}

export function except(from: TimeSet, removed: TimeSet): TimeSet {
  const left: Interval[] = [];
  let index = 0;
  for (const interval of from) {
    let { start } = interval;
    for (
      let hole = removed[index];
      hole !== undefined && hole.start < interval.end;
      hole = removed[++index]
    ) {
      if (hole.start > start) left.push({ start, end: hole.start });
      start = Math.max(start, hole.end);
      if (hole.end > interval.end) break; // It may cover the next interval too.
    }
    if (start < interval.end) left.push({ start, end: interval.end });
  }
  return left;
}

export function overlap(a: TimeSet, b: TimeSet): TimeSet {
  return except(a, except(a, b));
}

/** Whether two sets share any instant. Unlike `overlap`, it stops at the first. */
export function intersects(a: TimeSet, b: TimeSet): boolean {
  let index = 0;
  return a.some(({ start, end }) => {
    while ((b[index]?.end ?? Number.POSITIVE_INFINITY) <= start) index++;
    return (b[index]?.start ?? Number.POSITIVE_INFINITY) < end;
  });
}

export function lengthOf(set: TimeSet): number {
  return set.reduce((total, { start, end }) => total + end - start, 0);
}

export function shift(set: TimeSet, by: number): TimeSet {
  return set.map(({ start, end }) => ({ start: start + by, end: end + by }));
}
