// The resource options, as docs/resources.md lists them. One story: each step starts where the last one ended.
import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";

describe("resource options on the real engine", () => {
  let stack: Stack;
  /** A template and an Op for each set of options, named after it. */
  const declare = (options: Record<string, string>, args = "") =>
    stack.program(`
      const args = { opParamMaxScope: ["10.0.0.0/24"], ${args} };
      const anchor = new pentest.OpTemplate("anchor", { opParamMaxScope: ["10.0.0.0/24"] });
      class Explicit extends pulumi.ProviderResource {}
      ${Object.entries(options)
        .map(
          ([name, opts]) =>
            `{ const opts = ${opts}; new pentest.OpTemplate("${name}", args, opts); new pentest.Op("${name}", args, opts); }`,
        )
        .join("\n")}`);
  const live = () => stack.sandbox.portal.liveOps.map(({ name }) => name.split(" ")[0]).sort();
  const ORDINARY = {
    ignored: '{ ignoreChanges: ["*"] }',
    deletedWith: "{ deletedWith: anchor }",
    provider: '{ provider: new Explicit("pulumi-nodejs", "explicit", {}) }',
    others: `{
      dependsOn: anchor, replaceOnChanges: ["*"], deleteBeforeReplace: false, customTimeouts: { create: "1s" },
      additionalSecretOutputs: ["opId", "templateName"], hideDiffs: ["opName"], envVarMappings: {},
    }`,
  };
  before(async () => {
    stack = await Stack.open();
  });
  after(closeStacks);

  it("ignoreChanges * sends nothing, and replaceOnChanges and deleteBeforeReplace change nothing", async () => {
    declare(ORDINARY);
    await stack.apply();
    const outputs = (await stack.resources())
      .filter(({ urn }) => urn.endsWith("others"))
      .map(({ outputs }) => outputs);
    assert.ok(outputs.every(({ opId, templateName }) => (opId ?? templateName).ciphertext));
    declare(ORDINARY, 'opName: "x"');
    const { changes } = await stack.preview();
    assert.deepEqual(changes.filter((change) => /ignored|others/.test(change)).sort(), [
      "replace others",
      "update others",
    ]);

    declare(ORDINARY);
    stack.write(
      "index.js",
      stack.read("index.js").replaceAll('"ignored", args', '"ignored", { intelligentScope: true }'),
    );
    assert.deepEqual((await stack.apply("--refresh")).sent, []);
  });

  it("deletedWith does not stop a cancellation, and an explicit provider cancels too", async () => {
    stack.program("");
    assert.deepEqual([(await stack.apply()).operations, live()], [Array(4).fill("cancel_op"), []]);
  });

  it("protect refuses a delete, and retainOnDelete refuses a new launch at preview", async () => {
    const kept = (trigger: number, opts: string) =>
      stack.program(
        `new pentest.Op("kept", { opParamMaxScope: ["10.0.0.0/24"], triggers: [${trigger}] }, ${opts});`,
      );
    kept(1, "{ protect: true, retainOnDelete: true }");
    await stack.apply();
    assert.deepEqual((await stack.fails("destroy", "--yes", "--skip-preview")).sent, []);
    kept(2, "{ retainOnDelete: true }");
    assert.match(
      (await stack.fails("preview")).output,
      /retainOnDelete would keep the live pentest .* Remove retainOnDelete and apply/,
    );
    kept(1, "{ protect: false }");
    await stack.apply();
  });

  it("a rename with an alias that is reverted keeps its one pentest, and review says that it adopts it", async () => {
    const named = (name: string, opts = "{}") =>
      stack.program(
        `new pentest.Op("${name}", { opParamMaxScope: ["10.0.0.0/24"], triggers: [1] }, ${opts});`,
      );
    named("renamed", '{ aliases: [{ name: "kept" }] }');
    await stack.apply();
    named("kept");
    stack.write("preview.json", (await stack.preview("--show-sames", "--show-replacement-steps")).json);
    const { stdout } = await stack.command(["review", "preview.json", "--strict"]);
    assert.match(stdout, /Adopts the live pentest[\s\S]*Nothing is cancelled/);
    assert.deepEqual([(await stack.apply()).sent, live()], [[], ["kept"]]);
  });
});
