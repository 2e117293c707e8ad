import assert from "node:assert/strict";
import fc from "fast-check";
import { coverageOf } from "../../cli/coverage/model";
import { type Span, toSet } from "../../provider/model/scope/addresses";
import { randomRuns } from "../support/random";

const span = fc
  .tuple(fc.bigInt(0n, 60n), fc.bigInt(0n, 20n))
  .map(([first, more]): Span => ({ first, last: first + more }));
const set = fc.array(span, { maxLength: 3 }).map(toSet);
const each = ({ first, last }: Span) =>
  Array.from({ length: Number(last - first) + 1 }, (_, at) => first + BigInt(at));
const has = (spans: readonly Span[], address: bigint) =>
  spans.some(({ first, last }) => first <= address && address <= last);

describe("coverage", () => {
  it("agrees with a reading of each address against each pentest and template (random)", () => {
    const evidence = fc.array(fc.record({ at: fc.nat(9), addresses: set, pentest: fc.constant({}) }));
    const templates = fc.array(fc.record({ name: fc.uuid(), addresses: set }), { maxLength: 4 });
    const targets = fc.array(fc.record({ addresses: set }));
    const property = fc.property(
      targets,
      evidence,
      templates,
      fc.nat(10),
      (targets, evidence, templates, since) => {
        const judge = coverageOf(targets, [{ evidence, templates }], since);
        for (const target of targets) {
          const result = judge(target);
          const addresses = target.addresses.flatMap(each);
          const meets = (one) => addresses.some((address) => has(one.addresses, address));
          const last = addresses.map((address) =>
            Math.max(-1, ...evidence.filter((one) => has(one.addresses, address)).map(({ at }) => at)),
          );
          const untested = addresses.filter((_, at) => last[at] < since);
          const latest = Math.max(-1, ...last);
          const status =
            untested.length === 0 ? "tested" : latest >= since ? "partly" : latest >= 0 ? "stale" : "never";
          assert.deepEqual(result.untested.flatMap(each), untested);
          assert.equal(result.evidence[0]?.at ?? -1, latest);
          assert.equal(result.stale, BigInt(last.filter((at) => at >= 0 && at < since).length));
          assert.equal(result.status, addresses.length === 0 ? "excluded" : status);
          assert.equal(result.runs, evidence.filter((one) => one.at >= since && meets(one)).length);
          assert.deepEqual(
            result.templates,
            templates
              .filter(meets)
              .map(({ name }) => name)
              .sort(),
          );
        }
      },
    );
    fc.assert(property, randomRuns(100, 5000));
  });
});
