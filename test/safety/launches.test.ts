// A stopped launch stays stopped, a renamed one is found, and one that must wait is judged from when it starts.
import assert from "node:assert/strict";
import { DAY } from "../../provider/model/calendar";
import { component, op, TRANSFORMS, uuid } from "../support/simulator/declarations";
import { CRASHED } from "../support/simulator/engineModel";
import { review } from "../support/simulator/review";
import { HOUR, pass, programme, SITE, withRunner } from "../support/simulator/schedules";

const STOP = ["stop", "--all", "--yes"];
const WAS_STOPPED = /had the same inputs, and was stopped in the last seven days.*change its triggers/;

describe("a launch that was killed and then stopped", () => {
  async function killedAndStopped(options = {}, args: object = SITE) {
    const sim = withRunner(options);
    const killAt = ({ operation }) => operation === "create_op";
    assert.equal((await sim.run([op(args)], { killAt })).error, CRASHED);
    assert.equal((await sim.command(STOP)).code, 0);
    return sim;
  }

  for (const [what, options, wait] of [
    ["while its results are processed", { processingMs: HOUR }, 0],
    ["once it has ended", {}, 6 * DAY],
    ["where the service calls it canceled", { quirks: { cancelledState: "canceled" } }, HOUR],
  ] as const) {
    it(`is not launched again ${what}, as review says`, async () => {
      const sim = await killedAndStopped(options);
      sim.now += wait;
      assert.match((await review(sim, [op(SITE)])).text, WAS_STOPPED);
      assert.deepEqual((await sim.fails([op(SITE)], WAS_STOPPED)).sent, []);
    });
  }

  it("is not launched again under a new name with an alias", async () => {
    const sim = await killedAndStopped();
    await sim.fails([op(SITE, "renamed", { aliases: [{ name: "o" }] })], WAS_STOPPED);
  });

  it("is launched with a changed trigger, after seven days, or if it had never started", async () => {
    const [triggered, late] = [await killedAndStopped(), await killedAndStopped()];
    late.now += 7 * DAY + HOUR;
    const waiting = { opParamMaxScope: SITE.opParamMaxScope };
    for (const [sim, args] of [
      [triggered, { ...SITE, triggers: [2] }],
      [late, SITE],
      [await killedAndStopped({}, waiting), waiting],
    ] as const)
      assert.deepEqual((await sim.up([op(args)])).operations, ["create_op"]);
  });

  it("does not count once a later pentest of the resource has run", async () => {
    const sim = await killedAndStopped();
    await sim.up([op({ ...SITE, triggers: [2] })]);
    sim.portal.liveOps[0].finish();
    sim.now += HOUR;
    assert.deepEqual((await sim.up([op(SITE)])).operations, ["create_op"]);
  });

  it("is not what a replace makes of its own pentest", async () => {
    const sim = withRunner();
    await sim.up([op(SITE)]);
    assert.deepEqual((await sim.up([op(SITE)], { replace: ["o"] })).operations, ["cancel_op", "create_op"]);
  });
});

describe("a rename with an alias, in a forced replace whose delete is skipped", () => {
  const parent = component("site", { transforms: [TRANSFORMS.addsRetainOnDelete] });
  const renamed = (args) => [parent, op(args, "next", { parent, aliases: [{ name: "o" }] })];

  it("adopts the live pentest, or is refused if its inputs differ", async () => {
    const sim = withRunner();
    await sim.up([parent, op(SITE, "o", { parent })]);
    await sim.fails(renamed({ ...SITE, triggers: [2] }), /already has a live pentest/, { replace: ["next"] });
    await sim.up(renamed(SITE), { replace: ["next"] });
    assert.deepEqual(
      sim.portal.ops.map(({ id }) => id),
      [sim.outputs("next").opId],
    );
  });

  it("is found through the alias of its parent too", async () => {
    const sim = withRunner();
    await sim.up([parent, op(SITE, "site-o", { parent })]);
    const moved = component("shop", { ...parent.opts, aliases: [{ name: "site" }] });
    await sim.run([moved, op(SITE, "shop-o", { parent: moved })]);
    assert.equal(sim.portal.liveOps.length, 1);
  });
});

describe("launches on one Runner, in a window of four hours", () => {
  const windows = [{ from: "00:00", to: "04:00", timeZone: "UTC" }];
  const launch = (name: string, maximumRunTime: number, more = {}) =>
    op({ ...SITE, maximumRunTime, ...more }, name);
  const guarded = (guardrails: object = { windows }) =>
    Object.assign(withRunner(), { config: { guardrails } });

  it("go as far as they all fit", async () => {
    const sim = guarded();
    const program = [launch("a", 100), launch("b", 100), launch("c", 100)];
    const refusal = /100 minutes that waits up to 200 minutes for 2 pentests on its Runner is not inside/;
    assert.match((await review(sim, program)).warnings.join(), refusal);
    assert.deepEqual((await sim.fails(program, refusal)).operations, ["create_op", "create_op"]);
  });

  it("wait for what is left of the stack's live pentest, and not for one that has ended", async () => {
    const sim = guarded();
    await sim.up([launch("a", 150)]);
    sim.now += HOUR;
    const program = [launch("a", 150), launch("b", 150)];
    await sim.fails(program, /waits up to 90 minutes for 1 pentest/);
    sim.portal.liveOps[0].finish();
    assert.deepEqual((await sim.up(program)).operations, ["create_op"]);
  });

  it("wait for the pentest of the stack's schedule", async () => {
    const sim = guarded();
    const scheduled = programme({}, { startOn: "Fri", window: windows[0] });
    await sim.up(scheduled);
    pass(sim, 24);
    await sim.fails([...scheduled, launch("a", 60)], /waits without limit for 1 pentest/);
  });

  it("know their Runner by its name too, and do not wait for another's", async () => {
    const byName = { runnerUuid: undefined, runnerName: "site-runner" };
    await guarded().fails([launch("a", 150), launch("b", 150, byName)], /waits up to 150 minutes/);
    await guarded().up([launch("a", 150), launch("b", 150, { runnerUuid: uuid(8) })]);
  });

  it("are kept out of a freeze in the same way", async () => {
    const sim = guarded({ freezes: [{ from: "2026-01-02", to: "2026-01-02", timeZone: "UTC" }] });
    await sim.fails([launch("a", 900), launch("b", 900)], /on its Runner falls in the freeze/);
  });
});
