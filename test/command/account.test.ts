import assert from "node:assert/strict";
import { CONTROL } from "../support/markdown";
import { addHandMadeTemplates } from "../support/samples/estate";
import { World } from "../support/simulator/world";

describe("doctor", () => {
  it("says what a service offers and which fields we don't manage, and writes nothing", async () => {
    const world = new World({
      dialect: "product",
      quirks: { extraFields: ["novelty"], withoutFields: ["k8s_node"] },
    });
    const { code, stdout } = await world.command(["doctor"]);
    assert.deepEqual([code, world.sandbox.mutations], [0, []]);
    for (const line of [
      /^ok +Read templates: 1 template, 60 flags$/m,
      /^listed +Cancel pentests$/m,
      /^listed +Pause pentests$/m,
      /^listed +Read one pentest: the account has no pentest to try it on$/m,
      /calls the internal type Scout/,
      /lacks: k8sNode\./,
      /does not manage: novelty\./,
    ])
      assert.match(stdout, line);
  });

  it("says what to do without each operation beyond the specification", async () => {
    const { code, stdout } = await new World({ dialect: "spec" }).command(["doctor"]);
    assert.equal(code, 0);
    assert.match(stdout, /^absent +Create templates: each OpTemplate needs a uuid$/m);
  });

  it("exits with 1 when a read fails, and still shows the rest", async () => {
    const { code, stdout } = await new World({ faults: [{ operation: "agents", reply: "garbled" }] }).command(
      ["doctor"],
    );
    assert.equal(code, 1);
    assert.match(stdout, /FAILED +Find Runners: agents failed.*\nok +Find asset groups/);
  });

  for (const [operation, check] of [
    ["op_template", "Read one template"],
    ["pentest", "Read one pentest"],
    ["weaknesses_page", "Read weaknesses"],
  ]) {
    it(`really tries ${operation}`, async () => {
      const world = new World();
      world.portal.addOp().finish();
      assert.match((await world.command(["doctor"])).stdout, new RegExp(`^ok +${check}:`, "m"));
      world.sandbox.addFault({ operation, reply: "forbidden" });
      const { code, stdout } = await world.command(["doctor"]);
      assert.match(stdout, new RegExp(`^FAILED +${check}: ${operation} failed`, "m"));
      assert.equal(code, 1);
    });
  }

  it("mentions the region for a bad key, and never quotes a key or a URL that it refuses", async () => {
    const world = new World();
    const badKey = await world.command(["doctor"], { env: { PENTEST_API_KEY: "MARKED" } });
    assert.match(badKey.stderr, /belongs to another region/);
    const badUrl = await world.command(["doctor", "--base-url", "MARKED"]);
    assert.match(badUrl.stderr, /^error: --base-url: is not a URL/);
    assert.deepEqual([badKey.code, badUrl.code], [1, 1]);
    assert.doesNotMatch(badKey.stderr + badUrl.stderr, /MARKED/);
  });
});

describe("flags", () => {
  it("lists the catalogue with type, risk and description", async () => {
    const { stdout } = await new World().command(["flags"]);
    assert.equal(stdout.trimEnd().split("\n").length, 61);
    assert.match(stdout, /^spray_attempts +int +moderate +Invented for the sandbox: spray attempts\.$/m);
  });

  it("fails where there is none", async () => {
    for (const options of [{ dialect: "spec" as const }, { quirks: { listsOnlySetFlags: true } }])
      assert.equal((await new World(options).command(["flags"])).code, 1);
  });
});

describe("export", () => {
  it("writes what a person would, and leaves to the portal what code cannot say", async () => {
    const world = new World({ quirks: { listsOnlySetFlags: true } });
    world.portal.templates = [];
    const flags = { zerologon: false, scan_rate: 2 };
    const office = world.portal.addTemplate("Zürich office", {
      op_param_max_scope: "10.0.0.0/24",
      op_param_blacklist: "db01",
      passwords_to_spray: ["p"],
      feature_flags: flags,
    });
    const wide = world.portal.addTemplate("Wide", { feature_flags: { ...flags, bluekeep: true } });
    const [, ...blocks] = (await world.command(["export", "--all-flags"])).stdout.trimEnd().split("\n\n");
    assert.equal(
      blocks.join("\n"),
      `// The most usual value of each flag. A template's own lines win.
const commonFlags = {
  scan_rate: 2,
  zerologon: false,
};
new pentest.OpTemplate("wide", {
  uuid: "${wide.uuid}",
  templateName: "Wide",
  opType: "Agent",
  featureFlags: {
    ...commonFlags,
    bluekeep: true,
  },
  // No scope, so no limit. To launch it, add opParamMaxScope or intelligentScope: true.
});
new pentest.OpTemplate("zurich-office", {
  uuid: "${office.uuid}",
  templateName: "Zürich office",
  opType: "Agent",
  opParamMaxScope: ["10.0.0.0/24"],
  featureFlags: commonFlags,
  // Left to the portal: opParamBlacklist holds "db01", which is not an address.
});`,
    );
  });

  it("declares only the flags that are risky or were chosen, and leaves the service's own template", async () => {
    const world = new World({ quirks: { defaultFlags: { ntlm_relay: true } } });
    world.portal.addTemplate("Office", {
      feature_flags: { zerologon: true, udp_scan: false, bluekeep: false },
    });
    const { stdout } = await world.command(["export"]);
    assert.deepEqual(stdout.match(/(?<=^new pentest\.OpTemplate\()".*?"|(?<=^ {4}).*/gm), [
      '"office"',
      "ntlm_relay: true,",
      "udp_scan: false,",
      "zerologon: true,",
    ]);
    assert.match(stdout, /^\/\/ Left to the portal: the service's own template "Default"/m);
  });

  it("gives every template a name of its own, whatever their order, with no control character", async () => {
    const world = new World();
    addHandMadeTemplates(world.portal);
    const { stdout } = await world.command(["export", "--include-default"]);
    assert.equal(new Set(stdout.match(/^new pentest.*/gm)).size, 60);
    assert.doesNotMatch(stdout, CONTROL);
    world.portal.templates.reverse();
    assert.equal((await world.command(["export", "--include-default"])).stdout, stdout);
  });
});
