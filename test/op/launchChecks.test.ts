import assert from "node:assert/strict";
import { op, SCOPE, template, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

const LAUNCH = { ...SCOPE, opParamBlacklist: "10.0.0.7", featureFlags: { zerologon: false } };

describe("a launch is checked against its reply", () => {
  const WIDER = {
    opParamMaxScope: { op_param_max_scope: "10.0.0.0/16" },
    "featureFlags.zerologon": { feature_flags: { zerologon: true } },
  };
  for (const [path, altersLaunches] of Object.entries(WIDER)) {
    it(`is cancelled for more in ${path}, and not launched again until the code changes`, async () => {
      const sim = new Simulator({ quirks: { altersLaunches } });
      const { operations } = await sim.fails(
        [op(LAUNCH)],
        new RegExp(`with more than was sent, in ${path}\\. It was cancelled`),
      );
      assert.deepEqual([operations, sim.portal.liveOps], [["create_op", "cancel_op"], []]);
      const again = await sim.up([op(LAUNCH)]);
      assert.deepEqual(again.sent, []);
      assert.match(again.warnings.join(), /Nothing launches until this Op's inputs change/);
      sim.sandbox.quirks.altersLaunches = undefined;
      assert.deepEqual((await sim.up([op({ ...LAUNCH, triggers: [2] })])).operations, ["create_op"]);
    });
  }

  it("is cancelled by the next run if the first could not, even after a refresh", async () => {
    const sim = new Simulator({ quirks: { altersLaunches: WIDER.opParamMaxScope } });
    sim.sandbox.addFault({ operation: "cancel_op", reply: "forbidden", times: Number.POSITIVE_INFINITY });
    await sim.fails([op(LAUNCH)], /IT MAY STILL BE LIVE/);
    sim.sandbox.clearFaults();
    await sim.refresh();
    assert.deepEqual([(await sim.up([op(LAUNCH)])).operations, sim.portal.liveOps], [["cancel_op"], []]);
  });

  it("is cancelled if it was found after an unclear reply", async () => {
    const faults = [{ operation: "create_op", reply: "reset" as const, takesEffect: true }];
    const sim = new Simulator({ faults, quirks: { altersLaunches: { op_param_blacklist: "10.0.0.8" } } });
    await sim.fails([op(LAUNCH)], /with more than was sent, in opParamBlacklist/);
    assert.deepEqual(sim.portal.liveOps, []);
  });

  it("goes on if the reply is narrower or respelt, and warns if it leaves the scope or flags out", async () => {
    for (const quirks of [{ respells: true }, { altersLaunches: { op_param_max_scope: "10.0.0.0/25" } }])
      assert.deepEqual((await new Simulator({ quirks }).up([op(LAUNCH)])).warnings, []);
    const { warnings } = await new Simulator({ quirks: { bareOpReply: true } }).up([op(LAUNCH)]);
    assert.match(
      warnings.join(),
      /reply leaves out opParamMaxScope, featureFlags, so the launch could not be checked/,
    );
  });
});

describe("an interrupted launch", () => {
  const program = (args) => [template(args), op({ template: template(args) })];
  const CHANGES = {
    opParamBlacklist: { opParamBlacklist: "10.0.0.7 10.0.0.8" },
    "featureFlags.zerologon": { featureFlags: { zerologon: true } },
  };
  for (const [path, change] of Object.entries(CHANGES)) {
    it(`is not adopted once its template's ${path} has changed`, async () => {
      const sim = new Simulator();
      await sim.run(program(LAUNCH), { crashAt: "o" });
      await sim.fails(program({ ...LAUNCH, ...change }), new RegExp(`other inputs .* It differs in ${path}`));
      assert.equal(sim.portal.ops.length, 1);
    });
  }

  it("is adopted with a warning where the service does not show what it attacks", async () => {
    const sim = new Simulator({ dialect: "spec" });
    await sim.run([op(LAUNCH)], { crashAt: "o" });
    const { sent, warnings } = await sim.up([op(LAUNCH)]);
    assert.deepEqual(sent, []);
    assert.match(
      warnings.join(),
      /does not show opParamMaxScope, opParamBlacklist, featureFlags of the live pentest/,
    );
  });
});

describe("a delete", () => {
  it("spares a pentest that another declaration keeps, if the run that adopted it was cut short", async () => {
    const sim = new Simulator();
    await sim.up([op(SCOPE, "old")]);
    await sim.up([op(SCOPE, "new", { aliases: [{ name: "old" }] })]);
    await sim.run([op(SCOPE, "old")], { crashAt: "new" });
    assert.equal(sim.state.size, 2);
    assert.deepEqual([(await sim.up([op(SCOPE, "old")])).sent, sim.portal.liveOps.length], [[], 1]);
  });

  it("cancels under --replace, with an alias too", async () => {
    const sim = new Simulator();
    await sim.up([op(SCOPE, "old")]);
    const { operations } = await sim.up([op(SCOPE, "new", { aliases: [{ name: "old" }] })], {
      replace: ["new"],
    });
    assert.deepEqual(operations, ["cancel_op", "create_op"]);
  });
});

describe("under retainOnDelete", () => {
  const kept = (trigger: number, retainOnDelete = true, args = {}) => [
    op({ ...SCOPE, triggers: [trigger], ...args }, "o", { retainOnDelete }),
  ];
  const WAY_OUT = /Remove retainOnDelete and apply, then replace it/;

  it("a new launch is refused at preview, without a tag too, and the way out works", async () => {
    for (const args of [{}, { launchTag: false }]) {
      const sim = new Simulator();
      await sim.up(kept(1, true, args));
      for (const preview of [true, false]) {
        await sim.fails(kept(2, true, args), WAY_OUT, { preview });
        await sim.fails(kept(2, false, args), WAY_OUT, { preview });
      }
      await sim.up(kept(1, false, args));
      assert.deepEqual((await sim.up(kept(2, false, args))).operations, ["cancel_op", "create_op"]);
    }
  });

  it("a preview without a key warns, and a finished pentest is no obstacle", async () => {
    const sim = new Simulator();
    await sim.up(kept(1));
    sim.env.PENTEST_API_KEY = undefined;
    assert.match((await sim.preview(kept(2))).warnings.join(), WAY_OUT);
    sim.env.PENTEST_API_KEY = sim.sandbox.apiKey;
    sim.portal.ops[0].finish();
    assert.deepEqual((await sim.up(kept(2))).operations, ["create_op"]);
  });
});

describe("the form of a launch", () => {
  it("has the template's Runner and interface, and only the uuid of a Runner that it holds both ways", async () => {
    const sim = new Simulator();
    const named = { op_param_max_scope: "10.0.0.0/24", runner_name: "edge", network_interface: "eth1" };
    const [byName, both] = [named, { ...named, runner_uuid: uuid(1) }].map((form) =>
      sim.portal.addTemplate("T", form),
    );
    const { forms } = await sim.up([op({ template: byName.uuid }, "a"), op({ template: both.uuid }, "b")]);
    assert.deepEqual(
      forms.map((form) => [form.runner_name, form.runner_uuid, form.network_interface]),
      [
        ["edge", undefined, "eth1"],
        [undefined, uuid(1), "eth1"],
      ],
    );
  });

  it("brings a warning if it sprays and the code declares no password", async () => {
    const sim = new Simulator();
    const spraying = { ...SCOPE, featureFlags: { password_spray: true } };
    const { warnings } = await sim.up([op(spraying, "bare"), op({ ...spraying, passwordsToSpray: ["p"] })]);
    assert.deepEqual(
      warnings.map((warning) => warning.split(",")[0]),
      ['"bare": Password spraying is on'],
    );
  });

  it("takes a maximum run time of 0 as no limit", async () => {
    const { forms } = await new Simulator().up([op({ ...SCOPE, minimumRunTime: 30, maximumRunTime: 0 })]);
    assert.deepEqual([forms[0].minimum_run_time, forms[0].maximum_run_time], [30, 0]);
  });
});
