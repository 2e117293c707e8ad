import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratchFiles } from "../support/samples/releases";
import { hostsOf, Programme, weakness } from "./programme";

const SERVER = "10.0.0.5";
const OTHERS = hostsOf("10.0.1", 20);
const critical = weakness("RELAY", SERVER, "CRITICAL");
const CHECK = ["--check", "--fix-within", "critical=7"];
const day = (time?: string) => time?.slice(5, 10);

describe("a weakness in status", () => {
  const write = scratchFiles();
  /** Berlin has had the critical since 01-05, and its last run was on 01-26. */
  const overdue = (options = {}) => {
    const world = new Programme(options);
    const schedule = world.finding("berlin", [critical]);
    return { world: world.goTo("2026-01-27"), schedule };
  };

  it("keeps its age and its deadline while its host is off, and when the host is back", async () => {
    const world = new Programme();
    world.site("berlin", (op, week) => {
      const isOff = week >= 10 && week < 13;
      Object.assign(op, isOff ? { hosts: OTHERS } : { hosts: [SERVER, ...OTHERS], findings: [critical] });
    });
    const seen = async (date: string) => {
      const { code, weaknesses, gone } = await world.goTo(date).json(...CHECK, "--since", "2026-01-01");
      const [{ status, firstSeenAt, lastSeenAt, retested }] = weaknesses;
      return [code, status, day(firstSeenAt), day(lastSeenAt), retested, gone.length];
    };
    assert.deepEqual(await seen("2026-03-17"), [2, "known", "01-05", "03-09", false, 0]);
    assert.deepEqual(await seen("2026-03-31"), [2, "known", "01-05", "03-09", false, 0]);
    assert.match((await world.status()).stdout, /Not retested: its host was last reached on 2026-03-09/);
    assert.deepEqual(await seen("2026-04-07"), [2, "known", "01-05", "04-06", true, 0]);
  });

  for (const [what, change, schedule] of [
    ["emptied", ({ schedule }) => schedule.actions.clear(), "berlin"],
    ["deleted", ({ world }) => world.portal.deleteSchedule("berlin"), null],
  ] as const) {
    it(`stays overdue when its schedule is ${what}`, async () => {
      const setup = overdue();
      change(setup);
      setup.world.site("oslo", undefined, { op_param_max_scope: "10.9.0.0/24" });
      const { code, weaknesses } = await setup.world.json(...CHECK);
      assert.deepEqual([code, weaknesses.length, weaknesses[0].schedule], [2, 1, schedule]);
    });
  }

  it("keeps its age when its site is renamed", async () => {
    const { world } = overdue();
    world.portal.deleteSchedule("berlin");
    world.finding("berlin-hq", [critical]);
    const { weaknesses } = await world.goTo("2026-02-03").json(...CHECK);
    assert.deepEqual(
      weaknesses.map((each) => [each.schedule, day(each.firstSeenAt), each.overdue]),
      [["berlin-hq", "01-05", true]],
    );
  });

  it("is closed by a one-off retest of its host, for the rest of the period", async () => {
    const { world, schedule } = overdue();
    const retest = world.oneOff({ hosts: [SERVER] }, { op_param_max_scope: SERVER });
    schedule.onLaunch = undefined;
    for (const date of ["2026-01-28", "2026-03-31"]) {
      const { code, weaknesses, gone } = await world.goTo(date).json(...CHECK);
      assert.deepEqual(
        [code, weaknesses, gone.map(({ fixed, fixedAt, opId }) => [fixed, day(fixedAt), opId])],
        [0, [], [[true, "01-27", retest.id]]],
      );
    }
    assert.deepEqual((await world.goTo("2026-04-28").json()).gone, []);
  });

  for (const [what, results, form] of [
    ["an enumeration", {}, { op_type: "NetworkEnumeration" }],
    ["a targeted test", {}, { targeted_test_id: "t" }],
    ["a pentest that reached only that host of a whole network", { hosts: [SERVER] }, {}],
    ["a pentest that saw its host as out of scope", { hosts: OTHERS, hostsOutOfScope: [SERVER] }, {}],
    ["a pentest from another Runner", {}, { runner_name: "austin" }],
  ] as const) {
    it(`is not closed by ${what}`, async () => {
      const { world } = overdue();
      world.oneOff({ hosts: [SERVER, ...OTHERS], ...results } as object, form);
      const { code, gone } = await world.json(...CHECK);
      assert.deepEqual([code, gone], [2, []]);
    });
  }

  it("is not closed by a pentest that was stopped early, or whose hosts cannot be read", async () => {
    const onRequest = ({ operation, variables }) =>
      operation === "hosts_page" &&
      variables.input.op_id === retest.id &&
      world.sandbox.addFault({ operation, reply: "forbidden" });
    const { world } = overdue({ onRequest });
    const retest = world.oneOff({ hosts: [SERVER, ...OTHERS] });
    const unread = await world.json(...CHECK);
    assert.deepEqual([unread.code, unread.outcome, unread.gone], [1, "incomplete", []]);
    assert.match(unread.stderr, new RegExp(`The hosts of ${retest.id} were not read`));
    retest.state = "ended";
    assert.deepEqual((await world.json()).gone, []);
  });

  it("is opened by any pentest that is done, even one that is not good", async () => {
    const world = new Programme();
    world.oneOff({ findings: [critical] }, { targeted_test_id: "t" });
    const [{ schedule, status }] = (await world.json()).weaknesses;
    assert.deepEqual([schedule, status], [null, "new"]);
  });

  it("is not closed by a pentest that ran at the same time, and keeps its age if such a one finds it after a retest", async () => {
    const { world } = overdue({ runMs: 3 * 3_600_000 });
    const long = world.portal.addOp({ op_param_max_scope: "10.0.0.0/16" });
    Object.assign(long, { hosts: [SERVER, ...OTHERS], findings: [critical] }).startAgent();
    world.goTo("2026-01-27T13:00").oneOff({ hosts: [SERVER, ...OTHERS] });
    const after = await world.goTo("2026-01-28").json();
    assert.deepEqual(
      [after.weaknesses.map(({ firstSeenAt }) => day(firstSeenAt)), after.gone],
      [["01-05"], []],
    );
    long.findings = [];
    world.portal.ops.at(-1).findings = [critical];
    assert.deepEqual((await world.json()).gone, []);
  });

  it("is counted once, however many schedules find it, and is never fixed and open at once", async () => {
    const world = new Programme();
    const hosts = [SERVER, ...OTHERS];
    world.site("mondays", (op, week) => Object.assign(op, { hosts, findings: week === 2 ? [] : [critical] }));
    world.site("fridays", (op) => Object.assign(op, { hosts, findings: [critical] }), {}, "0 1 * * 5");
    const counts = async (date: string) => {
      const { weaknesses, gone } = await world.goTo(date).json();
      return [weaknesses.map(({ schedule }) => schedule), gone.length];
    };
    assert.deepEqual(await counts("2026-01-17"), [["fridays"], 0]);
    assert.equal((await world.json("--schedule", "mondays")).weaknesses.length, 1);
    assert.deepEqual(await counts("2026-01-20"), [[], 1]);
    assert.deepEqual(await counts("2026-01-24"), [["fridays"], 0]);
  });

  it("follows a laptop by its name, and is not closed by the laptop's successor", async () => {
    const world = new Programme();
    const weeks = [
      { hostNames: { "10.0.0.5": "anna" }, findings: [critical] },
      { hostNames: { "10.0.0.5": "ben" } },
      { hostNames: { "10.0.0.5": "ben", "10.0.0.6": "ANNA" }, findings: [{ ...critical, ip: "10.0.0.6" }] },
      { hostNames: { "10.0.0.7": "anna" } },
    ];
    world.site("s", (op, week) =>
      Object.assign(op, weeks[week], { hosts: [...Object.keys(weeks[week].hostNames), ...OTHERS] }),
    );
    const open = async (date: string) =>
      (await world.goTo(date).json()).weaknesses.map((each) => [
        each.ip,
        day(each.firstSeenAt),
        each.retested,
      ]);
    assert.deepEqual(await open("2026-01-13"), [["10.0.0.5", "01-05", false]]);
    assert.deepEqual(await open("2026-01-20"), [["10.0.0.6", "01-05", true]]);
    assert.deepEqual(await open("2026-01-27"), []);
  });

  it("goes by the address where a name is not unique, and is not closed by a namesake at another site", async () => {
    const closedBy = async (results: object, form = {}) => {
      const world = new Programme();
      world.oneOff({ hosts: [SERVER, ...OTHERS], hostNames: { [SERVER]: "dc01" }, findings: [critical] });
      world.goTo("2026-01-02").oneOff(results, form);
      return (await world.json()).gone.length;
    };
    const twins = { [SERVER]: "localhost", [OTHERS[0]]: "localhost" };
    assert.equal(await closedBy({ hosts: [SERVER, ...OTHERS], hostNames: twins }), 1);
    const chicago = { hosts: hostsOf("10.2.0", 9), hostNames: { "10.2.0.5": "dc01" } };
    assert.equal(await closedBy(chicago, { op_param_max_scope: "10.2.0.0/24" }), 0);
    assert.equal(await closedBy({ hosts: OTHERS, otherAddresses: { [OTHERS[0]]: [SERVER] } }), 1);
  });

  for (const withoutMembers of [[], ["Pentest.runner"]])
    it(`belongs to one Runner at a private address, and to all at a public one (${withoutMembers.length ? "by the pin" : "by the pentest"})`, async () => {
      const world = new Programme({ quirks: { withoutMembers } });
      const findings = [critical, weakness("WEB", "203.0.113.5")];
      const hosts = [SERVER, "203.0.113.5", ...OTHERS];
      const form = (runner_name: string) => ({
        runner_name,
        op_param_max_scope: "10.0.0.0/16,203.0.113.0/24",
      });
      world.site("berlin", (op) => Object.assign(op, { hosts, findings }), form("berlin"));
      world.site("austin", (op) => Object.assign(op, { hosts, findings }), form("austin"), "0 1 * * 2");
      assert.deepEqual(
        (await world.goTo("2026-01-07").json()).weaknesses.map(
          ({ vulnId, schedule }) => `${vulnId} ${schedule}`,
        ),
        ["RELAY berlin", "RELAY austin", "WEB austin"],
      );
    });

  it("is not closed by a pentest without a Runner, at a private address that two Runners share", async () => {
    const world = new Programme();
    for (const runner_name of ["berlin", "austin"]) world.oneOff({ findings: [critical] }, { runner_name });
    world.goTo("2026-01-02").oneOff({ hosts: [SERVER, ...OTHERS] });
    assert.equal((await world.json()).weaknesses.length, 2);
  });

  it("is the same one when it loses its ip, and keeps that address as its asset", async () => {
    const world = new Programme();
    world.finding("s", [critical], [{ ...critical, ip: null, asset: SERVER }]);
    const { weaknesses, gone } = await world.goTo("2026-01-13").json();
    assert.deepEqual([weaknesses.map(({ status }) => status), gone], [["known"], []]);
  });

  it("without a host is closed by its own schedule or a retest of its type, and not by another site", async () => {
    const site = weakness("XSS", null, "HIGH", { asset: "https://shop.example" });
    const closedBy = async (act: (world: Programme) => void) => {
      const world = new Programme();
      world.finding("s", [site], []);
      act(world.goTo("2026-01-06"));
      return (await world.json()).gone.map(({ fixed }) => fixed);
    };
    assert.deepEqual(await closedBy((world) => world.goTo("2026-01-13")), [true]);
    assert.deepEqual(await closedBy((world) => world.oneOff()), [true]);
    assert.deepEqual(await closedBy((world) => world.oneOff({}, { op_type: "Phishing" })), []);
    assert.deepEqual(await closedBy((world) => world.oneOff({}, { op_param_max_scope: "10.9.0.0/24" })), []);
  });

  it("is closed by a good pentest's scope where no hosts are listed, but is not called fixed", async () => {
    const { world } = overdue({ quirks: { withoutMembers: ["Query.hosts_page"] } });
    world.oneOff({}, { op_param_max_scope: "10.9.0.0/24" });
    assert.equal((await world.json()).weaknesses.length, 1);
    world.oneOff();
    const { weaknesses, gone, verdict } = await world.json();
    assert.deepEqual(
      [weaknesses, gone.map(({ fixed, fixedAt }) => [fixed, fixedAt])],
      [[], [[false, undefined]]],
    );
    assert.match(verdict, /lists no hosts, so each pentest's scope stands in/);
  });

  it("is counted in the trend at the severity that it had each week", async () => {
    const world = new Programme();
    world.finding("s", [{ ...critical, severity: "LOW" }], [critical], []);
    const { trend } = await world.goTo("2026-01-20").json();
    assert.deepEqual(
      trend.slice(-4).map(({ counts }) => `${counts.low}${counts.critical}`),
      ["00", "10", "01", "00"],
    );
  });

  describe("of one owner", () => {
    const inventory = (
      rows = "10.0.0.0/24,Identity\n10.2.0.0/24,IT Österreich\n10.3.0.0/24,-\n10.4.0.0/24,Idle",
    ) => [...["--inventory", write(`prefix,team\n${rows}`), "--column", "prefix", "--owner-column", "team"]];
    const threeSites = () => {
      const world = new Programme();
      for (const [name, prefix] of Object.entries({
        berlin: "10.0.0",
        vienna: "10.2.0",
        nowhere: "10.3.0",
      })) {
        const findings = [
          weakness(`OF-${name}`, `${prefix}.5`, "CRITICAL"),
          weakness(`FIXED-${name}`, `${prefix}.6`),
        ];
        const onLaunch = (op, week) => Object.assign(op, { findings: findings.slice(0, week ? 1 : 2) });
        world.site(name, onLaunch, { op_param_max_scope: `${prefix}.0/24` });
      }
      return world.goTo("2026-01-20");
    };

    it("comes with nothing of anyone else's, in a report that says that it is filtered", async () => {
      const world = threeSites();
      const others = [
        ...[
          "--accept",
          write([{ vulnId: "OF-vienna", owner: "vienna's board", reason: "T-1", expires: "2026-01-21" }]),
        ],
        ...["--rules", write({ config: { "pentest:guardrails": { neverScan: ["10.2.0.9"] } } })],
      ];
      for (const format of ["text", "markdown", "json", "csv", "html"]) {
        const { stdout, stderr } = await world.status(
          ...inventory(),
          ...others,
          "--owner",
          "identity",
          "--format",
          format,
        );
        assert.match(stdout, /OF-berlin/);
        assert.doesNotMatch(stdout + stderr, /vienna|nowhere|Österreich|10\.[23]\.0/);
        assert.match(
          format === "csv" ? stderr : stdout,
          /Filtered: only the weaknesses of \S*Identity|"filter"/,
        );
      }
    });

    it("is written to a file of that owner's, under the same name each week, from one read", async () => {
      const world = threeSites();
      const folder = path.join(path.dirname(write("")), "owners");
      const { code, stdout } = await world.status(
        ...inventory(),
        ...CHECK,
        "--per-owner",
        folder,
        "--format",
        "json",
      );
      assert.deepEqual([code, world.count("schedules"), world.count("weaknesses_page")], [2, 1, 9]);
      const read = (file: string) => JSON.parse(fs.readFileSync(path.join(folder, file), "utf8"));
      assert.deepEqual(
        fs
          .readdirSync(folder)
          .map(
            (file) =>
              `${file.replace(/-[\da-f]{6}\./, ".")} ${read(file).weaknesses.map(({ vulnId }) => vulnId)}`,
          ),
        ["identity.json OF-berlin", "idle.json ", "it-osterreich.json OF-vienna", "no-owner.json OF-nowhere"],
      );
      assert.match(stdout, /^3 weaknesses are overdue\.\n/);
      const before = fs.readdirSync(folder);
      await world.status(
        ...inventory("10.4.0.0/24,idle\n10.0.0.0/24,Identity"),
        "--per-owner",
        folder,
        "--format",
        "json",
      );
      assert.deepEqual(fs.readdirSync(folder), before);
    });

    it("is refused for an owner that the inventory lacks, before any request", async () => {
      const world = threeSites();
      assert.match(
        (await world.status(...inventory(), "--owner", "Identiy")).stderr,
        /--owner: .* Did you mean Identity\?/,
      );
      assert.match((await world.status(...inventory(), "--owner", "-")).stderr, /has no owner "-"/);
      assert.match((await world.status("--owner", "IT")).stderr, /--inventory: is missing/);
      assert.deepEqual(world.sandbox.requests, []);
    });

    it("is merged on the page only with those that have its fix and its deadline, and keeps its own link", async () => {
      const world = new Programme();
      const on = (host: number, fix = "Patch.") =>
        weakness("V", `10.0.0.${host}`, "HIGH", { fix, link: `https://portal.example/${host}` });
      world.finding("s", [on(10), on(9), on(3, "Reinstall.")], [on(10), on(9), on(3, "Reinstall."), on(4)]);
      const { stdout } = await world
        .goTo("2026-01-20")
        .status(...inventory(), "--fix-within", "high=30", "--format", "html");
      const rows = Array.from(
        stdout.matchAll(/due on 2026-(\S+)\..*?Fix: <bdi>(\w+)(.*)/g),
        ([, due, fix, rest]) =>
          [due, fix, ...Array.from(rest.matchAll(/portal\.example\/(\d+)/g), ([, host]) => host)].join(" "),
      );
      assert.deepEqual(rows, ["02-04 Reinstall 3", "02-11 Patch 4", "02-04 Patch 9 10"]);
      assert.match(stdout, / id="owner-identity-[\da-f]{6}"/);
    });
  });
});
