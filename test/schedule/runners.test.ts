import assert from "node:assert/strict";
import { rota } from "../../sdk";
import { uuid } from "../support/simulator/declarations";
import { review } from "../support/simulator/review";
import { DAYS, fleet, NIGHTS, pass, programme, SITE, withRunner } from "../support/simulator/schedules";
import type { Simulator } from "../support/simulator/simulator";

let sim: Simulator;

describe("a schedule's Runner", () => {
  for (const runnerQueue of ["pauseHolds", "pauseFrees"] as const) {
    it(`may start a pentest late, which then attacks for under an hour (${runnerQueue})`, async () => {
      const hoursOutside = async (pauseHourly: boolean) => {
        sim = withRunner({ quirks: { runnerQueue } });
        const blocker = sim.portal.addOp({ runner_uuid: SITE.runnerUuid });
        await sim.run(programme({}, { pauseHourly }));
        pass(sim, 24 + 8);
        assert.equal(sim.portal.ops[1].state, "installation_needed");
        blocker.finish();
        return pass(sim, 13);
      };
      assert.deepEqual([await hoursOutside(true), (await hoursOutside(false)).length], [[], 13]);
    });
  }

  it("may come free on the Monday after a whole weekend, and the pentest is paused within the hour", async () => {
    sim = withRunner({ quirks: { runnerQueue: "pauseHolds" } });
    const blocker = sim.portal.addOp({ runner_uuid: SITE.runnerUuid });
    const window = { days: "Sat-Sun", from: "00:00", to: "24:00", timeZone: "UTC" };
    await sim.run(programme({}, { startOn: "Sat", window }));
    pass(sim, 4 * 24 + 9);
    blocker.finish();
    assert.deepEqual([pass(sim, 4 * 24), sim.portal.ops[1].state], [[], "user_paused"]);
  });

  it("is a warning with the nearest name, and a caution, if the account lacks it", async () => {
    sim = withRunner();
    const misspelt = programme({ runnerUuid: undefined, runnerName: "site-runer" });
    assert.match(
      (await review(sim, misspelt)).text,
      /caution: The account has no Runner site-runer.* site-runner\?/,
    );
    assert.match(
      (await sim.up(misspelt)).warnings.join(),
      /runnerName: "site-runer" is not a Runner.* site-runner\?/,
    );
  });
});

describe("schedules on one Runner", () => {
  const site = (startOn, maximumRunTime = 300, form = {}): [object, object] => [
    { maximumRunTime, ...form },
    { startOn },
  ];
  const clashes = async (sites) =>
    (await review(sim, fleet(...sites))).text.split("\n").filter((line) => /can be live/.test(line));
  beforeEach(() => {
    sim = withRunner();
  });

  it("do not clash on days of their own, weekly or monthly, in other hours, or while suspended", async () => {
    for (const sites of [
      [site("Mon"), site("Tue")],
      [site(3), site(4), site(5)],
      [
        [{}, {}],
        [{}, DAYS],
        [{}, { enabled: false }],
        [{ runnerUuid: uuid(8) }, {}],
      ],
    ] as [object, object][][]) {
      assert.deepEqual(await clashes(sites), []);
      assert.doesNotMatch((await sim.preview(fleet(...sites))).warnings.join(), /runner-shared/);
    }
  });

  it("clash if one needs a second night, and the remark has the days that are free", async () => {
    assert.deepEqual(await clashes([site("Mon", 600), site("Tue")]), [
      "caution: The pentests of s0, s1 can be live on the Runner site-runner at the same time, so some may start late. Days that are free for s1: Wed, Thu, Fri, Sat, Sun.",
    ]);
  });

  it("clash in every opening without a run time, whether they give the Runner's name or its uuid", async () => {
    const byName = { runnerUuid: undefined, runnerName: "site-runner" };
    const [remark] = await clashes([
      [{}, {}],
      [byName, { startOn: "Fri" }],
    ]);
    assert.match(remark, /s0, s1 can be live .* No day is free for s1/);
  });

  it("clash with a retest only on its own night", async () => {
    assert.deepEqual(await clashes([site("Mon"), site("2026-01-06")]), []);
    const [remark] = await clashes([site("Mon"), site("2026-01-12")]);
    assert.match(remark, /free for s1: 2026-01-13, 2026-01-14, 2026-01-15\./);
  });

  it("get one remark and one warning for each Runner, and no finding once the clash is an old one", async () => {
    sim.portal.runners.push({ uuid: uuid(8), name: "other" });
    const elsewhere = site(3, 300, { runnerUuid: uuid(8) });
    const sites = [site("Mon"), site("Mon"), site("Mon"), site("Tue"), elsewhere, elsewhere];
    const remarks = await clashes(sites);
    assert.equal(remarks.length, 2);
    assert.match(remarks.join(), /s0, s1, s2 can be live .* s4, s5 .* free for s5: 1-2, 4-28/);
    const { warnings } = await sim.run(fleet(...sites));
    assert.equal(warnings.filter((warning) => /runner-shared/.test(warning)).length, 2);
    assert.deepEqual(await clashes([...sites, site("Wed")]), []);
  });

  it("never clash when a rota has given them their days", async () => {
    const window = { ...NIGHTS.window, days: "Mon-Thu" };
    const sites = rota(
      [200, 900, 420, 60].map((maximumRunTime) => ({
        name: "site",
        runnerName: "r",
        window,
        maximumRunTime,
        every: "month" as const,
      })),
    );
    assert.deepEqual(
      await clashes(sites.map(({ maximumRunTime, startOn }) => [{ maximumRunTime }, { startOn, window }])),
      [],
    );
  });
});
