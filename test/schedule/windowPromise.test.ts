import assert from "node:assert/strict";
import { CronExpressionParser } from "cron-parser";
import fc from "fast-check";
import { merge } from "../../provider/model/calendar";
import { attackTimes, callsToDelete, callsToWrite, parseTiming } from "../../provider/model/schedule";
import { randomRuns } from "../support/random";
import { anyWindowIn, DAY, DAYS, isOpen, MINUTE, readClock, ZONES } from "../support/samples/clocks";

const HOUR = 60 * MINUTE;
const NOW = Date.parse("2027-01-01");
const HOURS = Array.from({ length: 366 * 24 }, (_, at) => new Date(NOW + at * HOUR));

const due = new Map();

/** For each hour of the year, whether cron-parser's reading of a line fires. Its own iterator is too slow. */
function firesAt(line: string | undefined): boolean[] {
  if (line === undefined) return [];
  if (!due.has(line)) {
    const expression = CronExpressionParser.parse(line, { tz: "UTC", currentDate: NOW - 1 });
    const { minute, hour, dayOfMonth, month, dayOfWeek } = expression.fields;
    const fires = HOURS.map(
      (at) =>
        hour.values.includes(at.getUTCHours()) &&
        dayOfMonth.values.includes(at.getUTCDate()) &&
        month.values.includes(at.getUTCMonth() + 1) &&
        dayOfWeek.values.includes(at.getUTCDay()),
    );
    assert.deepEqual(minute.values, [0]);
    assert.equal(expression.next().getTime(), NOW + fires.indexOf(true) * HOUR);
    due.set(line, fires);
  }
  return due.get(line);
}

/** Plays a service whose pentests never finish by themselves, and gives the hours in which one runs. */
function play({ cron, pentest, startsPaused = false }, from: number, to = HOURS.length) {
  const [run, pause, resume] = [cron.run, cron.pause, cron.resume].map(firesAt);
  const attacks = [];
  for (let hour = from; hour < to; hour++) {
    if (pause[hour] && pentest === "running") pentest = "paused";
    if (run[hour] && !pentest) pentest = startsPaused ? "paused" : "running";
    if (resume[hour] && pentest) pentest = "running";
    if (pentest === "running") attacks.push(NOW + hour * HOUR);
  }
  return { attacks, service: { cron, pentest, startsPaused } };
}

function make(service, { kind, action, line }, next) {
  if (kind === "pauseLive") return { ...service, pentest: service.pentest && "paused" };
  if (kind === "cancelLive") return { ...service, pentest: undefined };
  const run = action === "run" && { startsPaused: next.startsPaused };
  return { ...service, ...run, cron: { ...service.cron, [action]: line } };
}

/** The first and last minute of an hour, and its middle, where Lord Howe's clocks change. */
function assertInside(attacks: number[], windows: object[]) {
  const outside = attacks
    .flatMap((hour) => [hour, hour + 30 * MINUTE, hour + 59 * MINUTE])
    .find((instant) => !windows.some((window) => isOpen(window, instant)));
  assert.equal(outside && new Date(outside).toISOString(), undefined);
}

const anySchedule = fc
  .tuple(
    fc.constantFrom(...Object.keys(ZONES)).chain(anyWindowIn),
    fc.record({
      first: fc.nat(6),
      length: fc.integer({ min: 1, max: 8 }),
      start: fc.nat(27),
      shape: fc.nat(5),
      allowsLists: fc.boolean(),
    }),
  )
  .map(([hours, { first, length, start, shape, allowsLists }]) => {
    const days = [...DAYS, ...DAYS].slice(first, first + Math.min(length, 7));
    const window = { ...hours, days: days.join(), ...(shape === 0 && { from: "00:00", to: "24:00" }) };
    const startOn = length === 8 || shape === 1 ? start + 1 : days[start % length];
    const { cron, startsPaused } = parseTiming({ startOn, window }, NOW, allowsLists).value ?? {};
    return { window, startOn, cron, startsPaused };
  })
  .filter(({ cron }) => cron !== undefined);

describe("a schedule, played over a year (random)", () => {
  const RUNS = randomRuns(5, 80);

  it("attacks only inside the old window or the new, whichever call of a change is the last", () => {
    const property = fc.property(anySchedule, anySchedule, fc.nat(45 * 24), (old, next, hour) => {
      const existing = play(old, 0, hour).service;
      const changes = [
        [{ cron: {} }, callsToWrite({}, next.cron), [next.window], next.cron],
        [existing, callsToWrite(old.cron, next.cron), [old.window, next.window], next.cron],
        [existing, callsToDelete(old.cron), [old.window], undefined],
      ];
      for (let [service, calls, windows, wanted] of changes) {
        for (const call of calls) {
          service = make(service, call, next);
          assertInside(play(service, hour).attacks, windows);
          // The next apply starts from what is left, and must end inside the new window alone.
          const retry = wanted ? callsToWrite(service.cron, wanted) : callsToDelete(service.cron);
          const finished = retry.reduce((left, step) => make(left, step, next), service);
          assertInside(play(finished, hour, hour + 35 * 24).attacks, wanted ? [next.window] : []);
          assert.deepEqual(JSON.parse(JSON.stringify(finished.cron)), wanted ?? {});
        }
      }
    });
    fc.assert(property, RUNS);
  });

  it("launches on its days, and attacks in just the hours that we say it may", () => {
    const property = fc.property(anySchedule, ({ cron, startOn, window, startsPaused }) => {
      const runs = HOURS.filter((_, hour) => firesAt(cron.run)[hour]);
      assert.ok(runs.length >= 12);
      for (const run of runs) {
        // An opening late in the evening may be rounded up past midnight.
        const opened = run.getTime() - (window.from > "21:59" ? 3 * HOUR : 0);
        const { day, date } = readClock(window.timeZone, opened);
        assert.equal(typeof startOn === "number" ? Number(date.slice(8)) : DAYS[day], startOn);
      }
      const range = { start: NOW + 42 * DAY, end: NOW + 366 * DAY };
      const played = play({ cron, startsPaused }, 0).attacks.filter((start) => start >= range.start);
      assert.deepEqual(
        attackTimes({ cron, startPaused: startsPaused }, range),
        merge(played.map((start) => ({ start, end: start + HOUR }))),
      );
    });
    fc.assert(property, RUNS);
  });
});
