// A review is about the change.
import assert from "node:assert/strict";
import { formatNotice, parseNotice } from "../../provider/common/notice";
import { op, SCOPE, template } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import { NIGHTS, programme, SITE, schedule, withRunner } from "../support/simulator/schedules";

function fleet(numbers: number[], form = {}) {
  return numbers.flatMap((at) => {
    const t = template(
      { opParamMaxScope: [`10.${at}.0.0/24`], runnerName: `runner-${at}`, ...form },
      `site-${at}`,
    );
    return [t, schedule({ template: t, ...NIGHTS }, `site-${at}`)];
  });
}

const kindsOf = ({ resources }) => resources.flatMap(({ findings }) => findings.map(({ kind }) => kind));

describe("a notice", () => {
  it("is read back from its line, whatever its words", () => {
    for (const item of [
      { code: "cancel", resource: 'a "b" c', message: 'It is "stopped": see [unaccepted] there.' },
      { code: "config", resource: undefined, message: "pentest:guardrails is misplaced." },
    ] as const)
      assert.deepEqual(parseNotice(formatNotice(item)), item);
  });

  it("that many resources share is printed once by up", async () => {
    const sim = withRunner();
    await sim.up(fleet([1, 2, 3, 4]));
    sim.config.guardrails = { hold: "INC-1" };
    const { warnings } = await sim.run(fleet([1, 2, 3, 4]));
    assert.deepEqual(
      warnings.map((line) => parseNotice(line).code),
      ["schedule-suspended", "repeated"],
    );
    const { standing } = await review(sim, fleet([1, 2, 3, 4]));
    assert.match(standing.find(({ code }) => code === "schedule-suspended").message, /other resources too/);
  });
});

describe("what was true before a change", () => {
  it("is one line for each kind, and outside the level and the totals", async () => {
    const sim = withRunner();
    await sim.up(fleet([1, 2, 10]));
    const program = [...fleet([1, 2, 10]), template(SCOPE, "new")];
    const report = await review(sim, program);
    assert.deepEqual([report.resources.map(({ name }) => name), report.notices], [["new"], []]);
    assert.deepEqual(
      report.standing.map(({ code }) => code),
      ["runner-unknown", "runner-unknown", "runner-unknown"],
    );
    const { stdout } = await sim.command(["review"], { input: (await sim.preview(program)).fullDocument });
    assert.match(
      stdout,
      /As before this change\*\*\n- `site-1`: `runnerName: .* Likewise `site-2`, `site-10`\.\n\n/,
    );
  });
});

describe("a fleet's first review", () => {
  it("is one table, with a row for each site, by name, with numbers as numbers", async () => {
    const sim = withRunner();
    const input = (await sim.preview(fleet([10, 2, 1, 21]))).fullDocument;
    const { stdout } = await sim.command(["review"], { input });
    assert.deepEqual(stdout.match(/(?<=^\| `site-)\d+/gm), ["1", "2", "10", "21"]);
  });
});

describe("one new site", () => {
  it("is reviewed in under 25 lines", async () => {
    const sim = withRunner();
    for (const at of [1, 2, 3]) sim.portal.addRunner(`runner-${at}`);
    const form = { maximumRunTime: 240, featureFlags: { password_spray: true } };
    await sim.up(fleet([1, 2], form));
    const { stdout } = await sim.command(["review"], {
      input: (await sim.preview(fleet([1, 2, 3], form))).fullDocument,
    });
    assert.match(stdout, /\*\*OpTemplate and Schedule\*\* `site-3` \(create\)/);
    assert.doesNotMatch(stdout, /site-[12]/);
    assert.ok(stdout.trimEnd().split("\n").length < 25, stdout);
  });
});

describe("new reach that no window governs", () => {
  const windows = [{ ...NIGHTS.window, scope: ["10.0.0.0/24"] }];
  const guarded = (rules: object = { windows }) =>
    Object.assign(withRunner(), { config: { guardrails: rules } });
  const isMissing = async (sim, program) => kindsOf(await review(sim, program)).includes("window-missing");

  it("is danger for a new schedule, a wider one and a launch", async () => {
    const sim = guarded();
    assert.equal(await isMissing(sim, programme()), false);
    await sim.up(programme());
    const { text } = await review(sim, programme({ opParamMaxScope: ["10.0.0.0/23"] }));
    assert.match(text, /danger: No window of the guardrails governs 10\.0\.1\.0\/24/);
    assert.ok(await isMissing(sim, fleet([7])));
    assert.ok(await isMissing(sim, [op({ ...SITE, opParamMaxScope: ["10.7.0.0/24"], maximumRunTime: 60 })]));
  });

  it("is not said again, nor without windows, under one for all, or for an exempt resource", async () => {
    const sim = guarded();
    await sim.up(fleet([7]));
    assert.equal(await isMissing(sim, fleet([7], { opName: "Shop" })), false);
    for (const rules of [
      {},
      { windows: [...windows, NIGHTS.window] },
      { windows, exempt: ["Schedule::site-7"] },
    ])
      assert.equal(await isMissing(guarded(rules), fleet([7])), false);
  });
});

describe("a change that undoes a portal edit which attacked less", () => {
  const FORM = { opParamBlacklist: ["10.0.0.1"], maximumRunTime: 240, featureFlags: { ntlm_relay: true } };
  async function undone(edit, change = {}, isRefreshedFirst = false) {
    const sim = withRunner();
    await sim.up(programme(FORM));
    sim.portal.editTemplate(sim.template("t").uuid, edit);
    if (isRefreshedFirst) await sim.refresh();
    const { fullDocument: input } = await sim.preview(programme({ ...FORM, opName: "Shop", ...change }), {
      refresh: true,
    });
    const { resources } = JSON.parse((await sim.command(["review", "--format", "json"], { input })).stdout);
    return resources
      .flatMap(({ findings }) => findings)
      .filter(({ kind }) => kind === "portal-edit-undone")
      .map(({ level, message }) => `${level}: ${message}`)
      .join("\n");
  }

  it("is danger, with the line that keeps the edit, even after a refresh", async () => {
    for (const isRefreshedFirst of [false, true])
      assert.equal(
        await undone({ op_param_max_scope: "10.0.0.0/25" }, {}, isRefreshedFirst),
        'danger: Undoes an edit of opParamMaxScope in the portal, which took out 128 addresses (10.0.0.128/25). To keep that edit, write opParamMaxScope: ["10.0.0.0/25"].',
      );
  });

  it("is found for an exclusion, a run time and a flag", async () => {
    assert.match(
      await undone({ op_param_blacklist: "10.0.0.1,10.0.0.9" }),
      /write opParamBlacklist: \["10.0.0.1","10.0.0.9"\]/,
    );
    assert.match(await undone({ maximum_run_time: 60 }), /write maximumRunTime: 60/);
    assert.match(
      await undone({ feature_flags: { ntlm_relay: false } }),
      /write ntlm_relay: false in featureFlags/,
    );
  });

  it("is not said once the code has that line, for a wider edit, or for what the code itself widens", async () => {
    assert.equal(
      await undone({ op_param_max_scope: "10.0.0.0/25" }, { opParamMaxScope: ["10.0.0.0/25"] }),
      "",
    );
    assert.equal(await undone({ op_param_max_scope: "10.0.0.0/16" }), "");
    assert.equal(await undone({}, { opParamMaxScope: ["10.0.0.0/23"], maximumRunTime: 300 }), "");
  });
});
