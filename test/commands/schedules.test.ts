// What the commands say of schedules, and do to them.
import assert from "node:assert/strict";
import { secret, template, uuid } from "../support/declarations";
import { CONTROL } from "../support/markdown";
import { NO_KEY, review } from "../support/review";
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
  schedule,
  withRunner,
} from "../support/schedules";
import { Simulator } from "../support/simulator";

const BERLIN = {
  startOn: "Mon",
  window: { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" },
};
const FREEZES = { freezes: [{ from: "2026-01-20", to: "2026-01-31", timeZone: "UTC", reason: "audit" }] };

let sim: Simulator;
const fresh = () => {
  sim = withRunner();
};
const levelOf = (report) => report.resources.find(({ type }) => type === "Schedule").level;

describe("review of a schedule", () => {
  beforeEach(fresh);

  it("calls a new one a caution, with its reach, its next runs and the week's hours", async () => {
    const { fullDocument: input } = await sim.preview(programme({}, BERLIN));
    const { stdout, code } = await sim.command(["review", "--fail-on", "danger"], { input });
    assert.equal(code, 0);
    assert.match(stdout, /^### ⚠️ Caution: this changes 1 template and 1 schedule in/);
    assert.match(stdout, /At each run: Launches a pentest .* It reaches 256 addresses: `10\.0\.0\.0\/24`/);
    assert.match(
      stdout,
      /Next runs: Mon 2026-01-05 22:00, Mon 2026-01-12 22:00, Mon 2026-01-19 22:00 \(Europe\/Berlin\)/,
    );
    assert.match(stdout, /\n {2}Mon \.{22}\+#\n {2}Tue ####\+\.{17}\+#\n/);
    assert.match(
      stdout,
      /ℹ️ The service's cron is in UTC .* only from 22:00 to 04:00 while the clocks are at UTC\+01:00/,
    );
  });

  it("cannot see a new pin without a key, which is danger", async () => {
    assert.match(
      (await review(sim, programme(), NO_KEY)).text,
      /danger: It pins its template as the service/,
    );
  });

  const CRON = { run: "0 22 * * 4", pause: "0 5 * * *", resume: "0 22 * * *" };
  for (const [name, next, level, message] of [
    ["more reach", programme({ opParamMaxScope: ["10.0.0.0/23"] }), "danger", /Reaches 256 more/],
    ["another Runner", programme({ runnerUuid: uuid(8) }), "danger", /runnerUuid/],
    ["a risky flag", programme({ featureFlags: { zerologon: true } }), "danger", /Turns on zerologon/],
    ["more hours", programme({}, DAYS), "danger", /May attack for [\d,]+ more hours/],
    ["a lost pause", programme({}, { cron: { run: CRON.run } }), "danger", /Nothing pauses its pentests/],
    ["another start", programme({}, { startOn: "Fri" }), "caution", /Next runs: Fri 2026-01-02 22:00/],
    ["a deletion", [template(SITE)], "caution", /Deletes the schedule test-dev-s/],
    ["an exclusion", programme({ opParamBlacklist: ["10.0.0.5"] }), "info", /Reaches 1 fewer address/],
    ["fewer hours", programme({}, { window: { ...NIGHTS.window, to: "03:00" } }), "info", /fewer hours/],
    ["a label", programme({ opName: "Weekly" }), "info", /Changes nothing that it launches/],
    ["a suspension", programme({}, { enabled: false }), "caution", /Suspends the schedule test-dev-s/],
    ["a single pause", programme({}, { pauseHourly: false }), "caution", /pauses only as its window closes/],
  ] as const) {
    it(`calls ${name} ${level}`, async () => {
      await sim.up(programme());
      const report = await review(sim, [...next]);
      assert.equal(levelOf(report), level, report.text);
      assert.match(report.text, message);
    });
  }

  it("calls the end of a suspension a caution, and danger if the pin has grown meanwhile", async () => {
    await sim.up(programme());
    await sim.up(programme({}, { enabled: false }));
    assert.equal(levelOf(await review(sim, programme())), "caution");
    const wider = { opParamMaxScope: ["10.0.0.0/16"] };
    await sim.up(programme(wider, { enabled: false }));
    assert.equal(levelOf(await review(sim, programme(wider))), "danger");
  });

  it("calls it danger to give a schedule a template that reaches more", async () => {
    const wide = template({ ...SITE, opParamMaxScope: ["10.0.0.0/16"] }, "wide");
    await sim.up([wide, ...programme()]);
    const report = await review(sim, [wide, template(SITE), schedule({ template: wide, ...NIGHTS })]);
    assert.match(report.text, /^danger: Reaches 65,280 more addresses/);
  });

  it("names the live pentest that a narrower pin cancels", async () => {
    await sim.up(programme());
    pass(sim, 23);
    const { text } = await review(sim, programme({ opParamBlacklist: ["10.0.0.5"] }));
    assert.match(text, new RegExp(`caution: Cancels its live pentest ${sim.portal.ops[0].id}`));
  });

  it("says that one that was stopped stays disabled", async () => {
    await sim.up(programme());
    held(sim).enabled = false;
    assert.match(
      (await review(sim, programme({}, DAYS))).text,
      /caution: Leaves the schedule test-dev-s stopped/,
    );
  });

  it("calls it danger to forget one that goes on launching", async () => {
    await sim.up(programme({}, {}, { retainOnDelete: true }));
    assert.match(
      (await review(sim, [template(SITE)])).text,
      /^danger: Forgets the schedule .* goes on launching/,
    );
  });

  it("calls a secret pin danger that has changed while the schedule was suspended", async () => {
    const opParamBlacklist = secret(["10.0.0.77"]);
    const wider = { opParamMaxScope: ["10.0.0.0/16"] };
    await sim.up(programme({ opParamBlacklist }));
    await sim.up(programme(wider, { enabled: false }));
    await sim.up(programme({ ...wider, opParamBlacklist }, { enabled: false }));
    assert.equal(levelOf(await review(sim, programme({ ...wider, opParamBlacklist }))), "danger");
  });

  it("calls a removed secret exclusion danger, and never shows it", async () => {
    await sim.up(programme({ opParamBlacklist: secret(["10.0.0.77"]) }));
    const report = await review(sim, programme());
    assert.equal(levelOf(report), "danger");
    assert.doesNotMatch(JSON.stringify(report), /10\.0\.0\.7[678]|opType/);
  });
});

describe("drift of a schedule", () => {
  beforeEach(fresh);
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

  it("calls a freeze a caution from a week ahead, danger once it is due, and a caution when it is over", async () => {
    sim.config.guardrails = FREEZES;
    await sim.up(programme());
    const foundOn = (day: number) => {
      sim.now = Date.UTC(2026, 0, day);
      return drift().then(({ found }) => found);
    };
    assert.deepEqual(await foundOn(12), []);
    assert.deepEqual(await foundOn(13), ["caution freeze-clash"]);
    assert.deepEqual(await foundOn(18), ["danger freeze-clash"]);
    await sim.up(programme());
    assert.deepEqual(await foundOn(31), []);
    assert.deepEqual(await foundOn(32), ["caution schedule-suspended"]);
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

describe("the commands of an incident", () => {
  beforeEach(async () => {
    fresh();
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
    assert.match(stdout, /Nothing launches until the next `pulumi up --refresh`/);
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
    assert.match(results[0].stderr, /"Clicked" is the portal's/);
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
    fresh();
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

  it("disables the schedule that would resume a picked pentest, and halts the pentest of a picked schedule", async () => {
    pinned(sim, "site 1").op_param_max_scope = "10.7.0.0/24";
    pinned(sim, "site 2").op_param_max_scope = "10.1.5.0/24";
    assert.equal((await sim.command([...STOP, "--schedules"])).code, 0);
    assert.deepEqual([liveScopes(), enabled()], [[], []]);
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

describe("export of a schedule", () => {
  const FORM = { op_param_max_scope: "10.0.0.0/24", runner_uuid: uuid(7) };
  beforeEach(() => {
    sim = new Simulator({ quirks: { cronSpelling: "names", listsOnlySetFlags: true } });
    sim.portal.addTemplate("Head office", FORM);
  });
  const add = (name: string, params = {}) => {
    const added = sim.portal.addSchedule(name);
    added.setAction("run-pentest", "0 22 * * 1-4", { op_template_name: "Head office", ...params });
    return added;
  };

  it("adopts it with its own lines, and keeps a disabled one disabled", async () => {
    add("Weekly", { schedule_op_form: { op_name: "Weekly" } }).setAction("pause-pentest", "0 5 * * *");
    add("Off").enabled = false;
    const { stdout, stderr } = await sim.command(["export"]);
    assert.match(stderr, /Exported 1 template and 2 schedules/);
    assert.match(stdout, /^const template_head_office = new pentest\.OpTemplate\("head-office"/m);
    assert.equal(
      stdout.slice(stdout.indexOf("new pentest.Schedule"), stdout.indexOf("\n// Left to")),
      `new pentest.Schedule("off", {
  scheduleName: "Off",
  adopt: true,
  template: template_head_office,
  cron: { run: "0 22 * * 1-4" },
  enabled: false,
});

new pentest.Schedule("weekly", {
  scheduleName: "Weekly",
  adopt: true,
  template: template_head_office,
  cron: { run: "0 22 * * 1-4", pause: "0 5 * * *" },
});
`,
    );
  });

  it("leaves to the portal each one that adopting would change, and says why", async () => {
    sim.portal.addTemplate("No Runner", { ...FORM, runner_uuid: null });
    add("a", { schedule_op_form: { op_param_max_scope: "10.0.0.0/28" } });
    add("b", { op_template_name: undefined });
    add("c").actions.get("run-pentest").cron = "0 22 1 * 1";
    add("d", { op_template_name: "No Runner" });
    add("dd", { agent_name: "other-runner" });
    sim.portal.addSchedule("e\u2028\nrun()\u001b[2J").setAction("pause-pentest", "0 5 * * *");
    const { stdout } = await sim.command(["export"]);
    assert.deepEqual(stdout.match(/(?<=^\/\/ Left to the portal: the schedule ".*" ).*/gm), [
      "differs from its template in opParamMaxScope.",
      "does not name one of these templates.",
      "has cron lines that code cannot declare.",
      "has a template without a Runner.",
      "has agent_name in its params, which a pin would drop.",
      "launches nothing.",
    ]);
    assert.doesNotMatch(stdout, /pentest\.Schedule|^run/m);
    assert.doesNotMatch(stdout, CONTROL);
  });

  it("gives names that differ only in spelling a resource each", async () => {
    for (const name of ["A b", "a-B"]) add(name);
    assert.equal(new Set((await sim.command(["export"])).stdout.match(/^new pentest\.Schedule.*/gm)).size, 2);
  });
});
