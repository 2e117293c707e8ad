import assert from "node:assert/strict";
import fc from "fast-check";
import { randomRuns } from "../support/random";
import { template } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import {
  attacking,
  DAY_HOURS,
  DAYS,
  held,
  NAME,
  NARROW,
  NIGHT_HOURS,
  pass,
  pinned,
  programme,
  SITE,
  UNKNOWNS,
  writesRun,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("a change to a schedule that is cut short (random)", () => {
  const changes = {
    "a move": { to: programme({}, DAYS), hours: [...NIGHT_HOURS, ...DAY_HOURS], finally: DAY_HOURS },
    "a move to a narrower scope": {
      to: programme(NARROW, DAYS),
      hours: [...NIGHT_HOURS, ...DAY_HOURS],
      finally: DAY_HOURS,
    },
    "a suspension": { to: programme({}, { enabled: false }), hours: NIGHT_HOURS, finally: [] },
    "the end of a suspension, with waiting changes": {
      first: programme({}, { enabled: false }),
      to: programme(NARROW, DAYS),
      hours: [...NIGHT_HOURS, ...DAY_HOURS],
      finally: DAY_HOURS,
    },
    "a delete": { to: [template(SITE)], hours: NIGHT_HOURS, finally: [] },
    "a delete while suspended": {
      first: programme({}, { enabled: false }),
      to: [template(SITE)],
      hours: [],
      finally: [],
    },
    "a create": { first: [template(SITE)], to: programme({}, DAYS), hours: DAY_HOURS, finally: DAY_HOURS },
  };
  const anyQuirks = fc.constantFrom(...UNKNOWNS);
  const anyCall = fc.integer({ min: 1, max: 7 });

  it("attacks only in the old window or the new, whichever call is the last, and the next up finishes it", async () => {
    const anyChange = fc.constantFrom(...Object.keys(changes));
    const property = fc.asyncProperty(
      anyQuirks,
      anyChange,
      anyCall,
      fc.boolean(),
      async (quirks, name, last, takesEffect) => {
        const change = changes[name];
        const sim = await attacking(programme(), quirks);
        if ("first" in change) await sim.run(change.first);
        // From one mutation on, the service refuses everything.
        let seen = 0;
        sim.listen(({ isMutation, operation }) => {
          if (!isMutation || operation.endsWith("_template") || ++seen !== last) return;
          sim.sandbox.addFault({ reply: "forbidden", takesEffect });
          sim.sandbox.addFault({ reply: "forbidden", times: Number.POSITIVE_INFINITY });
        });
        await sim.run(change.to);
        sim.listen(() => {});
        sim.sandbox.clearFaults();
        if (!name.includes("delete") && name !== "a create") assert.ok(held(sim).actions.size > 0);
        assert.deepEqual(
          pass(sim, 8 * 24).filter((hour) => !change.hours.includes(hour)),
          [],
        );
        const scope = held(sim)?.actions.get("run-pentest") && pinned(sim).op_param_max_scope;
        if (scope === "10.0.0.0/25")
          for (const { form } of sim.portal.liveOps) assert.equal(form.op_param_max_scope, scope);

        assert.equal((await sim.run(change.to)).error, undefined);
        if (change.finally.length > 0) for (const op of sim.portal.liveOps) op.finish();
        assert.deepEqual(pass(sim, 8 * 24), change.finally);
      },
    );
    await fc.assert(property, randomRuns(6, 250));
  });

  it("keeps a stop that comes between any two calls", async () => {
    const property = fc.asyncProperty(anyQuirks, fc.integer({ min: 1, max: 6 }), async (quirks, at) => {
      const sim = await attacking(programme(), quirks);
      let seen = 0;
      let isStopped = false;
      sim.listen(({ isMutation }) => {
        if (isMutation) seen++;
        else if (seen === at && !isStopped) [isStopped, held(sim).enabled] = [true, false];
      });
      await sim.run(programme({}, DAYS));
      await sim.run(programme({}, DAYS), { refresh: true });
      assert.deepEqual([isStopped, held(sim).enabled, pass(sim, 48)], [true, false, []]);
    });
    await fc.assert(property, randomRuns(3, 40));
  });
});

describe("a schedule whose state is stale", () => {
  beforeEach(async () => {
    sim = await attacking();
  });

  it("is repaired without a refresh after a killed move whose commit was reverted", async () => {
    await sim.fails(programme({}, DAYS), /crashed/, { killAt: writesRun });
    assert.equal((await review(sim, programme())).level, "danger");
    await sim.up(programme());
    assert.deepEqual(pass(sim, 48), NIGHT_HOURS);
  });

  it("is repaired by a review's account too, if the preview had no key", async () => {
    held(sim).actions.delete("pause-pentest");
    const { PENTEST_API_KEY } = sim.env;
    sim.env.PENTEST_API_KEY = undefined;
    assert.match((await review(sim, programme(), { PENTEST_API_KEY })).text, /fewer hours/);
  });

  for (const refresh of [false, true]) {
    for (const [name, program, left] of [
      ["deleted", [template(SITE)], []],
      ["made again", programme(), NIGHT_HOURS],
      ["suspended", programme({}, { enabled: false }), []],
    ] as const) {
      it(`has its pentest cancelled when it is ${name} after it vanished${refresh ? ", with a refresh" : ""}`, async () => {
        const [orphan] = sim.portal.ops;
        sim.portal.deleteSchedule(NAME);
        if (refresh) await sim.refresh();
        assert.match(
          (await review(sim, [...program])).text,
          new RegExp(`Cancels its live pentest ${orphan.id}`),
        );
        await sim.up([...program]);
        assert.deepEqual([orphan.isLive, pass(sim, 8 * 24)], [false, left]);
      });
    }
  }
});

describe("deleting a schedule", () => {
  beforeEach(async () => {
    sim = await attacking();
  });

  it("takes an action that has just gone as deleted", async () => {
    sim.sandbox.addFault({ operation: "delete_scheduled_action", reply: "forbidden", takesEffect: true });
    await sim.up([]);
    assert.deepEqual(pass(sim, 48), []);
  });

  it("fails if the action is still there", async () => {
    sim.sandbox.addFault({ operation: "delete_scheduled_action", reply: "forbidden" });
    await sim.fails([], /delete_scheduled_action/);
  });
});
