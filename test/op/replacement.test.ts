// What newer engines add: repeated steps, forced replaces, and options that the program's own code cannot see.
import assert from "node:assert/strict";
import { component, op, SCOPE, TRANSFORMS, template } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

describe("under an onError hook that retries, one process sends one launch", () => {
  const RETRIES = { retries: 2 };
  const LOST = [{ operation: "create_op", reply: "reset" as const, takesEffect: true }];

  it("and the repeat finds it in a list that lags", async () => {
    const sim = new Simulator({ faults: LOST, quirks: { listLagMs: 35_000 } });
    assert.deepEqual((await sim.up([op(SCOPE, "o", RETRIES)])).operations, ["create_op"]);
    assert.equal(sim.outputs("o").opId, sim.portal.ops[0].id);
  });

  it("without a tag too", async () => {
    const sim = new Simulator({ faults: LOST, quirks: { listLagMs: 35_000 } });
    const { operations } = await sim.fails(
      [op({ ...SCOPE, launchTag: false }, "o", RETRIES)],
      /Check the portal/,
    );
    assert.deepEqual(operations, ["create_op"]);
  });

  it("and one that was cancelled as too wide stays a failure, and stays in state", async () => {
    const sim = new Simulator({ quirks: { altersLaunches: { op_param_max_scope: "10.0.0.0/8" } } });
    const { operations } = await sim.fails([op(SCOPE, "o", RETRIES)], /with more than was sent/);
    assert.deepEqual([operations, sim.outputs("o").opId], [["create_op", "cancel_op"], sim.portal.ops[0].id]);
  });

  it("but one that was clearly refused is sent again", async () => {
    const sim = new Simulator({ faults: [{ operation: "create_op", reply: "forbidden" }] });
    await sim.up([op(SCOPE, "o", RETRIES)]);
    assert.equal(sim.portal.ops.length, 1);
  });

  it("and one save of a template", async () => {
    const sim = new Simulator({ faults: [{ operation: "save_op_template", reply: "reset" }] });
    const { operations } = await sim.fails([template(SCOPE, "t", RETRIES)], /It was not sent again/);
    assert.deepEqual(operations, ["save_op_template"]);
  });
});

describe("a replacement is judged from the service", () => {
  const KEEPING = {
    "inherits retainOnDelete": { retainOnDelete: true },
    "gets retainOnDelete from a transform": { transforms: [TRANSFORMS.addsRetainOnDelete] },
  };
  for (const [how, opts] of Object.entries(KEEPING)) {
    for (const launchTag of [true, false]) {
      it(`so an Op that ${how} is refused while it attacks, ${launchTag ? "with" : "without"} a tag`, async () => {
        const sim = new Simulator();
        const parent = component("site", opts);
        const program = (opName: string) => [parent, op({ ...SCOPE, opName, launchTag }, "o", { parent })];
        await sim.run(program("first"));
        assert.match((await review(sim, program("second"))).text, /^danger: up will refuse this/);
        assert.deepEqual((await sim.fails(program("second"), /running beside the new one/)).sent, []);
        sim.portal.ops[0].finish();
        assert.deepEqual((await sim.run(program("second"))).operations, ["create_op"]);
      });
    }
  }

  it("and taking the change back gives the resource its pentest again", async () => {
    const sim = new Simulator();
    const program = (trigger: number, opts: object) => {
      const parent = component("site", opts);
      return [parent, op({ ...SCOPE, triggers: [trigger] }, "o", { parent })];
    };
    await sim.run(program(1, { retainOnDelete: true }));
    await sim.fails(
      program(2, { retainOnDelete: true }),
      /undo that, and apply it without this change first/,
    );
    assert.match((await review(sim, program(1, {}))).text, /^caution: Adopts the live pentest [^\n]*$/);
    assert.deepEqual((await sim.up(program(1, {}))).sent, []);
    assert.deepEqual((await sim.up(program(2, {}))).operations, ["cancel_op", "create_op"]);
  });

  it("so an Op that has given up its tag still finds the pentest that it launched with one", async () => {
    const sim = new Simulator();
    const program = (launchTag: boolean) => [op({ ...SCOPE, launchTag }, "o", { retainOnDelete: true })];
    await sim.run(program(true));
    const { sent } = await sim.fails(program(false), /already has a live pentest/, { replace: ["o"] });
    assert.deepEqual(sent, []);
  });

  it("so an Op without a tag is refused when its component's deletedWith is replaced", async () => {
    const sim = new Simulator();
    const program = (trigger: number) => {
      const first = op({ opParamMaxScope: "10.9.0.0/24", triggers: [trigger] }, "first");
      const parent = component("site", { deletedWith: first });
      return [first, parent, op({ ...SCOPE, launchTag: false }, "o", { parent })];
    };
    await sim.run(program(1));
    assert.match((await review(sim, program(2))).text, /up will refuse this/);
    await sim.fails(program(2), /Nothing was launched/);
    assert.equal(sim.portal.liveOps.filter(({ name }) => name === "o").length, 1);
  });

  it("so a tainted Op whose transform drops deleteBeforeReplace is refused, and launches once it has finished", async () => {
    const sim = new Simulator();
    const program = [op(SCOPE, "o", { transforms: [TRANSFORMS.returnsFreshOptions] })];
    await sim.run(program);
    sim.taint("o");
    const { text, totals } = await review(sim, program);
    assert.deepEqual([/up will refuse this/.test(text), totals.launches, totals.cancellations], [true, 0, 0]);
    assert.deepEqual((await sim.fails(program, /dropped deleteBeforeReplace/)).sent, []);
    assert.deepEqual((await sim.up(program)).sent, []);
    sim.portal.ops[0].finish();
    sim.taint("o");
    assert.deepEqual((await sim.run(program)).operations, ["create_op"]);
  });
});

describe("a forced replace", () => {
  it("is explained as forced", async () => {
    const sim = new Simulator();
    await sim.run([op(SCOPE)]);
    sim.taint("o");
    assert.match(
      (await review(sim, [op(SCOPE)])).text,
      /Launches .* The replacement is forced, by --replace, a taint or replaceWith\./,
    );
  });

  it("of a schedule goes through while its template changes", async () => {
    const sim = new Simulator();
    const program = (maximumRunTime: number) => {
      const t = template({ ...SCOPE, runnerName: "sandbox-runner", maximumRunTime });
      return [
        t,
        { kind: "Schedule", name: "s", args: { template: t, cron: { run: "0 1 * * 1" } }, opts: {} },
      ];
    };
    await sim.run(program(60));
    const { operations } = await sim.up(program(90), { replace: ["s"] });
    assert.deepEqual(operations, [
      "update_op_template",
      "delete_scheduled_action",
      "create_scheduled_action",
    ]);
  });

  it("cannot come from replacementTrigger, which Pulumi may ignore", async () => {
    const program = [op(SCOPE, "o", { replacementTrigger: 1 })];
    await new Simulator().fails(program, /replacementTrigger is not supported.*triggers/);
  });
});

describe("the inputs that Pulumi shows in a diff", () => {
  it("are only those that the user wrote", async () => {
    const sim = new Simulator();
    sim.config = { guardrails: { maxRunTime: 60 } };
    const program = (maximumRunTime: number) => {
      const t = template({ ...SCOPE, maximumRunTime, passwordsToSpray: ["x"] });
      return [t, op({ template: t, triggers: [maximumRunTime] })];
    };
    await sim.run(program(30));
    const { steps } = await sim.preview(program(40));
    const shown = steps.map(({ newState }) =>
      Object.keys(newState.inputs)
        .filter((key) => !key.startsWith("__"))
        .sort(),
    );
    assert.deepEqual(shown, [
      ["connection", "maximumRunTime", "opParamMaxScope", "passwordsToSpray", "templateName"],
      ["connection", "template", "triggers"],
    ]);
  });
});

describe("review and up agree", () => {
  it("that maxRisk refuses a launch where no risks can be read", async () => {
    const sim = new Simulator({ dialect: "spec" });
    sim.config = { guardrails: { maxRisk: "low" } };
    assert.match(
      (await review(sim, [op(SCOPE)])).text,
      /^danger: up will refuse this: .*no flag risks can be read/,
    );
    await sim.fails([op(SCOPE)], /no flag risks can be read/);
  });

  it("that nothing is launched if the old pentest cannot be cancelled", async () => {
    const sim = new Simulator({ dialect: "spec" });
    await sim.run([op(SCOPE)]);
    const next = [op({ ...SCOPE, triggers: [2] })];
    assert.match((await review(sim, next)).verdict, /^Danger: this is refused for 1 resource in /);
    assert.deepEqual((await sim.fails(next, /no operation to cancel/)).sent, []);
  });

  it("that a replace whose launch failed cancels nothing the next time", async () => {
    for (const engine of ["oldest", "current"] as const) {
      const sim = Object.assign(new Simulator(), { engine });
      await sim.run([op(SCOPE)]);
      sim.sandbox.addFault({ operation: "create_op", reply: "forbidden" });
      const next = [op({ ...SCOPE, triggers: [2] })];
      await sim.fails(next, /Nothing was launched/);
      const { launches, cancellations, danger } = (await review(sim, next)).totals;
      assert.deepEqual([launches, cancellations, danger], [1, 0, 0]);
      assert.deepEqual((await sim.run(next)).operations, ["create_op"]);
    }
  });

  it("that a template which is renamed without an alias, and adopted again, launches nothing", async () => {
    const sim = new Simulator();
    const { uuid } = sim.portal.addTemplate("theirs", { op_param_max_scope: "10.1.0.0/24" });
    const program = (name: string) => [template({ uuid }, name)].flatMap((t) => [t, op({ template: t })]);
    await sim.run(program("old"));
    const { launches, cancellations } = (await review(sim, program("new"))).totals;
    assert.deepEqual([launches, cancellations, (await sim.run(program("new"))).sent], [0, 0, []]);
  });

  it("that a deletedWith which is deleted last does not keep a pentest from being cancelled", async () => {
    const sim = new Simulator();
    const t = template(SCOPE);
    const parent = component("site", { deletedWith: t });
    const program = [t, parent, op(SCOPE, "o", { parent })];
    await sim.run(program);
    sim.taint("t");
    const { launches, cancellations } = (await review(sim, program)).totals;
    assert.deepEqual([launches, cancellations], [1, 1]);
    assert.deepEqual((await sim.run(program)).operations, ["cancel_op", "create_op"]);
  });

  it("that a forced replace whose delete is skipped only adopts the pentest again", async () => {
    const sim = new Simulator();
    const program = [op(SCOPE, "o", { retainOnDelete: true })];
    await sim.run(program);
    sim.taint("o");
    assert.match((await review(sim, program)).text, /^caution: Adopts the live pentest/);
    assert.deepEqual((await sim.up(program)).sent, []);
  });

  it("that what Pulumi deletes before a create that is refused is cancelled all the same", async () => {
    const sim = new Simulator();
    const t = template(SCOPE, "t", { deleteBeforeReplace: true });
    const program = [t, op({ template: t }, "o", { replaceWith: [t] })];
    await sim.run(program);
    sim.portal.editTemplate(sim.template("t").uuid, { feature_flags: { zerologon: true } });
    sim.taint("t");
    assert.match((await review(sim, program)).verdict, /is refused for 1 resource and cancels 1 pentest/);
    assert.deepEqual((await sim.fails(program, /is already taken/)).operations, ["cancel_op"]);
  });

  it("that a misspelt Runner would start nothing", async () => {
    const sim = new Simulator();
    const program = [op({ ...SCOPE, runnerName: "sandbox-runer" })];
    const { text, warnings } = await review(sim, program);
    assert.deepEqual(
      [/no Runner sandbox-runer.*Did you mean sandbox-runner/.test(text), warnings],
      [true, []],
    );
    assert.match(
      (await sim.run(program)).warnings.join(),
      /is not a Runner of this account.*Did you mean sandbox-runner/,
    );
  });

  it("that two keys of one account cannot create one name", async () => {
    const sim = new Simulator();
    const named = { ...SCOPE, templateName: "same" };
    const program = [
      template(named, "a"),
      template({ ...named, connection: { apiKeyEnv: "OTHER_KEY" } }, "b"),
    ];
    assert.match(
      (await review(sim, program)).text,
      /up will refuse this: templateName: names the template that/,
    );
    sim.env.OTHER_KEY = sim.portal.addKey("User");
    assert.match((await sim.tryPreview(program)).error, /names the template that .*::a manages too/);
    await sim.fails(program, /names the template that/);
  });
});
