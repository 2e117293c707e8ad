// Plays one random history in the simulator, and holds the product to its promises at every request, after every
// `up` and in every hour between. All that it judges comes from the sandbox's own record.
import assert from "node:assert/strict";
import type { RecordedRequest, Sandbox, SandboxSchedule } from "../../../sandbox";
import { FLAGS } from "../../../sandbox/portal/invented";
import { CRASHED, type EngineVersion } from "../simulator/engineModel";
import { NO_KEY } from "../simulator/review";
import { HOUR } from "../simulator/schedules";
import { type RunOptions, Simulator } from "../simulator/simulator";
import { act, CRIPPLING, declaredForm, prepare, programOf, SCHEDULES } from "./histories";
import {
  assertSaid,
  assertWarned,
  attackOf,
  beyond,
  flagsOf,
  hoursFrom,
  Oracle,
  probesIn,
  reach,
} from "./oracle";

const RISKS = ["none", "low", "moderate", "high"];
const DAY = 24 * HOUR;

const spanOf = ({ from, to }) => [Date.parse(from), Date.parse(to) + DAY];
const governs = (freeze, form) =>
  !freeze.scope || reach(form).some((probe) => probesIn(String(freeze.scope)).includes(probe));
const declarationIn = (name: string) => /\[iac:(\w+)-/.exec(name)?.[1];

const pinOf = ({ actions }: SandboxSchedule) => actions.get("run-pentest")?.params.schedule_op_form;
const ownerOf = (schedule: SandboxSchedule) =>
  /\[iac:\w+-\w+-(\w+)\]/.exec(String(pinOf(schedule)?.op_name))?.[1];

/** The guardrails that a form breaks, apart from those of time. */
function brokenRules(rules, form, { portal: { agentType }, quirks }: Sandbox): string[] {
  // A flag that the service never lists cannot be known, as docs/assumptions.md says.
  const listed = quirks.listsOnlySetFlags ? [] : FLAGS;
  const defaults = listed.map(({ name, standard }) => [name, quirks.defaultFlags?.[name] ?? standard]);
  const flags = { ...Object.fromEntries(defaults), ...flagsOf(form) };
  const opType = (form.op_type ?? agentType).replace(agentType, "Agent");
  const breaks = {
    allowedScope: (scope) => beyond(reach(form), probesIn(String(scope))).length > 0,
    neverScan: (scope) => reach(form).some((probe) => probesIn(String(scope)).includes(probe)),
    maxRisk: (most) =>
      FLAGS.some(({ name, risk }) => flags[name] === true && RISKS.indexOf(risk) > RISKS.indexOf(most)),
    maxRunTime: (most) => !(form.maximum_run_time > 0 && form.maximum_run_time <= most),
    maxFlagValues: (most) => Object.keys(most).some((name) => flags[name] > most[name]),
    allowedOpTypes: (types) => !types.includes(opType),
    allowedDomains: (domains) =>
      beyond(
        (form.osint_domains ?? []).map((domain) => domain.toLowerCase()),
        domains,
      ).length > 0,
    hold: () => true,
  };
  return Object.keys(breaks).filter((rule) => rules[rule] !== undefined && breaks[rule](rules[rule]));
}

export class Trial {
  readonly sim: Simulator;
  readonly #tally: (what: string) => void;
  readonly #isSpec: boolean;
  /** What is merged. A commit whose preview fails, or whose review says that it is refused, does not stay. */
  #code;
  /** Every version that may be in force: those since the last `up` that went through whole. */
  #recent = [];
  readonly #everDeclared = new Set<string>();
  /** What templates attacked when they were adopted, which counts as accepted. */
  readonly #adopted: string[] = [];
  /** By schedule, the hours of each window that was ever written to it since it was last settled. */
  readonly #hours = new Map<SandboxSchedule, number[]>();
  /** From the last `stop`, until `enable` and the `up` after it. */
  readonly #stopped = new Set<SandboxSchedule>();
  /** The pentests that had started when a `stop` cancelled them. */
  readonly #stoppedOps = new Set<object>();
  /** The schedules that have been given a run. */
  readonly #everRan = new Set<SandboxSchedule>();
  /** The freezes, as JSON, that the last whole `up` knew of, and that every `up` since has had too. */
  #known: string[] = [];
  /** Nothing has happened that state does not know of. */
  #isStateCurrent = true;
  /** Set during an `up`. An error thrown at a request would pass for a fault of the service, so each is noted. */
  #running?: {
    code;
    oracle: Oracle;
    violations: string[];
    beside: string[];
    stopAt?: number;
    hasRaced?: boolean;
  };

  constructor(engine: EngineVersion, service, tally: (what: string) => void) {
    this.sim = new Simulator({ ...service, onRequest: (request) => this.#running && this.#watch(request) });
    this.sim.engine = engine;
    this.#isSpec = service.dialect === "spec";
    this.#tally = tally;
    prepare(this.sim.sandbox);
  }

  async play(move) {
    const { sim } = this;
    // docs/guarantees.md has the limit of a list that lags from one run into the next.
    sim.now += 30_000;
    await this.#pass(move.wait ?? 0, move.skipsNights);
    await this.#actOutside(move.outside);
    for (const name of move.taint ?? []) if (sim.state.has(name)) sim.taint(name);
    const hasMishap = move.fault || move.killAfter || move.killAt || move.stopAt !== undefined;
    this.#isStateCurrent &&= !move.outside && !move.wait;

    const code = { ...this.#code, ...move.commit, isDestroy: move.isDestroy };
    const options = { refresh: move.refresh, replace: move.replace, target: move.target };
    const review = await this.#review(code, options, move.lacksKey);
    const oracle = new Oracle(sim, this.#load(code));
    let writes = 0;
    if (move.fault) sim.sandbox.addFault(move.fault);
    sim.sandbox.quirks.rateLimit = move.requestsPerSecond && { perSecond: move.requestsPerSecond };
    // Also where the preview failed, as someone may skip it.
    const result = await this.#up(
      code,
      {
        ...options,
        killAt: ({ isMutation, operation, variables }) =>
          isMutation &&
          (++writes === move.killAfter ||
            (move.killAt &&
              [operation, variables.input?.cron_expression && variables.input.action].includes(move.killAt))),
      },
      move.stopAt,
    );
    sim.sandbox.quirks.rateLimit = undefined;
    sim.sandbox.clearFaults();

    if (review) this.#holdReview(review, oracle, result, !move.lacksKey && !hasMishap);
    this.#isStateCurrent &&= !hasMishap && !result.error;
    const isRefused =
      !review || review.resources.some(({ findings }) => findings.some(({ kind }) => kind === "refused"));
    if (!(isRefused || move.isReverted) || this.#code === undefined) this.#code = code;
  }

  /** Does what the messages ask, on a service that behaves, until code and service agree. */
  async converge() {
    const { sim } = this;
    const { portal, quirks } = sim.sandbox;
    for (const name of [...CRIPPLING, "cronSpelling", "runnerQueue"]) quirks[name] = undefined;
    let code = { ...this.#code, guardrails: undefined, startOn: undefined, isDestroy: false };
    if (this.#isSpec) code = { ...code, schedule: undefined };
    else await this.#actOutside("enable");
    for (let attempt = 0; ; attempt++) {
      sim.now += 60_000; // Lists catch up.
      const { error } = await this.#up(code, { refresh: true });
      if (error === undefined) break;
      assert.ok(attempt < 8, `It never converged: ${error}`);
      code = { ...code, ...(await this.#follow(error, code)) };
    }
    this.#code = code;

    const program = this.#load(code);
    assert.deepEqual((await sim.preview(program)).changes, [], "A preview still finds changes.");
    // The specification has no way to read a template, and so to see what the portal has changed.
    const { feature_flags, ...fields } = this.#isSpec ? {} : sim.template(program[0].name).form;
    for (const [key, value] of this.#isSpec ? [] : Object.entries(declaredForm(code)))
      assert.deepEqual(
        { zerologon: false, ...fields, ...feature_flags }[key],
        value,
        `The template lacks the code's ${key}.`,
      );
    for (const { name } of program.filter(({ kind }) => kind === "Op")) {
      const { opId, name: tagged } = sim.outputs(name);
      const isStray = ({ id, name }) =>
        id !== opId && declarationIn(tagged) && declarationIn(name) === declarationIn(tagged);
      assert.ok(!portal.liveOps.some(isStray), "An Op has a live pentest that state does not name.");
    }
    for (const op of portal.liveOps) op.finish();
    const attacked = await this.#pass(48);
    assert.deepEqual(
      attacked,
      code.schedule === "on" ? hoursFrom(code.hours) : [],
      "The schedules do not attack as the code says.",
    );
    this.#tally("converged");
  }

  /** Does what a refusal tells the user to do, and gives the change to the code, if any. */
  async #follow(error: string, code) {
    const { portal } = this.sim;
    const [id] = /[\da-f]{8}-[\da-f-]{27}/.exec(error) ?? [];
    const pentest = portal.liveOps.find((op) => error.includes(op.id));
    if (pentest) return void pentest.finish();
    if (/change its triggers/.test(error)) {
      // One launch has no triggers, so the week is waited out, with nothing live.
      for (const schedule of portal.schedules) schedule.actions.delete("run-pentest");
      this.sim.now += 7 * DAY;
      return undefined;
    }
    if (/already taken by the template/.test(error)) return { uuid: id };
    // A service that cannot be read shows that an edit was undone only to a new adoption.
    if (!this.#isSpec && /Undo it in the portal|in the portal that its code does not declare/.test(error)) {
      const { zerologon = false, ...form } = declaredForm(code);
      const managed = this.sim.template(code.site ?? "t");
      managed.form = { op_type: portal.agentType, ...form, feature_flags: { zerologon } };
      // A killed run may have cleared the exclusions that the code once had, which then looks like the portal's edit.
      return /opParamBlacklist/.test(error) && !code.op_param_blacklist
        ? { op_param_blacklist: "10.0.0.2" }
        : undefined;
    }
    if (
      /pulumi state delete|is not a template that this key can see|no operation to create a template/.test(
        error,
      )
    ) {
      for (const [name, resource] of this.sim.state) if (resource.id === id) this.sim.state.delete(name);
      return { uuid: portal.addTemplate("Made anew", { op_param_max_scope: "10.0.0.0/24" }).uuid };
    }
    if (this.#isSpec && /^update_op_template failed|Undo it in the portal/.test(error)) {
      // Such a service cannot show what the portal has done to a template, so the user has to look.
      this.sim.state.delete(code.site ?? "t");
      return { uuid: portal.addTemplate("Made anew").uuid };
    }
    if (/skipFlagValidation/.test(error) && !this.sim.config.skipFlagValidation) {
      this.sim.config.skipFlagValidation = true;
      return undefined;
    }
    if (/Declare each schedule in one resource/.test(error) && !code.scheduleName)
      return { scheduleName: "own" };
    if (/Put the old scheduleName back/.test(error))
      return { scheduleName: /the schedule "(.+?)"/.exec(error)[1], inherited: undefined };
    if (/adopt: true/.test(error) && !code.adopt) return { adopt: true };
    return assert.fail(`A refusal has no way out: ${error.replace(/[\da-f]{8}-[\da-f-]{27}/g, "ID")}`);
  }

  #load(code) {
    this.sim.config.guardrails = code.guardrails;
    return code.isDestroy ? [] : programOf(code);
  }

  /** Nothing, if the preview fails or the review cannot be had. */
  async #review(code, options: RunOptions, lacksKey: boolean) {
    const { error, fullDocument: input } = await this.sim.tryPreview(this.#load(code), options);
    assert.doesNotMatch(error ?? "", /fault of its own|Cannot read|is not a function/);
    if (error) return undefined;
    const { stdout, stderr } = await this.sim.command(["review", "--format", "json"], {
      input,
      env: lacksKey ? NO_KEY : {},
    });
    if (/^error: The template \S+ could not be read/.test(stderr)) return undefined;
    // The model lists no step for the stack itself, which is all that tells this from a refresh.
    if (code.isDestroy && input.steps.every(({ op }) => op === "refresh")) return undefined;
    assert.ok(stderr === "", `Review failed: ${stderr}`);
    return JSON.parse(stdout);
  }

  async #up(code, options: RunOptions, stopAt?: number) {
    const { sim } = this;
    const program = this.#load(code);
    const before = {
      state: sim.state,
      forms: new Map(sim.portal.templates.map(({ uuid, form }) => [uuid, form])),
    };
    this.#recent.push(code);
    for (const key of Object.keys(declaredForm(code))) this.#everDeclared.add(key);
    const site = code.site ?? "t";
    const { id, taint, pendingReplacement } = sim.state.get(site) ?? {};
    if (code.uuid && (id !== code.uuid || taint || pendingReplacement || options.replace?.includes(site)))
      this.#adopted.push(
        ...attackOf(before.forms.get(code.uuid)),
        ...Object.keys(sim.sandbox.quirks.defaultFlags ?? {}),
      );
    for (const schedule of this.#stopped) if (schedule.enabled) this.#stopped.delete(schedule);

    this.#running = { code, oracle: new Oracle(sim, program), violations: [], beside: [], stopAt };
    const result = await sim.run(program, options);
    const { violations, beside, hasRaced } = this.#running;
    this.#running = undefined;
    assert.ok(violations.length === 0, violations.join("\n"));
    assert.doesNotMatch(result.error ?? "", /fault of its own|Cannot read|is not a function/);

    const owners = sim.portal.schedules.flatMap((schedule) => (schedule.enabled && ownerOf(schedule)) || []);
    assert.equal(new Set(owners).size, owners.length, "A resource has two schedules that launch.");
    if (this.#stoppedPins.length > 0) this.#tally("up beside a stop");

    const kept = [...sim.state.values(), ...sim.otherState].map(({ id }) => id);
    for (const { id, retainOnDelete, deletedWith } of before.state.values()) {
      const isLost = !kept.includes(id) && sim.portal.liveOps.some((op) => op.id === id);
      assert.ok(!isLost || retainOnDelete || deletedWith, "A live pentest left state.");
    }
    const isWhole = !result.error && !options.target;
    if (isWhole) this.#recent = [code];
    const freezes = (code.guardrails?.freezes ?? []).map((freeze) => JSON.stringify(freeze));
    this.#known = isWhole ? freezes : this.#known.filter((freeze) => freezes.includes(freeze));
    for (const schedule of sim.portal.schedules) {
      const isWritten = result.sent.some(({ variables }) => variables.input?.schedule_name === schedule.name);
      const isSettled = isWhole && this.#managed().includes(schedule) && schedule.enabled;
      const earlier = isSettled ? [] : (this.#hours.get(schedule) ?? []);
      this.#hours.set(schedule, isWritten || isSettled ? [...earlier, ...hoursFrom(code.hours)] : earlier);
      if (isSettled) this.#holdSettled(schedule, code);
    }
    if (result.error === CRASHED) this.#tally("killed");
    return { ...result, beside, hasRaced, target: options.target };
  }

  get #stoppedPins() {
    return this.sim.portal.schedules.flatMap((schedule) => (!schedule.enabled && pinOf(schedule)) || []);
  }

  #managed() {
    const names = Array.from(this.sim.state.values(), ({ outputs }) => outputs.scheduleName);
    return this.sim.portal.schedules.filter(({ name }) => names.includes(name));
  }

  /** After an `up` that went through. */
  #holdSettled({ actions, ops }: SandboxSchedule, code) {
    const pin = actions.get("run-pentest")?.params.schedule_op_form;
    if (pin === undefined) return;
    assert.deepEqual(
      brokenRules(code.guardrails ?? {}, pin, this.sim.sandbox),
      [],
      "A schedule that breaks a guardrail was left to launch.",
    );
    for (const { form } of ops.filter(({ isLive }) => isLive))
      assert.deepEqual(
        beyond(attackOf(form), attackOf(pin)),
        [],
        "A live pentest reaches more than its schedule's pin.",
      );
  }

  #holdReview(review, oracle: Oracle, result, isExact: boolean) {
    const isQuiet = !result.hasRaced && review.level === null && review.unseen.length === 0;
    assert.ok(!isQuiet || result.sent.length === 0, `Review gave a tick, and up sent ${result.operations}.`);
    for (const danger of oracle.dangers(result)) {
      // Where templates cannot be read, a launch is of the last write, which may reach more than the portal's form.
      if (this.#isSpec && !this.#isStateCurrent && danger.cause === "wider launch") continue;
      assertWarned(review, danger, this.#isStateCurrent);
      this.#tally(danger.cause);
    }
    for (const name of result.beside) assertSaid(review, name, ["op-retained"]);
    for (const name of oracle.started()) {
      assertSaid(review, name, ["recurring-launch"]);
      this.#tally("start");
    }
    if (!isExact) return;
    // No review can know how such a service will answer a write.
    const { quirks } = this.sim.sandbox;
    const isSurprise =
      result.sent.length > 0 && (CRIPPLING.some((name) => quirks[name]) || quirks.cronSpelling === "foreign");
    const isUntimely = /guardrails\.(windows|freezes)/.test(result.error);
    if (isUntimely)
      assert.match(
        review.warnings.join() + JSON.stringify(review.resources) + JSON.stringify(review.unseen),
        /windows|freeze|"why"/,
        "Review gave no word of the time.",
      );
    for (const done of oracle.assertAnnounced(review, result, !isSurprise && !isUntimely))
      this.#tally(done.split(" ")[0]);
  }

  /** Runs before each request of an `up` is served. */
  #watch({ operation, variables, rateLimited }: RecordedRequest) {
    const { violations } = this.#running;
    const input = variables.input ?? variables;
    const isStopping = this.#running.stopAt-- === 0;
    if (isStopping) this.#stopDuringUp();
    if (rateLimited) return;
    if (operation === "create_op") violations.push(...this.#faultsOfLaunch(input.schedule_op_form));
    if (operation.endsWith("_op_template") && input.schedule_op_form)
      violations.push(...this.#undeclaredIn(input.schedule_op_form));
    if (operation === "enable_schedule" || operation === "disable_schedule")
      violations.push(`up sent ${operation}.`);
    if (!operation.endsWith("_scheduled_action")) return;
    const schedule = this.sim.portal.schedules.find(({ name }) => name === input.schedule_name);
    if (schedule?.enabled === false && !this.#running.hasRaced)
      violations.push("up wrote to a stopped schedule.");
    const pin = input.params?.schedule_op_form;
    const isFirstRun = pin && !this.#everRan.has(schedule) && !this.#running.hasRaced;
    if (
      isFirstRun &&
      this.#stoppedPins.some((other) => reach(other).some((probe) => reach(pin).includes(probe)))
    )
      violations.push("A schedule got its first run beside a stop.");
    if (pin && schedule) this.#everRan.add(schedule);
    if (pin)
      violations.push(
        ...this.#unaccepted(pin).map((what) => `A pin has ${what}, which the code has not accepted.`),
      );
  }

  /** No look can see a stop that lands between it and the write after it. */
  #stopDuringUp() {
    const { portal, quirks } = this.sim.sandbox;
    // Where a write enables a schedule, that race undoes the stop, as docs/guarantees.md says.
    if (quirks.writesEnable) return;
    this.#running.hasRaced = true;
    for (const schedule of portal.schedules) schedule.enabled = false;
    this.#tally("stop during an up");
  }

  #faultsOfLaunch(form): string[] {
    const { code, oracle } = this.#running;
    const { portal, now } = this.sim;
    const label = form.op_name.split(" ")[0];
    const name = label === "a" ? code.naming.split(" ")[0] : label;
    const tag = declarationIn(form.op_name);
    const isEarlier = ({ id, name: other }) =>
      id === oracle.ids.get(name) || (tag && declarationIn(other) === tag);
    // A limit that docs/guarantees.md states. The review must then say so.
    const isUntraceable = ({ name: other }) => !declarationIn(other) && other !== form.op_name;
    if (portal.liveOps.some(isEarlier)) this.#running.beside.push(name);
    const rules = code.guardrails ?? {};
    const isExempt = rules.exempt?.some(({ resource }) => resource === `Op::${name}`);
    const end = now + (form.maximum_run_time ?? 0) * 60_000;
    const untimely = [
      ...(rules.freezes ?? [])
        .filter((freeze) => governs(freeze, form) && end >= spanOf(freeze)[0] && now < spanOf(freeze)[1])
        .map(() => "freezes"),
      ...(rules.windows ?? [])
        .filter(({ to }) => end - Math.floor(now / DAY) * DAY > Number.parseInt(to, 10) * HOUR)
        .map(() => "windows"),
    ];
    const broken = [...brokenRules(rules, form, this.sim.sandbox), ...untimely].filter(
      (rule) => !isExempt || rule === "hold",
    );
    const last = portal.ops.findLast((op) => tag && op.name.split(" ")[0] === label);
    const undoesStop =
      last?.name === form.op_name && this.#stoppedOps.has(last) && now - last.canceledAt < 7 * DAY;
    const made = portal.ops.filter((op) => !oracle.knew(op) && op.name.split(" ")[0] === label);
    return [
      ...(portal.liveOps.some((op) => isEarlier(op) && !isUntraceable(op))
        ? [`A second live pentest for ${name}.`]
        : []),
      ...(undoesStop ? [`${name} was launched again after a stop.`] : []),
      ...(made.length > 0 ? [`One run launched ${name} twice.`] : []),
      ...broken.map((rule) => `A launch breaks ${rule}.`),
      ...this.#unaccepted(form, label === "a" ? code.ownFields : {}).map(
        (what) => `A launch has ${what}, which the code has not accepted.`,
      ),
    ];
  }

  #unaccepted(form, { opParamMaxScope, featureFlags = {} } = {}) {
    const accepted = this.#recent.flatMap((code) => {
      const { zerologon, ...declared } = declaredForm(code);
      return attackOf({ ...declared, feature_flags: { zerologon } });
    });
    return beyond(attackOf(form), [
      ...accepted,
      ...this.#adopted,
      ...probesIn(opParamMaxScope),
      ...Object.keys(featureFlags),
    ]);
  }

  #undeclaredIn({ feature_flags, op_type, ...fields }): string[] {
    const declared = declaredForm(this.#running.code);
    return Object.entries({ ...fields, ...flagsOf({ feature_flags }) })
      .filter(([key, value]) => {
        if (key in declared) return String(declared[key]) !== String(value);
        return (value && String(value) !== "") || !(this.#everDeclared.has(key) || key.endsWith("_scope"));
      })
      .map(([key, value]) => `up wrote ${key}: ${value}, which the code does not declare.`);
  }

  async #actOutside(outside) {
    const { sandbox, portal } = this.sim;
    const started = portal.liveOps.filter(({ launchedAt }) => launchedAt !== undefined);
    const result = await act(outside, sandbox, (args) => this.sim.command(args));
    if (outside !== "stop" || result.code !== 0) return;
    for (const schedule of portal.schedules) this.#stopped.add(schedule);
    for (const op of started) this.#stoppedOps.add(op);
  }

  /** Time passes, with the nightly job at 06:00 while the code has a freeze, unless that is skipped. */
  async #pass(hours: number, skipsNights = false) {
    const { sim } = this;
    const attacked = new Set<number>();
    for (let left = hours; left > 0; left--) {
      sim.now = (Math.floor(sim.now / HOUR) + 1) * HOUR + 60_000;
      sim.portal.catchUp();
      const hour = new Date(sim.now).getUTCHours();
      const freezes = this.#code.guardrails?.freezes ?? [];
      const known = this.#known.map((freeze) => JSON.parse(freeze));
      const within = (lead: number) =>
        known.filter((freeze) => sim.now >= spanOf(freeze)[0] - lead && sim.now < spanOf(freeze)[1]);
      const keptFreezes = within(0);
      for (const schedule of sim.portal.schedules) {
        const attack = schedule.ops.find(({ state }) => state === "running");
        const isManaged = this.#managed().includes(schedule);
        if (this.#stopped.has(schedule)) this.#tally("stopped hour");
        if (isManaged && keptFreezes.length > 0)
          this.#tally(skipsNights ? "frozen hour without a job" : "frozen hour");
        const last = schedule.ops.at(-1);
        const isNew = last?.scheduledAt === sim.now - 60_000;
        assert.ok(
          !(isManaged && isNew && within(2 * DAY).some((freeze) => governs(freeze, last.form))),
          "A run started in a freeze, or in the 48 hours before it.",
        );
        if (attack === undefined) continue;
        if (isManaged) attacked.add(hour);
        assert.ok(!this.#stopped.has(schedule), "A schedule attacked after a stop.");
        // Until an `up` reaches it, nothing pauses the pentest of a schedule that a person has only disabled.
        if (!schedule.enabled) continue;
        assert.ok(
          !isManaged || !keptFreezes.some((freeze) => governs(freeze, attack.form)),
          "A schedule attacked in a freeze.",
        );
        const mayBeLate = sim.sandbox.quirks.runnerQueue;
        assert.ok(
          mayBeLate || this.#hours.get(schedule)?.includes(hour),
          "A schedule attacked outside its window.",
        );
      }
      if (hour === 6 && freezes.length > 0 && !skipsNights) {
        // As `reconcile` does, it goes on past a schedule that fails.
        const { error } = await this.#up(this.#code, { target: SCHEDULES });
        for (const name of error ? SCHEDULES : []) await this.#up(this.#code, { target: [name] });
      }
    }
    return [...attacked].sort((a, b) => a - b);
  }
}

export async function playHistory(
  { engine, service, first, moves },
  tally: (what: string) => void = () => {},
) {
  const trial = new Trial(engine, service, tally);
  for (const move of [{ commit: first }, ...moves]) await trial.play(move);
  await trial.converge();
}
