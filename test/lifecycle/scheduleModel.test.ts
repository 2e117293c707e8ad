// Random histories of a schedule: commits, portal edits, stops, passing time, faults and crashes. All that is
// judged comes from the sandbox's own record.
import assert from "node:assert/strict";
import fc from "fast-check";
import { z } from "zod";
import { secret, template } from "../support/declarations";
import { reach } from "../support/oracle";
import { NO_KEY } from "../support/review";
import { held, pass, pinned, programme, SITE, UNKNOWNS } from "../support/schedules";
import { Simulator } from "../support/simulator";

const HISTORIES = 150;
const mostlyNot = (...values) =>
  fc.oneof({ weight: 2, arbitrary: fc.constant(undefined) }, fc.constantFrom(...values));

const CODE = {
  scope: fc.constantFrom("10.0.0.0/24", "10.0.0.0/16"),
  blacklist: fc.constantFrom(undefined, "10.0.0.1", "10.0.0.2"),
  zerologon: fc.constantFrom(undefined, true, false),
  isSecret: fc.constantFrom(false, false, false, true),
  hours: fc.constantFrom([1, 5], [1, 3], [9, 17]),
  state: fc.constantFrom("on", "on", "on", "on", "off", "held", "deleted"),
};

const event = fc.record({
  commit: fc
    .tuple(fc.record(CODE), fc.subarray(Object.keys(CODE), { minLength: 1, maxLength: 3 }))
    .map(([all, keys]) => Object.fromEntries(["state", ...keys].map((key) => [key, all[key]]))),
  portal: mostlyNot(
    { op_param_max_scope: "10.0.0.0/8" },
    { op_param_blacklist: "10.0.0.99" },
    { op_param_blacklist: null, feature_flags: { bluekeep: true } },
    "stop",
    "stop",
  ),
  wait: fc.constantFrom(0, 2, 10, 10, 26, 26),
  refresh: fc.boolean(),
  hasKey: fc.constantFrom(true, true, false),
  mishap: fc.option(
    fc.oneof(
      fc.constant("crash"),
      fc.record({
        reply: fc.constantFrom("reset", "html-502"),
        operation: fc.constantFrom("create_scheduled_action", "delete_scheduled_action", "disable_schedule"),
        skip: fc.nat(2),
        times: fc.constantFrom(1, Number.POSITIVE_INFINITY),
        takesEffect: fc.boolean(),
      }),
    ),
    { freq: 2, nil: undefined },
  ),
});

const judged: Record<string, number> = {};
const tally = (what: string) => Object.assign(judged, { [what]: (judged[what] ?? 0) + 1 });
const hoursIn = ([from, to]: number[]) => Array.from({ length: to - from }, (_, at) => from + at);

/** What a form attacks: probe addresses, and the high-risk flags that are on. */
function attackOf({ feature_flags: flags = {}, ...form }): string[] {
  const pairs = Array.isArray(flags) ? flags.map(({ name, value }) => [name, value]) : Object.entries(flags);
  const on = pairs.filter(([name, value]) => value === true && ["zerologon", "bluekeep"].includes(name));
  return [
    ...reach({ ...form, op_param_blacklist: form.op_param_blacklist ?? "" }),
    ...on.map(([name]) => name),
  ];
}

const beyond = <T>(some: T[], others: T[]) => some.filter((item) => !others.includes(item));

class History {
  readonly sim: Simulator;
  code;
  /** The hours of each window since the last apply that went through. */
  allowed: number[] = [];
  /** Someone has stopped it, and the code has not disabled or deleted it since. */
  isStopped = false;

  constructor(first, quirks) {
    this.sim = new Simulator({ quirks: { listsOnlySetFlags: true, ...quirks } });
    this.code = first;
    const { portal } = this.sim;
    portal.editTemplate(portal.templates[0].uuid, { feature_flags: { zerologon: false, bluekeep: false } });
  }

  get program() {
    const { scope, blacklist, zerologon, isSecret, hours, state } = this.code;
    const opParamBlacklist = blacklist && isSecret ? secret(blacklist) : blacklist;
    const form = { opParamMaxScope: scope, opParamBlacklist, featureFlags: { zerologon } };
    const [from, to] = hours.map((hour: number) => `${String(hour).padStart(2, "0")}:00`);
    const args = { startOn: "Mon-Sun", window: { from, to, timeZone: "UTC" }, enabled: state !== "off" };
    this.sim.config.guardrails = state === "held" ? { hold: "INC-1" } : undefined;
    return state === "deleted" ? [template({ ...SITE, ...form })] : programme(form, args);
  }

  /** What the service would launch, and in which hours. Nothing, if it would not. */
  get launches() {
    const { enabled, actions } = held(this.sim) ?? {};
    if (!actions?.has("run-pentest")) return undefined;
    const hours = ["run", "pause"].map((name) => Number(actions.get(`${name}-pentest`).cron.split(" ")[1]));
    return { enabled, attack: attackOf(pinned(this.sim)), hours: hoursIn(hours) };
  }

  async play({ commit, portal, wait, refresh, hasKey, mishap }) {
    const { sim } = this;
    assert.deepEqual(beyond(pass(sim, wait), this.allowed), [], "It attacked outside its windows.");
    if (portal === "stop") {
      this.isStopped ||=
        this.launches?.enabled === true && sim.state.get("s")?.outputs.disabledBy === undefined;
      assert.equal((await sim.command(["stop", "--all", "--yes", "--schedules"])).code, 0);
    } else if (portal && sim.state.has("t")) sim.portal.editTemplate(sim.template("t").uuid, portal);
    this.code = { ...this.code, ...commit };
    this.isStopped &&= this.code.state === "on";
    if (refresh) await sim.refresh();

    const { error: rejection, fullDocument: input } = await sim.tryPreview(this.program);
    if (rejection) return assert.doesNotMatch(rejection, /fault of its own/);
    const { stdout } = await sim.command(["review", "--format", "json"], {
      input,
      env: hasKey ? {} : NO_KEY,
    });
    const [before, live] = [this.launches, sim.portal.liveOps];
    if (typeof mishap === "object") sim.sandbox.addFault(mishap);
    const result = await sim.run(this.program, { crashAt: mishap === "crash" ? "s" : undefined });
    sim.sandbox.clearFaults();
    assert.doesNotMatch(result.error ?? "", /fault of its own/);

    const isSettled =
      result.error === undefined &&
      sim.state.has("s") &&
      result.changes.some((change) => change.endsWith(" s"));
    this.allowed = [...(isSettled ? [] : this.allowed), ...hoursIn(this.code.hours)];
    this.checkPromises(result, isSettled);
    this.checkReview(JSON.parse(stdout), { before, live, result, isExact: hasKey && !mishap });
  }

  checkPromises({ sent }, isSettled: boolean) {
    const { scope, blacklist, zerologon } = this.code;
    const reviewed = attackOf({
      op_param_max_scope: scope,
      op_param_blacklist: blacklist,
      feature_flags: { zerologon },
    });
    for (const { variables } of sent) {
      const form = variables.input?.params?.schedule_op_form;
      if (form) assert.deepEqual(beyond(attackOf(form), reviewed), [], "A pin went beyond the code.");
    }
    if (this.isStopped) {
      assert.equal(held(this.sim).enabled, false, "An apply undid a stop.");
      tally("stop");
    }
    const { enabled, attack } = this.launches ?? {};
    for (const { form } of enabled && isSettled ? this.sim.portal.liveOps : [])
      assert.deepEqual(beyond(attackOf(form), attack), [], "A live pentest reaches more than the pin.");
  }

  /** @param isExact the review had a key, and nothing went wrong */
  checkReview(report, { before, live, result, isExact }) {
    const { level, findings = [] } = report.resources.find(({ name }) => name === "s") ?? {};
    const shown = JSON.stringify(report, null, 1);
    const says = (kind: string, text = "") =>
      findings.some((item) => item.kind === kind && item.message.includes(text));
    const isBlind = report.unseen.some(({ urn }) => urn?.endsWith("::s"));
    const after = this.launches;
    if (after?.enabled && !before?.enabled) {
      assert.ok(says("recurring-launch") || isBlind, `Review missed a start.\n${shown}`);
      tally("start");
    }
    for (const side of after?.enabled && before ? ["attack", "hours"] : []) {
      if (beyond(after[side], before[side]).length === 0) continue;
      assert.ok(level === "danger" || (isBlind && !isExact), `Review passed more ${side}.\n${shown}`);
      tally(`more ${side}`);
    }
    if (!isExact || report.unseen.length > 0) return;
    const isRefused = report.resources.some((entry) => entry.findings.some(({ kind }) => kind === "refused"));
    assert.equal(isRefused, result.error !== undefined, `${result.error}\n${shown}`);
    for (const { id, canceledAt } of isRefused ? [] : live) {
      assert.equal(
        says("cancel", id),
        canceledAt !== undefined,
        `Review and up differ on a cancel.\n${shown}`,
      );
      if (canceledAt !== undefined) tally("cancel");
    }
  }

  /** The way back that the messages give: refresh, disable, and enable anew. */
  async converge() {
    const { sim } = this;
    for (const state of ["off", "on"]) {
      this.code = { ...this.code, state };
      const [declared, recurring] = this.program;
      const program = [declared, { ...recurring, args: { ...recurring.args, adopt: true } }];
      assert.equal((await sim.refresh()).error, undefined);
      const { error } = await sim.run(program);
      if (/in the portal that its code does not declare/.test(error)) return;
      assert.equal(error, undefined);
      assert.deepEqual((await sim.preview(program)).changes, []);
    }
    assert.deepEqual(pass(sim, 48), hoursIn(this.code.hours));
    tally("converged");
  }
}

describe("a schedule's random history", () => {
  before(() => z.config({ jitless: true }));
  after(() => z.config({ jitless: false }));

  it(`is what review said, keeps the three promises, and converges (${HISTORIES} of them)`, async () => {
    const events = fc.array(event, { minLength: 3, maxLength: 4 });
    const property = fc.asyncProperty(
      fc.record(CODE),
      fc.constantFrom(...UNKNOWNS),
      events,
      async (first, quirks, moves) => {
        const history = new History({ ...first, state: "on" }, quirks);
        assert.equal((await history.sim.run(history.program)).error, undefined);
        history.allowed = hoursIn(first.hours);
        for (const next of moves) await history.play(next);
        await history.converge();
      },
    );
    await fc.assert(property, {
      seed: 20261226,
      numRuns: HISTORIES,
      endOnFailure: true,
      includeErrorInReport: true,
    });
    for (const what of ["start", "stop", "cancel", "more attack", "more hours", "converged"])
      assert.ok(judged[what] >= 10, `Only ${judged[what]} of "${what}" were judged.`);
  });
});
