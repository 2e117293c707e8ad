import assert from "node:assert/strict";
import fc from "fast-check";
import { formatDays, merge, openTimes, parseDays, wholeDays } from "../../provider/model/calendar";
import { anyWindowIn, DAY, isOpen, MINUTE, readClock, ZONES } from "../support/samples/clocks";

/** The stretches of a range in which a condition holds, found by asking about every minute. */
function minuteByMinute({ start, end }, holds: (instant: number) => boolean) {
  const found = [];
  for (let at = start; at < end; at += MINUTE) {
    if (!holds(at)) continue;
    if (found.at(-1)?.end === at) found.at(-1).end += MINUTE;
    else found.push({ start: at, end: at + MINUTE });
  }
  return found;
}

describe("the calendar", () => {
  for (const [timeZone, changes] of Object.entries(ZONES)) {
    const ranges = changes.map((day) => ({ start: Date.parse(day) - DAY, end: Date.parse(day) + 2 * DAY }));

    it(`opens windows when Intl's clock for ${timeZone} says so, minute by minute`, () => {
      const property = fc.property(
        fc.constantFrom(...ranges),
        fc.array(anyWindowIn(timeZone), { minLength: 1, maxLength: 2 }),
        (range, windows) => {
          const adjoining = { ...windows[0], from: windows[0].to.replace("24", "00"), to: "12:01" };
          const all = [...windows, adjoining];
          assert.deepEqual(
            merge(all.flatMap((window) => openTimes(window, range))),
            minuteByMinute(range, (at) => all.some((window) => isOpen(window, at))),
          );
        },
      );
      fc.assert(property, { seed: 12, numRuns: 12 });
    });

    it(`begins and ends whole days when the date changes in ${timeZone}`, () => {
      for (const range of ranges) {
        for (const instant of [range.start + DAY, range.end - DAY - MINUTE]) {
          const { date } = readClock(timeZone, instant);
          assert.deepEqual(
            [wholeDays({ from: date, to: date, timeZone })],
            minuteByMinute(range, (at) => readClock(timeZone, at).date === date),
          );
        }
      }
    });
  }

  it("opens twice in an hour that the clocks repeat, and never in one that they skip", () => {
    const window = { from: "02:00", to: "02:30", timeZone: "Europe/Berlin" };
    const starts = (day: string) =>
      openTimes(window, { start: Date.parse(day), end: Date.parse(day) + DAY / 2 }).map(({ start }) =>
        new Date(start).toISOString().slice(11, 16),
      );
    assert.deepEqual(starts("2027-10-31"), ["00:00", "01:00"]);
    assert.deepEqual(starts("2027-03-28"), []);
  });

  it("reads back every set of days that it writes", () => {
    for (let bits = 1; bits < 128; bits++) {
      const days = [0, 1, 2, 3, 4, 5, 6].filter((day) => bits & (1 << day));
      assert.deepEqual(parseDays(formatDays(days)), days);
    }
    assert.deepEqual(parseDays("friday – MON, Tues"), [0, 1, 4, 5, 6]);
    for (const text of ["", "Mo", "Mon-", "Mon-Wed-Fri", "weekdays", "1-5"])
      assert.equal(parseDays(text), undefined);
  });
});
