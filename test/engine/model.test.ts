import assert from "node:assert/strict";
import { op, secret, template } from "../support/declarations";
import { Simulator } from "../support/simulator";
import { closeStacks, Stack } from "../support/stack";

const SCOPE = { opParamMaxScope: ["10.0.0.0/24"] };

/** Each is the template's arguments, and the Op's name, arguments and options. */
const COMMITS = [
  [{ ...SCOPE, featureFlags: { zerologon: false } }, "a", { triggers: [1] }, {}],
  [
    { ...SCOPE, opParamBlacklist: secret(["10.0.0.7"]), featureFlags: { zerologon: true } },
    "b",
    { triggers: [2] },
    { aliases: [{ name: "a" }] },
  ],
  [SCOPE, "c", { opParamMaxScope: ["10.0.0.0/16"] }, {}],
] as const;

const source = (value) =>
  JSON.stringify(value).replace(/\{"4dab\w+":"\w+","value":(.*?)\}/g, "pulumi.secret($1)");
const gist = ({ stdout }) =>
  JSON.parse(stdout).resources.map(({ name, action, findings }) => [
    name,
    action,
    findings.map(({ level, kind }) => `${level} ${kind}`),
  ]);

/** Without the ids, and the part of a tag that hashes one. */
const calls = ({ sent }) =>
  sent.map(
    ({ operation, variables }) => operation + JSON.stringify(variables).replace(/[\da-f-]{36}|-\w{8}\]/g, ""),
  );

describe("the simulator's model of the engine", () => {
  after(closeStacks);

  it("gives the reviews, and sends the calls, that the real engine does", async () => {
    const [stack, sim] = [await Stack.open(), new Simulator()];
    for (const [templateArgs, name, args, opts] of COMMITS) {
      stack.program(`
        const template = new pentest.OpTemplate("t", ${source(templateArgs)});
        new pentest.Op("${name}", { template, ...${source(args)} }, ${source(opts)});`);
      const program = [template(templateArgs), op({ template: template(), ...args }, name, opts)];
      const review = async (input) => gist(await sim.command(["review", "--format", "json"], { input }));
      stack.write("preview.json", (await stack.preview("--show-sames", "--show-replacement-steps")).json);
      assert.deepEqual(
        await review((await sim.preview(program)).fullDocument),
        gist(await stack.command(["review", "preview.json", "--format", "json"])),
      );
      const [modelled, real] = [await sim.run(program), await stack.apply()];
      assert.deepEqual(calls(modelled), calls(real));
    }
  });
});
