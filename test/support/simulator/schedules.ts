// Programs with a schedule, and what the sandbox's own record says that they do.
import assert from "node:assert/strict";
import type { SandboxOptions } from "../../../sandbox";
import { type Declaration, template, uuid } from "./declarations";
import { Simulator } from "./simulator";

export const HOUR = 3_600_000;
export const NAME = "test-dev-s";
export const SITE = { opParamMaxScope: ["10.0.0.0/24"], runnerUuid: uuid(7) };
/** The sandbox's clock starts on a Thursday, at midnight in UTC. */
export const NIGHTS = { startOn: "Thu", window: { from: "22:00", to: "05:00", timeZone: "UTC" } };
export const DAYS = { startOn: "Thu", window: { from: "09:00", to: "17:00", timeZone: "UTC" } };
export const BERLIN = {
  startOn: "Mon",
  window: { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" },
};
/** What `pass` gives for `NIGHTS` and for `DAYS`. */
export const NIGHT_HOURS = [0, 1, 2, 3, 4, 22, 23];
export const DAY_HOURS = [9, 10, 11, 12, 13, 14, 15, 16];
export const NARROW = { opParamMaxScope: ["10.0.0.0/25"] };
/** The lines of a suspended schedule. */
export const IDLE = { pause: "0 0 1 1 *" };
export const WRITE = ["write pause", "write resume", "write run"];
export const SUSPEND = ["delete run", "delete resume", "pause_op", "write pause"];

/** Each answer to each unknown of the service's schedules. */
export const UNKNOWNS = [
  {},
  { ignoresTemplateName: true, cronSpelling: "names", missingSchedule: "403", runnerQueue: "pauseHolds" },
  { writesEnable: true, cronSpelling: "lists", missingSchedule: "null", runnerQueue: "pauseFrees" },
  {
    ...{ dropsEmptySchedules: true, writesEnable: true, respells: true, idleActionsFail: true },
    ...{ refusesCronLists: true, withoutMembers: ["ScheduledAction.next_triggered_ats", "Query.schedule"] },
  },
] as const;

export const STOP_ALL = ["stop", "--all", "--yes", "--schedules"];

/** A simulator whose account has the Runner of `SITE`. */
export function withRunner(options: SandboxOptions = {}) {
  const sim = new Simulator(options);
  sim.portal.runners.push({ uuid: SITE.runnerUuid, name: "site-runner" });
  return sim;
}

export const schedule = (args = {}, name = "s", opts = {}): Declaration => ({
  kind: "Schedule",
  name,
  args,
  opts,
});

/** A template and its schedule. */
export function programme(form = {}, args: object = {}, opts = {}) {
  const t = template({ ...SITE, ...form });
  return [t, schedule({ template: t, ...("cron" in args ? {} : NIGHTS), ...args }, "s", opts)];
}

/** A template and a schedule for each site: t0 and s0, t1 and s1, and so on. */
export function fleet(...sites: [form: object, args: object][]) {
  return sites.flatMap(([form, args], at) => {
    const t = template({ ...SITE, opParamMaxScope: [`10.${at}.0.0/24`], ...form }, `t${at}`);
    return [t, schedule({ template: t, ...NIGHTS, ...args }, `s${at}`)];
  });
}

/** A simulator in which the program's pentest is running. `listen` sets what is called with each request. */
export async function attacking(program = programme(), quirks = {}) {
  let onRequest = (_request) => {};
  const sim = withRunner({ quirks, onRequest: (request) => onRequest(request) });
  assert.equal((await sim.run(program)).error, undefined);
  pass(sim, 23);
  return Object.assign(sim, { listen: (listener) => (onRequest = listener) });
}

/** The level and the kind of each thing that `drift` finds in the stack's schedules. */
export async function driftOf(sim: Simulator) {
  const { stdout } = await sim.command(["drift", "--format", "json"], { input: sim.export() });
  return JSON.parse(stdout)
    .resources.filter(({ type }) => type === "Schedule")
    .flatMap(({ findings }) => findings.map(({ level, kind }) => `${level} ${kind}`));
}

export const writesRun = ({ operation, variables }) =>
  operation === "create_scheduled_action" && variables.input.action === "run-pentest";

export function held(sim: Simulator, name = NAME) {
  return sim.portal.schedules.find((other) => other.name === name);
}

/** Its lines, by the short name of each action. */
export function lines(sim: Simulator, name = NAME) {
  return Object.fromEntries(
    Array.from(held(sim, name).actions, ([action, { cron }]) => [action.split("-")[0], cron]),
  );
}

export function pinned(sim: Simulator, name = NAME) {
  return held(sim, name).actions.get("run-pentest").params.schedule_op_form;
}

/** Moves the clock, and gives the hours of the day (UTC) in which a pentest was running. */
export function pass(sim: Simulator, hours: number) {
  const attacked = new Set<number>();
  for (let hour = 0; hour < hours; hour++) {
    sim.now = (Math.floor(sim.now / HOUR) + 1) * HOUR + 60_000;
    sim.portal.catchUp();
    if (sim.portal.liveOps.some(({ state }) => state === "running"))
      attacked.add(new Date(sim.now).getUTCHours());
  }
  return [...attacked].sort((a, b) => a - b);
}

/** The mutations of a run, in short: "write run", "delete resume", "pause_op". */
export function calls({ sent }) {
  return sent
    .filter(({ operation }) => !operation.endsWith("_template"))
    .map(({ operation, variables: { input } }) =>
      input
        ? `${operation.startsWith("create") ? "write" : "delete"} ${input.action.split("-")[0]}`
        : operation,
    );
}
