/** When a schedule needs its Runner. A Runner has one pentest at a time, so two schedules that need it together clash. */
import { canonicalJson } from "../../common/values";
import {
  comingYear,
  DAY,
  dayName,
  daysOf,
  type Interval,
  intersects,
  MINUTE,
  merge,
  overlap,
  type TimeSet,
  WEEK,
  type Window,
} from "../calendar";
import { nextFiring, readLines } from "./cron";
import { cronFor, isDate, type StartOn } from "./fromWindow";
import { attackTimes, runsIn, type Timetable } from "./hours";

export type Frequency = "week" | "month";

/**
 * The instants of a range at which a schedule's pentests can be live: from each launch, through as many openings as
 * the run time needs. The pauses between them count, as a paused pentest may keep its Runner. Without a run time
 * nothing says when a pentest ends, so all its openings count.
 */
export function liveTimes(timetable: Timetable, range: Interval): TimeSet {
  const { cron, maximumRunTime, startPaused, onceAt } = timetable;
  if (!maximumRunTime)
    return overlap(attackTimes(timetable, range), [{ ...range, start: onceAt ?? range.start }]);
  const [pauses, resumes, cancels] = [readLines(cron.pause), readLines(cron.resume), readLines(cron.cancel)];

  const endOf = (launch: number): number => {
    const cancel = nextFiring(cancels, launch, range.end) ?? range.end;
    let left = maximumRunTime * MINUTE;
    let pausedAt = startPaused ? launch : undefined;
    for (let runningSince = launch; ; ) {
      if (pausedAt !== undefined) {
        const resume = nextFiring(resumes, pausedAt, cancel);
        // The service cancels a pentest that has been paused for a week.
        if (resume === undefined) return Math.min(cancel, pausedAt + WEEK);
        runningSince = resume;
      }
      const end = Math.min(cancel, runningSince + left);
      pausedAt = nextFiring(pauses, runningSince, end);
      if (pausedAt === undefined) return end;
      left -= pausedAt - runningSince;
    }
  };

  const live: Interval[] = [];
  for (const start of onceAt === undefined ? runsIn(cron, range) : [onceAt]) {
    if (live.at(-1)?.end === range.end) break;
    live.push({ start, end: endOf(start) });
  }
  return overlap(merge(live), [range]);
}

/** The single days on which a schedule could start, in the order in which a rota tries them. */
export function possibleStarts(window: Window, every: Frequency): StartOn[] {
  if (every === "month") return Array.from({ length: 28 }, (_, index) => index + 1);
  const days = daysOf(window);
  // A window of "Sat-Mon" begins on Saturday.
  const first = days.find((day) => !days.includes((day + 6) % 7)) ?? 0;
  return days.toSorted((a, b) => ((a - first + 7) % 7) - ((b - first + 7) % 7)).map(dayName);
}

/** The `liveTimes` of a window's schedule, or `undefined` if it cannot start on that day. */
export function liveTimesFrom(
  startOn: StartOn,
  { window, maximumRunTime }: { window: Window; maximumRunTime?: number },
  range: Interval,
): TimeSet | undefined {
  const { value } = cronFor(startOn, window, range.start, { allowsLists: true, pauseHourly: true });
  return value && liveTimes({ cron: value.cron, maximumRunTime, startPaused: value.startsPaused }, range);
}

/** "Tue, Thu" or "3-9, 14". */
export function formatStarts(starts: readonly StartOn[]): string {
  return starts
    .filter((start) => typeof start === "string" || !starts.includes(start - 1))
    .map((first) => {
      let last = first;
      while (typeof last === "number" && starts.includes(last + 1)) last++;
      return last === first ? first : `${first}-${last}`;
    })
    .join(", ");
}

/** A schedule's need of a Runner. */
export interface Booking {
  /** Equal for two schedules that have one Runner. */
  runner: string;
  timetable: Timetable;
  /** Both are absent if its cron lines were written by hand. */
  startOn?: StartOn;
  window?: Window;
}

/** Which schedules of a stack clash in the coming year. A fleet has few timetables, so each is worked out once. */
export class RunnerBookings {
  readonly #year: Interval;
  readonly #bookings = new Map<string, Booking>();
  /** The URNs of each Runner's schedules. */
  readonly #byRunner = new Map<string, Set<string>>();
  readonly #timesByUrn = new Map<string, TimeSet>();
  readonly #timesByTimetable = new Map<string, TimeSet>();

  constructor(now: number) {
    this.#year = comingYear(now);
  }

  /** Records a schedule, in place of what was recorded for it before. */
  add(urn: string, booking: Booking): void {
    // One whose date has passed launches nothing more.
    if ((booking.timetable.onceAt ?? Number.POSITIVE_INFINITY) < this.#year.start) return;
    this.#byRunner.get(this.#bookings.get(urn)?.runner ?? "")?.delete(urn);
    this.#timesByUrn.delete(urn);
    this.#bookings.set(urn, booking);
    this.#byRunner.set(booking.runner, (this.#byRunner.get(booking.runner) ?? new Set<string>()).add(urn));
  }

  /** The other schedules whose pentests can be live on this one's Runner together with its own. */
  clashesOf(urn: string): string[] {
    return this.#sharersOf(urn).filter((other) => intersects(this.#timesOf(urn), this.#timesOf(other)));
  }

  /** The days on which a schedule could start without a clash: for one with a date, the next three dates. */
  freeStarts(urn: string): StartOn[] | undefined {
    const { startOn, window, timetable } = this.#bookings.get(urn) ?? {};
    if (window === undefined) return undefined;
    const busy = merge([...new Set(this.#sharersOf(urn).map((other) => this.#timesOf(other)))].flat());
    const isFree = (day: StartOn): boolean => {
      const times = liveTimesFrom(day, { window, maximumRunTime: timetable?.maximumRunTime }, this.#year);
      return times !== undefined && !intersects(times, busy);
    };
    if (!isDate(startOn))
      return possibleStarts(window, typeof startOn === "number" ? "month" : "week").filter(isFree);
    const laterDates = Array.from({ length: 31 }, (_, days) => new Date(Date.parse(startOn) + days * DAY));
    return laterDates
      .map((date) => date.toISOString().slice(0, 10))
      .filter(isFree)
      .slice(0, 3);
  }

  #sharersOf(urn: string): string[] {
    const urns = this.#byRunner.get(this.#bookings.get(urn)?.runner ?? "") ?? [];
    return [...urns].filter((other) => other !== urn);
  }

  #timesOf(urn: string): TimeSet {
    const known = this.#timesByUrn.get(urn);
    const timetable = this.#bookings.get(urn)?.timetable;
    if (known || timetable === undefined) return known ?? [];
    const key = canonicalJson(timetable);
    const times = this.#timesByTimetable.get(key) ?? liveTimes(timetable, this.#year);
    this.#timesByTimetable.set(key, times);
    this.#timesByUrn.set(urn, times);
    return times;
  }
}
