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
});
