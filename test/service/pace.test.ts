import assert from "node:assert/strict";
import { createOp } from "../../provider/api/operations/ops";
import { countPentests, listPentests } from "../../provider/api/operations/pentests";
import { type Service, Services, whileRateLimited } from "../../provider/api/service";
import { isRateLimited } from "../../provider/api/transport/serviceError";
import { World } from "../support/simulator/world";

const FOREVER = Number.POSITIVE_INFINITY;
const many = <T>(length: number, call: (at: number) => Promise<T>) =>
  Array.from({ length }, (_, at) => call(at));

async function secondsFor(world: World, work: () => Promise<unknown>) {
  const start = world.now;
  await work();
  return (world.now - start) / 1000;
}

describe("under a steady rate limit", () => {
  const LIMITS = [
    { perSecond: 5 },
    { perSecond: 5, burst: 1 },
    { perSecond: 5, burst: 1, retryAfter: 1 },
    { perSecond: 50, burst: 5 },
    { perSecond: 0.2 },
  ];
  for (const rateLimit of LIMITS) {
    it(`100 calls all succeed, in at most twice the least time: ${JSON.stringify(rateLimit)}`, async () => {
      const world = new World({ quirks: { rateLimit } });
      const service = await world.service();
      const seconds = await secondsFor(world, () => Promise.all(many(100, () => countPentests(service, {}))));
      assert.ok(seconds <= (2 * 100) / rateLimit.perSecond, `${seconds} s`);
      assert.ok(world.sandbox.requests.length < 400, `${world.sandbox.requests.length} requests`);
    });
  }

  it("the pace recovers once the limit is lifted", async () => {
    const world = new World({ quirks: { rateLimit: { perSecond: 2 } } });
    const service = await world.service();
    const burst = (size: number) =>
      secondsFor(world, () => Promise.all(many(size, () => countPentests(service, {}))));
    await burst(30);
    world.sandbox.quirks.rateLimit = undefined;
    await burst(200);
    assert.equal(await burst(50), 0);
  });

  it("two keys of one service share the pace, and another service does not", async () => {
    const world = new World();
    const other = world.addRegion();
    const services = new Services(world.runtime());
    const { baseUrl, readOnlyKey } = world.sandbox;
    const [first, second, elsewhere] = await Promise.all(
      [{ baseUrl }, { baseUrl, apiKey: readOnlyKey }, other].map((each) =>
        services.open({ baseUrl: each.baseUrl, apiKey: each.apiKey }),
      ),
    );
    world.sandbox.addFault({ operation: "create_op", reply: "rate-limit", retryAfter: 7 });
    await assert.rejects(createOp(first, {}, []), isRateLimited);
    assert.equal(await secondsFor(world, () => countPentests(elsewhere, {})), 0);
    assert.equal(await secondsFor(world, () => countPentests(second, {})), 7);
  });
});

describe("a service that lets nothing through", () => {
  it("is waited for through a minute", async () => {
    const world = new World();
    const service = await world.service();
    const end = world.now + 60_000;
    world.sandbox.addFault({ reply: "rate-limit", times: FOREVER });
    world.onTime = () => world.now > end && world.sandbox.clearFaults();
    assert.deepEqual(await Promise.all(many(40, () => countPentests(service, {}))), Array(40).fill(0));
  });

  it("fails every waiting call after about two minutes, and is not flooded meanwhile", async () => {
    const world = new World();
    const service = await world.service();
    world.sandbox.addFault({ reply: "rate-limit", times: FOREVER });
    const seconds = await secondsFor(world, () =>
      Promise.all(many(100, () => assert.rejects(countPentests(service, {}), /limiting requests/))),
    );
    assert.ok(seconds > 120 && seconds < 150, `${seconds} s`);
    assert.ok(world.count("pentests_count") < 45);
  });
});

describe("a call that creates", () => {
  const lookAndSend = (service: Service, name: string) =>
    whileRateLimited(service, async () => {
      const [found] = await listPentests(service, { filters: [{ field: "name", values: [name] }] });
      return found ?? createOp(service, { op_name: name }, []);
    });

  it("is made exactly once for each of twenty, at 5 requests a second", async () => {
    const world = new World({ quirks: { rateLimit: { perSecond: 5 } } });
    const service = await world.service();
    await Promise.all(many(20, (at) => lookAndSend(service, `op ${at}`)));
    assert.ok(world.sandbox.mutations.some(({ rateLimited }) => rateLimited));
    assert.equal(new Set(world.portal.ops.map(({ name }) => name)).size, 20);
    assert.equal(world.portal.ops.length, 20);
  });

  for (const reply of ["reset", "html-502", "error-500", "forbidden"] as const) {
    it(`is not sent again after ${reply}`, async () => {
      const world = new World({ faults: [{ operation: "create_op", reply }] });
      await assert.rejects(lookAndSend(await world.service(), "op"), (error) => !isRateLimited(error));
      assert.equal(world.count("create_op"), 1);
    });
  }

  it("ends if it alone is always refused, although its looks get through", async () => {
    const world = new World({ faults: [{ operation: "create_op", reply: "rate-limit", times: FOREVER }] });
    await assert.rejects(lookAndSend(await world.service(), "op"), /Gave up after 60 attempts/);
    assert.deepEqual(world.portal.ops, []);
  });
});
