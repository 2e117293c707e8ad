// The two promises about freezes. The lines are read by cron-parser, and the freezes' days by `Intl`.
import assert from "node:assert/strict";
import { CronExpressionParser } from "cron-parser";
import fc from "fast-check";
import { parseTiming, skipFreezes } from "../../provider/model/schedule";
import { randomRuns } from "../support/random";
import { anyWindowIn, DAY, DAYS, MINUTE, readClock, ZONES } from "../support/samples/clocks";

const HOUR = 60 * MINUTE;
const YEAR = 365 * DAY;
const FIRST_DAY = Date.parse("2027-01-01");
const iso = (time: number) => new Date(time).toISOString();

const parsed = new Map();

function fires(line: string | undefined, hour: number): boolean {
  if (line === undefined) return false;
  if (!parsed.has(line)) parsed.set(line, CronExpressionParser.parse(line, { tz: "UTC" }));
  const expression = parsed.get(line);
  const [{ hour: hours, month }, time] = [expression.fields, new Date(hour)];
  // The library's own answer is slow, so it is asked only where the hour and the month are right.
  if (!hours.values.includes(time.getUTCHours()) || !month.values.includes(time.getUTCMonth() + 1))
    return false;
  const key = `${line} ${Math.floor(hour / DAY)}`;
  if (!parsed.has(key)) parsed.set(key, expression.includesDate(time));
  return parsed.get(key);
}

/** The hours that hold any minute of a freeze. */
function frozenHours(freezes): Set<number> {
  const hours = new Set<number>();
  for (const { from, to, timeZone } of freezes) {
    const isFrozen = (time) => readClock(timeZone, time).date >= from && readClock(timeZone, time).date <= to;
    for (let hour = Date.parse(from) - DAY; hour < Date.parse(to) + 2 * DAY; hour += HOUR)
      if (isFrozen(hour) || isFrozen(hour + 59 * MINUTE)) hours.add(hour);
  }
  return hours;
}

const hoursFrom = (start: number, count: number) =>
  Array.from({ length: count }, (_, later) => start + later * HOUR);

const anyZone = fc.constantFrom(...Object.keys(ZONES));

const anyFreeze = fc
  .tuple(fc.nat(750), fc.oneof(fc.nat(3), fc.nat(45)), anyZone)
  .map(([first, more, timeZone]) => {
    const [from, to] = [first, first + more].map((day) => iso(FIRST_DAY + day * DAY).slice(0, 10));
    return { from, to, timeZone };
  });

const anyCase = fc
  .record({
    hours: anyZone.chain(anyWindowIn),
    first: fc.nat(6),
    length: fc.integer({ min: 1, max: 8 }),
    start: fc.nat(27),
    shape: fc.nat(5),
    allowsLists: fc.boolean(),
    pauseHourly: fc.boolean(),
    freezes: fc.array(anyFreeze, { minLength: 1, maxLength: 12, size: "max" }),
    now: fc.nat(365 * 24).map((hour) => FIRST_DAY + hour * HOUR + 50 * MINUTE),
  })
  .map(({ hours, first, length, start, shape, pauseHourly, ...rest }) => {
    const days = [...DAYS, ...DAYS].slice(first, first + Math.min(length, 7));
    const window = { ...hours, days: days.join(), ...(shape === 0 && { from: "00:00", to: "24:00" }) };
    const startOn = [start + 1, days.join()][shape - 1] ?? days[start % days.length];
    const timing = parseTiming({ startOn, window, pauseHourly }, rest.now, rest.allowsLists).value;
    return { ...rest, window, startOn, timetable: { cron: timing?.cron, startPaused: timing?.startsPaused } };
  })
  .filter(({ timetable }) => timetable.cron !== undefined);

/** Plays a year of a service whose pentests never end by themselves, with each start after each stop of its hour. */
function assertSafeForAYear(cron, { freezes, timetable }, now: number) {
  const frozen = frozenHours(freezes);
  let isRunning = false;
  for (const hour of hoursFrom(Math.ceil(now / HOUR) * HOUR, YEAR / HOUR)) {
    const [runs, resumes] = [fires(cron.run, hour), fires(cron.resume, hour)];
    const context = () => `${iso(hour)} ${JSON.stringify(cron)}`;
    if (runs && hoursFrom(hour, 48).some((soon) => frozen.has(soon))) assert.fail(`a run at ${context()}`);
    isRunning = resumes || (runs && !timetable.startPaused) || (isRunning && !fires(cron.pause, hour));
    if (isRunning && frozen.has(hour)) assert.fail(`an attack at ${context()}`);
    const isStray =
      (runs && !fires(timetable.cron.run, hour)) || (resumes && !fires(timetable.cron.resume, hour));
    if (isStray && hour < now + 330 * DAY) assert.fail(`a start on another day at ${context()}`);
  }
}

describe("a schedule under freezes, played over a year (random)", () => {
  it("attacks in no freeze if no up ever runs again", () => {
    const property = fc.property(anyCase, fc.nat(40), (given, daysOfUps) => {
      const { timetable, freezes, allowsLists } = given;
      let [held, now] = [undefined, given.now - DAY];
      for (let day = 0; day <= daysOfUps; day++) {
        now += DAY;
        held = skipFreezes(timetable, freezes, { now, allowsLists, held });
      }
      for (const line of Object.values<string>(held ?? {}))
        assert.ok(allowsLists || !line.includes(","), line);
      assertSafeForAYear(held ?? {}, given, now);
    });
    fc.assert(property, randomRuns(25, 500));
  });

  it("loses no other run or resume if an up runs each day", () => {
    const property = fc.property(anyCase, ({ timetable, freezes, allowsLists, now: firstUp }) => {
      const frozen = frozenHours(freezes);
      let held;
      for (let now = firstUp; now < firstUp + YEAR; now += DAY) {
        held = skipFreezes(timetable, freezes, { now, allowsLists, held });
        for (const hour of hoursFrom(Math.ceil(now / HOUR) * HOUR, 24)) {
          for (const action of ["run", "resume"]) {
            const isDue = fires(timetable.cron[action], hour);
            assert.ok(isDue || !fires(held[action], hour));
            if (!isDue || fires(held[action], hour)) continue;
            // It may be left out only if its pentest would be running in a freeze, or if it is a run just before one.
            const untilPause = 1 + hoursFrom(hour + HOUR, 168).findIndex((later) => fires(held.pause, later));
            const attacks = action === "run" && timetable.startPaused ? 0 : untilPause;
            const needed = hoursFrom(hour, Math.max(attacks, action === "run" ? 49 : 1));
            assert.ok(
              needed.some((later) => frozen.has(later)),
              `no ${action} at ${iso(hour)} in ${held[action]}`,
            );
          }
        }
      }
    });
    fc.assert(property, randomRuns(6, 100));
  });
});
