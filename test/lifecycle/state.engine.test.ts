import assert from "node:assert/strict";
import { closeStacks } from "../support/engine/stack";
import { restore } from "../support/simulator/restore";
import { calls } from "../support/simulator/schedules";

describe("state of format 1", () => {
  afterEach(closeStacks);

  it("previews clean, refreshes and destroys", async () => {
    const stack = await restore("format-1");
    assert.deepEqual((await stack.preview()).changes, []);
    await stack.refresh();
    assert.deepEqual((await stack.preview()).changes, []);
    assert.equal((await stack.resources()).length, 5);
    await stack.destroy();
    assert.deepEqual(
      stack.sandbox.mutations.map(({ operation }) => operation),
      Array(3).fill("cancel_op"),
    );
    assert.deepEqual(stack.sandbox.portal.liveOps, []);
  });

  it("has its secrets sealed and its triggers mended by one up, which sends nothing", async () => {
    const stack = await restore("format-1-unsealed");
    const secrets = /10\.77\.|10\.88\.|127\.0\.0\.1/;
    const inClear = async () =>
      (await stack.resources()).filter(({ inputs, outputs }) => {
        const hasPlainUrl = !outputs.declaredAs.endsWith("secret-url");
        return secrets.test(
          JSON.stringify([inputs, outputs], (key, value) =>
            key === "connection" && hasPlainUrl ? undefined : value,
          ),
        );
      });
    assert.equal((await inClear()).length, 4);
    const { sent, output } = await stack.up();
    assert.deepEqual([sent, await inClear()], [[], []]);
    assert.match(output, /"triggers": State has \{\} for a Set/);
  });

  it("with schedules has only lines rewritten, and destroys all but the one that is stopped", async () => {
    const stack = await restore("format-1-schedule", { now: () => Date.UTC(2026, 0, 1) });
    assert.deepEqual(calls(await stack.up()).sort(), ["write pause", "write run", "write run"]);
    await stack.destroy();
    assert.deepEqual(
      stack.sandbox.portal.schedules.map(({ enabled, actions }) => enabled && actions.size),
      [false, 0, 0],
    );
  });

  it("from 0.3.0, with live scheduled pentests and a killed launch, has only its runs rewritten", async () => {
    const stack = await restore("format-1-0.3.0", { now: () => Date.UTC(2026, 0, 1, 23) });
    const { portal } = stack.sandbox;
    assert.deepEqual(calls(await stack.up()), ["write run", "write run"]);
    assert.deepEqual([portal.ops.length, portal.liveOps.length], [4, 4]);
    const passwordsOf = (name: string) =>
      portal.schedules.find((schedule) => schedule.name === name).actions.get("run-pentest").params
        .schedule_op_form.passwords_to_spray;
    assert.deepEqual([passwordsOf("Nights"), passwordsOf("test-dev-sprays")], [[], undefined]);
    // The pentests under the old tags are still linked to their schedules.
    await stack.destroy();
    assert.deepEqual(portal.liveOps, []);
  });

  it("finds the launches of a run that was killed, and launches nothing", async () => {
    const stack = await restore("format-1-interrupted");
    assert.deepEqual((await stack.up()).sent, []);
    const ops = (await stack.resources()).filter(({ type }) => type.endsWith(":Op"));
    assert.deepEqual(ops.map(({ id }) => id).sort(), stack.sandbox.portal.liveOps.map(({ id }) => id).sort());
    assert.equal(ops.length, 3);
  });
});
