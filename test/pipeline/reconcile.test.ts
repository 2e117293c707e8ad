import assert from "node:assert/strict";
import { readAppliedResources } from "../../cli/review/pulumi/stackExport";
import { withoutKeys } from "../../provider/common/values";
import { readCheckedOutGuardrails, reconcileSchedules } from "../../provider/reconcile";
import { updateKey } from "../../provider/reconcile/refreshChannel";
import { isSecret, keepSecrets, op, plain, secret, template } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import {
  HOUR,
  lines,
  NIGHTS,
  pass,
  pinned,
  programme,
  SITE,
  schedule,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

const STACK = { organization: "organization", project: "test", stack: "dev" };

/** The command without Pulumi: the simulator's config is the checkout's, and its state takes the updates. */
async function reconcile(sim: Simulator) {
  const { guardrails } = sim.config;
  const value = JSON.stringify(plain(guardrails));
  const config = guardrails ? { "pentest:guardrails": { value, secret: isSecret(guardrails) } } : {};
  const checkedOut = readCheckedOutGuardrails(config, "/", "test");
  const before = sim.sandbox.mutations.length;
  const { resources } = readAppliedResources(sim.export(true));
  const { schedules, orphans, updates } = await reconcileSchedules(
    STACK,
    resources,
    checkedOut,
    sim.runtime(),
  );
  for (const [name, resource] of sim.state) {
    const { props, inputs } = updates[updateKey(resource.id, resource.outputs)] ?? {};
    sim.state.set(name, {
      ...resource,
      outputs: props ? keepSecrets(props, resource.outputs) : resource.outputs,
      inputs: inputs ? keepSecrets(inputs, resource.inputs) : resource.inputs,
    });
  }
  const said = schedules.flatMap(({ name, change, error }) =>
    (error ?? change) ? `${name}: ${error ?? change}` : [],
  );
  return {
    said: [...said, ...orphans.suspended],
    errors: [...checkedOut.errors, ...orphans.errors],
    sent: sim.sandbox.mutations.slice(before),
  };
}

const freeze = (from: string, to: string, more = {}) => ({ from, to, timeZone: "UTC", ...more });
const FORTNIGHT = freeze("2026-01-01", "2026-01-14");
const WEEK = 7 * 24;

function twoSites() {
  const other = template({ ...SITE, opParamMaxScope: ["10.1.0.0/24"] }, "t2");
  return [
    ...programme({ maximumRunTime: 60 }),
    other,
    schedule({ template: other, ...NIGHTS, startOn: "Mon" }, "s2"),
  ];
}

describe("reconcile", () => {
  let sim: Simulator;
  beforeEach(() => {
    sim = withRunner({ runMs: HOUR });
  });

  it("writes nothing, and leaves state as it is, when all is as applied", async () => {
    sim.config.guardrails = { maxRisk: "high", freezes: [freeze("2026-06-01", "2026-06-03")] };
    await sim.up(programme({ passwordsToSpray: ["MARKED"] }));
    const before = sim.export(true);
    assert.deepEqual(await reconcile(sim), { said: [], errors: [], sent: [] });
    assert.deepEqual(sim.export(true), before);
  });

  it("suspends for a hold that is not applied, and pauses the live pentest", async () => {
    await sim.up(programme());
    pass(sim, 22);
    sim.config.guardrails = { hold: "INC-1" };
    assert.deepEqual((await reconcile(sim)).said, ["s: suspended (the guardrails have a hold)"]);
    assert.equal(sim.portal.liveOps[0].state, "user_paused");
    assert.deepEqual(pass(sim, 2 * WEEK), []);
    assert.equal(sim.outputs("s").enabled, false);
    assert.deepEqual((await reconcile(sim)).sent, []);
    assert.deepEqual((await sim.up(programme())).sent, []);
  });

  for (const [rule, guardrails] of Object.entries({
    hold: { hold: "INC-1" },
    freezes: { freezes: [FORTNIGHT] },
  }))
    it(`never lifts ${rule}, even if only it had put that in force. That takes a review and an apply`, async () => {
      await sim.up(programme());
      sim.config.guardrails = guardrails;
      await reconcile(sim);
      sim.config = {};
      assert.deepEqual((await reconcile(sim)).sent, []);
      assert.deepEqual(pass(sim, WEEK), []);
      assert.match((await review(sim, programme())).text, /danger: .*(hold|freeze)/);
      await sim.up(programme());
      assert.notDeepEqual(pass(sim, WEEK), []);
    });

  it("gives a new freeze only to the sites that it governs, and lets them run once it is over", async () => {
    await sim.up(twoSites());
    sim.config.guardrails = { freezes: [{ ...FORTNIGHT, scope: ["10.0.0.0/16"] }] };
    assert.deepEqual(
      (await reconcile(sim)).said.map((line) => line.split(":")[0]),
      ["s"],
    );
    const runs = () => sim.portal.ops.filter(({ form }) => form.op_param_max_scope === "10.0.0.0/24").length;
    for (let day = 0; day < 15; day++) {
      assert.equal(runs(), 0);
      await reconcile(sim);
      pass(sim, 24);
    }
    assert.equal(runs(), 1);
  });

  it("applies nothing else of the checkout's guardrails, tighter or looser", async () => {
    sim.config.guardrails = { freezes: [FORTNIGHT] };
    await sim.up(programme());
    sim.config.guardrails = {
      maxRunTime: 1,
      freezes: [FORTNIGHT],
      exempt: [{ resource: "Schedule::s", rules: ["freezes"] }],
    };
    assert.deepEqual((await reconcile(sim)).sent, []);
    assert.deepEqual(pass(sim, WEEK), []);
  });

  it("suspends a schedule whose exemption has expired", async () => {
    const exempt = ["OpTemplate::t", "Schedule::s"].map((resource) => ({ resource, until: "2026-01-02" }));
    sim.config.guardrails = { neverScan: ["10.0.0.5"], exempt };
    await sim.up(programme());
    assert.deepEqual((await reconcile(sim)).sent, []);
    pass(sim, 72);
    assert.deepEqual((await reconcile(sim)).said, ["s: suspended (it breaks the guardrails)"]);
  });

  it("launches no Op, and touches no template", async () => {
    await sim.up([...programme(), op({ opParamMaxScope: "10.9.0.0/24" })]);
    sim.config.guardrails = { hold: "INC-1" };
    const { sent } = await reconcile(sim);
    assert.ok(sent.length > 0);
    assert.deepEqual(
      sent.filter(({ operation }) => !/schedule/.test(operation)),
      [],
    );
  });

  it("follows a template that was narrowed in the portal, and never one that was widened, also after a refresh", async () => {
    await sim.up(programme());
    sim.portal.editTemplate(sim.state.get("t").id, { op_param_max_scope: "10.0.0.0/8" });
    await sim.refresh();
    assert.deepEqual((await reconcile(sim)).sent, []);
    sim.portal.editTemplate(sim.state.get("t").id, { op_param_max_scope: "10.0.0.0/25" });
    assert.deepEqual((await reconcile(sim)).said, ["s: narrowed its run, with its template"]);
    assert.equal(pinned(sim).op_param_max_scope, "10.0.0.0/25");
  });

  it("leaves a stopped schedule stopped, and restores it after enable", async () => {
    await sim.up(programme());
    const written = lines(sim);
    await sim.command(["stop", "--all", "--yes", "--schedules"]);
    assert.deepEqual((await reconcile(sim)).sent, []);
    assert.deepEqual(pass(sim, WEEK), []);
    await sim.command(["enable", "--all", "--yes"]);
    assert.deepEqual((await reconcile(sim)).said, ["s: restored, so it launches again"]);
    assert.deepEqual(lines(sim), written);
  });

  it("goes on past a schedule that fails, and keeps that one's hold for the next run", async () => {
    await sim.up(twoSites());
    sim.config.guardrails = { hold: "INC-1" };
    sim.sandbox.addFault({ operation: "delete_scheduled_action", reply: "forbidden" });
    const { said } = await reconcile(sim);
    assert.equal(said.filter((line) => /MAY STILL LAUNCH/.test(line)).length, 1);
    assert.equal(said.filter((line) => /: suspended/.test(line)).length, 1);
    sim.config = {};
    await reconcile(sim);
    assert.deepEqual(pass(sim, WEEK), []);
  });

  for (const guardrails of [
    { hold: "INC-1", maxRisk: "hihg" },
    { hold: { ticket: "INC-1" } },
    { freezes: [freeze("2026-02-30", "2026-03-01"), FORTNIGHT] },
    { freezes: FORTNIGHT },
  ])
    it(`reports the mistake in ${JSON.stringify(guardrails)}, and restricts all the same`, async () => {
      await sim.up(programme());
      sim.config.guardrails = guardrails;
      assert.equal((await reconcile(sim)).errors.length, 1);
      assert.deepEqual(pass(sim, WEEK), []);
    });

  it("keeps a secret hold, a secret scope and passwords out of what it says, and sealed in state", async () => {
    await sim.up(programme({ opParamMaxScope: secret(["10.77.0.0/24"]), passwordsToSpray: ["MARKED"] }));
    sim.config.guardrails = secret({ hold: "MARKED", maxRisk: "MARKED" });
    const { said, errors } = await reconcile(sim);
    assert.equal(said.length + errors.length, 2);
    assert.doesNotMatch(JSON.stringify([said, errors, sim.warnings, sim.export()]), /MARKED|10\.77\./);
  });

  it("suspends the stack's orphans, and no other schedule, even if the stack is empty", async () => {
    const [t, ...others] = twoSites();
    await sim.up([
      t,
      ...others,
      schedule({ template: t, ...NIGHTS, startOn: "Sat", scheduleName: "theirs" }, "s3"),
    ]);
    pinned(sim, "theirs").op_name = "Made in the portal";
    sim.state.delete("s3");
    sim.state.delete("s2");
    assert.deepEqual((await reconcile(sim)).said, ["test-dev-s2"]);
    assert.deepEqual((await reconcile(sim)).sent, []);
    sim.state.clear();
    assert.deepEqual((await reconcile(sim)).said, ["test-dev-s"]);
    const launching = sim.portal.schedules.filter(({ actions }) => actions.has("run-pentest"));
    assert.deepEqual(
      launching.map(({ name }) => name),
      ["theirs"],
    );
  });

  it("keeps the owner and the passwords of a schedule whose inputs an earlier release recorded", async () => {
    await sim.up(programme({ passwordsToSpray: ["MARKED"] }));
    const resource = sim.state.get("s");
    sim.state.set("s", { ...resource, inputs: withoutKeys(resource.inputs, ["__organization", "__sprays"]) });
    assert.deepEqual((await reconcile(sim)).sent, []);
  });

  it("does not restore a schedule that an interrupted replace has deleted", async () => {
    await sim.up(programme());
    sim.state.set("s", { ...sim.state.get("s"), pendingReplacement: true });
    sim.portal.schedules.length = 0;
    assert.deepEqual((await reconcile(sim)).sent, []);
  });
});
