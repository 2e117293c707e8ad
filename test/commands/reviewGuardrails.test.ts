import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { op, SCOPE, secret, template } from "../support/declarations";
import { scratchFolder } from "../support/project";
import { review } from "../support/review";
import { Simulator } from "../support/simulator";

describe("review --base-config", () => {
  const RULES = { allowedScope: ["10.0.0.0/16"], maxRunTime: 60 };
  const TIMED = { ...SCOPE, maximumRunTime: 30 };
  const folder = scratchFolder();
  const file = path.join(folder, "base.yaml");
  const flags = ["--base-config", file, "--fail-on", "danger"];
  const base = (guardrails, rest = {}) =>
    fs.writeFileSync(file, stringify({ config: { "pentest:guardrails": guardrails }, ...rest }));
  let sim: Simulator;
  const judged = (guardrails, program = [template(TIMED)]) => {
    sim.config = { guardrails };
    return review(sim, program, {}, { flags });
  };
  beforeEach(async () => {
    sim = new Simulator();
    await sim.up([template(TIMED)]);
    base(RULES);
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  it("finds nothing in rules that are only spelt otherwise", async () => {
    const { level, unseen } = await judged({ maxRunTime: 60, allowedScope: "10.0.0.0/17, 10.0.128.0/17" });
    assert.deepEqual([level, unseen], [null, []]);
  });

  it("danger, said once: a rule removed or loosened, or a new exemption; info: a rule tightened", async () => {
    for (const next of [{ maxRunTime: 60 }, { ...RULES, maxRunTime: 90 }, { ...RULES, exempt: ["t"] }]) {
      const { code, totals, resources, text } = await judged(next);
      assert.deepEqual([code, totals.danger, resources[0].name], [2, 1, "pentest:guardrails"], text);
    }
    assert.equal((await judged(undefined)).totals.danger, 2);
    assert.equal((await judged({ ...RULES, hold: "INC-1" })).level, "info");
  });

  it("judges each write and launch by the base's rules too", async () => {
    const outside = { opParamMaxScope: "10.1.0.0/24" };
    const { resources } = await judged(undefined, [template({ ...TIMED, ...outside }), op(outside)]);
    const breaches = resources.flatMap(({ name, findings }) =>
      findings
        .filter(({ kind }) => kind === "guardrail-breach")
        .map(({ details }) => `${name} ${details.rule}`),
    );
    assert.deepEqual(breaches, ["t allowedScope", "o allowedScope", "o maxRunTime"]);
  });

  it("danger: rules that the program itself has replaced, those of time included", async () => {
    const rules = { ...RULES, freezes: [{ from: "2026-06-01", to: "2026-06-02", timeZone: "UTC" }] };
    base(rules);
    sim.config = { guardrails: RULES };
    const { fullDocument } = await sim.preview([template(TIMED), op(TIMED)]);
    const input = { ...fullDocument, config: { "pentest:guardrails": JSON.stringify(rules) } };
    const { code, stdout } = await sim.command(["review", ...flags], { input });
    assert.equal(code, 2);
    assert.equal(stdout.match(/In this resource's own inputs: The guardrail freezes/g).length, 2);
  });

  it("shows no tick if either side's rules are a secret, or may come from an environment", async () => {
    const tick = async () => {
      const { stdout } = await sim.command(["review", ...flags], {
        input: (await sim.preview([template(TIMED)])).fullDocument,
      });
      return stdout.split("\n")[0];
    };
    sim.config = { guardrails: secret(RULES) };
    assert.match(await tick(), /^### ❔ .*Not seen: this change's guardrails, as they are a secret/);
    sim.config = { guardrails: RULES };
    base({ secure: "v1:abc" });
    assert.match(
      await tick(),
      /^### ❔ .*Not seen: the base's guardrails, as pentest:guardrails is encrypted/,
    );
    base(RULES, { environment: ["prod"] });
    assert.match(await tick(), /^### ❔ .*from an environment/);
  });

  it("fails if the file is missing", async () => {
    fs.rmSync(file);
    const { code, stderr } = await sim.command(["review", ...flags], {
      input: (await sim.preview([])).document,
    });
    assert.deepEqual([code, /--base-config: .* cannot be read/.test(stderr)], [1, true], stderr);
  });
});
