import assert from "node:assert/strict";
import { FLAGS } from "../../sdk/sandbox/invented";
import { closeStacks, Stack } from "../support/stack";

const template = (args: object, opts = {}) =>
  `const t = new pentest.OpTemplate("t", ${JSON.stringify(args)}, ${JSON.stringify(opts)});`;

describe("OpTemplate on the real engine", () => {
  afterEach(closeStacks);

  for (const dialect of ["spec", "full", "product"] as const) {
    it(`sends only the flag that changed, of 60, and then nothing (${dialect})`, async () => {
      const stack = await Stack.open({ dialect });
      const { uuid } = stack.sandbox.portal.addTemplate("Existing");
      const featureFlags = Object.fromEntries(FLAGS.map(({ name, standard }) => [name, standard]));
      assert.equal(Object.keys(featureFlags).length, 60);
      const program = (flags) => `${template({ uuid, opParamMaxScope: ["10.0.0.0/16"], featureFlags: flags })}
        exports.url = new pentest.Op("o", { template: t }).agentScriptUrl;
        exports.form = t.scheduleOpForm;`;
      stack.program(program(featureFlags));
      assert.deepEqual((await stack.up()).operations, ["update_op_template", "create_op"]);

      stack.program(program({ ...featureFlags, password_spray: true }));
      const { sent } = await stack.up();
      const schedule_op_form = { feature_flags: [{ name: "password_spray", value: true }] };
      assert.deepEqual(
        sent.map(({ variables }) => variables),
        [{ input: { uuid, schedule_op_form } }],
      );
      const { url, form } = await stack.outputs();
      assert.ok(url.endsWith(`/script/${stack.sandbox.portal.ops[0].scriptToken}`));
      assert.deepEqual([form.opType, form.featureFlags.password_spray], ["Agent", true]);

      assert.deepEqual((await stack.up()).sent, []);
    });
  }

  it("shows drift, repairs just that, and leaves the rest to the portal and to ignoreChanges", async () => {
    const stack = await Stack.open();
    const args = {
      opParamMaxScope: "10.0.0.0/24",
      maximumRunTime: 60,
      featureFlags: { zerologon: false, udp_scan: true },
    };
    stack.program(template(args, { ignoreChanges: ["maximumRunTime", "featureFlags.udp_scan"] }));
    await stack.up();
    const held = stack.sandbox.portal.templates.at(-1);
    stack.sandbox.portal.editTemplate(held.uuid, {
      op_param_max_scope: "10.0.0.0/8",
      op_param_blacklist: "10.0.0.9",
      maximum_run_time: 999,
      feature_flags: { zerologon: true, udp_scan: false, bluekeep: true },
    });
    const { stdout } = await stack.pulumi("preview", "--refresh", "--diff");
    assert.match(stdout, /"10\.0\.0\.0\/8" => "10\.0\.0\.0\/24"/);
    assert.match(stdout, /zerologon: true => false/);

    const { sent } = await stack.up("--refresh");
    const schedule_op_form = {
      op_param_max_scope: "10.0.0.0/24",
      feature_flags: [{ name: "zerologon", value: false }],
    };
    assert.deepEqual(
      sent.map(({ variables }) => variables),
      [{ input: { uuid: held.uuid, schedule_op_form } }],
    );
  });

  it("previews inputs that are unknown, at any depth, and applies them once known", async () => {
    const stack = await Stack.open();
    stack.program(`
      const first = new pentest.OpTemplate("first", { opParamMaxScope: ["10.0.0.0/24"] });
      const later = (value) => first.uuid.apply(() => value);
      const t = new pentest.OpTemplate("t", {
        templateName: later("Later"),
        opParamMaxScope: ["10.1.0.0/24", later("10.2.0.0/24")],
        maximumRunTime: later(30),
        featureFlags: { zerologon: later(true), udp_scan: false },
        connection: later({ apiKeyEnv: "PENTEST_API_KEY" }),
      });
      new pentest.Op("o", { template: t, triggers: [later("v1")] });`);
    assert.deepEqual((await stack.preview()).changes, ["create first", "create t", "create o"]);
    const { sent } = await stack.up();
    assert.deepEqual(sent[1].variables, {
      op_template_name: "Later",
      schedule_op_form: {
        op_param_max_scope: "10.1.0.0/24,10.2.0.0/24",
        maximum_run_time: 30,
        feature_flags: [
          { name: "udp_scan", value: false },
          { name: "zerologon", value: true },
        ],
      },
    });
  });

  it("refuses bad input at preview, all together, with field, cause and fix", async () => {
    const stack = await Stack.open();
    stack.program(
      template({
        opParamMaxScop: ["10.0.0.0/24"],
        opParamBlacklist: ["10.0.0.5/24"],
        awsAccountIds: ["123"],
        featureFlags: { zerologn: true },
      }),
    );
    const { output, sent } = await stack.fails("up", "--yes");
    assert.match(output, /opParamMaxScop: is not a known name\. Did you mean opParamMaxScope\?/);
    assert.match(
      output,
      /opParamBlacklist: "10\.0\.0\.5\/24" has host bits set\. Write 10\.0\.0\.0\/24 for the subnet or 10\.0\.0\.5 for the host\./,
    );
    assert.match(output, /awsAccountIds\[0\]: "123" is not valid here\. Give a list of 12-digit ids/);
    assert.match(
      output,
      /featureFlags\.zerologn: is not a flag that the service lists\. Did you mean zerologon\?/,
    );
    assert.doesNotMatch(output, /\n\s+at /);
    assert.deepEqual(sent, []);

    stack.program(template({}, { import: "some-id" }));
    assert.match((await stack.fails("preview")).output, /Set the input uuid to adopt a template/);
  });

  it("keeps a template that was only partly written, and sends the rest next time", async () => {
    const stack = await Stack.open({ quirks: { ignoredFlags: ["zerologon"] } });
    stack.program(
      template({ opParamMaxScope: ["10.0.0.0/24"], featureFlags: { zerologon: true, bluekeep: true } }),
    );
    const { output } = await stack.upFails();
    assert.match(
      output,
      /featureFlags\.zerologon: the service accepted the call but did not take this value/,
    );
    assert.doesNotMatch(output, /\n\s+at /);

    stack.sandbox.quirks.ignoredFlags = [];
    const { sent } = await stack.up();
    const input = {
      uuid: stack.sandbox.portal.templates[1].uuid,
      schedule_op_form: { feature_flags: [{ name: "zerologon", value: true }] },
    };
    assert.deepEqual(
      sent.map(({ variables }) => variables),
      [{ input }],
    );
  });

  it("previews without a URL or key, and refuses to apply", async () => {
    const stack = await Stack.open();
    stack.env.PENTEST_BASE_URL = stack.env.PENTEST_API_KEY = undefined;
    stack.program(`${template({ opParamMaxScope: ["10.0.0.0/24"] })} new pentest.Op("o", { template: t });`);
    assert.deepEqual((await stack.preview()).changes, ["create t", "create o"]);
    assert.match((await stack.upFails()).output, /No base URL is set, and there is no default host/);
    assert.deepEqual(stack.sandbox.requests, []);
  });
});
