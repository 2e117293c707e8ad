import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";

const template = (args: object, opts = {}) =>
  `const t = new pentest.OpTemplate("t", ${JSON.stringify(args)}, ${JSON.stringify(opts)});`;

describe("OpTemplate on the real engine", () => {
  afterEach(closeStacks);

  it("finishes a partly written template, then shows and repairs drift, but not what ignoreChanges names", async () => {
    const stack = await Stack.open({ quirks: { ignoredFlags: ["eternalblue"] } });
    const featureFlags = { zerologon: false, udp_scan: true, eternalblue: true };
    const args = { opParamMaxScope: "10.0.0.0/24", maximumRunTime: 60, featureFlags };
    stack.program(template(args, { ignoreChanges: ["maximumRunTime", "featureFlags.udp_scan"] }));
    const { output } = await stack.upFails();
    assert.match(
      output,
      /featureFlags\.eternalblue: the service accepted the call but did not take this value/,
    );
    assert.doesNotMatch(output, /\n\s+at /);
    assert.match(stack.checkpoint().at(-1).sourcePosition, /index\.js#3,/);

    stack.sandbox.quirks.ignoredFlags = [];
    const held = stack.sandbox.portal.templates.at(-1);
    const rest = { feature_flags: [{ name: "eternalblue", value: true }] };
    assert.deepEqual(
      (await stack.up()).sent.map(({ variables }) => variables),
      [{ input: { uuid: held.uuid, schedule_op_form: rest } }],
    );

    stack.sandbox.portal.editTemplate(held.uuid, {
      op_param_max_scope: "10.0.0.0/8",
      op_param_blacklist: "10.0.0.9",
      maximum_run_time: 999,
      feature_flags: { zerologon: true, udp_scan: false, bluekeep: true },
    });
    const { stdout } = await stack.pulumi("preview", "--refresh", "--diff");
    assert.match(stdout, /"10\.0\.0\.0\/8" => "10\.0\.0\.0\/24"/);
    assert.match(stdout, /zerologon *: true => false/);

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

  it("previews without a URL or key, and refuses to apply", async () => {
    const stack = await Stack.open();
    stack.env.PENTEST_BASE_URL = stack.env.PENTEST_API_KEY = undefined;
    stack.program(`${template({ opParamMaxScope: ["10.0.0.0/24"] })} new pentest.Op("o", { template: t });`);
    assert.deepEqual((await stack.preview()).changes, ["create t", "create o"]);
    assert.match((await stack.upFails()).output, /No base URL is set, and there is no default host/);
    assert.deepEqual(stack.sandbox.requests, []);
  });
});
