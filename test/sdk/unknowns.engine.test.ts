import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";

describe("values that a preview does not know", () => {
  afterEach(closeStacks);

  it("pass the preview at any depth of a resource or a look-up, and are used once known", async () => {
    const stack = await Stack.open();
    stack.program(`
      const first = new pentest.OpTemplate("first", { opParamMaxScope: ["10.0.0.0/24"] });
      const later = (value) => first.uuid.apply(() => value);
      const t = new pentest.OpTemplate("t", {
        templateName: later("Later"),
        opParamMaxScope: ["10.1.0.0/24", later("10.2.0.0/24")],
        runnerUuid: pentest.getRunnerOutput({ name: later("sandbox-runner") }).uuid,
        featureFlags: { zerologon: later(true), udp_scan: false },
        connection: later({ apiKeyEnv: "PENTEST_API_KEY" }),
      });
      const op = new pentest.Op("o", { template: t, triggers: [later("v1")] });
      const connection = { apiKey: pulumi.secret(process.env.PENTEST_API_KEY) };
      exports.state = pentest.getPentestOutput({ opId: op.opId, connection }).state;
      exports.listed = pentest.getPentestsOutput({ filters: [{ field: "opId", values: [op.opId] }] }).length;
      exports.weaknesses = pentest.getWeaknessesOutput({ opId: op.opId });
      exports.name = pentest.getOpTemplateOutput({ uuid: t.uuid }).templateName;
      exports.flags = pentest.getFeatureFlagsOutput().length;
      exports.company = pentest.getSessionUserOutput().companyName;`);
    assert.deepEqual((await stack.preview()).changes, ["create first", "create t", "create o"]);

    const { sent } = await stack.up();
    assert.deepEqual(sent[1].variables, {
      op_template_name: "Later",
      schedule_op_form: {
        op_param_max_scope: "10.1.0.0/24,10.2.0.0/24",
        runner_uuid: stack.sandbox.portal.runners[0].uuid,
        feature_flags: [
          { name: "udp_scan", value: false },
          { name: "zerologon", value: true },
        ],
      },
    });
    // Without --show-secrets: a secret key must not make the answer one.
    const outputs = JSON.parse((await stack.pulumi("stack", "output", "--json")).stdout);
    assert.deepEqual(outputs, {
      state: "running",
      listed: 1,
      weaknesses: [],
      name: "Later",
      flags: 60,
      company: "Sandbox Inc.",
    });
  });
});
