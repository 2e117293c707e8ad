import assert from "node:assert/strict";
import { itNeeds } from "../support/cliVersion";
import { closeStacks, Stack } from "../support/stack";
import { runJob } from "../support/workflow";

// One story, in order: each step starts from where the last one left the stack.
describe("examples/pull-request, through its workflows", () => {
  let stack: Stack;
  let program: string;
  const job = (file: string, name: string, context = {}) =>
    stack.recording(() =>
      runJob(stack, file, name, {
        "vars.PENTEST_BASE_URL": stack.sandbox.baseUrl,
        "secrets.PENTEST_API_KEY": stack.sandbox.apiKey,
        "secrets.PENTEST_READ_ONLY_KEY": stack.sandbox.readOnlyKey,
        "github.repository": "acme/pentests",
        "github.event.pull_request.number": "12",
        "github.event.pull_request.user.login": "author",
        "vars.DANGER_APPROVERS": "author, approver",
        ...context,
      }),
    );
  const labelledBy = (login: string) => ({
    "github.event.label.name": "danger-accepted",
    "github.event.sender.login": login,
  });
  before(async () => {
    stack = await Stack.example("pull-request", {}, "prod");
    program = stack.read("index.ts");
    const commit = "git -c user.name=Test -c user.email=test@example.invalid -c commit.gpgsign=false commit";
    await stack.shell(
      `git init && git add Pulumi.yaml Pulumi.prod.yaml && ${commit} -m base && ${commit} --allow-empty -m merge`,
    );
  });
  after(closeStacks);

  it("saves a plan with a Read-only key, and applies it", async () => {
    const plan = await job("apply.yml", "plan");
    assert.match(plan.summary, /Caution: this launches 1 pentest and changes 1 template/, plan.output);
    const { code, operations, output } = await job("apply.yml", "apply");
    assert.deepEqual([code, operations], [0, ["save_op_template", "create_op"]], output);
    await stack.assertSettled();
  });

  it("comments on a pull request, and fails on danger", async () => {
    stack.write("index.ts", program.replace("10.0.0.0/24", "10.0.0.0/16").replace("2026-Q4", "2027-Q1"));
    const { failedStep, code, sent } = await job("review.yml", "review", labelledBy("author"));
    assert.deepEqual([failedStep, code, sent], ["Fail on danger", 2, []]);
    assert.match(
      stack.read("posted.md"),
      /^### 🛑 Danger: this launches 1 pentest, cancels 1 pentest and changes 1 template in `pull-request\/prod`\n/,
    );
    assert.match(stack.read("posted.md"), /Reaches 65,024 more addresses/);
  });

  it("calls loosened guardrails danger, and passes that on an approver's label", async () => {
    const config = stack.read("Pulumi.prod.yaml");
    stack.write("Pulumi.prod.yaml", config.replace(/ +maxRunTime: 480\n/, ""));
    const { code, output } = await job("review.yml", "review", labelledBy("approver"));
    assert.equal(code, 0, output);
    assert.match(stack.read("posted.md"), /🛑 The guardrail maxRunTime is removed/);
    stack.write("Pulumi.prod.yaml", config);
  });

  const assertViolatesPlan = async () => {
    const { code, output, sent } = await job("apply.yml", "apply");
    assert.match(output, /violates plan/);
    assert.doesNotMatch(output, /Marked/);
    assert.deepEqual([code === 0, sent], [false, []]);
  };

  it("sends nothing, and prints no password, for a program that changed after its plan was saved", async () => {
    const passwords = 'passwordsToSpray: ["Marked-one", "Marked\\nMarked-two"],';
    stack.write("index.ts", stack.read("index.ts").replace("maximumRunTime", `${passwords} maximumRunTime`));
    assert.equal((await job("apply.yml", "plan")).code, 0);
    stack.write("index.ts", stack.read("index.ts").replace("Marked-one", "Marked-other"));
    await assertViolatesPlan();
  });

  it("applies a plan that updates a template and replaces its op", async () => {
    stack.write("index.ts", stack.read("index.ts").replace("Marked-other", "Marked-one"));
    const { operations, output } = await job("apply.yml", "apply");
    assert.deepEqual(operations, ["update_op_template", "cancel_op", "create_op"], output);
  });

  itNeeds("taints", "prints no password for a taint after its plan was saved", async () => {
    assert.equal((await job("apply.yml", "plan")).code, 0);
    const { urn } = (await stack.resources()).find(({ type }) => type.endsWith(":OpTemplate"));
    await stack.pulumi("state", "taint", urn, "--yes");
    await assertViolatesPlan().finally(() => stack.pulumi("state", "untaint", urn, "--yes"));
  });

  it("applies a merged change from the run inside the window", async () => {
    stack.write("index.ts", stack.read("index.ts").replace("maximumRunTime: 240", "maximumRunTime: 200"));
    const { operations, output, summary } = await job("apply-in-window.yml", "apply");
    assert.deepEqual(operations, ["update_op_template"], output);
    assert.match(summary, /No drift[\s\S]*Run time: at most 200 minutes/);
  });

  it("reports a template widened in the portal", async () => {
    stack.sandbox.portal.editTemplate(stack.sandbox.portal.templates[1].uuid, { op_param_blacklist: null });
    const { code, summary } = await job("drift.yml", "drift");
    assert.deepEqual([code, (await job("apply-in-window.yml", "apply")).code], [2, 2]);
    assert.match(summary, /🛑 An exclusion is gone: `10\.0\.9\.0\/28`/);
  });

  it("cannot launch that template past the guardrails", async () => {
    stack.write("index.ts", stack.read("index.ts").replace("2027-Q1", "2027-Q2"));
    const { output, sent } = await stack.upFails();
    assert.match(output, /10\.0\.9\.0\/28 \(16 addresses\) is within reach, against the guardrail neverScan/);
    assert.deepEqual(sent, []);
  });

  it("replaces its comment when the preview fails", async () => {
    stack.write("index.ts", program.replace("10.0.0.0/24", "11.0.0.0/24"));
    const { failedStep, output } = await job("review.yml", "review");
    assert.equal(failedStep, "Preview and review");
    assert.match(
      output,
      /The preview failed[\s\S]*11\.0\.0\.0\/24 \(256 addresses\) is outside the guardrail allowedScope/,
    );
    assert.match(stack.read("posted.md"), /The preview failed[\s\S]*is outside the guardrail allowedScope/);
    assert.match(
      stack.read("gh.log"),
      /^.*POST repos\/acme\/pentests\/issues\/12\/comments.*\n.*PATCH repos\/acme\/pentests\/issues\/comments\/7/,
    );
  });
});
