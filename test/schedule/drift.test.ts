import assert from "node:assert/strict";
import { secret } from "../support/simulator/declarations";
import { BERLIN, held, pass, pinned, programme, withRunner } from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("drift of a schedule", () => {
  beforeEach(() => {
    sim = withRunner();
  });
  const drift = async (showSecrets = false) => {
    const { stdout } = await sim.command(["drift", "--format", "json"], { input: sim.export(showSecrets) });
    const report = JSON.parse(stdout);
    const findings = report.resources
      .filter(({ type }) => type === "Schedule")
      .flatMap(({ findings }) => findings);
    return { ...report, found: findings.map(({ level, kind }) => `${level} ${kind}`) };
  };
  const editTemplate = (form) => sim.portal.editTemplate(sim.template("t").uuid, form);

  for (const [name, edit, found] of [
    ["nothing", () => {}, []],
    ["a wider template", () => editTemplate({ op_param_max_scope: "10.0.0.0/8" }), []],
    ["a narrower template", () => editTemplate({ op_param_blacklist: "10.0.0.9" }), ["danger pin-stale"]],
    [
      "a wider pin",
      () => (pinned(sim).op_param_max_scope = "10.0.0.0/8"),
      ["danger reach-widened", "danger pin-stale"],
    ],
    [
      "a lost pause",
      () => held(sim).actions.delete("pause-pentest"),
      ["danger hours-widened", "danger pause-lost"],
    ],
    [
      "a run without a pin",
      () => held(sim).setAction("run-pentest", "0 22 * * 4", { op_template_name: "test-dev-t" }),
      ["danger pin-lost"],
    ],
    ["a stop", () => (held(sim).enabled = false), ["caution schedule-stopped"]],
    ["a deletion", () => sim.portal.deleteSchedule("test-dev-s"), ["caution schedule-gone"]],
  ] as const) {
    it(`grades ${name}`, async () => {
      await sim.up(programme());
      edit();
      assert.deepEqual((await drift()).found, found);
    });
  }

  it("calls it danger that the portal has given a run to what a hold suspended", async () => {
    await sim.up(programme());
    sim.config.guardrails = { hold: "INC-1" };
    await sim.up(programme());
    held(sim).setAction("resume-pentest", "0 22 * * *");
    assert.deepEqual((await drift()).found, [
      "danger schedule-enabled",
      "danger hours-widened",
      "info hours-narrowed",
    ]);
  });

  it("says to add an exclusion to the code, if that declares the blacklist", async () => {
    await sim.up(programme({ opParamBlacklist: ["10.0.0.5"] }));
    editTemplate({ op_param_blacklist: "10.0.0.5,10.0.0.9" });
    const [{ message }] = (await drift()).resources.find(({ type }) => type === "Schedule").findings;
    assert.match(
      message,
      /Add the portal's edit of opParamBlacklist to the code: pulumi up --refresh would undo it\.$/,
    );
  });

  it("reports a run that failed, and not a pause that had nothing to pause", async () => {
    sim.sandbox.quirks.idleActionsFail = true;
    await sim.up(programme());
    pass(sim, 8);
    assert.ok(held(sim).actions.get("pause-pentest").lastError);
    assert.deepEqual((await drift()).found, []);
    sim.template("t").name = "renamed";
    pass(sim, 24);
    assert.deepEqual((await drift()).found, ["caution schedule-failed"]);
  });

  it("names a Runner that the account has lost, and a line that the service has come to misread", async () => {
    await sim.up(programme());
    sim.portal.runners.pop();
    sim.sandbox.quirks.misreadsCron = "weekdays";
    assert.deepEqual((await drift()).found, ["danger hours-unseen", "caution runner-unknown"]);
  });

  it("finds nothing in a monthly one that launches paused, until the portal takes that away", async () => {
    await sim.up(programme({}, { ...BERLIN, startOn: 10 }));
    assert.deepEqual((await drift()).found, []);
    pinned(sim).start_paused = null;
    assert.deepEqual((await drift()).found, ["danger hours-widened"]);
  });

  it("lists those that the stack does not manage", async () => {
    await sim.up(programme());
    sim.portal.addSchedule("Clicked").setAction("run-pentest", "0 1 * * *");
    assert.deepEqual(
      (await drift()).unmanagedSchedules.map(({ name }) => name),
      ["Clicked"],
    );
  });

  it("compares a secret pin without showing it", async () => {
    await sim.up(programme({ opParamBlacklist: secret(["10.0.0.77"]) }));
    pinned(sim).op_param_blacklist = null;
    const report = await drift(true);
    assert.equal(report.level, "danger");
    assert.doesNotMatch(JSON.stringify(report), /10\.0\.0\.77/);
  });
});
