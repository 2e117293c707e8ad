import assert from "node:assert/strict";
import { op, SCOPE, template, uuid } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import { Simulator } from "../support/simulator/simulator";

const LAUNCH = { ...SCOPE, runnerUuid: uuid(1), maximumRunTime: 120 };
const NIGHTS = [{ from: "22:00", to: "05:00", timeZone: "Europe/Berlin" }];
const CLOSED = {
  windows: [
    [{ from: "10:00", to: "14:00", timeZone: "UTC" }],
    /is not inside the guardrail windows .* next launch could be at Thu 2026-01-01 10:00/,
  ],
  freezes: [
    [{ from: "2025-12-15", to: "2026-01-05", timeZone: "UTC", reason: "year end" }],
    /falls in the freeze .*"year end".* Tue 2026-01-06 00:00/,
  ],
  hold: ["INC-123", /hold: is set \("INC-123"\)/],
} as const;

// The simulator's clock starts on Thursday 2026-01-01 at 00:00 UTC.
describe("rules of time", () => {
  let sim: Simulator;
  beforeEach(() => {
    sim = new Simulator();
  });

  for (const [rule, [value, refusal]] of Object.entries(CLOSED)) {
    it(`${rule}: refuses a launch, a replace before it cancels, and a resume`, async () => {
      await sim.up([op({ ...LAUNCH, startPaused: true })]);
      sim.config = { guardrails: { [rule]: value } };
      const programs = [[op(LAUNCH, "new")], [op({ ...LAUNCH, triggers: [2] })], [op(LAUNCH)]];
      for (const program of programs) assert.deepEqual((await sim.fails(program, refusal)).sent, []);

      for (const program of programs) {
        if (rule === "hold") await sim.fails(program, refusal, { preview: true });
        else {
          const { level, warnings } = await review(sim, program);
          assert.deepEqual([level, refusal.test(warnings.join())], ["caution", true]);
        }
      }
    });

    it(`${rule}: blocks neither a template's update, an unchanged Op nor a cancellation`, async () => {
      await sim.up([template(SCOPE), op(LAUNCH)]);
      sim.config = { guardrails: { [rule]: value } };
      assert.deepEqual((await sim.up([template(LAUNCH), op(LAUNCH)])).operations, ["update_op_template"]);
      assert.deepEqual((await sim.up([])).operations, ["cancel_op"]);
    });
  }

  it("judge the run time that the portal has given the template", async () => {
    sim.config = { guardrails: { windows: NIGHTS } };
    const t = template({ ...SCOPE, runnerUuid: uuid(1) });
    await sim.fails(
      [t, op({ template: t })],
      /maximumRunTime: sets no limit, and the guardrail windows needs one/,
    );
    sim.portal.editTemplate(sim.template("t").uuid, { maximum_run_time: 300 });
    await sim.fails([t, op({ template: t })], /a run of 300 minutes from now is not inside/);
    sim.portal.editTemplate(sim.template("t").uuid, { maximum_run_time: 200 });
    assert.deepEqual((await sim.up([t, op({ template: t })])).operations, ["create_op"]);
  });

  it("warn that a launch without a Runner may start late", async () => {
    sim.config = { guardrails: { windows: NIGHTS } };
    const { warnings } = await sim.up([op({ ...LAUNCH, runnerUuid: undefined })]);
    assert.match(warnings.join(), /"o": Without a Runner this pentest can wait 12 hours/);
  });
});

describe("an exemption", () => {
  const program = [op({ ...SCOPE, maximumRunTime: 90 }, "dmz")];
  const under = (exempt, more = {}) =>
    Object.assign(new Simulator(), { config: { guardrails: { maxRunTime: 60, exempt, ...more } } });

  it("by a bare name is refused, with the line to write", async () => {
    for (const exemption of ["dmz", { resource: "dmz", reason: "SEC-1" }])
      await under([exemption]).fails(program, /exempt\[0\]: "dmz" does not say which kind.*"Op::dmz"/);
  });

  it("lifts only its rules, only until its end, and never a hold", async () => {
    const exemption = { resource: "Op::dmz", rules: ["maxRunTime"], until: "2026-01-01" };
    assert.deepEqual((await under([exemption]).up(program)).operations, ["create_op"]);
    await under([exemption], { allowedScope: ["192.168.0.0/16"] }).fails(program, /allowedScope/);
    await under([{ ...exemption, until: "2025-12-31" }]).fails(program, /maxRunTime/);
    await under([{ resource: "Op::dmz" }], { hold: "INC-1" }).fails(program, /hold/);
  });
});

describe("guardrails under another namespace", () => {
  it("are an error under a near miss of ours, and a warning under the project's", async () => {
    const sim = new Simulator();
    sim.config = { "pulumi-pentest:guardrails": { maxRunTime: 1 } };
    assert.deepEqual((await sim.fails([template(SCOPE)], /pulumi-pentest:guardrails/)).sent, []);
    sim.config = { "test:guardrails": { maxRunTime: 1 } };
    assert.match((await sim.up([template(SCOPE)])).warnings.join(), /test:guardrails/);
  });
});
