import assert from "node:assert/strict";
import fc from "fast-check";
import { describeProblem } from "../../provider/common/problem";
import { UNKNOWN } from "../../provider/common/values";
import { formatWindow, HOUR, lengthOf } from "../../provider/model/calendar";
import {
  attackTimes,
  callsToDelete,
  callsToSuspend,
  callsToWrite,
  changedActions,
  compareHours,
  firesAsListed,
  nextFreezePeriod,
  nextRuns,
  parseTiming,
  weekGrid,
  windowBreaches,
} from "../../provider/model/schedule";
import { randomRuns } from "../support/random";
import { DAY, DAYS } from "../support/samples/clocks";

const NOW = Date.parse("2026-11-02T12:00Z");
const timeZone = "Europe/Berlin";
const NIGHTS = { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone };
const CRON = { run: "0 21 * * 1", pause: "0 3 * * *", resume: "0 21 * * 1-4" };

const text = (problems) => problems.map((problem) => describeProblem(problem)).join("\n");
const local = (startOn, change = {}) => ({ startOn, window: { ...NIGHTS, ...change } });
const timing = (inputs, allowsLists = true) => parseTiming(inputs, NOW, allowsLists).value;

describe("a schedule's window", () => {
  it("becomes the hours that are inside it in every season, and notes that it gave some up", () => {
    assert.deepEqual(timing(local("monday")), {
      startOn: "Mon",
      window: NIGHTS,
      cron: { ...CRON, pause: "0 3-20 * * *" },
      lateStartHours: 7,
      isRounded: true,
    });
    assert.equal(timing(local("Mon", { timeZone: "Asia/Kolkata" })).cron.pause, "0 23,0-16 * * *");
    assert.equal(timing(local("Mon", { timeZone: "Asia/Tokyo" })).isRounded, undefined);
  });

  it("moves its days with the date in UTC", () => {
    const chicago = { run: "0 4 * * 2", pause: "0 10-23,0-3 * * *", resume: "0 4 * * 2-5" };
    assert.deepEqual(timing(local("Mon", { timeZone: "America/Chicago" })).cron, chicago);
    assert.equal(timing(local("Mon", { from: "01:00", timeZone: "Asia/Tokyo" })).cron.resume, "0 16 * * 0-3");
    assert.equal(timing(local("15", { days: null, timeZone: "America/Chicago" })).cron.run, "0 4 16 * *");
  });

  it("pauses in every closed hour, as far as one line can say that", () => {
    const office = local("Mon", { from: "09:00", to: "17:00", timeZone: "UTC" });
    assert.equal(timing(office).cron.pause, "0 17-23,0-8 * * *");
    assert.equal(timing(office, false).cron.pause, "0 17-23 * * *");
    assert.equal(timing({ ...office, pauseHourly: false }).cron.pause, "0 17 * * *");
  });

  it("pauses in every hour of the other days after whole days, or says how long a late start can attack", () => {
    const weekend = (timeZone, more = {}) => {
      const whole = local("Sat", { days: "Sat-Sun", from: "00:00", to: "24:00", timeZone });
      const { cron, lateStartHours } = timing({ ...whole, ...more });
      return [cron.pause, lateStartHours];
    };
    assert.deepEqual(weekend("UTC"), ["0 * * * 1-5", undefined]);
    assert.deepEqual(weekend("America/New_York"), ["0 4-23 * * 1-5", 6]);
    assert.deepEqual(weekend("Europe/Berlin"), ["0 22-23 * * 0-4", 24]);
    assert.deepEqual(weekend("UTC", { pauseHourly: false }), ["0 0 * * 1", 120]);
    assert.equal(timing(local("Mon", { days: undefined })).lateStartHours, undefined);
  });

  it("launches once, as the window opens on a local date", () => {
    const { cron, onceAt, startOn } = timing(local("2027-1-12", { timeZone: "America/New_York" }));
    assert.deepEqual([startOn, cron.run, cron.resume], ["2027-01-12", "0 3 13 1 *", "0 3 * * 2-5"]);
    assert.equal(onceAt, Date.parse("2027-01-12T22:00-05:00"));
    assert.equal(timing(local("2027-01-01", { days: "Fri", from: "00:00" })).cron.run, "0 23 31 12 *");
  });

  it("launches paused on a day of the month, if it keeps to some weekdays", () => {
    const { cron, startsPaused } = timing(local(15));
    assert.deepEqual([cron.run, cron.resume, startsPaused], ["0 21 15 * *", CRON.resume, true]);
    assert.equal(timing(local(15, { days: undefined })).startsPaused, undefined);
  });

  it("has weekend nights and gaps where the service confirms a list", () => {
    assert.equal(timing(local("Sat", { days: "Sat-Sun" })).cron.resume, "0 21 * * 0,6");
    const apart = local("Mon", { days: "Mon,Wed-Thu", from: "00:00", to: "24:00", timeZone: "UTC" });
    assert.deepEqual(timing(apart).cron, {
      run: "0 0 * * 1",
      pause: "0 * * * 2,5-6,0",
      resume: "0 0 * * 1,3",
    });
    assert.deepEqual(timing({ cron: { run: "0 3 * * 1,3" } }).cron, { run: "0 3 * * 1,3" });
  });

  it("shows a zone whose name has the opposite sign with its offset", () => {
    assert.match(formatWindow({ ...NIGHTS, timeZone: "Etc/GMT+2" }), /Etc\/GMT\+2 = UTC-02:00/);
  });

  it("advises only days that would be accepted (random)", () => {
    const anyDays = fc.subarray(DAYS, { minLength: 1 });
    const anyHours = fc.constantFrom({}, { from: "00:00", to: "24:00" }, { timeZone: "America/Chicago" });
    const property = fc.property(anyDays, anyDays, anyHours, (days, starts, hours) => {
      const startOn = starts.filter((day) => days.includes(day));
      const inputs = local(startOn.length > 0 ? startOn.join() : 15, { ...hours, days: days.join() });
      const [{ field, exactFix = "" } = { field: "" }] = parseTiming(inputs, NOW, false).problems;
      const [nearest, start = inputs.startOn] = Array.from(exactFix.matchAll(/"(.*?)"/g), ([, text]) => text);
      if (field === "") return;
      const advised = field === "startOn" ? { startOn: nearest } : local(start, { ...hours, days: nearest });
      assert.deepEqual(parseTiming({ ...inputs, ...advised }, NOW, false).problems, []);
    });
    fc.assert(property, randomRuns(100, 10_000));
  });

  it("keeps whole days as one stretch", () => {
    const whole = { from: "00:00", to: "24:00" };
    const weekend = timing(local("Sat", { ...whole, days: "Sat-Sun" }));
    assert.deepEqual(weekend.cron, { run: "0 23 * * 5", pause: "0 22-23 * * 0-4", resume: "0 23 * * 5" });
    assert.deepEqual(timing(local("Sat", { ...whole, days: undefined })).cron, {
      run: "0 23 * * 5",
      resume: "0 23 * * *",
    });
  });

  const raw = (pause: string) => ({ cron: { run: CRON.run, pause } });
  const REFUSED: [object, RegExp][] = [
    [{}, /^startOn: is missing/],
    [{ startOn: "Mon" }, /^window: is missing/],
    [{ ...local("Mon"), cron: CRON }, /^cron: cannot be set with/],
    [local(29), /^startOn: 29 is not valid here\. .* from 1 to 28/],
    [local("2027-01-15"), /"2027-01-15" is a Fri, and the window does not open/],
    [local("2027-02-30"), /^startOn: "2027-02-30" is not valid here\. .* a date such as "2027-01-12"/],
    [local("12.01.2027"), /^startOn: "12.01.2027" is not valid here/],
    [local("Fri"), /"Fri" is not among the days on which the window opens/],
    [local("Mon,Wed-Thu"), /^startOn: .* The nearest is "Wed-Thu"/],
    [local("Fri", { days: "Fri-Sun" }), /^window\.days: "Fri-Sun" .* The nearest is "Fri-Sat"/],
    [
      local("Mon", { days: "Sat-Mon,Wed", from: "00:00", to: "24:00" }),
      /needs a list.* The nearest is "Sat-Mon"/,
    ],
    [{ cron: CRON, pauseHourly: false }, /^pauseHourly: is for a window/],
    [{ ...local("Mon"), pauseHourly: "false" }, /^pauseHourly: "false" is not valid/],
    [local("Sun", { days: "Fri-Sun" }), /The nearest is "Sun": write that/],
    [raw("0 3 * * MON-THU"), /Write "0 3 \* \* 1-4"\./],
    [raw("0 3 * * SAT-MON"), /known to read\. Write only numbers, ranges and \*\./],
    [local(1, { days: undefined, from: "00:00" }), /The nearest is 2\./],
    [local(28, { days: undefined, timeZone: "America/Chicago" }), /The nearest is 27\./],
    [local("Mon", { to: "23:30" }), /no whole hour .* closes at "00:00"/],
    [local("Mon", { timeZone: "Berlin" }), /^window\.timeZone: .* Europe\/Berlin/],
    [{ cron: { pause: CRON.pause } }, /^cron\.run: a missing value/],
    [raw("0 3 * *"), /five fields/],
    [raw("0 3 * * 1,3"), /only numbers, ranges and \*/],
    [raw("30 3 * * *"), /only on the hour\. Write "0 3 \* \* \*"/],
    [raw("0 3 1 * 1"), /either or both/],
    [raw("0 3 * * 7"), /out of bounds\. Write "0 3 \* \* 0"/],
    [raw("0 22-3 * * *"), /the lower number first/],
    [raw("0 3 30 2 *"), /never fires/],
  ];
  for (const [inputs, message] of REFUSED) {
    it(`refuses, on a service that confirms no line: ${message.source}`, () => {
      const { value, problems } = parseTiming(inputs, NOW, false);
      assert.match(text(problems), message);
      assert.equal(value, undefined);
    });
  }

  it("gives the line to write for one with names", () => {
    assert.match(text(parseTiming(raw("0 */6 ? jan *"), NOW).problems), /Write "0 0,6,12,18 \* 1 \*"/);
    assert.match(text(parseTiming(raw("0 3 * * FRI-MON"), NOW).problems), /Write "0 3 \* \* 0-1,5-6"/);
  });

  it("takes raw lines", () => {
    assert.deepEqual(timing({ cron: { ...CRON, run: " 0  21 * * 1", cancel: null } }), { cron: CRON });
  });

  it("waits for what is not known yet", () => {
    assert.deepEqual(parseTiming(local("Mon", { to: UNKNOWN }), NOW), { problems: [] });
  });
});

describe("cron lines", () => {
  it("compare by meaning", () => {
    const isSame = (a, b) => changedActions({ run: a }, { run: b }).length === 0;
    for (const other of ["00 03 * * 1,2,3", "17 3 ? * MON-WED", " 0\t3 * 1-12 1-2,3", "* 3 * */1 1-3"])
      assert.ok(isSame("0 3 * * 1-3", other), other);
    for (const other of ["0 3 * * 7", "0 3 * * SUN", "0 3 * * sun-sun"])
      assert.ok(isSame("0 3 * * 0", other), other);
    for (const other of ["0 3 * * 0-6", "0 3 * * mon-sun", "0 3 1-31 * *"])
      assert.ok(isSame("0 3 * * *", other), other);
    for (const other of ["0 4 * * 1-3", "0 3 * * 1-4", "0 3 1-3 * *", "0 3 * * 1-3 *", undefined])
      assert.ok(!isSame("0 3 * * 1-3", other), other);
    assert.ok(!isSame("@daily", "@weekly"));
  });

  it("are confirmed by the times that the service lists, whatever our clock says", () => {
    const fires = (...times) =>
      firesAsListed(
        "0 21 * * 0,6",
        times.map((time) => Date.parse(`2026-01-${time}:00Z`)),
      );
    assert.deepEqual([fires(), fires("03T21", "04T21", "10T21")], [true, true]);
    assert.deepEqual([fires("04T21", "11T21"), fires("05T21"), fires("03T20")], [false, false, false]);
  });

  it("leave the start to the resume, if the run launches paused", () => {
    const cron = { ...CRON, run: "0 21 7 * *" };
    const hours = (startPaused) =>
      lengthOf(attackTimes({ cron, startPaused }, { start: NOW, end: NOW + 7 * DAY })) / HOUR;
    assert.deepEqual([hours(true), hours(false)], [24, 30]);
  });

  it("may attack from each start to the next stop, and whenever there is doubt", () => {
    const hours = (cron, maximumRunTime?) =>
      lengthOf(attackTimes({ cron, maximumRunTime }, { start: NOW, end: NOW + 7 * DAY })) / HOUR;
    assert.equal(hours(CRON), 24);
    assert.equal(hours(CRON, 60), 4);
    assert.equal(hours({ run: CRON.run, cancel: CRON.pause }), 6);
    assert.equal(hours({ run: CRON.run, pause: "0 21 * * *" }), 24);
    assert.equal(hours({ pause: CRON.pause }), 0);
    for (const cron of [{ run: "0 0 1 1 *" }, { ...CRON, pause: "@daily" }, { ...CRON, resume: "@daily" }])
      assert.equal(hours(cron), 168);
  });

  it("show more hours, fewer hours and a lost pause", () => {
    const change = (lines) => {
      const { gained, lost, lostPause } = compareHours({ cron: CRON }, { cron: { ...CRON, ...lines } }, NOW);
      return [gained.length > 0, lost.length > 0, lostPause];
    };
    assert.deepEqual(change({ run: "0 21 * * 2" }), [false, false, false]);
    assert.deepEqual(change({ pause: "0 4 * * *" }), [true, false, false]);
    assert.deepEqual(change({ resume: "0 21 * * 1-3" }), [false, true, false]);
    assert.deepEqual(change({ pause: undefined }), [true, false, true]);
  });

  it("are shown as the next runs and a week in local time", () => {
    assert.deepEqual(
      nextRuns({ cron: CRON }, { timeZone, now: Date.parse("2027-03-16") }),
      ["03-22 22:00", "03-29 23:00", "04-05 23:00"].map((time) => `Mon 2027-${time}`),
    );
    assert.deepEqual(weekGrid({ cron: CRON }, timeZone, NOW), [
      "        0     6     12    18",
      "Mon     ......................+#",
      "Tue-Thu ####+.................+#",
      "Fri     ####+...................",
      "Sat-Sun ........................",
      "# may attack, + in some weeks or part of the hour, by the schedule's own clocks",
    ]);
  });

  it("are held to the guardrail windows in every season", () => {
    const pin = { form: { opParamMaxScope: ["10.0.0.0/24"] }, unknown: [] };
    const judge = (cron, window = NIGHTS) => text(windowBreaches({ windows: [window] }, cron, pin, NOW));
    const winter = { ...CRON, pause: "0 4 * * *" };
    assert.equal(judge(CRON), "");
    assert.match(
      judge(winter),
      /outside the guardrail windows in 124 hours .* first at Tue 2027-03-30 05:00 Europe/,
    );
    assert.equal(judge(winter, { ...NIGHTS, scope: ["10.4.0.0/16"] }), "");
  });

  it("are frozen from 48 hours before a freeze until the last of those that follow closely", () => {
    const freezes = [
      { from: "2026-12-30", to: "2026-12-31", timeZone },
      { from: "2026-12-15", to: "2026-12-28", timeZone },
      { from: "2027-03-01", to: "2027-03-01", timeZone },
      { from: "2025-12-15", to: "2026-01-05", timeZone },
    ];
    assert.deepEqual(nextFreezePeriod(freezes, NOW), {
      freeze: freezes[1],
      start: Date.parse("2026-12-13T00:00+01:00"),
      end: Date.parse("2027-01-01T00:00+01:00"),
    });
    assert.equal(nextFreezePeriod(freezes, Date.parse("2027-03-02T00:00+01:00")), undefined);
  });
});

describe("the calls of a change", () => {
  const names = (calls) => calls.map(({ kind, action = "" }) => `${kind} ${action}`.trim()).join(", ");

  it("stop everything from starting before a stop moves, and write the run last", () => {
    assert.equal(names(callsToWrite({}, CRON)), "pauseLive, write pause, write resume, write run");
    assert.equal(
      names(callsToWrite({ ...CRON, cancel: "0 3 * * 5" }, { ...CRON, pause: "0 2 * * *" })),
      "delete run, delete resume, pauseLive, write pause, write resume, write run, delete cancel",
    );
    assert.equal(names(callsToDelete(CRON)), "delete run, delete resume, cancelLive, delete pause");
  });

  it("never leave a schedule without an action", () => {
    const alone = { run: CRON.run };
    assert.equal(names(callsToSuspend(alone)), "write pause, delete run, suspendLive");
    assert.equal(names(callsToSuspend(CRON)), "delete run, delete resume, suspendLive, write pause");
    assert.equal(
      names(callsToWrite(CRON, alone)),
      "delete run, delete resume, pauseLive, write run, delete pause",
    );
    assert.equal(
      names(callsToWrite(alone, { ...alone, resume: CRON.resume })),
      "write pause, delete run, pauseLive, write resume, write run, delete pause",
    );
  });

  it("send only what changed", () => {
    assert.equal(names(callsToWrite({ ...CRON, resume: "00 21 ? * MON-THU" }, CRON)), "");
    assert.equal(names(callsToWrite(CRON, CRON, { isPinChanged: true })), "write run");
    assert.equal(
      names(callsToWrite(CRON, { ...CRON, pause: "0 3-20 * * *" }, { isSameHours: true })),
      "write pause",
    );
    assert.equal(names(callsToWrite(CRON, { ...CRON, run: "0 21 * * 2" })), "write run");
  });
});
