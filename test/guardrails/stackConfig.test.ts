import assert from "node:assert/strict";
import { readConfigFiles } from "../../cli/stackConfig";
import { readSource } from "../support/tools";

const file = (value: string) => `encryptionsalt: v1:abc\nconfig:\n  pentest:guardrails: ${value}\n`;
const readOne = (text: string) => readConfigFiles([text]);
const LOW = { guardrails: { maxRisk: "low" } };

describe("a stack's config file", () => {
  it("gives the same rules however they are written", () => {
    for (const text of [
      file("\n    maxRisk: low # SEC-1"),
      file(`'{"maxRisk":"low"}'`),
      `\ufeff---\n${file("{ maxRisk: low }")}`.replaceAll("\n", "\r\n"),
      "config:\n  app:base: &base { maxRisk: low }\n  pentest:guardrails: { <<: *base }",
      "environment: []\nconfig:\n  pentest:config:guardrails: { maxRisk: low }",
      '{"config":{"pentest:guardrails":{"maxRisk":"low"}}}',
    ])
      assert.deepEqual(readOne(text), LOW, text);
  });

  it("reads values without quotes as Pulumi does", () => {
    const rules = `
    maxRunTime: 0600
    hold: no
    windows: [{ from: 22:00, to: 05:00, timeZone: UTC }]
    freezes: [{ from: 2026-12-15, to: '2027-01-05 00:00:00 +0000 UTC', timeZone: UTC }]`;
    assert.deepEqual(readOne(file(rules)).guardrails, {
      maxRunTime: 384,
      hold: "no",
      windows: [{ from: "22:00", to: "05:00", timeZone: "UTC" }],
      freezes: [{ from: "2026-12-15", to: "2027-01-05", timeZone: "UTC" }],
    });
  });

  it("reads the engagement letter of the docs", () => {
    const [, text] = /^```yaml\n([^`]*)/m.exec(readSource("docs/guardrails.md"));
    const { guardrails, unseen } = readOne(text);
    assert.equal(unseen, undefined);
    assert.deepEqual(Object.keys(guardrails), text.match(/(?<=^ {4})\w+/gm));
  });

  it("is not seen if it is empty, as a failed command leaves it", () => {
    assert.match(readOne("\n").unseen, /the file is empty/);
  });

  it("is read with lone CRs", () => {
    const text = "# Rules\rconfig:\r  pentest:guardrails:\r    maxRisk: low\r";
    assert.deepEqual(readOne(text), { guardrails: { maxRisk: "low" } });
  });

  it("has none if it has no keys, or only others", () => {
    for (const text of [
      "{}",
      "# none\n",
      "config:\n",
      "encryptionsalt: v1:abc",
      "config:\n  a:b: { secure: x }",
    ])
      assert.deepEqual(readOne(text), { guardrails: {} }, text);
  });

  it("lets a rule of the project's file bind unless the stack's mentions it, with what is exempt from that rule", () => {
    const project =
      "name: p\nruntime: nodejs\nconfig:\n  pentest:guardrails:\n    value: { maxRisk: high, maxRunTime: 60, exempt: ['Op::t'] }";
    for (const files of [
      [project, file("{ maxRisk: low }")],
      [file("{ maxRisk: low }"), project],
    ]) {
      assert.deepEqual(readConfigFiles(files).guardrails, {
        maxRisk: "low",
        maxRunTime: 60,
        exempt: [{ resource: "Op::t", rules: ["maxRunTime"] }],
      });
    }
    assert.throws(() => readConfigFiles([project, project]), /one stack's file and one Pulumi.yaml/);
  });

  it("says why they could not be seen", () => {
    for (const [text, reason] of [
      [file("{ secure: v1:abc }"), /is encrypted/],
      ["environment:\n  - security/rules", /from an environment/],
      ["environment:\n  imports: [security/rules]", /from an environment/],
      [file("[a]"), /not a map of rules/],
      [file("{ maxRisk: low, maxRisk: high }"), /not valid YAML \(line 3\)$/],
      ["fatal: path does not exist", /neither a stack's config/],
      ["#".repeat(5e6), /over the limit/],
    ] as const) {
      const { guardrails, unseen } = readOne(text);
      assert.match(unseen, reason);
      assert.deepEqual(guardrails, {});
    }
  });

  it("keeps the rules that can be seen beside those that cannot", () => {
    const rules = "{ maxRisk: low, neverScan: [{ secure: v1:abc }], maxRunTime: soon, windows: &w [*w] }";
    const { problems, ...known } = readOne(file(rules));
    assert.equal(problems[0].field, "pentest:guardrails.maxRunTime");
    assert.deepEqual(known, {
      ...LOW,
      unseen: 'there is an encrypted value in "neverScan", and there is a mistake in "maxRunTime", "windows"',
    });
    assert.deepEqual(readOne(`environment: [a]\n${file("{ maxRisk: low }")}`), {
      ...LOW,
      unseen: "the stack takes config from an environment",
    });
  });
});
