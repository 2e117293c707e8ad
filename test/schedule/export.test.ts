import assert from "node:assert/strict";
import { CONTROL } from "../support/markdown";
import { uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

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
