import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { closeStacks, Stack } from "../support/stack";
import { runJob } from "../support/workflow";

describe("the examples", () => {
  afterEach(closeStacks);

  it("release-gate blocks a release with high findings on GitHub, and passes the next on GitLab", async () => {
    const findings = [{ vulnId: "X-1", name: "Open door", severity: "HIGH", score: 8, ip: "192.0.2.1" }];
    const stack = await Stack.example("release-gate", { runMs: 200, processingMs: 200, findings }, "staging");
    const { baseUrl, apiKey, portal } = stack.sandbox;
    const context = {
      "vars.PENTEST_BASE_URL": baseUrl,
      "secrets.PENTEST_API_KEY": apiKey,
      "github.ref_name": "v1.0.0",
    };
    const { failedStep, code, summary, output } = await runJob(stack, "gate.yml", "gate", context);
    assert.deepEqual([failedStep, code], ["Wait for the verdict", 2], output);
    assert.match(summary, /Failed: 1 weakness is high or worse[\s\S]*192\.0\.2\.1/);
    assert.deepEqual(fs.readdirSync(path.join(stack.folder, "reports")), [`${portal.ops[0].id}.zip`]);

    findings[0].severity = "LOW";
    const { gate } = parse(stack.read(".gitlab-ci.yml"));
    const next = await stack.shell([...gate.script, ...gate.after_script].join("\n"), {
      CI_COMMIT_TAG: "v1.0.1",
    });
    assert.equal(next.code, 0, next.output);
    assert.deepEqual(
      portal.ops.map(({ name, state }) => `${name.split(" [")[0]} ${state}`),
      ["Release v1.0.0 done", "Release v1.0.1 done"],
    );
    await stack.assertSettled();
  });

  it("external attacks an asset group found by name, paused and then resumed", async () => {
    const stack = await Stack.example("external");
    const { portal } = stack.sandbox;
    await stack.up();
    assert.deepEqual(
      [portal.ops[0].state, portal.ops[0].form.asset_group_uuid],
      ["paused", portal.assetGroups[0].uuid],
    );
    assert.deepEqual((await stack.up("--config", "paused=false")).operations, ["resume_op"]);
    assert.deepEqual(await stack.outputs(), { opId: portal.ops[0].id, state: "running" });
  });
});
