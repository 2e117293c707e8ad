// What the commands say of schedules, and do to them.
import assert from "node:assert/strict";
import { secret, template, uuid } from "../support/declarations";
import { CONTROL } from "../support/markdown";
import { NO_KEY, review } from "../support/review";
import { DAYS, held, NIGHTS, pass, pinned, programme, SITE, schedule } from "../support/schedules";
import { Simulator } from "../support/simulator";

const BERLIN = {
  startOn: "Mon",
  window: { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" },
};
const FREEZES = { freezes: [{ from: "2026-01-20", to: "2026-01-31", timeZone: "UTC", reason: "audit" }] };

let sim: Simulator;
const fresh = () => {
  sim = new Simulator();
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
    ["a disabling", programme({}, { enabled: false }), "info", /Disables the schedule test-dev-s/],
  ] as const) {
    it(`calls ${name} ${level}`, async () => {
      await sim.up(programme());
      const report = await review(sim, [...next]);
      assert.equal(levelOf(report), level, report.text);
      assert.match(report.text, message);
    });
  }

  it("calls an enabling a caution, and danger if the pin has grown meanwhile", async () => {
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
      /^caution: Leaves the schedule test-dev-s disabled/,
    );
  });

  it("calls it danger to forget one that goes on launching", async () => {
    await sim.up(programme({}, {}, { retainOnDelete: true }));
    assert.match(
      (await review(sim, [template(SITE)])).text,
      /^danger: Forgets the schedule .* goes on launching/,
    );
  });

  it("names the runs that fall in a freeze", async () => {
    sim.config.guardrails = FREEZES;
    assert.match(
      (await review(sim, programme())).text,
      /caution: 2 runs fall in the freeze .*\(audit\): Thu 2026-01-22 22:00, Thu 2026-01-29/,
    );
  });

  it("calls a secret pin danger that has changed while the schedule was disabled", async () => {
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
    ["a stop", () => (held(sim).enabled = false), ["caution schedule-disabled"]],
    ["a deletion", () => sim.portal.deleteSchedule("test-dev-s"), ["caution schedule-gone"]],
  ] as const) {
    it(`grades ${name}`, async () => {
      await sim.up(programme());
      edit();
      assert.deepEqual((await drift()).found, found);
    });
  }

  it("calls it danger that the portal has enabled what a hold disabled", async () => {
    await sim.up(programme());
    sim.config.guardrails = { hold: "INC-1" };
    await sim.up(programme());
    held(sim).enabled = true;
    assert.deepEqual((await drift()).found, ["danger schedule-enabled"]);
  });

  it("calls a freeze danger from a week ahead", async () => {
    sim.config.guardrails = FREEZES;
    await sim.up(programme());
    assert.deepEqual((await drift()).found, []);
    sim.now = Date.UTC(2026, 0, 14);
    assert.deepEqual((await drift()).found, ["danger freeze-clash"]);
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

  it("doctor counts the schedules", async () => {
    assert.match((await sim.command(["doctor"])).stdout, /^ok +Manage schedules: 1 schedule, 1 enabled$/m);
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
    assert.match(stderr, /Exported 2 templates and 2 schedules/);
    assert.match(stdout, /^const template_head_office = new pentest\.OpTemplate\("head-office"/m);
    assert.equal(
      stdout.slice(stdout.indexOf("new pentest.Schedule")),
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
    add("c").actions.get("run-pentest").cron = "0 22 * * 1,3";
    add("d", { op_template_name: "No Runner" });
    sim.portal.addSchedule("e\u2028\nrun()\u001b[2J").setAction("pause-pentest", "0 5 * * *");
    const { stdout } = await sim.command(["export"]);
    assert.deepEqual(stdout.match(/(?<=^\/\/ Left to the portal: the schedule ".*" ).*/gm), [
      "differs from its template in opParamMaxScope.",
      "does not name one of these templates.",
      "has cron lines with more than numbers, ranges and *.",
      "has a template without a Runner.",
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
