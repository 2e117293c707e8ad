import assert from "node:assert/strict";
import { op, SCOPE, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";
import { World } from "../support/simulator/world";

describe("stop", () => {
  it("cancels one op and waits until the service confirms, and is safe to repeat", async () => {
    const world = new World({ cancelMs: 8000 });
    const [target, bystander] = [world.portal.addOp(), world.portal.addOp()];
    assert.match((await world.command(["stop", target.id])).stdout, /has stopped/);
    assert.deepEqual(world.portal.liveOps, [bystander]);
    assert.match((await world.command(["stop", target.id])).stdout, /had already stopped/);
    assert.equal(world.count("cancel_op"), 1);
  });

  it("stops nothing without an id, or without both --all and --yes", async () => {
    const world = new World();
    const { id } = world.portal.addOp();
    for (const args of [[], ["--yes"], ["--all"], [id, "--all", "--yes"], [uuid(1)], [""]])
      assert.equal((await world.command(["stop", ...args])).code, 1, args.join(" "));
    assert.deepEqual(world.sandbox.mutations, []);
  });

  it("reaches every live op across pages, and one that starts meanwhile; a later up launches nothing", async () => {
    const sim: Simulator = new Simulator({
      cancelMs: 2000,
      onRequest: ({ operation }) =>
        operation === "cancel_op" && sim.portal.ops.length === 231 && sim.portal.addOp(),
    });
    await sim.up([op(SCOPE)]);
    for (let count = 0; count < 230; count++) sim.portal.addOp();
    sim.portal.ops[5].state = "warming_up";
    const { code, stdout } = await sim.command(["stop", "--all", "--yes"]);
    assert.deepEqual(
      [code, stdout.trimEnd().split("\n").at(-1), sim.portal.liveOps],
      [0, `${sim.sandbox.baseUrl} ("Sandbox Inc."): Stopped 232 pentests. None is live.`, []],
    );
    assert.deepEqual((await sim.up([op(SCOPE)])).sent, []);
    await sim.refresh();
    assert.deepEqual((await sim.up([op(SCOPE)])).sent, []);
  });

  it("goes on past one that fails, and then exits with 1 and its id", async () => {
    const world = new World({ faults: [{ operation: "cancel_op", reply: "forbidden", skip: 1 }] });
    for (let count = 0; count < 4; count++) world.portal.addOp();
    const { code, stderr } = await world.command(["stop", "--all", "--yes"]);
    assert.deepEqual([code, world.portal.liveOps.length], [1, 1]);
    assert.match(stderr, new RegExp(`1 pentest is still live.*\n  ${world.portal.liveOps[0].id}`));
  });

  it("exits with 1 where nothing can cancel", async () => {
    const world = new World({ dialect: "spec" });
    world.portal.addOp();
    const { code, stderr } = await world.command(["stop", "--all", "--yes"]);
    assert.equal(code, 1);
    assert.match(stderr, /Stop it in the portal/);
  });
});

describe("resume", () => {
  const CODES = { paused: 0, user_paused: 0, running: 0, installation_needed: 1, done: 1 };
  for (const [state, code] of Object.entries(CODES)) {
    it(`exits with ${code} for an op that is ${state}`, async () => {
      const world = new World();
      const pentest = Object.assign(world.portal.addOp(), { state });
      assert.equal((await world.command(["resume", pentest.id])).code, code);
      assert.deepEqual(
        [pentest.state, world.count("resume_op")],
        [code === 0 ? "running" : state, state.endsWith("paused") ? 1 : 0],
      );
    });
  }
});
