import assert from "node:assert/strict";
import { op } from "../support/simulator/declarations";
import {
  attacking,
  fleet,
  held,
  IDLE,
  lines,
  programme,
  SITE,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("a fleet's first up", () => {
  it("sees a stop that lands just before a first run, in an account so large that such reads are shared", async () => {
    sim = await attacking();
    for (let at = 0; at < 120; at++)
      sim.portal.addSchedule(`other ${at}`).setAction("pause-pentest", "0 1 * * *");
    const sites = fleet(
      [{ opParamMaxScope: ["10.9.0.0/24"] }, {}],
      [{ opParamMaxScope: SITE.opParamMaxScope }, {}],
    );
    sim.onTime = () => {
      if (held(sim, "test-dev-s1")) held(sim).enabled = false;
    };
    await sim.fails([...programme(), ...sites], /would attack what the stopped schedule "test-dev-s" did/);
    assert.equal(held(sim, "test-dev-s1").actions.has("run-pentest"), false);
  });

  it("lists the pins once, and asks for each live pentest once", async () => {
    sim = withRunner();
    sim.portal.addPracticeOps(3);
    const launches = [0, 1, 2].map((at) => op({ opParamMaxScope: [`10.9.${at}.0/24`] }, `o${at}`));
    const { requests, error } = await sim.run([...fleet([{}, {}], [{}, {}]), ...launches]);
    const lists = (operation: string) => requests.filter((request) => request.operation === operation);
    assert.deepEqual(
      [error, lists("schedules").filter(({ query }) => /actions/.test(query)).length],
      [undefined, 1],
    );
    const wholeLists = lists("pentests_page").filter(
      ({ variables }) => !/op_id","not|scheduled_at","greater/.test(JSON.stringify(variables)),
    );
    assert.ok(wholeLists.length <= 2, `${wholeLists.length} lists had every live pentest.`);
  });
});

describe("a fleet whose account's pins are too large for one reply", () => {
  for (const withoutMembers of [[], ["Query.schedule"]]) {
    it(`is refreshed and suspended${withoutMembers.length > 0 ? ", even if no schedule can be read by its name" : ""}`, async () => {
      let isLarge = false;
      sim = withRunner({
        quirks: { withoutMembers },
        onRequest({ operation, query }) {
          // Any reply that cannot be read is taken as one that is too large is, and this one is cheaper.
          if (isLarge && operation === "schedules" && /params/.test(query))
            sim.sandbox.addFault({ operation, reply: "garbled" });
        },
      });
      const sites = fleet(...Array(7).fill([{}, {}]));
      await sim.run(sites);
      isLarge = true;
      sim.config.guardrails = { hold: "INC-1" };
      assert.equal((await sim.run(sites, { refresh: true })).error, undefined);
      assert.deepEqual(
        sim.portal.schedules.map(({ name }) => lines(sim, name)),
        Array(7).fill(IDLE),
      );
    });
  }
});
