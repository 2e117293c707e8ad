import assert from "node:assert/strict";
import { secret, template, uuid } from "../support/simulator/declarations";
import { NO_KEY, review } from "../support/simulator/review";
import {
  BERLIN,
  DAYS,
  held,
  NIGHTS,
  pass,
  programme,
  SITE,
  schedule,
  withRunner,
} from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

const levelOf = (report) => report.resources.find(({ type }) => type === "Schedule").level;

describe("review of a schedule", () => {
  beforeEach(() => {
    sim = withRunner();
  });

  it("calls a new one a caution, with its reach, its next runs and the week's hours", async () => {
    const { fullDocument: input } = await sim.preview(programme({}, BERLIN));
    const { stdout, code } = await sim.command(["review", "--fail-on", "danger"], { input });
    assert.equal(code, 0);
    assert.match(stdout, /^### ⚠️ Caution: this changes 1 template and 1 schedule in/);
    assert.match(stdout, /At each run: Launches a pentest .* It reaches 256 addresses: `10\.0\.0\.0\/24`/);
    assert.match(
      stdout,
      /Next runs: Mon 2026-01-05 22:00, Mon 2026-01-12 22:00, Mon 2026-01-19 22:00 \(Europe\/Berlin\)/,
    );
    assert.match(stdout, /\n {2}Mon {5}\.{22}\+#\n {2}Tue-Thu ####\+\.{17}\+#\n/);
    assert.match(
      stdout,
      /The service's cron is in UTC and by the hour, so a schedule uses only the whole hours/,
    );
  });

  it("says for how long a late start could attack, unless it is paused within the hour", async () => {
    const weekend = (timeZone) =>
      review(
        sim,
        programme({}, { startOn: "Sat", window: { days: "Sat-Sun", from: "00:00", to: "24:00", timeZone } }),
      );
    assert.match((await weekend("Europe/Berlin")).text, /info: One cron line .* up to 24 closed hours/);
    assert.doesNotMatch((await weekend("UTC")).text, /closed hour/);
  });

  describe("that moves to another night", () => {
    const on = (days, to = "05:00") =>
      programme({}, { startOn: days.slice(0, 3), window: { ...BERLIN.window, days, to } });
    const windows = [{ ...BERLIN.window, to: "06:00" }];
    for (const [name, guardrails, next, level] of [
      ["inside the guardrail windows", { windows }, on("Thu"), "caution"],
      ["inside them, for an hour more", { windows }, on("Thu", "06:00"), "danger"],
      ["inside them, and to a second one", { windows }, on("Wed-Thu"), "danger"],
      ["without guardrail windows", undefined, on("Thu"), "danger"],
      [
        "where the windows govern other addresses",
        { windows: [{ ...windows[0], scope: ["10.9.0.0/24"] }] },
        on("Thu"),
        "danger",
      ],
    ] as const) {
      it(`${name} is ${level}`, async () => {
        sim.config.guardrails = guardrails;
        await sim.run(on("Tue"));
        const report = await review(sim, next);
        assert.equal(levelOf(report), level, report.text);
        assert.match(
          report.text,
          level === "danger" ? /more hours in the coming year/ : /Moves to other hours/,
        );
      });
    }
  });

  it("cannot see a new pin without a key, which is danger", async () => {
    assert.match(
      (await review(sim, programme(), NO_KEY)).text,
      /danger: It pins its template as the service/,
    );
  });

  const CRON = { run: "0 22 * * 4", pause: "0 5 * * *", resume: "0 22 * * *" };
  for (const [name, next, level, message] of [
    ["more reach", programme({ opParamMaxScope: ["10.0.0.0/23"] }), "danger", /Reaches 256 more/],
    ["another Runner", programme({ runnerUuid: uuid(8) }), "danger", /runnerUuid/],
    ["a risky flag", programme({ featureFlags: { zerologon: true } }), "danger", /Turns on zerologon/],
    ["more hours", programme({}, DAYS), "danger", /May attack for [\d,]+ more hours/],
    ["a lost pause", programme({}, { cron: { run: CRON.run } }), "danger", /Nothing pauses its pentests/],
    ["another start", programme({}, { startOn: "Fri" }), "caution", /Next runs: Fri 2026-01-02 22:00/],
    ["a deletion", [template(SITE)], "caution", /Deletes the schedule test-dev-s/],
    ["an exclusion", programme({ opParamBlacklist: ["10.0.0.5"] }), "info", /Reaches 1 fewer address/],
    ["fewer hours", programme({}, { window: { ...NIGHTS.window, to: "03:00" } }), "info", /fewer hours/],
    ["a label", programme({ opName: "Weekly" }), "info", /Changes nothing that it launches/],
    ["a suspension", programme({}, { enabled: false }), "caution", /Suspends the schedule test-dev-s/],
    ["a single pause", programme({}, { pauseHourly: false }), "caution", /pauses only as its window closes/],
  ] as const) {
    it(`calls ${name} ${level}`, async () => {
      await sim.up(programme());
      const report = await review(sim, [...next]);
      assert.equal(levelOf(report), level, report.text);
      assert.match(report.text, message);
    });
  }

  it("calls the end of a suspension a caution, and danger if the pin has grown meanwhile", async () => {
    await sim.up(programme());
    await sim.up(programme({}, { enabled: false }));
    assert.equal(levelOf(await review(sim, programme())), "caution");
    const wider = { opParamMaxScope: ["10.0.0.0/16"] };
    await sim.up(programme(wider, { enabled: false }));
    assert.equal(levelOf(await review(sim, programme(wider))), "danger");
  });

  it("calls it danger to give a schedule a template that reaches more", async () => {
    const wide = template({ ...SITE, opParamMaxScope: ["10.0.0.0/16"] }, "wide");
    await sim.up([wide, ...programme()]);
    const report = await review(sim, [wide, template(SITE), schedule({ template: wide, ...NIGHTS })]);
    assert.match(report.text, /^danger: Reaches 65,280 more addresses/);
  });

  it("names the live pentest that a narrower pin cancels", async () => {
    await sim.up(programme());
    pass(sim, 23);
    const { text } = await review(sim, programme({ opParamBlacklist: ["10.0.0.5"] }));
    assert.match(text, new RegExp(`caution: Cancels its live pentest ${sim.portal.ops[0].id}`));
  });

  it("says that one that was stopped stays disabled", async () => {
    await sim.up(programme());
    held(sim).enabled = false;
    assert.match(
      (await review(sim, programme({}, DAYS))).text,
      /caution: Leaves the schedule test-dev-s stopped/,
    );
  });

  it("calls it danger to forget one that goes on launching", async () => {
    await sim.up(programme({}, {}, { retainOnDelete: true }));
    assert.match(
      (await review(sim, [template(SITE)])).text,
      /^danger: Forgets the schedule .* goes on launching/,
    );
  });

  it("calls a secret pin danger that has changed while the schedule was suspended", async () => {
    const opParamBlacklist = secret(["10.0.0.77"]);
    const wider = { opParamMaxScope: ["10.0.0.0/16"] };
    await sim.up(programme({ opParamBlacklist }));
    await sim.up(programme(wider, { enabled: false }));
    await sim.up(programme({ ...wider, opParamBlacklist }, { enabled: false }));
    assert.equal(levelOf(await review(sim, programme({ ...wider, opParamBlacklist }))), "danger");
  });

  it("calls a removed secret exclusion danger, and never shows it", async () => {
    await sim.up(programme({ opParamBlacklist: secret(["10.0.0.77"]) }));
    const report = await review(sim, programme());
    assert.equal(levelOf(report), "danger");
    assert.doesNotMatch(JSON.stringify(report), /10\.0\.0\.7[678]|opType/);
  });
});
