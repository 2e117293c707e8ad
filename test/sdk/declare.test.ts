// The built package in a process of its own, under Pulumi's mocks, as a user's unit test would have it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cleanEnv, finish } from "../support/engine/project";
import { ROOT } from "../support/tools";

/** Runs the body of an async function, and gives what it returns. */
async function inProgram(body: string) {
  const script = `
    const pulumi = require("@pulumi/pulumi");
    const pentest = require("pulumi-pentest");
    // As Pulumi does when it runs a program.
    require("source-map-support").install();
    const __heldForm = "{} low:+udp_scan";
    pulumi.runtime.setMocks({ newResource: ({ name }) => ({ id: name, state: { __heldForm } }) });
    (async () => {${body}})().then((result) => console.log(JSON.stringify(result)));`;
  const { code, stdout, output } = await finish(
    spawn(process.execPath, ["-e", script], { cwd: ROOT, env: cleanEnv() }),
  );
  assert.equal(code, 0, output);
  return JSON.parse(stdout);
}

describe("declaring a resource", () => {
  it("leaves the program its stack traces, in its transformations and in what Pulumi throws", async () => {
    const seen = await inProgram(`
      const seen = [];
      const usersCode = () => seen.push(new Error().stack.includes("usersCode"));
      for (const Resource of [pentest.OpTemplate, pentest.Op, pentest.Schedule]) {
        new Resource("good", {}, { transformations: [() => void usersCode()] });
        usersCode();
        for (const options of [{ provider: {} }, { import: "id" }]) {
          try {
            (function declaring() { new Resource("bad", {}, options); })();
          } catch (error) {
            seen.push(error.stack.includes("declaring"));
          }
        }
      }
      return seen;`);
    assert.deepEqual(seen, Array(12).fill(true));
  });

  it("shows the user's line when Pulumi fails to register it", async () => {
    const stack = await inProgram(`
      pulumi.runtime.setMocks({ newResource() { throw new Error("refused"); } });
      const failure = new Promise((resolve) => process.on("unhandledRejection", resolve));
      (function declaring() { new pentest.Op("o", {}); })();
      return (await failure).stack;`);
    assert.match(stack, /at declaring/);
  });

  it("fails clearly if Pulumi's SDK lacks something that it needs", async () => {
    const messages = await inProgram(`
      const { inspect, unknownOutput } = require("./dist/sdk/internals");
      const output = pulumi.output(1);
      delete output.isKnown;
      for (const holder of [pulumi, require("@pulumi/pulumi/output")]) holder.unknown = undefined;
      const failures = [() => inspect(output), async () => unknownOutput()];
      return Promise.all(failures.map((fail) => fail().then(() => "", ({ message }) => message)));`);
    assert.match(messages[0], /@pulumi\/pulumi lacks Output.isKnown/);
    assert.match(messages[1], /@pulumi\/pulumi lacks unknown/);
  });

  it("loads neither zod nor the client, and gives each template a form of its own", async () => {
    const [flags, modules] = await inProgram(`
      const formOf = (name) => new pentest.OpTemplate(name).scheduleOpForm.promise();
      (await formOf("a")).featureFlags.udp_scan = false;
      return [(await formOf("b")).featureFlags, Object.keys(require.cache).join()];`);
    assert.deepEqual(flags, { udp_scan: true });
    assert.match(modules, /sdk.opTemplate/);
    assert.doesNotMatch(modules, /node_modules.(zod|graphql)/);
  });
});
