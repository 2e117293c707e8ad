import assert from "node:assert/strict";
import { template, uuid } from "../support/simulator/declarations";
import {
  attacking,
  calls,
  held,
  NARROW,
  pass,
  pinned,
  programme,
  SITE,
  SUSPEND,
  UNKNOWNS,
  WRITE,
} from "../support/simulator/schedules";
import { Simulator } from "../support/simulator/simulator";

/** The next pentest that the schedule launches. */
function nextForm(sim: Simulator) {
  for (const op of sim.portal.liveOps) op.finish();
  pass(sim, 7 * 24);
  return sim.portal.liveOps[0].form;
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
    const sim = await attacking(programme({ osintDomains: ["a.example", "b.example"], maximumRunTime: 600 }));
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
    const sim = await attacking(programme(), { extraFields: ["pivot_host"] });
    edit(sim, { pivot_host: "10.9.9.9" });
    assert.equal(nextForm(sim).pivot_host, undefined);
  });

  it("pins off a flag that the service had never listed, once it shows", async () => {
    const sim = await attacking(programme(), { listsOnlySetFlags: true });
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

// Between them, these two have each answer that bears on a pin.
for (const quirks of [UNKNOWNS[1], UNKNOWNS[3]]) {
  describe(`a schedule's pin, on a service with ${JSON.stringify(quirks)}`, () => {
    it("launches the reviewed form, whatever the portal does to either template", async () => {
      const sim = await attacking(programme({ opParamBlacklist: ["10.0.0.5"] }), quirks);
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
  });
}
