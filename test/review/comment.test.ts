import assert from "node:assert/strict";
import { FLAGS } from "../../sandbox/portal/invented";
import { op, SCOPE, secret, template } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

describe("a review's comment", () => {
  let sim: Simulator;
  const comment = async (program, flags = [], env = {}) =>
    sim.command(["review", ...flags], { input: (await sim.tryPreview(program)).fullDocument, env });
  const unfolded = (markdown: string) => markdown.replace(/<details>[\s\S]*?<\/details>\n/g, "").trimEnd();
  beforeEach(() => {
    sim = new Simulator();
  });

  it("is short, and no danger, for a new site with 50 flags off and an Op", async () => {
    const off = FLAGS.filter(({ member }) => member === "value")
      .slice(0, 50)
      .map(({ name }) => [name, false]);
    const t = template({
      ...SCOPE,
      opParamBlacklist: "10.0.0.7",
      maximumRunTime: 60,
      featureFlags: Object.fromEntries(off),
    });
    for (const env of [{}, NO_KEY]) {
      const { code, stdout } = await comment([t, op({ template: t })], ["--fail-on", "danger"], env);
      assert.equal(code, 0);
      assert.ok(unfolded(stdout).split("\n").length <= 20, stdout);
      assert.equal(stdout.match(/Keeps `/g).length, 50);
    }
  });

  it("says the same change to 40 templates once, and what else changes in one of them", async () => {
    const sites = (zerologon: boolean) =>
      Array.from({ length: 40 }, (_, at) =>
        template(
          { opParamMaxScope: `10.${at}.0.0/${zerologon && at === 7 ? 23 : 24}`, featureFlags: { zerologon } },
          `site-${at}`,
        ),
      );
    await sim.run(sites(false));
    const { stdout } = await comment(sites(true));
    assert.equal(stdout.match(/Turns on/g).length, 1);
    assert.match(
      stdout,
      /\*\*40 OpTemplates\*\* `site-0`, .* and 32 more \(update\)\n- 🛑 Turns on `zerologon`/,
    );
    assert.match(stdout, /`site-7` \(update\)\n- 🛑 Reaches 256 more addresses/);
    assert.match((await comment(sites(true), ["--format", "text"])).stdout, /site-38, site-39 \(update\)/);
  });

  describe("for a fleet of 20 sites with schedules", () => {
    const ZONES = ["Europe/Berlin", "America/Chicago", "Asia/Tokyo", "Europe/London"];
    const fleet = Array.from({ length: 20 }, (_, at) => {
      const form = {
        opParamMaxScope: `10.${at}.0.0/16`,
        runnerName: `runner-${at}`,
        featureFlags: { ntlm_relay: true },
      };
      const t = template(form, `site-${at}`);
      const window = { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: ZONES[at % ZONES.length] };
      return [
        t,
        { kind: "Schedule", name: `weekly-${at}`, args: { template: t, startOn: "Mon", window }, opts: {} },
      ];
    }).flat();
    const assertReadable = async () => {
      const { code, stdout } = await comment(fleet);
      const shown = unfolded(stdout);
      assert.equal(code, 0);
      assert.ok(shown.split("\n").length <= 60, shown);
      for (let at = 0; at < 20; at++) assert.ok(shown.includes(`\`10.${at}.0.0/16\``), shown);
      assert.ok(stdout.match(/```text/g).length <= ZONES.length, stdout);
    };

    it("fits in 60 lines, with every site's reach in view, when it is created and when a hold is lifted", async () => {
      await assertReadable();
      await sim.run(fleet);
      sim.config = { guardrails: { hold: "INC-1" } };
      await sim.run(fleet);
      sim.config = {};
      await assertReadable();
    });
  });

  it("never folds danger away, however many resources have their own", async () => {
    sim.config = { skipFlagValidation: "true" };
    const program = Array.from({ length: 30 }, (_, at) =>
      template({ ...SCOPE, featureFlags: { [`new_${at}`]: true } }, `t${at}`),
    );
    assert.equal(unfolded((await comment(program)).stdout).match(/^- 🛑 Turns on/gm).length, 30);
  });

  it("says a revoked key, and a warning that many share, once", async () => {
    const names = Array.from({ length: 37 }, (_, at) => `t${at}`);
    const diagnostics = names.flatMap((name) => [
      {
        urn: sim.urnOf("OpTemplate", name),
        severity: "error",
        message: "error: The service refused the API key.\n",
      },
      { severity: "info#err", message: `warning: [pentest] "${name}": It has no Runner.\n` },
    ]);
    const { stdout, stderr } = await sim.command(["review"], { input: { diagnostics } });
    assert.deepEqual(
      [stdout, stderr].map((text) => text.match(/refused the API key/g).length),
      [1, 1],
    );
    assert.match(stdout, /\*\*Warnings\*\*\n- ⚠️ `t0`, .* and 29 more: `It has no Runner\.`\n\n/);
  });

  it("calls a Runner and an asset group by name", async () => {
    const [[runner], [group]] = [sim.portal.runners, sim.portal.assetGroups];
    const program = [
      op({ ...SCOPE, runnerUuid: runner.uuid }),
      op({ opType: "ExternalAttack", assetGroupUuid: group.uuid }, "e"),
    ];
    const { text } = await review(sim, program);
    assert.ok(
      text.includes(`the Runner sandbox-runner (${runner.uuid})`) &&
        text.includes(`Public websites (${group.uuid})`),
      text,
    );
  });

  it("holds the refusals of a preview that failed, and nothing that the program said", async () => {
    sim.config = { guardrails: { allowedScope: ["192.168.0.0/16"] } };
    const { document: input } = await sim.tryPreview([template(SCOPE, "<b>")]);
    input.diagnostics.push(
      { severity: "error", message: "MARKED" },
      { severity: "info#err", message: "warning: MARKED" },
    );
    const { code, stdout, stderr } = await sim.command(["review"], { input });
    assert.equal(code, 1);
    assert.match(
      stdout,
      /^### 🛑 The preview failed in `test\/dev`.*\n\n- 🛑 .*is outside the guardrail allowedScope/,
    );
    assert.ok(stdout.endsWith("<!-- pulumi-pentest:review:test/dev -->\n<!-- pulumi-pentest:review -->\n"));
    assert.doesNotMatch(stdout + stderr, /MARKED/);
    assert.match(stdout, /🛑 `<b>`: `opParamMaxScope/);
    assert.equal((await sim.command(["review", "--format", "json"], { input })).stdout, "");
  });

  it("shows an exemption always, apart from the findings", async () => {
    sim.config = { guardrails: { maxRunTime: 5, exempt: ["OpTemplate::t"] } };
    await sim.up([template(SCOPE)]);
    const standing = await comment([template(SCOPE)], ["--fail-on", "caution"]);
    assert.match(
      standing.stdout,
      /^### ✅ No changes[\s\S]*As before this change\*\*\n- `t`: `It is exempt from pentest:guardrails/,
    );
    const changed = await comment([template({ ...SCOPE, opName: "x" })], ["--fail-on", "caution"]);
    assert.deepEqual([standing.code, changed.code], [0, 0]);
  });

  it("has no tick, and fails under --strict, if something was not seen", async () => {
    await sim.up([template(SCOPE)]);
    const renamed = [template({ ...SCOPE, opName: "x" })];
    const codes = async (program, env) => [
      (await comment(program, [], env)).code,
      (await comment(program, ["--strict"], env)).code,
    ];
    assert.deepEqual(await codes(renamed, {}), [0, 0]);
    assert.deepEqual(await codes(renamed, NO_KEY), [0, 1]);
    assert.deepEqual(await codes([template({ ...SCOPE, opName: secret("x") })], {}), [0, 1]);

    const other = { op: "replace", urn: "urn:pulumi:dev::test::aws:ec2:Instance::vm" };
    const { stdout } = await sim.command(["review"], {
      input: { steps: [other], changeSummary: { replace: 1 } },
    });
    assert.match(
      stdout,
      /^### ❔ No changes .* Not seen: what a replacement deletes \(preview with --show-replacement-steps\)/,
    );
  });

  it("refuses a resource of ours that this release does not know, but not a component of any name", async () => {
    for (const [type, custom, expected] of [
      ["pulumi-nodejs:dynamic/pentest:Campaign", true, 1],
      ["pentest:index:Campaign", true, 1],
      ["pentest:index:Campaign", false, 0],
    ]) {
      const urn = `urn:pulumi:dev::test::${type}::q1`;
      const preview = { steps: [{ op: "create", urn, newState: { custom } }], changeSummary: { create: 1 } };
      const exported = { version: 3, deployment: { manifest: {}, resources: [{ urn, custom }] } };
      const results = [
        await sim.command(["review"], { input: preview }),
        await sim.command(["drift"], { input: exported }),
      ];
      assert.deepEqual(
        results.map(({ code }) => code),
        [expected, expected],
      );
      if (custom) assert.match(results[0].stderr, /"q1" is of the type .*Campaign.*Upgrade pulumi-pentest/);
    }
  });

  describe("for two regions", () => {
    let other;
    let both: string[];
    const program = (scope = "10.0.0.0/24") => [
      template({ opParamMaxScope: scope }, "here"),
      template(
        { opParamMaxScope: scope, connection: { baseUrl: other.baseUrl, apiKeyEnv: "OTHER_KEY" } },
        "there",
      ),
    ];
    const drift = (...flags: string[]) => sim.command(["drift", ...flags], { input: sim.export() });
    beforeEach(async () => {
      other = sim.addRegion();
      sim.env.OTHER_KEY = other.apiKey;
      both = [
        "--connection",
        `${sim.sandbox.baseUrl}=PENTEST_API_KEY`,
        "--connection",
        `${other.baseUrl}=OTHER_KEY`,
      ];
      await sim.up(program());
    });

    it("has no tick from drift for the one that it skipped", async () => {
      const { code, stdout } = await drift();
      assert.match(
        stdout,
        /^### ❔ No drift found in `test\/dev`\. Not seen[\s\S]*Not compared: 1 template at `http:\/\/127\.0\.0\.1:2\/v1`/,
      );
      assert.deepEqual([code, (await drift("--strict")).code], [0, 1]);
    });

    it("does not list as unmanaged what is in an account that the stack does not use", async () => {
      await sim.run([template(SCOPE, "here")]);
      const { unmanaged } = JSON.parse((await drift("--format", "json", ...both)).stdout);
      assert.deepEqual([...new Set(unmanaged.map(({ baseUrl }) => baseUrl))], [sim.sandbox.baseUrl]);
    });

    it("sees both with --connection, and names each account", async () => {
      assert.match(
        (await drift("--strict", ...both)).stdout,
        /^### ✅ No drift[\s\S]*:1\/v1` \(`Sandbox Inc\.`\)[\s\S]*:2\/v1` \(/,
      );
      assert.equal((await comment(program("10.0.0.0/25"), ["--strict", ...both])).code, 0);
    });

    it("goes on past one that fails, and exits with 1", async () => {
      const { fullDocument: input } = await sim.preview(program("10.0.0.0/23"));
      sim.portal.editTemplate(sim.template("here").uuid, { feature_flags: { zerologon: true } });
      for (const fault of [{ operation: "op_templates" }, {}]) {
        other.addFault({ ...fault, reply: "html-502", times: Number.POSITIVE_INFINITY });
        const results = [await drift(...both), await sim.command(["review", ...both], { input })];
        assert.deepEqual(
          results.map(({ code }) => code),
          [1, 1],
        );
        assert.match(results[0].stdout, /Not seen.*\n[\s\S]*Turns on `zerologon`/);
        assert.match(results[1].stdout, /Not seen.*\n[\s\S]*Reaches 256 more/);
      }
    });
  });

  it("does not take a template of a type that is not listed for a deleted one", async () => {
    await sim.up([template({ ...SCOPE, opType: "Phishing" })]);
    sim.sandbox.quirks.unlistedTypes = ["Phishing"];
    const { stdout } = await sim.command(["drift"], { input: sim.export() });
    assert.match(stdout, /No drift[\s\S]*refused to list its templates of type Phishing/);
    assert.match((await sim.up([template(SCOPE, "new")])).warnings.join(), /one of those may have this name/);
  });
});
