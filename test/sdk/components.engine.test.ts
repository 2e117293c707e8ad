import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";

describe("components on the real engine", () => {
  afterEach(closeStacks);

  it("launch two sites, each a template and two Ops under one parent", async () => {
    const stack = await Stack.open();
    stack.program(`
      class Site extends pulumi.ComponentResource {
        constructor(name, scope) {
          super("acme:index:Site", name);
          const template = new pentest.OpTemplate(name, { opParamMaxScope: scope }, { parent: this });
          new pentest.Op(name, { template }, { parent: this });
          new pentest.Op(name + "-child", { template }, { parent: template });
          this.registerOutputs();
        }
      }
      new Site("berlin", "10.1.0.0/24");
      new Site("austin", "10.2.0.0/24");`);
    await stack.up();
    assert.deepEqual(
      stack.sandbox.portal.liveOps
        .map(({ name, form }) => `${name.split(" ")[0]} ${form.op_param_max_scope}`)
        .sort(),
      ["austin 10.2.0.0/24", "austin-child 10.2.0.0/24", "berlin 10.1.0.0/24", "berlin-child 10.1.0.0/24"],
    );
    for (const { urn, outputs } of await stack.resources()) assert.equal(outputs.declaredAs, urn);
  });
});
