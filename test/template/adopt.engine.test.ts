import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";
import { addHandMadeTemplates } from "../support/samples/estate";

describe("an existing account, on the real engine", () => {
  afterEach(closeStacks);

  it("is exported as strict TypeScript whose up adopts 60 templates and sends no mutation", async () => {
    const stack = await Stack.example("quickstart", { dialect: "product", quirks: { respells: true } });
    addHandMadeTemplates(stack.sandbox.portal);
    const { stdout } = await stack.command(["export", "--include-default"]);
    assert.doesNotMatch(stdout, /Marked/);
    stack.write("index.ts", stdout);
    await stack.run(process.execPath, ["node_modules/typescript/bin/tsc", "--noEmit", "--strict"]);
    assert.deepEqual((await stack.up()).sent, []);
    assert.deepEqual(
      (await stack.resources()).map(({ id }) => id).sort(),
      stack.sandbox.portal.templates.map(({ uuid }) => uuid).sort(),
    );
  });

  it("keeps its schedule's hours and reach when that is exported and adopted", async () => {
    const stack = await Stack.example("quickstart", { now: () => Date.UTC(2026, 0, 1) });
    const { portal } = stack.sandbox;
    portal.addTemplate("Office", { op_param_max_scope: "10.0.0.0/24", runner_uuid: portal.runners[0].uuid });
    const clicked = portal.addSchedule("Weekly");
    clicked.setAction("run-pentest", "0 22 * * 1", { op_template_name: "Office" });
    clicked.setAction("pause-pentest", "0 5 * * *");
    stack.write("index.ts", (await stack.command(["export"])).stdout);
    stack.write("preview.json", (await stack.preview("--show-sames")).json);
    const { stdout } = await stack.command(["review", "preview.json"]);
    assert.match(stdout, /^### ⚠️ Caution[\s\S]*Adopts the schedule `Weekly`/);
    assert.deepEqual((await stack.apply()).operations, ["create_scheduled_action"]);
    const { cron, params } = clicked.actions.get("run-pentest");
    assert.deepEqual([cron, params.schedule_op_form.op_param_max_scope], ["0 22 * * 1", "10.0.0.0/24"]);
  });
});
