import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineProgram } from "../../cli/program";
import { version } from "../../package.json";
import { startSandbox } from "../../sandbox";
import { cleanEnv, finish, scratchFolder } from "../support/engine/project";
import { World } from "../support/simulator/world";
import { COMMAND } from "../support/tools";

const start = (args: string[], env = {}) =>
  spawn(process.execPath, [COMMAND, ...args], { env: { ...cleanEnv(), ...env } });

describe("the command", () => {
  it("has --version, and --help with an example for each command", async () => {
    const world = new World();
    assert.deepEqual(await world.command(["--version"]), { code: 0, stdout: `${version}\n`, stderr: "" });
    const names = defineProgram(undefined, undefined).commands.map((command) => command.name());
    assert.ok(names.length > 10);
    for (const name of names)
      assert.match(
        (await world.command([name, "--help"])).stdout,
        new RegExp(`Example:\n.*pulumi-pentest ${name}`),
      );
  });

  it("exits with 1 for a command that it lacks, or none", async () => {
    for (const args of [[], ["reveiw"]]) assert.equal((await new World().command(args)).code, 1);
  });

  it("refuses an option of one value that is given twice with different ones, in every command", async () => {
    const world = new World();
    const options = defineProgram(undefined, undefined).commands.flatMap((command) =>
      command.options
        .filter(({ required, description }) => required && !description.includes("repeatable"))
        .map((option) => ({ name: command.name(), option })),
    );
    assert.ok(options.length > 30);
    for (const { name, option } of options) {
      const [first, second] = option.argChoices ?? ["1", "2"];
      assert.deepEqual(await world.command([name, option.long, first, `${option.long}=${second}`]), {
        code: 1,
        stdout: "",
        stderr: `error: ${option.long}: takes one value, and is given twice with different ones. Keep one.\n`,
      });
    }
  });

  it("takes an option that is given twice with one value", async () => {
    const { code, stdout } = await new World().command(["list", "--format", "json", "--format", "json"]);
    assert.deepEqual([code, JSON.parse(stdout).pentests], [0, []]);
  });

  it("loads neither Pulumi nor the client for --help", async () => {
    const script = `process.argv = ["", "", "--help"]; process.on("exit", () => console.error(Object.keys(require.cache).join())); require(${JSON.stringify(COMMAND)})`;
    const { stderr } = await finish(spawn(process.execPath, ["-e", script]));
    assert.match(stderr, /commander/);
    assert.doesNotMatch(stderr, /node_modules.(@pulumi|zod|graphql)/);
  });

  it("leaves no partial report when it is interrupted", async () => {
    const sandbox = await startSandbox({
      faults: [{ operation: "reports", reply: "endless", takesEffect: true }],
    });
    const folder = scratchFolder();
    const pentest = sandbox.portal.addOp();
    pentest.finish();
    const child = start(["wait", pentest.id, "--reports", folder], sandbox.env);
    const finished = finish(child);
    while (fs.readdirSync(folder).length === 0 && child.exitCode === null) await sleep(20);
    assert.ok(child.kill("SIGINT"));
    await finished.finally(sandbox.close);
    assert.deepEqual([child.signalCode, fs.readdirSync(folder)], ["SIGINT", []]);
    fs.rmdirSync(folder);
  });

  it("goes on stopping after a hang-up, with both its outputs closed", async () => {
    const sandbox = await startSandbox({
      runMs: Number.POSITIVE_INFINITY,
      onRequest: ({ operation }) => {
        if (operation === "auth") child.kill("SIGHUP");
        // One more for a later round, which comes after the first has written its lines.
        if (operation === "cancel_op" && sandbox.portal.ops.length < 3) sandbox.portal.addOp();
      },
    });
    sandbox.portal.addOp();
    const child = start(["stop", "--all", "--yes"], sandbox.env);
    child.stdout.destroy();
    child.stderr.destroy();
    const [code] = await once(child, "exit").finally(sandbox.close);
    assert.deepEqual([code, sandbox.portal.ops.length, sandbox.portal.liveOps], [0, 3, []]);
  });

  it("serves a sandbox, with its faults, for the two variables that it prints", async () => {
    const sandbox = start([
      "sandbox",
      "--dialect",
      "product",
      "--fault",
      "agents:forbidden",
      "--pentests",
      "2",
    ]);
    try {
      const [printed] = await once(sandbox.stdout, "data");
      const env = Object.fromEntries(
        Array.from(String(printed).matchAll(/^export (\w+)=(.*)$/gm), ([, name, value]) => [name, value]),
      );
      assert.match(
        (await finish(start(["doctor"], env))).stdout,
        /2 live[\s\S]*FAILED +Find Runners[\s\S]*Scout/,
      );
      assert.match(
        (await finish(start(["sandbox", "--port", new URL(env.PENTEST_BASE_URL).port]))).stderr,
        /cannot be used \(EADDRINUSE\)/,
      );
    } finally {
      sandbox.kill();
    }
    assert.match(
      (await new World().command(["sandbox", "--fault", "create_op:boom"])).stderr,
      /is not a fault.*reset, hang/,
    );
  });
});
