import assert from "node:assert/strict";
import fc from "fast-check";
import { coverageOf } from "../../cli/coverage/model";
import { type Span, toSet } from "../../provider/model/scope/addresses";

const span = fc
  .tuple(fc.bigInt(0n, 60n), fc.bigInt(0n, 20n))
  .map(([first, more]): Span => ({ first, last: first + more }));
const set = fc.array(span, { maxLength: 3 }).map(toSet);
const each = ({ first, last }: Span) =>
  Array.from({ length: Number(last - first) + 1 }, (_, at) => first + BigInt(at));
const has = (spans: readonly Span[], address: bigint) =>
  spans.some(({ first, last }) => first <= address && address <= last);

describe("coverage", () => {
  it("agrees with a reading of each address against each pentest and template", () => {
    const evidence = fc.array(fc.record({ at: fc.nat(9), addresses: set, pentest: fc.constant({}) }));
    const templates = fc.array(fc.record({ name: fc.uuid(), addresses: set }), { maxLength: 4 });
    const property = fc.property(
      fc.array(span),
      evidence,
      templates,
      fc.nat(10),
      (spans, evidence, templates, since) => {
        const networks = spans.map((range) => ({ ...range, label: "" }));
        const results = coverageOf(networks, [{ evidence, templates }], since);
        assert.deepEqual(
          results.map(({ network }) => network),
          networks,
        );
        for (const result of results) {
          const addresses = each(result.network);
          const last = addresses.map((address) =>
            Math.max(-1, ...evidence.filter((one) => has(one.addresses, address)).map(({ at }) => at)),
          );
          const untested = addresses.filter((_, at) => last[at] < since);
          const latest = Math.max(...last);
          assert.deepEqual(result.untested.flatMap(each), untested);
          assert.equal(result.evidence[0]?.at ?? -1, latest);
          assert.equal(result.addresses.stale, BigInt(last.filter((at) => at >= 0 && at < since).length));
          assert.equal(
            result.status,
            untested.length === 0 ? "tested" : latest >= since ? "partly" : latest >= 0 ? "stale" : "never",
          );
          assert.deepEqual(
            result.templates,
            templates
              .filter((one) => addresses.some((address) => has(one.addresses, address)))
              .map(({ name }) => name)
              .sort(),
          );
        }
      },
    );
    fc.assert(property, { seed: 14, numRuns: 400 });
  });
});
