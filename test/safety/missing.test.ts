// What is missing never means "no restriction".
import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { op, SCOPE, secret, template } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import {
  calls,
  held,
  NIGHTS,
  pass,
  pinned,
  programme,
  SITE,
  withRunner,
} from "../support/simulator/schedules";
import { Simulator } from "../support/simulator/simulator";

const NOTHING = [
  () => pulumi.output(undefined),
  () => pulumi.output(null),
  () => pulumi.secret(undefined),
  () => Promise.resolve(),
];

async function assertRefused(sim: Simulator, program, pattern: RegExp) {
  assert.match((await sim.tryPreview(program)).error ?? "The preview passed.", pattern);
  await sim.fails(program, pattern);
  assert.deepEqual([sim.portal.ops, sim.portal.schedules], [[], []]);
}

describe("an input that was written and has no value", () => {
  it("is refused as an Op's template, however it comes to nothing", async () => {
    for (const nothing of [...NOTHING, undefined, null])
      await assertRefused(new Simulator(), [op({ ...SCOPE, template: nothing })], /^template: has no value/);
  });

  it("creates no template in place of the one to adopt", async () => {
    for (const uuid of NOTHING) {
      const { sent } = await new Simulator().fails([template({ ...SCOPE, uuid })], /^uuid: is an output/);
      assert.deepEqual(sent, []);
    }
  });

  for (const field of [
    "opParamMaxScope",
    "opParamBlacklist",
    "maximumRunTime",
    "startPaused",
    "featureFlags",
    "runnerUuid",
  ]) {
    it(`is refused as ${field}, which a plain undefined leaves out`, async () => {
      const t = template(SCOPE);
      for (const nothing of NOTHING)
        await assertRefused(
          new Simulator(),
          [t, op({ template: t, [field]: nothing })],
          new RegExp(`^${field}: is an output`, "m"),
        );
      assert.ok(
        (await new Simulator().up([t, op({ template: t, [field]: undefined })])).operations.includes(
          "create_op",
        ),
      );
    });
  }

  it("is refused as one flag, as a schedule's switch, and within its hours or its connection", async () => {
    const [nothing] = NOTHING;
    for (const [program, path] of [
      [[op({ ...SCOPE, featureFlags: { zerologon: nothing } })], "featureFlags.zerologon"],
      [[op({ ...SCOPE, connection: { baseUrl: nothing } })], "connection.baseUrl"],
      [programme({}, { enabled: nothing }), "enabled"],
      [programme({}, { window: { ...NIGHTS.window, days: nothing } }), "window.days"],
      [programme({}, { cron: { run: "0 22 * * 4", pause: nothing } }), "cron.pause"],
    ] as const)
      await assertRefused(withRunner(), program, new RegExp(`^${path}: is an output`, "m"));
  });
});

describe("an Op without a template", () => {
  const quirks = { defaultFlags: { zerologon: true } };

  it("sends false for each undeclared flag of high risk, under the tag that it had", async () => {
    const [sim, blind] = [new Simulator({ quirks }), new Simulator({ dialect: "spec" })];
    const program = [op({ ...SCOPE, featureFlags: { bluekeep: true } })];
    for (const each of [sim, blind]) await each.up(program);
    const { zerologon, bluekeep } = sim.portal.ops[0].form.feature_flags;
    assert.deepEqual([zerologon, bluekeep], [false, true]);
    assert.equal(sim.outputs("o").name, blind.outputs("o").name);
  });

  it("is danger in a review where flags cannot be read", async () => {
    const danger = /danger: The flags that it does not declare take the service's defaults/;
    assert.match((await review(new Simulator({ dialect: "spec", quirks }), [op(SCOPE)])).text, danger);
    assert.equal((await review(new Simulator({ quirks }), [op(SCOPE)])).level, "caution");
  });

  it("launches nothing while the flags fail to be read", async () => {
    const faults = [{ reply: "crash", operation: "op_templates", times: Number.POSITIVE_INFINITY }] as const;
    assert.deepEqual(
      (await new Simulator({ faults: [...faults] }).fails([op(SCOPE)], /op_templates/)).sent,
      [],
    );
  });
});

describe("a scheduled template's passwords", () => {
  for (const quirks of [{}, { dropsNullParams: true, ignoresNull: true }]) {
    it(`are not sprayed if only the portal has them (${Object.keys(quirks)})`, async () => {
      const sim = withRunner({ quirks: { ignoresNull: quirks.ignoresNull } });
      await sim.up(programme());
      sim.sandbox.quirks.dropsNullParams = quirks.dropsNullParams;
      sim.portal.editTemplate(sim.template("t").uuid, { passwords_to_spray: ["Winter2026"] });
      pass(sim, 23);
      assert.deepEqual(sim.portal.ops[0].form.passwords_to_spray, []);
    });
  }

  it("are sprayed while the code declares them, which a review says", async () => {
    const sim = withRunner();
    await sim.up(programme());
    const spraying = programme({ passwordsToSpray: ["Winter2026"] });
    assert.match((await review(sim, spraying)).text, /Its runs now spray/);
    await sim.up(spraying);
    pass(sim, 23);
    assert.deepEqual(sim.portal.ops[0].form.passwords_to_spray, ["Winter2026"]);
    assert.deepEqual(calls(await sim.up(programme())), ["write run"]);
    assert.deepEqual(pinned(sim).passwords_to_spray, []);
  });

  it("are danger in drift, and cleared again by up, once the run no longer clears them", async () => {
    const sim = withRunner();
    await sim.up(programme());
    delete held(sim).actions.get("run-pentest").params.schedule_op_form.passwords_to_spray;
    assert.match(
      (await sim.command(["drift"], { input: sim.export() })).stdout,
      /🛑 Its run no longer clears/,
    );
    assert.deepEqual(calls(await sim.up(programme())), ["write run"]);
  });
});

describe("a review that cannot see everything", () => {
  it("says that a secret pin may lose an exclusion", async () => {
    const sim = withRunner();
    const program = programme({ opParamBlacklist: secret(["10.0.0.1"]) });
    await sim.up(program);
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.0.1,10.0.0.2" });
    await sim.run(program);
    assert.match(pinned(sim).op_param_blacklist, /10\.0\.0\.2/);
    await sim.refresh();
    const { text } = await review(sim, program);
    assert.match(text, /danger: The form that it pins may change, even by losing an exclusion/);
    assert.doesNotMatch(text, /Changes nothing that it launches/);
    await sim.up(program);
    assert.equal(pinned(sim).op_param_blacklist, "10.0.0.1");
  });

  it("says that a deletion cancels a pentest if --target leaves out the resource that keeps it", async () => {
    const sim = withRunner();
    await sim.up([op(SITE)]);
    sim.state.set("old", sim.state.get("o"));
    assert.match(
      (await review(sim, [op(SITE)])).text,
      /caution: Leaves .* but cancels it if --target leaves o out/,
    );
    assert.deepEqual((await sim.run([op(SITE)], { target: ["old"] })).operations, ["cancel_op"]);
  });
});
