// A stop outlives a rename, a resource has one schedule, and a schedule has one stack.
import assert from "node:assert/strict";
import type { SandboxOptions } from "../../sandbox";
import { component, TRANSFORMS, template } from "../support/simulator/declarations";
import { CRASHED } from "../support/simulator/engineModel";
import { review } from "../support/simulator/review";
import {
  calls,
  held,
  NIGHTS,
  pass,
  programme,
  SITE,
  STOP_ALL,
  schedule,
  UNKNOWNS,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

const WEEK = 7 * 24;
const UNDOES_STOP = /would attack what the stopped schedule "\S+" did.*pulumi-pentest enable/;

const launching = (sim: Simulator) =>
  sim.portal.schedules
    .filter(({ enabled, actions }) => enabled && actions.has("run-pentest"))
    .map(({ name }) => name);

const named = (scheduleName: string, args = {}) => programme({}, { scheduleName, ...args });

async function applied(program = programme(), options: SandboxOptions = {}) {
  const sim = withRunner(options);
  await sim.up(program);
  return sim;
}

/** A site of its own: another template, and another resource. */
function site(scope: string, name = "other") {
  const t = template({ ...SITE, opParamMaxScope: [scope] }, `${name}-template`);
  return [t, schedule({ template: t, ...NIGHTS }, name)];
}

describe("after a stop", () => {
  it("a new schedule that reaches any of its addresses is refused until enable", async () => {
    const sim = await applied();
    await sim.command(STOP_ALL);
    await sim.fails(site("10.0.0.128/25"), UNDOES_STOP);
    assert.deepEqual([launching(sim), pass(sim, WEEK)], [[], []]);
    await sim.command(["enable", "--all", "--yes"]);
    await sim.up(site("10.0.0.128/25"));
    assert.deepEqual(launching(sim), ["test-dev-other"]);
  });

  it("a suspended schedule counts by its last pentest", async () => {
    const sim = await applied();
    pass(sim, 23);
    await sim.up(programme({}, { enabled: false }));
    await sim.command(STOP_ALL);
    await sim.fails(site("10.0.0.0/16"), UNDOES_STOP);
  });

  it("other addresses, existing schedules and the portal's own stopped schedules are not affected", async () => {
    const both = [...programme(), ...site("10.0.0.0/25")];
    const sim = await applied(both);
    held(sim).enabled = false;
    const byHand = Object.assign(sim.portal.addSchedule("By hand"), { enabled: false });
    byHand.setAction("run-pentest", "0 3 * * 1", { schedule_op_form: { op_param_max_scope: "10.7.0.0/24" } });
    await sim.up([...programme(), ...site("10.0.0.0/24"), ...site("10.7.0.0/24", "third")]);
    assert.deepEqual(launching(sim), ["test-dev-other", "test-dev-third"]);
  });

  it("a new name is refused even by way of enabled: false", async () => {
    const sim = await applied(named("night", { enabled: false }));
    await sim.command(STOP_ALL);
    await sim.up(named("next", { enabled: false }));
    await sim.fails(named("next"), UNDOES_STOP);
  });
});

describe("a stop that lands at any request of a rename", () => {
  const RENAMES = {
    scheduleName: [named("next"), {}],
    "scheduleName, in a forced replace": [named("next"), { replace: ["s"] }],
    resource: [[programme()[0], schedule({ template: programme()[0], ...NIGHTS }, "s2")], {}],
  };
  for (const [what, [program, options]] of Object.entries(RENAMES)) {
    it(`of the ${what} leaves nothing that launches, then or after the next up`, async () => {
      for (const quirks of [UNKNOWNS[0], { dropsEmptySchedules: true }]) {
        for (let at = 0, hasLanded = true; hasLanded; at++) {
          let left = -1;
          const stop = () => {
            for (const each of sim.portal.schedules) each.enabled = false;
          };
          const sim = await applied(programme(), { quirks, onRequest: () => left-- === 0 && stop() });
          left = at;
          await sim.run(program, options);
          hasLanded = left < 0;
          left = -1;
          const afterFirst = launching(sim);
          await sim.run(program);
          assert.equal(afterFirst.length + launching(sim).length, hasLanded ? 0 : 2, `at request ${at}`);
        }
      }
    });
  }
});

describe("a resource never has two schedules that launch", () => {
  const atRun = ({ variables }) =>
    variables.input?.cron_expression && variables.input.action === "run-pentest";
  async function interrupted() {
    const sim = await applied(named("night"));
    assert.equal((await sim.run(named("next"), { killAt: atRun })).error, CRASHED);
    assert.deepEqual(launching(sim), ["next"]);
    return sim;
  }

  it("when a change of scheduleName is killed, and reverted", async () => {
    const sim = await interrupted();
    pass(sim, 23);
    assert.match(
      (await review(sim, named("night"))).text,
      /Suspends the schedule next, which this resource wrote/,
    );
    await sim.up(named("night"));
    assert.deepEqual([launching(sim), sim.portal.liveOps], [["night"], []]);
  });

  it("and a hold reaches what the killed run left", async () => {
    const sim = await interrupted();
    sim.config.guardrails = { hold: "INC-1" };
    await sim.up(named("night"));
    assert.deepEqual(pass(sim, WEEK), []);
  });

  it("and until then, drift calls that danger", async () => {
    const sim = await interrupted();
    const { code, stdout } = await sim.command(["drift", "--format", "json", "--fail-on", "danger"], {
      input: sim.export(),
    });
    const orphan = JSON.parse(stdout).resources.find(({ name }) => name === "next");
    assert.deepEqual([code, orphan.findings[0].kind], [2, "schedule-orphaned"]);
  });

  it("when a forced replace with a new name skips its delete, under an alias too", async () => {
    const parent = component("site", { transforms: [TRANSFORMS.addsRetainOnDelete] });
    const [t] = programme();
    const declare = (name: string, scheduleName: string, aliases = []) => [
      t,
      parent,
      schedule({ template: t, ...NIGHTS, scheduleName }, name, { parent, aliases }),
    ];
    const sim = await applied(declare("s", "night"));
    await sim.up(declare("s", "next"), { replace: ["s"] });
    assert.deepEqual(launching(sim), ["next"]);
    await sim.up(declare("s2", "third", [{ name: "s" }]), { replace: ["s2"] });
    assert.deepEqual(launching(sim), ["third"]);
  });
});

describe("two stacks with one scheduleName", () => {
  /** Gives a function that switches the simulator to a stack, each with state of its own. */
  function stacksOf(sim: Simulator) {
    const states = new Map();
    return (name: string) => {
      states.set(sim.stack, sim.state);
      Object.assign(sim, { stack: name, state: states.get(name) ?? new Map() });
    };
  }

  it("the second is refused, and its destroy deletes nothing", async () => {
    const sim = await applied(named("night"));
    stacksOf(sim)("staging");
    await sim.fails(named("night"), /already taken by a schedule that another stack manages/);
    assert.deepEqual([calls(await sim.run([])), launching(sim)], [[], ["night"]]);
  });

  it("the second is refused while the first has it suspended", async () => {
    const sim = await applied(named("night"));
    pass(sim, 23);
    await sim.up(named("night", { enabled: false }));
    stacksOf(sim)("staging");
    await sim.fails(named("night"), /another stack manages/);
  });

  it("the stack that lost it to adopt: true neither changes nor deletes it", async () => {
    const sim = await applied(named("night", { adopt: true }));
    const use = stacksOf(sim);
    use("staging");
    await sim.up(named("night", { adopt: true }));
    use("dev");
    const moved = named("night", { adopt: true, startOn: "Fri" });
    assert.match((await review(sim, moved)).text, /danger: Another stack has adopted its schedule/);
    assert.deepEqual([calls(await sim.up(moved)), sim.outputs("s").enabled], [[], false]);
    use("staging");
    await sim.up(named("night", { enabled: false }));
    use("dev");
    assert.deepEqual([calls(await sim.up(moved)), calls(await sim.up([]))], [[], []]);
  });

  it("a stack that is renamed keeps its schedule", async () => {
    const sim = await applied(named("night"));
    const moved = JSON.stringify([...sim.state].map(([name, { outputs, inputs, ...rest }]) => [name, rest]));
    const renamed = JSON.parse(moved.replaceAll("urn:pulumi:dev::", "urn:pulumi:prod::"));
    sim.state = new Map(renamed.map(([name, rest]) => [name, { ...sim.state.get(name), ...rest }]));
    sim.stack = "prod";
    assert.deepEqual(calls(await sim.up(named("night"))), ["write run"]);
    await sim.up([]);
    assert.deepEqual(launching(sim), []);
  });
});

describe("a company that is renamed", () => {
  for (const quirks of [{}, { withoutMembers: ["UserAccount.client_account_uuid"] }]) {
    it(`keeps its schedules, through a hold, its end and a delete (${Object.values(quirks)})`, async () => {
      const sim = await applied(programme(), { quirks });
      const rename = (name: string) => Object.assign(sim.portal.account(), { name });
      rename("Renamed plc");
      assert.equal((await sim.command(["drift"], { input: sim.export() })).code, 0);
      sim.config.guardrails = { hold: "INC-1" };
      await sim.up(programme());
      assert.deepEqual(launching(sim), []);
      rename("Renamed again");
      sim.config.guardrails = undefined;
      await sim.up(programme());
      assert.deepEqual(launching(sim), ["test-dev-s"]);
      rename("A third name");
      await sim.up([]);
      assert.deepEqual(launching(sim), []);
    });
  }

  it("is not confused with another account of the same name", async () => {
    const sim = await applied();
    sim.env.PENTEST_API_KEY = sim.portal.addKey("User", "Other Ltd.");
    sim.portal.account("Other Ltd.").name = sim.portal.account().name;
    await sim.fails([], /this key is for another account of that name/);
    assert.deepEqual(launching(sim), ["test-dev-s"]);
  });
});
