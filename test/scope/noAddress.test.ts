import assert from "node:assert/strict";
import { parseGuardrails } from "../../provider/model/guardrails";
import { scope } from "../../sdk";
import { op, SCOPE, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

const TEXTS = ["", "\ufeff", " \r\n", "# none yet\r\n", "; none\n", ",,\n", "\u001a"];
const NETWORK = "10.0.0.0/24";

describe("text with no address", () => {
  it("is an error in every scope function, on either side", () => {
    for (const text of [...TEXTS, [""], ["# none", ""]]) {
      for (const name of ["parse", "size"]) assert.throws(() => scope[name](text), /has no address/);
      for (const name of ["subtract", "intersect", "contains"]) {
        assert.throws(() => scope[name](NETWORK, text), /second argument: has no address.*allowEmpty/);
        assert.throws(() => scope[name](text, NETWORK), /first argument: has no address/);
      }
    }
  });

  it("is an error as a table, with or without its header", () => {
    for (const text of [...TEXTS, "prefix,site", "Title\n\nprefix;site\r\n;\r\n# none\r\n"])
      for (const read of [scope.fromCsv, scope.rowsFromCsv]) {
        assert.throws(() => read(text, "prefix"), /has no address.*allowEmpty: true/, text);
        assert.deepEqual(read(text, "prefix", { allowEmpty: true }), []);
      }
  });

  it("is an error as one of several files, and not as one of a file's lines", () => {
    for (const text of TEXTS)
      assert.throws(() => scope.parse([`${NETWORK}\n`, text]), /item 2 has no address/);
    assert.deepEqual(scope.parse(`# ours\r\n${NETWORK}\r\n`.split("\n")), [NETWORK]);
  });

  it("is no error under allowEmpty, which excuses no other fault", () => {
    for (const text of TEXTS) assert.deepEqual(scope.parse(text, { allowEmpty: true }), []);
    assert.throws(() => scope.parse("10.0.0", { allowEmpty: true }), /is not an address/);
    assert.throws(() => scope.fromCsv("network\n", "prefix", { allowEmpty: true }), /is not the heading/);
  });

  it("is not what a written [] is", () => {
    assert.deepEqual(scope.parse([]), []);
    assert.deepEqual(scope.subtract(NETWORK, []), [NETWORK]);
    assert.deepEqual(parseGuardrails('{"neverScan":[]}').problems, []);
  });

  it("is refused as neverScan", () => {
    for (const neverScan of TEXTS)
      assert.match(parseGuardrails(JSON.stringify({ neverScan })).problems[0].cause, /has no address/);
  });

  it("is refused as a blacklist, before anything is sent", async () => {
    for (const opParamBlacklist of ["", "# none yet\r\n", ["; none"]])
      for (const declare of [template, op]) {
        const sim = new Simulator();
        const { error } = await sim.run([declare({ ...SCOPE, opParamBlacklist })]);
        assert.match(String(error), /opParamBlacklist: has no address.*write \[\]/);
        assert.deepEqual(sim.sandbox.mutations, []);
      }
  });

  it("is refused as a command's --exclude", async () => {
    const inventory = "docs/samples/inventory.csv";
    const args = ["coverage", inventory, "--column", "prefix", "--exclude", "-"];
    const { code, stderr } = await new Simulator().command(args, { input: "# none\n" });
    assert.equal(code, 1);
    assert.match(stderr, /--exclude: has no address/);
  });
});
