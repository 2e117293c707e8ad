// Programs that Pulumi does not simply start from a project's folder.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { closeStacks, Stack } from "../support/engine/stack";
import { ROOT } from "../support/tools";

const LAUNCH = `
  const template = new pentest.OpTemplate("t", { opParamMaxScope: ["10.0.0.0/24"] });
  new pentest.Op("o", { template });`;
const ADVICE = /pulumi-pentest is not in the project's folder, as a direct and unbundled dependency/;

describe("a program", () => {
  afterEach(closeStacks);

  it("under Pulumi's mocks runs, as the example's unit test shows", async () => {
    const stack = await Stack.example("starter");
    const env = { PENTEST_BASE_URL: undefined, TS_NODE_TRANSPILE_ONLY: "true" };
    const { stdout } = await stack.run(
      process.execPath,
      ["--require", "ts-node/register", "index.test.ts"],
      env,
    );
    assert.match(stdout, /pass 1\n.*fail 0/);
    assert.deepEqual(stack.sandbox.requests, []);
  });

  it("that is bundled works, and one whose package is only an indirect dependency is told the fix", async () => {
    const stack = await Stack.open();
    stack.program(LAUNCH);
    const [index, modules] = ["index.js", "node_modules"].map((name) => path.join(stack.folder, name));
    const { outputFiles } = buildSync({
      entryPoints: [index],
      bundle: true,
      minify: true,
      platform: "node",
      external: ["@pulumi/pulumi"],
      write: false,
    });
    stack.write("index.js", outputFiles[0].text);
    assert.deepEqual((await stack.apply()).operations, ["save_op_template", "create_op"]);

    // As pnpm lays it out: only the package that depends on it can see it.
    stack.write("node_modules/sites/index.js", `const pentest = require("pulumi-pentest");${LAUNCH}`);
    fs.mkdirSync(path.join(modules, "sites/node_modules"));
    fs.renameSync(
      path.join(modules, "pulumi-pentest"),
      path.join(modules, "sites/node_modules/pulumi-pentest"),
    );
    stack.write("index.js", 'require("sites");');
    const { output, sent } = await stack.upFails();
    assert.match(output, ADVICE);
    assert.deepEqual([sent, /\n\s+at /.test(output)], [[], false]);
  });

  it("that is inline in the Automation API takes its service from envVars, not from the script's environment", async () => {
    const stack = await Stack.open();
    stack.write(
      "script.js",
      `const { LocalWorkspace } = require("@pulumi/pulumi/automation");
      const pentest = require(${JSON.stringify(ROOT)});
      const program = async () => { ${LAUNCH} };
      const options = { workDir: __dirname, envVars: ${JSON.stringify(stack.sandbox.env)} };
      LocalWorkspace.createOrSelectStack({ projectName: "test", stackName: "dev", program }, options).then((stack) => stack.up());`,
    );
    const env = { PENTEST_BASE_URL: `${stack.sandbox.baseUrl}/wrong/v1`, PENTEST_API_KEY: undefined };
    const { operations } = await stack.recording(() => stack.run(process.execPath, ["script.js"], env));
    assert.deepEqual(operations, ["save_op_template", "create_op"]);
  });
});
