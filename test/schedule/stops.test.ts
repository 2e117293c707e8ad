import assert from "node:assert/strict";
import { component, TRANSFORMS, template } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import {
  attacking,
  calls,
  DAY_HOURS,
  DAYS,
  fleet,
  held,
  IDLE,
  lines,
  NAME,
  NARROW,
  NIGHTS,
  pass,
  programme,
  SITE,
  STOP_ALL,
  schedule,
  UNKNOWNS,
  withRunner,
  writesRun,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("a stopped schedule", () => {
  beforeEach(async () => {
    sim = await attacking(programme(), { writesEnable: true });
  });

  it("loses its live pentest to a forced replace, as review says", async () => {
    held(sim).enabled = false;
    sim.taint("s");
    assert.equal((await review(sim, programme())).totals.cancellations, 1);
    assert.deepEqual((await sim.up(programme())).operations, ["cancel_op"]);
  });

  it("stays so through each kind of replace, as review says", async () => {
    await sim.command(STOP_ALL);
    sim.taint("s");
    const { text } = await review(sim, programme());
    assert.match(text, /Leaves the schedule test-dev-s stopped/);
    assert.doesNotMatch(text, /refuse/);
    for (const replacementTrigger of [1, 2]) {
      const result = await sim.up(programme({}, {}, { replacementTrigger }));
      assert.deepEqual([result.changes, calls(result)], [["replace s"], []]);
    }
    const [t, s] = programme();
    assert.deepEqual(calls(await sim.up([t, { ...s, opts: { replaceWith: [t] } }], { replace: ["t"] })), []);
    assert.deepEqual([held(sim).enabled, pass(sim, 48)], [false, []]);
  });

  it("stays so when two resources swap their names", async () => {
    const pair = (first: string, second: string) => [
      template(SITE),
      schedule({ template: template(SITE), ...NIGHTS, scheduleName: "on" }, first),
      schedule({ template: template(SITE), ...NIGHTS, scheduleName: "off", enabled: false }, second),
    ];
    await sim.up(pair("a", "b"));
    await sim.command(STOP_ALL);
    const result = await sim.up(pair("b", "a"));
    assert.deepEqual([result.changes, calls(result), pass(sim, 48)], [["replace b", "replace a"], [], []]);
  });

  it("stays so after an up that was killed while it ended a suspension", async () => {
    await sim.up(programme({}, { enabled: false }));
    await sim.fails(programme(), /crashed/, { killAt: writesRun });
    await sim.command(STOP_ALL);
    assert.deepEqual([calls(await sim.up(programme(), { refresh: true })), pass(sim, 48)], [[], []]);
  });

  it("stays so when a hold is lifted, and each review says that, though nothing changes", async () => {
    held(sim).enabled = false;
    for (const guardrails of [{ hold: "INC-1" }, undefined]) {
      sim.config = { guardrails };
      await sim.up(programme());
    }
    assert.deepEqual([held(sim).enabled, pass(sim, 48)], [false, []]);
    for (const env of [{}, NO_KEY]) {
      const report = await review(sim, programme(), env);
      assert.deepEqual([report.level, report.resources[0].findings[0].kind], ["caution", "schedule-stopped"]);
    }
  });

  it("has a change reviewed when it is made, as no commit ends the stop", async () => {
    await sim.command(STOP_ALL);
    assert.match((await review(sim, programme({}, DAYS))).text, /danger: May attack for .* more hours/);
  });

  it("is left in the portal when it is deleted, where a later resource finds it stopped", async () => {
    held(sim).enabled = false;
    const result = await sim.up([template(SITE)]);
    assert.deepEqual([calls(result), held(sim).actions.size], [["cancel_op"], 3]);
    assert.match(result.warnings.join(), /stays in the portal, disabled/);
    assert.deepEqual([calls(await sim.up(programme({}, DAYS))), sim.outputs("s").enabled], [[], false]);
  });

  it("has a new schedule of its template refused, whether it is deleted now or was earlier", async () => {
    await sim.command(STOP_ALL);
    const next = [template(SITE), schedule({ template: template(SITE), ...NIGHTS }, "next")];
    const refusal = /would attack what the stopped schedule "test-dev-s" did.*pulumi-pentest enable/;
    assert.deepEqual((await sim.fails(next, refusal)).sent, []);
    await sim.up([template(SITE)]);
    assert.deepEqual((await sim.fails(next, refusal)).sent, []);
  });
});

// Between them, these two have each answer that bears on a stop.
for (const quirks of [UNKNOWNS[1], UNKNOWNS[3]]) {
  describe(`a stopped schedule, on a service with ${JSON.stringify(quirks)}`, () => {
    it("is written to by no up after an emergency stop, until enable has handed it back", async () => {
      const sim = await attacking(programme(), quirks);
      assert.equal((await sim.command(STOP_ALL)).code, 0);
      for (const [refreshes, program] of [
        [false, programme(NARROW, DAYS)],
        [true, programme(NARROW, DAYS)],
        [false, programme({}, { enabled: false })],
        [true, programme()],
      ] as const) {
        if (refreshes) await sim.refresh();
        const result = await sim.run(program);
        assert.deepEqual([result.error, calls(result)], [undefined, []]);
        assert.match(result.warnings.join(), /It is stopped.*pulumi-pentest enable/);
      }
      assert.deepEqual(calls(await sim.up(programme({}, DAYS), { replace: ["s"] })), []);
      await sim.fails(programme({}, { scheduleName: "next" }), /another scheduleName would undo that/);
      assert.deepEqual([pass(sim, 8 * 24), sim.outputs("s").enabled], [[], false]);
      assert.equal((await sim.command(["enable", NAME])).code, 0);
      assert.deepEqual([pass(sim, 8 * 24), held(sim).enabled], [[], true]);
      await sim.up(programme({}, DAYS));
      assert.deepEqual(pass(sim, 8 * 24), DAY_HOURS);
    });
  });
}

describe("a schedule that was disabled in the portal", () => {
  it("has its pentest paused, as its own pause no longer fires", async () => {
    const sim = await attacking();
    held(sim).enabled = false;
    await sim.refresh();
    assert.deepEqual(calls(await sim.up(programme())), ["pause_op"]);
  });

  it("stays disabled when it is adopted", async () => {
    const sim = await attacking();
    held(sim).enabled = false;
    sim.state.delete("s");
    await sim.up(programme());
    assert.equal(held(sim).enabled, false);
  });

  it("is not enabled by the retry of a write", async () => {
    const sim = await attacking(programme(), { writesEnable: true });
    sim.sandbox.addFault({ operation: "create_scheduled_action", reply: "html-502" });
    sim.onTime = () => (held(sim).enabled = false);
    await sim.fails(programme({}, { startOn: "Fri" }), /is DISABLED in the service/);
    assert.equal(held(sim).enabled, false);
  });

  it("takes its waiting changes once the portal enables it again", async () => {
    const sim = await attacking();
    held(sim).enabled = false;
    await sim.up(programme(NARROW));
    held(sim).enabled = true;
    assert.deepEqual(calls(await sim.up(programme(NARROW))), ["cancel_op", "write run"]);
  });
});

describe("a suspended schedule", () => {
  it("that is stopped before it ever launched keeps every new schedule from a first run", async () => {
    sim = withRunner();
    await sim.up(programme({}, { enabled: false }));
    await sim.command(STOP_ALL);
    const next = [...programme({}, { enabled: false }), ...fleet([{ opParamMaxScope: ["10.9.0.0/24"] }, {}])];
    await sim.fails(next, /would attack what the stopped schedule "test-dev-s" did/);
    await sim.command(["enable", NAME]);
    await sim.up(next);
  });

  it("keeps one action that seldom fires, so that a stop can mark it", async () => {
    sim = await attacking(programme({}, { cron: { run: "0 22 * * 4" } }), { dropsEmptySchedules: true });
    await sim.up(programme({}, { cron: { run: "0 22 * * 4" }, enabled: false }));
    assert.deepEqual([lines(sim), held(sim).enabled, sim.outputs("s").enabled], [IDLE, true, false]);
    await sim.command(STOP_ALL);
    assert.deepEqual([calls(await sim.up(programme())), pass(sim, 8 * 24)], [[], []]);
  });

  it("has a pentest cancelled that the service paused, as that may resume by itself", async () => {
    sim = await attacking();
    sim.portal.ops[0].state = "paused";
    assert.match((await review(sim, programme({}, { enabled: false }))).text, /Cancels its live pentest/);
    await sim.up(programme({}, { enabled: false }));
    assert.deepEqual(sim.portal.liveOps, []);
  });

  it("is what is left if the service will not cancel a paused pentest that reaches too far", async () => {
    sim = await attacking(programme(), { refusesPausedCancel: true });
    pass(sim, 8);
    await sim.fails(programme({ opParamBlacklist: ["10.0.0.9"] }), /do not resume it .* left without a run/);
    assert.deepEqual([lines(sim), pass(sim, 48)], [IDLE, []]);
  });

  it("is suspended and deleted without a read of any other schedule's pin", async () => {
    sim = await attacking();
    for (const program of [programme({}, { enabled: false }), [template(SITE)]]) {
      const { requests, error } = await sim.run(program, { refresh: true });
      const listsPins = requests.filter(
        ({ operation, query }) => operation === "schedules" && /params/.test(query),
      );
      assert.deepEqual([error, listsPins], [undefined, []]);
    }
  });
});

describe("a schedule that gets another name", () => {
  for (const [way, opts] of Object.entries({
    "a component": { retainOnDelete: true },
    "a transform": { transforms: [TRANSFORMS.addsRetainOnDelete] },
  })) {
    it(`is refused while ${way} retains the old one, which the old name then finds again`, async () => {
      const parent = component("site", opts);
      const named = (scheduleName: string, args = {}) => [
        parent,
        ...programme({}, { scheduleName, ...args }, { parent }),
      ];
      sim = await attacking(named("old"));
      assert.match((await review(sim, named("new"))).text, /up will refuse this: retainOnDelete would keep/);
      assert.deepEqual(
        calls(await sim.fails(named("new"), /retainOnDelete would keep the schedule "old"/)),
        [],
      );
      await sim.up(named("old", { enabled: false }));
      await sim.up(named("new"));
      assert.deepEqual([lines(sim, "old"), Object.keys(lines(sim, "new")).length], [IDLE, 3]);
    });
  }

  it("may be refused for a taken name, where that depends on a new template's defaults", async () => {
    sim = await attacking();
    const t = template(SITE, "new");
    const next = [t, schedule({ template: t, ...NIGHTS, scheduleName: NAME }, "renamed")];
    const { text } = await review(sim, next);
    assert.match(text, /up may refuse this: it does if the schedule of that name/);
    assert.doesNotMatch(text, /Turns off/);
    await sim.fails(next, /already taken/);
  });

  it("is judged against the one that the same preview deletes, by template or by addresses", async () => {
    sim = await attacking();
    for (const t of [template(SITE), template({ ...SITE, opParamMaxScope: ["10.0.0.0/25"] }, "other")]) {
      const renamed = (args) => review(sim, [t, schedule({ template: t, ...args }, "renamed")]);
      const { text } = await renamed({ cron: { run: "0 22 * * 4" } });
      assert.match(
        text,
        /danger: Against the schedule test-dev-s, which this change deletes: Nothing pauses/,
      );
      assert.doesNotMatch((await renamed(NIGHTS)).text, /danger/);
    }
  });
});
