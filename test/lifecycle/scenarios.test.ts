// One table of the scenarios that every resource meets. Each cell is what the service receives from the last `up`.
import assert from "node:assert/strict";
import { component, type Declaration, op, template } from "../support/simulator/declarations";
import { NIGHTS, SITE, schedule, withRunner } from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

const FORM = { ...SITE, maximumRunTime: 60 };

/** A resource as the scenarios need it. `args` is laid over its inputs, and a schedule brings its own template. */
interface Subject {
  declare(args?: object, name?: string, opts?: object): Declaration[];
  change: object;
  removal: object;
  editInPortal(sim: Simulator): unknown;
  deleteInPortal(sim: Simulator): unknown;
}

const SUBJECTS: Record<string, Subject> = {
  OpTemplate: {
    declare: (args = {}, name = "r", opts = {}) => [template({ ...FORM, ...args }, name, opts)],
    change: { maximumRunTime: 90 },
    removal: { maximumRunTime: undefined },
    editInPortal: (sim) => sim.portal.editTemplate(sim.template("r").uuid, { maximum_run_time: 30 }),
    deleteInPortal: (sim) => sim.portal.deleteTemplate(sim.template("r").uuid),
  },
  Op: {
    declare: (args = {}, name = "r", opts = {}) => [op({ ...FORM, ...args }, name, opts)],
    change: { maximumRunTime: 90 },
    removal: { maximumRunTime: undefined },
    editInPortal: ({ portal }) => portal.ops[0].pause(),
    deleteInPortal: ({ portal }) => portal.deleteOp(portal.ops[0].id),
  },
  Schedule: {
    declare(args = {}, name = "r", opts = {}) {
      const t = template(FORM, `${name}-template`);
      return [t, schedule({ template: t, ...NIGHTS, pauseHourly: false, ...args }, name, opts)];
    },
    change: { startOn: "Fri" },
    removal: { pauseHourly: undefined },
    editInPortal: ({ portal }) => portal.schedules[0].setAction("run-pentest", "0 12 * * *"),
    deleteInPortal: ({ portal }) => portal.deleteSchedule(portal.schedules[0].name),
  },
};

const SAVE = "save_op_template";
const UPDATE = "update_op_template";
const ACTIONS = ["write pause", "write resume", "write run"];
const twice = (calls: string[]) => [...calls, ...calls];

/** Applies the resource, lets something happen, and applies what that gives. */
const after =
  (happen: (sim: Simulator, subject: Subject) => unknown, next = (subject: Subject) => subject.declare()) =>
  async (sim: Simulator, subject: Subject) => {
    await sim.up(subject.declare());
    await happen(sim, subject);
    return sim.up(next(subject), { refresh: true });
  };

const nothing = () => {};

const SCENARIOS = {
  "is created": {
    play: (sim: Simulator, subject: Subject) => sim.up(subject.declare()),
    OpTemplate: [SAVE],
    Op: ["create_op"],
    Schedule: [SAVE, ...ACTIONS],
  },
  "is left as it is": { play: after(nothing), OpTemplate: [], Op: [], Schedule: [] },
  "is changed": {
    play: after(nothing, ({ declare, change }) => declare(change)),
    OpTemplate: [UPDATE],
    Op: ["cancel_op", "create_op"],
    Schedule: ["write run"],
  },
  "has a field removed": {
    play: after(nothing, ({ declare, removal }) => declare(removal)),
    OpTemplate: [UPDATE],
    Op: ["cancel_op", "create_op"],
    Schedule: ["write pause"],
  },
  "was edited in the portal": {
    play: after((sim, subject) => subject.editInPortal(sim)),
    OpTemplate: [UPDATE],
    Op: [],
    Schedule: ["write run"],
  },
  "is gone from the portal": {
    play: after((sim, subject) => subject.deleteInPortal(sim)),
    OpTemplate: [SAVE],
    Op: [],
    Schedule: ACTIONS,
  },
  "is adopted, after a run that never saved its state": {
    play: after((sim) => sim.state.clear()),
    OpTemplate: [],
    Op: [],
    Schedule: [],
  },
  "is read from state that lacks what this release added": {
    play: after((sim) => {
      const { outputs, ...resource } = sim.state.get("r");
      const { accountId, __owner, ...older } = outputs;
      sim.state.set("r", { ...resource, outputs: older });
    }),
    OpTemplate: [],
    Op: [],
    Schedule: [],
  },
  "stands beside a sibling in a component": {
    play(sim: Simulator, { declare }: Subject) {
      const parent = component();
      return sim.up([parent, ...declare({}, "a", { parent }), ...declare({}, "b", { parent })]);
    },
    OpTemplate: twice([SAVE]),
    Op: twice(["create_op"]),
    Schedule: twice([SAVE, ...ACTIONS]),
  },
  "is deleted": {
    play: after(nothing, () => []),
    OpTemplate: [],
    Op: ["cancel_op"],
    Schedule: ["delete run", "delete resume", "delete pause"],
  },
};

function inShort({ operation, variables: { input } }) {
  if (!input?.action) return operation;
  return `${operation.startsWith("create") ? "write" : "delete"} ${input.action.split("-")[0]}`;
}

for (const [type, subject] of Object.entries(SUBJECTS)) {
  describe(`the service receives only what is needed when ${type === "Schedule" ? "a" : "an"} ${type}`, () => {
    for (const [scenario, row] of Object.entries(SCENARIOS)) {
      it(scenario, async () => {
        const { sent } = await row.play(withRunner(), subject);
        assert.deepEqual(sent.map(inShort), row[type]);
      });
    }
  });
}
