// What real programs do with inputs and options. programs.engine.test.ts has the same on the real engine.
import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { isSecret, masked, op, SCOPE, secret, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

const inClear = (sim: Simulator) => JSON.stringify(masked([...sim.state.values()]));

describe("a template", () => {
  const NAMINGS = {
    itself: (resource) => resource("t"),
    "its uuid output": (resource) => resource("t").uuid,
    "an output made from that": (resource) =>
      pulumi.interpolate`${resource("t").id}`.apply((id) => id.toUpperCase()),
    "a promise of itself": (resource) => Promise.resolve(resource("t")),
    "the literal uuid that it adopts": undefined,
  };
  for (const [how, naming] of Object.entries(NAMINGS)) {
    it(`named by ${how} gives its Op its order, secrecy, passwords and connection`, async () => {
      const sim = new Simulator();
      const region = sim.addRegion();
      const { uuid } = region.portal.addTemplate("Old", { op_param_max_scope: "10.0.0.0/8" });
      const connection = { baseUrl: region.baseUrl, apiKey: region.apiKey };
      const t = template({
        uuid,
        connection,
        opParamMaxScope: secret("10.77.0.0/24"),
        passwordsToSpray: ["marked"],
      });
      await sim.up([t, op({ template: naming ?? uuid })]);
      const { op_param_max_scope, passwords_to_spray } = region.portal.ops[0].form;
      assert.deepEqual([op_param_max_scope, passwords_to_spray], ["10.77.0.0/24", ["marked"]]);
      assert.deepEqual(sim.state.get("o").dependencies, [sim.urnOf("OpTemplate", "t")]);
      assert.doesNotMatch(inClear(sim), /10\.77|marked|sandbox-/);
    });
  }

  it("is not taken for another whose id an output made from it gives", async () => {
    const sim = new Simulator();
    const other = sim.portal.addTemplate("Other", { op_param_max_scope: "10.5.0.0/24" });
    const named = (resource) => resource("t").uuid.apply(() => other.uuid);
    const { forms } = await sim.up([
      template({ ...SCOPE, passwordsToSpray: ["p"] }),
      op({ template: named }),
    ]);
    assert.deepEqual([forms[1].op_param_max_scope, forms[1].passwords_to_spray], ["10.5.0.0/24", undefined]);
  });

  it("puts nothing of the service's into its Op's inputs, where templates can be read or not", async () => {
    for (const dialect of ["full", "spec"] as const) {
      const sim = new Simulator({ dialect });
      const t = template({
        ...SCOPE,
        uuid: sim.portal.addTemplate("Old", { osint_domains: ["portal.example"] }).uuid,
      });
      await sim.up([t, op({ template: t })]);
      assert.deepEqual(sim.portal.ops[0].form.osint_domains, ["portal.example"]);
      assert.doesNotMatch(JSON.stringify(sim.state.get("o").inputs), /portal\.example/);
    }
  });

  it("is refused a second time under the same name, however its connection is spelt", async () => {
    const sim = new Simulator();
    const { baseUrl, apiKey } = sim.sandbox;
    sim.env.SAME = apiKey;
    for (const connection of [
      { baseUrl: `${baseUrl}/` },
      { apiKeyEnv: "SAME" },
      { apiKey },
      { apiKey: sim.portal.addKey() },
    ]) {
      const args = { ...SCOPE, templateName: "Shared" };
      await sim.fails(
        [template(args, "a"), template({ ...args, connection }, "b")],
        /names the template that .*::a manages too/,
      );
    }
    assert.deepEqual(
      sim.sandbox.mutations.map(({ operation }) => operation),
      ["save_op_template"],
    );
  });

  it("never overwrites a portal edit that only an update has come across", async () => {
    const sim = new Simulator();
    await sim.up([template(SCOPE)]);
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.0.9" });
    const labelled = { ...SCOPE, opName: "x" };
    assert.match(
      (await sim.up([template(labelled)])).warnings.join(),
      /The portal has changed opParamBlacklist/,
    );
    assert.match((await sim.command(["drift"], { input: sim.export() })).stdout, /Reaches 1 fewer address/);
    const declaring = [template({ ...labelled, opParamBlacklist: "10.0.0.1" })];
    await sim.fails(declaring, /opParamBlacklist: was changed in the portal since state last saw it/);
    await sim.refresh();
    assert.deepEqual((await sim.up(declaring)).forms, [{ op_param_blacklist: "10.0.0.1" }]);
  });
});

describe("a secret", () => {
  it("that a transformation adds is sealed in every copy, in a child too", async () => {
    const sim = new Simulator();
    const add = ({ props, opts }) => ({
      props: { ...props, opParamBlacklist: pulumi.secret("10.0.0.88") },
      opts,
    });
    const t = template(SCOPE, "t", { transformations: [add] });
    await sim.up([t, op({ template: t }), op(SCOPE, "child", { parent: t })]);
    assert.deepEqual(
      sim.portal.ops.map(({ form }) => form.op_param_blacklist),
      ["10.0.0.88", "10.0.0.88"],
    );
    assert.doesNotMatch(inClear(sim), /0\.88/);
  });

  it("that ignoreChanges keeps in place stays one", async () => {
    const sim = new Simulator();
    await sim.up([template({ opParamMaxScope: secret("10.77.0.0/24") })]);
    await sim.up([template({ ...SCOPE, opName: "x" }, "t", { ignoreChanges: ["opParamMaxScope"] })]);
    assert.doesNotMatch(inClear(sim), /10\.77/);
  });

  it("base URL, from an input or config, is sealed in state and left out of messages, and drift still works", async () => {
    for (const source of ["input", "config"]) {
      const sim = new Simulator();
      const baseUrl = secret(sim.sandbox.baseUrl);
      sim.config = source === "config" ? { baseUrl } : {};
      const t = template({ ...SCOPE, connection: source === "input" ? { baseUrl } : undefined });
      await sim.up([t, op({ template: t })]);
      assert.equal((await sim.command(["drift", "--strict"], { input: sim.export() })).code, 0);
      await sim.refresh();
      assert.doesNotMatch(inClear(sim), /127\.0\.0\.1/);
      sim.portal.deleteTemplate(sim.template("t").uuid);
      await sim.fails([template({ ...t.args, opName: "x" })], /can see at \[secret\]\./);
    }
  });

  it("set of guardrails is sealed", async () => {
    const sim = new Simulator();
    sim.config = { guardrails: secret({ neverScan: ["10.77.0.0/24"] }) };
    await sim.up([template(SCOPE), op(SCOPE)]);
    assert.doesNotMatch(inClear(sim), /10\.77/);
  });

  it("is what pentest:apiKey must be, before Pulumi copies it into state", async () => {
    const sim = new Simulator();
    sim.config = { apiKey: sim.sandbox.apiKey };
    const { allSteps } = await sim.fails([op(SCOPE)], /`pulumi config set --secret pentest:apiKey`/);
    assert.deepEqual(allSteps, []);
    sim.config = { apiKey: secret(sim.sandbox.apiKey) };
    assert.deepEqual((await sim.preview([op(SCOPE)])).warnings, []);
  });
});

describe("triggers", () => {
  const launch = (make) => [op({ ...SCOPE, triggers: () => [make()] })];
  const CONTENT = {
    "a Set": (value) => new Set([value, "x"]),
    "a Map": (value) => new Map([["key", value]]),
    "a URL": (value) => new URL(`https://example.com/${value}`),
    "a Date from apply": (value) => pulumi.output(value).apply((time) => new Date(time)),
    "a Set deep in a promise": (value) => Promise.resolve({ a: [new Map([[1, new Set([value])]])] }),
    "a secret in a Set": (value) => new Set([pulumi.secret(value)]),
  };
  for (const [what, make] of Object.entries(CONTENT)) {
    it(`count ${what} by its content`, async () => {
      const sim = new Simulator();
      assert.deepEqual((await sim.up(launch(() => make(1)))).warnings, []);
      assert.deepEqual((await sim.up(launch(() => make(2)))).operations, ["cancel_op", "create_op"]);
      assert.equal(isSecret(sim.state.get("o").outputs.triggers), what.includes("secret"));
    });
  }

  it("do not count the order of a Set, and do count an object that gains a member", async () => {
    const sim = new Simulator();
    await sim.up(launch(() => new Set(["a", "b"])));
    assert.deepEqual((await sim.up(launch(() => new Set(["b", "a"])))).changes, []);
    assert.match(
      (await sim.up(launch(() => ({})))).warnings.join(),
      /triggers holds a value that arrives as \{\}/,
    );
    assert.deepEqual((await sim.up(launch(() => ({ a: new Set([1]) })))).changes, ["replace o"]);
  });

  it("warn of any other value that arrives empty", async () => {
    assert.match((await new Simulator().preview(launch(() => /v1/))).warnings.join(), /arrives as \{\}/);
  });
});

describe("a program", () => {
  it('with ignoreChanges: ["*"] sends nothing', async () => {
    const sim = new Simulator();
    const program = (scope: string) => {
      const [args, opts] = [
        { opParamMaxScope: scope, passwordsToSpray: ["marked"] },
        { ignoreChanges: ["*"] },
      ];
      return [template(args, "t", opts), op(args, "o", opts)];
    };
    await sim.up(program("10.0.0.0/24"));
    assert.deepEqual((await sim.up(program("10.0.0.0/8"))).sent, []);
    assert.doesNotMatch(inClear(sim), /marked/);
  });
});
