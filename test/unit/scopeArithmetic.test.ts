import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { formatSpan } from "../../provider/model/scope/addresses";
import { readCsv } from "../../provider/model/scope/csv";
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

describe("scope.fromCsv", () => {
  const CLEAN = "Site,Prefix,Note\nNorth,10.1.0.0/24,desks\nDepot,10.2.0.4-7,\n";
  const SAVED = {
    "as it is": CLEAN,
    "with a byte-order mark and CRLF": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
    "with mixed line ends": CLEAN.replace("\n", "\r\n").replace("desks\n", "desks\r"),
    "with semicolons, and commas in a cell": CLEAN.replaceAll(",", ";").replace("North", "North, 1st"),
    "with tabs and an empty first cell": CLEAN.replaceAll(",", "\t").replace("North", ""),
    "with quoted cells, one over two lines": CLEAN.replace(/[^,\n]+/g, '"$&"').replace("desks", "a,\nb"),
    "with a title and empty rows": `Export of "all" networks\r\n"two\nlines",,\n\n${CLEAN.replace("desks\n", "desks\n,,\n\n")}`,
    "with a title that is the heading of another split": `Networks, by site\n${CLEAN.replaceAll(",", ";")}`,
    "with spaces around cells": CLEAN.replaceAll(",", " , "),
    "with a comment row and a repeated header": `${CLEAN}# more\n${CLEAN}`,
  };
  for (const [how, text] of Object.entries(SAVED))
    it(`reads a column ${how}`, () =>
      assert.deepEqual(scope.fromCsv(text, " PREFIX "), ["10.1.0.0/24", "10.2.0.4/30"]));

  it("reads hosts that have a netmask beside them", () => {
    assert.deepEqual(scope.fromCsv("ip,mask\n10.1.0.5,255.255.255.0\n10.1.0.8,32", "ip"), [
      "10.1.0.5",
      "10.1.0.8",
    ]);
  });

  const REFUSED: [string, RegExp][] = [
    ["Title\n\nprefix,site\n10.1.0.0/24,a\n\n10.2.0.5/24,b", /"10\.2\.0\.5\/24" in row 6 has host bits set/],
    ["prefix,site\n,Depot", /the cell in row 2 has no address/],
    [
      "network,site\n10.1.0.0/24,a",
      /"prefix" is not the heading of a column\. Use one of: "network", "site"/,
    ],
    ["", /The text is empty/],
    ["prefix,Prefix\n10.1.0.0/24,10.2.0.0/24", /more than one column/],
    ["prefix\n10.1.0.0/24,10.2.0.0/24", /in row 2 may be in the wrong column/],
    ['prefix,site\n10.1.0.0/24,"North\n10.2.0.0/24,"Depot"\n', /row 2 has a quotation mark/],
    ["prefix,last\n10.8.0.0,10.8.0.255", /would be read as one host.* as 10\.8\.0\.0\/24/],
    ["prefix,netmask\n10.8.0.0,255.255.0.0", /as 10\.8\.0\.0\/16/],
    ["prefix,Mask\n10.8.0.0,22", /as 10\.8\.0\.0\/22/],
    [Buffer.from(CLEAN, "utf16le").toString(), /UTF-16/],
    [`prefix\n${"x\n".repeat(30)}`, /row 21 .*\n.* not read past 20 bad entries\. Fix those first\.$/],
    [`prefix\n${"10.0.0.1\n".repeat(100_001)}`, /over the limit of 100,000 entries/],
    [`prefix${"\n".repeat(200_002)}`, /over the limit of 200,000 rows/],
  ];
  for (const [text, message] of REFUSED)
    it(`refuses: ${message.source}`, () => assert.throws(() => scope.fromCsv(text, "prefix"), { message }));

  it("keeps each row's other cells", () => {
    const { rows } = readCsv("inventory", CLEAN, "prefix");
    assert.deepEqual(
      rows.map(({ number, subnets, others }) => [
        number,
        subnets.map(formatSpan).join(),
        others.filter(Boolean).join(", "),
      ]),
      [
        [2, "10.1.0.0/24", "North, desks"],
        [3, "10.2.0.4/30", "Depot"],
      ],
    );
  });
});
