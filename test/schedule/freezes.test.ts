// Freezes, judged by what the sandbox launches. freezePromise.test.ts has the same promises for any zone and window.
import assert from "node:assert/strict";
import { isSecret, secret } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import {
  attacking,
  calls,
  DAYS,
  driftOf,
  fleet,
  HOUR,
  held,
  IDLE,
  lines,
  NIGHTS,
  pass,
  programme,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

const FREEZE = { from: "2026-02-14", to: "2026-02-24", timeZone: "Europe/Berlin", reason: "audit" };
const [START, END] = [Date.parse("2026-02-14T00:00+01:00"), Date.parse("2026-02-25T00:00+01:00")];
const WITHOUT_FEBRUARY = { run: "0 22 * 1,3-12 4", pause: "0 5-21 * * *", resume: "0 22 * 1,3-12 *" };
const NO_CONFIRMATION = { withoutMembers: ["ScheduledAction.next_triggered_ats"] };

const noon = (day: string) => Date.parse(`2026-${day}T12:00Z`);

let sim: Simulator;

/** A weekly schedule under the freeze, whose pentests take two hours. */
async function underFreeze(quirks = {}, program = programme()) {
  sim = withRunner({ quirks, runMs: 2 * HOUR });
  sim.config.guardrails = { freezes: [FREEZE] };
  await sim.up(program);
}

const launchDays = () =>
  sim.portal.ops.map(({ scheduledAt }) => new Date(scheduledAt).toISOString().slice(5, 10));

function skipTo(time: number) {
  sim.now = time;
  sim.portal.catchUp();
}

async function upDaily(from: string, to: string, program = programme()) {
  for (let day = noon(from); day <= noon(to); day += 24 * HOUR) {
    skipTo(day);
    assert.equal((await sim.run(program)).error, undefined);
  }
}

describe("a schedule under a freeze", () => {
  it("skips the freeze's month if no up runs again, and goes on after it", async () => {
    await underFreeze();
    assert.deepEqual(lines(sim), WITHOUT_FEBRUARY);
    skipTo(noon("03-10"));
    assert.deepEqual(launchDays(), ["01-01", "01-08", "01-15", "01-22", "01-29", "03-05"]);
  });

  for (const [service, quirks] of Object.entries({
    "confirms each line": {},
    "confirms no line": NO_CONFIRMATION,
    "refuses lists": { refusesCronLists: true },
    "reads only the start of a list": { misreadsCron: "lists" },
  })) {
    it(`loses only the runs in it and just before it with a daily up, on a service that ${service}`, async () => {
      await underFreeze(quirks);
      await upDaily("01-28", "02-27");
      assert.deepEqual(launchDays().slice(4), ["01-29", "02-05", "02-26"]);
      assert.deepEqual(lines(sim), { ...WITHOUT_FEBRUARY, run: "0 22 * * 4", resume: "0 22 * * *" });
    });
  }

  it("sends no list to a service that confirms no line", async () => {
    await underFreeze(NO_CONFIRMATION);
    assert.deepEqual([lines(sim).run, lines(sim).resume], ["0 22 * 1 4", "0 22 * 1 *"]);
  });

  it("is left without a run on a service that ignores the month, once its next firings show that", async () => {
    await underFreeze({ misreadsCron: "months" });
    skipTo(noon("01-20"));
    await sim.fails(programme(), /would fire it at other times .* left without a run/);
    assert.deepEqual(lines(sim), IDLE);
  });

  it("attacks in no hour of it if the nightly job stops five days before", async () => {
    sim = await attacking();
    sim.config.guardrails = { freezes: [FREEZE] };
    await upDaily("02-08", "02-09");
    assert.equal(sim.portal.liveOps.length, 1);
    skipTo(START - HOUR);
    assert.deepEqual(pass(sim, (END - START) / HOUR), []);
  });

  it("moves its lines without touching the live pentest, which review calls info", async () => {
    sim = await attacking();
    sim.config.guardrails = { freezes: [FREEZE] };
    for (const env of [{}, NO_KEY]) {
      const { resources } = await review(sim, programme(), env);
      const { findings } = resources.find(({ type }) => type === "Schedule");
      assert.deepEqual(
        findings.map(({ level, kind }) => `${level} ${kind}`),
        ["info freeze-skipped"],
      );
    }
    assert.deepEqual(calls(await sim.up(programme())), ["write resume", "write run"]);
    sim.config.guardrails = undefined;
    assert.deepEqual(calls(await sim.up(programme())), ["write resume", "write run"]);
    assert.equal(sim.portal.ops[0].state, "running");
  });

  it("keeps a line while it serves, and has no clock in its inputs", async () => {
    await underFreeze();
    const { inputs } = sim.state.get("s");
    await upDaily("02-01", "02-01");
    skipTo(noon("02-04"));
    assert.deepEqual([(await sim.run(programme())).changes, sim.state.get("s").inputs], [[], inputs]);
  });

  it("keeps its run in the freeze, has its pentest paused, and says so in its outputs", async () => {
    sim = await attacking();
    skipTo(START + 24 * HOUR);
    sim.config.guardrails = { freezes: [FREEZE] };
    assert.match((await review(sim, programme())).text, /caution: Pauses its live pentest/);
    assert.deepEqual(calls(await sim.up(programme())), ["pause_op", "write resume", "write run"]);
    const { enabled, suspendedUntil } = sim.outputs("s");
    assert.deepEqual([enabled, suspendedUntil, "run" in lines(sim)], [false, "2026-02-24T23:00:00Z", true]);
    assert.deepEqual(pass(sim, (END - sim.now) / HOUR - 1), []);
    await upDaily("02-25", "02-25");
    assert.deepEqual([sim.outputs("s").enabled, sim.outputs("s").suspendedUntil], [true, null]);
  });

  it("has a pentest paused that would run into a freeze which is added on its eve, and no other", async () => {
    for (const [time, paused] of [
      [START - 24 * HOUR, []],
      [START - HOUR / 2, ["pause_op"]],
    ] as const) {
      sim = await attacking();
      skipTo(time);
      sim.config.guardrails = { freezes: [FREEZE] };
      assert.deepEqual(calls(await sim.up(programme())), [...paused, "write resume", "write run"]);
    }
  });

  it("gets a daily pause if its window never closes, which ends its pentest before the freeze", async () => {
    const always = programme({}, { window: { from: "00:00", to: "24:00", timeZone: "UTC" } });
    sim = await attacking(always);
    sim.config.guardrails = { freezes: [FREEZE] };
    assert.deepEqual(calls(await sim.up(always)), ["write pause", "write resume", "write run"]);
    assert.deepEqual(await driftOf(sim), []);
    await upDaily("02-10", "02-10", always);
    skipTo(START - HOUR);
    assert.deepEqual(pass(sim, (END - START) / HOUR), []);
    skipTo(END);
    assert.deepEqual(calls(await sim.up(always)), ["write resume", "write run", "delete pause"]);
  });

  it("has a change written and reviewed while it is frozen", async () => {
    await underFreeze();
    await upDaily("02-15", "02-15");
    assert.match((await review(sim, programme({}, DAYS))).text, /danger: May attack for .* more hours/);
    await sim.up(programme({}, DAYS));
    assert.deepEqual([lines(sim).pause, pass(sim, 9 * 24)], ["0 17-23,0-8 * * *", []]);
  });

  it("is reviewed with the runs that it will really have", async () => {
    sim = withRunner();
    sim.config.guardrails = { freezes: [FREEZE] };
    skipTo(noon("02-01"));
    const { text } = await review(sim, programme());
    assert.match(text, /Next runs: Thu 2026-02-05 22:00, Thu 2026-02-26 22:00, Thu 2026-03-05 22:00/);
  });

  it("is suspended if the freeze leaves it no line", async () => {
    await underFreeze();
    sim.config.guardrails = { freezes: [{ ...FREEZE, from: "2026-01-01", to: "2027-06-30" }] };
    await sim.up(programme());
    assert.deepEqual([lines(sim), sim.outputs("s").suspendedUntil], [IDLE, "2027-06-30T22:00:00Z"]);
  });

  it("is governed by the freezes whose scope it reaches, and by the company's", async () => {
    const spreading = { opParamMaxScope: undefined, opParamMinScope: ["10.9.0.0/24"] };
    const sites = fleet([{}, {}], [{}, {}], [spreading, {}]);
    sim = await attacking(sites);
    skipTo(START - 47 * HOUR);
    const launching = async (...freezes) => {
      sim.config.guardrails = { freezes };
      await sim.up(sites);
      return ["s0", "s1", "s2"].map((name) => sim.outputs(name).enabled);
    };
    assert.deepEqual(await launching({ ...FREEZE, scope: ["10.1.0.7"] }), [true, false, false]);
    const later = { ...FREEZE, from: "2026-04-01", to: "2026-04-02", scope: ["10.0.0.0/24"] };
    assert.deepEqual(await launching(later, FREEZE), [false, false, false]);
  });

  for (const [fault, spoil] of Object.entries({
    "is gone": () => sim.portal.deleteTemplate(sim.state.get("t").id),
    "cannot be read": () =>
      sim.sandbox.addFault({ operation: "op_template", reply: "html-502", times: Number.POSITIVE_INFINITY }),
    "would be refused": () => Object.assign(sim.config.guardrails, { windows: [NIGHTS.window] }),
  })) {
    it(`is suspended for a freeze that is upon it, if its template ${fault}`, async () => {
      sim = await attacking();
      sim.config.guardrails = { freezes: [FREEZE] };
      skipTo(START - 47 * HOUR);
      spoil();
      assert.equal((await sim.run(programme({}, DAYS))).error, undefined);
      assert.deepEqual(lines(sim), IDLE);
    });
  }

  it("keeps secret guardrails out of review, drift and state", async () => {
    sim = await attacking();
    sim.config.guardrails = secret({ freezes: [FREEZE] });
    skipTo(START - 47 * HOUR);
    const shown = [await review(sim, programme()), (await sim.up(programme())).warnings, sim.export()];
    shown.push(await sim.command(["drift"], { input: sim.export(true) }));
    const { suspendedUntil, cron } = sim.state.get("s").outputs;
    assert.ok(isSecret(suspendedUntil) && isSecret(cron));
    assert.doesNotMatch(JSON.stringify(shown), /2026-0[23]-(0\d|14|2[4-6])|audit|1,3-12/);
    assert.equal((await review(sim, programme())).text, "");
    assert.deepEqual(await driftOf(sim), []);
  });
});

describe("drift of a schedule under a freeze", () => {
  beforeEach(() => underFreeze());

  it("is none while the lines only wait to be moved", async () => {
    assert.deepEqual(await driftOf(sim), []);
    for (const day of ["01-24", "02-01", "02-13", "02-20"]) {
      await upDaily(day, day);
      skipTo(sim.now + 6 * HOUR);
      assert.deepEqual(await driftOf(sim), [], day);
    }
  });

  it("is a caution once a missing up is about to cost a run, or has", async () => {
    for (const day of ["02-04", "02-20"]) {
      skipTo(noon(day));
      assert.deepEqual(await driftOf(sim), ["caution freeze-clash"]);
    }
  });

  it("is danger once the listed dates are about to come round again", async () => {
    await upDaily("02-01", "02-01");
    skipTo(Date.UTC(2027, 0, 10));
    assert.ok((await driftOf(sim)).includes("danger freeze-clash"));
  });

  it("is danger if the portal gives it lines that start in the freeze", async () => {
    held(sim).setAction("resume-pentest", "0 22 * * *");
    assert.deepEqual(await driftOf(sim), ["danger freeze-clash"]);
  });
});
