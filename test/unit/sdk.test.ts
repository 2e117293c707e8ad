// The built package in a process of its own, under Pulumi's mocks, as a user's unit test would have it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cleanEnv, finish } from "../support/project";
import { ROOT } from "../support/tools";

/** Runs the body of an async function, and gives what it returns. */
async function inProgram(body: string) {
  const script = `
    const pulumi = require("@pulumi/pulumi");
    const pentest = require("pulumi-pentest");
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
      Error.stackTraceLimit = 25;
      const seen = [];
      const transformations = [() => void seen.push(Error.stackTraceLimit)];
      for (const Resource of [pentest.OpTemplate, pentest.Op, pentest.Schedule]) {
        new Resource("good", {}, { transformations });
        seen.push(Error.stackTraceLimit);
        for (const options of [{ provider: {} }, { import: "id" }]) {
          try {
            (function usersCode() { new Resource("bad", {}, options); })();
          } catch (error) {
            seen.push(error.stack.includes("usersCode"), Error.stackTraceLimit);
          }
        }
      }
      return seen;`);
    assert.deepEqual(seen, Array(3).fill([25, 25, true, 25, true, 25]).flat());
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
