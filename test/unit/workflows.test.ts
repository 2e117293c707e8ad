import assert from "node:assert/strict";
import { parse } from "yaml";
import { filesIn, readSource } from "../support/tools";

describe("the examples' workflows", () => {
  const workflows = filesIn("examples").filter((file) => file.includes("/.github/workflows/"));

  it("put no expression into a shell line", () => {
    const scripts = workflows
      .flatMap((file) => Object.values(parse(readSource(file)).jobs))
      .flatMap(({ steps }) => steps.map(({ run = "" }) => run));
    assert.ok(scripts.some((script) => script.includes("pulumi")));
    assert.deepEqual(
      scripts.filter((script) => script.includes("${{")),
      [],
    );
  });
});
