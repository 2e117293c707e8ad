// What real programs do with inputs. Each story shares a stack, as every command costs seconds.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { closeStacks, Stack } from "../support/engine/stack";

describe("a real program", () => {
  afterEach(closeStacks);

  it("keeps every secret, however it names its template, and through a saved plan and a portal edit", async () => {
    const stack = await Stack.open({ latencyMs: 50 });
    const { portal, baseUrl } = stack.sandbox;
    const { uuid } = portal.addTemplate("Old", { op_param_max_scope: "10.0.0.0/8" });
    stack.program(`
      const exclude = (name) => ({ name: seen, props, opts }) =>
        seen === name ? { props: { ...props, opParamBlacklist: pulumi.secret(["10.0.0.88"]) }, opts } : undefined;
      pulumi.runtime.registerStackTransformation(exclude("transformed"));
      const t = new pentest.OpTemplate("t", {
        uuid: "${uuid}",
        opParamMaxScope: pulumi.secret(["10.77.0.0/24"]),
        passwordsToSpray: ["MARKED"],
      });
      const namings = { itself: t, output: t.uuid, derived: pulumi.interpolate\`\${t.id}\`, literal: "${uuid}" };
      for (const [name, template] of Object.entries(namings)) new pentest.Op(name, { template });
      const scope = { opParamMaxScope: ["10.0.0.0/24"] };
      new pentest.Op("from-transformed", { template: new pentest.OpTemplate("transformed", scope) });
      const late = new pentest.OpTemplate("late", scope, { transforms: [exclude("late")] });
      new pentest.Op("from-late", { template: late.uuid });
      new pentest.Op("url", { ...scope, connection: { baseUrl: pulumi.secret("${baseUrl}".replace("127.0.0.1", "localhost")) } });`);
    await stack.pulumi("preview", "--diff", "--save-plan", "plan.json");
    await stack.apply("--diff", "--plan", "plan.json");
    const launched = portal.ops.map(({ name, form }) =>
      [name.split(" ")[0], form.op_param_max_scope, form.op_param_blacklist ?? form.passwords_to_spray]
        .join(" ")
        .trim(),
    );
    assert.deepEqual(launched.sort(), [
      "derived 10.77.0.0/24 MARKED",
      "from-late 10.0.0.0/24 10.0.0.88",
      "from-transformed 10.0.0.0/24 10.0.0.88",
      "itself 10.77.0.0/24 MARKED",
      "literal 10.77.0.0/24 MARKED",
      "output 10.77.0.0/24 MARKED",
      "url 10.0.0.0/24",
    ]);

    await stack.pulumi("preview", "--refresh", "--expect-no-changes", "--save-plan", "plan.json");
    for (const template of portal.templates) portal.editTemplate(template.uuid, { op_name: "Relabelled" });
    assert.deepEqual((await stack.apply("--refresh", "--diff", "--plan", "plan.json")).sent, []);
    const folder = path.join(stack.scratch, "state");
    const files = (fs.readdirSync(folder, { recursive: true }) as string[]).filter((file) =>
      /\.json(\.bak)?$/.test(file),
    );
    const written = files.map((file) => fs.readFileSync(path.join(folder, file), "utf8"));
    for (const text of [stack.transcript, stack.read("plan.json"), ...written])
      assert.equal(/.{0,200}(10\.77\.|10\.0\.0\.88|MARKED|localhost)/s.exec(text)?.[0], undefined);
  });

  it("launches again for a Set, a Map, a URL or a late Date, and is warned of what comes to nothing", async () => {
    const stack = await Stack.open();
    const program = (version: number) => `
      const triggers = {
        set: { deep: [new Set([${version}])] },
        map: new Map([["v", ${version}]]),
        url: new URL("https://example.com/${version}"),
        date: pulumi.output(${version}).apply((time) => new Date(time)),
        pattern: /${version}/,
      };
      const opParamMaxScope = ["10.0.0.0/24"];
      for (const [name, trigger] of Object.entries(triggers))
        new pentest.Op(name, { opParamMaxScope, minimumRunTime: 30, maximumRunTime: 0, triggers: [trigger] });`;
    stack.program(program(1));
    const { output } = await stack.apply();
    assert.match(output, /"pattern": triggers holds/);
    stack.program(program(2));
    assert.deepEqual((await stack.preview()).changes.sort(), [
      "replace date",
      "replace map",
      "replace set",
      "replace url",
    ]);

    const named = (name: string, connection: string) =>
      `new pentest.OpTemplate("${name}", { templateName: "Same", connection: ${connection} });`;
    stack.program(
      named("a", "{}") + named("b", `{ baseUrl: "${stack.sandbox.baseUrl}/", apiKeyEnv: "PENTEST_API_KEY" }`),
    );
    assert.match(
      (await stack.fails("preview")).output,
      /templateName: names the template that .* manages too/,
    );
  });
});
