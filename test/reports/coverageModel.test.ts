import assert from "node:assert/strict";
import fc from "fast-check";
import { getCoverage } from "../../programme";
import { randomRuns } from "../support/random";
import { DAY, Programme } from "./programme";

const range = fc
  .tuple(fc.nat(40), fc.nat(15))
  .map(([first, more]) => Array.from({ length: more + 1 }, (_, at) => first + at));
const ip = (host: number) => `10.0.0.${host}`;
const pentest = fc.record({
  daysAgo: fc.nat(9),
  scope: fc.array(range, { minLength: 1, maxLength: 2 }).map((ranges) => [...new Set(ranges.flat())]),
  up: fc.uniqueArray(fc.nat(55), { maxLength: 30, size: "max" }),
});

describe("coverage", () => {
  it("agrees with a reading of each address against each pentest (random)", async () => {
    const property = fc.asyncProperty(
      fc.array(range, { minLength: 1, maxLength: 5 }),
      fc.array(pentest, { maxLength: 8 }),
      fc.nat(10),
      async (ranges, drawn, maxAgeDays) => {
        const world = new Programme();
        const pentests = drawn.map((each) => ({
          ...each,
          hosts: each.up.filter((host) => each.scope.includes(host)),
        }));
        for (const { daysAgo, scope, hosts } of pentests)
          world.oneOff({ hosts: hosts.map(ip) }, { op_param_max_scope: scope.map(ip).join() }).completedAt -=
            daysAgo * DAY;
        const networks = [...new Map(ranges.map((hosts) => [`${ip(hosts[0])}-${ip(hosts.at(-1))}`, hosts]))];
        const report = await getCoverage({
          runtime: world.runtime(),
          maxAgeDays,
          inventory: networks.map(([network]) => ({ network })),
        });
        for (const [at, [, addresses]] of networks.entries()) {
          const meets = (hosts: number[]) => hosts.some((host) => addresses.includes(host));
          const isRecent = ({ daysAgo }) => daysAgo <= maxAgeDays;
          const counted = pentests.filter(
            ({ hosts, scope }) => (hosts.length > 1 || scope.length === 1) && meets(hosts),
          );
          const covered = (some) =>
            addresses.filter((host) => some.some(({ scope }) => scope.includes(host))).length;
          const tested = covered(counted.filter(isRecent));
          const discounted = pentests.filter(
            (each) => isRecent(each) && meets(each.scope) && !counted.includes(each),
          );
          let status = discounted.length > 0 ? "unreached" : counted.length > 0 ? "stale" : "never";
          if (tested > 0) status = tested === addresses.length ? "tested" : "partly";
          const row = report.networks[at];
          assert.deepEqual(
            [row.status, row.addresses.tested, row.addresses.stale, row.runs, row.discounted.length],
            [
              status,
              String(tested),
              String(covered(counted) - tested),
              counted.filter(isRecent).length,
              discounted.length,
            ],
          );
          const youngest = Math.min(...counted.map(({ daysAgo }) => daysAgo));
          assert.equal(
            row.lastTestedAt,
            counted.length > 0 ? new Date(world.now - youngest * DAY).toISOString() : null,
          );
        }
      },
    );
    await fc.assert(property, randomRuns(60, 3000));
  });
});
