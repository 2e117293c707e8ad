import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { closeStacks, Stack } from "../support/engine/stack";

describe("secrets on the real engine", () => {
  afterEach(closeStacks);

  it("are in no output and no state file of a whole lifecycle, with a key rotated on the way", async () => {
    const stack = await Stack.open();
    const { sandbox } = stack;
    const [configKey, rotatedKey] = [sandbox.portal.addKey(), sandbox.portal.addKey()];
    const program = (passwords: string) => `
      const t = new pentest.OpTemplate("t", {
        opParamMaxScope: ["10.0.0.0/24"],
        passwordsToSpray: ${passwords},
        osintDomains: pulumi.secret(["marked-domain.example"]),
        featureFlags: { zerologon: false, user_agent: pulumi.secret("MARKED-agent") },
      });
      const op = new pentest.Op("o", { template: t });
      new pentest.Op("own", { opParamMaxScope: ["10.0.0.0/24"], passwordsToSpray: ["MARKED-own"], connection: { apiKeyEnv: "PENTEST_API_KEY" } });
      Object.assign(exports, { t, op, url: op.agentScriptUrl, form: t.scheduleOpForm });`;
    await stack.pulumi("config", "set", "--secret", "pentest:apiKey", configKey);
    stack.program(program(`['MARKED-"é\\\\1']`));
    await stack.pulumi("preview", "--diff");
    await stack.up("--diff");
    assert.deepEqual(sandbox.portal.ops.map(({ form }) => form.passwords_to_spray[0]).sort(), [
      'MARKED-"é\\1',
      "MARKED-own",
    ]);

    stack.program(program('"MARKED-not-a-list"'));
    assert.match((await stack.upFails()).output, /passwordsToSpray: a secret value is not valid here/);
    stack.program(program('["MARKED-second"]'));
    sandbox.addFault({ operation: "update_op_template", reply: "echo" });
    assert.match((await stack.upFails("--diff")).output, /its reason is withheld/);

    stack.program(program(`['MARKED-"é\\\\1']`));
    await stack.pulumi("config", "set", "--secret", "pentest:apiKey", rotatedKey);
    sandbox.portal.keys.delete(configKey);
    assert.deepEqual((await stack.up("--diff")).sent, []);
    sandbox.portal.editTemplate(sandbox.portal.templates[1].uuid, {
      osint_domains: ["marked-drift.example"],
    });
    stack.write("export.json", (await stack.pulumi("stack", "export")).stdout);
    assert.equal((await stack.command(["drift", "export.json"])).code, 0);
    await stack.pulumi("refresh", "--yes", "--skip-preview", "--diff");
    assert.deepEqual((await stack.destroy()).operations, ["cancel_op", "cancel_op"]);

    const folder = path.join(stack.scratch, "state");
    const files = (fs.readdirSync(folder, { recursive: true }) as string[]).filter((file) =>
      /\.json(\.bak)?$/.test(file),
    );
    assert.ok(files.length > 5);
    const markers = [
      "marked",
      ...sandbox.portal.keys.keys(),
      configKey,
      ...sandbox.tokens,
      ...sandbox.portal.ops.map(({ scriptToken }) => scriptToken),
    ];
    for (const [where, text] of [
      ["the output", stack.transcript],
      ...files.map((file) => [file, fs.readFileSync(path.join(folder, file), "utf8")]),
    ]) {
      for (const marker of markers) {
        const at = text.toLowerCase().indexOf(marker.toLowerCase());
        assert.equal(at, -1, `${where} holds a secret: ${text.slice(Math.max(0, at - 300), at + 100)}`);
      }
    }
  });
});
