// What only the real engine can show of the cases in this folder: stack references, kills, aliases and a second stack.
import assert from "node:assert/strict";
import path from "node:path";
import { closeStacks, Stack } from "../support/engine/stack";
import { component, op, TRANSFORMS, template } from "../support/simulator/declarations";
import { NIGHTS, programme, SITE, STOP_ALL, schedule } from "../support/simulator/schedules";
import { ROOT } from "../support/tools";

async function withRunner() {
  const stack = await Stack.withClock();
  stack.sandbox.portal.runners.push({ uuid: SITE.runnerUuid, name: "site-runner" });
  return stack;
}

const launching = ({ sandbox }: Stack) =>
  sandbox.portal.schedules
    .filter(({ enabled, actions }) => enabled && actions.has("run-pentest"))
    .map(({ name }) => name);

describe("no attack by accident, on the real engine", () => {
  afterEach(closeStacks);

  it("refuses a misspelt output of another stack, and a key in clear before it reaches state", async () => {
    const stack = await withRunner();
    await stack.pulumi("stack", "init", "shared", "--no-select");
    stack.program(`
      const missing = new pulumi.StackReference("organization/test/shared").getOutput("misspelt");
      console.log("inline:", require(${JSON.stringify(path.join(ROOT, "dist/sdk/internals"))}).isInlineProgram());
      new pentest.Op("o", { template: missing, opParamMaxScope: ["10.0.0.0/24"] });
      new pentest.OpTemplate("t", { uuid: missing, opParamMaxScope: ["10.0.0.0/24"] });`);
    const { output, sent } = await stack.upFails("--continue-on-error");
    assert.match(output, /template: has no value|uuid: is an output or a promise that gave no value/);
    // Only a variable that Pulumi does not document tells a program from an Automation API script.
    assert.match(output, /inline: false/);
    assert.deepEqual(sent, []);

    stack.configure({ apiKey: stack.sandbox.apiKey });
    stack.declare([op(SITE)]);
    assert.match((await stack.upFails()).output, /pentest:apiKey: is not a secret/);
    assert.ok(!JSON.stringify(stack.checkpoint()).includes(stack.sandbox.apiKey));
  });

  it("launches nothing after a kill and a stop, nor beside its own pentest under a former name", async () => {
    const stack = await withRunner();
    const parent = component("site", { transforms: [TRANSFORMS.addsRetainOnDelete] });
    stack.declare([parent, op(SITE, "o", { parent })]);
    await stack.tryUp({ killAt: ({ operation }) => operation === "create_op" });
    await stack.commandHere(STOP_ALL);
    assert.match((await stack.upFails()).output, /was stopped in the last seven days/);

    stack.declare([parent, op({ ...SITE, triggers: [2] }, "o", { parent })]);
    await stack.apply();
    stack.declare([parent, op({ ...SITE, triggers: [3] }, "next", { parent, aliases: [{ name: "o" }] })]);
    assert.match((await stack.tryUp({ replace: ["next"] })).output, /already has a live pentest/);
    assert.deepEqual([stack.sandbox.portal.ops.length, stack.sandbox.portal.liveOps.length], [2, 1]);
  });

  it("keeps one schedule through a killed rename, from a second stack, and stopped under a new name", async () => {
    const stack = await withRunner();
    stack.declare(programme({}, { scheduleName: "night" }));
    await stack.apply();
    stack.declare(programme({}, { scheduleName: "next" }));
    await stack.tryUp({
      killAt: ({ variables: { input } }) => input?.action === "run-pentest" && !!input.params,
    });
    assert.deepEqual(launching(stack), ["next"]);
    stack.declare(programme({}, { scheduleName: "night" }));
    await stack.apply();
    assert.deepEqual(launching(stack), ["night"]);

    await stack.pulumi("stack", "init", "staging", "--no-select");
    assert.match((await stack.upFails("--stack", "staging")).output, /that another stack manages/);
    await stack.pulumi("destroy", "--yes", "--skip-preview", "--stack", "staging");
    assert.deepEqual(launching(stack), ["night"]);

    await stack.commandHere(STOP_ALL);
    stack.declare([template(SITE), schedule({ template: template(SITE), ...NIGHTS }, "renamed")]);
    assert.match((await stack.upFails()).output, /would attack what the stopped schedule "night" did/);
    assert.deepEqual(launching(stack), []);
  });
});
