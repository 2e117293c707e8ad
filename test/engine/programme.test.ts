import assert from "node:assert/strict";
import { parseDocument } from "yaml";
import { closeStacks, Stack } from "../support/stack";
import { runJob } from "../support/workflow";

const [HOUR, DAY] = [3_600_000, 86_400_000];

// One story, in order: each step starts from where the last one left the stack.
describe("examples/programme", () => {
  let stack: Stack;
  const today = Date.now();
  /** The sandbox's clock stands still, so that no action fires but when the test lets time pass. */
  let now = today - 15 * DAY;
  const schedule = (site: string) =>
    stack.sandbox.portal.schedules.find(({ name }) => name === `programme-prod-${site}`);
  const lines = (site: string) =>
    Array.from(schedule(site).actions, ([action, { cron }]) => `${action} ${cron}`);
  const nightly = (job: string) =>
    runJob(stack, "nightly.yml", job, {
      "vars.PENTEST_BASE_URL": stack.sandbox.baseUrl,
      "secrets.PENTEST_READ_ONLY_KEY": stack.sandbox.readOnlyKey,
      "secrets.PENTEST_API_KEY": stack.sandbox.apiKey,
    });
  /** Makes a freeze begin that many days from today, whenever this runs. */
  const moveFreeze = (at: number, days: number) => {
    const config = parseDocument(stack.read("Pulumi.prod.yaml"));
    for (const [end, day] of Object.entries({ from: days, to: days + 10 })) {
      const date = new Date(today + day * DAY).toISOString().slice(0, 10);
      config.setIn(["config", "pentest:guardrails", "freezes", at, end], date);
    }
    stack.write("Pulumi.prod.yaml", String(config));
  };
  const commit = async () => {
    await stack.run("git", ["add", "--all"]);
    await stack.run("git", [
      "-c",
      "user.name=Test",
      "-c",
      "user.email=test@example.com",
      "commit",
      "--no-gpg-sign",
      "-m",
      "Change",
    ]);
  };
  before(async () => {
    stack = await Stack.example("programme", { now: () => now, runMs: 9 * HOUR }, "prod");
    for (const site of ["berlin", "chicago"]) stack.sandbox.portal.addRunner(`${site}-runner`);
    for (const at of [0, 1]) moveFreeze(at, 60);
    stack.write(".gitignore", "node_modules\n*.json\n!package.json\n!tsconfig.json\nsummary.md\n");
    await stack.run("git", ["init", "--quiet"]);
    await commit();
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
    await stack.apply("--plan", "plan.json");
    assert.deepEqual(["berlin", "chicago"].map(lines), [
      ["pause-pentest 0 3-20 * * *", "resume-pentest 0 21 * * 1-4", "run-pentest 0 21 * * 1"],
      ["pause-pentest 0 1-13 * * *", "resume-pentest 0 14 * * 6", "run-pentest 0 14 * * 6"],
    ]);
  });

  it("passes its nightly check once the schedules have tested every network", async () => {
    now = Date.now();
    const { code, output, summary } = await nightly("check");
    assert.equal(code, 0, output + summary);
    assert.match(summary, /✅ No drift[\s\S]*programme-prod-berlin/);
    assert.match(output, /3 networks were wholly in a pentest's scope/);
  });

  it("pins a change to a template in the same up, also from a saved plan", async () => {
    stack.write("inventory.csv", `${stack.read("inventory.csv")}10.2.4.0/24,Chicago,Lab\n`);
    await stack.preview("--refresh", "--save-plan", "plan.json");
    const { operations } = await stack.apply("--refresh", "--plan", "plan.json");
    assert.deepEqual(operations, ["update_op_template", "create_scheduled_action"]);
    const { params } = schedule("chicago").actions.get("run-pentest");
    assert.equal(params.schedule_op_form.op_param_max_scope, "10.2.0.0/23,10.2.4.0/24");
  });

  it("suspends one site for its freeze at night, although the other fails, and applies nothing newer", async () => {
    // The freeze is applied, but by a run that does not reach the schedules.
    moveFreeze(1, 1);
    await commit();
    await stack.apply("--target", "**:OpTemplate::**");
    const berlin = lines("berlin");
    stack.write("index.ts", stack.read("index.ts").replace('startOn: "Mon"', 'startOn: "Tue"'));
    moveFreeze(1, 60);
    await commit();
    const { portal } = stack.sandbox;
    portal.deleteTemplate(portal.templates.find(({ name }) => name.endsWith("berlin")).uuid);

    const { failedStep, output } = await nightly("freezes");
    assert.equal(failedStep, "Apply the schedules", output);
    assert.match(output, /"chicago": It is suspended for the freeze/);
    assert.match(stack.read("index.ts"), /startOn: "Mon"/);
    assert.deepEqual([lines("berlin"), lines("chicago")], [berlin, ["pause-pentest 0 0 1 1 *"]]);
  });
});
