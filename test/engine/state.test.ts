import assert from "node:assert/strict";
import service from "../fixtures/format-1/service.json";
import { closeStacks, javascript, Stack } from "../support/stack";

// The real engine wrote these files with the first release. Never write them again: a new format gets a
// folder of its own beside this one.
describe("state of format 1", () => {
  afterEach(closeStacks);

  it("previews clean, refreshes and destroys", async () => {
    const stack = await Stack.open({}, (project) => {
      javascript(project);
      project.copy("test/fixtures/format-1", ".");
    });
    const { portal, baseUrl } = stack.sandbox;
    portal.templates = structuredClone(service.templates);
    for (const { id, form } of service.ops) Object.assign(portal.addOp(form), { id });
    stack.write("state.json", stack.read("state.json").replaceAll(service.baseUrl, baseUrl));
    await stack.pulumi("stack", "import", "--file", "state.json");

    assert.deepEqual((await stack.preview()).changes, []);
    await stack.refresh();
    assert.deepEqual((await stack.preview()).changes, []);
    assert.equal((await stack.resources()).length, 5);
    await stack.destroy();
    assert.deepEqual(
      stack.sandbox.mutations.map(({ operation }) => operation),
      Array(3).fill("cancel_op"),
    );
    assert.deepEqual(portal.liveOps, []);
  });
});
