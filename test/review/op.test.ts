import assert from "node:assert/strict";
import { op, SCOPE, secret, template } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

describe("review grades an Op", () => {
  const t = template({
    ...SCOPE,
    opParamBlacklist: "10.0.0.0/25",
    maximumRunTime: 60,
    featureFlags: { zerologon: true },
  });
  let sim: Simulator;
  beforeEach(async () => {
    sim = new Simulator();
    await sim.up([t]);
  });

  it("caution: a launch, with what it attacks, with or without a key", async () => {
    for (const env of [{}, NO_KEY]) {
      const { text, verdict } = await review(sim, [t, op({ template: t })], env);
      assert.equal(
        text,
        "caution: Launches a pentest of type Agent. It reaches 128 addresses: 10.0.0.128/25. It runs for at most 60 minutes. Risky flags on: zerologon.",
      );
      assert.match(verdict, /^Caution: this launches 1 pentest in test\/dev/);
    }
  });

  it("sees the template as this run and the portal will have left it", async () => {
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.0.0/25" });
    const edited = template({ ...t.args, maximumRunTime: 30 });
    for (const named of [edited, sim.outputs("t").uuid])
      assert.match(
        (await review(sim, [edited, op({ template: named })])).text,
        /It reaches 128 addresses: 10\.0\.0\.128\/25\. It runs for at most 30 minutes/,
      );
  });

  it("danger: what the Op lays on top, and a template that it cannot see", async () => {
    assert.match(
      (await review(sim, [t, op({ template: t, featureFlags: { bluekeep: true } })])).text,
      /^danger: On top of the template: Turns on bluekeep/,
    );
    assert.match(
      (await review(sim, [t, op({ intelligentScope: true })])).text,
      /^danger: The scope has no limit/,
    );
    assert.match(
      (await review(sim, [t, op({ template: sim.outputs("t").uuid })], NO_KEY, { showSames: false })).text,
      /^danger: What this launch attacks cannot be seen/,
    );
  });

  it("caution: a replace, a cancellation and a resume; info: an op that has stopped", async () => {
    const paused = {
      template: t,
      runnerUuid: sim.portal.runners[0].uuid,
      startPaused: true,
      passwordsToSpray: ["p"],
    };
    await sim.up([t, op(paused)]);
    const again = await review(sim, [t, op({ ...paused, triggers: [2] })]);
    assert.match(
      again.text,
      /^caution: Launches .* The cause is a change to triggers\.\ncaution: Cancels the pentest [^\n]*$/,
    );
    assert.deepEqual(again.totals, {
      danger: 0,
      caution: 2,
      info: 0,
      launches: 1,
      cancellations: 1,
      templates: 0,
    });
    assert.match(
      (await review(sim, [t, op({ ...paused, startPaused: false })])).text,
      /^caution: Resumes the pentest/,
    );
    assert.match((await review(sim, [t])).text, /^caution: Cancels the pentest/);
    sim.portal.ops[0].finish();
    await sim.refresh();
    assert.match((await review(sim, [t])).text, /^info: Forgets the pentest/);
  });

  it("compares a launch with the last one, and repeats nothing that it says of the template", async () => {
    await sim.up([t, op({ template: t })]);
    sim.portal.editTemplate(sim.template("t").uuid, { feature_flags: { ntlm_relay: true } });
    const edited = template({ ...t.args, maximumRunTime: 90 });
    const { text } = await review(sim, [edited, op({ template: edited, triggers: [2] })]);
    assert.match(text, /^caution: Since the last launch: Turns on ntlm_relay/m);
    assert.equal(text.match(/Run time: at most 90/g).length, 1);
  });

  it("shows no secret field of the template, even with a key", async () => {
    const sealed = template({ opParamMaxScope: secret("10.77.0.0/24") });
    await sim.up([sealed]);
    const report = await review(sim, [sealed, op({ template: sealed })]);
    assert.equal(report.level, "danger");
    assert.doesNotMatch(JSON.stringify(report), /10\.77/);
  });

  it("exits with 2 only at the level of --fail-on", async () => {
    const { document: input } = await sim.preview([t, op({ template: t })]);
    const codes = [[], ["--fail-on", "danger"], ["--fail-on", "caution"], ["--fail-on", "low"]].map(
      async (flags) => (await sim.command(["review", ...flags], { input })).code,
    );
    assert.deepEqual(await Promise.all(codes), [0, 0, 2, 1]);
  });
});
