import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { startSandbox } from "../../sandbox";
import { finish } from "../support/engine/project";
import { ROOT } from "../support/tools";

describe("npm start", () => {
  it("runs the quickstart against its own sandbox, whatever the environment holds", async () => {
    const usersService = await startSandbox();
    const env = {
      ...process.env,
      ...usersService.env,
      PULUMI_BACKEND_URL: usersService.baseUrl,
      HTTP_PROXY: usersService.baseUrl,
    };
    const { code, stdout, output } = await finish(
      spawn("npm", ["start"], { cwd: ROOT, env: { ...env, npm_config_update_notifier: "false" } }),
    ).finally(usersService.close);
    assert.equal(code, 0, output);
    const inOrder = [
      /agent_script_url --show-secrets\nhttp:\/\/127\.0\.0\.1:\d+\/script\//,
      /danger +Turns on zerologon \(high risk\)/,
      /zerologon *: false => true/,
      /update_op_template \{\s+"input": \{\s+"uuid": ".+",\s+"schedule_op_form": \{\s+"feature_flags": \[\s+\{\s+"name": "zerologon",\s+"value": true\s+\}\s+\]\s+\}/,
      /Creates the schedule \S+weekly\. Next runs: Mon [\s\S]*\n +Mon +\.{22}\+#/,
      /To use a real service/,
    ];
    assert.match(stdout, new RegExp(inOrder.map(({ source }) => source).join("[^]*")));
    assert.doesNotMatch(
      stdout.split("── 5.")[0],
      /eternalblue/,
      "The diff shows flags that the program does not declare.",
    );
    assert.deepEqual(usersService.requests, []);
  });
});
