import assert from "node:assert/strict";
import { parse } from "yaml";
import { filesIn, readSource, workflowFiles } from "../support/tools";

describe("the workflows", () => {
  const steps = workflowFiles()
    .flatMap((file) => Object.values(parse(readSource(file)).jobs))
    .flatMap(({ steps }) => steps);
  const scripts = steps.flatMap(({ run }) => run ?? []);

  it("put no expression into a shell line", () => {
    assert.ok(scripts.some((script) => script.includes("pulumi")));
    assert.deepEqual(
      scripts.filter((script) => script.includes("${{")),
      [],
    );
  });

  it("install a CLI that was tried", () => {
    const tried = parse(readSource(".github/workflows/ci.yml")).jobs.check.strategy.matrix.include.map(
      ({ cli }) => cli,
    );
    const installed = steps
      .filter(({ uses }) => uses?.startsWith("pulumi/actions"))
      .map((step) => step.with?.["pulumi-version"]);
    assert.deepEqual(
      [...new Set(installed)].filter((version) => !version?.includes("matrix.cli")),
      [tried.at(-1)],
    );
  });

  it("and the docs cut off what Pulumi prints after “violates plan”", () => {
    const blocks = ["README.md", ...filesIn("docs")].flatMap(
      (page) => readSource(page).match(/^```sh\n.*?^```/gms) ?? [],
    );
    const applying = [...scripts, ...blocks].filter((script) =>
      /pulumi up .*--plan/.test(script.replaceAll("\\\n", "")),
    );
    assert.ok(applying.length >= 2);
    assert.deepEqual(
      applying.filter((script) => !/2>&1 \|\s+sed .*violates plan/.test(script)),
      [],
    );
  });
});

describe("the tests", () => {
  // Under --parallel, a failure in a suite that bails ends the whole run, and nothing says what was left out.
  it("neither bail nor skip, so none is hidden", () => {
    const files = filesIn("test").filter((file) => file.endsWith(".test.ts"));
    assert.deepEqual(
      files.filter((file) => /\.(bail|skip)\(|\bx(it|describe)\(/.test(readSource(file))),
      [],
    );
    assert.equal(require("../../.mocharc.js")["fail-hook-affected-tests"], true);
  });
});
