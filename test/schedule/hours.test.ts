import assert from "node:assert/strict";
import { review } from "../support/simulator/review";
import {
  attacking,
  calls,
  DAYS,
  IDLE,
  lines,
  NIGHT_HOURS,
  NIGHTS,
  pass,
  pinned,
  programme,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("a schedule's hours", () => {
  const WEEKNIGHTS = { ...NIGHTS.window, days: "Mon-Thu" };

  it("may be monthly on weeknights: a run on a Saturday waits, paused, for Monday", async () => {
    sim = withRunner();
    sim.config.guardrails = { windows: [WEEKNIGHTS] };
    await sim.up(programme({}, { startOn: 3, window: WEEKNIGHTS }));
    assert.deepEqual([pass(sim, 4 * 24 + 21), sim.portal.ops[0].state], [[], "paused"]);
    assert.deepEqual(pass(sim, 24), NIGHT_HOURS);
    await sim.up(programme({}, { startOn: "Mon", window: WEEKNIGHTS }));
    assert.equal(pinned(sim).start_paused, null);
  });

  it("are exceeded by one night at most if the service ignores start_paused", async () => {
    sim = withRunner({ quirks: { ignoresStartPaused: true } });
    await sim.up(programme({}, { startOn: 3, window: WEEKNIGHTS }));
    assert.deepEqual([pass(sim, 3 * 24 + 12), pass(sim, 24)], [NIGHT_HOURS, []]);
  });

  const weekend = programme(
    {},
    { startOn: "Sat", window: { ...NIGHTS.window, days: "Sat-Sun", timeZone: "Europe/Berlin" } },
  );

  it("may have a list only where the service confirms each line", async () => {
    sim = withRunner();
    await sim.up(weekend);
    assert.equal(lines(sim).resume, "0 21 * * 0,6");
    sim = withRunner({ quirks: { withoutMembers: ["ScheduledAction.next_triggered_ats"] } });
    await sim.fails(weekend, /window.days: "Sat-Sun" needs a list .* The nearest is "Sat"/, {
      preview: true,
    });
    await sim.up(programme({}, DAYS));
    sim.env.PENTEST_API_KEY = undefined;
    assert.deepEqual(
      [lines(sim).pause, (await sim.preview(programme({}, DAYS))).changes],
      ["0 17-23 * * *", []],
    );
  });

  for (const misreadsCron of ["lists", "weekdays"] as const) {
    it(`leave no run on a service that misreads ${misreadsCron}, however often up is run`, async () => {
      sim = withRunner({ quirks: { misreadsCron } });
      for (let run = 0; run < 2; run++)
        await sim.fails(weekend, /would fire it at other times .* left without a run/);
      assert.deepEqual([lines(sim), pass(sim, 8 * 24)], [IDLE, []]);
    });
  }

  it("say how to do without a list that the service refuses", async () => {
    sim = withRunner({ quirks: { refusesCronLists: true } });
    await sim.fails(programme({}, DAYS), /Invalid cron .* With pauseHourly: false, it has no list/);
    await sim.up(programme({}, { ...DAYS, pauseHourly: false }));
  });

  it("have only their pause rewritten when that becomes hourly, while the pentest runs on", async () => {
    sim = await attacking(programme({}, { pauseHourly: false }));
    assert.equal((await review(sim, programme())).level, "info");
    assert.deepEqual(
      [calls(await sim.up(programme())), sim.portal.ops[0].state],
      [["write pause"], "running"],
    );
  });
});
