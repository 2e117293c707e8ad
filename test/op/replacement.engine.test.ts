// Repeated steps, forced replaces, and options and config that the program's own code cannot see. The same cases are
// in test/lifecycle/anyEngine.test.ts, on the model, which also covers those that the oldest CLI leaves pending.
import assert from "node:assert/strict";
import { itNeeds } from "../support/engine/cliVersion";
import { closeStacks, Stack } from "../support/engine/stack";
import { component, op, SCOPE, TRANSFORMS, template } from "../support/simulator/declarations";
import { programme } from "../support/simulator/schedules";
import type { RunOptions } from "../support/simulator/simulator";

async function review(stack: Stack, options: RunOptions = {}, ...flags: string[]) {
  const { document: input } = await stack.tryPreview(options);
  return stack.commandHere(["review", "--format", "text", ...flags], { input });
}

/** Review and `up` both refuse, and nothing is sent for it. */
async function assertRefused(stack: Stack, reason: RegExp, options: RunOptions = {}) {
  const { stdout } = await review(stack, options);
  assert.match(stdout, /up will refuse this/);
  const { code, output, operations } = await stack.tryUp(options);
  assert.notEqual(code, 0, output);
  assert.match(output, reason);
  return { stdout, operations };
}

describe("on the real engine", () => {
  afterEach(closeStacks);

  describe("an onError hook that retries", () => {
    const RETRIES = { retries: 2 };

    itNeeds(
      "onError hooks",
      "sends one launch when its reply is lost and the list lags, with a tag or without",
      async () => {
        const stack = await Stack.withClock({
          faults: [{ operation: "create_op", reply: "reset", takesEffect: true, times: 2 }],
          quirks: { listLagMs: 35_000 },
        });
        stack.declare([op(SCOPE, "tagged", RETRIES), op({ ...SCOPE, launchTag: false }, "bare", RETRIES)]);
        const { code, output, operations } = await stack.tryUp();
        assert.deepEqual([code, operations], [1, ["create_op", "create_op"]], output);
        assert.match(output, /retrying create[\s\S]*Check the portal/);
        const { ops } = stack.sandbox.portal;
        assert.deepEqual(
          ops.map(({ name }) => name.split(" ")[0]),
          ["tagged", "bare"],
        );
        assert.ok(stack.checkpoint().some(({ id }) => id === ops[0].id));
      },
    );

    itNeeds("onError hooks", "does not launch again what was cancelled as too wide", async () => {
      const stack = await Stack.withClock({
        quirks: { altersLaunches: { op_param_max_scope: "10.0.0.0/8" } },
      });
      stack.declare([op(SCOPE, "o", RETRIES)]);
      const { code, output, operations } = await stack.tryUp();
      assert.deepEqual([code, operations], [1, ["create_op", "cancel_op"]], output);
      assert.match(output, /retrying create[\s\S]*with more than was sent/);
    });
  });

  describe("a replacement is refused while the old one attacks", () => {
    // schedules.test.ts has the option that is inherited.
    it("for a schedule to which a transform adds retainOnDelete", async () => {
      const stack = await Stack.withClock();
      const named = (scheduleName: string) =>
        stack.declare(programme({}, { scheduleName }, { transforms: [TRANSFORMS.addsRetainOnDelete] }));
      named("first");
      await stack.apply();
      named("next");
      assert.deepEqual(
        (await assertRefused(stack, /would keep the schedule "first" launching/)).operations,
        [],
      );
    });

    itNeeds(
      "a replace through deletedWith",
      "for an Op without a tag whose component's deletedWith is replaced",
      async () => {
        const stack = await Stack.withClock();
        const declare = (trigger: number) => {
          const first = op({ opParamMaxScope: "10.9.0.0/24", triggers: [trigger] }, "first");
          const parent = component("site", { deletedWith: first });
          stack.declare([first, parent, op({ ...SCOPE, launchTag: false }, "o", { parent })]);
        };
        declare(1);
        await stack.apply();
        declare(2);
        await assertRefused(stack, /Nothing was launched/);
        assert.equal(stack.sandbox.portal.ops.filter(({ name }) => name === "o").length, 1);
      },
    );

    itNeeds("taints", "for a tainted Op whose transform returns fresh options", async () => {
      const stack = await Stack.withClock();
      stack.declare([op(SCOPE, "o", { transforms: [TRANSFORMS.returnsFreshOptions] })]);
      await stack.apply();
      await stack.pulumi("state", "taint", stack.checkpoint().at(-1).urn, "--yes");
      const { stdout, operations } = await assertRefused(stack, /dropped deleteBeforeReplace/);
      assert.doesNotMatch(stdout, /Launches|Cancels/);
      assert.deepEqual(operations, []);
    });
  });

  it("a diff shows only what the user changed, a warning once, and the preview of a refresh gets no review", async () => {
    const stack = await Stack.withClock();
    const declare = (trigger: number, startOn: string) => {
      const [t, s] = programme({}, { startOn });
      stack.declare([t, s, op({ template: t, triggers: [trigger] })]);
    };
    stack.configure({ guardrails: { neverScan: ["192.168.0.0/16"] } });
    declare(1, "Thu");
    const { output } = await stack.apply("--diff");
    assert.equal(output.match(/"s": runnerUuid: .* is not a Runner of this account/g)?.length, 1, output);

    declare(2, "Fri");
    const { stdout } = await stack.pulumi("preview", "--diff");
    assert.match(stdout, /startOn *: "Thu" => "Fri"[\s\S]*\[0\]: 1 => 2/);
    assert.doesNotMatch(stdout, /templateSealed|declaredAs|templateUrn|organization|__\w/);

    const { portal } = stack.sandbox;
    portal.editTemplate(portal.templates[1].uuid, { op_param_max_scope: "10.0.0.0/8" });
    const { stdout: input } = await stack.pulumi("refresh", "--preview-only", "--json");
    const refused = await stack.commandHere(["review", "--strict"], { input });
    assert.deepEqual([refused.code, refused.stdout], [1, ""]);
    assert.match(refused.stderr, /the preview of a refresh.*pulumi-pentest drift/);
  });

  it("the project's guardrails bind though the stack's hide them, and deleting them is danger, also after a refresh", async () => {
    const stack = await Stack.withClock();
    const project = stack.read("Pulumi.yaml");
    stack.write(
      "Pulumi.yaml",
      `${project}config:\n  pentest:guardrails:\n    value:\n      neverScan: [10.0.9.0/24]\n`,
    );
    await stack.pulumi("config", "set", "--path", "pentest:guardrails.maxRisk", "high");
    stack.declare([template(SCOPE), op({ opParamMaxScope: "10.0.9.0/24" })]);
    const { output, operations } = await stack.upFails();
    assert.match(
      output,
      /10\.0\.9\.0\/24 \(256 addresses\) is within reach, against the guardrail neverScan/,
    );
    assert.deepEqual(operations, ["save_op_template"]);

    await stack.refresh();
    stack.write("Pulumi.yaml", project);
    stack.declare([template(SCOPE)]);
    const { code, stdout } = await review(stack, {}, "--fail-on", "danger");
    assert.match(stdout, /The guardrail neverScan is loosened: it allows 10\.0\.9\.0\/24/);
    assert.equal(code, 2);
  });
});
