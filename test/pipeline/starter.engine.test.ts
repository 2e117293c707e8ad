import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";
import { runJob } from "../support/engine/workflow";
import { START } from "../support/simulator/world";

const HOUR = 3_600_000;

// One story, in order: each step starts from where the last one left the stack.
describe("the starter, through its own workflows", () => {
  let stack: Stack;
  const job = (file: string, name: string, context = {}) =>
    stack.recording(() =>
      runJob(stack, `${file}.yml`, name, {
        "vars.PENTEST_BASE_URL": stack.sandbox.baseUrl,
        "secrets.PENTEST_API_KEY": stack.sandbox.apiKey,
        "secrets.PENTEST_READ_ONLY_KEY": stack.sandbox.readOnlyKey,
        ...context,
      }),
    );
  const passes = async (file: string, name: string, context = {}) => {
    const result = await job(file, name, context);
    assert.deepEqual(result.failedSteps, [], result.output + result.summary);
    return result;
  };
  const pullRequest = (context = {}) =>
    job("review", "review", {
      "github.event_name": "pull_request",
      "github.base_ref": "main",
      "github.repository": "acme/pentests",
      "github.event.pull_request.number": "12",
      "github.event.pull_request.user.login": "author",
      "github.event.label.name": "danger-accepted",
      "vars.DANGER_APPROVERS": "author, approver",
      ...context,
    });
  const launching = () =>
    stack.sandbox.portal.schedules
      .filter(({ enabled, actions }) => enabled && actions.has("run-pentest"))
      .map(({ name }) => name.replace("pentests-prod-", ""))
      .sort();
  const edit = (file: string, from: string | RegExp, to: string) =>
    stack.write(file, stack.read(file).replace(from, to));
  const ALL = ["berlin", "chicago", "hamburg", "munich"];

  before(async () => {
    const now = () => (stack?.env.TEST_CLOCK_FILE ? stack.now : START);
    stack = await Stack.example("starter", { now, runMs: 3 * HOUR }, "prod");
    stack.env.TEST_CLOCK_FILE = `${stack.scratch}/clock`;
    stack.now = START + 13 * HOUR;
    for (const runner of ["europe-runner", "america-runner"]) stack.sandbox.portal.addRunner(runner);
    const { code, output } = await stack.shell(`git init -q && git add Pulumi.*
      git -c user.name=Test -c user.email=test@example.invalid commit -q --no-gpg-sign -m base
      git update-ref refs/remotes/origin/main HEAD`);
    assert.equal(code, 0, output);
  });
  after(closeStacks);

  it("applies for the first time, from a plan that a Read-only key saved", async () => {
    assert.deepEqual((await passes("apply", "reconcile")).sent, []);
    assert.match(
      (await passes("apply", "plan")).summary,
      /Caution: this changes 3 templates and 3 schedules/,
    );
    await passes("apply", "apply");
    assert.deepEqual(launching(), ["berlin", "chicago", "hamburg"]);
    const { form } = stack.sandbox.portal.templates.find(({ name }) => name.endsWith("berlin"));
    assert.deepEqual(
      [form.op_param_max_scope, form.op_param_blacklist],
      ["10.1.0.0/24,10.1.1.0/24", "10.1.1.32/27"],
    );
  });

  it("applies a new site in a few lines, and writes nothing for the others", async () => {
    edit("sites.csv", /$/, "munich,10.1.9.0/24,europe-runner,Europe/Berlin,Workplace team\n");
    await passes("apply", "plan");
    const { output, sent } = await passes("apply", "apply");
    assert.equal(
      output,
      'created OpTemplate "munich"\ncreated Schedule "munich"\nApplied 2 changes to pentests/prod.\n',
    );
    assert.deepEqual(
      sent.filter(({ variables }) => !JSON.stringify(variables).includes("munich")),
      [],
    );
  });

  it("comments on loosened guardrails, and passes that danger only on the label of another approver", async () => {
    const project = stack.read("Pulumi.yaml");
    edit("Pulumi.yaml", "maxRisk: moderate", "maxRisk: high");
    const { failedSteps, sent } = await pullRequest({ "github.event.sender.login": "author" });
    assert.deepEqual([failedSteps.map((name) => name.split(",")[0]), sent], [["Fail on danger"], []]);
    assert.match(stack.read("posted.md"), /^### 🛑 Danger[\s\S]*The guardrail maxRisk is loosened/);
    assert.deepEqual((await pullRequest({ "github.event.sender.login": "approver" })).failedSteps, []);
    assert.match(stack.read("gh.log"), /^.*POST .*issues\/12\/comments.*\n.*PATCH .*issues\/comments\/7/);
    stack.write("Pulumi.yaml", project);
  });

  it("passes a night once every site has run, writes nothing, and pings the heartbeat", async () => {
    // Coverage counts a network only if a host in it was reached, and Berlin has two networks.
    stack.sandbox.portal.schedules.find(({ name }) => name.endsWith("berlin")).onLaunch = (op) => {
      op.hosts = ["10.1.0.5", "10.1.1.5"];
    };
    stack.now += 7 * 24 * HOUR;
    const { output, sent } = await passes("nightly", "reconcile");
    assert.deepEqual([output, sent], ["Reconciled 4 schedules of prod: 0 changed.\n", []]);
    stack.writeTool("curl", '#!/bin/sh\necho "$@" > pinged.txt');
    const { summary } = await passes("nightly", "check", {
      "secrets.HEARTBEAT_URL": "http://127.0.0.1/beat",
    });
    assert.match(summary, /No drift[\s\S]*pentests-prod-munich/);
    assert.match(stack.read("pinged.txt"), /beat\n$/);
  });

  it("keeps a stop through a night, and ends it after enable", async () => {
    await stack.commandHere(["stop", "--all", "--schedules", "--yes"]);
    assert.deepEqual((await passes("nightly", "reconcile")).sent, []);
    await stack.commandHere(["enable", "--all", "--yes"]);
    assert.deepEqual(launching(), []);
    await passes("nightly", "reconcile");
    assert.deepEqual(launching(), ALL);
  });

  it("suspends every schedule for a hold that is merged beside an Op that is refused", async () => {
    edit(
      "index.ts",
      /$/,
      'new pentest.Op("retest", { opParamMaxScope: ["10.1.0.5"], maximumRunTime: 60 });\n',
    );
    edit("Pulumi.yaml", "# hold:", "hold:");
    const { operations } = await passes("apply", "reconcile");
    assert.deepEqual([launching(), operations.includes("create_op")], [[], false]);
    // No label lets a preview that fails pass.
    const { failedSteps } = await pullRequest({ "github.event.sender.login": "approver" });
    assert.deepEqual(failedSteps, ["Review"]);
    assert.match(stack.read("posted.md"), /The preview failed[\s\S]*retest/);
  });
});
