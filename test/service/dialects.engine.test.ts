import assert from "node:assert/strict";
import { startSandbox } from "../../sandbox";
import { FLAGS } from "../../sandbox/portal/invented";
import { closeStacks, Stack } from "../support/engine/stack";

// One stack spans three sandboxes, since each Pulumi command takes seconds.
describe("in all three dialects, on the real engine", () => {
  const featureFlags = Object.fromEntries(FLAGS.map(({ name, standard }) => [name, standard]));
  const services = [];
  let stack: Stack;

  const declare = (flags: object) => {
    const parts = services.map(({ dialect, uuid, sandbox }) => {
      const connection = { baseUrl: sandbox.baseUrl, apiKeyEnv: `KEY_${dialect}` };
      const args = { uuid, connection, opParamMaxScope: ["10.0.0.0/16"], featureFlags: flags };
      return `{
        const template = new pentest.OpTemplate("${dialect}", ${JSON.stringify(args)});
        exports.${dialect} = { form: template.scheduleOpForm, url: new pentest.Op("${dialect}", { template }).agentScriptUrl };
      }`;
    });
    stack.program(parts.join("\n"));
  };
  /** What a sandbox has received since it was last asked. */
  const received = (sandbox) => sandbox.requests.splice(0).filter(({ isMutation }) => isMutation);

  before(async () => {
    stack = await Stack.open();
    for (const dialect of ["spec", "full", "product"] as const) {
      const sandbox = await startSandbox({ dialect });
      services.push({ dialect, sandbox, uuid: sandbox.portal.addTemplate("Existing").uuid });
      stack.env[`KEY_${dialect}`] = sandbox.apiKey;
    }
  });
  after(() => Promise.all([closeStacks(), ...services.map(({ sandbox }) => sandbox.close())]));

  it("a template of 60 flags is adopted and launched", async () => {
    assert.equal(Object.keys(featureFlags).length, 60);
    declare(featureFlags);
    await stack.up();
    for (const { sandbox } of services)
      assert.deepEqual(
        received(sandbox).map(({ operation }) => operation),
        ["update_op_template", "create_op"],
      );
  });

  it("a change to one flag sends that flag alone", async () => {
    declare({ ...featureFlags, password_spray: true });
    await stack.up();
    const schedule_op_form = { feature_flags: [{ name: "password_spray", value: true }] };
    for (const { sandbox, uuid } of services)
      assert.deepEqual(
        received(sandbox).map(({ variables }) => variables),
        [{ input: { uuid, schedule_op_form } }],
      );
  });

  it("an unchanged program sends no mutation", async () => {
    await stack.upAgain();
    for (const { sandbox } of services) assert.deepEqual(received(sandbox), []);
  });

  it("the outputs say Agent and agentScriptUrl", async () => {
    const outputs = await stack.outputs();
    for (const { dialect, sandbox } of services) {
      const { url, form } = outputs[dialect];
      assert.ok(url.endsWith(`/script/${sandbox.portal.ops[0].scriptToken}`));
      assert.deepEqual([form.opType, form.featureFlags.password_spray], ["Agent", true]);
    }
  });
});
