import assert from "node:assert/strict";
import { stringify } from "yaml";
import { closeStacks, Stack } from "../support/engine/stack";

// A pentest is live throughout, and each program would replace it, so a late refusal would show as a cancellation.
describe("guardrails on the real engine", () => {
  let stack: Stack;
  let settings: string;
  const configure = (guardrails, namespace = "pentest") =>
    stack.write(
      "Pulumi.dev.yaml",
      settings + stringify({ config: { [`${namespace}:guardrails`]: guardrails } }),
    );
  const launch = (trigger: number) => `
    new pentest.Op("dmz", {
      opParamMaxScope: ["10.0.0.0/24"], maximumRunTime: 60, featureFlags: { spray_attempts: 5 },
      awsAccountIds: ["111111111111"], osintDomains: ["example.org"], triggers: [${trigger}],
    });`;
  const assertRefused = async (refusal: RegExp) => {
    const { output, sent } = await stack.upFails();
    assert.match(output, refusal);
    assert.deepEqual(sent, []);
  };
  before(async () => {
    stack = await Stack.withClock();
    settings = stack.read("Pulumi.dev.yaml");
    stack.program(launch(1));
    await stack.apply();
    stack.program(launch(2));
  });
  after(closeStacks);

  const RULES = {
    windows: [{ from: "06:00", to: "09:00", timeZone: "UTC" }],
    freezes: [{ from: "2025-12-31", to: "2026-01-02", timeZone: "UTC", reason: "year end" }],
    hold: "INC-123",
    maxFlagValues: { spray_attempts: 3 },
    allowedOpTypes: ["ExternalAttack"],
    allowedAwsAccounts: ["012345678901"],
    allowedDomains: ["example.com"],
  };
  for (const [rule, value] of Object.entries(RULES)) {
    it(`${rule} refuses before anything is sent`, async () => {
      configure({ [rule]: value });
      await assertRefused(new RegExp(`has a problem: .*guardrails?[ .]${rule}`));
    });
  }

  it("under a near miss of the namespace are an error", async () => {
    configure({ maxRunTime: 5 }, "pulumi-pentest");
    await assertRefused(/has a problem: pulumi-pentest:guardrails/);
  });

  it("that the program replaces are danger under --base-config", async () => {
    configure({ allowedScope: ["192.168.0.0/16"] });
    stack.program(`pulumi.runtime.setConfig("pentest:guardrails", "{}"); ${launch(2)}`);
    stack.write("preview.json", (await stack.preview("--show-sames")).json);
    const { code, stdout } = await stack.command([
      "review",
      "preview.json",
      "--base-config",
      "Pulumi.dev.yaml",
      "--fail-on",
      "danger",
    ]);
    assert.match(
      stdout,
      /In this resource's own inputs: The guardrail allowedScope is removed[\s\S]*Breaks the base branch's/,
    );
    assert.equal(code, 2);
  });
});
