import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "csv-parse/sync";
import MarkdownIt from "markdown-it";
import { run } from "../../cli/program";
import { processRuntime } from "../../provider/api/runtime";
import { startProgramme } from "../../sandbox/programme";
import { scratchFolder } from "../support/engine/project";
import { ROOT, readSource } from "../support/tools";
import { hostsOf, MONDAYS, Programme, weakness } from "./programme";

describe("status", () => {
  let folder: string;
  before(() => {
    folder = scratchFolder();
  });
  after(() => fs.rmSync(folder, { recursive: true }));
  const file = (name: string, content: string | object) => {
    fs.writeFileSync(
      path.join(folder, name),
      typeof content === "string" ? content : JSON.stringify(content),
    );
    return path.join(folder, name);
  };
  const owners = (rows: string) => [
    ...["--inventory", file("owners.csv", `prefix,team\n${rows}`)],
    ...["--column", "prefix", "--owner-column", "team"],
  ];
  const rules = (guardrails: object) => [
    "--rules",
    file("Pulumi.prod.yaml", { config: { "pentest:guardrails": guardrails } }),
  ];
  const accept = (name: string, vulnId: string, expires: string) => [
    "--accept",
    file(name, [{ vulnId, owner: "risk board", reason: "T-1", expires }]),
  ];

  it("follows a quarter, in which each kind of schedule goes wrong, and a weakness appears, goes overdue and is fixed", async () => {
    const world = new Programme();
    const relay = weakness("RELAY", "10.0.1.5", "CRITICAL");
    world.finding("berlin", [], [], [relay], [relay], [relay], []);
    world.site("failing", (op, week) => Object.assign(op, { fails: week >= 10 }));
    world.site("stuck", (op, week) => week === 10 && op.leaveWaiting());
    world.site("thin", (op, week) => {
      const usual = { findings: [weakness("OLD", "10.0.2.5", "LOW")], hosts: hostsOf("10.0.2", 140) };
      Object.assign(op, week < 12 ? usual : { hosts: ["10.0.2.5"] });
    });
    const [missed, stopped] = [world.site("missed"), world.site("stopped")];
    const options = [
      "--check",
      "--fix-within",
      "critical=7",
      ...owners("10.0.0.0/16,IT\n10.0.1.0/24,Identity"),
    ];
    const on = (day: string) => world.goTo(day).json(...options);
    const relayIn = (list) =>
      list
        .filter(({ vulnId }) => vulnId === "RELAY")
        .map(({ schedule, owner, status, firstSeenAt, overdue, fixed }) => [
          ...[schedule, owner, status ?? `fixed: ${fixed}`],
          ...[firstSeenAt, overdue],
        ]);
    const first = "2026-01-19T04:00:00.000Z";

    let report = await on("2026-01-02");
    assert.deepEqual(
      [report.code, new Set(report.schedules.map(({ health }) => health))],
      [0, new Set(["pending"])],
    );
    assert.equal(report.schedules[0].nextRunAt, "2026-01-05T01:00:00.000Z");
    report = await on("2026-01-20");
    assert.deepEqual(
      [report.code, relayIn(report.weaknesses)],
      [0, [["berlin", "Identity", "new", first, false]]],
    );
    report = await on("2026-01-27");
    assert.deepEqual(
      [report.code, relayIn(report.weaknesses)],
      [2, [["berlin", "Identity", "known", first, true]]],
    );
    assert.equal(report.verdict, "1 weakness is overdue");
    report = await on("2026-02-10");
    assert.deepEqual([report.code, relayIn(report.weaknesses)], [0, []]);
    assert.deepEqual(relayIn(report.gone), [["berlin", "Identity", "fixed: true", first, false]]);

    stopped.enabled = false;
    report = await on("2026-03-24");
    assert.equal(report.schedules.find(({ name }) => name === "stopped").unhealthy, false);
    missed.actions.get("run-pentest").params.op_template_name = "deleted";
    report = await on("2026-04-01");
    assert.deepEqual(
      report.schedules.map(({ name, health, unhealthy, runs }) => [name, health, unhealthy, runs.length]),
      [
        ["stuck", "stuck", true, 11],
        ["missed", "missed", true, 12],
        ["failing", "failed", true, 13],
        ["thin", "thin", true, 13],
        ["stopped", "stopped", true, 6],
        ["berlin", "ok", false, 13],
      ],
    );
    assert.deepEqual(
      [...report.weaknesses, ...report.gone].map(({ vulnId }) => vulnId),
      ["OLD", "RELAY"],
    );

    const { code, stdout } = await world.status(...options);
    assert.equal(code, 2);
    for (const evidence of [
      /^5 of 6 schedules are unhealthy\.\n/,
      /has waited 16 days for its agent, so 2 later runs launched nothing\.\n +Next: .* pulumi-pentest stop [\da-f-]{36}\n/,
      /due at 2026-03-30 01:00\. The service says: \[404\] No template is called deleted\n +Next: /,
      /in the state error\. That makes 3 bad runs in a row\. The last good one was on 2026-03-09 01:00\.\n +Next: /,
      /reached 1 host, where 140 is usual.*\n +Next: /,
      /It is disabled, and last ran 51 days ago\..*\n +Next: /,
      /\n1 schedule is healthy: berlin\.\n\nIT \(1 open: 1 known\)/,
    ])
      assert.match(stdout, evidence);
    assert.equal((await world.status()).code, 0);
    assert.deepEqual(world.sandbox.mutations, []);
  });

  describe("health", () => {
    it("calls a run missed only after two hours", async () => {
      const world = new Programme();
      world.site("s", undefined, { runner_name: null });
      assert.equal((await world.goTo("2026-01-05T02:59").health()).health, "pending");
      assert.equal((await world.goTo("2026-01-05T03:01").health()).health, "missed");
      assert.match(
        (await world.goTo("2026-01-19T01:30").health()).reason,
        /01-12 01:00, nor for the 1 run before/,
      );
    });

    it("sees a missed run when the schedule never fired at all", async () => {
      const world = new Programme();
      const schedule = world.site("s");
      world.goTo("2026-01-06");
      schedule.enabled = false;
      world.goTo("2026-01-13");
      schedule.enabled = true;
      const { code, health } = await world.health();
      assert.deepEqual([code, health], [2, "missed"]);
    });

    it("calls a pentest stuck that outlasts its week, and the run missed that it kept from launching", async () => {
      const world = new Programme();
      const schedule = world.site("s", (op) => op.pause());
      assert.equal((await world.goTo("2026-01-12T00:59").health()).health, "ok");
      const { health, nextStep } = await world.goTo("2026-01-12T01:01").health();
      assert.deepEqual([health, /Nothing will resume it/.test(nextStep)], ["stuck", true]);
      world.goTo("2026-01-13");
      schedule.ops[0].finish();
      assert.match((await world.health()).reason, /^No pentest appeared.* was live until 2026-01-13 12:00/);
    });

    it("gives an agent 12 hours", async () => {
      const world = new Programme();
      const schedule = world.site("s", (op) => op.leaveWaiting());
      assert.equal((await world.goTo("2026-01-05T12:59").health()).health, "ok");
      assert.equal((await world.goTo("2026-01-05T13:01").health()).health, "stuck");
      schedule.ops[0].cancel();
      assert.match(
        (await world.goTo("2026-01-06").health()).reason,
        /never started, and ended in the state ended/,
      );
    });

    for (const idleness of ["stopped", "suspended"])
      it(`shows one that is ${idleness}: stuck while its pentest runs, and unhealthy after --max-idle days`, async () => {
        const world = new Programme();
        const schedule = world.site("s");
        schedule.setAction("pause-pentest", "0 0 1 1 *");
        world.goTo("2026-01-05T02:00");
        if (idleness === "stopped") schedule.enabled = false;
        else schedule.actions.delete("run-pentest");
        assert.match(
          (await world.health()).reason,
          new RegExp(`running although the schedule is ${idleness}`),
        );
        schedule.ops[0].pause();
        const { code, health, nextRunAt } = await world.goTo("2026-02-18").health();
        assert.deepEqual([code, health, nextRunAt], [0, idleness, null]);
        assert.match(
          (await world.status("--format", "markdown")).stdout,
          new RegExp(`^### ⚠️ 1 schedule is ${idleness}`),
        );
        assert.equal((await world.health("--max-idle", "30")).code, 2);
        assert.equal((await world.goTo("2026-02-19").health()).code, 2);
      });

    it("finds the runs of a portal's schedule by their name, and exits with 1 for one that it cannot link", async () => {
      const world = new Programme();
      world.site("a", undefined, { op_name: "Weekly" });
      assert.equal((await world.goTo("2026-01-06").health()).runs.length, 1);
      world.site("b", undefined, { op_name: "Weekly" });
      world.site("c", undefined, { op_name: null });
      const { code, schedules } = await world.json("--check");
      assert.deepEqual([code, schedules.map(({ health }) => health)], [1, Array(3).fill("unlinked")]);
      assert.equal((await world.status()).code, 0);
    });

    it("does not let a run that is under way hide the failure before it", async () => {
      const world = new Programme();
      world.site("s", (op) => Object.assign(op, { fails: true }));
      assert.equal((await world.goTo("2026-01-12T02:00").health()).health, "failed");
    });

    it("waits a day for results", async () => {
      const world = new Programme({ processingMs: Number.POSITIVE_INFINITY });
      world.site("s");
      assert.equal((await world.goTo("2026-01-05").health()).health, "ok");
      assert.equal((await world.goTo("2026-01-06").health()).health, "failed");
    });

    it("names a Runner that is unknown or silent, and then gives no tick", async () => {
      const world = new Programme();
      world.site("a", undefined, { runner_name: "sandbox-runer" });
      world.site("b", undefined, { runner_name: null, runner_uuid: world.portal.runners[0].uuid });
      world.portal.runners[0].lastHeartbeatAt = world.now;
      assert.equal((await world.goTo("2026-01-01T23:00").json()).schedules[1].runner, undefined);
      const { code, stdout } = await world.goTo("2026-01-04").status("--check", "--format", "markdown");
      assert.equal(code, 0);
      assert.match(
        stdout,
        /^### ⚠️.*no Runner `sandbox-runer`\. The nearest name is `sandbox-runner`.*silent for 3 days/s,
      );
    });

    it("leaves out a deleted schedule, which the service still lists", async () => {
      const world = new Programme();
      world.site("gone").actions.clear();
      const { code, schedules, outcome, notes } = await world.goTo("2026-04-01").json("--check");
      assert.deepEqual([code, schedules, outcome], [1, [], "unsure"]);
      assert.match(notes[0], /Left out as deleted.*"gone"/);
    });

    it("gives runs as list does, within the period, and last month's report again", async () => {
      const world = new Programme();
      world.site("s", (op, week) =>
        Object.assign(op, { fails: week === 2, findings: [weakness(`V${week}`, "10.0.0.1")] }),
      );
      const then = await world.goTo("2026-01-20T23:59:59.999").json("--since", "2026-01-12");
      const period = ["--since", "2026-01-12", "--until", "2026-01-20"];
      const again = await world.goTo("2026-02-20").json(...period);
      const { pentests } = JSON.parse((await world.command(["list", "--format", "json", ...period])).stdout);
      assert.deepEqual(again.schedules[0].runs, [
        { ...pentests[0], outcome: "failed" },
        { ...pentests[1], outcome: "good" },
      ]);
      assert.deepEqual([again.verdict, again.weaknesses], [then.verdict, then.weaknesses]);
    });
  });

  describe("weaknesses", () => {
    const [a, b] = [weakness("A", "10.0.0.1"), weakness("B", "10.0.0.2", "CRITICAL")];
    const firstSeen = ({ weaknesses }) =>
      Object.fromEntries(weaknesses.map(({ vulnId, firstSeenAt }) => [vulnId, firstSeenAt.slice(5, 10)]));

    it("are dated from the first of an unbroken row, which failed and thin runs do not break", async () => {
      const world = new Programme();
      const weeks = [[a, b], [a], [], [], [a, b], [a, b]];
      world.site("s", (op, week) =>
        Object.assign(op, { findings: weeks[week], fails: week === 2, hostsCount: week === 3 ? 9 : 140 }),
      );
      assert.deepEqual(firstSeen(await world.goTo("2026-02-10").json()), { A: "01-05", B: "02-02" });
    });

    it("each have an age of their own where several share a key", async () => {
      const world = new Programme();
      const [old, young] = ["old", "young"].map((asset) => ({ ...a, asset }));
      world.finding("s", [old], [old, young], [young]);
      const { weaknesses, gone } = await world.goTo("2026-01-20").json();
      assert.deepEqual(
        [...weaknesses, ...gone].map(({ asset, firstSeenAt }) => [asset, firstSeenAt.slice(5, 10)]),
        [
          ["young", "01-12"],
          ["old", "01-05"],
        ],
      );
    });

    it("are traced past --since as far as --fix-within needs, and no further", async () => {
      const world = new Programme();
      world.finding("s", [a]);
      world.goTo("2026-12-29");
      assert.deepEqual(firstSeen(await world.json("--since", "2026-12-20")), { A: "12-14" });
      const { code, weaknesses } = await world.json(
        "--since",
        "2026-12-20",
        "--fix-within",
        "high=200",
        "--check",
      );
      assert.deepEqual(
        [code, firstSeen({ weaknesses }), weaknesses[0].mayBeOlder],
        [2, { A: "06-08" }, true],
      );
    });

    it("are left out if they were not seen in the whole period", async () => {
      const world = new Programme();
      world.site("s", (op, week) => Object.assign(op, { findings: [a], fails: week > 0 }));
      assert.deepEqual(firstSeen(await world.goTo("2026-04-04").json()), { A: "01-05" });
      assert.deepEqual(firstSeen(await world.goTo("2026-04-06").json()), {});
    });

    it("are read from the period's runs, and the last one before it", async () => {
      const world = new Programme();
      world.finding("s", [a]);
      await world.goTo("2026-12-29").status();
      assert.deepEqual([world.count("pentests_page"), world.runsRead()], [1, 14]);
    });

    it("are overdue by their severity's days, or else the next milder one's, unless accepted", async () => {
      const world = new Programme();
      world.finding("s", [a, b, weakness("LOW", "10.0.0.3", "LOW"), weakness("ODD", "10.0.0.4", "DIRE")]);
      const overdue = async (...args: string[]) =>
        (await world.json("--fix-within", ...args)).weaknesses.flatMap((each) =>
          each.overdue ? each.vulnId : [],
        );
      world.goTo("2026-01-12T04:00");
      assert.deepEqual(await overdue("high=7"), []);
      world.goTo("2026-01-12T04:01");
      assert.deepEqual(await overdue("high=7"), ["ODD", "B", "A"]);
      assert.deepEqual(await overdue("Critical = 7, low=30"), ["ODD", "B"]);
      const files = [...accept("1.json", "A", "2026-01-12"), ...accept("2.json", "B", "2026-01-11")];
      assert.deepEqual(await overdue("high=7", ...files), ["ODD", "B"]);
    });

    it("go to the owner of the smallest network, with overdue and new ones first", async () => {
      const world = new Programme();
      const known = ["10.0.0.1", "10.0.1.1", "10.0.2.1", "10.0.3.1", "2001:db8::1", "192.168.0.1", null].map(
        (ip) => weakness("KNOWN", ip, "MEDIUM"),
      );
      world.finding("s", [...known, a], [...known, a, weakness("NEW", "10.0.0.9", "LOW")]);
      const inventory = owners(
        "10.0.1.0/24,Desks\n10.0.0.0/16,IT\n10.0.2.0/24,\n10.0.3.0/24,Y\n10.0.3.0/24,X\n2001:db8::/32,Six",
      );
      const { weaknesses } = await world.goTo("2026-01-13").json(...inventory, "--fix-within", "high=7");
      assert.deepEqual(
        weaknesses.map(({ vulnId, owner }) => `${vulnId} ${owner}`),
        [
          "A IT",
          "NEW IT",
          ...["IT", "Desks", "IT", "X, Y", null, "Six", null].map((owner) => `KNOWN ${owner}`),
        ],
      );
      assert.match(
        (await world.status(...inventory, "--fix-within", "high=7")).stdout,
        /\nIT \(4 open: 1 overdue, 1 new, 2 known\)\n +overdue high .*\n.*overdue by 32 hours\.\n +new low .*\n +known medium /,
      );
    });

    it("are listed once for all the sites, and a backlog of overdue ones hides no new one", async () => {
      const world = new Programme();
      const backlog = Array.from({ length: 8 }, (_, at) => weakness(`OLD-${at}`, "10.0.0.1"));
      world.finding("berlin", backlog, [...backlog, b]);
      world.finding("oslo", [], [{ ...b, ip: "10.0.9.2" }]);
      const { stdout } = await world.goTo("2026-01-13").status("--fix-within", "high=7");
      assert.equal(stdout.match(/overdue high/g).length, 5);
      assert.match(stdout, /new critical +Name of B \(B\), 2 times in berlin, oslo\n.*\n +And 3 more: /);
    });

    it("are never taken for fixed by a run that cannot be read whole", async () => {
      const world = new Programme();
      world.finding("s", [a], [a], []);
      world.goTo("2026-01-20");
      for (const [format, said] of Object.entries({
        text: /^This report is incomplete.*Not read.*Name of A/s,
        markdown: /^### ⚠️ This report is incomplete/,
        json: /"outcome": "incomplete".*"vulnId": "A".*"gone": \[\]/s,
        csv: /,incomplete,.*Name of A/s,
        html: /<title>[^<]*\(incomplete\).*class="alert"/s,
      })) {
        world.sandbox.addFault({ operation: "weaknesses_page", reply: "forbidden", skip: 2 });
        const { code, stdout, stderr } = await world.status("--format", format);
        assert.equal(code, 1);
        assert.match(stdout, said);
        assert.match(stderr, /^error: .*The weaknesses of \S+, a run of "s", were not read/);
      }
    });
  });

  describe("--rules", () => {
    const window = { from: "22:00", to: "05:00", timeZone: "Europe/Berlin" };
    const launch = (world: Programme, time: string, op_name: string, form = {}) =>
      world
        .goTo(time)
        .portal.addOp({ op_name, op_param_max_scope: "10.0.0.0/24", runner_name: "r", ...form });
    const named = ({ breaches }) => breaches.map(({ name, rule }) => `${name}: ${rule}`).reverse();
    const guardrails = {
      allowedScope: ["10.0.0.0/8"],
      neverScan: ["10.9.0.0/24"],
      allowedOpTypes: ["Agent"],
      windows: [window, { ...window, from: "09:00", to: "17:00", scope: ["10.2.0.0/16"] }],
      freezes: [{ from: "2026-02-01", to: "2026-02-02", timeZone: "UTC", scope: ["10.0.0.0/16"] }],
    };

    it("names each pentest of the period that the file forbids, whoever launched it", async () => {
      const world = new Programme();
      launch(world, "2026-01-02", "before the period");
      launch(world, "2026-01-10T21:00", "fine");
      launch(world, "2026-01-10T22:00", "outside", { op_param_max_scope: "10.0.0.0/24,192.168.0.0/24" });
      launch(world, "2026-01-10T22:00", "plant", { op_param_max_scope: "10.9.0.0/16" });
      launch(world, "2026-01-10T22:00", "spared", {
        op_param_max_scope: "10.9.0.0/16",
        op_param_blacklist: "10.9.0.0/24",
      });
      launch(world, "2026-01-10T22:00", "external", { op_type: "ExternalAttack", op_param_max_scope: null });
      launch(world, "2026-01-11T03:59", "late", { runner_name: null });
      world.goTo("2026-01-11T04:00").portal.ops.at(-1).startAgent();
      launch(world, "2026-01-11", "never launched", { runner_name: null });
      launch(world, "2026-01-11", "own window", { op_param_max_scope: "10.2.0.0/24" });
      launch(world, "2026-01-11", "unlimited", { op_param_max_scope: null });
      launch(world, "2026-02-02T23:00", "frozen");
      launch(world, "2026-02-02T23:00", "another site", { op_param_max_scope: "10.1.0.0/24" });
      const report = await world
        .goTo("2026-02-10")
        .json(...rules(guardrails), "--since", "2026-01-03", "--check");
      assert.deepEqual(named(report).sort(), [
        "external: allowedOpTypes",
        "frozen: freezes",
        "late: windows",
        "outside: allowedScope",
        "plant: neverScan",
        "unlimited: allowedScope",
        "unlimited: neverScan",
        "unlimited: windows",
      ]);
      assert.equal(report.outcome, "failed");
      assert.equal(report.breaches[0].opId, world.portal.ops.at(-2).id);
    });

    it("adds the project's rules to the stack's, and says what it leaves out", async () => {
      const world = new Programme();
      launch(world, "2026-01-11", "by day");
      const project = {
        runtime: "nodejs",
        config: { "pentest:guardrails": { value: { neverScan: ["10.0.0.1"] } } },
      };
      const stack = {
        environment: ["keys"],
        config: { "pentest:guardrails": { windows: [window], exempt: ["Op::x"] } },
      };
      const report = await world.json(
        "--rules",
        file("Pulumi.yaml", project),
        "--rules",
        file("stack.yaml", stack),
      );
      assert.deepEqual(named(report), ["by day: windows", "by day: neverScan"]);
      assert.match(report.notes.join(), /environment.*exemptions were not applied/);
    });

    it("judges a run that is launched paused at the resume that starts it", async () => {
      const world = new Programme();
      const schedule = world.site("s", undefined, { start_paused: true }, "0 22 3 * *");
      schedule.setAction("resume-pentest", "0 22 * * 1-5");
      const weekdays = rules({ windows: [{ ...window, days: "Mon-Fri" }] });
      assert.deepEqual(
        [named(await world.goTo("2026-01-10").json(...weekdays)), schedule.ops.length],
        [[], 1],
      );
    });

    it("judges what it can on a service with neither schedules nor scopes, and says what it could not", async () => {
      const world = new Programme({ dialect: "spec" });
      launch(world, "2026-01-11", "by day", { runner_uuid: "r" });
      const report = await world.json(...rules({ ...guardrails, windows: [window] }));
      assert.deepEqual([report.code, named(report)], [1, ["by day: windows"]]);
      assert.match(report.stderr, /no operation to list schedules.*does not show pentests' scopes/s);
    });

    it("refuses a file whose rules cannot all be seen, or that has none", async () => {
      for (const [given, cause] of [
        [{ neverScan: ["10.0.0.0/33"], windows: [window] }, /neverScan: "10.0.0.0\/33"/],
        [{ secure: "v1:abc" }, /is encrypted/],
        [{ maxRisk: "low" }, /has none of allowedScope/],
      ] as const) {
        const { code, stdout, stderr } = await new Programme().status(...rules(given));
        assert.deepEqual([code, stdout], [1, ""]);
        assert.match(stderr, cause);
      }
    });
  });

  it("reports every account, tells namesakes apart, and is incomplete if one cannot be read", async () => {
    const world = new Programme();
    const other = world.addRegion();
    world.site("s");
    other.portal.addSchedule("s").setAction("pause-pentest", MONDAYS);
    Object.assign(world.env, {
      OTHER: other.readOnlyKey,
      PENTEST_CONNECTIONS: `${world.sandbox.baseUrl}=PENTEST_API_KEY,${other.baseUrl}=OTHER`,
    });
    assert.match(
      (await world.status()).stdout,
      /suspended +s at http:\S+:2\/v1.*healthy.*: s at http:\S+:1\/v1/s,
    );
    other.addFault({ operation: "pentests_page", reply: "forbidden" });
    const { code, outcome, schedules, failures } = await world.json();
    assert.deepEqual(
      [code, outcome, schedules.length, failures[0].baseUrl],
      [1, "incomplete", 1, other.baseUrl],
    );
  });

  it("is incomplete if a cron line cannot be read", async () => {
    const world = new Programme({ quirks: { cronSpelling: "foreign" } });
    world.site("s", undefined, { runner_name: null });
    const { code, schedules, stderr } = await world.goTo("2026-01-06").json();
    assert.deepEqual([code, schedules[0].health], [1, "missed"]);
    assert.match(stderr, /The cron line of "s" gives no time/);
  });

  it("does without Runners and the times of writing, and says so", async () => {
    const withoutMembers = ["Query.agents", "Schedule.created_at", "Schedule.last_updated_at"];
    const world = new Programme({ quirks: { withoutMembers } });
    world.site("s", undefined, { runner_name: null });
    assert.equal((await world.health()).health, "pending");
    const { code, schedules, notes } = await world.goTo("2026-01-06").json("--check");
    assert.deepEqual([code, schedules[0].health], [2, "missed"]);
    assert.match(notes.join(), /No Runner was checked.*last written/);
  });

  it("picks schedules by name, and says nothing of acceptances that may be the others'", async () => {
    const world = new Programme();
    for (const name of ["berlin", "chicago", "oslo"]) world.finding(name, [weakness(name, "10.0.0.1")]);
    const picked = [
      "--schedule",
      "oslo",
      "--schedule",
      "berlin",
      ...accept("1.json", "chicago", "2027-01-01"),
    ];
    const { stdout } = await world.goTo("2026-01-06").status(...picked);
    assert.match(stdout, /2 schedules are healthy: berlin, oslo/);
    assert.doesNotMatch(stdout, /chicago/);
    assert.deepEqual(await world.status("--schedule", "berln"), {
      code: 1,
      stdout: "",
      stderr: 'error: --schedule: there is no schedule "berln". Did you mean berlin?\n',
    });
  });

  it("refuses bad options before any request", async () => {
    const world = new Programme();
    for (const [args, message] of [
      [["--fix-within", "7"], /--fix-within: "7" is not a severity with its days/],
      [["--fix-within", "hihg=7"], /"hihg=7" is not/],
      [["--fix-within", "high=7d"], /"high=7d" is not/],
      [["--fix-within", ""], /"" is not/],
      [["--fix-within", "high=7,high=30"], /high is given twice/],
      [["--since", "last week"], /--since: "last week" is not a date/],
      [["--since", "2027-01-01"], /--since: is in the future/],
      [["--since", "2025-06-01", "--until", "2025-05-01"], /--since: is after --until/],
      [["--owner-column", "team"], /--inventory: is missing/],
      [owners("10.0.0.0/8,IT").slice(0, 4), /--owner-column: is missing/],
      [[...owners("10.0.0.0/8,IT").slice(0, 5), "taem"], /"taem"/],
    ] as const) {
      const { code, stderr } = await world.status(...args);
      assert.equal(code, 1);
      assert.match(stderr, message);
    }
    assert.deepEqual(world.sandbox.requests, []);
  });

  it("shows progress on a terminal alone, and clears it", async () => {
    const world = new Programme();
    world.site("s");
    world.goTo("2026-01-13");
    const { stderr } = await world.command(["status"], { isTTY: true });
    assert.ok(stderr.endsWith("Read 2 of 2 pentests\r\u001b[K\r"), stderr);
    assert.equal((await world.status()).stderr, "");
  });

  it("keeps people's text as text in every format", async () => {
    const text = "=1+1 <img src=//x.test> [a](http://x.test) @all `|` \u001b[2J\n# \u202e";
    const world = new Programme();
    const found = weakness(text, "10.0.0.1", "HIGH", {
      name: text,
      fix: text,
      asset: text,
      link: "javascript:1",
    });
    world.site(text, (op, week) => Object.assign(op, { findings: [found], fails: week > 0 }), {
      runner_name: text,
    });
    const args = [
      ...owners(`10.0.0.0/8,"${text.replace("\u001b", "")}"`),
      ...rules({ neverScan: ["10.0.0.1"] }),
    ];
    const shown = async (format: string) => {
      const { stdout, stderr } = await world.goTo("2026-01-13").status(...args, "--format", format);
      assert.match(stdout, /1\+1/, stderr);
      for (const sign of ["\u001b", "\u202e", "\n# "]) assert.ok(!stdout.includes(sign), format);
      return stdout;
    };
    await shown("text");
    assert.equal(JSON.parse(await shown("json")).schedules[0].name, text);
    const markdown = new MarkdownIt({ html: true, linkify: true }).render(await shown("markdown"));
    assert.doesNotMatch(markdown.replace(/<code>.*?<\/code>/g, ""), /1\+1|x\.test|@all/);
    assert.doesNotMatch(await shown("html"), /<img|<script|<link|url\(|href="[^#]/);
    const [row] = parse<Record<string, string>>(await shown("csv"), { columns: true });
    for (const column of ["owner", "schedule", "name", "fix"]) assert.match(row[column], /^'=1\+1/);
  });

  it("draws each run and each week's open weaknesses in the HTML", async () => {
    const world = new Programme();
    const found = [1, 2, 3].map((host) => weakness("A", `10.0.0.${host}`));
    const schedule = world.site("s", (op, week) =>
      Object.assign(op, {
        findings: found.slice(0, [1, 3, 0, 0, 2][week]),
        fails: week === 2,
        hostsCount: week === 3 ? 1 : 9,
      }),
    );
    world.goTo("2026-02-03");
    schedule.actions.get("run-pentest").params.op_template_name = "deleted";
    const { stdout } = await world.goTo("2026-02-10").status("--format", "html", "--since", "2025-11-12");
    const all = (pattern: RegExp) => Array.from(stdout.matchAll(pattern), ([, first]) => first);
    assert.deepEqual(all(/class="mark (\w+)" title/g), ["good", "good", "failed", "thin", "good", "missed"]);
    assert.deepEqual(all(/<span><b>(\d+)<\/b><i/g).join(""), "0000000133322");
  });
});

describe("the sandbox's programme", () => {
  const sample = (name: string) => path.join(ROOT, "docs/samples", name);

  it("tells the guide's story", async () => {
    const now = () => Date.parse("2026-03-30T00:30Z");
    const sandbox = await startProgramme({ now });
    const command = async (...args: string[]) => {
      let printed = "";
      const stdout = { write: (text: string) => (printed += text) };
      const runtime = { ...processRuntime(assert.fail, sandbox.env), now };
      await run([...args, "--column", "prefix", "--format", "json"], {
        ...{ env: sandbox.env, runtime, stdin: undefined, stdout },
        stderr: { write: () => {} },
      });
      return JSON.parse(printed);
    };
    try {
      const report = await command(
        ...["status", "--inventory", sample("inventory.csv"), "--owner-column", "owner"],
        ...["--fix-within", "critical=7,high=30", "--rules", sample("rules.yaml")],
      );
      assert.ok(readSource("docs/status.md").includes(report.verdict), report.verdict);
      assert.deepEqual(
        report.schedules.slice(0, 6).map(({ name, health }) => `${name} ${health}`),
        ["osaka stuck", "nairobi missed", "lisbon failed", "toronto thin", "sydney stopped", "berlin ok"],
      );
      const { totals } = await command("coverage", sample("inventory.csv"), "--max-age", "14");
      assert.deepEqual([totals.never, totals.unreached, totals.stale, totals.partly], [1, 1, 2, 1]);
      const story = (list, vulnId: string) =>
        list
          .filter((each) => each.vulnId === vulnId)
          .map((each) => [each.schedule, each.retested, each.fixed]);
      assert.deepEqual(story(report.weaknesses, "SANDBOX-101"), [["berlin", false, undefined]]);
      assert.deepEqual(story(report.weaknesses, "SANDBOX-103"), [["dublin", true, undefined]]);
      assert.deepEqual(story(report.gone, "SANDBOX-102"), [["madrid", true, true]]);
      assert.deepEqual(
        report.breaches.map(({ rule, address }) => `${rule} ${address}`),
        ["neverScan 10.1.9.1", "windows 10.1.9.1"],
      );
    } finally {
      await sandbox.close();
    }
  });
});
