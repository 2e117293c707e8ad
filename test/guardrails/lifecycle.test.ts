import assert from "node:assert/strict";
import { op, SCOPE, secret, template, uuid } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

function guarded(guardrails: unknown, options = {}) {
  const sim = new Simulator(options);
  sim.config = { guardrails };
  return sim;
}

describe("guardrails", () => {
  const external = (assets) => ({ opType: "ExternalAttack", ...assets });
  const BREACHES: [object, object, RegExp][] = [
    [
      { allowedScope: ["10.0.0.0/24"] },
      { opParamMaxScope: "10.0.0.0/23" },
      /opParamMaxScope: 10\.0\.1\.0\/24 \(256 addresses\) is outside the guardrail allowedScope\. Narrow the scope/,
    ],
    [
      { allowedScope: ["10.0.0.0/8"] },
      { opParamMaxScope: "2001:db8::/126" },
      /\(4 IPv6 addresses\) is outside the guardrail allowedScope/,
    ],
    [
      { allowedScope: ["10.0.0.0/8"] },
      { opParamMinScope: "10.0.0.1" },
      /is needed by the guardrail allowedScope/,
    ],
    [{ allowedScope: ["10.0.0.0/8"] }, { intelligentScope: true }, /is needed by the guardrail allowedScope/],
    [
      { neverScan: ["10.0.0.8/30"] },
      { ...SCOPE, opParamBlacklist: "10.0.0.8" },
      /10\.0\.0\.9-10\.0\.0\.11 \(3 addresses\) is within reach, against the guardrail neverScan\. Add it to opParamBlacklist/,
    ],
    [{ neverScan: ["192.168.0.1"] }, { opParamMinScope: "10.0.0.1" }, /against the guardrail neverScan/],
    [
      { maxRisk: "moderate" },
      { ...SCOPE, featureFlags: { zerologon: true } },
      /featureFlags\.zerologon: is on, and its risk \(high\) is above the guardrail maxRisk \(moderate\)\. Set it to false/,
    ],
    [
      { maxRunTime: 480 },
      { ...SCOPE, maximumRunTime: 481 },
      /maximumRunTime: 481 is above the guardrail maxRunTime/,
    ],
    [{ maxRunTime: 480 }, { ...SCOPE, maximumRunTime: 0 }, /sets no limit/],
    [
      { allowedAssetGroups: [uuid(1)] },
      external({ assetGroupUuid: uuid(2) }),
      /assetGroupUuid: ".*2" is not in the guardrail allowedAssetGroups/,
    ],
    [
      { allowedAssetGroups: [uuid(1)] },
      external({ inventoryOpScopeUuids: [uuid(1), uuid(2)] }),
      /inventoryOpScopeUuids: ".*2" is not in/,
    ],
    [{ maxRisc: "low" }, SCOPE, /pentest:guardrails\.maxRisc: is not a known name\. Did you mean maxRisk\?/],
    [{ maxRisk: "medium" }, SCOPE, /Give one of none, low, moderate, high/],
    [{ allowedScope: null }, SCOPE, /pentest:guardrails\.allowedScope: a missing value is not valid/],
    [{ neverScan: ["10.0.0.5/24"] }, SCOPE, /pentest:guardrails\.neverScan: .* has host bits set/],
    [["10.0.0.0/8"], SCOPE, /is not a map of rules/],
  ];
  for (const [rules, args, message] of BREACHES) {
    it(`refuses a template and a launch at preview: ${message.source.slice(0, 70)}`, async () => {
      for (const declare of [template, op])
        await guarded(rules).fails([declare(args)], message, { preview: true });
    });
  }

  it("lets through what keeps to the rules", async () => {
    const sim = guarded({
      allowedScope: ["10.0.0.0/8"],
      neverScan: ["10.0.0.9", "10.5.0.0/16"],
      maxRisk: "moderate",
      maxRunTime: 480,
      allowedAssetGroups: [uuid(1)],
    });
    const t = template({
      ...SCOPE,
      opParamBlacklist: "10.0.0.9",
      maximumRunTime: 480,
      featureFlags: { password_spray: true },
    });
    await sim.up([t, op({ template: t }), op(external({ assetGroupUuid: uuid(1), maximumRunTime: 1 }), "e")]);
    assert.equal(sim.portal.ops.length, 2);
  });

  it("skips what a template leaves to the portal, and fails a launch that lacks it", async () => {
    const sim = guarded({ allowedScope: ["10.0.0.0/8"], maxRunTime: 480 });
    const t = template({});
    await sim.up([t]);
    await sim.fails(
      [t, op({ template: t })],
      /is needed by the guardrail allowedScope[\s\S]*maxRunTime needs one/,
      { preview: true },
    );
  });

  const WIDENINGS = {
    scope: [{ op_param_max_scope: "10.0.0.0/7" }, /outside the guardrail allowedScope/],
    "scope, with a name": [
      { op_param_max_scope: "10.0.0.0/24,intranet" },
      /"intranet" cannot be read as addresses/,
    ],
    flags: [{ feature_flags: { bluekeep: true } }, /featureFlags\.bluekeep: is on/],
  } as const;
  for (const [what, [edit, message]] of Object.entries(WIDENINGS)) {
    it(`stops a template whose ${what} the portal widened, before a replace cancels anything`, async () => {
      const sim = guarded({ allowedScope: ["10.0.0.0/8"], maxRisk: "moderate" });
      const t = template(SCOPE);
      await sim.up([t, op({ template: t, triggers: [1] })]);
      sim.portal.editTemplate(sim.template("t").uuid, edit);
      for (const preview of [true, false])
        assert.deepEqual(
          (await sim.fails([t, op({ template: t, triggers: [2] })], message, { preview })).sent,
          [],
        );
    });
  }

  it("judges again at the moment of launch", async () => {
    // The first read is that of the check.
    const widen = ({ operation }) =>
      operation === "op_template" &&
      sim.count(operation) > 1 &&
      sim.portal.editTemplate(held.uuid, { op_param_max_scope: "11.0.0.0/8" });
    const sim: Simulator = guarded({ allowedScope: ["10.0.0.0/8"] }, { onRequest: widen });
    const held = sim.portal.addTemplate("Old", { op_param_max_scope: "10.0.0.0/24" });
    assert.deepEqual(
      (await sim.fails([op({ template: held.uuid })], /^Nothing was launched\.\n.*allowedScope/)).sent,
      [],
    );
  });

  it("does not judge an op that is already launched", async () => {
    const sim = new Simulator();
    await sim.up([op(SCOPE)]);
    sim.config = { guardrails: { allowedScope: ["192.168.0.0/16"] } };
    assert.deepEqual((await sim.up([op(SCOPE)])).changes, []);
  });

  it("turns off each undeclared flag above maxRisk in a launch without a template", async () => {
    const { forms } = await guarded({ maxRisk: "moderate" }).up([op(SCOPE)]);
    const high = [
      "zerologon",
      "eternalblue",
      "bluekeep",
      "kernel_exploits",
      "account_takeover",
      "printer_exploits",
    ];
    assert.deepEqual(
      forms[0].feature_flags,
      high.map((name) => ({ name, value: false })),
    );
  });

  it("counts an unknown risk as high", async () => {
    const sim = guarded({ maxRisk: "moderate" });
    sim.config = { ...sim.config, skipFlagValidation: "true" };
    await sim.fails([op({ ...SCOPE, featureFlags: { brand_new: true } })], /its risk \(unknown, so high\)/);
  });

  it("without a catalogue, warns at preview, and launches only on the risks in a template's last reply", async () => {
    const sim = guarded({ maxRisk: "moderate" }, { dialect: "spec" });
    await sim.preview([op(SCOPE)]);
    assert.match(sim.warnings.join(), /maxRisk was not checked here/);
    await sim.fails([op(SCOPE)], /cannot be held to the guardrail maxRisk/);
    const t = template({
      ...SCOPE,
      uuid: sim.portal.addTemplate("Old", { feature_flags: { zerologon: true } }).uuid,
    });
    await sim.fails([t, op({ template: t })], /featureFlags\.zerologon: is on/);
    assert.deepEqual(
      (await sim.up([t, op({ template: t, featureFlags: { zerologon: false } })])).operations,
      ["create_op"],
    );
  });

  it("lets an exempt resource off with a warning, but not the Op that launches it", async () => {
    const sim = guarded({ allowedScope: ["192.168.0.0/16"], exempt: ["OpTemplate::legacy"] });
    const t = template(SCOPE, "legacy");
    await sim.up([t]);
    assert.deepEqual(sim.warnings, ['"legacy": It is exempt from pentest:guardrails. [exempt]']);
    await sim.fails([t, op({ template: t })], /allowedScope/);
  });
});

describe("an unchanged template that breaks a rule", () => {
  const t = template({ ...SCOPE, maximumRunTime: 90 });
  let sim: Simulator;
  beforeEach(async () => {
    sim = new Simulator();
    await sim.run([t]);
    sim.config = { guardrails: { maxRunTime: 60 } };
  });

  it("is a warning in up, even while a refresh has it restored, and danger in review", async () => {
    assert.match(
      (await sim.up([t])).warnings.join(),
      /It breaks the guardrails.*above the guardrail maxRunTime/,
    );
    for (const showSames of [true, false]) {
      const { totals, warnings } = await review(sim, [t], {}, { showSames });
      assert.deepEqual([totals.danger, warnings], [1, []]);
    }
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_max_scope: "10.0.0.0/16" });
    assert.deepEqual((await sim.run([t], { refresh: true })).operations, ["update_op_template"]);
  });

  it("cannot be changed or launched", async () => {
    await sim.fails([template({ ...t.args, opName: "x" })], /above the guardrail maxRunTime/);
    await sim.fails([t, op({ template: t })], /above the guardrail maxRunTime/);
  });
});

describe("secret guardrails", () => {
  const TIMED = { ...SCOPE, maximumRunTime: 777 };
  const VALUES = /10\.0\.0\.77|INC-77|SEC-77|2077|77\b|07:07|Lisbon/;
  const CASES: [string, object][] = [
    ["neverScan", { neverScan: ["10.0.0.77"] }],
    ["maxRunTime", { maxRunTime: 77 }],
    ["hold", { hold: "INC-77" }],
    ["windows", { windows: [{ from: "07:07", to: "08:07", timeZone: "Europe/Lisbon" }] }],
    ["freezes", { freezes: [{ from: "2025-01-01", to: "2077-01-01", timeZone: "UTC", reason: "SEC-77" }] }],
    ["neverScan", { neverScan: ["10.0.0.77/8"] }],
    ["maxRunTime", { maxRunTime: 1, exempt: [{ resource: "Op::o", until: "2025-07-07", reason: "SEC-77" }] }],
  ];
  for (const [rule, guardrails] of CASES) {
    it(`name the rule ${rule}, and no value of ${JSON.stringify(guardrails)}`, async () => {
      const sim = new Simulator();
      sim.config = { guardrails: secret(guardrails) };
      const { error, warnings } = await sim.fails([op(TIMED)], new RegExp(`guardrails\\.${rule}`));
      const { stdout, stderr } = await sim.command(["review"], {
        input: (await sim.tryPreview([op(TIMED)])).fullDocument,
      });
      assert.doesNotMatch([error, ...warnings, stdout.replace("777 minutes", ""), stderr].join("\n"), VALUES);
    });
  }

  it("are sealed wherever state keeps them", async () => {
    const sim = new Simulator();
    sim.config = { guardrails: secret({ neverScan: ["10.9.0.77"] }) };
    await sim.run([template(SCOPE)]);
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_max_scope: "10.0.0.0/25" });
    await sim.refresh();
    assert.doesNotMatch(JSON.stringify(sim.export()), /10\.9\.0\.77/);
  });
});

describe("a freeze with a scope", () => {
  it("governs what reaches any of its addresses, beside the company's", async () => {
    const sim = new Simulator();
    const today = { from: "2026-01-01", to: "2026-01-01", timeZone: "UTC" };
    sim.config = { guardrails: { freezes: [{ ...today, scope: ["10.0.0.200"] }] } };
    for (const form of [SCOPE, { intelligentScope: true }])
      await sim.fails([op(form)], /falls in the freeze/);
    await sim.up([op({ ...SCOPE, opParamBlacklist: "10.0.0.200" })]);
    sim.config = {
      guardrails: {
        freezes: [today, { ...today, from: "2026-06-01", to: "2026-06-01", scope: ["10.1.0.0/16"] }],
      },
    };
    await sim.fails([op({ opParamMaxScope: "10.1.0.0/24" }, "other")], /falls in the freeze from 2026-01-01/);
  });
});
