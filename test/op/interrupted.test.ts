import assert from "node:assert/strict";
import { op, SCOPE, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("pausing and deleting", () => {
  const paused = { opType: "ExternalAttack", assetGroupUuid: uuid(1), startPaused: true };

  for (const startPaused of [false, undefined]) {
    it(`resumes in place when startPaused becomes ${startPaused}`, async () => {
      const sim = new Simulator();
      await sim.up([op(paused)]);
      const { changes, operations } = await sim.up([op({ ...paused, startPaused })]);
      assert.deepEqual(
        [changes, operations, sim.portal.ops[0].state],
        [["update o"], ["resume_op"], "running"],
      );
    });
  }

  it("waits until a cancelled op has stopped, but not for ever", async () => {
    const sim = new Simulator({ cancelMs: 400_000 });
    await sim.up([op(SCOPE)]);
    await sim.fails([], /was cancelled but had not stopped after 300 s/);
    assert.equal(sim.state.size, 1);
    await sim.up([]);
    assert.deepEqual([sim.portal.liveOps.length, sim.portal.ops.length], [0, 1]);
  });

  it("cancels an op in a state that it does not know, and not one that has finished", async () => {
    const sim = new Simulator();
    await sim.up([op(SCOPE, "odd"), op(SCOPE, "done")]);
    sim.portal.ops[0].state = "warming_up";
    sim.portal.ops[1].finish();
    assert.deepEqual(
      (await sim.up([])).sent.map(({ variables }) => variables.op_id),
      [sim.portal.ops[0].id],
    );
  });

  it("fails with the id where nothing can cancel, unless retainOnDelete is set", async () => {
    const sim = new Simulator({ dialect: "spec" });
    await sim.up([op(SCOPE)]);
    await sim.fails(
      [],
      new RegExp(
        `cancel the live pentest ${sim.portal.ops[0].id}\\. Stop it in the portal, or set retainOnDelete`,
      ),
    );
    await sim.up([op(SCOPE, "o", { retainOnDelete: true })]);
    await sim.up([]);
    assert.equal(sim.portal.liveOps.length, 1);
  });

  it("does not take another company's 403 for a forgotten op", async () => {
    const sim = new Simulator();
    await sim.up([op(SCOPE)]);
    sim.env.PENTEST_API_KEY = sim.portal.addKey("User", "Other Ltd.");
    await sim.fails([], /so it stays in state/);
  });
});

describe("one declaration never has two live pentests", () => {
  for (const reply of [
    "reset",
    "hang",
    "html-200",
    "html-504",
    "error-500",
    "redirect",
    "garbled",
    "data-with-errors",
  ] as const) {
    it(`finds the op after ${reply}, even in a list that lags`, async () => {
      const sim = new Simulator({
        faults: [{ operation: "create_op", reply, takesEffect: true }],
        quirks: { listLagMs: 20_000, searchFindsNothing: true },
      });
      assert.deepEqual((await sim.up([op(SCOPE)])).operations, ["create_op"]);
      assert.equal(sim.outputs("o").opId, sim.portal.ops[0].id);
      assert.ok(sim.outputs("o").agentScriptUrl.endsWith(sim.portal.ops[0].scriptToken));
    });
  }

  it("gives up looking after a bounded time, and running again is safe", async () => {
    const sim = new Simulator({
      faults: [{ operation: "create_op", reply: "reset", takesEffect: true }],
      quirks: { listLagMs: 60_000 },
    });
    await sim.fails([op(SCOPE)], /It was not sent again.*within 30 s\. Running again is safe/);
    sim.now += 60_000;
    assert.deepEqual((await sim.up([op(SCOPE)])).sent, []);
  });

  it("sends a rate-limited launch again, after a look", async () => {
    const sim = new Simulator({ faults: [{ operation: "create_op", reply: "rate-limit" }] });
    const { requests } = await sim.up([op(SCOPE)]);
    const calls = requests
      .map(({ operation }) => operation)
      .filter((name) => /create_op|pentests_page/.test(name));
    assert.deepEqual(calls, ["pentests_page", "pentests_page", "create_op", "pentests_page", "create_op"]);
    assert.equal(sim.portal.ops.length, 1);
  });

  it("says that nothing was launched if the limit never lifts, or if there is no tag to look for", async () => {
    const sim = new Simulator({
      faults: [{ operation: "create_op", reply: "rate-limit", times: Number.POSITIVE_INFINITY }],
    });
    const untagged = await sim.fails([op({ ...SCOPE, launchTag: false })], /^Nothing was launched/);
    assert.deepEqual(untagged.operations, ["create_op"]);
    await sim.fails([op(SCOPE)], /^Nothing was launched/);
  });

  it("does not launch if it cannot look, even if only page 2 fails", async () => {
    const sim = new Simulator({ faults: [{ operation: "pentests_page", reply: "forbidden", skip: 1 }] });
    for (let count = 0; count < 150; count++) sim.portal.addOp();
    assert.deepEqual(
      (await sim.fails([op(SCOPE)], /Nothing was launched, as the live pentests could not be checked/)).sent,
      [],
    );
  });

  it("finds an op that slips between two pages while they are read", async () => {
    const slip = ({ variables }) =>
      Object(variables.page_input).page_num === 2 &&
      sim.portal.ops.length === 101 &&
      sim.portal.liveOps.length === 101 &&
      sim.portal.ops[50].finish();
    const sim: Simulator = new Simulator({ onRequest: slip });
    await sim.run([op(SCOPE)], { crashAt: "o" });
    for (let count = 0; count < 100; count++) sim.portal.addOp();
    assert.deepEqual((await sim.up([op(SCOPE)])).sent, []);
  });

  it("refuses to launch beside one that retainOnDelete kept", async () => {
    const sim = new Simulator();
    await sim.up([op({ ...SCOPE, triggers: [1] }, "o", { retainOnDelete: true })]);
    await sim.fails(
      [op({ ...SCOPE, triggers: [2] }, "o", { retainOnDelete: true })],
      new RegExp(`pulumi-pentest stop ${sim.portal.ops[0].id}`),
    );
    assert.equal(sim.portal.ops.length, 1);
  });

  it("sends the exact name with launchTag: false, and then refuses to launch beside a pentest of that name", async () => {
    const sim = new Simulator({ faults: [{ operation: "create_op", reply: "reset", takesEffect: true }] });
    const { forms } = await sim.fails(
      [op({ ...SCOPE, launchTag: false })],
      /it cannot be looked for\. Check the portal/,
    );
    assert.deepEqual(
      forms.map(({ op_name }) => op_name),
      ["o"],
    );
    await sim.fails(
      [op({ ...SCOPE, launchTag: false })],
      /has the same name and may attack the same targets/,
    );
    await sim.up([op({ opParamMaxScope: "10.9.0.0/24", launchTag: false })]);
    assert.equal(sim.portal.ops.length, 2);
  });
});
