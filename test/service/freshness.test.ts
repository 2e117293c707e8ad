// Each test fills every cache of one process, changes the portal, and goes on in that same process.
import assert from "node:assert/strict";
import { setImmediate as tick } from "node:timers/promises";
import { cachedFor, coalesced } from "../../provider/api/caching";
import { op, SCOPE, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("within one process, a cache cannot defeat", () => {
  let sim: Simulator;
  const t = template({ ...SCOPE, opParamBlacklist: "10.0.0.1" });
  const first = op({ template: t }, "first");
  beforeEach(async () => {
    sim = new Simulator();
    sim.keepProcess();
    await sim.up([t, first]);
  });

  it("the read before an update", async () => {
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.0.99" });
    await sim.fails(
      [template({ ...SCOPE, opParamBlacklist: "10.0.0.2" }), first],
      /was changed in the portal/,
    );
  });

  it("the form read for a launch", async () => {
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_blacklist: "10.0.0.1,10.0.0.99" });
    assert.equal(
      (await sim.run([t, first, op({ template: t })])).forms[0].op_param_blacklist,
      "10.0.0.1,10.0.0.99",
    );
  });

  it("the look for live ops", async () => {
    await sim.run([t, first, op(SCOPE)], { crashAt: "o" });
    assert.deepEqual((await sim.up([t, first, op(SCOPE)])).sent, []);
  });

  it("the look for a namesake, after two seconds", async () => {
    sim.portal.addTemplate("test-dev-new", { op_name: "theirs" });
    sim.now += 2000;
    await sim.fails([t, first, template({ opName: "ours" }, "new")], /is already taken/);
  });

  it("the look for a template after an unclear reply", async () => {
    sim.sandbox.addFault({ operation: "save_op_template", reply: "reset", takesEffect: true });
    const { error, operations } = await sim.run([t, first, template(SCOPE, "new")]);
    assert.deepEqual([error, operations, sim.sleeps], [undefined, ["save_op_template"], []]);
  });

  it("the confirmation that a template is gone", async () => {
    await sim.run([t, first, template(SCOPE, "newer than the list")]);
    assert.equal((await sim.refresh()).error, undefined);
    assert.equal(sim.state.size, 3);
  });
});

describe("a question asked afresh", () => {
  it("gives each caller a reply to a request sent after it asked, and shares the next among those who wait", async () => {
    const replies = [];
    const ask = coalesced(() => new Promise((resolve) => replies.push(resolve)));
    const service = await new Simulator().service();
    const early = ask(service);
    await tick();
    const late = [ask(service), ask(service)];
    replies[0]("old");
    await tick();
    replies[1]("new");
    assert.deepEqual([await early, ...(await Promise.all(late)), replies.length], ["old", "new", "new", 2]);
  });
});

describe("a question that is renewed ahead", () => {
  it("makes nobody wait, and never gives an answer older than its time", async () => {
    const sim = new Simulator();
    const [service, start] = [await sim.service(), sim.now];
    const ask = cachedFor(2000, async () => sim.now - start, 400);
    const askedAt = [];
    for (const time of [0, 1500, 1700, 1999, 2000, 3400, 9000]) {
      sim.now = start + time;
      askedAt.push(await ask(service));
    }
    assert.deepEqual(askedAt, [0, 0, 0, 0, 1700, 1700, 9000]);
  });
});

describe("a large estate", () => {
  const estate = (size: number, flipped = -1) =>
    Array.from({ length: size }, (_, at) =>
      template({ ...SCOPE, featureFlags: { zerologon: at === flipped } }, `t${at}`),
    );

  it("refreshes in three requests, previews in none, and sends one mutation for one flag", async () => {
    const sim = new Simulator();
    await sim.run(estate(50));
    assert.equal(sim.count("op_templates"), 2, "One list of the flags, and one of the names.");
    assert.deepEqual((await sim.refresh()).requests.map(({ operation }) => operation).sort(), [
      "auth",
      "graphql_def",
      "op_templates",
    ]);
    assert.deepEqual((await sim.preview(estate(50))).requests, []);
    assert.deepEqual((await sim.run(estate(50, 7))).operations, ["update_op_template"]);
  });
});
