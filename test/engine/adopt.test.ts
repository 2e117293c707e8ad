import assert from "node:assert/strict";
import { addHandMadeTemplates } from "../support/estate";
import { closeStacks, Stack } from "../support/stack";

describe("an existing account, on the real engine", () => {
  afterEach(closeStacks);

  it("is exported as strict TypeScript whose up adopts 60 templates and sends no mutation", async () => {
    const stack = await Stack.example("quickstart", { dialect: "product", quirks: { respells: true } });
    addHandMadeTemplates(stack.sandbox.portal);
    const { stdout } = await stack.command(["export"]);
    assert.doesNotMatch(stdout, /Marked/);
    stack.write("index.ts", stdout);
    await stack.run(process.execPath, ["node_modules/typescript/bin/tsc", "--noEmit", "--strict"]);
    assert.deepEqual((await stack.up()).sent, []);
    assert.deepEqual(
      (await stack.resources()).map(({ id }) => id).sort(),
      stack.sandbox.portal.templates.map(({ uuid }) => uuid).sort(),
    );
  });

  it("answers look-ups whose arguments a preview does not know", async () => {
    const stack = await Stack.open();
    stack.program(`
      const t = new pentest.OpTemplate("t", { opParamMaxScope: ["10.0.0.0/24"], runnerUuid: pentest.getRunnerOutput({ name: "sandbox-runner" }).uuid });
      const op = new pentest.Op("o", { template: t.uuid });
      const connection = { apiKey: pulumi.secret(process.env.PENTEST_API_KEY) };
      exports.state = pentest.getPentestOutput({ opId: op.opId, connection }).state;
      exports.listed = pentest.getPentestsOutput({ filters: [{ field: "opId", values: [op.opId] }] }).length;
      exports.weaknesses = pentest.getWeaknessesOutput({ opId: op.opId });
      exports.name = pentest.getOpTemplateOutput({ uuid: t.uuid }).templateName;
      exports.flags = pentest.getFeatureFlagsOutput().length;
      exports.company = pentest.getSessionUserOutput().companyName;`);
    assert.deepEqual((await stack.preview()).changes, ["create t", "create o"]);
    await stack.up();
    const outputs = JSON.parse((await stack.pulumi("stack", "output", "--json")).stdout);
    assert.deepEqual(outputs, {
      state: "running",
      listed: 1,
      weaknesses: [],
      name: "test-dev-t",
      flags: 60,
      company: "Sandbox Inc.",
    });
  });
});
