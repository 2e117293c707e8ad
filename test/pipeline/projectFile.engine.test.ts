import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";
import { op } from "../support/simulator/declarations";

describe("Pulumi.yaml on the real engine, when the stack has guardrails of its own", () => {
  let stack: Stack;
  let project: string;
  before(async () => {
    stack = await Stack.withClock();
    project = `${stack.read("Pulumi.yaml")}config:\n  pentest:guardrails:\n    value:\n      neverScan: [10.0.9.0/24]\n`;
    stack.configure({ guardrails: { maxRisk: "high" } });
    stack.declare([op({ opParamMaxScope: "10.0.9.0/24" })]);
  });
  after(closeStacks);

  it("binds when it is saved as UTF-16", async () => {
    stack.write("Pulumi.yaml", Buffer.from(`\ufeff${project.replaceAll("\n", "\r\n")}`, "utf16le"));
    const { output, sent } = await stack.upFails();
    assert.match(output, /against the guardrail neverScan/);
    assert.deepEqual(sent, []);
  });

  it("fails the run when it cannot be read after Pulumi has read it", async () => {
    stack.write("Pulumi.yaml", project);
    stack.program(`require("node:fs").writeFileSync("Pulumi.yaml", Buffer.alloc(64));
      new pentest.Op("o", { opParamMaxScope: "10.0.9.0/24" });`);
    const { output, sent } = await stack.upFails();
    assert.match(output, /Pulumi\.yaml is not text, so its guardrails cannot be read/);
    assert.deepEqual(sent, []);
  });
});
