import assert from "node:assert/strict";
import { scratchFiles } from "../support/samples/releases";
import { DAY, hostsOf, MONDAYS, Programme } from "./programme";

describe("a schedule's health", () => {
  const write = scratchFiles();
  const freeze = (from: string, to: string) => [
    "--rules",
    write({ config: { "pentest:guardrails": { freezes: [{ from, to, timeZone: "UTC" }] } } }),
  ];
  const reaching = (amounts: number[]) => {
    const world = new Programme();
    const schedule = world.site("s", (op, week) =>
      Object.assign(op, { hosts: hostsOf("10.0.0", amounts[week]) }),
    );
    world.now += amounts.length * 7 * DAY;
    return { world, schedule };
  };

  for (const [amounts, health] of [
    [[100, 50], "ok"],
    [[100, 49], "thin"],
    [[100, 100, 250, 50], "ok"],
    [[140, 140, 1, 1, 1, 1], "thin"],
    [[140, 9, 9, 9, 9, 9, 9, 9], "thin"],
    [[1, 1, 1], "thin"],
    [[0], "thin"],
  ] as [number[], string][])
    it(`is ${health} after runs that reach ${amounts.join(", ")} hosts`, async () => {
      assert.equal((await reaching(amounts).world.health()).health, health);
    });

  it("is ok again, for a site that has shrunk, once its scope is narrowed or the period starts later", async () => {
    const { world, schedule } = reaching([140, 140, 20]);
    assert.equal((await world.health()).health, "thin");
    assert.equal((await world.health("--since", "2026-01-15")).health, "ok");
    schedule.actions.get("run-pentest").params.schedule_op_form.op_param_max_scope = "10.0.0.0/27";
    assert.equal((await world.health()).health, "ok");
  });

  it("is ok for one host, if that is its whole scope, and for an enumeration that runs", async () => {
    const world = new Programme();
    world.site("a", undefined, { op_param_max_scope: "10.0.0.5" });
    world.site("b", undefined, { op_type: "NetworkEnumeration" });
    const { schedules } = await world.goTo("2026-01-06").json();
    assert.deepEqual(
      schedules.map(({ health, runs }) => `${health} ${runs[0].outcome}`),
      ["ok good", "ok enumeration"],
    );
  });

  for (const line of [MONDAYS, "0 1 2,9 3 *"])
    it(`stays missed when the schedule is written with the line ${line}`, async () => {
      const world = new Programme();
      const schedule = world.site("s");
      world.goTo("2026-01-06");
      const { params } = schedule.actions.get("run-pentest");
      params.op_template_name = "deleted";
      world.goTo("2026-02-17");
      schedule.setAction("run-pentest", line, params);
      schedule.updatedAt = world.now;
      const { code, health, missed } = await world.health();
      assert.deepEqual([code, health, missed.length], [2, "missed", line === MONDAYS ? 6 : 1]);
    });

  it("does not count one run that was due before the last write, as the day may have moved", async () => {
    const world = new Programme();
    const schedule = world.site("s");
    world.goTo("2026-01-09");
    schedule.setAction("run-pentest", "0 1 * * 4", schedule.actions.get("run-pentest").params);
    schedule.updatedAt = world.now;
    const { health, missed } = await world.health();
    assert.deepEqual([health, missed], ["ok", []]);
  });

  it("does not count the runs that a freeze of --rules skipped", async () => {
    const world = new Programme();
    const schedule = world.site("s", undefined, {}, "0 1 * 1,3-12 1");
    assert.equal((await world.goTo("2026-02-28").health()).health, "ok");
    schedule.setAction("run-pentest", MONDAYS, schedule.actions.get("run-pentest").params);
    schedule.updatedAt = world.now;
    assert.match((await world.health()).nextStep, /If a freeze explains it/);
    const { code, health, missed } = await world.health(...freeze("2026-02-03", "2026-02-27"));
    assert.deepEqual([code, health, missed], [0, "ok", []]);
  });

  it("says whether a schedule with one date took place", async () => {
    const world = new Programme();
    world.site("a", undefined, {}, "0 21 12 1 *");
    world.site("b", undefined, { runner_name: null }, "0 21 12 1 *");
    const healths = async (date: string) =>
      (await world.goTo(date).json()).schedules.map(({ name, health }) => `${name} ${health}`);
    assert.deepEqual(await healths("2026-01-12"), ["a pending", "b pending"]);
    assert.deepEqual(await healths("2026-01-14"), ["b missed", "a ok"]);
  });

  it("is one entry with one command for all the schedules of a dead Runner", async () => {
    const world = new Programme();
    const sites = Array.from({ length: 26 }, (_, at) =>
      world.site(`site ${at}`, (op, week) => week === 1 && op.leaveWaiting()),
    );
    world.goTo("2026-01-10").portal.runners[0].lastHeartbeatAt = world.now;
    const { stdout } = await world.goTo("2026-01-28").status();
    assert.equal(stdout.match(/Next: /g).length, 1);
    assert.match(
      stdout,
      /stuck +26 schedules\n +The Runner sandbox-runner has been silent for 18 days\. 26 pentests are waiting/,
    );
    const [, ...command] = /pulumi-pentest stop.*/.exec(stdout)[0].split(" ");
    assert.deepEqual(new Set(command.slice(1)), new Set(sites.map(({ ops }) => ops[1].id)));
    assert.equal((await world.command(command, { env: { PENTEST_API_KEY: world.sandbox.apiKey } })).code, 0);
    assert.deepEqual(world.portal.liveOps, []);
  });

  it("blames the Runner, and not the window, for a run that waited, and counts from its start", async () => {
    const world = new Programme();
    const schedule = world.site("s", (op) => op.leaveWaiting());
    world.goTo("2026-01-25").portal.ops[0].startAgent();
    const { health, reason, nextStep } = await world.goTo("2026-01-25T18:00").health();
    assert.equal(health, "missed");
    assert.match(reason, /waited 20 days for its Runner/);
    assert.doesNotMatch(nextStep, /window/);
    schedule.enabled = false;
    assert.match((await world.goTo("2026-03-02").health()).reason, /last ran 36 days ago/);
  });

  it("gives one enable command for the stopped ones, with each name as one word", async () => {
    const world = new Programme();
    for (const name of ["Berlin office", "o'hare"]) world.site(name).enabled = false;
    const { attention } = await world.json();
    assert.equal(attention.length, 1);
    assert.ok(
      attention[0].nextStep.includes(`pulumi-pentest enable 'Berlin office' 'o'\\''hare'`),
      attention[0].nextStep,
    );
  });

  it("cannot be checked if there is no schedule, or if some rules are in an environment", async () => {
    const world = new Programme();
    assert.deepEqual([(await world.status("--check")).code, (await world.status()).code], [1, 0]);
    world.site("s");
    const config = { "pentest:guardrails": { neverScan: ["10.9.0.0/24"] } };
    assert.equal((await world.status("--check", "--rules", write({ config }))).code, 0);
    const { code, stdout } = await world.status(
      "--check",
      "--rules",
      write({ config, environment: ["rules"] }),
    );
    assert.equal(code, 1);
    assert.match(stdout, /^Some rules could not be seen\./);
  });
});
