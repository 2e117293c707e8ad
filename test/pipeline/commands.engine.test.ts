import assert from "node:assert/strict";
import fs from "node:fs";
import { itNeeds } from "../support/engine/cliVersion";
import { closeStacks, Stack } from "../support/engine/stack";
import { installQuickNpx } from "../support/engine/workflow";
import { restore } from "../support/simulator/restore";
import { calls, NIGHTS } from "../support/simulator/schedules";

// One story, in order: each step starts from where the last one left the stack.
describe("review, apply and reconcile on the real engine", () => {
  let stack: Stack;
  let isProbing = false;
  let wasLocked: boolean[];
  const command = (line: string) =>
    stack.recording(() => stack.shell(`npx --no -- pulumi-pentest ${line} --stack dev`));
  const passes = async (line: string) => {
    const result = await command(line);
    assert.equal(result.code, 0, result.output);
    return result;
  };
  const isRefused = async (line: string, cause: RegExp) => {
    const { code, output, sent } = await command(line);
    assert.match(output, cause);
    assert.deepEqual([code, sent], [1, []]);
  };
  const declare = ({ password = "MARKED-one", more = "" } = {}) =>
    stack.program(`
      const parent = new pulumi.ComponentResource("test:index:Site", "site");
      const template = new pentest.OpTemplate("t", {
        opParamMaxScope: ["10.0.0.0/24"], runnerName: "sandbox-runner", passwordsToSpray: ["${password}", "MARKED\\nline"],
      }, { parent });
      new pentest.Schedule("s", { template, ...${JSON.stringify(NIGHTS)} }, { parent });
      ${more}`);
  const launches = () => stack.sandbox.portal.schedules[0].actions.has("run-pentest");
  const locks = () =>
    fs
      .readdirSync(`${stack.scratch}/state/.pulumi/locks`, { recursive: true })
      .filter((file) => String(file).endsWith(".json"));

  before(async () => {
    stack = await Stack.withClock({ onRequest: () => isProbing && wasLocked.push(locks().length > 0) });
    installQuickNpx(stack);
    declare();
    await stack.apply();
  });
  after(closeStacks);
  afterEach(() => assert.doesNotMatch(stack.transcript + JSON.stringify(stack.checkpoint()), /MARKED/));

  it("apply refuses to undo a portal edit that attacked less, unless it is told to", async () => {
    const { portal } = stack.sandbox;
    await passes("review --save-plan early.json");
    portal.editTemplate(portal.templates[1].uuid, { op_param_max_scope: "10.0.0.0/25" });
    await isRefused("apply --plan early.json --undo-portal-edits", /the plan is out of date for .*"t"/);
    await passes("review --save-plan plan.json");
    assert.doesNotMatch(stack.read("plan.json"), /MARKED/);
    await isRefused("apply --plan plan.json", /undoes portal edits that made "t" attack less/);
    const { stdout } = await passes("apply --plan plan.json --undo-portal-edits");
    assert.equal(stdout.match(/^updated OpTemplate "t"$/gm).length, 1);
    assert.equal(portal.templates[1].form.op_param_max_scope, "10.0.0.0/24");
  });

  it("apply sends nothing, and prints no password, if only a secret differs from the plan", async () => {
    declare({ password: "MARKED-two" });
    await passes("review --save-plan plan.json");
    declare({ password: "MARKED-three" });
    await isRefused("apply --plan plan.json", /failed after 0 changes[\s\S]*"t" differs from the plan/);
    declare();
  });

  itNeeds("taints", "apply prints no password for a taint after its plan was saved", async () => {
    await passes("review --save-plan plan.json");
    const { urn } = stack.checkpoint().find(({ type }) => type.endsWith(":OpTemplate"));
    await stack.pulumi("state", "taint", urn, "--yes");
    await isRefused("apply --plan plan.json", /Nothing was applied/);
    await stack.pulumi("state", "untaint", urn, "--yes");
  });

  it("reconcile puts a secret hold in force under the stack's lock, though the program is broken", async () => {
    await passes("review --save-plan before.json");
    stack.program('require("node:fs").writeFileSync("ran.txt", ""); throw new Error("broken");');
    const hold = '{"hold":"MARKED incident"}';
    await stack.pulumi("config", "set", "--secret", "pentest:guardrails", hold);
    const checkout = () =>
      fs
        .readdirSync(stack.folder)
        .filter((file) => file !== "node_modules")
        .map((file) => [file, stack.read(file)]);
    const [files, [template]] = [
      checkout(),
      stack.checkpoint().filter(({ type }) => type.endsWith(":OpTemplate")),
    ];
    [isProbing, wasLocked] = [true, []];
    const { stdout } = await passes("reconcile");
    isProbing = false;
    assert.equal(
      stdout,
      '"s": suspended (the guardrails have a hold)\nReconciled 1 schedule of dev: 1 changed.\n',
    );
    assert.deepEqual([launches(), [...new Set(wasLocked)], locks()], [false, [true], []]);
    assert.deepEqual(checkout(), files);
    assert.equal(
      stack.checkpoint().find(({ urn }) => urn === template.urn).outputs.__heldForm,
      template.outputs.__heldForm,
    );
  });

  it("neither reconcile nor an older plan lifts that hold, and a reviewed apply does", async () => {
    declare();
    stack.configure({ guardrails: { freezes: [{ from: "2026-02-02", to: "2026-02-10", timeZone: "UTC" }] } });
    assert.deepEqual((await passes("reconcile")).sent, []);
    await isRefused("apply --plan before.json", /the plan is out of date for .*"s"/);
    assert.match((await passes("review --save-plan plan.json")).stdout, /Danger/);
    await passes("apply --plan plan.json");
    assert.equal(launches(), true);
  });

  it("apply takes a plan although a schedule's lines had to move past a freeze while it waited", async () => {
    declare({ more: 'new pentest.OpTemplate("new", { opParamMaxScope: ["10.1.0.0/24"] });' });
    await passes("review --save-plan plan.json");
    stack.now = Date.UTC(2026, 1, 11);
    const { stdout } = await passes("apply --plan plan.json");
    assert.match(stdout, /^"s": rewrote its .*\nReconciled .*\ncreated OpTemplate "new"\nApplied 1 change/);
  });

  it("reconcile suspends an orphan, which drift reports until then", async () => {
    const { urn } = stack.checkpoint().find(({ type }) => type.endsWith(":Schedule"));
    await stack.pulumi("state", "delete", urn, "--yes");
    assert.equal((await command("drift --fail-on danger")).code, 2);
    assert.match((await passes("reconcile")).stdout, /"test-dev-s": suspended \(no resource holds it\)/);
    assert.equal(launches(), false);
  });
});

describe("reconcile on state from 0.3.0", () => {
  after(closeStacks);

  it("rewrites only the runs, as an up would, and neither launches nor cancels", async () => {
    const stack = await restore("format-1-0.3.0", { now: () => Date.UTC(2026, 0, 1, 23) });
    const result = await stack.recording(() => stack.command(["reconcile", "--stack", "dev"]));
    assert.deepEqual([result.code, calls(result)], [0, ["write run", "write run"]], result.output);
    assert.deepEqual((await stack.apply()).sent, []);
  });
});
