// "An unexpected error occurred. We are investigating." comes under HTTP 200 and without a code.
import assert from "node:assert/strict";
import { op, SCOPE } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("an error that the service does not explain", () => {
  it("does not keep stop from cancelling", async () => {
    const sim = new Simulator();
    sim.portal.addPracticeOps(1);
    sim.sandbox.addFault({ reply: "crash", operation: "cancel_op", times: 8 });
    assert.equal((await sim.command(["stop", "--all", "--yes"])).code, 0);
    assert.deepEqual(sim.portal.liveOps, []);
  });

  it("does not end a wait", async () => {
    const sim = new Simulator();
    const pentest = sim.portal.addOp({ op_param_max_scope: "10.0.0.0/24" });
    pentest.finish();
    sim.sandbox.addFault({ reply: "crash", operation: "pentest", times: 8 });
    assert.equal((await sim.command(["wait", pentest.id])).code, 0);
  });

  it("fails an export, which would otherwise leave templates out", async () => {
    const sim = new Simulator();
    sim.portal.addTemplate("By hand", { op_param_max_scope: "10.0.0.0/24" });
    sim.sandbox.addFault({ reply: "crash", operation: "op_templates", times: 2 });
    assert.match((await sim.command(["export"])).stdout, /By hand/);
    sim.sandbox.addFault({ reply: "crash", operation: "op_templates", times: Number.POSITIVE_INFINITY });
    const { code, stdout } = await sim.command(["export"]);
    assert.deepEqual([code, stdout], [1, ""]);
  });

  it("leaves a launch unclear, so that it is looked for and not sent again", async () => {
    const sim = new Simulator();
    sim.sandbox.addFault({ reply: "crash", operation: "create_op", takesEffect: true });
    assert.deepEqual((await sim.up([op(SCOPE)])).operations, ["create_op"]);
    assert.equal(sim.outputs("o").opId, sim.portal.ops[0].id);
  });
});
