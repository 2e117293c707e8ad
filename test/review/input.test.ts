import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/engine/project";
import { op, SCOPE, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("review's input", () => {
  const sim = new Simulator();
  let document: { steps; changeSummary };
  let json: string;
  before(async () => {
    const t = template({ ...SCOPE, passwordsToSpray: ["p"] }, "Zürich");
    ({ document } = await sim.preview([t, op({ template: t })]));
    json = JSON.stringify(document, null, 2);
  });
  const withStep = (change) => ({ ...document, steps: [{ ...document.steps[0], ...change }] });

  const REFUSED: Record<string, [() => string | object, RegExp]> = {
    empty: [() => " \n", /is empty/],
    "cut off": [() => json.slice(0, -9), /is cut off/],
    "two previews": [() => json + json, /has other text mixed in/],
    "Pulumi's plain output": [() => "Previewing update (dev):", /is not a JSON object/],
    "a list": [() => "[]", /is not a JSON object/],
    "another tool's JSON": [() => ({ resource_changes: [] }), /has no changeSummary/],
    "a stack export": [() => sim.export(), /is a stack export/],
    "a saved plan": [() => ({ manifest: {}, resourcePlans: {} }), /not a finished preview/],
    "streamed events": [() => '{"sequence":0}\n{"sequence":1}\n', /stream of engine events/],
    "the summary of --output json": [
      () => ({ result: "succeeded", summary: { create: 1 } }),
      /--output json/,
    ],
    "an interrupted preview": [() => ({ steps: document.steps }), /not a finished preview/],
    "changes without steps": [() => ({ changeSummary: { create: 2 } }), /counts changes and lists none/],
    "an unfamiliar step": [() => withStep({ op: "teleport" }), /unfamiliar step, "teleport" of "Zürich"/],
    "an unfamiliar step of another provider": [
      () => withStep({ op: "teleport", urn: "urn:pulumi:a::b::aws:s3:Bucket::c" }),
      /unfamiliar step/,
    ],
    "an import of ours": [() => withStep({ op: "import" }), /unfamiliar step, "import"/],
    "a step without inputs": [() => withStep({ newState: undefined }), /lacks its state or inputs/],
    "a value of the wrong type": [
      () => withStep({ newState: { inputs: { opParamMaxScope: 7 } } }),
      /value of opParamMaxScope that this release never writes/,
    ],
    "state of a later format": [
      () => withStep({ op: "update", oldState: { outputs: { formatVersion: 2 } } }),
      /has format 2/,
    ],
  };
  for (const [what, [input, cause]] of Object.entries(REFUSED)) {
    it(`is refused, never read as no changes: ${what}`, async () => {
      const { code, stdout, stderr } = await sim.command(["review"], { input: input() });
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, cause);
    });
  }

  it("is refused if the file is missing, or over 256 MiB", async () => {
    const folder = scratchFolder();
    const file = path.join(folder, "preview.json");
    assert.match((await sim.command(["review", file])).stderr, /cannot be read \(ENOENT\)/);
    fs.writeFileSync(file, "");
    fs.truncateSync(file, 256 * 1024 * 1024 + 1);
    assert.match((await sim.command(["review", file])).stderr, /over the limit of 256 MiB/);
    fs.rmSync(folder, { recursive: true });
  });

  it("gives the same review in any encoding that a shell saves", async () => {
    const expected = await sim.command(["review"], { input: json });
    assert.match(expected.stdout, /`Zürich`/);
    const windows = json.replaceAll("\n", "\r\n");
    const utf16 = [`\ufeff${windows}`].flatMap((text) => [
      Buffer.from(text, "utf16le"),
      Buffer.from(text, "utf16le").swap16(),
    ]);
    for (const input of [`\ufeff${json}`, windows, json.replaceAll("\n", "\r"), ...utf16])
      assert.deepEqual(await sim.command(["review"], { input }), expected);
  });

  it("reads as no changes only when it says so", async () => {
    const { code, stdout } = await sim.command(["review", "--fail-on", "caution"], {
      input: { steps: [], changeSummary: { same: 1 } },
    });
    assert.deepEqual(
      [code, stdout],
      [0, "### ✅ No changes to pentests or templates\n\n<!-- pulumi-pentest:review -->\n"],
    );
  });

  it("shows no tick if unchanged resources are left out, since their guardrails may have changed", async () => {
    const { stdout } = await sim.command(["review"], { input: { steps: [], changeSummary: { same: 3 } } });
    assert.match(stdout, /^### ❔ .*preview with --show-sames/);
  });

  it("refuses the preview of a refresh, and points to drift", async () => {
    const urn = sim.urnOf("OpTemplate", "t");
    const stack = { op: "refresh", urn: "urn:pulumi:dev::test::pulumi:pulumi:Stack::test-dev" };
    for (const steps of [[{ op: "refresh", urn }], [stack, { op: "update", urn }]]) {
      const input = { steps, changeSummary: { update: 1 } };
      const { code, stdout, stderr } = await sim.command(["review", "--strict"], { input });
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, /the preview of a refresh.*pulumi-pentest drift/);
    }
  });

  it("counts a replacement once however its steps are listed, and a vanished template as a create", async () => {
    const live = new Simulator();
    await live.up([op(SCOPE)]);
    const [replace] = (await live.preview([op({ ...SCOPE, triggers: [2] })])).document.steps;
    const vanished = { ...document.steps[0], op: "delete", oldState: { outputs: {} } };
    const steps = [
      vanished,
      document.steps[0],
      ...["delete-replaced", "replace", "create-replacement"].map((kind) => ({ ...replace, op: kind })),
    ];
    const { stdout } = await live.command(["review", "--format", "json"], { input: { ...document, steps } });
    assert.equal(
      JSON.parse(stdout).verdict,
      "Caution: this launches 1 pentest, cancels 1 pentest and changes 1 template in test/dev",
    );
  });

  it("shows no password or secret field, even if it holds them in clear", async () => {
    const inputs = {
      ...SCOPE,
      passwordsToSpray: ["MARKED"],
      osintDomains: ["MARKED"],
      featureFlags: { user_agent: "MARKED" },
      secrets: { osintDomains: 1, featureFlags: 1 },
    };
    const steps = document.steps.map((step) => ({
      ...step,
      newState: { inputs: { ...step.newState.inputs, ...inputs, templatePasswords: ["MARKED"] } },
    }));
    for (const format of ["markdown", "text", "json"]) {
      const { stdout, stderr } = await sim.command(["review", "--format", format], {
        input: { ...document, steps },
      });
      assert.match(stdout, /Sprays new passwords/);
      assert.doesNotMatch(stdout + stderr, /MARKED/);
    }
  });
});
