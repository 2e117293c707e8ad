import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { startSandbox } from "../../sandbox";
import { closeStacks, Stack } from "../support/stack";
import { ROOT } from "../support/tools";

describe("the sites example", () => {
  afterEach(closeStacks);

  it("makes each site's template in its region, and one more for one more entry", async () => {
    const stack = await Stack.example("sites");
    fs.symlinkSync(
      path.join(ROOT, "node_modules/yaml"),
      path.join(stack.folder, "node_modules/yaml"),
      "junction",
    );
    const [us, eu] = [stack.sandbox, await startSandbox({ dialect: "product" })];
    const templates = ({ portal }) => portal.templates.slice(1);
    const scopes = (sandbox) =>
      templates(sandbox)
        .map(({ name, form }) => `${name} ${form.op_param_max_scope} ${form.maximum_run_time}`)
        .sort();
    try {
      Object.assign(stack.env, {
        PENTEST_BASE_URL: undefined,
        PENTEST_API_KEY: undefined,
        PENTEST_US_KEY: us.apiKey,
        PENTEST_EU_KEY: eu.apiKey,
      });
      const urls = ["--config", `usBaseUrl=${us.baseUrl}`, "--config", `euBaseUrl=${eu.baseUrl}`];
      await stack.pulumi("up", "--yes", "--skip-preview", ...urls);
      const berlin =
        "sites-dev-berlin 10.3.0.0,10.3.0.2/31,10.3.0.4/30,10.3.0.8/29,10.3.0.16/28,10.3.0.32/27," +
        "10.3.0.64/26,10.3.0.128/25,2001:db8:3::/120 240";
      assert.deepEqual(scopes(us), [
        "sites-dev-austin 10.1.0.0/24,10.1.1.0/27 240",
        "sites-dev-denver 10.2.0.0/23,10.2.2.0/24 480",
      ]);
      assert.deepEqual(scopes(eu), [berlin]);
      for (const { form } of [us, eu].flatMap(templates))
        assert.equal(form.op_param_blacklist, "10.1.1.32/27,10.2.3.0/24,10.3.0.1");
      assert.deepEqual((await stack.outputs()).unassigned, ["10.4.0.0/24"]);

      stack.write("sites.yaml", `${stack.read("sites.yaml")}lyon: { region: eu }\n`);
      assert.deepEqual((await stack.up()).sent, []);
      assert.deepEqual(scopes(eu), [berlin, "sites-dev-lyon 10.4.0.0/24 240"]);
    } finally {
      await eu.close();
    }
  });
});
