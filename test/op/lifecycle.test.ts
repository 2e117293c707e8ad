import assert from "node:assert/strict";
import { UNKNOWN } from "../../provider/common/values";
import { isSecret, op, SCOPE, secret, template, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("launching", () => {
  it("sends the form under a tagged name, and returns without waiting", async () => {
    // This service has no flags to read, so the form is sent as it was declared.
    const sim = new Simulator({ dialect: "spec" });
    const { forms } = await sim.up([op({ ...SCOPE, opName: "Nightly", passwordsToSpray: ["p"] })]);
    const { opId, name, opState, agentScriptUrl, launchedForm } = sim.outputs("o");
    assert.match(name, /^Nightly \[iac:[\da-f]{10}-[\da-f]{8}\]$/);
    assert.deepEqual(forms, [
      { op_name: name, op_type: "Agent", op_param_max_scope: "10.0.0.0/24", passwords_to_spray: ["p"] },
    ]);
    assert.deepEqual(launchedForm, { opName: name, opType: "Agent", ...SCOPE });
    assert.deepEqual([opId, opState, sim.sleeps], [sim.portal.ops[0].id, "installation_needed", []]);
    assert.ok(agentScriptUrl.endsWith(sim.portal.ops[0].scriptToken));
    assert.ok(isSecret(sim.state.get("o").outputs.agentScriptUrl));
  });

  it("has no script for an external type", async () => {
    const sim = new Simulator();
    await sim.up([op({ opType: "ExternalAttack", assetGroupUuid: uuid(1) })]);
    assert.deepEqual([sim.outputs("o").agentScriptUrl, sim.warnings], [null, []]);
  });

  it("lays its own fields on the template's whole form as it is at that moment", async () => {
    const sim = new Simulator();
    const t = template({
      opParamMinScope: "10.0.0.1",
      opParamBlacklist: "10.0.0.7",
      maximumRunTime: 9,
      passwordsToSpray: ["code"],
      featureFlags: { zerologon: true, bluekeep: true },
    });
    await sim.up([t]);
    sim.portal.editTemplate(sim.template("t").uuid, {
      osint_domains: ["portal.example"],
      passwords_to_spray: ["portal"],
    });
    await sim.up([
      t,
      op({
        template: t,
        ...SCOPE,
        opParamBlacklist: "10.0.0.3",
        maximumRunTime: null,
        featureFlags: { zerologon: false },
      }),
    ]);
    const { op_name: _name, feature_flags: flags, ...fields } = sim.portal.ops[0].form;
    assert.deepEqual(fields, {
      op_type: "Agent",
      op_param_max_scope: "10.0.0.0/24",
      op_param_blacklist: "10.0.0.3,10.0.0.7",
      osint_domains: ["portal.example"],
      passwords_to_spray: ["code"],
    });
    assert.deepEqual([Object.keys(flags).length, flags.zerologon, flags.bluekeep], [60, false, true]);
  });

  it("takes a template by uuid, and carries a scope that it cannot parse", async () => {
    const sim = new Simulator();
    const held = sim.portal.addTemplate("Old", { op_param_max_scope: "db01.corp, 10.0.0.1" });
    assert.equal(
      (await sim.up([op({ template: held.uuid })])).forms[0].op_param_max_scope,
      "10.0.0.1,db01.corp",
    );
  });

  it("needs an OpTemplate, as of its last write, where templates cannot be read", async () => {
    const sim = new Simulator({ dialect: "spec" });
    const held = sim.portal.addTemplate("Old", { op_param_blacklist: "10.0.0.7" });
    await sim.fails([op({ template: held.uuid, ...SCOPE })], /template: cannot be read from this service/);
    const t = template({ uuid: held.uuid, ...SCOPE });
    assert.equal((await sim.up([t, op({ template: t })])).forms[1].op_param_blacklist, "10.0.0.7");
  });

  it("refuses a form without a scope, unless the Op or its template asks for Intelligent Scope", async () => {
    const sim = new Simulator();
    const [bare, scoped, consenting] = [
      template({}, "bare"),
      template(SCOPE, "scoped"),
      template({ intelligentScope: true }, "consenting"),
    ];
    for (const args of [
      {},
      { template: bare },
      { template: scoped, opParamMaxScope: null },
      { opType: "ADPasswordAudit" },
    ])
      await sim.fails([bare, scoped, op(args)], /would spread without limit.*intelligentScope: true/);
    await sim.fails(
      [bare, scoped, op({ template: scoped, opParamBlacklist: null })],
      /an Op never drops its template's exclusions/,
    );
    assert.equal(sim.portal.ops.length, 0);
    await sim.up([
      scoped,
      consenting,
      op({ template: consenting }, "a"),
      op({ template: scoped, intelligentScope: true }, "b"),
    ]);
    assert.deepEqual(
      sim.portal.ops.map(({ form }) => form.op_param_max_scope),
      [undefined, undefined],
    );
  });

  it("keeps launchedForm secret for good once a field was one", async () => {
    const sim = new Simulator();
    await sim.up([op({ ...SCOPE, osintDomains: secret(["a.example"]) })]);
    assert.deepEqual((await sim.up([op({ ...SCOPE, osintDomains: ["a.example"] })])).sent, []);
    await sim.refresh();
    assert.ok(isSecret(sim.state.get("o").outputs.launchedForm));
  });
});

describe("launching again", () => {
  const t = template(SCOPE);
  const base = { template: t, triggers: ["v1"], osintDomains: ["a.example", "b.example"] };
  let sim: Simulator;
  beforeEach(async () => {
    sim = new Simulator();
    await sim.up([t, op(base)]);
  });

  const other = template({ opParamMaxScope: "10.7.0.0/24" }, "other");
  const AGAIN = {
    triggers: { triggers: ["v2"] },
    "its own form": { maximumRunTime: 5 },
    passwords: { passwordsToSpray: ["p"] },
    "another template": { template: other },
  };
  for (const [what, change] of Object.entries(AGAIN)) {
    it(`cancels first, then launches, for a change of ${what}`, async () => {
      const { operations } = await sim.up([t, other, op({ ...base, ...change })]);
      assert.deepEqual(operations, ["save_op_template", "cancel_op", "create_op"]);
      assert.deepEqual(
        sim.portal.liveOps.map(({ id }) => id),
        [sim.outputs("o").opId],
      );
    });
  }

  it("shows a replace while an input is unknown", async () => {
    for (const change of [{ triggers: [UNKNOWN] }, { maximumRunTime: UNKNOWN }, { template: UNKNOWN }])
      assert.deepEqual((await sim.preview([t, op({ ...base, ...change })])).changes, ["replace o"]);
  });

  it("never launches for an edited template, its uuid in its place, a reordered list or launchTag", async () => {
    const edited = template({ ...SCOPE, maximumRunTime: 5, passwordsToSpray: ["p"] });
    assert.deepEqual((await sim.preview([edited, op({ ...base, template: edited })])).changes, ["update t"]);
    for (const change of [
      { template: edited },
      { template: sim.outputs("t").uuid },
      { osintDomains: ["b.example", "a.example"] },
      { launchTag: false },
    ])
      await sim.up([edited, op({ ...base, ...change })]);
    assert.equal(sim.count("create_op"), 1);
  });

  it("never launches after a refresh, whether the op has finished or been forgotten", async () => {
    sim.now += 1500;
    sim.portal.ops[0].finish();
    await sim.refresh();
    const { opState, completedAt, hostsCount, weaknessesCount } = sim.outputs("o");
    assert.deepEqual(
      [opState, completedAt, hostsCount, weaknessesCount],
      ["done", "2026-01-01T00:00:01.500000Z", 12, 4],
    );
    sim.portal.deleteOp(sim.portal.ops[0].id);
    await sim.refresh();
    assert.deepEqual((await sim.up([t, op(base)])).sent, []);
  });

  it("cancels nothing if the new launch would be refused", async () => {
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_max_scope: null });
    assert.deepEqual((await sim.fails([t, op({ ...base, triggers: ["v2"] })], /without limit/)).sent, []);
  });
});
