import assert from "node:assert/strict";
import { getCatalogue } from "../../provider/api/operations/catalogue";
import { countPentests, listPentests } from "../../provider/api/operations/pentests";
import { updateTemplate } from "../../provider/api/operations/templates";
import { redact } from "../../provider/api/transport/redact";
import { op, SCOPE, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";
import { World } from "../support/simulator/world";

const FOREVER = Number.POSITIVE_INFINITY;

describe("signing in", () => {
  for (const expiry of ["expired", "unauthorized", "access-denied", "graphql"] as const) {
    for (const expiryStatus of [200, 401, 403]) {
      it(`happens once more when a token expires with ten calls in flight (${expiry}, HTTP ${expiryStatus})`, async () => {
        const world = new World({ quirks: { expiry, expiryStatus } });
        const service = await world.service();
        world.sandbox.expireTokens();
        assert.deepEqual(
          await Promise.all(Array.from({ length: 10 }, () => countPentests(service, {}))),
          Array(10).fill(0),
        );
        assert.equal(world.count("auth"), 2);
      });
    }
  }

  it("is renewed before the hour ends", async () => {
    const world = new World();
    const service = await world.service();
    world.now += 56 * 60_000;
    await countPentests(service, {});
    assert.deepEqual([world.count("auth"), world.count("pentests_count")], [2, 1]);
  });

  it("stops at once for a revoked key, and mentions the region", async () => {
    const world = new World();
    const service = await world.service();
    world.portal.keys.clear();
    for (let call = 0; call < 3; call++)
      await assert.rejects(countPentests(service, {}), /wrong, revoked, or belongs to another region/);
    assert.deepEqual([world.count("auth"), world.sleeps], [2, []]);
  });

  it("launches once when the token expires just before create_op", async () => {
    const sim: Simulator = new Simulator({
      onRequest: ({ operation }) =>
        operation === "create_op" && sim.count("auth") === 1 && sim.sandbox.expireTokens(),
    });
    await sim.up([op(SCOPE)]);
    assert.equal(sim.portal.ops.length, 1);
  });
});

describe("retrying", () => {
  const operation = "pentests_count";

  it("waits as Retry-After says, and still backs off when it says 0", async () => {
    const world = new World({
      faults: [2, 0].map((retryAfter) => ({ operation, reply: "rate-limit", retryAfter })),
    });
    assert.equal(await countPentests(await world.service(), {}), 0);
    assert.equal(world.sleeps[0], 2000);
    assert.ok(world.sleeps[1] >= 500 && world.sleeps[1] <= 1000);
  });

  it("backs off from an HTML 502, and gives up after six attempts", async () => {
    const world = new World({ faults: [{ operation, reply: "html-502", times: FOREVER }] });
    await assert.rejects(
      countPentests(await world.service(), {}),
      /^ServiceError: pentests_count failed: [^<]*HTTP 502[^<]*Gave up after 6 attempts/,
    );
    assert.deepEqual(
      world.sleeps,
      world.sleeps.toSorted((a, b) => a - b),
    );
    assert.equal(world.count(operation), 6);
  });

  it("does not wait past its budget", async () => {
    const world = new World({ faults: [{ operation, reply: "rate-limit", retryAfter: 3600 }] });
    await assert.rejects(countPentests(await world.service(), {}), /asked to wait 3600 s/);
    assert.deepEqual(world.sleeps, []);
  });

  it("repeats a template update whose reply was lost", async () => {
    const sim = new Simulator({
      faults: [{ operation: "update_op_template", reply: "reset", takesEffect: true }],
    });
    await sim.up([template(SCOPE)]);
    assert.deepEqual((await sim.up([template({ ...SCOPE, opName: "a" })])).forms, [
      { op_name: "a" },
      { op_name: "a" },
    ]);
  });

  const FINAL = {
    forbidden: /\[403\]/,
    redirect: /redirect \(HTTP 307\), which is never followed/,
    garbled: /unexpected shape/,
    huge: /over the limit of 64 MiB/,
  } as const;
  for (const [reply, message] of Object.entries(FINAL)) {
    it(`does not repeat after ${reply}`, async () => {
      const world = new World({ faults: [{ operation, reply: reply as never }] });
      await assert.rejects(countPentests(await world.service(), {}), message);
      assert.equal(world.count(operation), 1);
    });
  }
});

describe("paging", () => {
  it("reads every page, and fails as a whole if one fails", async () => {
    const world = new World();
    for (let count = 0; count < 200; count++) world.portal.addOp();
    const service = await world.service();
    assert.equal((await listPentests(service, {})).length, 200);
    world.sandbox.addFault({ operation: "pentests_page", reply: "forbidden", skip: 1 });
    await assert.rejects(listPentests(service, {}), /\[403\]/);
  });

  it("keeps everything in state when a refresh meets an error on page 2", async () => {
    const sim = new Simulator();
    await sim.up([op(SCOPE)]);
    // A service that ignores the filter on op_id lists them all.
    const runtime = sim.runtime();
    sim.runtime = () => ({
      ...runtime,
      fetch: (url, init) =>
        runtime.fetch(url, {
          ...init,
          body: String(init.body)
            .replace("filter_by_inputs", "sort_inputs")
            .replace(/"sort_inputs":\[.*?\]\}\]/, '"sort_inputs":[]'),
        }),
    });
    for (let count = 0; count < 150; count++) sim.portal.addOp();
    sim.sandbox.addFault({ operation: "pentest", reply: "forbidden" });
    sim.sandbox.addFault({ operation: "pentests_page", reply: "forbidden", skip: 1 });
    assert.match((await sim.refresh()).error, /pentests_page failed/);
    assert.deepEqual((await sim.up([op(SCOPE)])).sent, []);
  });
});

describe("asking what the service offers", () => {
  it("happens once, and finds the product's name for Agent", async () => {
    const world = new World({ dialect: "product" });
    const service = await world.service();
    await Promise.all([getCatalogue(service), getCatalogue(service)]);
    assert.deepEqual([service.dialect.agentType, service.dialect.scriptField], ["Scout", "scout_script_url"]);
    assert.deepEqual([world.count("graphql_def"), world.count("op_templates")], [1, 1]);
  });

  it("is an error if graphql_def cannot be reached", async () => {
    await assert.rejects(
      new World({ faults: [{ operation: "graphql_def", reply: "html-502", times: FOREVER }] }).service(),
      /graphql_def failed/,
    );
  });

  it("warns and assumes the specification if graphql_def refuses", async () => {
    const world = new World({ quirks: { refusesDefs: true } });
    assert.equal((await world.service()).dialect.can("cancel"), false);
    assert.match(world.warnings.join(), /would not describe itself/);
  });

  it("keeps the other answers when one type is refused", async () => {
    assert.equal(
      (await new World({ quirks: { refusesDefs: ["Weakness"] } }).service()).dialect.can("cancel"),
      true,
    );
  });

  it("selects only the fields that the service has", async () => {
    const sim = new Simulator({ quirks: { withoutFields: ["enable_tripwires"], extraFields: ["novelty"] } });
    await sim.up([template(SCOPE)]);
    assert.ok(sim.sandbox.requests.every(({ query = "" }) => !/enable_tripwires|novelty/.test(query)));
  });
});

describe("an error from the service", () => {
  const password = 'Tr0ub"4dor\\&é';

  it("holds no password when it echoes the request", async () => {
    const world = new World({ faults: [{ operation: "update_op_template", reply: "echo" }] });
    const update = updateTemplate(await world.service(), "id", { passwords_to_spray: [password] }, [
      password,
    ]);
    await assert.rejects(update, ({ message, stack, cause }) => {
      assert.match(
        message,
        /its reason is withheld, as it may quote a secret \(it mentions passwordsToSpray\)/,
      );
      return !/Tr0ub|4dor/.test(stack) && cause === undefined;
    });
  });

  it("is withheld however the password is escaped or cut", () => {
    const hex = Array.from(password, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`).join(
      "",
    );
    const echoes = [
      password,
      password.toUpperCase(),
      password.slice(0, 5),
      encodeURIComponent(password),
      hex,
      Buffer.from(`x ${password} y`).toString("base64"),
    ];
    for (const echo of echoes)
      assert.match(redact(`Bad value ${echo}`, [], [password]), /^its reason is withheld/);
  });

  it("is shown otherwise, without keys, tokens, links or terminal escapes", () => {
    assert.equal(
      redact("No key-1 eyJhbGci.x.y at https://s.example/x \u001b[2J", ["key-1"], []),
      "No [secret] [secret] at [link] \\u001b[2J",
    );
  });
});
