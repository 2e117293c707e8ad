import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { isSecret, secret, template, uuid } from "../support/simulator/declarations";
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
  schedule,
  withRunner,
} from "../support/simulator/schedules";
import { Simulator } from "../support/simulator/simulator";

const CREATE = ["write pause", "write resume", "write run"];
const MOVE = ["delete run", "delete resume", "pause_op", ...CREATE];
const DELETE = ["delete run", "delete resume", "cancel_op", "delete pause"];
const CRON = { run: "0 22 * * 4", pause: "0 5-21 * * *", resume: "0 22 * * *" };

describe("Schedule", () => {
  let sim: Simulator;
  beforeEach(() => {
    sim = withRunner();
  });

  it("writes its stops first, and its run last, with the whole form and no password", async () => {
    const result = await sim.up(
      programme({ passwordsToSpray: ["hunter2"], featureFlags: { zerologon: false } }),
    );
    assert.deepEqual(calls(result), CREATE);
    const { scheduleName, cron, enabled } = sim.outputs("s");
    assert.deepEqual({ scheduleName, cron, enabled }, { scheduleName: NAME, cron: CRON, enabled: true });
    const { params } = held(sim).actions.get("run-pentest");
    const form = params.schedule_op_form;
    assert.equal(params.op_template_name, "test-dev-t");
    assert.match(String(form.op_name), /^s \[iac:\w+-\w+-\w+\]$/);
    assert.deepEqual(
      [form.op_param_max_scope, form.op_param_min_scope, form.osint_domains],
      ["10.0.0.0/24", null, []],
    );
    assert.ok(form.feature_flags.length > 50);
    assert.doesNotMatch(JSON.stringify([params, sim.state.get("s")]), /hunter2|passwords_to_spray/);
  });

  it("attacks in its window, and a refresh tells when it last fired", async () => {
    await sim.up(programme());
    assert.deepEqual(pass(sim, 72), [0, 1, 2, 3, 4, 22, 23]);
    assert.equal(sim.portal.ops.length, 1);
    await sim.refresh();
    assert.equal(sim.outputs("s").lastTriggeredAt, "2026-01-01T22:00:00Z");
  });

  it("gives the service's last error after a refresh", async () => {
    await sim.up(programme());
    sim.template("t").name = "renamed";
    pass(sim, 23);
    await sim.refresh();
    assert.match(sim.outputs("s").lastError, /run-pentest: .*No template is called test-dev-t/);
  });

  it("sends only the action that changed", async () => {
    await sim.up(programme());
    assert.deepEqual(calls(await sim.up(programme({}, { startOn: "Fri" }))), ["write run"]);
    const wider = programme({ opParamMaxScope: ["10.0.0.0/23"] }, { startOn: "Fri" });
    assert.deepEqual(calls(await sim.up(wider)), ["write run"]);
    assert.equal(pinned(sim).op_param_max_scope, "10.0.0.0/23");
    const spraying = programme(
      { opParamMaxScope: ["10.0.0.0/23"], passwordsToSpray: ["x"] },
      { startOn: "Fri" },
    );
    assert.deepEqual(calls(await sim.up(spraying)), ["write run"]);
  });

  it("sends nothing and says nothing while nothing changes, with a key or without", async () => {
    await sim.up(programme());
    const { changes, sent, warnings } = await sim.run(programme());
    assert.deepEqual([changes, sent, warnings], [[], [], []]);
    sim.env.PENTEST_API_KEY = undefined;
    assert.deepEqual((await sim.preview(programme())).changes, []);
  });

  it("pauses its pentest to move its window, and cancels it when deleted", async () => {
    await sim.up(programme());
    const bystander = sim.portal.addOp({ runner_uuid: uuid(7), op_name: "s" });
    pass(sim, 23);
    assert.deepEqual(calls(await sim.up(programme({}, DAYS))), MOVE);
    assert.deepEqual(calls(await sim.up([template(SITE)])), DELETE);
    assert.deepEqual(sim.portal.liveOps, [bystander]);
  });

  it("cancels a pentest that cannot be paused", async () => {
    await sim.up(programme());
    pass(sim, 22);
    sim.portal.ops[0].state = "preparing";
    const result = await sim.up(programme({}, { enabled: false }));
    assert.deepEqual(calls(result), ["delete run", "delete resume", "cancel_op", "write pause"]);
    assert.match(result.warnings.join(), /Cancelled its pentest .*, as it could not be paused/);
  });

  it("waits for a pentest that was launched a moment ago to be listed", async () => {
    sim.sandbox.quirks.listLagMs = 20_000;
    await sim.up(programme());
    sim.now = Date.UTC(2026, 0, 1, 22, 0, 1);
    assert.deepEqual(calls(await sim.run(programme({}, DAYS))), MOVE);
  });

  it("drops from the pin a field whose line is deleted", async () => {
    await sim.up(programme({ opParamBlacklist: ["10.0.0.5"], featureFlags: { password_spray: true } }));
    await sim.up(programme());
    assert.equal(pinned(sim).op_param_blacklist, null);
    assert.equal(pinned(sim).feature_flags.find(({ name }) => name === "password_spray").value, false);
  });

  it("takes raw cron lines, and deletes one that goes", async () => {
    await sim.up(programme({}, { cron: { ...CRON, cancel: "0 6 * * 0" } }));
    assert.equal(held(sim).actions.get("cancel-pentest").cron, "0 6 * * 0");
    const result = await sim.up(programme({}, { cron: CRON }));
    assert.deepEqual(calls(result), [
      "delete run",
      "delete resume",
      "write resume",
      "write run",
      "delete cancel",
    ]);
  });

  it("is created suspended, with nothing that could launch, and written later", async () => {
    assert.deepEqual(calls(await sim.up(programme({}, { enabled: false }))), ["write pause"]);
    assert.deepEqual(calls(await sim.up(programme())), CREATE);
    assert.deepEqual(pass(sim, 24), [0, 22, 23]);
  });

  it("restores what the portal did to its actions, even without a refresh", async () => {
    await sim.up(programme());
    held(sim).actions.delete("pause-pentest");
    pinned(sim).op_param_max_scope = "10.0.0.0/8";
    await sim.up(programme());
    assert.equal(held(sim).actions.get("pause-pentest").cron, CRON.pause);
    assert.equal(pinned(sim).op_param_max_scope, "10.0.0.0/24");
  });

  it("is created again once a refresh has found it gone", async () => {
    await sim.up(programme());
    sim.portal.deleteSchedule(NAME);
    await sim.refresh();
    assert.deepEqual(calls(await sim.up(programme())), CREATE);
  });

  it("does not take itself for gone under another account's key", async () => {
    await sim.up(programme());
    sim.state.delete("t");
    sim.env.PENTEST_API_KEY = sim.portal.addKey("User", "Other Ltd.");
    assert.ok((await sim.refresh()).error);
    await sim.fails([], /belongs to "Sandbox Inc.", and this key is for "Other Ltd."/);
    assert.ok(sim.state.has("s"));
  });

  describe("with a name that is taken", () => {
    const inPortal = () => sim.portal.addSchedule(NAME).setAction("run-pentest", "0 3 * * *", {});

    it("overwrites nothing without adopt", async () => {
      inPortal();
      const result = await sim.fails(programme(), /"test-dev-s" is already taken .* Set adopt: true/);
      assert.deepEqual(calls(result), []);
      assert.deepEqual(calls(await sim.up(programme({}, { adopt: true }))), [
        "write pause",
        "delete run",
        ...CREATE,
      ]);
    });

    it("refuses a name that differs only in case", async () => {
      inPortal();
      await sim.fails(programme({}, { scheduleName: NAME.toUpperCase() }), /differs only in case or spaces/);
    });

    it("adopts what an interrupted run wrote, but only for the same form", async () => {
      await sim.fails(programme(), /crashed/, { crashAt: "s" });
      await sim.fails(programme({ opParamMaxScope: ["10.9.0.0/24"] }), /already taken/);
      assert.deepEqual(calls(await sim.up(programme())), []);
    });

    it("waits for a live pentest that it could not pause, as it has no tag", async () => {
      await sim.up([template(SITE)]);
      sim.portal.addSchedule(NAME).setAction("run-pentest", "0 3 * * *", { op_template_name: "test-dev-t" });
      pass(sim, 4);
      await sim.fails(
        programme({}, { adopt: true }),
        /may have launched the live pentest .*pulumi-pentest stop/,
      );
      sim.portal.ops[0].finish();
      await sim.up(programme({}, { adopt: true }));
    });

    it("refuses two resources of one name", async () => {
      const [t, first] = programme();
      const second = schedule({ template: t, ...NIGHTS, scheduleName: NAME }, "other");
      await sim.fails([t, first, second], /scheduleName: names the schedule that \S+::s manages too/);
    });

    it("hands the schedule over when the resource is renamed without an alias", async () => {
      await sim.up(programme());
      const t = template(SITE);
      const result = await sim.up([t, schedule({ template: t, ...NIGHTS, scheduleName: NAME }, "s")]);
      assert.deepEqual(calls(result), []);
      const renamed = schedule({ template: t, ...NIGHTS, scheduleName: NAME, adopt: true }, "other");
      assert.deepEqual(calls(await sim.up([t, renamed])), ["write run"]);
      assert.equal(held(sim).actions.size, 3);
    });
  });

  describe("replaced", () => {
    it("is deleted before the next is created", async () => {
      await sim.up(programme());
      pass(sim, 23);
      // The old one keeps an idle pause until the new one exists, so that a stop always has one to disable.
      assert.deepEqual(calls(await sim.up(programme({}, { scheduleName: "next" }))), [
        ...["delete run", "delete resume", "cancel_op", "write pause"],
        ...CREATE,
        "delete pause",
      ]);
      const again = await sim.up(programme({}, { scheduleName: "next" }), { replace: ["s"] });
      assert.deepEqual(calls(again), ["delete run", "delete resume", "delete pause", ...CREATE]);
    });

    it("is refused while retainOnDelete would keep the old one launching", async () => {
      await sim.up(programme({}, {}, { retainOnDelete: true }));
      await sim.fails(
        programme({}, { scheduleName: "next" }, { retainOnDelete: true }),
        /retainOnDelete would keep/,
      );
    });
  });

  describe("with secrets", () => {
    it("warns that the account's readers see the form, and seals each copy in state", async () => {
      const result = await sim.up(programme({ opParamBlacklist: secret(["10.0.0.77"]) }));
      assert.match(result.warnings.join(), /any reader of the account sees it/);
      assert.equal(pinned(sim).op_param_blacklist, "10.0.0.77");
      assert.ok(isSecret(sim.state.get("s").outputs.__pin));
      await sim.refresh();
      assert.doesNotMatch(JSON.stringify(sim.export()), /10\.0\.0\.77/);
    });

    it("keeps a secret out of an error that quotes the request", async () => {
      sim.sandbox.addFault({ operation: "create_scheduled_action", reply: "echo", skip: 2 });
      const { error } = await sim.fails(
        programme({ opParamBlacklist: secret(["10.0.0.77"]) }),
        /its reason is withheld/,
      );
      assert.doesNotMatch(error, /10\.0\.0\.77/);
    });
  });

  for (const [name, program, message] of [
    ["no Runner", programme({ runnerUuid: undefined }), /template: has no Runner.* Set runnerUuid/],
    ["no scope", programme({ opParamMaxScope: undefined }), /opParamMaxScope: is not set/],
    ["no template", [schedule(NIGHTS)], /template: is missing/],
    [
      "a template that no code declares",
      [schedule({ ...NIGHTS, template: uuid(1) })],
      /not an OpTemplate of this program/,
    ],
    [
      "a misspelt input",
      programme({}, { enable: false }),
      /enable: is not a known name. Did you mean enabled/,
    ],
    ["a quoted false", programme({}, { enabled: "false" }), /enabled: "false" is not valid/],
    ["a secret window", programme({}, { window: secret(NIGHTS.window) }), /window: is a secret/],
    ["a secret pauseHourly", programme({}, { pauseHourly: secret(false) }), /pauseHourly: is a secret/],
    ["a window without a start", programme({}, { startOn: undefined }), /startOn: is missing/],
    ["all changes ignored", programme({}, {}, { ignoreChanges: ["*"] }), /would freeze this schedule's pin/],
    ["its template ignored", programme({}, {}, { ignoreChanges: ["template"] }), /would freeze the pin/],
  ] as const) {
    it(`fails the preview for ${name}`, () => sim.fails([...program], message, { preview: true }));
  }

  it("refuses to ignore all changes once it exists, too", async () => {
    await sim.up(programme());
    await sim.fails(programme({}, {}, { ignoreChanges: ["*"] }), /would freeze this schedule's pin/);
  });

  it("previews inputs that are not known yet", async () => {
    await sim.up(programme());
    const unknown = () => pulumi.output(Object(pulumi).unknown);
    const { changes } = await sim.preview(
      programme({ runnerUuid: unknown }, { window: unknown, enabled: unknown }),
    );
    assert.deepEqual(changes, ["update t", "update s"]);
  });

  it("fails the preview on a service without schedules", async () => {
    sim = new Simulator({ quirks: { withoutMembers: ["Mutation.disable_schedule"] } });
    await sim.fails(programme(), /no operations for schedules/, { preview: true });
  });

  it("writes the internal type by the service's own name", async () => {
    sim = new Simulator({ dialect: "product" });
    await sim.up(programme());
    assert.equal(pinned(sim).op_type, "Scout");
  });

  it("leaves no run if the service holds other lines than were sent", async () => {
    sim.sandbox.quirks.cronSpelling = "foreign";
    await sim.fails(programme(), /for the pause, and holds "cron\(/);
    await sim.fails(
      programme({}, { cron: { run: CRON.run } }),
      /for the run, and holds .* left without a run/,
    );
    assert.deepEqual(pass(sim, 48), []);
  });

  it("leaves no run if the service drops the nulls that clear", async () => {
    sim.sandbox.quirks.dropsNullParams = true;
    await sim.fails(programme(), /holds another form for the run than was sent/);
    assert.deepEqual(pass(sim, 48), []);
  });

  it("adds a few requests to a refresh of many templates and schedules", async () => {
    const templates = Array.from({ length: 200 }, (_, at) => template(SITE, `t${at}`));
    const [t, s] = programme();
    await sim.up([t, s]);
    // Copies in state and in the portal are as good as 400 creates, and far quicker.
    const [ofTemplate, ofSchedule, original] = [sim.state.get("t"), sim.state.get("s"), held(sim)];
    for (const { name } of templates) {
      const { uuid: id } = sim.portal.addTemplate(name, sim.template("t").form);
      sim.state.set(name, { ...ofTemplate, id, outputs: { ...ofTemplate.outputs, uuid: id } });
    }
    sim.state.delete("s");
    const without = (await sim.refresh()).requests.length;
    for (const { name } of templates) {
      const copy = sim.portal.addSchedule(name);
      for (const [action, { cron, params }] of original.actions) copy.setAction(action, cron, params);
      const outputs = { ...ofSchedule.outputs, scheduleName: name, template: sim.state.get(name).id };
      sim.state.set(`s-${name}`, { ...ofSchedule, outputs });
    }
    const { requests, error } = await sim.refresh();
    assert.deepEqual([error, without, requests.length, sim.state.size], [undefined, 3, 12, 401]);
  });
});
