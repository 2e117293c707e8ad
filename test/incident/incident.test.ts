import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { pause } from "../../provider/pentests/control";
import type { Sandbox } from "../../sandbox";
import { CONTROL } from "../support/markdown";
import { World } from "../support/simulator/world";

const FOREVER = Number.POSITIVE_INFINITY;
const ALL = ["--all", "--yes"];
const running = ({ portal }: Sandbox, form = {}) => portal.addOp({ runner_uuid: "r", ...form });

describe("stop", () => {
  it("leaves none of 100 live at 5 requests a second, cancels all first, and confirms from one list", async () => {
    const world = new World({ quirks: { rateLimit: { perSecond: 5 } } });
    for (let at = 0; at < 100; at++) running(world.sandbox);
    const start = world.now;
    // The limit alone takes longer than this.
    const { code } = await world.command(["stop", ...ALL], { env: { PENTEST_STOP_TIMEOUT_SECONDS: "1" } });
    assert.deepEqual([code, world.portal.liveOps], [0, []]);
    assert.ok(world.now - start < 60_000);
    const served = world.sandbox.requests.filter((each) => !each.rateLimited).map((each) => each.operation);
    assert.deepEqual(served.slice(served.indexOf("cancel_op")), [
      ...Array(100).fill("cancel_op"),
      "pentests_page",
      "schedules",
      "session_user_account",
      "schedules",
    ]);
  });

  it("asks for no scopes, whose size could make the list fail", async () => {
    const world = new World();
    running(world.sandbox);
    await world.command(["stop", ...ALL]);
    assert.ok(world.sandbox.requests.every(({ query = "" }) => !query.includes("max_scope")));
  });

  for (const form of ["OP_ID", "--all"]) {
    const target = (id: string) => (form === "--all" ? ALL : [id]);

    it(`${form} keeps trying while a pentest is too young to cancel`, async () => {
      const world = new World({ preparingMs: 90_000, quirks: { refusesEarlyCancel: true } });
      const pentest = running(world.sandbox);
      const { code, stderr } = await world.command(["stop", ...target(pentest.id)]);
      assert.deepEqual([code, pentest.isLive], [0, false]);
      assert.ok(pentest.canceledAt - pentest.launchedAt <= 5000);
      assert.equal(stderr.match(/Still trying.*\(preparing\)/g).length, 1);
    });

    it(`${form} gives the service's reason if that lasts past the time-out`, async () => {
      const world = new World({ quirks: { refusesEarlyCancel: true } });
      const pentest = Object.assign(running(world.sandbox), { state: "scheduled" });
      const start = world.now;
      const { code, stderr } = await world.command(["stop", ...target(pentest.id)]);
      assert.deepEqual([code, world.now - start], [1, 300_000]);
      assert.match(
        stderr,
        /could not be stopped within 300 s, and is still scheduled.*cannot be canceled yet/,
      );
    });

    it(`${form} takes the state canceled for stopped`, async () => {
      const world = new World({ processingMs: 0, quirks: { cancelledState: "canceled" } });
      const pentest = running(world.sandbox);
      const { code } = await world.command(["stop", ...target(pentest.id)]);
      assert.deepEqual([code, pentest.state, world.sleeps], [0, "canceled", []]);
      assert.match((await world.command(["wait", pentest.id])).stderr, /was stopped early/);
    });

    it(`${form} says what to do about a paused pentest that the service will not cancel, and never resumes it`, async () => {
      const world = new World({ quirks: { refusesPausedCancel: true } });
      const pentest = running(world.sandbox);
      pentest.pause();
      const { code, stderr } = await world.command(["stop", ...target(pentest.id)]);
      assert.deepEqual([code, pentest.state, world.count("resume_op")], [1, "user_paused", 0]);
      assert.match(
        stderr,
        /It is not attacking: do not resume it in order to cancel it. Cancel it in the portal/,
      );
    });

    it(`${form} outlasts an outage of cancel_op`, async () => {
      const world = new World({ faults: [{ operation: "cancel_op", reply: "html-502", times: 15 }] });
      const pentest = running(world.sandbox);
      assert.deepEqual(
        [(await world.command(["stop", ...target(pentest.id)])).code, pentest.isLive],
        [0, false],
      );
    });
  }

  it("does not say that none is live if it could not look", async () => {
    const world = new World({
      faults: [{ operation: "pentests_page", reply: "html-502", skip: 1, times: FOREVER }],
    });
    running(world.sandbox);
    const { code, stdout, stderr } = await world.command(["stop", ...ALL]);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /was cancelled, but whether it has stopped could not be read/);
  });
});

describe("pause", () => {
  it("pauses one pentest, is safe to repeat, and resume undoes it", async () => {
    const world = new World();
    const [target, bystander] = [running(world.sandbox), running(world.sandbox)];
    assert.match((await world.command(["pause", target.id])).stdout, /has paused \(user_paused\)/);
    assert.match((await world.command(["pause", target.id])).stdout, /had already paused/);
    assert.deepEqual([target.state, bystander.state, world.count("pause_op")], ["user_paused", "running", 1]);
    await world.command(["resume", target.id]);
    assert.equal(target.state, "running");
  });

  it("pauses the rest, and exits with 1 by name for one that has not started", async () => {
    const world = new World();
    const waiting = world.portal.addOp({ op_name: "Branch office" });
    const others = [running(world.sandbox), running(world.sandbox, { start_paused: true })];
    const { code, stderr } = await world.command(["pause", ...ALL]);
    assert.deepEqual([code, ...others.map(({ state }) => state)], [1, "user_paused", "paused"]);
    assert.match(
      stderr,
      new RegExp(`${waiting.id} "Branch office" \\(installation_needed\\): .*Stop it instead`),
    );
    assert.deepEqual(
      world.sandbox.mutations.map(({ operation, variables }) => [operation, variables.op_id]),
      [["pause_op", others[0].id]],
    );
  });

  it("exits with 1 by name for one that the service has paused, as that may resume by itself", async () => {
    const world = new World();
    const { id } = Object.assign(running(world.sandbox), { state: "paused" });
    for (const target of [ALL, [id]]) {
      const { code, stderr } = await world.command(["pause", ...target]);
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`${id}, so it may resume by itself. Stop it instead`));
    }
  });

  it("pauses one that starts while it works", async () => {
    const world: World = new World({
      onRequest: ({ operation }) => operation === "pause_op" && world.portal.ops[0].startAgent(),
    });
    const pentests = [world.portal.addOp(), running(world.sandbox)];
    const { code } = await world.command(["pause", ...ALL]);
    assert.deepEqual([code, ...pentests.map(({ state }) => state)], [0, "user_paused", "user_paused"]);
  });

  it("counts a pause whose reply was lost", async () => {
    const world = new World({ faults: [{ operation: "pause_op", reply: "reset", takesEffect: true }] });
    const { id: opId } = running(world.sandbox);
    assert.equal((await pause(await world.service(), { opId, state: "running" })).state, "user_paused");
  });

  it("pauses nothing without --yes, or where the service cannot", async () => {
    const world = new World({ dialect: "spec" });
    const { id } = running(world.sandbox);
    assert.match(
      (await world.command(["pause", "--all"])).stderr,
      new RegExp(`Add --yes.*1 live\n  ${id}`, "s"),
    );
    const { code, stderr } = await world.command(["pause", id]);
    assert.match(stderr, /no operation to pause/);
    assert.deepEqual([code, world.sandbox.mutations], [1, []]);
  });
});

describe("list", () => {
  function account(options = {}) {
    const world = new World(options);
    world.portal.addOp({ op_name: "January" }).finish();
    world.now = Date.UTC(2026, 1, 1, 22, 30);
    const scopes = { op_param_max_scope: "10.0.0.0/24,10.0.1.0/24", op_param_blacklist: "10.0.0.9" };
    const live = running(world.sandbox, { op_name: "Office [iac:0123456789-01234567]", ...scopes });
    const list = (...args: string[]) => world.command(["list", ...args]);
    const json = async (...args: string[]) => JSON.parse((await list("--format", "json", ...args)).stdout);
    return { world, live, list, json };
  }

  it("shows the account, and each pentest's state, times, tag, name and scope, newest first", async () => {
    const { world, live, list } = account();
    const [headline, ...rows] = (await list()).stdout.trimEnd().split("\n");
    assert.equal(headline, `${world.sandbox.baseUrl} ("Sandbox Inc."): 2 pentests listed, 1 live`);
    assert.deepEqual(
      rows.slice(1).map((row) => row.split(/ {2,}/)),
      [
        [
          live.id,
          "running",
          "2026-02-01 22:30",
          "-",
          "yes",
          live.name,
          "10.0.0.0/24, 10.0.1.0/24; except 10.0.0.9",
        ],
        [world.portal.ops[0].id, "done", "2026-01-01 00:00", "2026-01-01 00:00", "no", "January", "none set"],
      ],
    );
    assert.match((await account({ dialect: "spec" }).list()).stdout, /January +not shown/);
  });

  it("gives JSON as getPentest does, with the URL and the tag", async () => {
    const { world, live, json } = account();
    const at = "2026-02-01T22:30:00Z";
    assert.deepEqual((await json("--live")).pentests, [
      {
        ...{
          opId: live.id,
          opType: "Agent",
          name: live.name,
          state: "running",
          scheduledAt: at,
          launchedAt: at,
        },
        ...{ maxScope: ["10.0.0.0/24", "10.0.1.0/24"], excludeScope: ["10.0.0.9"] },
        ...{ baseUrl: world.sandbox.baseUrl, companyName: "Sandbox Inc.", tagged: true },
      },
    ]);
  });

  it("takes --since in UTC, the moment itself included, and refuses what could be misread", async () => {
    const { list, json } = account();
    const COUNTS = {
      "2026-01-01": 2,
      "2026-02-01 22:30": 1,
      "2026-02-01T22:31": 0,
      "2026-02-01T23:30+01:00": 1,
    };
    for (const [since, expected] of Object.entries(COUNTS)) {
      assert.equal((await json("--since", since)).pentests.length, expected, since);
      assert.equal((await json("--since", since, "--live")).pentests.length, Math.min(expected, 1), since);
    }
    for (const since of ["01/02/2026", "2026-02-30", "2026", "10:00", ""])
      assert.match((await list("--since", since)).stderr, /^error: --since: .* is not a date/);
  });

  it("keeps a name as text, in a terminal and in a spreadsheet", async () => {
    const { world, list } = account();
    for (const name of ["=1+1", " @SUM(A1)", 'a,"b";=c', "x\u001b[2J\ny"])
      running(world.sandbox, { op_name: name });
    for (const format of ["text", "json", "csv"])
      assert.doesNotMatch((await list("--format", format)).stdout, CONTROL);
    const rows = parse((await list("--format", "csv")).stdout, { columns: true });
    assert.deepEqual(
      rows.slice(0, 4).map(({ name }) => name),
      ["x\\u001b[2J\\u000ay", 'a,"b";=c', "'@SUM(A1)", "'=1+1"],
    );
    assert.equal(Object(rows[4]).maxScope, "10.0.0.0/24 10.0.1.0/24");
  });

  it("prints no list when the service cannot be read", async () => {
    const { list } = account({ faults: [{ operation: "pentests_page", reply: "forbidden" }] });
    const { code, stdout } = await list("--format", "json");
    assert.deepEqual([code, stdout], [1, ""]);
  });
});
