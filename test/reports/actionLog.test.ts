import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { scratchFiles } from "../support/samples/releases";
import { DAY, HOUR, hostsOf, Programme } from "./programme";

const NIGHTS = { from: "22:00", to: "05:00", timeZone: "UTC" };
const FREEZE = { from: "2026-01-12", to: "2026-01-20", timeZone: "UTC" };
const NO_LOG = { quirks: { withoutMembers: ["Query.action_logs_page"] } };
const at = (time: string) => Date.parse(`${time}Z`);
const launch = (world: Programme, time: string, form = {}) =>
  world
    .goTo(time)
    .portal.addOp({ op_name: "By hand", op_param_max_scope: "10.0.0.0/16", runner_name: "r", ...form });

describe("status --rules, by the action log", () => {
  const write = scratchFiles();
  const judge = async (world: Programme, guardrails: object) => {
    const report = await world
      .goTo("2026-02-01")
      .json("--rules", write({ config: { "pentest:guardrails": guardrails } }));
    assert.doesNotMatch(JSON.stringify(world.sandbox.requests), /\bcmd\b/);
    return {
      ...report,
      found: report.breaches.map(({ rule, at, address }) => `${rule} ${at?.slice(5, 16)} ${address}`),
    };
  };

  it("finds a pentest that started before a freeze, and attacked into it", async () => {
    const world = new Programme({ runMs: 6 * DAY });
    launch(world, "2026-01-11").hosts = ["10.0.0.7"];
    const { found, breaches } = await judge(world, { freezes: [FREEZE] });
    assert.deepEqual(found, ["freezes 01-12T00:10 10.0.0.7"]);
    assert.match(
      breaches[0].reason,
      /^An action on 10\.0\.0\.7 began at 2026-01-12 00:10 UTC, in the freeze from 2026-01-12/,
    );
  });

  it("passes a pentest that was paused in closed hours, and finds one whose pause was lost", async () => {
    const world = new Programme({ runMs: 10 * HOUR });
    const schedule = world.site("s", undefined, {}, "0 22 5 1 *");
    schedule.setAction("pause-pentest", "0 5 * * *");
    schedule.setAction("resume-pentest", "0 22 * * *");
    world.site("unpaused", undefined, {}, "0 22 5 1 *").setAction("pause-pentest", "0 5 1 12 *");
    const { breaches } = await judge(world, { windows: [NIGHTS] });
    assert.deepEqual(
      breaches.map(({ schedule, at }) => [schedule, at]),
      [["unpaused", "2026-01-06T05:10:00.000Z"]],
    );
  });

  for (const [time, found] of [
    ["2026-01-06T05:04:59", []],
    ["2026-01-06T05:05:01", ["windows 01-06T05:05 10.0.0.1"]],
  ] as const)
    it(`gives a pause five minutes: an action at ${time.slice(11)} is ${found.length ? "a" : "no"} breach`, async () => {
      const world = new Programme({ runMs: 9 * HOUR });
      launch(world, "2026-01-05T22:00").log = [{ at: at(time), ip: "10.0.0.1" }];
      assert.deepEqual((await judge(world, { windows: [NIGHTS] })).found, found);
    });

  it("finds an action against neverScan, although the scope spared the address", async () => {
    const world = new Programme();
    const op = launch(world, "2026-01-05T22:00", { op_param_blacklist: "10.0.9.0/24" });
    op.log = ["10.0.0.1", "10.0.9.7"].map((ip) => ({ at: op.scheduledAt + HOUR, ip }));
    assert.deepEqual((await judge(world, { neverScan: ["10.0.9.0/24"] })).found, [
      "neverScan 01-05T23:00 10.0.9.7",
    ]);
  });

  it("searches a large neverScan range for the hosts that the pentest lists, and says so", async () => {
    const world = new Programme();
    const op = launch(world, "2026-01-05T22:00");
    Object.assign(op, { hostsOutOfScope: ["172.20.3.4"], log: [{ at: op.scheduledAt, ip: "172.20.3.4" }] });
    const { found, notes } = await judge(world, { neverScan: ["172.16.0.0/12"] });
    assert.deepEqual(found, ["neverScan 01-05T22:00 172.20.3.4"]);
    assert.match(notes.join(), /only for the hosts that each pentest lists/);
  });

  it("judges each address by its own freeze, in a few pages of a log of 100,000 rows", async () => {
    const judged = async (lastAddress: string) => {
      const world = new Programme({ runMs: 5 * DAY });
      const op = launch(world, "2026-01-11");
      const hosts = hostsOf("10.0.0", 250);
      op.log = Array.from({ length: 100_000 }, (_, row) => ({
        at: op.scheduledAt + row * 4000,
        ip: hosts[row % 250],
      }));
      op.log.at(-1).ip = lastAddress;
      const { found } = await judge(world, { freezes: [{ ...FREEZE, scope: ["10.0.8.0/22"] }] });
      return [found, world.count("action_logs_page")];
    };
    assert.deepEqual(await judged("10.0.0.1"), [[], 3]);
    assert.deepEqual(await judged("10.0.9.9"), [["freezes 01-16T03:06 10.0.9.9"], 3]);
  });

  it("reads no log of a pentest that ended inside its window", async () => {
    const world = new Programme();
    launch(world, "2026-01-05T22:00");
    assert.deepEqual(
      [(await judge(world, { windows: [NIGHTS] })).found, world.count("action_logs_page")],
      [[], 0],
    );
  });

  for (const [what, options, cause] of [
    ["ignores the filters", { quirks: { ignoresLogFilters: true } }, /ignored a filter on the action log/],
    [
      "refuses the log",
      { faults: [{ operation: "action_logs_page", reply: "forbidden" }] },
      /action log of \S+ was not read/,
    ],
  ] as const)
    it(`is incomplete if the service ${what}`, async () => {
      const world = new Programme({ runMs: 6 * DAY, ...options } as object);
      launch(world, "2026-01-11");
      const { code, outcome, stderr } = await judge(world, { freezes: [FREEZE] });
      assert.deepEqual([code, outcome], [1, "incomplete"]);
      assert.match(stderr, cause);
    });

  for (const [what, options, log] of [
    ["the service has no logs", NO_LOG, undefined],
    ["its log is empty", {}, []],
  ] as const)
    it(`judges from launch to end if ${what}, unless a schedule pauses the pentest`, async () => {
      const world = new Programme({ runMs: 6 * DAY, ...options } as object);
      world
        .site("s", (op) => Object.assign(op, { log }), {}, "0 22 10 1 *")
        .setAction("pause-pentest", "0 5 1 12 *");
      Object.assign(launch(world, "2026-01-11"), { log });
      const { breaches, notes } = await judge(world, { freezes: [FREEZE] });
      assert.deepEqual(
        breaches.map(({ name, reason }) => `${name}: ${reason.split(",")[0]}`),
        ["By hand: It was still live at 2026-01-12 00:05 UTC"],
      );
      assert.match(notes.join(), /without an action log is judged from its launch to its end/);
    });

  it("names the date that is wrong in the file", async () => {
    const rules = write({ config: { "pentest:guardrails": { freezes: [{ ...FREEZE, to: "2026-02-30" }] } } });
    assert.match((await new Programme().status("--rules", rules)).stderr, /freezes\[0\]\.to: "2026-02-30"/);
  });
});

describe("list --touched", () => {
  const PERIOD = ["--since", "2026-01-06T02:00", "--until", "2026-01-06T03:00"];
  const setUp = (options = {}) => {
    const world = new Programme({ runMs: 9 * HOUR, ...options });
    const op = launch(world, "2026-01-05T22:00");
    op.log = [
      { at: at("2026-01-06T01:00"), ip: "10.0.0.7", module: "too early" },
      { at: at("2026-01-06T01:55"), ip: "10.0.0.7", module: "under way", durationMs: 10 * 60_000 },
      { at: at("2026-01-06T02:10"), ip: "10.0.0.8", module: "another host" },
      { at: at("2026-01-06T02:30"), ip: "10.0.0.7", module: "smb_enum" },
      { at: at("2026-01-06T03:01"), ip: "10.0.0.7", module: "too late" },
    ];
    const list = (address: string, ...args: string[]) =>
      world.goTo("2026-01-20").command(["list", "--touched", address, ...PERIOD, ...args]);
    return { world, op, list };
  };

  for (const dialect of ["full", "product"])
    it(`gives each pentest's actions on the address in the period, and its agent's address (${dialect})`, async () => {
      const { world, op, list } = setUp({ dialect });
      launch(world, "2026-01-10");
      const { pentests } = JSON.parse((await list("10.0.0.7", "--format", "json")).stdout);
      const actions = [
        { startedAt: "2026-01-06T01:55:00.000Z", module: "under way" },
        { startedAt: "2026-01-06T02:30:00.000Z", module: "smb_enum" },
      ];
      assert.deepEqual(
        pentests.map(({ opId, agentAddress, actions }) => [opId, agentAddress, actions]),
        [[op.id, "192.0.2.250", actions]],
      );
      assert.equal(world.count("action_logs_page"), 2);
      assert.match(
        (await list("10.0.0.7")).stdout,
        /1 pentest acted on 10\.0\.0\.7\n[\s\S]*192\.0\.2\.250[\s\S]*02:30:00 {2}smb_enum/,
      );
      const rows = parse<Record<string, string>>((await list("10.0.0.7", "--format", "csv")).stdout, {
        columns: true,
      });
      assert.deepEqual(
        rows.map(({ actionModule }) => actionModule),
        ["under way", "smb_enum"],
      );
      assert.doesNotMatch(JSON.stringify(world.sandbox.requests), /\bcmd\b/);
    });

  it("finds a pentest that acted outside its scope", async () => {
    const { op, list } = setUp();
    op.log[3].ip = "192.168.1.1";
    assert.match((await list("192.168.1.1")).stdout, /1 pentest acted/);
  });

  it("says none only if every log was read", async () => {
    const { world, op, list } = setUp();
    const none = await list("10.0.0.9");
    assert.deepEqual([none.code, /No pentest acted on 10\.0\.0\.9/.test(none.stdout)], [0, true]);
    for (const spoil of [
      () => world.sandbox.addFault({ operation: "action_logs_page", reply: "forbidden" }),
      () => op.log.splice(0),
    ]) {
      for (const format of ["text", "json", "csv"]) {
        spoil();
        const { code, stdout } = await list("10.0.0.9", "--format", format);
        assert.deepEqual(
          [code, /incomplete/i.test(stdout), /No pentest acted/.test(stdout)],
          [1, true, false],
        );
      }
    }
    const { code, stdout, stderr } = await setUp(NO_LOG).list("10.0.0.9");
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /no operation to read what a pentest did/);
  });

  it("refuses a range or a name before any request", async () => {
    const { world, list } = setUp();
    for (const given of ["10.0.0.0/24", "db01", ""])
      assert.match((await list(given)).stderr, /--touched: .* is not one address/);
    assert.deepEqual(world.sandbox.requests, []);
  });
});

describe("doctor", () => {
  it("tries the host list and the log's filters, and fails if the service ignores those", async () => {
    const world = new Programme();
    launch(world, "2026-01-05");
    const { code, stdout } = await world.goTo("2026-01-06").command(["doctor"]);
    assert.equal(code, 0);
    assert.match(stdout, /^ok +Read a pentest's hosts: 100 in scope.*\nok +Read a pentest's action log/m);
    world.sandbox.quirks.ignoresLogFilters = true;
    assert.match(
      (await world.command(["doctor"])).stdout,
      /^FAILED +Read a pentest's action log: The service ignored a filter/m,
    );
  });
});
