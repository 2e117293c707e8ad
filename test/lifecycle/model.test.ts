// Random histories of code edits, portal edits, refreshes, faults and crashes, against what must always hold.
import assert from "node:assert/strict";
import fc from "fast-check";
import { z } from "zod";
import { FAULT_REPLIES } from "../../sandbox/options";
import { op, secret, template, uuid } from "../support/declarations";
import { assertWarned, Oracle } from "../support/oracle";
import { NO_KEY } from "../support/review";
import { Simulator } from "../support/simulator";

const HISTORIES = 2000;

const optional = (...values) => fc.constantFrom(undefined, ...values);
const mostlyNot = (...values) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, fc.constantFrom(...values));

/** In the service's own names, so that the checks owe nothing to the code under test. */
const CODE = {
  scopeField: fc.constantFrom(
    "op_param_max_scope",
    "op_param_max_scope",
    "op_param_max_scope",
    "op_param_min_scope",
  ),
  scope: fc.constantFrom("10.0.0.0/24", "10.0.0.0/16"),
  op_param_blacklist: optional("10.0.0.1", "10.0.0.2"),
  maximum_run_time: optional(60, 90),
  zerologon: optional(true, false),
  secretField: mostlyNot("opParamMaxScope", "opParamBlacklist"),
  site: fc.constantFrom("t", "t", "t2"),
  trigger: optional(1, 2, 1, 1),
  ownFields: mostlyNot(
    { opParamMaxScope: "10.0.0.0/8" },
    { opParamMaxScope: "0.0.0.0/0" },
    { featureFlags: { bluekeep: true } },
  ),
  naming: fc.constantFrom("a", "a", "a2 with alias", "a2 with alias", "a2"),
  secondIsPaused: optional(true, true, false, false),
};
/** A commit changes a few things. */
const commit = fc
  .tuple(fc.record(CODE), fc.subarray(Object.keys(CODE), { maxLength: 3 }), mostlyNot("site"))
  .map(([all, keys, more]) =>
    Object.fromEntries([...keys, ...(more ? [more] : [])].map((key) => [key, all[key]])),
  );

const fault = fc
  .record({
    reply: fc.constantFrom(...FAULT_REPLIES.filter((reply) => reply !== "huge")),
    operation: optional(
      undefined,
      "create_op",
      "create_op",
      "cancel_op",
      "save_op_template",
      "update_op_template",
      "pentests_page",
    ),
    skip: fc.nat(9),
    times: fc.constantFrom(1, 1, 7, Number.POSITIVE_INFINITY),
    takesEffect: fc.boolean(),
  })
  // A service that says "no" has not done it.
  .map((drawn) => ({
    ...drawn,
    skip: drawn.operation ? 0 : drawn.skip,
    takesEffect: drawn.takesEffect && !["forbidden", "echo", "rate-limit"].includes(drawn.reply),
  }));

const portalEdit = fc.constantFrom(
  { op_param_max_scope: "10.9.0.0/16", op_param_min_scope: null },
  { op_param_min_scope: "10.9.0.1", op_param_max_scope: null },
  { op_param_blacklist: "10.0.0.99" },
  { maximum_run_time: null },
  { op_name: "Portal's", feature_flags: { zerologon: true, bluekeep: true } },
  "delete the template",
  "finish an op",
  "expire the tokens",
  "destroy the stack",
);

const event = fc.record({
  commit,
  portal: fc.option(portalEdit, { freq: 2, nil: undefined }),
  fault: fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, { weight: 3, arbitrary: fault }),
  requestsPerSecond: mostlyNot(1),
  refresh: fc.boolean(),
  crashAt: optional(undefined, undefined, "t", "a", "a2", "b"),
  replace: mostlyNot(["a", "a2"]),
  hasKey: fc.constantFrom(true, true, false),
});

/** Runs of commits that chance would rarely give: a rename that is reverted, and a resume. */
const story = fc.oneof(
  { weight: 6, arbitrary: fc.constant([]) },
  fc.constant([{ naming: "a", trigger: 1 }, { naming: "a2 with alias" }, { naming: "a" }]),
  fc.constant([{ secondIsPaused: true }, { secondIsPaused: false }]),
);

/** How often each thing was really put to the test. */
const judged: Record<string, number> = {};
const tally = (what: string) => Object.assign(judged, { [what]: (judged[what] ?? 0) + 1 });
const declarationIn = (name: string) => /\[iac:(\w+)-/.exec(name)[1];

class History {
  readonly sim = new Simulator({
    cancelMs: 1000,
    quirks: { listsOnlySetFlags: true },
    onRequest: (request) => this.check(request),
  });
  readonly violations: string[] = [];
  readonly everDeclared = new Set<string>();
  code;
  /** Set when an error has told the user to adopt a template. */
  uuid?: string;
  /** Nothing has happened that state does not know of. */
  isStateCurrent = true;

  constructor(first) {
    this.code = first;
    this.sim.portal.editTemplate(this.sim.portal.templates[0].uuid, {
      feature_flags: { zerologon: false, bluekeep: false },
    });
  }

  get declared() {
    const { scopeField, scope, op_param_blacklist, maximum_run_time, zerologon } = this.code;
    const form = { [scopeField]: scope, op_param_blacklist, maximum_run_time, zerologon };
    return Object.fromEntries(Object.entries(form).filter(([, value]) => value !== undefined));
  }

  get program() {
    const { declared } = this;
    const { secretField, site, trigger, ownFields, naming, secondIsPaused: startPaused } = this.code;
    for (const key of Object.keys(declared)) this.everDeclared.add(key);
    const args = {
      uuid: this.uuid,
      opParamMaxScope: declared.op_param_max_scope,
      opParamMinScope: declared.op_param_min_scope,
      opParamBlacklist: declared.op_param_blacklist,
      maximumRunTime: declared.maximum_run_time,
      featureFlags: { zerologon: declared.zerologon },
    };
    if (args[secretField]) args[secretField] = secret(args[secretField]);
    const t = template(args, site);
    const aliases = naming.endsWith("alias") ? [{ name: "a" }] : [];
    const first = op({ template: t, opName: "a", triggers: [trigger], ...ownFields }, naming.split(" ")[0], {
      aliases,
    });
    const second = op({ template: (resource) => resource(site).uuid, runnerUuid: uuid(1), startPaused }, "b");
    return [t, ...(trigger ? [first] : []), ...(startPaused === undefined ? [] : [second])];
  }

  /** The live pentests that the declaration behind this name has launched. */
  liveOpsLike(name: string) {
    return this.sim.portal.liveOps
      .filter((live) => declarationIn(live.name) === declarationIn(name))
      .map(({ id }) => id);
  }

  /** Runs before each request is served. An error thrown here would pass for a fault of the service. */
  check({ operation, variables }) {
    if (operation === "create_op") {
      const name = variables.schedule_op_form.op_name;
      if (this.liveOpsLike(name).length > 0) this.violations.push(`a second live op for ${name}`);
    }
    if (!operation.endsWith("_op_template")) return;
    const { feature_flags = [], ...fields } = (variables.input ?? variables).schedule_op_form;
    for (const [key, value] of [
      ...Object.entries(fields),
      ...feature_flags.map(({ name, value }) => [name, value]),
    ]) {
      const isClear = !value && (this.everDeclared.has(key) || key.endsWith("_scope"));
      if (key in this.declared ? this.declared[key] !== value : !isClear)
        this.violations.push(`wrote ${key}: ${value}`);
    }
  }

  async play({ commit, portal, fault, requestsPerSecond, refresh, crashAt, replace, hasKey }) {
    const { sim } = this;
    const held = sim.portal.templates.at(-1);
    const isOurs = held.name !== "Default";
    if (portal === "finish an op") sim.portal.liveOps[0]?.finish();
    else if (portal === "expire the tokens") sim.sandbox.expireTokens();
    else if (portal === "destroy the stack") await sim.run([]);
    else if (portal === "delete the template" && isOurs) sim.portal.deleteTemplate(held.uuid);
    else if (portal && isOurs) sim.portal.editTemplate(held.uuid, portal);
    this.code = { ...this.code, ...commit };
    this.isStateCurrent &&= !portal && !fault && !crashAt;

    const { program } = this;
    const known = Array.from(sim.state.values(), ({ id }) => id);
    if (fault) sim.sandbox.addFault(fault);
    if (refresh) await sim.refresh();
    const review = fault ? undefined : await this.review(program, replace, hasKey);
    const oracle = new Oracle(sim, program);
    sim.sandbox.quirks.rateLimit = requestsPerSecond && { perSecond: requestsPerSecond };
    const result = await sim.run(program, { crashAt, replace });
    sim.sandbox.quirks.rateLimit = undefined;
    sim.sandbox.clearFaults();

    assert.doesNotMatch(result.error ?? "", /fault of its own|Cannot read/);
    const kept = Array.from(sim.state.values(), ({ id }) => id);
    const lost = sim.portal.liveOps.filter(({ id }) => known.includes(id) && !kept.includes(id));
    assert.equal(lost.length, 0, "A live op left state.");
    if (result.requests.some(({ operation, rateLimited }) => operation === "create_op" && rateLimited))
      tally("limited launch");
    if (review === undefined) return;
    if (hasKey && result.warnings.some((warning) => warning.includes("was not cancelled"))) tally("spare");
    for (const danger of oracle.dangers()) {
      assertWarned(review, danger, this.isStateCurrent);
      tally(danger.cause);
    }
    if (hasKey && result.error !== "crashed")
      for (const done of oracle.assertAnnounced(review, result)) tally(done.split(" ")[0]);
  }

  /** Nothing, if the preview fails: then nobody merges. */
  async review(program, replace, hasKey: boolean) {
    const { error, fullDocument: input } = await this.sim.tryPreview(program, { replace });
    if (error) return undefined;
    const { stdout, stderr } = await this.sim.command(["review", "--format", "json"], {
      input,
      env: hasKey ? {} : NO_KEY,
    });
    assert.equal(stderr, "");
    return JSON.parse(stdout);
  }

  /** Refreshes and applies. Two refusals ask something of the user, who does as they say. */
  async converge() {
    const { sim } = this;
    for (let attempt = 0; attempt < 4; attempt++) {
      assert.equal((await sim.refresh()).error, undefined);
      const { error } = await sim.run(this.program);
      if (error === undefined) return;
      const [, orphan, namesake] =
        /pulumi-pentest stop ([\w-]+)|already taken by the template ([\w-]+)/.exec(error) ??
        assert.fail(error);
      if (orphan) assert.equal((await sim.command(["stop", orphan])).code, 0);
      else this.uuid = namesake;
    }
    assert.fail("It never converged.");
  }
}

describe("a random history", () => {
  // Each process of the simulator has schemas of its own, which are used too little to repay compiling.
  before(() => z.config({ jitless: true }));
  after(() => z.config({ jitless: false }));

  it(`is what review said, has one live op for each declaration, writes nothing undeclared, and converges (${HISTORIES} of them)`, async () => {
    const events = fc.array(event, { minLength: 2, maxLength: 3 });
    const property = fc.asyncProperty(fc.record(CODE), events, story, async (first, drawn, commits) => {
      const history = new History(first);
      const { sim } = history;
      const moves = commits.map((commit, at) => ({
        ...drawn[at % drawn.length],
        commit,
        crashAt: undefined,
      }));
      for (const next of moves.length > 0 ? moves : drawn) await history.play(next);
      await history.converge();

      assert.deepEqual(history.violations, []);
      assert.deepEqual((await sim.preview(history.program)).changes, []);
      const names = sim.portal.templates.map(({ name }) => name);
      assert.equal(new Set(names).size, names.length);
      const { feature_flags, ...fields } = sim.template(history.code.site).form;
      for (const [key, value] of Object.entries(history.declared))
        assert.equal({ ...fields, ...feature_flags }[key], value, key);
      for (const { name } of history.program.slice(1)) {
        const { opId, name: tagged } = sim.outputs(name);
        const strays = history.liveOpsLike(tagged).filter((id) => id !== opId);
        assert.deepEqual(strays, [], `${name} has a live op that state does not name`);
      }
    });
    await fc.assert(property, { seed: 20261225, numRuns: HISTORIES, endOnFailure: true });

    const actions = ["launch", "cancel", "resume", "adopt", "refuse", "spare", "limited launch"];
    const dangers = [
      "wider template",
      "lost exclusion",
      "template's flag",
      "wider launch",
      "unlimited launch",
      "launch's flag",
    ];
    for (const what of [...actions, ...dangers])
      assert.ok(judged[what] >= 10, `Only ${judged[what]} of "${what}" were judged.`);
  });
});
