import assert from "node:assert/strict";
import { op, SCOPE, secret, template } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

const REFUSED =
  /was made riskier in the portal, and the code has not accepted that.*Undo it.*declare.*ignoreChanges/;

describe("a launch is blocked by a risky portal edit that the code has not accepted", () => {
  let sim: Simulator;
  const t = template(SCOPE);
  const edit = (form: object) => sim.portal.editTemplate(sim.template("t").uuid, form);
  const drift = async (showSecrets = false) =>
    JSON.parse((await sim.command(["drift", "--format", "json"], { input: sim.export(showSecrets) })).stdout);
  const launch = (of = t, own = {}) => [of, op({ template: of, ...own })];
  beforeEach(async () => {
    sim = new Simulator();
    await sim.run([t]);
  });

  const DANGERS: [string, object][] = [
    ["featureFlags.zerologon", { feature_flags: { zerologon: true } }],
    ["runnerName", { runner_name: "elsewhere" }],
  ];
  for (const [field, form] of DANGERS) {
    it(`so ${field}, set in the portal, stays in drift and review through any refresh, and refuses a launch`, async () => {
      edit(form);
      for (const step of [() => {}, () => sim.run([t], { refresh: true }), () => sim.refresh()]) {
        await step();
        assert.equal((await drift()).level, "danger");
        const { level, resources } = await review(sim, [t]);
        assert.deepEqual(
          [level, resources[0].action, resources[0].findings[0].fields],
          ["caution", "unchanged", [field]],
        );
        const { error, sent } = await sim.fails(launch(), REFUSED);
        assert.deepEqual([error.startsWith(field), sent], [true, []]);
      }
      assert.equal((await review(sim, [t], NO_KEY)).level, "caution");
      assert.equal(
        (await review(sim, [t], {}, { showSames: false })).resources[0].findings[0].kind,
        "unaccepted",
      );
    });
  }

  it("not through an update of another field, nor a wider scope that no refresh has undone", async () => {
    edit({ feature_flags: { zerologon: true }, op_param_max_scope: "10.0.0.0/16" });
    const { error } = await sim.fails(launch(template({ ...SCOPE, opName: "x" })), REFUSED);
    assert.match(error, /opParamMaxScope[\s\S]*featureFlags\.zerologon/);
    assert.deepEqual(sim.portal.ops, []);
  });

  it("while a milder edit, or a narrowing that is taken back, launches", async () => {
    edit({ op_param_blacklist: "10.0.0.9", feature_flags: { ntlm_relay: true } });
    await sim.refresh();
    edit({ op_param_blacklist: null });
    assert.deepEqual((await sim.run(launch(), { refresh: true })).operations, ["create_op"]);
  });

  const on = { featureFlags: { zerologon: true } };
  const WAYS_OUT: [string, () => Parameters<Simulator["run"]>[0], boolean][] = [
    [
      "undone in the portal",
      () => [edit({ feature_flags: { zerologon: false } })].flatMap(() => launch()),
      false,
    ],
    ["declared on the template", () => launch(template({ ...SCOPE, ...on })), true],
    ["declared on the Op", () => launch(t, on), true],
    ["turned off on the Op", () => launch(t, { featureFlags: { zerologon: false } }), false],
    [
      "handed to the portal",
      () => launch(template(SCOPE, "t", { ignoreChanges: ["featureFlags.zerologon"] })),
      true,
    ],
    [
      "handed to the portal with all else",
      () => launch(template(SCOPE, "t", { ignoreChanges: ["*"] })),
      true,
    ],
  ];
  for (const [way, program, isOn] of WAYS_OUT) {
    it(`until it is ${way}`, async () => {
      edit({ feature_flags: { zerologon: true } });
      await sim.refresh();
      const declared = program();
      assert.doesNotMatch((await review(sim, declared)).text, /will refuse/);
      const { forms, operations } = await sim.up(declared);
      assert.deepEqual(operations, ["create_op"]);
      assert.equal(forms[0].feature_flags.find(({ name }) => name === "zerologon").value, isOn);
      await sim.refresh();
      assert.equal((await drift()).level, way.endsWith("the Op") ? "danger" : null);
    });
  }

  it("and code that comes to declare what a refresh took in is recorded, with no call", async () => {
    edit({ op_param_max_scope: "10.0.0.0/16" });
    await sim.refresh();
    assert.deepEqual((await sim.up([template({ opParamMaxScope: "10.0.0.0/16" })])).sent, []);
    assert.equal((await drift()).level, null);
  });

  it("also from a template with a secret, whose accepted form is sealed", async () => {
    const sealed = template({ opParamMaxScope: secret("10.77.0.0/24") });
    await sim.run([sealed]);
    edit({ op_param_max_scope: "10.77.0.0/16" });
    await sim.refresh();
    assert.deepEqual([(await drift()).level, (await drift(true)).level], ["danger", "danger"]);
    assert.doesNotMatch(JSON.stringify([sim.export(), await drift(true)]), /10\.77/);
  });

  it("but an adoption accepts the template as it is", async () => {
    const { uuid } = sim.portal.addTemplate("theirs", {
      op_param_max_scope: "10.1.0.0/24",
      feature_flags: { zerologon: true },
    });
    assert.deepEqual((await sim.up(launch(template({ uuid }, "adopted")))).operations, ["create_op"]);
  });

  it("so adopting it anew, under another name or by force, is danger if the portal has added one since", async () => {
    const { uuid } = sim.template("t");
    edit({ feature_flags: { zerologon: true } });
    const ACCEPTS = /^danger: Adopting it again accepts .*: featureFlags\.zerologon/;
    assert.match((await review(sim, [template({ uuid }, "renamed")])).text, ACCEPTS);
    sim.taint("t");
    assert.match((await review(sim, [template({ uuid })])).text, ACCEPTS);
  });
});

describe("a new template's defaults", () => {
  const t = template(SCOPE);
  const program = [t, op({ template: t })];
  const kindsIn = ({ resources }) => resources.flatMap(({ findings }) => findings.map(({ kind }) => kind));

  it("are not accepted if they turn on a risky flag, however often the job is run", async () => {
    const sim = new Simulator({ quirks: { defaultFlags: { zerologon: true } } });
    const report = await review(sim, program);
    assert.equal(report.level, "caution");
    assert.match(report.text, /take the service's defaults\. Of high or unknown risk: zerologon/);
    assert.match(report.text, /up may refuse this launch/);
    for (const refresh of [false, true, true]) await sim.fails(program, REFUSED, { refresh });
    assert.deepEqual(sim.portal.ops, []);
  });

  for (const [guardrails, defaultFlags, launches] of [
    [{ maxFlagValues: { spray_attempts: 3 } }, {}, true],
    [{ maxFlagValues: { spray_attempts: 3 } }, { spray_attempts: 5 }, false],
    [{ maxRisk: "none" }, {}, false],
  ] as const) {
    it(`make a refusal under ${JSON.stringify(guardrails)} possible, and up ${launches ? "launches" : "refuses"}`, async () => {
      const sim = new Simulator({ quirks: { defaultFlags } });
      sim.config = { guardrails };
      const report = await review(sim, program);
      assert.deepEqual([report.level, kindsIn(report).includes("may-refuse")], ["caution", true]);
      await sim.run(program);
      assert.equal(sim.portal.ops.length, launches ? 1 : 0);
    });
  }

  it("are one remark, as are the flags that an Op leaves to them when its template is taken off", async () => {
    const sim = new Simulator();
    await sim.run(program);
    const kinds = kindsIn(await review(sim, [t, op(SCOPE)]));
    assert.deepEqual(kinds.toSorted(), ["cancel", "flags-default", "launch"]);
  });
});
