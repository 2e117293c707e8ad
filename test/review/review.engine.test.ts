import assert from "node:assert/strict";
import { engineVersion } from "../support/engine/cliVersion";
import { closeStacks, Stack } from "../support/engine/stack";

describe("review, fed by the real engine", () => {
  let stack: Stack;
  const review = async (...args: string[]) => {
    stack.write("preview.json", (await stack.attempt("pulumi", ["preview", "--json", ...args])).stdout);
    return stack.command(["review", "preview.json", "--format", "json"]);
  };
  const findings = ({ stdout, stderr }) =>
    Object.fromEntries(
      JSON.parse(stdout || assert.fail(stderr)).resources.map(({ name, action, findings }) => [
        `${action} ${name}`,
        findings
          .filter(({ kind }) => !["flag-off", "flags-default"].includes(kind))
          .map(({ level, kind }) => `${level} ${kind}`),
      ]),
    );
  const program = (next: boolean) => `
    const next = ${next};
    const scope = { opParamMaxScope: ["10.0.0.0/24"] };
    const edited = new pentest.OpTemplate("edited", {
      opParamMaxScope: [next ? "10.0.0.0/16" : "10.0.0.0/24"],
      featureFlags: { zerologon: next },
      passwordsToSpray: ["Marked-password"],
    });
    new pentest.OpTemplate("adopted", { uuid: "${stack.sandbox.portal.templates[1].uuid}", ...scope });
    new pentest.OpTemplate("drifted", scope);
    new pentest.OpTemplate("vanished", scope);
    new pentest.OpTemplate("secret", { ...scope, osintDomains: pulumi.secret([next ? "Marked-b.example" : "Marked-a.example"]) });
    new pentest.Op("release", { template: edited, triggers: [next] });
    if (!next) new pentest.Op("old", { template: new pentest.OpTemplate("dropped", scope) });
    class Other extends pulumi.dynamic.Resource {}
    const other = new Other({ create: async () => ({ id: "10.5.0.0/24" }) }, "other-" + next, {});
    if (next) new pentest.OpTemplate("unknown", { opParamMaxScope: [other.id] });`;
  before(async () => {
    stack = await Stack.open();
    stack.sandbox.portal.addTemplate("By hand", { op_param_max_scope: "10.0.0.0/25" });
  });
  after(closeStacks);

  it("explains creates and an adoption", async () => {
    stack.program(program(false));
    const created = ["caution template-created", "info reach"];
    assert.deepEqual(findings(await review()), {
      "adopt adopted": ["danger reach-widened", "info template-adopted"],
      "create edited": ["caution template-created", "caution passwords", "info reach"],
      "create secret": ["caution template-created", "caution value-unseen", "info reach"],
      "create drifted": created,
      "create vanished": created,
      "create dropped": created,
      "create release": ["caution launch", "caution may-refuse"],
      "create old": ["caution launch", "caution may-refuse"],
    });
    await stack.up();
  });

  it("explains updates, a replace and deletes, after a refresh, beside another provider's resources", async () => {
    const { portal } = stack.sandbox;
    const uuidOf = (name: string) => portal.templates.find((held) => held.name === `test-dev-${name}`).uuid;
    portal.editTemplate(uuidOf("drifted"), { op_param_max_scope: "10.0.0.0/8" });
    portal.deleteTemplate(uuidOf("vanished"));
    stack.program(program(true));
    const result = await review("--refresh");
    assert.deepEqual(findings(result), {
      "update edited": ["danger reach-widened", "danger flag-on"],
      "update drifted": ["info reach-narrowed"],
      "create vanished": ["caution template-created", "info reach"],
      "update secret": ["caution value-unseen"],
      "create unknown": ["danger scope-unseen", "caution template-created"],
      "replace release": ["caution launch", "caution cancel"],
      "delete old": ["caution cancel"],
      "delete dropped": ["caution template-dropped"],
    });
    assert.deepEqual(JSON.parse(result.stdout).notes, [
      "Not reviewed: changes to 2 resources of other providers.",
    ]);
    assert.doesNotMatch(result.output, /marked/i);
  });

  it("calls a move to an explicit provider that turns a flag on danger, whether or not that can be asked", async () => {
    stack.program(`
      class Explicit extends pulumi.ProviderResource {}
      const args = { opParamMaxScope: ["10.0.0.0/24"], featureFlags: { zerologon: true } };
      const provider = new Explicit("pulumi-nodejs", "known", {});
      new pentest.OpTemplate("drifted", args, { provider });
      new pentest.OpTemplate("adopted", { ...args, uuid: "${stack.sandbox.portal.templates[1].uuid}" }, { provider });
      new pentest.Op("release", args, { provider });
      const unknown = new pentest.OpTemplate("new", { opParamMaxScope: ["10.7.0.0/24"] }).uuid;
      new pentest.Op("old", args, { provider: new Explicit("pulumi-nodejs", "unknown", { unknown }) });`);
    const found = findings(await review());
    // To the oldest engine any other provider is a replace. To the current one it is not.
    const [action, onDrifted] = engineVersion() === "oldest" ? ["replace", "refused"] : ["update", "flag-on"];
    assert.deepEqual(
      [`${action} drifted`, `${action} adopted`, "replace release", `${action} old`].map(
        (step) => found[step]?.[0],
      ),
      [`danger ${onDrifted}`, "danger flag-on", "danger flag-on", "danger value-unseen"],
      JSON.stringify(found),
    );
  });

  it("refuses a preview that failed, and a stream of events", async () => {
    stack.program('throw new Error("Marked-password");');
    const { code, stdout, stderr } = await review();
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /^error: The preview failed[^\n]*\n$/);

    stack.program("");
    stack.env.PULUMI_ENABLE_STREAMING_JSON_PREVIEW = "true";
    assert.match((await review()).stderr, /is a stream of engine events/);
  });
});
