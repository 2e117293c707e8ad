// The package as users get it: installed outside the checkout, from the package registry's dependencies.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import manifest from "../../package.json";
import { closeStacks, Stack } from "../support/engine/stack";
import { ROOT } from "../support/tools";

const SDK = `@pulumi/pulumi@${require("@pulumi/pulumi/package.json").version}`;
const NPM_INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];

/** The quickstart, without its dependency on this checkout. */
function quickstart(stack: Stack) {
  stack.copy("examples/quickstart", ".");
  const { devDependencies } = JSON.parse(stack.read("package.json"));
  stack.write("package.json", JSON.stringify({ name: "quickstart", devDependencies }));
}

function toJavaScript(stack: Stack) {
  const source = stack.read("index.ts").replace(/import \* as (\w+) from (.*);/, "const $1 = require($2);");
  stack.write("index.js", source.replace("export const ", "exports."));
  stack.write(
    "Pulumi.yaml",
    "name: quickstart\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n",
  );
  for (const file of ["index.ts", "tsconfig.json"]) fs.rmSync(path.join(stack.folder, file));
}

async function assertLaunched(stack: Stack) {
  assert.deepEqual((await stack.up()).operations, ["save_op_template", "create_op"]);
  assert.ok((await stack.outputs()).agent_script_url.endsWith(stack.sandbox.portal.ops[0].scriptToken));
  const { stdout } = await stack.run(path.join(stack.folder, "node_modules/.bin/pulumi-pentest"), ["doctor"]);
  assert.match(stdout, /1 live, of 1/);
}

describe("the tarball", () => {
  let stack: Stack;
  let tarball: string;
  before(async () => {
    stack = await Stack.open({}, quickstart);
    await stack.run("npm", ["pack", ROOT, "--pack-destination", stack.scratch]);
    tarball = path.join(stack.scratch, `${manifest.name}-${manifest.version}.tgz`);
    await stack.run("npm", [...NPM_INSTALL, "--include=dev", tarball, SDK]);
  });
  after(closeStacks);

  it("runs the quickstart from TypeScript, and its command", () => assertLaunched(stack));

  it("loads by require and by import", async () => {
    const check = "console.log(typeof Op, typeof getPentestOutput, typeof startSandbox)";
    const required = `const { Op, getPentestOutput } = require("pulumi-pentest"), { startSandbox } = require("pulumi-pentest/sandbox"); ${check}`;
    const imported = `import { Op, getPentestOutput } from "pulumi-pentest"; import { startSandbox } from "pulumi-pentest/sandbox"; ${check}`;
    for (const args of [
      ["-e", required],
      ["--input-type=module", "-e", imported],
    ])
      assert.equal((await stack.run(process.execPath, args)).stdout, "function function function\n");
  });

  it("writes a starter that installs, passes its test, and rehearses through to a status page", async () => {
    await stack.run(path.join(stack.folder, "node_modules/.bin/pulumi-pentest"), ["init", "../pentests"]);
    const inStarter = ["--prefix", path.join(stack.scratch, "pentests")];
    await stack.run("npm", [...inStarter, ...NPM_INSTALL, "--include=dev", SDK]);
    await stack.run("npm", [...inStarter, "test"]);
    const requests = stack.sandbox.requests.length;
    assert.match((await stack.run("npm", [...inStarter, "start"])).stdout, /All 3 schedules are healthy/);
    assert.match(stack.read("../pentests/status.html"), /pentests-rehearsal-berlin/);
    assert.equal(stack.sandbox.requests.length, requests, "It used the service that the environment names.");
  });

  it("fails every step while the package is missing, and nothing leaves state", async () => {
    fs.rmSync(path.join(stack.folder, "node_modules/pulumi-pentest"), { recursive: true });
    for (const command of ["refresh", "destroy"])
      assert.match(
        (await stack.fails(command, "--yes", "--skip-preview")).output,
        /^(?![\s\S]*\n\s+at )[\s\S]*pulumi-pentest is not in the project.s folder/,
      );
    assert.equal((await stack.resources()).length, 2);
  });

  it("sends nothing from JavaScript, after the checkout moves and pnpm installs a later release", async () => {
    for (const file of ["node_modules", "package-lock.json"])
      fs.rmSync(path.join(stack.folder, file), { recursive: true });
    fs.renameSync(stack.folder, `${stack.folder}-moved`);
    stack.folder += "-moved";
    toJavaScript(stack);
    await stack.pulumi("stack", "select", "dev");

    // The later release has another stub, and says when its provider loads.
    await stack.run("tar", ["-xzf", tarball, "-C", stack.scratch]);
    const later = (file: string) => path.join(stack.scratch, "package/dist", file);
    const stub = fs.readFileSync(later("sdk/stub.js"), "utf8");
    assert.match(stub, /is not in/);
    fs.writeFileSync(later("sdk/stub.js"), stub.replace("is not in", "is missing from"));
    fs.appendFileSync(later("provider/index.js"), 'console.error("the later release");');
    await stack.run("tar", ["-czf", "../later.tgz", "-C", stack.scratch, "package"]);
    stack.write("package.json", '{ "name": "quickstart" }');
    await stack.run(path.join(ROOT, "node_modules/.bin/pnpm"), [
      "add",
      "--prefer-offline",
      "--ignore-scripts",
      "../later.tgz",
      SDK,
    ]);

    const refreshed = await stack.refresh();
    assert.match(refreshed.output, /the later release/);
    assert.deepEqual(refreshed.sent, []);
    await stack.upAgain();
    assert.deepEqual((await stack.destroy()).operations, ["cancel_op"]);
  });
});

describe("a git URL", () => {
  after(closeStacks);

  it("installs a package that runs the quickstart from JavaScript, and its command", async () => {
    const stack = await Stack.open({}, quickstart);
    for (const file of [
      "package.json",
      "package-lock.json",
      "tsconfig.json",
      ".gitignore",
      "provider",
      "sdk",
      "programme",
      "report",
      "cli",
      "sandbox",
      "scripts",
    ])
      stack.copy(file, `../repository/${file}`);
    const repository = path.join(stack.scratch, "repository");
    const identity = [
      "-c",
      "user.name=Test",
      "-c",
      "user.email=test@example.invalid",
      "-c",
      "commit.gpgsign=false",
    ];
    for (const args of [["init"], ["add", "."], ["commit", "-m", "The working tree"]])
      await stack.run("git", ["-C", repository, ...identity, ...args]);
    toJavaScript(stack);
    stack.write("package.json", '{ "name": "quickstart" }');
    await stack.run("npm", [...NPM_INSTALL, "--allow-git=root", `git+file://${repository}`, SDK]);
    await assertLaunched(stack);
  });
});
