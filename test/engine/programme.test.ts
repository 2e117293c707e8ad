import assert from "node:assert/strict";
import { parseDocument } from "yaml";
import { closeStacks, Stack } from "../support/stack";
import { runJob } from "../support/workflow";

const [HOUR, DAY] = [3_600_000, 86_400_000];

// One story, in order: each step starts from where the last one left the stack.
describe("examples/programme", function () {
  this.bail(true);
  let stack: Stack;
  /** The sandbox's clock stands still, so that no action fires but when the test lets time pass. */
  let now = Date.now();
  const schedule = (site: string) =>
    stack.sandbox.portal.schedules.find(({ name }) => name === `programme-prod-${site}`);
  const nightly = () =>
    runJob(stack, "nightly.yml", "check", {
      "vars.PENTEST_BASE_URL": stack.sandbox.baseUrl,
      "secrets.PENTEST_READ_ONLY_KEY": stack.sandbox.readOnlyKey,
    });
  const setRule = (path: (string | number)[], value: string) => {
    const config = parseDocument(stack.read("Pulumi.prod.yaml"));
    config.setIn(["config", "pentest:guardrails", ...path], value);
    stack.write("Pulumi.prod.yaml", String(config));
  };
  before(async () => {
    stack = await Stack.example("programme", { now: () => now, runMs: 9 * HOUR }, "prod");
    // The freeze is two months off, whenever this runs.
    for (const [end, days] of Object.entries({ from: 60, to: 75 }))
      setRule(["freezes", 0, end], new Date(now + days * DAY).toISOString().slice(0, 10));
  });
  after(closeStacks);

  it("is reviewed as a caution, and applied from a saved plan", async () => {
    const { json } = await stack.preview(
      "--show-sames",
      "--show-replacement-steps",
      "--save-plan",
      "plan.json",
    );
    stack.write("preview.json", json);
    const { code, stdout } = await stack.command([
      "review",
      "preview.json",
      "--fail-on",
      "danger",
      "--strict",
    ]);
    assert.equal(code, 0, stdout);
    assert.match(stdout, /Caution: this changes 2 templates and 2 schedules/);
    assert.match(stdout, /runs fall in the freeze/);
    await stack.up("--plan", "plan.json");
    assert.deepEqual(
      ["berlin", "chicago"].map((site) =>
        Array.from(schedule(site).actions, ([action, { cron }]) => `${action} ${cron}`),
      ),
      [
        ["pause-pentest 0 3 * * *", "resume-pentest 0 21 * * 1-4", "run-pentest 0 21 * * 1"],
        ["pause-pentest 0 1 * * *", "resume-pentest 0 14 * * 6", "run-pentest 0 14 * * 6"],
      ],
    );
  });

  it("fails its nightly job until the schedules have tested every network", async () => {
    const first = await nightly();
    assert.deepEqual(
      [first.failedStep, first.code],
      ["Check that every network was tested", 2],
      first.output,
    );
    now += 10 * DAY;
    const second = await nightly();
    assert.equal(second.code, 0, second.output);
    assert.match(second.summary, /✅ No drift/);
    assert.match(second.output, /3 networks were wholly in a pentest's scope/);
  });

  it("pins a change to a template in the same up, also from a saved plan", async () => {
    stack.write("inventory.csv", `${stack.read("inventory.csv")}10.2.4.0/24,Chicago,Lab\n`);
    await stack.preview("--refresh", "--save-plan", "plan.json");
    const { operations } = await stack.apply("--refresh", "--plan", "plan.json");
    assert.deepEqual(operations, ["update_op_template", "create_scheduled_action"]);
    const { params } = schedule("chicago").actions.get("run-pentest");
    assert.equal(params.schedule_op_form.op_param_max_scope, "10.2.0.0/23,10.2.4.0/24");
  });

  it("takes an emergency exclusion from the portal, and leaves an emergency stop alone", async () => {
    const { portal } = stack.sandbox;
    for (const op of portal.liveOps) op.finish();
    const berlin = portal.templates.find(({ name }) => name.endsWith("berlin"));
    portal.editTemplate(berlin.uuid, { op_param_blacklist: "10.1.1.7", feature_flags: { bluekeep: true } });
    schedule("chicago").enabled = false;
    const { operations, output } = await stack.up("--refresh");
    assert.deepEqual(operations, ["create_scheduled_action"]);
    const form = schedule("berlin").actions.get("run-pentest").params.schedule_op_form;
    assert.deepEqual(
      [form.op_param_blacklist, form.feature_flags.find(({ name }) => name === "bluekeep").value],
      ["10.1.1.7", false],
    );
    assert.match(output, /"chicago": It was disabled outside the code/);
  });

  it("is disabled by a hold, and deleted under one", async () => {
    setRule(["hold"], "INC-123");
    const { operations, output } = await stack.apply();
    assert.deepEqual(operations, ["disable_schedule"]);
    assert.match(output, /"berlin": It is disabled\. .*INC-123/);
    await stack.destroy();
    assert.deepEqual(
      stack.sandbox.portal.schedules.map(({ actions }) => actions.size),
      [0, 0],
    );
  });
});
