// What only the real engine can show of schedules. The other files here have each case in full.
import assert from "node:assert/strict";
import path from "node:path";
import { itNeeds } from "../support/engine/cliVersion";
import { closeStacks, Stack } from "../support/engine/stack";
import { component } from "../support/simulator/declarations";
import { restore } from "../support/simulator/restore";
import { calls, HOUR, NAME, programme, STOP_ALL } from "../support/simulator/schedules";

describe("a schedule, on the real engine", () => {
  afterEach(closeStacks);

  it("from the last release is never enabled by itself, whoever or whatever disabled it", async () => {
    const stack = await restore("format-1-disabled", {
      now: () => Date.UTC(2026, 0, 1),
      quirks: { writesEnable: true },
    });
    const { schedules } = stack.sandbox.portal;
    const launching = () =>
      schedules
        .filter(({ enabled, actions }) => enabled && actions.has("run-pentest"))
        .map(({ name }) => name);
    const first = await stack.apply("--refresh");
    assert.deepEqual([calls(first), launching()], [["write pause", "write run"], ["test-dev-enabled"]]);
    assert.match(first.output, /It is stopped.*pulumi-pentest enable[\s\S]*share the schedule-stopped/);
    assert.equal((await stack.command(["enable", "test-dev-held", "test-dev-off"])).code, 0);
    await stack.apply("--refresh");
    assert.deepEqual(launching(), ["test-dev-enabled", "test-dev-held"]);
  });

  it("from the last release gets lines that skip its freezes, and its live pentest is left as it is", async () => {
    const now = Date.UTC(2026, 0, 1, 23, 10);
    const stack = await restore("format-1-freezes", { now: () => now });
    stack.env.TEST_CLOCK_FILE = path.join(stack.scratch, "clock");
    stack.now = now;
    const { ops, schedules } = stack.sandbox.portal;
    ops.find(({ name }) => name.startsWith("frozen")).pause();
    const before = ops.map(({ state }) => state);
    const { operations } = await stack.up();
    assert.deepEqual([...new Set(operations)], ["create_scheduled_action"]);
    assert.deepEqual(
      [ops.map(({ state }) => state), before.toSorted()],
      [before, ["running", "running", "user_paused"]],
    );
    const linesOf = ({ name, actions }) => [
      name,
      ["run", "pause"].map((kind) => actions.get(`${kind}-pentest`).cron),
    ];
    assert.deepEqual(Object.fromEntries(schedules.map(linesOf)), {
      "test-dev-nights": ["0 22 * 1,3-12 4", "0 5-21 * * *"],
      "test-dev-days": ["0 0 * 1,3-12 4", "0 * * * 6,0-3"],
      "test-dev-frozen": ["0 22 * 3-12 4", "0 5-21 * * *"],
    });
  });

  it("applies a plan that was saved the day before, although its lines have moved on since", async () => {
    const stack = await Stack.withClock();
    stack.env.PULUMI_EXPERIMENTAL = "true";
    stack.configure({ guardrails: { freezes: [{ from: "2026-01-20", to: "2026-01-25", timeZone: "UTC" }] } });
    stack.declare(programme());
    await stack.pulumi("preview", "--save-plan", "plan.json");
    stack.now += 24 * HOUR;
    await stack.apply("--plan", "plan.json");
    assert.equal(stack.sandbox.portal.schedules[0].actions.get("run-pentest").cron, "0 22 8,15,29 1 *");
  });

  it("stays stopped through --replace", async () => {
    const stack = await Stack.withClock({ quirks: { writesEnable: true } });
    stack.declare(programme());
    await stack.apply();
    stack.now += 23 * HOUR;
    assert.equal((await stack.commandHere(STOP_ALL)).code, 0);
    const { code, sent, output } = await stack.tryUp({ replace: ["s"] });
    assert.deepEqual([code, sent, stack.sandbox.portal.schedules[0].enabled], [0, [], false], output);
  });

  itNeeds(
    "inherited retainOnDelete",
    "gets no other name while its component retains the old one",
    async () => {
      const stack = await Stack.withClock();
      const parent = component("site", { retainOnDelete: true });
      const named = (scheduleName: string) =>
        stack.declare([parent, ...programme({}, { scheduleName }, { parent })]);
      named(NAME);
      await stack.apply();
      named("next");
      const { sent, output } = await stack.upFails();
      assert.deepEqual(sent, []);
      assert.match(output, /retainOnDelete would keep the schedule "test-dev-s" launching/);
    },
  );
});
