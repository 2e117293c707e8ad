import assert from "node:assert/strict";
import { uuid } from "../support/simulator/declarations";
import { World } from "../support/simulator/world";

/** Two regions with a running pentest each. `sent` has the origin and body of every request. */
function regions() {
  const world = new World();
  const [us, eu] = [world.sandbox, world.addRegion()];
  const pairs = [`${us.baseUrl}=US_KEY`, `${eu.baseUrl}=EU_KEY`];
  world.env = {
    US_KEY: us.apiKey,
    EU_KEY: eu.portal.addKey("User", "EU GmbH"),
    PENTEST_CONNECTIONS: pairs.join(", "),
  };
  eu.portal.addTemplate("Default", {}, "EU GmbH");
  const inUs = us.portal.addOp({ runner_uuid: "r" });
  world.now += 1000;
  const inEu = eu.portal.addOp({ runner_uuid: "r" }, "EU GmbH");
  const sent: [string, string][] = [];
  const runtime = world.runtime();
  const silent = new Set<string>();
  world.runtime = () => ({
    ...runtime,
    fetch: (url, init) => {
      sent.push([url, JSON.stringify([init.body, [...new Headers(init.headers)]])]);
      if (![...silent].some((baseUrl) => url.startsWith(baseUrl))) return runtime.fetch(url, init);
      return new Promise((_, fail) => init.signal.addEventListener("abort", () => fail(init.signal.reason)));
    },
  });
  return { world, us, eu, inUs, inEu, pairs, sent, silent };
}

describe("with several connections", () => {
  it("stop --all stops in each, names each account, and sends a key or token only to its own URL", async () => {
    const { world, us, eu, inUs, inEu, sent } = regions();
    const { code, stdout } = await world.command(["stop", "--all", "--yes"]);
    assert.deepEqual([code, inUs.isLive, inEu.isLive], [0, false, false]);
    assert.ok(stdout.includes(`${us.baseUrl} ("Sandbox Inc."): Stopped 1 pentest.`));
    assert.ok(stdout.includes(`${eu.baseUrl} ("EU GmbH"): Stopped 1 pentest.`));
    for (const [region, key] of [
      [us, world.env.US_KEY],
      [eu, world.env.EU_KEY],
    ] as const) {
      const carrying = sent.filter(([, text]) =>
        [key, ...region.tokens].some((secret) => text.includes(secret)),
      );
      assert.ok(carrying.length > 2 && carrying.every(([url]) => url.startsWith(region.baseUrl)));
    }
  });

  it("list merges them, newest first", async () => {
    const { world, us, eu, inUs, inEu } = regions();
    const { pentests } = JSON.parse((await world.command(["list", "--format", "json"])).stdout);
    assert.deepEqual(
      pentests.map(({ opId, baseUrl, companyName }) => [opId, baseUrl, companyName]),
      [
        [inEu.id, eu.baseUrl, "EU GmbH"],
        [inUs.id, us.baseUrl, "Sandbox Inc."],
      ],
    );
  });

  const FAILURES = {
    "is down": ({ us }) => us.addFault({ reply: "html-502", times: Number.POSITIVE_INFINITY }),
    "refuses its key": ({ us }) => us.portal.keys.clear(),
    "has no key set": ({ world }) =>
      Object.assign(world.env, { US_KEY: "", PENTEST_API_KEY: world.env.US_KEY }),
  };
  for (const [what, spoil] of Object.entries(FAILURES)) {
    it(`one that ${what} does not stop the other, and exits with 1`, async () => {
      const setup = regions();
      const { world, us, eu, inUs, inEu } = setup;
      spoil(setup);
      for (const args of [
        ["list"],
        ["doctor"],
        ["flags"],
        ["pause", "--all", "--yes"],
        ["stop", "--all", "--yes"],
      ]) {
        const { code, stdout, stderr } = await world.command(args);
        assert.equal(code, 1);
        assert.ok(stdout.includes(eu.baseUrl) && !stdout.includes(us.baseUrl), stdout);
        assert.ok(stderr.includes(`error: ${us.baseUrl}: `), stderr);
      }
      assert.deepEqual([inUs.state, inEu.isLive], ["running", false]);
      const { failures } = JSON.parse((await world.command(["list", "--format", "json"])).stdout);
      assert.equal(failures[0].baseUrl, us.baseUrl);
    });
  }

  it("a command finds an id in any, and does not wait for one that is silent", async () => {
    const { world, us, inEu, silent } = regions();
    silent.add(us.baseUrl);
    const states = [];
    for (const command of ["pause", "resume", "stop"]) {
      const { code, stdout } = await world.command([command, inEu.id]);
      assert.match(stdout, /"EU GmbH"/);
      states.push([code, inEu.state]);
    }
    assert.deepEqual(states, [
      [0, "user_paused"],
      [0, "running"],
      [0, "processing"],
    ]);
    inEu.finish();
    assert.equal((await world.command(["wait", inEu.id, "--fail-on", "high"])).code, 2);
  });

  it("an id that none has is an error, which tells those that lack it from those that failed", async () => {
    const { world, us, eu } = regions();
    us.portal.keys.clear();
    const { code, stderr } = await world.command(["stop", uuid(1)]);
    assert.equal(code, 1);
    assert.ok(stderr.includes(`${eu.baseUrl} ("EU GmbH") has none.\n  ${us.baseUrl} could not be asked.`));
  });

  it("export asks for one to be chosen", async () => {
    const { world, pairs } = regions();
    assert.match((await world.command(["export"])).stderr, /works on one account.*--connection/);
    assert.equal((await world.command(["export", "--connection", pairs[0]])).code, 0);
  });
});

describe("naming connections", () => {
  it("--connection takes the place of both variables, and a repeated pair counts once", async () => {
    const { world, us, eu, pairs } = regions();
    const args = ["list", "--connection", pairs[1], "--connection", pairs[1].replace("=", "/=")];
    const { code } = await world.command(args, { env: us.env });
    assert.deepEqual([code, us.requests, eu.tokens.length], [0, [], 1]);
  });

  it("--base-url wins over PENTEST_CONNECTIONS, however that is spelt", async () => {
    const { world, us, eu } = regions();
    for (const env of [{}, { PENTEST_CONNECTIONS: "nonsense", PENTEST_API_KEY: us.apiKey }])
      assert.equal((await world.command(["list", "--base-url", us.baseUrl], { env })).code, 0);
    assert.deepEqual(eu.requests, []);
  });

  it("--base-url never gets a key that PENTEST_CONNECTIONS gives to another URL", async () => {
    const { world, us, eu } = regions();
    const env = { PENTEST_CONNECTIONS: `${us.baseUrl}=PENTEST_API_KEY`, PENTEST_API_KEY: us.apiKey };
    const { code, stderr } = await world.command(["list", "--base-url", eu.baseUrl], { env });
    assert.match(stderr, /so it is not sent to/);
    assert.deepEqual([code, eu.requests], [1, []]);
  });

  it("a bad pair is refused with the cause, and a key in it is never shown", async () => {
    const { world, us, sent } = regions();
    const CAUSES = {
      [us.baseUrl]: /in pair 1, the = is missing/,
      [`${us.baseUrl}=`]: /the part after the = is not a variable's name/,
      [`${us.baseUrl}=marked-key==`]: /the part after the = is not a variable's name/,
      [`${us.baseUrl}=marked0key`]: /The variable that follows the = is not set/,
      [`marked=${us.baseUrl}`]: /the part before the = is not a URL/,
    };
    for (const [pair, cause] of Object.entries(CAUSES)) {
      const { code, stderr } = await world.command(["list", "--connection", pair]);
      assert.match(stderr, cause);
      assert.deepEqual([code, stderr.includes("marked")], [1, false]);
    }
    assert.deepEqual(sent, []);
  });
});
