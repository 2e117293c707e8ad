import assert from "node:assert/strict";
import { SCOPE, template, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("updating a template", () => {
  const flag = (name, value) => ({ feature_flags: [{ name, value }] });
  const setting = (name, config_value) => ({ feature_flags: [{ name, config_value }] });
  const external = { opType: "ExternalAttack", opParamMaxScope: undefined };
  // What the code says before and after, beside a scope, and the form that is sent.
  const TABLE: Record<string, [object, object, object?]> = {
    "sends nothing for what is declared and unchanged": [{ opName: "a" }, { opName: "a" }],
    "sends only the field that changed": [
      { opName: "a", maximumRunTime: 9 },
      { opName: "b", maximumRunTime: 9 },
      { op_name: "b" },
    ],
    "sends a change to false": [{ startPaused: true }, { startPaused: false }, { start_paused: false }],
    "sends a change to 0": [{ minimumRunTime: 5 }, { minimumRunTime: 0 }, { minimum_run_time: 0 }],
    "sends a change to []": [{ osintDomains: ["a.example"] }, { osintDomains: [] }, { osint_domains: [] }],
    "sends only the flag that changed": [
      { featureFlags: { zerologon: false, bluekeep: true } },
      { featureFlags: { zerologon: true, bluekeep: true } },
      flag("zerologon", true),
    ],
    "sends a whole number as int_value": [
      {},
      { featureFlags: { spray_attempts: 5 } },
      setting("spray_attempts", { int_value: 5 }),
    ],
    "sends a whole number as float_value if the flag is a float": [
      {},
      { featureFlags: { scan_rate: 2 } },
      setting("scan_rate", { float_value: 2 }),
    ],
    "sends a string as string_value": [
      {},
      { featureFlags: { user_agent: '"} x' } },
      setting("user_agent", { string_value: '"} x' }),
    ],
    "clears a removed list with []": [{ awsAccountIds: ["012345678901"] }, {}, { aws_account_ids: [] }],
    "clears removed passwords with []": [{ passwordsToSpray: ["a"] }, {}, { passwords_to_spray: [] }],
    "clears a removed op type with Agent": [{ opType: "Phishing" }, {}, { op_type: "Agent" }],
    "clears any other removed field with null": [
      { opName: "a", opParamBlacklist: "10.0.0.1" },
      {},
      { op_name: null, op_param_blacklist: null },
    ],
    "turns off a removed flag that was on": [
      { featureFlags: { zerologon: true } },
      {},
      flag("zerologon", false),
    ],
    "sends nothing for a removed flag that was off": [{ featureFlags: { zerologon: false } }, {}],
    "clears the max scope when a min scope is set": [
      {},
      { opParamMaxScope: undefined, opParamMinScope: "10.0.0.1" },
      { op_param_max_scope: null, op_param_min_scope: "10.0.0.1" },
    ],
    "clears the scope for intelligentScope": [
      {},
      { opParamMaxScope: undefined, intelligentScope: true },
      { op_param_max_scope: null },
    ],
    "clears the asset group when inventory scopes are set": [
      { ...external, assetGroupUuid: uuid(1) },
      { ...external, inventoryOpScopeUuids: [uuid(2)] },
      { asset_group_uuid: null, inventory_op_scope_uuids: [uuid(2)] },
    ],
    "sends nothing for a scope that is only respelt": [
      {},
      { opParamMaxScope: "10.0.0.128/25 10.0.0.0-127 # same" },
    ],
    "sends nothing for a list that is only reordered": [
      { osintDomains: ["a.example", "b.example"] },
      { osintDomains: ["b.example", "a.example"] },
    ],
  };
  for (const [behaviour, [before, after, expected]] of Object.entries(TABLE)) {
    it(behaviour, async () => {
      const sim = new Simulator();
      await sim.up([template({ ...SCOPE, ...before })]);
      assert.deepEqual((await sim.up([template({ ...SCOPE, ...after })])).forms, expected ? [expected] : []);
    });
  }

  it("sends nothing for a removed setting, and warns", async () => {
    const sim = new Simulator();
    await sim.up([template({ featureFlags: { spray_attempts: 5 } })]);
    assert.deepEqual((await sim.up([template({})])).sent, []);
    assert.match(sim.warnings.join(), /spray_attempts is no longer declared, and keeps its value/);
  });

  it("never sends what was never declared, and it is never drift", async () => {
    const sim = new Simulator();
    await sim.up([template(SCOPE)]);
    sim.portal.editTemplate(sim.template("t").uuid, {
      op_name: "Portal's",
      feature_flags: { bluekeep: true },
    });
    await sim.refresh();
    assert.deepEqual((await sim.preview([template(SCOPE)])).changes, []);
    assert.deepEqual((await sim.up([template({ ...SCOPE, maximumRunTime: 5 })])).forms, [
      { maximum_run_time: 5 },
    ]);
    assert.equal(sim.template("t").form.op_name, "Portal's");
  });

  it("writes every field, and the service's own name for Agent", async () => {
    const sim = new Simulator({ dialect: "product" });
    const k8s = {
      opType: "K8sPentest",
      k8sDeployment: true,
      k8sNode: "n",
      k8sNamespace: "ns",
      k8sServiceAccountName: "sa",
    };
    const rest = {
      ...SCOPE,
      osintCompanyNames: ["Acme"],
      gitAccounts: [{ name: "acme", source: "GitHub" }],
      runnerUuid: uuid(1),
      autoInjectedCredentialUuids: [uuid(2)],
      targetedTestId: "tt",
      enableTripwires: true,
      azureTenantId: "te",
      azureSubscriptionId: "su",
      azureSubnetName: "sn",
      azureRoleName: "ro",
    };
    const aws = template(
      { opType: "AWSPentest", awsConnectionUuids: [uuid(3)], awsConnectionIdentifierUuid: uuid(4) },
      "aws",
    );
    const { forms } = await sim.up([template({ ...k8s, ...rest }), aws]);
    const snake = (args) =>
      Object.fromEntries(
        Object.entries(args).map(([key, value]) => [
          key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`),
          value,
        ]),
      );
    assert.deepEqual(forms, [snake({ ...k8s, ...rest, opParamMaxScope: "10.0.0.0/24" }), snake(aws.args)]);
    assert.equal((await sim.up([template({ ...rest, opType: "Agent" }), aws])).forms[0].op_type, "Scout");
  });

  it("refuses to overwrite a portal edit that nobody has seen", async () => {
    const sim = new Simulator();
    await sim.up([template({ ...SCOPE, opParamBlacklist: "10.0.0.1" })]);
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.0.1,10.0.0.99" });
    const program = [template({ ...SCOPE, opParamBlacklist: "10.0.0.2" })];
    assert.deepEqual(
      (await sim.fails(program, /opParamBlacklist: was changed in the portal.*Run `pulumi refresh`/)).sent,
      [],
    );
    await sim.refresh();
    assert.deepEqual((await sim.up(program)).forms, [{ op_param_blacklist: "10.0.0.2" }]);
  });

  it("fails by name when the service ignores null, and tries again next time", async () => {
    const sim = new Simulator({ quirks: { ignoresNull: true } });
    await sim.up([template({ ...SCOPE, maximumRunTime: 5 })]);
    await sim.fails(
      [template(SCOPE)],
      /maximumRunTime: the service accepted the call but did not take this value/,
    );
    assert.equal(sim.outputs("t").maximumRunTime, 5);
    sim.sandbox.quirks.ignoresNull = false;
    assert.deepEqual((await sim.up([template(SCOPE)])).forms, [{ maximum_run_time: null }]);
  });

  it("fails by name when the service drops an unknown flag", async () => {
    const sim = new Simulator({ quirks: { ignoresUnknownFlags: true } });
    sim.config = { skipFlagValidation: "true" };
    await sim.fails(
      [template({ featureFlags: { brand_new: true } })],
      /featureFlags\.brand_new: the service accepted the call but/,
    );
  });

  it("sees no difference when the service reorders and respells", async () => {
    const sim = new Simulator({ quirks: { respells: true, listsOnlySetFlags: true } });
    const args = {
      opParamMaxScope: "10.0.0.0/24 10.9.9.9 2001:db8::/64",
      osintDomains: ["a.example", "b.example"],
      featureFlags: { zerologon: false },
    };
    sim.config = { skipFlagValidation: "true" };
    await sim.up([template(args)]);
    await sim.refresh();
    assert.deepEqual((await sim.up([template(args)])).sent, []);
  });

  it("never reaches Intelligent Scope by a deleted line or a new op type", async () => {
    const sim = new Simulator();
    const external = { opType: "ExternalAttack", assetGroupUuid: uuid(1) };
    await sim.up([template(SCOPE), template(external, "e")]);
    await sim.fails(
      [template({}), template(external, "e")],
      /was the template's last scope.*intelligentScope: true/,
      { preview: true },
    );
    assert.deepEqual(
      (await sim.fails([template(SCOPE), template({}, "e")], /would spread without limit/)).sent,
      [],
    );
  });
});
