import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { scope } from "../../sdk";

describe("pentest.scope", () => {
  it("does arithmetic on lists and on text", () => {
    assert.deepEqual(scope.parse("10.0.0.4-9 # printers"), ["10.0.0.4/30", "10.0.0.8/31"]);
    assert.deepEqual(scope.subtract("10.0.0.0/24", ["10.0.0.64/26"]), ["10.0.0.0/26", "10.0.0.128/25"]);
    assert.deepEqual(scope.subtract("10.0.0.0/24", "10.0.0.0/8"), []);
    assert.deepEqual(scope.intersect(["10.0.0.0/8", "::1"], "10.1.*.*, 11.0.0.1"), ["10.1.0.0/16"]);
    assert.equal(scope.contains(["10.0.0.0/25", "10.0.0.128/25"], "10.0.0.0/24"), true);
    assert.equal(scope.contains("10.0.0.0/25", "10.0.0.0/24"), false);
    assert.equal(scope.size(["10.0.0.0/24", "10.0.0.7", "2001:db8::/64"]), 256n + 2n ** 64n);
  });

  it("takes its own results back, though they be a network's first and last address", () => {
    assert.equal(scope.size(scope.subtract("10.8.0.0/24", "10.8.0.1-254")), 2n);
  });

  it("names the argument that is wrong", () => {
    assert.throws(() => scope.subtract("10.0.0.0/8", "10.0.0.5/24"), /second argument: .* has host bits set/);
    assert.throws(() => scope.parse(Buffer.from("10.0.0.1")), /not text\. .* "utf8"/);
    assert.throws(() => scope.size([pulumi.output("10.0.0.1")]), /inside apply/);
    assert.throws(() => scope.fromCsv("prefix\n10.0.0.1"), /the heading of a column/);
  });
});
