import assert from "node:assert/strict";
import { template } from "../support/simulator/declarations";
import {
  calls,
  held,
  NAME,
  NIGHTS,
  pass,
  pinned,
  programme,
  SITE,
  STOP_ALL,
  schedule,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("the commands of an incident", () => {
  beforeEach(async () => {
    sim = withRunner();
    await sim.up(programme());
    pass(sim, 23);
  });

  for (const [command, operation] of [
    ["stop", "cancel_op"],
    ["pause", "pause_op"],
  ]) {
    it(`${command} --all names the enabled schedules, and leaves them`, async () => {
      const { code, stderr } = await sim.command([command, "--all", "--yes"]);
      assert.deepEqual([code, held(sim).enabled], [0, true]);
      assert.match(stderr, /1 enabled schedule\. They will launch or resume again.*\n {2}"test-dev-s"/);
    });

    it(`${command} --all --schedules disables them first, and only with --yes`, async () => {
      const before = sim.sandbox.mutations.length;
      assert.equal((await sim.command([command, "--all", "--schedules"])).code, 1);
      assert.equal((await sim.command([command, "--all", "--yes", "--schedules"])).code, 0);
      const sent = sim.sandbox.mutations.slice(before).map((request) => request.operation);
      assert.deepEqual([sent, pass(sim, 8 * 24)], [["disable_schedule", operation], []]);
    });
  }

  it("stop the pentests even if a schedule cannot be disabled, and exit with 1", async () => {
    sim.sandbox.addFault({ operation: "disable_schedule", reply: "forbidden" });
    const { code, stderr } = await sim.command(["stop", "--all", "--yes", "--schedules"]);
    assert.deepEqual([code, sim.portal.liveOps], [1, []]);
    assert.match(stderr, /The schedule "test-dev-s" at .* may still be enabled/);
  });

  for (const command of ["stop", "pause"]) {
    it(`${command} --all looks for the pentest of a run that fired while the list lags`, async () => {
      sim.portal.ops[0].finish();
      sim.sandbox.quirks.listLagMs = 20_000;
      sim.now = Date.UTC(2026, 0, 8, 22, 0, 2);
      const { code } = await sim.command([command, "--all", "--yes", "--schedules"]);
      assert.deepEqual([code, sim.portal.ops.length, pass(sim, 24)], [0, 2, []]);
    });
  }

  it("stop --all looks for 30 s at most, and says what it did not find", async () => {
    sim.portal.ops[0].finish();
    sim.template("t").name = "renamed";
    sim.now = Date.UTC(2026, 0, 8, 22, 0, 2);
    const { code, stderr } = await sim.command(STOP_ALL);
    assert.deepEqual([code, sim.now], [0, Date.UTC(2026, 0, 8, 22, 0, 32)]);
    assert.match(stderr, /No pentest with the tag of "test-dev-s" was listed within 30 s/);
  });

  it("enable deletes the resume and the run, and only then enables", async () => {
    await sim.command(["pause", "--all", "--yes", "--schedules"]);
    const before = sim.sandbox.mutations.length;
    assert.match((await sim.command(["enable", "--all"])).stderr, /Add --yes.*1 stopped\n {2}"test-dev-s"/s);
    const { code, stdout } = await sim.command(["enable", "--all", "--yes"]);
    const sent = sim.sandbox.mutations.slice(before);
    assert.deepEqual([code, calls({ sent })], [0, ["delete resume", "delete run", "enable_schedule"]]);
    assert.match(stdout, /launches nothing until the next reconcile.*pulumi-pentest reconcile --stack/s);
    assert.deepEqual(pass(sim, 8 * 24), []);
  });

  it("enable leaves alone the portal's schedule, and one that is not stopped", async () => {
    const clicked = Object.assign(sim.portal.addSchedule("Clicked"), { enabled: false });
    clicked.setAction("run-pentest", "0 1 * * *");
    const before = sim.sandbox.mutations.length;
    const results = [];
    for (const args of [["--all", "--yes"], ["Clicked"], [NAME], ["test-dev-x"], []])
      results.push(await sim.command(["enable", ...args]));
    assert.deepEqual(
      [results.map(({ code }) => code), sim.sandbox.mutations.length],
      [[0, 1, 0, 1, 1], before],
    );
    assert.match(results[0].stderr, /"Clicked" was made in the portal/);
    assert.match(results[3].stderr, /Did you mean test-dev-s\?/);
  });

  it("enable leaves it stopped if the run cannot be deleted, although a write has enabled it", async () => {
    sim.sandbox.quirks.writesEnable = true;
    await sim.command(STOP_ALL);
    sim.sandbox.addFault({ operation: "delete_scheduled_action", reply: "forbidden", skip: 1 });
    const { code, stderr } = await sim.command(["enable", NAME]);
    assert.deepEqual([code, held(sim).enabled], [1, false]);
    assert.match(stderr, /is still stopped/);
  });

  it("list links a pentest to its schedule by its tag, or else by the name in the run's params", async () => {
    for (const [name, op_name] of [["Clicked", "Weekly"], ["Nameless"]])
      sim.portal
        .addSchedule(name)
        .setAction("run-pentest", "0 0 2 1 *", { schedule_op_form: { op_name, runner_name: "r" } });
    pass(sim, 2);
    const list = (...args: string[]) => sim.command(["list", "--format", "json", ...args]);
    const linked = async (...args: string[]) =>
      JSON.parse((await list(...args)).stdout).pentests.map(({ schedule }) => schedule);
    assert.deepEqual(await linked(), [undefined, "Clicked", NAME]);
    assert.deepEqual(await linked("--until", "2026-01-01"), [NAME]);
    assert.deepEqual(await linked("--schedule", "Clicked"), ["Clicked"]);
    assert.match((await list("--schedule", "Nameless")).stderr, /cannot be told from others/);
    assert.match((await list("--schedule", "clicked")).stderr, /Did you mean Clicked\?/);
    sim.portal.deleteSchedule(NAME);
    assert.deepEqual(await linked("--schedule", NAME), [NAME]);
  });

  it("doctor counts the schedules", async () => {
    assert.match((await sim.command(["doctor"])).stdout, /^ok +Manage schedules: 1 schedule, 1 enabled$/m);
  });
});

describe("--reaching", () => {
  const sites = ["10.1.0.0/24", "10.2.0.0/24"].flatMap((scope, at) => {
    const t = template({ ...SITE, opParamMaxScope: [scope] }, `t${at + 1}`);
    return [t, schedule({ template: t, ...NIGHTS, scheduleName: `site ${at + 1}` }, `s${at + 1}`)];
  });
  const STOP = ["stop", "--reaching", "10.1.0.0/16", "--yes"];
  const liveScopes = () => sim.portal.liveOps.map(({ form }) => form.op_param_max_scope);
  const enabled = () => sim.portal.schedules.filter((each) => each.enabled).map(({ name }) => name);
  beforeEach(async () => {
    sim = withRunner();
    await sim.run(sites);
    pass(sim, 23);
  });

  it("stops one site's pentests and schedules, and only with --yes", async () => {
    assert.match((await sim.command(STOP.slice(0, -1))).stderr, /Add --yes.*1 live that may reach/s);
    const { code, stderr } = await sim.command(STOP);
    assert.deepEqual([code, liveScopes(), enabled().length], [0, ["10.2.0.0/24"], 2]);
    assert.match(stderr, /1 enabled schedule that may reach those addresses.*\n {2}"site 1"\n$/);
    assert.equal((await sim.command([...STOP, "--schedules"])).code, 0);
    assert.deepEqual([liveScopes(), enabled()], [["10.2.0.0/24"], ["site 2"]]);
  });

  it("picks what has no limit or cannot be read, and not what excludes the site", async () => {
    const forms = {
      unlimited: {},
      spreading: { op_param_min_scope: "10.9.0.0/24" },
      opaque: { op_param_max_scope: "db01" },
      external: { op_type: "ExternalAttack" },
      excluding: { op_param_max_scope: "10.0.0.0/8", op_param_blacklist: "10.1.0.0/16" },
    };
    for (const [op_name, form] of Object.entries(forms)) sim.portal.addOp({ op_name, ...form });
    const { stdout } = await sim.command(["list", "--reaching", "10.1.0.7", "--format", "json"]);
    assert.deepEqual(
      JSON.parse(stdout).pentests.map(({ name, schedule }) => schedule ?? name),
      ["external", "opaque", "spreading", "unlimited", "site 1"],
    );
  });

  it("disables the schedule that would resume a picked pentest, and only pauses a pentest of other addresses whose schedule is picked", async () => {
    pinned(sim, "site 1").op_param_max_scope = "10.7.0.0/24";
    pinned(sim, "site 2").op_param_max_scope = "10.1.5.0/24";
    assert.equal((await sim.command([...STOP, "--schedules"])).code, 0);
    assert.deepEqual(
      [liveScopes(), enabled(), sim.portal.liveOps[0].state],
      [["10.2.0.0/24"], [], "user_paused"],
    );
  });

  it("reads each scope by itself where a list of them is too large", async () => {
    sim.sandbox.addFault({ operation: "pentests_page", reply: "garbled" });
    sim.sandbox.addFault({ operation: "schedules", reply: "garbled" });
    assert.equal((await sim.command([...STOP, "--schedules"])).code, 0);
    assert.deepEqual([liveScopes(), enabled()], [["10.2.0.0/24"], ["site 2"]]);
  });

  it("refuses a scope that is empty or wrong, and --all beside it", async () => {
    for (const args of [[""], ["10.1.0.5/16"], ["berlin"], ["10.1.0.0/16", "--all"]]) {
      const { code, stderr } = await sim.command(["stop", "--yes", "--reaching", ...args]);
      assert.deepEqual([code, liveScopes().length], [1, 2]);
      assert.match(stderr, /--reaching/);
    }
  });
});
