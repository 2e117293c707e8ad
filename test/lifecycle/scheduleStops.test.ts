// Stops, replaces, stale state, freezes and Runners: what a schedule does when nobody is watching.
import assert from "node:assert/strict";
import { component, isSecret, op, secret, TRANSFORMS, template, uuid } from "../support/declarations";
import { NO_KEY, review } from "../support/review";
import {
  calls,
  DAYS,
  HOUR,
  held,
  lines,
  NAME,
  NIGHTS,
  pass,
  pinned,
  programme,
  SITE,
  STOP_ALL,
  schedule,
  withRunner,
} from "../support/schedules";
import type { Simulator } from "../support/simulator";

const IDLE = { pause: "0 0 1 1 *" };
const NIGHT_HOURS = [0, 1, 2, 3, 4, 22, 23];
const writesRun = ({ operation, variables }) =>
  operation === "create_scheduled_action" && variables.input.action === "run-pentest";

let sim: Simulator;

/** A schedule whose pentest is running. */
async function attacking(program = programme(), quirks = {}) {
  sim = withRunner({ quirks });
  assert.equal((await sim.run(program)).error, undefined);
  pass(sim, 23);
}

function fleet(...sites: [form: object, args: object][]) {
  return sites.flatMap(([form, args], at) => {
    const t = template({ ...SITE, opParamMaxScope: [`10.${at}.0.0/24`], ...form }, `t${at}`);
    return [t, schedule({ template: t, ...NIGHTS, ...args }, `s${at}`)];
  });
}

describe("deleting a schedule", () => {
  beforeEach(() => attacking());

  it("takes an action that has just gone as deleted", async () => {
    sim.sandbox.addFault({ operation: "delete_scheduled_action", reply: "forbidden", takesEffect: true });
    await sim.up([]);
    assert.deepEqual(pass(sim, 48), []);
  });

  it("fails if the action is still there", async () => {
    sim.sandbox.addFault({ operation: "delete_scheduled_action", reply: "forbidden" });
    await sim.fails([], /delete_scheduled_action/);
  });
});

describe("a stopped schedule", () => {
  beforeEach(() => attacking(programme(), { writesEnable: true }));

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

describe("a suspended schedule", () => {
  it("keeps one action that seldom fires, so that a stop can mark it", async () => {
    await attacking(programme({}, { cron: { run: "0 22 * * 4" } }), { dropsEmptySchedules: true });
    await sim.up(programme({}, { cron: { run: "0 22 * * 4" }, enabled: false }));
    assert.deepEqual([lines(sim), held(sim).enabled, sim.outputs("s").enabled], [IDLE, true, false]);
    await sim.command(STOP_ALL);
    assert.deepEqual([calls(await sim.up(programme())), pass(sim, 8 * 24)], [[], []]);
  });

  it("has a pentest cancelled that the service paused, as that may resume by itself", async () => {
    await attacking();
    sim.portal.ops[0].state = "paused";
    assert.match((await review(sim, programme({}, { enabled: false }))).text, /Cancels its live pentest/);
    await sim.up(programme({}, { enabled: false }));
    assert.deepEqual(sim.portal.liveOps, []);
  });

  it("is what is left if the service will not cancel a paused pentest that reaches too far", async () => {
    await attacking(programme(), { refusesPausedCancel: true });
    pass(sim, 8);
    await sim.fails(programme({ opParamBlacklist: ["10.0.0.9"] }), /do not resume it .* left without a run/);
    assert.deepEqual([lines(sim), pass(sim, 48)], [IDLE, []]);
  });

  it("is suspended and deleted without a read of any other schedule's pin", async () => {
    await attacking();
    for (const program of [programme({}, { enabled: false }), [template(SITE)]]) {
      const { requests, error } = await sim.run(program, { refresh: true });
      const listsPins = requests.filter(
        ({ operation, query }) => operation === "schedules" && /params/.test(query),
      );
      assert.deepEqual([error, listsPins], [undefined, []]);
    }
  });
});

describe("a fleet whose account's pins are too large for one reply", () => {
  for (const withoutMembers of [[], ["Query.schedule"]]) {
    it(`is refreshed and suspended${withoutMembers.length > 0 ? ", even if no schedule can be read by its name" : ""}`, async () => {
      let isLarge = false;
      sim = withRunner({
        quirks: { withoutMembers },
        onRequest({ operation, query }) {
          // Any reply that cannot be read is taken as one that is too large is, and this one is cheaper.
          if (isLarge && operation === "schedules" && /params/.test(query))
            sim.sandbox.addFault({ operation, reply: "garbled" });
        },
      });
      const sites = fleet(...Array(7).fill([{}, {}]));
      await sim.run(sites);
      isLarge = true;
      sim.config.guardrails = { hold: "INC-1" };
      assert.equal((await sim.run(sites, { refresh: true })).error, undefined);
      assert.deepEqual(
        sim.portal.schedules.map(({ name }) => lines(sim, name)),
        Array(7).fill(IDLE),
      );
    });
  }
});

describe("a schedule whose state is stale", () => {
  beforeEach(() => attacking());

  it("is repaired without a refresh after a killed move whose commit was reverted", async () => {
    await sim.fails(programme({}, DAYS), /crashed/, { killAt: writesRun });
    assert.equal((await review(sim, programme())).level, "danger");
    await sim.up(programme());
    assert.deepEqual(pass(sim, 48), NIGHT_HOURS);
  });

  it("is repaired by a review's account too, if the preview had no key", async () => {
    held(sim).actions.delete("pause-pentest");
    const { PENTEST_API_KEY } = sim.env;
    sim.env.PENTEST_API_KEY = undefined;
    assert.match((await review(sim, programme(), { PENTEST_API_KEY })).text, /fewer hours/);
  });

  for (const refresh of [false, true]) {
    for (const [name, program, left] of [
      ["deleted", [template(SITE)], []],
      ["made again", programme(), NIGHT_HOURS],
      ["suspended", programme({}, { enabled: false }), []],
    ] as const) {
      it(`has its pentest cancelled when it is ${name} after it vanished${refresh ? ", with a refresh" : ""}`, async () => {
        const [orphan] = sim.portal.ops;
        sim.portal.deleteSchedule(NAME);
        if (refresh) await sim.refresh();
        assert.match(
          (await review(sim, [...program])).text,
          new RegExp(`Cancels its live pentest ${orphan.id}`),
        );
        await sim.up([...program]);
        assert.deepEqual([orphan.isLive, pass(sim, 8 * 24)], [false, left]);
      });
    }
  }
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
      await attacking(named("old"));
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
    await attacking();
    const t = template(SITE, "new");
    const next = [t, schedule({ template: t, ...NIGHTS, scheduleName: NAME }, "renamed")];
    const { text } = await review(sim, next);
    assert.match(text, /up may refuse this: it does if the schedule of that name/);
    assert.doesNotMatch(text, /Turns off/);
    await sim.fails(next, /already taken/);
  });

  it("is judged against the one that the same preview deletes, by template or by addresses", async () => {
    await attacking();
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

describe("a freeze", () => {
  const FREEZE = { from: "2026-01-10", to: "2026-01-20", timeZone: "Europe/Berlin", reason: "audit" };
  const [START, END] = [Date.parse("2026-01-10T00:00+01:00"), Date.parse("2026-01-21T00:00+01:00")];
  const freeze = (freezes: object[] = [FREEZE]) => {
    sim.config.guardrails = { freezes };
    sim.now = START - 47 * HOUR;
  };

  it("sees no attack, given a nightly up, and the schedule goes on after it", async () => {
    await attacking();
    sim.config.guardrails = { freezes: [FREEZE] };
    const attackedDays = [];
    const untils = new Set();
    pass(sim, 7);
    for (let day = 2; day <= 23; day++) {
      assert.equal((await sim.run(programme())).error, undefined);
      untils.add(sim.outputs("s").suspendedUntil);
      if (pass(sim, 24).length > 0) attackedDays.push(day);
    }
    assert.deepEqual(attackedDays, [2, 3, 4, 5, 6, 7, 21, 22, 23]);
    assert.deepEqual([...untils], [null, "2026-01-20T23:00:00Z"]);
  });

  it("governs what reaches its scope, and adds to the company's", async () => {
    const sites = fleet(
      [{}, {}],
      [{}, {}],
      [{ opParamMaxScope: undefined, opParamMinScope: ["10.9.0.0/24"] }, {}],
    );
    await attacking(sites);
    const launching = () => ["s0", "s1", "s2"].map((name) => sim.outputs(name).enabled);
    freeze([{ ...FREEZE, scope: ["10.1.0.7"] }]);
    await sim.up(sites);
    assert.deepEqual(launching(), [true, false, false]);
    freeze([{ ...FREEZE, from: "2026-03-01", to: "2026-03-02", scope: ["10.0.0.0/24"] }, FREEZE]);
    await sim.up(sites);
    assert.deepEqual(launching(), [false, false, false]);
  });

  it("is a caution in review at both ends, and a change in between is reviewed when it is made", async () => {
    await attacking();
    freeze();
    assert.match(
      (await review(sim, programme())).text,
      /caution: Suspends .* for a freeze, until Wed 2026-01-21 00:00/,
    );
    await sim.up(programme());
    assert.match((await review(sim, programme({}, DAYS))).text, /danger: May attack for .* more hours/);
    assert.deepEqual(calls(await sim.up(programme({}, DAYS))), []);
    assert.equal((await review(sim, programme({}, DAYS))).text, "");
    sim.now = END;
    assert.match(
      (await review(sim, programme({}, DAYS))).text,
      /caution: Ends the suspension of the schedule test-dev-s/,
    );
  });

  it("has a new schedule created suspended, and reviewed in full", async () => {
    sim = withRunner();
    freeze();
    assert.match(
      (await review(sim, programme())).text,
      /Creates the schedule test-dev-s suspended[\s\S]*At each run/,
    );
    await sim.up(programme());
    assert.deepEqual(lines(sim), IDLE);
  });

  it("suspends a schedule whose template is gone, cannot be read, or would be refused", async () => {
    for (const spoil of [
      () => sim.portal.deleteTemplate(sim.state.get("t").id),
      () =>
        sim.sandbox.addFault({
          operation: "op_template",
          reply: "html-502",
          times: Number.POSITIVE_INFINITY,
        }),
      () => Object.assign(sim.config.guardrails, { windows: [NIGHTS.window] }),
    ]) {
      await attacking();
      freeze();
      spoil();
      assert.equal((await sim.run(programme({}, DAYS))).error, undefined);
      assert.deepEqual(lines(sim), IDLE);
    }
  });

  it("stays a secret if the guardrails are", async () => {
    await attacking();
    freeze();
    sim.config.guardrails = secret(sim.config.guardrails);
    const shown = [await review(sim, programme()), (await sim.up(programme())).warnings, sim.export()];
    shown.push(await sim.command(["drift"], { input: sim.export(true) }));
    assert.ok(isSecret(sim.state.get("s").outputs.suspendedUntil));
    assert.doesNotMatch(JSON.stringify(shown), /2026-01-(10|20|21)|audit/);
    assert.equal((await review(sim, programme())).text, "");
  });
});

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
    await attacking(programme({}, { pauseHourly: false }));
    assert.equal((await review(sim, programme())).level, "info");
    assert.deepEqual(
      [calls(await sim.up(programme())), sim.portal.ops[0].state],
      [["write pause"], "running"],
    );
  });
});

describe("a schedule's Runner", () => {
  for (const runnerQueue of ["pauseHolds", "pauseFrees"] as const) {
    it(`may start a pentest late, which then attacks for under an hour (${runnerQueue})`, async () => {
      const hoursOutside = async (pauseHourly: boolean) => {
        sim = withRunner({ quirks: { runnerQueue } });
        const blocker = sim.portal.addOp({ runner_uuid: SITE.runnerUuid });
        await sim.run(programme({}, { pauseHourly }));
        pass(sim, 24 + 8);
        assert.equal(sim.portal.ops[1].state, "installation_needed");
        blocker.finish();
        return pass(sim, 13);
      };
      assert.deepEqual([await hoursOutside(true), (await hoursOutside(false)).length], [[], 13]);
    });
  }

  it("is shared with a warning and a caution, by name or by uuid, if the hours overlap", async () => {
    sim = withRunner();
    const byName = { runnerUuid: undefined, runnerName: "site-runner" };
    const sites: [object, object][] = [
      [{}, {}],
      [{}, DAYS],
      [{}, { enabled: false }],
      [{ runnerUuid: uuid(8) }, {}],
    ];
    assert.doesNotMatch((await sim.up(fleet(...sites))).warnings.join(), /overlap/);
    const more = fleet(...sites, [byName, { startOn: "Fri" }]);
    assert.match((await review(sim, more)).text, /caution: Its hours overlap those of s0 on one Runner/);
    assert.match((await sim.up(more)).warnings.join(), /"s4": Its hours overlap those of "s0" on one Runner/);
    assert.equal((await review(sim, more)).text, "");
  });

  it("is a warning with the nearest name, and a caution, if the account lacks it", async () => {
    sim = withRunner();
    const misspelt = programme({ runnerUuid: undefined, runnerName: "site-runer" });
    assert.match(
      (await review(sim, misspelt)).text,
      /caution: The account has no Runner site-runer.* site-runner\?/,
    );
    assert.match(
      (await sim.up(misspelt)).warnings.join(),
      /runnerName: "site-runer" is not a Runner.* site-runner\?/,
    );
  });
});

describe("a fleet's first up", () => {
  it("lists the pins once, and asks for each live pentest once", async () => {
    sim = withRunner();
    sim.portal.addPracticeOps(3);
    const launches = [0, 1, 2].map((at) => op({ opParamMaxScope: [`10.9.${at}.0/24`] }, `o${at}`));
    const { requests, error } = await sim.run([...fleet([{}, {}], [{}, {}]), ...launches]);
    const lists = (operation: string) => requests.filter((request) => request.operation === operation);
    assert.deepEqual(
      [error, lists("schedules").filter(({ query }) => /actions/.test(query)).length],
      [undefined, 1],
    );
    const wholeLists = lists("pentests_page").filter(
      ({ variables }) => !/op_id","not|scheduled_at","greater/.test(JSON.stringify(variables)),
    );
    assert.ok(wholeLists.length <= 2, `${wholeLists.length} lists had every live pentest.`);
  });
});
