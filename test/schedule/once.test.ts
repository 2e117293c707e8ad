import assert from "node:assert/strict";
import { review } from "../support/simulator/review";
import {
  calls,
  driftOf,
  HOUR,
  IDLE,
  lines,
  NIGHT_HOURS,
  NIGHTS,
  pass,
  programme,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

const WEEKNIGHTS = { ...NIGHTS.window, days: "Mon-Thu" };
/** The 6th is a Tuesday. */
const retest = (form = {}, args = {}) =>
  programme(form, { startOn: "2026-01-06", window: WEEKNIGHTS, ...args });

describe("a schedule with a date", () => {
  let sim: Simulator;
  const passUntil = (day: number, hour = 12) =>
    pass(sim, Math.round((Date.UTC(2026, 0, day, hour) - sim.now) / HOUR));
  beforeEach(() => {
    sim = withRunner();
  });

  it("launches once, when its window opens on that date, and keeps to the window", async () => {
    const { text, level } = await review(sim, retest());
    assert.match(text, /It launches once, at Tue 2026-01-06 22:00/);
    assert.equal(level, "caution");
    await sim.up(retest());
    assert.deepEqual([lines(sim).run, passUntil(6)], ["0 22 6 1 *", []]);
    assert.deepEqual(passUntil(9), NIGHT_HOURS);
    sim.portal.ops[0].finish();
    assert.deepEqual([passUntil(60), sim.portal.ops.length], [[], 1]);
  });

  it("keeps its run for a week, and is then suspended for good, which review says", async () => {
    await sim.up(retest());
    passUntil(7);
    sim.portal.ops[0].finish();
    passUntil(13);
    assert.deepEqual([(await sim.run(retest())).changes, await driftOf(sim)], [[], []]);
    passUntil(14);
    assert.match((await review(sim, retest())).text, /^info: .* date has passed.* can be deleted/);
    await sim.up(retest());
    assert.deepEqual([lines(sim), sim.outputs("s").enabled, await driftOf(sim)], [IDLE, false, []]);
    assert.match(JSON.stringify(await review(sim, retest())), /can be deleted/);
    sim.now = Date.UTC(2027, 0, 2);
    assert.deepEqual([calls(await sim.up(retest())), pass(sim, 10 * 24)], [[], []]);
  });

  it("is not suspended while its pentest is live", async () => {
    await sim.up(retest());
    passUntil(14);
    assert.deepEqual([calls(await sim.up(retest())), passUntil(15)], [[], NIGHT_HOURS]);
  });

  it("is danger in drift if its run is left until the date is about to come round again", async () => {
    await sim.up(retest());
    passUntil(7);
    sim.portal.ops[0].finish();
    sim.now = Date.UTC(2026, 11, 20);
    assert.deepEqual(await driftOf(sim), ["danger hours-widened"]);
  });

  it("gets no run for a date that has passed, with a warning", async () => {
    passUntil(6, 23);
    const result = await sim.up(retest());
    assert.deepEqual(lines(sim), IDLE);
    assert.match(result.warnings.join(), /"2026-01-06" has passed, so no run was written/);
  });

  it("lets its pentest finish after a hold, without a new run", async () => {
    await sim.up(retest());
    passUntil(6, 23);
    sim.config.guardrails = { hold: "INC-1" };
    await sim.up(retest());
    sim.config.guardrails = undefined;
    assert.deepEqual(calls(await sim.up(retest())), ["write pause", "write resume"]);
    assert.deepEqual([passUntil(8), await driftOf(sim)], [NIGHT_HOURS, []]);
  });

  it("has its pentest cancelled by a narrower pin after the date, and gets no new run", async () => {
    await sim.up(retest());
    passUntil(6, 23);
    const result = await sim.up(retest({ opParamBlacklist: ["10.0.0.9"] }));
    assert.deepEqual(calls(result), ["cancel_op", "delete run", "delete resume", "write pause"]);
  });

  it("launches again for a new date", async () => {
    await sim.up(retest());
    passUntil(7);
    sim.portal.ops[0].finish();
    passUntil(20);
    await sim.up(retest());
    assert.equal((await review(sim, retest({}, { startOn: "2026-01-21" }))).level, "caution");
    await sim.up(retest({}, { startOn: "2026-01-21" }));
    passUntil(22);
    assert.equal(sim.portal.ops.length, 2);
  });

  it("is refused a date more than a year ahead, on which the line would fire a year early", () =>
    sim.fails(retest({}, { startOn: "2027-01-06" }), /"2027-01-06" is more than a year ahead/, {
      preview: true,
    }));

  const freezes = [{ from: "2026-01-08", to: "2026-01-16", timeZone: "UTC" }];

  it("is refused a date in a freeze or just before one, with the next that would do", async () => {
    sim.config.guardrails = { freezes };
    for (const startOn of ["2026-01-06", "2026-01-13", "2026-01-10"])
      await sim.fails(retest({}, { startOn }), /startOn: .* The next date that would do is "2026-01-19"/, {
        preview: true,
      });
  });

  it("is suspended, and not refused, if a freeze is later put over its date", async () => {
    await sim.up(retest());
    sim.config.guardrails = { freezes };
    const result = await sim.up(retest());
    assert.match(result.warnings.join(), /It is suspended\. startOn: .* "2026-01-19"/);
    assert.deepEqual(passUntil(30), []);
  });
});
