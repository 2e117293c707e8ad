// The three promises, under each answer to the service's unknowns, and judged by what the sandbox then launches.
import assert from "node:assert/strict";
import fc from "fast-check";
import { template, uuid } from "../support/declarations";
import { randomRuns } from "../support/random";
import {
  calls,
  DAYS,
  held,
  NAME,
  NIGHTS,
  pass,
  pinned,
  programme,
  SITE,
  STOP_ALL,
  UNKNOWNS,
  withRunner,
} from "../support/schedules";
import { Simulator } from "../support/simulator";

const NIGHT_HOURS = [0, 1, 2, 3, 4, 22, 23];
const DAY_HOURS = [9, 10, 11, 12, 13, 14, 15, 16];
const SUSPEND = ["delete run", "delete resume", "pause_op", "write pause"];
const WRITE = ["write pause", "write resume", "write run"];
const NARROW = { opParamMaxScope: ["10.0.0.0/25"] };

/** A schedule whose pentest is running. */
async function attacking(quirks = {}, form = {}) {
  let onRequest = (_request) => {};
  const sim = withRunner({ quirks, onRequest: (request) => onRequest(request) });
  assert.equal((await sim.run(programme(form))).error, undefined);
  pass(sim, 23);
  return Object.assign(sim, { listen: (listener) => (onRequest = listener) });
}

/** The next pentest that the schedule launches. */
function nextForm(sim: Simulator) {
  for (const op of sim.portal.liveOps) op.finish();
  pass(sim, 7 * 24);
  return sim.portal.liveOps[0].form;
}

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
        const sim = await attacking(quirks);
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
      const sim = await attacking(quirks);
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

// Between them, these two have each answer that bears on a pin or a stop.
for (const quirks of [UNKNOWNS[1], UNKNOWNS[3]]) {
  describe(`a schedule's promises, on a service with ${JSON.stringify(quirks)}`, () => {
    it("launches the reviewed form, whatever the portal does to either template", async () => {
      const sim = await attacking(quirks, { opParamBlacklist: ["10.0.0.5"] });
      const reviewed = sim.portal.ops[0].form;
      const wider = {
        ...{ op_param_max_scope: null, op_param_min_scope: "10.0.0.0/8", op_param_blacklist: null },
        ...{
          runner_uuid: uuid(8),
          auto_injected_credential_uuids: [uuid(9)],
          osint_domains: ["other.example"],
        },
        feature_flags: { zerologon: true, password_spray: true, spray_attempts: 99 },
      };
      for (const { uuid: id } of sim.portal.templates) sim.portal.editTemplate(id, wider);
      assert.deepEqual(nextForm(sim), reviewed);
      const result = await sim.run(programme({ opParamBlacklist: ["10.0.0.5"] }, { startOn: "Fri" }));
      assert.match(result.warnings.join(), /The portal has changed opParamMaxScope.* keeps its own values/);
      assert.deepEqual(nextForm(sim), reviewed);
    });

    it("is written to by no up after an emergency stop, until enable has handed it back", async () => {
      const sim = await attacking(quirks);
      assert.equal((await sim.command(STOP_ALL)).code, 0);
      for (const [refreshes, program] of [
        [false, programme(NARROW, DAYS)],
        [true, programme(NARROW, DAYS)],
        [false, programme({}, { enabled: false })],
        [true, programme()],
      ] as const) {
        if (refreshes) await sim.refresh();
        const result = await sim.run(program);
        assert.deepEqual([result.error, calls(result)], [undefined, []]);
        assert.match(result.warnings.join(), /It is stopped.*pulumi-pentest enable/);
      }
      assert.deepEqual(calls(await sim.up(programme({}, DAYS), { replace: ["s"] })), []);
      await sim.fails(programme({}, { scheduleName: "next" }), /another scheduleName would undo that/);
      assert.deepEqual([pass(sim, 8 * 24), sim.outputs("s").enabled], [[], false]);
      assert.equal((await sim.command(["enable", NAME])).code, 0);
      assert.deepEqual([pass(sim, 8 * 24), held(sim).enabled], [[], true]);
      await sim.up(programme({}, DAYS));
      assert.deepEqual(pass(sim, 8 * 24), DAY_HOURS);
    });
  });
}

describe("a schedule's pin", () => {
  const edit = (sim, changes) => sim.portal.editTemplate(sim.template("t").uuid, changes);

  it("takes an emergency exclusion at the next up, cancels the pentest, and does not give it back", async () => {
    const sim = await attacking();
    edit(sim, { op_param_blacklist: "10.0.0.9" });
    assert.deepEqual(calls(await sim.up(programme())), ["cancel_op", "write run"]);
    edit(sim, { op_param_blacklist: null });
    await sim.refresh();
    const result = await sim.up(programme());
    assert.match(result.warnings.join(), /The portal has changed opParamBlacklist/);
    assert.equal(nextForm(sim).op_param_blacklist, "10.0.0.9");
    await sim.up(programme({ opParamBlacklist: [] }));
    assert.equal(nextForm(sim).op_param_blacklist, undefined);
  });

  it("takes only the narrowing part of an edit that does both", async () => {
    const sim = await attacking({}, { osintDomains: ["a.example", "b.example"], maximumRunTime: 600 });
    edit(sim, {
      ...{ op_param_max_scope: "10.0.0.0/25,10.9.0.0/24", osint_domains: ["a.example", "c.example"] },
      ...{ maximum_run_time: 60, feature_flags: { udp_scan: false, ntlm_relay: true } },
    });
    await sim.run(
      programme({ osintDomains: ["a.example", "b.example"], maximumRunTime: 600 }, { startOn: "Fri" }),
    );
    const { op_param_max_scope, osint_domains, maximum_run_time, feature_flags: flags } = nextForm(sim);
    assert.deepEqual(
      [op_param_max_scope, osint_domains, maximum_run_time, flags.udp_scan, flags.ntlm_relay],
      ["10.0.0.0/25", ["a.example"], 60, false, false],
    );
  });

  it("follows a template that a refreshed up restores, in that same up", async () => {
    const sim = await attacking();
    edit(sim, { op_param_max_scope: "10.0.0.0/25" });
    await sim.run(programme({}, { startOn: "Fri" }));
    await sim.refresh();
    await sim.up(programme({}, { startOn: "Fri" }));
    assert.equal(pinned(sim).op_param_max_scope, "10.0.0.0/24");
  });

  it("suspends the schedule where nothing is left, as an empty scope would have no limit", async () => {
    const sim = await attacking();
    edit(sim, { op_param_max_scope: "10.9.0.0/24" });
    const result = await sim.run(programme({}, { startOn: "Fri" }));
    assert.deepEqual(calls(result), SUSPEND);
    assert.match(result.warnings.join(), /has nothing left in the portal of the opParamMaxScope/);
    await sim.up(programme(), { refresh: true });
    assert.equal(pinned(sim).op_param_max_scope, "10.0.0.0/24");
  });

  for (const [field, changes] of Object.entries({
    autoInjectedCredentialUuids: { auto_injected_credential_uuids: [uuid(9)] },
    "featureFlags.zerologon": { feature_flags: { zerologon: true } },
    opParamMaxScope: { op_param_max_scope: "10.0.0.0/8" },
    runnerUuid: { runner_uuid: uuid(8) },
  })) {
    it(`is refused at first if only the portal has that ${field}`, async () => {
      const sim = new Simulator();
      await sim.up([template(SITE)]);
      edit(sim, changes);
      await sim.fails(
        programme(),
        new RegExp(`has values of ${field} in the portal that its code does not declare`),
      );
      assert.deepEqual(sim.portal.schedules, []);
    });
  }

  it("clears the fields that it does not manage", async () => {
    const sim = await attacking({ extraFields: ["pivot_host"] });
    edit(sim, { pivot_host: "10.9.9.9" });
    assert.equal(nextForm(sim).pivot_host, undefined);
  });

  it("pins off a flag that the service had never listed, once it shows", async () => {
    const sim = await attacking({ listsOnlySetFlags: true });
    edit(sim, { feature_flags: { zerologon: true } });
    await sim.refresh();
    await sim.up(programme());
    assert.deepEqual([sim.portal.liveOps.length, nextForm(sim).feature_flags.zerologon], [1, false]);
  });

  it("leaves the live pentest alone when it widens, and cancels it when a flag goes off", async () => {
    const sim = await attacking();
    assert.deepEqual(calls(await sim.up(programme({ featureFlags: { ntlm_relay: true } }))), ["write run"]);
    const result = await sim.up(programme({ featureFlags: { ntlm_relay: true, udp_scan: false } }));
    assert.deepEqual(calls(result), ["cancel_op", "write run"]);
  });

  it("cancels a pentest that the old pin launches while the new one is on its way", async () => {
    const sim = new Simulator({
      onRequest({ variables }) {
        if (JSON.stringify(variables).includes("run-pentest") && held(sim).actions.has("run-pentest"))
          pass(sim, 1);
      },
    });
    await sim.up(programme());
    sim.now = Date.UTC(2026, 0, 1, 21, 59);
    assert.deepEqual(calls(await sim.up(programme(NARROW))), ["write run", "cancel_op"]);
  });

  it("cancels the paused pentest when its suspension ends, if the scope was narrowed meanwhile", async () => {
    const sim = await attacking();
    await sim.up(programme({}, { enabled: false }));
    assert.deepEqual(calls(await sim.up(programme(NARROW, { enabled: false }))), []);
    assert.deepEqual(calls(await sim.up(programme(NARROW))), ["cancel_op", ...WRITE]);
  });
});

describe("a schedule that was disabled in the portal", () => {
  it("has its pentest paused, as its own pause no longer fires", async () => {
    const sim = await attacking();
    held(sim).enabled = false;
    await sim.refresh();
    assert.deepEqual(calls(await sim.up(programme())), ["pause_op"]);
  });

  it("stays disabled when it is adopted", async () => {
    const sim = await attacking();
    held(sim).enabled = false;
    sim.state.delete("s");
    await sim.up(programme());
    assert.equal(held(sim).enabled, false);
  });

  it("is not enabled by the retry of a write", async () => {
    const sim = await attacking({ writesEnable: true });
    sim.sandbox.addFault({ operation: "create_scheduled_action", reply: "html-502" });
    sim.onTime = () => (held(sim).enabled = false);
    await sim.fails(programme({}, { startOn: "Fri" }), /is DISABLED in the service/);
    assert.equal(held(sim).enabled, false);
  });

  it("takes its waiting changes once the portal enables it again", async () => {
    const sim = await attacking();
    held(sim).enabled = false;
    await sim.up(programme(NARROW));
    held(sim).enabled = true;
    assert.deepEqual(calls(await sim.up(programme(NARROW))), ["cancel_op", "write run"]);
  });
});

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
