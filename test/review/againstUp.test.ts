// Cases in which a review could pass what `up` then does. test/lifecycle/model.test.ts looks for others.
import assert from "node:assert/strict";
import { op, SCOPE, secret, template, uuid } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

let sim: Simulator;
const edit = (changes, name = "t") => sim.portal.editTemplate(sim.template(name).uuid, changes);
const fromTemplate = (args, own = {}, name = "t") => {
  const t = template(args, name);
  return [t, op({ template: t, ...own })];
};

describe("review and up agree", () => {
  beforeEach(() => {
    sim = new Simulator();
  });

  it("review cannot see a launch whose scope was a secret, and may stay as the portal has edited it", async () => {
    await sim.up([template({ opParamMaxScope: secret(SCOPE.opParamMaxScope) })]);
    edit({ op_param_max_scope: "10.9.0.0/16" });
    const { text } = await review(sim, fromTemplate(SCOPE));
    assert.match(text, /danger: What this launch attacks cannot be seen/);
    await sim.fails(fromTemplate(SCOPE), /opParamMaxScope: was made riskier in the portal/);
    assert.deepEqual(sim.portal.ops, []);
  });

  describe("on a leftover template", () => {
    const WIDENING = {
      "featureFlags.zerologon": { featureFlags: { zerologon: true } },
      runnerUuid: { runnerUuid: uuid(1) },
      runnerName: { runnerName: "edge" },
      osintDomains: { osintDomains: ["a.example"] },
      autoInjectedCredentialUuids: { autoInjectedCredentialUuids: [uuid(2)] },
      opType: { opType: "Phishing" },
    };
    for (const [path, extra] of Object.entries(WIDENING)) {
      it(`both refuse it if it has ${path} and the code does not`, async () => {
        await sim.up([template({ ...SCOPE, ...extra })]);
        const { uuid: id } = sim.template("t");
        await sim.up([]);
        const refusal = new RegExp(`already taken by the template ${id}, which also has ${path} set`);
        const { text, totals } = await review(sim, fromTemplate(SCOPE));
        assert.match(text, /^danger: up will refuse this/);
        assert.match(text, refusal);
        assert.equal(totals.launches, 0);
        assert.deepEqual((await sim.fails(fromTemplate(SCOPE), refusal)).sent, []);
      });
    }

    it("both adopt a harmless one, and say so, and that its passwords are replaced", async () => {
      await sim.up([template({ ...SCOPE, opParamBlacklist: "10.0.0.0/25", maximumRunTime: 5 })]);
      await sim.up([]);
      const program = fromTemplate({ ...SCOPE, passwordsToSpray: ["p"] });
      const { text, level, resources } = await review(sim, program);
      assert.match(text, /caution: Adopts the leftover template test-dev-t .* Its passwords are replaced/);
      assert.match(text, /Launches a pentest of type Agent\. It reaches 128 addresses/);
      assert.deepEqual([level, resources[0].action], ["caution", "adopt"]);
      const { operations, warnings } = await sim.up(program);
      assert.deepEqual(operations, ["update_op_template", "create_op"]);
      assert.match(
        warnings.join(),
        /Adopted the template .* Its passwords, which cannot be read, were replaced/,
      );
    });

    it("review without a key says that it could not look", async () => {
      assert.match((await review(sim, [template(SCOPE)], NO_KEY)).verdict, /Not seen: leftover templates$/);
    });
  });

  describe("on what cannot be seen", () => {
    const HIDDEN = { opParamBlacklist: "10.0.0.77", runnerUuid: uuid(77), runnerName: "edge-77" };
    for (const [field, value] of Object.entries(HIDDEN)) {
      it(`danger: a secret ${field} deleted from a template or an Op, without its value`, async () => {
        for (const declare of [template, op]) {
          sim = new Simulator();
          await sim.up([declare({ ...SCOPE, [field]: secret(value) })]);
          for (const env of [{}, NO_KEY]) {
            const report = await review(sim, [declare(SCOPE)], env);
            assert.equal(report.level, "danger", report.text);
            assert.doesNotMatch(report.text, /\.77|0077|edge-77/);
          }
        }
      });
    }

    it("names the flag of an unchanged template that has a secret, or calls what it cannot see danger", async () => {
      const args = { ...SCOPE, osintDomains: secret(["marked.example"]), featureFlags: { zerologon: true } };
      await sim.up([template(args)]);
      const keyed = await review(sim, fromTemplate(args));
      assert.match(keyed.text, /Risky flags on: zerologon/);
      assert.doesNotMatch(JSON.stringify(keyed), /marked/);
      assert.match(
        (await review(sim, fromTemplate(args), NO_KEY)).text,
        /^danger: Its template has a secret field/,
      );
      assert.equal((await review(sim, fromTemplate(args), {}, { showSames: false })).level, "danger");
    });

    it("caution: the same launch again, though its own scope is a secret; danger: with another secret", async () => {
      const launch = (scope: string, trigger: number) => [
        op({ opParamMaxScope: secret(scope), triggers: [trigger] }),
      ];
      await sim.up(launch("10.0.0.0/24", 1));
      assert.equal((await review(sim, launch("10.0.0.0/24", 2))).level, "caution");
      assert.equal((await review(sim, launch("10.0.0.0/25", 2))).level, "danger");
    });

    it("caution: the same launch again, with neither a key nor --show-sames", async () => {
      await sim.up([template(SCOPE)]);
      edit({ op_param_blacklist: "10.0.0.0/25" });
      await sim.up(fromTemplate(SCOPE));
      const { text, level } = await review(sim, fromTemplate(SCOPE, { triggers: [2] }), NO_KEY, {
        showSames: false,
      });
      assert.deepEqual([level, /It reaches 128 addresses/.test(text)], ["caution", true], text);
    });

    it("danger: inputs that Pulumi did not let the provider check", async () => {
      const { document } = await sim.preview([op(SCOPE)]);
      document.steps[0].newState.inputs = { opParamMaxScope: "10.0.0.0/8", context: {} };
      assert.equal((await sim.command(["review", "--fail-on", "danger"], { input: document })).code, 2);
    });
  });

  describe("on reach", () => {
    const excluding = { ...SCOPE, opParamBlacklist: "10.0.0.16/28" };

    it("danger: a site renamed, and its exclusion lost on the way", async () => {
      await sim.up([template(excluding, "berlin")]);
      for (const env of [{}, NO_KEY]) {
        const { text } = await review(sim, [template(SCOPE, "ber")], env);
        assert.match(
          text,
          /^danger: Reaches 16 addresses that the template berlin excludes: 10\.0\.0\.16\/28\./,
        );
      }
      assert.equal((await review(sim, [op(SCOPE)])).level, "danger");
      assert.equal((await review(sim, [template(excluding, "ber")])).level, "caution");
    });

    it("danger: the same with a secret exclusion, which is not shown", async () => {
      await sim.up([template({ ...SCOPE, opParamBlacklist: secret("10.0.0.16/28") }, "berlin")]);
      for (const env of [{}, NO_KEY]) {
        const report = await review(sim, [template(SCOPE, "ber")], env);
        assert.equal(report.level, "danger");
        assert.doesNotMatch(JSON.stringify(report), /0\.16/);
      }
    });

    it("caution: addresses that only an unmanaged template excludes, which may be another stack's secret", async () => {
      sim.portal.addTemplate("By hand", { op_param_blacklist: "10.0.0.16/28" });
      const { text, level } = await review(sim, [template(SCOPE)]);
      assert.match(text, /caution: Reaches addresses that the account's template By hand excludes\./);
      assert.equal(level, "caution");
    });

    it("danger: an Op whose own scope passes its template's or its last launch's; caution: one within", async () => {
      const wide = { opParamMaxScope: "10.0.0.0/23" };
      assert.match(
        (await review(sim, fromTemplate(SCOPE, wide))).text,
        /^danger: Its own fields reach 256 more addresses than its template: 10\.0\.1\.0\/24/,
      );
      assert.equal((await review(sim, fromTemplate(wide, SCOPE))).level, "caution");
      await sim.up([op(SCOPE)]);
      assert.match(
        (await review(sim, [op(wide)])).text,
        /^danger: Its own fields reach 256 more addresses than its last launch/,
      );
      await sim.up(fromTemplate(SCOPE, wide));
      assert.equal((await review(sim, fromTemplate(SCOPE, { ...wide, triggers: [2] }))).level, "caution");
    });

    it("danger: a first launch without a limit, however that is spelt; caution: the same again", async () => {
      for (const scope of ["0.0.0.0/0", "::/0", "0.0.0.0/1 128.0.0.0/1"])
        assert.match(
          (await review(sim, [op({ opParamMaxScope: scope })])).text,
          /^danger: The scope has no limit/,
        );
      await sim.up([template({})]);
      assert.match(
        (await review(sim, fromTemplate({}, { intelligentScope: true }))).text,
        /^danger: This first launch has no limit/,
      );
      await sim.up(fromTemplate({}, { intelligentScope: true }));
      assert.equal(
        (await review(sim, fromTemplate({}, { intelligentScope: true, triggers: [2] }))).level,
        "caution",
      );
    });

    it("does not call a template's addresses a second danger for its Op", async () => {
      assert.equal((await review(sim, fromTemplate({ opParamMaxScope: "0.0.0.0/0" }))).totals.danger, 1);
      await sim.up(fromTemplate(SCOPE));
      assert.equal(
        (await review(sim, fromTemplate({ opParamMaxScope: "10.0.0.0/23" }, { triggers: [2] }))).totals
          .danger,
        1,
      );
    });

    it("judges from what the service holds, with a key and no refresh", async () => {
      const blacklist = { opParamBlacklist: "10.0.1.0/24" };
      await sim.up([template({ ...SCOPE, ...blacklist })]);
      edit({ op_param_blacklist: null });
      const program = [template({ opParamMaxScope: "10.0.0.0/23", ...blacklist })];
      assert.deepEqual((await review(sim, program)).text.split("\n"), [
        "danger: Reaches 256 more addresses: 10.0.1.0/24.",
        "caution: The portal has changed opParamBlacklist, which only an apply with a refresh restores.",
        "caution: Launches are blocked, as these fields were made riskier in the portal: opParamBlacklist. Undo it in the portal (`pulumi up --refresh` does, for a declared value), declare the value on the template or the Op, or hand it to the portal with ignoreChanges.",
      ]);
      assert.match((await review(sim, program, NO_KEY)).verdict, /Not seen: what the portal holds/);
    });
  });

  describe("on a live pentest", () => {
    it("both refuse an interrupted launch whose template has been narrowed since", async () => {
      await sim.run(fromTemplate({ opParamMaxScope: "10.0.0.0/8" }), { crashAt: "o" });
      const refusal = new RegExp(
        `other inputs \\(${sim.portal.ops[0].id}\\).* It differs in opParamMaxScope`,
      );
      assert.match((await review(sim, fromTemplate(SCOPE))).text, refusal);
      assert.deepEqual((await sim.fails(fromTemplate(SCOPE), refusal)).operations, ["update_op_template"]);
    });

    it("both keep it when a rename with an alias is reverted", async () => {
      await sim.up([op(SCOPE, "old")]);
      await sim.up([op(SCOPE, "new", { aliases: [{ name: "old" }] })]);
      for (const env of [{}, NO_KEY]) {
        const { text, totals } = await review(sim, [op(SCOPE, "old")], env);
        assert.match(
          text,
          /^caution: Adopts the live pentest .*\ninfo: Leaves the pentest old .* to old\. Nothing is cancelled/,
        );
        assert.deepEqual([totals.launches, totals.cancellations], [0, 0]);
      }
      assert.deepEqual((await sim.up([op(SCOPE, "old")])).sent, []);
      assert.deepEqual(
        sim.portal.liveOps.map(({ id }) => id),
        [sim.outputs("old").opId],
      );
    });

    it("review announces no cancellation of one that the service has finished", async () => {
      await sim.up([op(SCOPE)]);
      sim.portal.ops[0].finish();
      assert.match((await review(sim, [])).text, /^info: Forgets the pentest o /);
    });

    it("review says that an inherited deletedWith leaves it running", async () => {
      await sim.up(fromTemplate(SCOPE));
      const { document } = await sim.preview([]);
      document.steps[0].oldState.deletedWith = sim.urnOf("OpTemplate", "t");
      assert.match(
        (await sim.command(["review"], { input: document })).stdout,
        /without cancelling it \(deletedWith\)/,
      );
    });
  });
});
