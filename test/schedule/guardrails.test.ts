import assert from "node:assert/strict";
import { template } from "../support/simulator/declarations";
import {
  attacking,
  calls,
  DAYS,
  held,
  NARROW,
  NIGHTS,
  pass,
  programme,
  SITE,
  SUSPEND,
  WRITE,
  withRunner,
} from "../support/simulator/schedules";
import { Simulator } from "../support/simulator/simulator";

describe("a schedule under guardrails", () => {
  const windows = [{ from: "21:00", to: "06:00", timeZone: "UTC" }];

  it("is judged as a launch is, at preview", async () => {
    const sim = new Simulator();
    for (const [guardrails, message] of [
      [{ windows }, /outside the guardrail windows in .* hours of the coming year/],
      [{ maxRunTime: 60 }, /maximumRunTime: sets no limit/],
      [{ windows, exempt: ["OpTemplate::s"] }, /outside the guardrail windows/],
    ] as const) {
      await sim.up([template(SITE)]);
      sim.config = { guardrails };
      await sim.fails(programme({}, DAYS), message, { preview: true });
    }
    sim.config = { guardrails: { windows, exempt: ["Schedule::s"] } };
    await sim.up(programme({}, DAYS));
  });

  it("is refused a move out of the windows before anything is written", async () => {
    const sim = await attacking();
    sim.config = { guardrails: { windows } };
    await sim.fails(programme(NARROW, DAYS), /outside the guardrail windows/, { preview: true });
    assert.deepEqual(calls(await sim.fails(programme({}, DAYS), /outside the guardrail windows/)), []);
  });

  it("is suspended by a hold, changed or not, is kept so, and is written when that is lifted", async () => {
    const sim = await attacking();
    sim.config = { guardrails: { hold: "INC-1" } };
    const result = await sim.up(programme());
    assert.deepEqual(calls(result), SUSPEND);
    assert.match(result.warnings.join(), /It is suspended. .*INC-1/);
    held(sim).setAction("resume-pentest", "0 1 * * *");
    assert.deepEqual(calls(await sim.up(programme({}, DAYS))), ["delete resume"]);
    sim.config = {};
    assert.deepEqual(calls(await sim.up(programme())), WRITE);
  });

  it("is created suspended under a hold, since a refusal would keep the hold from the others", async () => {
    const sim = withRunner();
    sim.config = { guardrails: { hold: "INC-1" } };
    assert.deepEqual([calls(await sim.up(programme())), pass(sim, 48)], [["write pause"], []]);
  });

  it("is suspended by a hold while its unchanged template's exemption has expired", async () => {
    const sim = await attacking();
    const exempt = [{ resource: "OpTemplate::t", until: "2025-12-31" }];
    sim.config = { guardrails: { hold: "INC-1", neverScan: ["10.0.0.9"], exempt } };
    assert.deepEqual(calls(await sim.up(programme())), SUSPEND);
  });

  it("is suspended by a rule that has tightened, is never refused a narrowing, and is written once it complies", async () => {
    const sim = await attacking();
    sim.config = { guardrails: { windows: [{ from: "22:00", to: "03:00", timeZone: "UTC" }] } };
    const until = (to) => programme({}, { window: { ...NIGHTS.window, to } });
    const result = await sim.up(until("04:00"));
    assert.deepEqual(calls(result), SUSPEND);
    assert.match(result.warnings.join(), /suspended until it meets the guardrails/);
    await sim.up(until("03:00"));
    assert.deepEqual(pass(sim, 48), [0, 1, 2, 22, 23]);
  });

  it("is suspended, unchanged, by a limit on the risk of a flag that the portal owns", async () => {
    const sim = await attacking();
    sim.config = { guardrails: { maxRisk: "none" } };
    assert.deepEqual(calls(await sim.up(programme())), SUSPEND);
  });

  it("can be suspended and deleted under any rule", async () => {
    const sim = await attacking();
    sim.config = {
      guardrails: { hold: "INC-1", windows: [{ from: "10:00", to: "11:00", timeZone: "UTC" }] },
    };
    await sim.up(programme({}, { enabled: false }));
    await sim.up([template(SITE)]);
    assert.deepEqual([held(sim).actions.size, sim.portal.liveOps], [0, []]);
  });
});
