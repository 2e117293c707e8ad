import assert from "node:assert/strict";
import { isIP } from "node:net";
import { excludeCidr, mergeCidr, parseCidr } from "cidr-tools";
import fc from "fast-check";
import { describeProblem } from "../../provider/common/problem";
import { same } from "../../provider/model/form/fields";
import { mergeLaunchForm } from "../../provider/model/form/launchForm";
import { parseForm } from "../../provider/model/form/parse";
import {
  formatAddress,
  formatSpan,
  IPV6,
  intersect,
  sizeOf,
  subtract,
  toSubnets,
} from "../../provider/model/scope/addresses";
import { parseScope, readRemoteScope, scopeOf } from "../../provider/model/scope/scope";
import cases from "../fixtures/scope.json";
import { randomRuns } from "../support/random";

function read(input) {
  const { form, problems } = parseForm({ opParamMaxScope: input });
  return {
    sent: form.opParamMaxScope?.join(","),
    error: problems.map((problem) => describeProblem(problem)).join("\n"),
  };
}

describe("a scope", () => {
  for (const { input, sent } of cases.accepted) {
    it(`reads ${JSON.stringify(input)}`, () => assert.deepEqual(read(input), { sent, error: "" }));
  }

  const CAUSES = {
    "host bits are set: the host or the subnet?":
      /has host bits set\. Write 10\.0\.0\.0\/24 for the subnet or 10\.0\.0\.5 for the host/,
    "a leading zero: decimal or octal?": /leading zero/,
    "not an address": /is not an address/,
    "not a prefix length": /prefix length/,
    "the range runs backwards": /runs backwards/,
    "a host name: the service takes addresses": /is a host name/,
    "a bare netmask: never two hosts": /bare netmask/,
    "a line of just the first and last address of a /26 or more: a range, or two hosts?":
      /on line 1 is the first and the last address .* Write 10\.8\.0\.0\/24 .*\n.* on line 2 .* 10\.9\.0\.0\/22/,
    "an address alone behind a leading semicolon: commented out, or an entry?": /starts with a semicolon/,
    "an address alone between semicolons: a row whose first cell is empty, never a comment":
      /starts with a semicolon/,
    "an address in a later cell: a row, never a comment": /"Depot" is not an address/,
    "not an address: behind an entry, a mistyped address is never dropped as a comment":
      /"10\.0\.2\.O\/24" is not an address/,
    "a table: one message, which names its columns and scope.fromCsv":
      /^.* columns "prefix", "status", "site" is a table.*scope\.fromCsv.*$/,
    "a zone suffix": /zone suffix/,
    "empty: the pentest would have no limit": /is empty, so the pentest would have no limit/,
  };
  for (const { input, cause } of cases.refused) {
    it(`refuses ${JSON.stringify(input)}: ${cause}`, () => {
      const { sent, error } = read(input);
      assert.equal(sent, undefined);
      assert.match(error, /^opParamMaxScope: /);
      assert.match(error, CAUSES[cause]);
    });
  }

  const CLEAN = "# Office\n10.0.0.0/24\n10.0.2.4-10.0.2.7\n2001:db8::/64\n";
  const SAVED = {
    "CRLF and a byte-order mark": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
    "old Mac line ends": CLEAN.replaceAll("\n", "\r"),
    "quoted cells": CLEAN.replace(/.+/g, '"$&"'),
    "empty cells": CLEAN.replace(/.+/g, "$&,,"),
    "a typographic dash": CLEAN.replace("-", " – "),
    "no-break spaces": CLEAN.replace(/\n/g, "\u00a0\n"),
    "a final Ctrl-Z": `${CLEAN}\u001a`,
  };
  for (const [how, text] of Object.entries(SAVED)) {
    it(`gives the clean file's result with ${how}`, () =>
      assert.equal(read(text).sent, "10.0.0.0/24,10.0.2.4/30,2001:db8::/64"));
  }

  const AMBIGUOUS: [string, RegExp][] = [
    [Buffer.from(CLEAN, "utf16le").toString(), /UTF-16/],
    [`Subnet\n${CLEAN}`, /"Subnet" on line 1 is not an address\. If it is a heading/],
    ["10.0.0.0/24\n; 10.0.1.0/24", /on line 2 is on a line that starts with a semicolon/],
    ["10.0.0.0/24 -10.0.0.5", /Exclusions belong in opParamBlacklist/],
    ["10.0.0.0 0.0.255.255", /bare netmask/],
    ["10.0.0.\u200b1", /invisible or not ASCII/],
    ["::ffff:10.0.0.1", /IPv4 address written as IPv6/],
    ["10.*.0.1", /not a whole octet at the end/],
    ["10.0.0.1-::2", /mixes IPv4 and IPv6/],
    ["167772161", /is not an address/],
    ["10.0.0.1:443", /is not an address/],
    ['"10.8.0.0";"10.8.2.255" ; depot', /Write 10\.8\.0\.0-10\.8\.2\.255 for the range/],
    ["2001:db8:: 2001:db8::ffff", /Write 2001:db8::\/112 for the range/],
    ["Networks\n\nFirst IP;Last IP\n10.8.0.0;10.8.0.255", /columns "First IP", "Last IP" is a table/],
    ["10.0.0.0/24 ; note ; db01.corp.example", /is a host name/],
  ];
  for (const [text, cause] of AMBIGUOUS)
    it(`names the cause: ${cause.source}`, () => assert.match(read(text).error, cause));

  it("drops what follows a semicolon if it is prose", () => {
    const comments = [
      "SBL256894",
      "was 10.9.0.0/24, until May",
      "05.01.2026",
      "v1.2.3; rack 4",
      "00:11:22:33:44:55",
      "https://tickets.example.com/1",
      "Last-Modified: Fri, 05 Jan 2026 12:00:00 GMT",
    ];
    for (const comment of comments)
      assert.equal(
        read(`; ${comment}\n10.0.0.0/24;10.0.2.1 ; ${comment}`).sent,
        "10.0.0.0/24,10.0.2.1",
        comment,
      );
  });

  it("never drops a wildcard as a comment", () => {
    assert.equal(read("10.0.0.1;1.*.*.*").sent, "1.0.0.0/8,10.0.0.1");
  });

  it("never drops a mistyped address as a comment", () => {
    const slips = [
      "10.0.2",
      "l0.0.2.1",
      "10.0.2.256",
      "10.0.2.0 /24",
      "10..2.1",
      "2001:db8::g",
      "10.0.2.1:443",
    ];
    for (const slip of slips) assert.equal(read(`10.0.0.0/24 ; ${slip}`).sent, undefined, slip);
  });

  it("reads a first and a last address as hosts in a list, on two lines, and from the service", () => {
    const hosts = ["10.8.0.0", "10.8.0.255"];
    for (const input of [hosts, hosts.join("\n"), hosts.join("/32,")])
      assert.equal(read(input).sent, hosts.join());
    for (const separator of [",", " "]) assert.deepEqual(readRemoteScope(hosts.join(separator)), hosts);
    const own = { form: { opParamBlacklist: [hosts[1]] }, unset: [] };
    assert.deepEqual(mergeLaunchForm({ opParamBlacklist: [hosts[0]] }, own).opParamBlacklist, hosts);
    assert.equal(read("10.8.0.1, 10.8.0.254").sent, "10.8.0.1,10.8.0.254");
  });

  it("takes 100,000 entries and refuses one more", () => {
    const hosts = Array.from({ length: 100_001 }, (_, at) => formatAddress(BigInt(0x0a000001 + at * 2)));
    assert.equal(parseScope("scope", hosts.slice(1).join("\n")).entries.length, 100_000);
    assert.match(read(hosts).error, /over the limit of 100,000 entries/);
  });

  it("carries an entry of the service's that it cannot parse", () => {
    assert.deepEqual(readRemoteScope("db01.corp, 10.0.0.1/32,10.0.0.5/24"), [
      "10.0.0.1",
      "10.0.0.5/24",
      "db01.corp",
    ]);
  });

  it("compares as a set of addresses", () => {
    assert.ok(same("opParamMaxScope", ["10.0.0.0/24"], ["10.0.0.128/25", "10.0.0.0/25", "10.0.0.7"]));
    assert.ok(!same("opParamMaxScope", ["10.0.0.0/24"], ["10.0.0.0/24", "db01"]));
  });
});

describe("address sets, against cidr-tools (random)", () => {
  const subnet = fc.tuple(fc.boolean(), fc.nat(4095), fc.nat(10)).map(([isV6, at, hostBits]) => {
    const low = (at >> hostBits) << hostBits;
    return isV6
      ? `2001:db8::${low.toString(16)}/${128 - hostBits}`
      : `10.0.${low >> 8}.${low & 255}/${32 - hostBits}`;
  });
  const subnets = fc.array(subnet, { maxLength: 12 });
  const setOf = (list) => scopeOf([...parseScope("scope", list).entries]).addresses;
  const blocks = (list) =>
    list
      .map((cidr) => parseCidr(cidr))
      .map(({ start, end }) => `${start}-${end}`)
      .sort();
  const ours = (set) => blocks(set.flatMap(toSubnets).map(formatSpan));

  it("agree on union, difference, intersection and size", () => {
    fc.assert(
      fc.property(subnets, subnets, (a, b) => {
        assert.deepEqual(ours(setOf(a)), blocks(mergeCidr(a)));
        assert.deepEqual(ours(subtract(setOf(a), setOf(b))), blocks(mergeCidr(excludeCidr(a, b))));
        assert.deepEqual(
          ours(intersect(setOf(a), setOf(b))),
          blocks(mergeCidr(excludeCidr(a, excludeCidr(a, b)))),
        );
        const { ipv4, ipv6 } = sizeOf(setOf(a));
        assert.equal(
          ipv4 + ipv6,
          mergeCidr(a)
            .map((cidr) => parseCidr(cidr))
            .reduce((sum, { start, end }) => sum + end - start + 1n, 0n),
        );
      }),
      randomRuns(100, 2000),
    );
  });
});

describe("the scope parser, fuzzed (random)", () => {
  const fragment = fc.constantFrom(
    ..."10.0.0.1 10.0.0.8 10.0.1.0 10.0. 10. 0 1 8 24 255 . / /24 /30 - * # ; , \" ' : :: 2001:db8:: % x é".split(
      " ",
    ),
    " ",
    " - ",
    "\n",
    "\r",
    "\t",
    "\ufeff",
    "\u200b",
  );
  const noise = fc.array(fragment, { maxLength: 9 }).map((parts) => parts.join(""));

  it("never crashes, and what it accepts reads back the same", () => {
    fc.assert(
      fc.property(fc.oneof(noise, fc.string({ unit: "binary" })), (text) => {
        const { entries } = parseScope("scope", text);
        assert.deepEqual(parseScope("scope", entries), { entries, problems: [] });
        assert.deepEqual(readRemoteScope(readRemoteScope(text).join(",")), readRemoteScope(text));
      }),
      randomRuns(500, 20_000),
    );
  });

  it("never reads text as other addresses: each range starts at one that is written, outside a comment", () => {
    const runs = randomRuns(2000, 50_000);
    let accepted = 0;
    fc.assert(
      fc.property(noise, (text) => {
        const { entries, problems } = parseScope("scope", text);
        if (problems.length > 0 || entries.length === 0) return;
        accepted++;
        const visible = text.replace(/"[^"\r\n]*"|#.*/g, (part) =>
          part.startsWith("#") ? "" : ` ${part.replace(/#.*/, "")} `,
        );
        const written = (visible.match(/[\da-f.:*]+/g) ?? []).map((word) => word.replaceAll("*", "0"));
        const starts = written
          .filter((word) => isIP(word))
          .map((word) => parseCidr(word).start + (isIP(word) === 6 ? IPV6.base : 0n));
        for (const { first, last } of scopeOf(entries).addresses) {
          assert.ok(starts.includes(first), `${formatAddress(first)} is not written`);
          if (!/[-/*]/.test(visible))
            assert.ok(starts.includes(last), `${formatAddress(last)} is not written`);
        }
      }),
      runs,
    );
    assert.ok(
      accepted >= Math.floor(runs.numRuns / 200),
      `Only ${accepted} inputs were accepted, which tests little.`,
    );
  });

  it("reads any range as exactly that range", () => {
    const address = fc.bigInt(0x01000000n, 0x7effffffn);
    fc.assert(
      fc.property(address, address, fc.constantFrom("-", " - ", "–"), (a, b, dash) => {
        const [first, last] = a < b ? [a, b] : [b, a];
        const { entries } = parseScope("scope", formatAddress(first) + dash + formatAddress(last));
        assert.deepEqual(scopeOf(entries).addresses, [{ first, last }]);
      }),
      randomRuns(100, 2000),
    );
  });
});
