import assert from "node:assert/strict";
import { parse } from "yaml";
import { closeStacks, Stack } from "../support/engine/stack";
import { runJob } from "../support/engine/workflow";
import { weakness } from "../support/samples/releases";

describe("the examples", () => {
  afterEach(closeStacks);

  it("release-gate keeps the last release that passed as its baseline, on GitHub and on GitLab", async () => {
    const findings = [];
    const stack = await Stack.example("release-gate", { runMs: 200, processingMs: 200, findings }, "staging");
    const { baseUrl, apiKey, portal } = stack.sandbox;
    const { gate } = parse(stack.read(".gitlab-ci.yml"));
    const checkedIn = stack.read("Pulumi.staging.yaml");
    stack.write("accepted-risks.yaml", stack.read("accepted-risks.yaml").replace("2027-03-31", "9999-03-31"));

    // The first passes, as its one high finding is accepted.
    findings.push(weakness("CVE-2024-1000", "10.20.0.1"), weakness("X-1", "10.20.0.2", { severity: "LOW" }));
    const first = await stack.shell([...gate.script, ...gate.after_script].join("\n"), {
      CI_COMMIT_TAG: "v1",
    });
    assert.equal(first.code, 0, first.output);
    assert.match(stack.read(gate.artifacts.reports.junit), /tests="3" failures="0" errors="0" skipped="1"/);
    portal.ops[0].findings = [...findings];

    // The second has a fresh checkout, and fails on what has become worse.
    stack.write("Pulumi.staging.yaml", checkedIn);
    findings[1] = weakness("X-1", "10.20.0.2");
    const context = {
      "vars.PENTEST_BASE_URL": baseUrl,
      "secrets.PENTEST_API_KEY": apiKey,
      "github.ref_name": "v2",
      "vars.UPLOAD_SARIF": "true",
    };
    const { failedSteps, code, summary, output } = await runJob(stack, "gate.yml", "gate", context);
    assert.deepEqual([failedSteps, code], [["Wait for the verdict"], 2], output);
    assert.match(
      summary,
      /^### 🛑 Failed: 1 weakness is high or worse, apart from those that are known or accepted\n$/,
    );
    assert.doesNotMatch(output, /10\.20\.0\.2\b|X-1/);
    assert.equal(JSON.parse(stack.read("pentest.sarif")).runs[0].results.length, 1);

    assert.equal((await stack.outputs()).baseline, portal.ops[0].id);
    assert.deepEqual(
      portal.ops.map(({ name, state }) => `${name.split(" [")[0]} ${state}`),
      ["Release v1 done", "Release v2 done"],
    );

    // A re-run judges the same pentest again, and does not fetch the script of its agent.
    stack.writeTool("curl", "#!/bin/sh\necho fetched the script >&2; exit 1");
    const again = await stack.recording(() =>
      runJob(stack, "gate.yml", "gate", { ...context, "vars.UPLOAD_SARIF": "" }),
    );
    assert.deepEqual([again.failedSteps, again.sent], [["Wait for the verdict"], []], again.output);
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
