import assert from "node:assert/strict";
import { UNKNOWN } from "../../provider/common/values";
import { SCOPE, secret, template, uuid } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

describe("review grades a change to a template", () => {
  const blacklisted = { opParamBlacklist: "10.0.0.0/28" };
  const noMax = { opParamMaxScope: undefined };
  // What the code says before and after, beside a /24, and all that the review says.
  const TABLE: Record<string, [object, object, string]> = {
    "more addresses": [
      {},
      { opParamMaxScope: "10.0.0.0/16" },
      "danger: Reaches 65,280 more addresses: 10.0.1.0-10.0.255.255.",
    ],
    "more IPv6 addresses": [
      {},
      { opParamMaxScope: "10.0.0.0/24 2001:db8::/64" },
      "danger: Reaches 18,446,744,073,709,551,616 more IPv6 addresses: 2001:db8::/64.",
    ],
    "an exclusion gone": [
      blacklisted,
      {},
      "danger: Reaches 16 more addresses: 10.0.0.0/28.\ndanger: An exclusion is gone: 10.0.0.0/28 (16 addresses) can now be attacked.",
    ],
    "an exclusion gone from a scope without limit": [
      { ...noMax, intelligentScope: true, ...blacklisted },
      { ...noMax, intelligentScope: true },
      "danger: An exclusion is gone: 10.0.0.0/28 (16 addresses) can now be attacked.",
    ],
    "a scope that moves": [
      {},
      { opParamMaxScope: "10.9.0.0/24" },
      "danger: Reaches 256 more addresses: 10.9.0.0/24.\ninfo: Reaches 256 fewer addresses: 10.0.0.0/24.",
    ],
    "another runner": [
      { runnerUuid: uuid(1) },
      { runnerUuid: uuid(2) },
      `danger: Changes runnerUuid from ${uuid(1)} to ${uuid(2)}. The attack starts from that Runner's network.`,
    ],
    "a min scope": [
      {},
      { ...noMax, opParamMinScope: "10.0.0.1" },
      "danger: The scope now has no limit: it spreads from 10.0.0.1 to whatever it finds.",
    ],
    "Intelligent Scope": [
      {},
      { ...noMax, intelligentScope: true },
      "danger: The scope now has no limit: it spreads from the agent's own network (Intelligent Scope) to whatever it finds.",
    ],
    "a high-risk flag on": [
      {},
      { featureFlags: { zerologon: true } },
      "danger: Turns on zerologon (high risk).",
    ],
    "a flag of unknown risk on": [
      {},
      { featureFlags: { brand_new: true } },
      "danger: Turns on brand_new (unknown risk).",
    ],
    "a high-risk flag that is unknown": [
      {},
      { featureFlags: { zerologon: UNKNOWN } },
      "danger: Sets zerologon (high risk) to a value that is secret or unknown until apply.",
    ],
    "a secret scope": [
      {},
      { opParamMaxScope: secret("10.0.0.0/25") },
      "danger: The scope or its exclusions cannot be seen, so neither can what is attacked.",
    ],
    "an unknown blacklist": [
      {},
      { opParamBlacklist: [UNKNOWN] },
      "danger: The scope or its exclusions cannot be seen, so neither can what is attacked.",
    ],
    "a moderate flag on": [
      {},
      { featureFlags: { password_spray: true } },
      "caution: Turns on password_spray (moderate risk).",
    ],
    "new targets": [
      { osintDomains: ["a.example"] },
      { osintDomains: ["a.example", "b.example"] },
      "caution: Adds to osintDomains: b.example.",
    ],
    "new passwords": [
      { passwordsToSpray: ["a"] },
      { passwordsToSpray: ["b"] },
      "caution: Sprays new passwords.",
    ],
    "a longer run time": [
      { maximumRunTime: 60 },
      { maximumRunTime: 90 },
      "caution: Run time: at most 90 minutes (was at most 60 minutes).",
    ],
    "a run time without limit": [
      { maximumRunTime: 60 },
      {},
      "caution: Run time: no maximum (was at most 60 minutes).",
    ],
    "another unknown value": [
      {},
      { opName: UNKNOWN },
      "caution: Sets opName to a value that is secret or unknown until apply.",
    ],
    "a narrower scope": [
      {},
      { opParamMaxScope: "10.0.0.0/25" },
      "info: Reaches 128 fewer addresses: 10.0.0.128/25.",
    ],
    "a scope that only looks wider": [
      {},
      { opParamMaxScope: "10.0.0.0/23", opParamBlacklist: "10.0.1.0/24" },
      "info: The scope or its exclusions change, but the same addresses can be reached.",
    ],
    "a flag's line deleted": [
      { featureFlags: { zerologon: true } },
      {},
      "info: Turns off zerologon (high risk).",
    ],
    "a shorter run time beside unchanged secrets": [
      { opParamMaxScope: secret("10.0.0.0/24"), passwordsToSpray: ["a"], maximumRunTime: 9 },
      { opParamMaxScope: secret("10.0.0.0/24"), passwordsToSpray: ["a"], maximumRunTime: 5 },
      "info: Run time: at most 5 minutes (was at most 9 minutes).",
    ],
    "a value declared as it already is": [
      {},
      { featureFlags: { udp_scan: true } },
      "info: Changes nothing that a pentest does.",
    ],
  };
  for (const [change, [before, after, expected]] of Object.entries(TABLE)) {
    it(`${expected.split(":")[0]}: ${change}, with or without a key`, async () => {
      const sim = new Simulator();
      sim.config = { skipFlagValidation: "true" };
      await sim.up([template({ ...SCOPE, ...before })]);
      for (const env of [{}, NO_KEY])
        assert.equal((await review(sim, [template({ ...SCOPE, ...after })], env)).text, expected);
    });
  }

  it("counts the portal's own exclusions", async () => {
    const sim = new Simulator();
    await sim.up([template(SCOPE)]);
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.1.0/25" });
    assert.equal(
      (await review(sim, [template({ opParamMaxScope: "10.0.0.0/23" })])).text,
      "danger: Reaches 128 more addresses: 10.0.1.128/25.",
    );
  });

  it("caution: a template created or dropped; danger: one created without a limit", async () => {
    const sim = new Simulator();
    assert.equal(
      (await review(sim, [template(SCOPE)])).text,
      [
        "caution: Creates the template test-dev-t.",
        "caution: The flags that it does not declare take the service's defaults. Of high or unknown risk: zerologon, eternalblue, bluekeep, kernel_exploits, account_takeover, printer_exploits.",
        "info: It reaches 256 addresses: 10.0.0.0/24.",
      ].join("\n"),
    );
    assert.match((await review(sim, [template({})])).text, /^danger: The scope has no limit/);
    await sim.up([template(SCOPE)]);
    assert.match(
      (await review(sim, [])).text,
      /^caution: Stops managing the template .*It stays in the portal as it is\.$/,
    );
  });

  it("reads an adopted template with a Read-only key, and says so when it cannot", async () => {
    const sim = new Simulator();
    const program = [
      template({ ...SCOPE, uuid: sim.portal.addTemplate("Old", { op_param_max_scope: "10.0.0.0/24" }).uuid }),
    ];
    assert.equal(
      (await review(sim, program, { PENTEST_API_KEY: sim.sandbox.readOnlyKey })).text,
      "info: Adopts the template Old.",
    );
    const blind = await review(sim, program, NO_KEY);
    assert.match(blind.text, /^danger: Adopts the template .* unseen/);
    assert.match(blind.notes[0], /The service was not asked/);
  });

  it("does not show what an adopted template holds in a field or flag that the code makes secret", async () => {
    const sim = new Simulator();
    const held = sim.portal.addTemplate("Old", {
      op_name: "MARKED",
      feature_flags: { user_agent: "MARKED" },
    });
    const report = await review(sim, [
      template({ uuid: held.uuid, opName: secret("MARKED"), featureFlags: { user_agent: secret("MARKED") } }),
    ]);
    assert.equal(report.totals.caution, 2, report.text);
    assert.doesNotMatch(JSON.stringify(report), /MARKED/);
  });

  it("never sends the key to a URL in the preview", async () => {
    const sim = new Simulator();
    const other = sim.addRegion();
    const { level, notes } = await review(sim, [
      template({
        uuid: other.portal.templates[0].uuid,
        connection: { baseUrl: other.baseUrl, apiKeyEnv: "UNSET" },
      }),
    ]);
    assert.deepEqual([level, other.requests], ["danger", []]);
    assert.match(notes[0], /No key is for http:\/\/127\.0\.0\.1:2\/v1/);
  });
});
