import assert from "node:assert/strict";
import fc from "fast-check";
import { wireName } from "../../provider/api/wire/names";
import { count } from "../../provider/common/text";
import { FIELDS, isSet, keyOf } from "../../provider/model/form/fields";
import { INPUT_FIELDS, REMOTE_FIELDS, SENT_FIELDS } from "../../provider/model/form/fieldTable";
import { parseForm } from "../../provider/model/form/parse";
import { applyPatch, planPatch } from "../../provider/model/form/patch";
import { contradictions } from "../../provider/model/form/rules";
import { readOpInputs, tagOf } from "../../provider/resources/op/state";
import { packRemoteForm, unpackRemoteForm } from "../../provider/resources/template/packedForm";
import { schemaFor } from "../../sandbox/graphql/schema";
import { randomRuns } from "../support/random";
import { uuid } from "../support/simulator/declarations";

const RUNS = randomRuns(200, 20_000);

describe("the field table", () => {
  it("has every field of the service's input type", () => {
    const wires = Object.keys(Object(schemaFor("full", {}).getType("ScheduleOpFormInput")).getFields());
    assert.deepEqual(SENT_FIELDS.map(wireName).sort(), wires.sort());
  });
});

describe("a patch", () => {
  const scope = fc.subarray(["10.0.0.0/24", "10.0.1.0/24", "10.0.0.0/23", "2001:db8::/64"], { minLength: 1 });
  const form = fc
    .record(
      {
        opName: fc.constantFrom("a", "b"),
        opType: fc.constantFrom("Agent", "Phishing"),
        opParamMaxScope: scope,
        opParamMinScope: scope,
        opParamBlacklist: scope,
        osintDomains: fc.subarray(["a.example", "b.example"]),
        assetGroupUuid: fc.constantFrom(uuid(1), uuid(2)),
        inventoryOpScopeUuids: fc.subarray([uuid(3), uuid(4)]),
        startPaused: fc.boolean(),
        maximumRunTime: fc.constantFrom(0, 60),
        featureFlags: fc.dictionary(fc.constantFrom("x", "y", "constructor"), fc.boolean(), {
          noNullPrototype: true,
        }),
      },
      { requiredKeys: [] },
    )
    .map((raw) => parseForm(raw).form)
    .filter((candidate) => contradictions(candidate).length === 0);

  it("turns the old form into the declared one, and leaves the portal's values alone (random)", () => {
    fc.assert(
      fc.property(form, form, form, fc.boolean(), (portal, prior, desired, stale) => {
        const remote = applyPatch(portal, prior);
        const patch = planPatch({ desired, prior, remote, stale });
        // Applied as the service would: field by field, without displacing anything.
        const after = {
          ...remote,
          ...patch,
          featureFlags: { ...remote.featureFlags, ...patch.featureFlags },
        };
        assert.deepEqual(contradictions(parseForm(after).form), []);
        for (const name of REMOTE_FIELDS.filter((field) => field !== "featureFlags")) {
          const isDisplaced = INPUT_FIELDS.some(
            (other) =>
              FIELDS[name].group && FIELDS[other].group === FIELDS[name].group && isSet(desired, other),
          );
          const isCleared = isDisplaced || (name in prior && (!stale || isSet(prior, name)));
          const expected = name in desired ? desired[name] : isCleared ? undefined : remote[name];
          assert.equal(keyOf(name, after[name]), keyOf(name, expected), name);
        }
        const off = Object.keys(prior.featureFlags ?? {}).map((name) => [name, false]);
        assert.deepEqual(after.featureFlags, {
          ...remote.featureFlags,
          ...Object.fromEntries(off),
          ...desired.featureFlags,
        });
      }),
      RUNS,
    );
  });

  it("is empty when nothing has changed (random)", () => {
    fc.assert(
      fc.property(form, form, (remote, desired) =>
        assert.deepEqual(planPatch({ desired, prior: desired, remote }), {}),
      ),
      RUNS,
    );
  });
});

describe("what every later release must keep", () => {
  it("hashes a launch tag as the first release did", () => {
    const declaration = {
      organization: "organization",
      declaredAs: "urn:pulumi:dev::test::pulumi-nodejs:dynamic/pentest:Op::o",
      connection: {},
      template: uuid(1),
      triggers: ["v1.4.0", { b: 1, a: [true] }],
      opParamMaxScope: ["10.0.0.0/16", "2001:db8::/64"],
      osintDomains: ["a.example"],
      featureFlags: { zerologon: false, scan_rate: 1.5 },
      maximumRunTime: 240,
    };
    const tag = (inputs) => tagOf(readOpInputs({ connection: {}, ...inputs }));
    assert.deepEqual(tag(declaration), { declaration: "17c6ff6964", inputs: "7e41b19d" });
    assert.deepEqual(tag({ ...declaration, passwordsToSpray: ["hunter2"] }), tag(declaration));
  });

  it("reads back any form that it packs into state (random)", () => {
    const text = fc.string({ unit: "binary", minLength: 1 });
    const flag = fc.oneof(
      fc.boolean().map((value) => ({ type: "boolean", value })),
      fc.integer().map((value) => ({ type: "int", value })),
      fc.double({ noNaN: true, noDefaultInfinity: true, min: 0 }).map((value) => ({ type: "float", value })),
      fc.string({ unit: "binary" }).map((value) => ({ type: "string", value })),
    );
    fc.assert(
      fc.property(
        text,
        fc.uniqueArray(fc.tuple(text, flag, fc.constantFrom("none", "high")), { selector: ([name]) => name }),
        (opName, flags) => {
          const remote = {
            form: {
              opName,
              featureFlags: Object.fromEntries(flags.map(([name, { value }]) => [name, value])),
            },
            catalogue: Object.fromEntries(flags.map(([name, { type }, risk]) => [name, { type, risk }])),
          };
          assert.deepEqual(unpackRemoteForm(packRemoteForm(remote)), remote);
        },
      ),
      RUNS,
    );
  });
});

describe("a count", () => {
  it("groups thousands, and never the digits of a fraction", () => {
    assert.deepEqual(
      [1, 65_280, 2n ** 64n, 0.0005].map((amount) => count(amount, "x")),
      ["1 x", "65,280 xs", "18,446,744,073,709,551,616 xs", "0.0005 xs"],
    );
  });
});
