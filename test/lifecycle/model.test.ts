// Random histories of code edits, portal edits, refreshes, faults and crashes, against what must always hold.
import assert from "node:assert/strict";
import fc from "fast-check";
import { FAULT_REPLIES } from "../../sandbox/options";
import { op, template } from "../support/declarations";
import { Simulator } from "../support/simulator";

const HISTORIES = 2000;

const scope = fc.constantFrom("10.0.0.0/24", "10.0.0.0/16");
const optional = (...values) => fc.constantFrom(undefined, ...values);

/** In the service's own names, so that the checks owe nothing to the code under test. */
const declaredForm = fc.record({
  scopeField: fc.constantFrom("op_param_max_scope", "op_param_min_scope"),
  scope,
  op_param_blacklist: optional("10.0.0.1", "10.0.0.2"),
  maximum_run_time: optional(60, 90),
  zerologon: optional(true, false),
});
const code = fc.record({ form: declaredForm, trigger: optional(1, 2, 1, 1), second: optional(1, undefined) });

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
);

const event = fc.record({
  code: fc.option(code, { freq: 2, nil: undefined }),
  portal: fc.option(portalEdit, { freq: 2, nil: undefined }),
  fault: fc.option(fault, { freq: 2, nil: undefined }),
  refresh: fc.boolean(),
  crashAt: optional(undefined, undefined, "t", "a", "b"),
  replace: optional(undefined, undefined, ["a"]),
});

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

  constructor(first) {
    this.code = first;
    this.sim.portal.editTemplate(this.sim.portal.templates[0].uuid, { feature_flags: { zerologon: false } });
  }

  get declared() {
    const { scopeField, scope, ...rest } = this.code.form;
    return Object.fromEntries(
      Object.entries({ [scopeField]: scope, ...rest }).filter(([, value]) => value !== undefined),
    );
  }

  get program() {
    const { op_param_max_scope, op_param_min_scope, op_param_blacklist, maximum_run_time, zerologon } =
      this.declared;
    for (const key of Object.keys(this.declared)) this.everDeclared.add(key);
    const t = template({
      uuid: this.uuid,
      opParamMaxScope: op_param_max_scope,
      opParamMinScope: op_param_min_scope,
      opParamBlacklist: op_param_blacklist,
      maximumRunTime: maximum_run_time,
      featureFlags: { zerologon },
    });
    const { trigger, second } = this.code;
    return [
      t,
      ...(trigger ? [op({ template: t, opName: "a", triggers: [trigger] }, "a")] : []),
      ...(second ? [op({ template: t, opName: "b" }, "b")] : []),
    ];
  }

  liveOpsOf(name: string) {
    return this.sim.portal.liveOps.filter((live) => live.name.startsWith(`${name} [`)).map(({ id }) => id);
  }

  /** Runs before each request is served. An error thrown here would pass for a fault of the service. */
  check({ operation, variables }) {
    if (operation === "create_op") {
      const [name] = variables.schedule_op_form.op_name;
      if (this.liveOpsOf(name).length > 0) this.violations.push(`a second live op for ${name}`);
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

  async play({ code, portal, fault, refresh, crashAt, replace }) {
    const { sim } = this;
    const held = sim.portal.templates[1];
    this.code = code ?? this.code;
    if (portal === "finish an op") sim.portal.liveOps[0]?.finish();
    else if (portal === "expire the tokens") sim.sandbox.expireTokens();
    else if (portal === "delete the template") sim.portal.deleteTemplate(held?.uuid);
    else if (portal && held) sim.portal.editTemplate(held.uuid, portal);
    if (fault) sim.sandbox.addFault(fault);
    const known = Array.from(sim.state.values(), ({ id }) => id);
    if (refresh) await sim.refresh();
    const { error = "" } = await sim.run(this.program, { crashAt, replace });
    assert.doesNotMatch(error, /fault of its own|Cannot read/);
    sim.sandbox.clearFaults();
    const kept = Array.from(sim.state.values(), ({ id }) => id);
    const lost = sim.portal.liveOps.filter(({ id }) => known.includes(id) && !kept.includes(id));
    assert.equal(lost.length, 0, "A live op left state.");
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
  it(`never has two live ops, never writes an undeclared value, and converges (${HISTORIES} of them)`, async () => {
    const property = fc.asyncProperty(
      code,
      fc.array(event, { minLength: 2, maxLength: 4 }),
      async (first, events) => {
        const history = new History(first);
        const { sim } = history;
        for (const next of events) await history.play(next);
        await history.converge();

        assert.deepEqual(history.violations, []);
        assert.deepEqual((await sim.preview(history.program)).changes, []);
        assert.equal(sim.portal.templates.length, 2);
        const { feature_flags, ...fields } = sim.template("t").form;
        for (const [key, value] of Object.entries(history.declared))
          assert.equal({ ...fields, ...feature_flags }[key], value, key);
        for (const { name } of history.program.slice(1)) {
          const strays = history.liveOpsOf(name).filter((id) => id !== sim.outputs(name).opId);
          assert.deepEqual(strays, [], `${name} has a live op that state does not name`);
        }
      },
    );
    await fc.assert(property, { seed: 20261225, numRuns: HISTORIES });
  });
});
