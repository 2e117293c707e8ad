import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { scratchFolder } from "../support/engine/project";
import { op, SCOPE, secret, template } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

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
    sim.config = { guardrails: RULES };
    await sim.up([template(TIMED)]);
    base(RULES);
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  it("finds nothing in rules that are only spelt otherwise", async () => {
    const { level, unseen } = await judged({ maxRunTime: 60, allowedScope: "10.0.0.0/17, 10.0.128.0/17" });
    assert.deepEqual([level, unseen], [null, []]);
  });

  it("danger, said once: a rule removed or loosened, or a new exemption; info: a rule tightened", async () => {
    for (const next of [
      { maxRunTime: 60 },
      { ...RULES, maxRunTime: 90 },
      { ...RULES, exempt: ["OpTemplate::t"] },
    ]) {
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
    await sim.up([template(TIMED)]);
    assert.match(await tick(), /^### ❔ .*Not seen: this change's guardrails, as they are a secret/);
    sim.config = { guardrails: RULES };
    await sim.up([template(TIMED)]);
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

describe("guardrails are compared with those of the last apply", () => {
  const NIGHTS = { from: "22:00", to: "05:00", timeZone: "UTC" };
  const SATURDAY = { days: "Sat", from: "08:00", to: "20:00", timeZone: "UTC" };
  const range = (site: number) => `10.${site}.0.0/16`;
  const site = (at: number) => template({ opParamMaxScope: range(at) }, `site-${at}`);
  const at = (window: object, ...sites: number[]) => ({ ...window, scope: sites.map(range) });
  let sim: Simulator;
  const change = async (before, after, program = [site(1), site(2)], next = program) => {
    sim = new Simulator();
    sim.config = { guardrails: before };
    await sim.run(program);
    sim.config = { guardrails: after };
    const { resources } = await review(sim, next);
    const findings = resources.find(({ type }) => type === "Guardrails")?.findings ?? [];
    return findings.map(({ level, message }) => `${level}: ${message}`);
  };

  it("so rules that are deleted are danger, wherever they were set, even after a refresh that found drift", async () => {
    const removed = ["danger: The guardrail neverScan is loosened: it allows 10.9.0.0/24 (256 addresses)."];
    assert.deepEqual(await change({ neverScan: ["10.9.0.0/24"] }, undefined, [site(1)]), removed);
    await sim.refresh();
    assert.equal((await review(sim, [site(1)])).text, removed[0]);
    sim.portal.editTemplate(sim.template("site-1").uuid, { op_param_max_scope: "10.1.0.0/24" });
    await sim.refresh();
    assert.ok((await review(sim, [site(1)])).text.includes(removed[0]));
  });

  it("for a resource that is new too, and for one that an exemption lets off", async () => {
    assert.deepEqual(await change({ hold: "INC-1" }, undefined, [site(1)], [site(3)]), [
      "danger: The guardrail hold is removed (INC-1).",
    ]);
    assert.deepEqual(await change({ maxRunTime: 60 }, { maxRunTime: 60, exempt: ["OpTemplate::site-2"] }), [
      "danger: The guardrail maxRunTime is removed. That concerns site-2.",
    ]);
  });

  it("and state keeps only the windows and freezes that govern each resource", async () => {
    const freeze = { from: "2026-06-01", to: "2026-06-02", timeZone: "UTC" };
    const rules = { windows: [NIGHTS, at(SATURDAY, 1), at(SATURDAY, 2)], freezes: [at(freeze, 2)] };
    assert.deepEqual(await change(rules, rules), []);
    const { windows, freezes } = JSON.parse(sim.state.get("site-1").inputs.__guardrails);
    assert.deepEqual([windows.map(({ scope }) => scope), freezes], [[undefined, [range(1)]], []]);
    const [thawed, ...rest] = await change(rules, { ...rules, freezes: [at(freeze, 1)] });
    assert.match(
      thawed,
      /^danger: .*freezes is loosened: it allows attacks on 10\.2\.0\.0\/16 from Mon 2026-06-01/,
    );
    assert.match(rest.join(), /^info: .*no longer allows attacks on 10\.1\.0\.0\/16/);
  });

  it("so moving a site's window is one remark", async () => {
    const moved = await change(
      { windows: [at(NIGHTS, 1), at(NIGHTS, 2)] },
      { windows: [at(SATURDAY, 1), at(NIGHTS, 2)] },
    );
    assert.equal(moved.length, 1, moved.join("\n"));
    assert.match(moved[0], /^danger: .*attacks on 10\.1\.0\.0\/16 in 6\d\d more hours/);
  });

  it("and a new site's window is danger only if it opens hours that were closed to its addresses", async () => {
    const swap = (others: object[]) =>
      change(
        { windows: [...others, at(SATURDAY, 1, 2)] },
        { windows: [...others, at(SATURDAY, 1, 3)] },
        undefined,
        [site(1), site(3)],
      );
    assert.match(
      (await swap([])).join("\n"),
      /^info: .*tightened: it no longer allows attacks on 10\.3\.0\.0\/16.*$/,
    );
    assert.match(
      (await swap([NIGHTS])).join("\n"),
      /^danger: .*loosened: it allows attacks on 10\.3\.0\.0\/16.*$/,
    );
  });

  it("and a change of secret ones is danger, which gives none of their values", async () => {
    const [tight, loose] = [{ neverScan: ["10.77.0.0/16"] }, { neverScan: ["10.77.0.0/24"] }];
    assert.deepEqual(await change(secret(tight), secret(tight)), []);
    assert.deepEqual(await change(tight, secret(tight)), []);
    for (const [before, after] of [
      [secret(tight), secret(loose)],
      [tight, secret(loose)],
      [secret(tight), undefined],
    ]) {
      assert.deepEqual(await change(before, after), [
        "danger: The guardrails have changed since the last apply. They are or were a secret, so any of them may be loosened.",
      ]);
    }
  });
});
