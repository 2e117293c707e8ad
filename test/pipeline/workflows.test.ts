import assert from "node:assert/strict";
import { parse } from "yaml";
import { filesIn, readSource, workflowFiles } from "../support/tools";

describe("the workflows", () => {
  const steps = workflowFiles()
    .flatMap((file) => Object.values(parse(readSource(file)).jobs))
    .concat(parse(readSource("examples/starter/.github/actions/setup/action.yml")).runs)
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

  it("use no action of a major that runs on Node 20", () => {
    assert.deepEqual(
      steps.filter(({ uses }) => /^(actions|pulumi)\/.*@v[1-6]$/.test(uses ?? "")),
      [],
    );
  });
});

describe("the starter's pipeline", () => {
  const workflows = Object.fromEntries(
    ["review", "apply", "nightly"].map((name) => [
      name,
      parse(readSource(`examples/starter/.github/workflows/${name}.yml`)),
    ]),
  );

  it("can be run by hand, in each of its workflows", () => {
    for (const { on } of Object.values(workflows)) assert.ok("workflow_dispatch" in on);
  });

  it("reconciles first, in a job that waits for no approval and no other run", () => {
    for (const { jobs, concurrency } of [workflows.apply, workflows.nightly]) {
      const { environment, ...job } = jobs.reconcile;
      assert.deepEqual([concurrency, job.concurrency, job.needs], [undefined, undefined, undefined]);
      assert.notEqual(environment, workflows.apply.jobs.apply.environment);
      assert.ok(readSource("docs/pipeline.md").includes(`\`${environment}\``));
    }
  });

  it("runs the same commands on GitLab as on GitHub", () => {
    const commandsIn = (files: string[]) => {
      const text = files
        .map(readSource)
        .join("\n")
        .replace(/\n +(?=--)/g, " ");
      const commands = text.match(/(?<=npx --no -- pulumi-pentest )[^>|$\n]*/g);
      return [...new Set(commands.map((command) => command.replace(/ --format \w+/, "").trim()))].sort();
    };
    assert.deepEqual(
      commandsIn(["examples/starter/.gitlab-ci.yml"]),
      commandsIn(filesIn("examples/starter/.github/workflows")),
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
