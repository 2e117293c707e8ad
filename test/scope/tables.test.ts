import assert from "node:assert/strict";
import fc from "fast-check";
import { scope } from "../../sdk";
import cases from "../fixtures/tables.json";
import { randomRuns } from "../support/random";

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
    "with bars": CLEAN.replaceAll(",", "|"),
    "as a Markdown table": CLEAN.replaceAll(",", " | ")
      .replace(/.+/g, "| $& |")
      .replace("\n", "\n|---|:---|---|\n"),
    "with a network in its title": `Container,10.0.0.0/8\n${CLEAN.replace("Note", "Note,VLAN")}`,
    "with a second export whose columns have moved": `${CLEAN}PREFIX,Site\n10.1.0.0/24,North\n`,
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
    ["", /has no address: it is empty/],
    ["prefix,Prefix\n10.1.0.0/24,10.2.0.0/24", /more than one column/],
    ["prefix\n10.1.0.0/24,10.2.0.0/24", /in row 2 may be in the wrong column/],
    ['prefix,site\n10.1.0.0/24,"North\n10.2.0.0/24,"Depot"\n', /row 2 has a quotation mark/],
    [
      'prefix,site\n10.1.0.1/24,North\n10.2.0.0/24,De"pot\n',
      /in row 2 has host bits set.*\n.*row 3 has a quotation/,
    ],
    [
      "10.1.0.0/24,North\n10.2.0.0/24,Depot\nprefix,site",
      /row 1 holds an address, but is above the header in row 3/,
    ],
    ["North,10.1.0.0/24\nDepot,10.2.0.0/24", /the table has no header.* Add a row of headings above it\.$/],
    ["Our networks\n10.1.0.0/24;North", /the table has no header/],
    ["10.1.0.0/24\n10.2.0.0/24", /the table has no header/],
    [Buffer.from(CLEAN, "utf16le").toString(), /UTF-16/],
    [`prefix\n${"x\n".repeat(30)}`, /row 21 .*\n.* not read past 20 bad entries\. Fix those first\.$/],
    [`prefix\n${"10.0.0.1\n".repeat(100_001)}`, /over the limit of 100,000 entries/],
    [`prefix${"\n".repeat(200_002)}`, /over the limit of 200,000 rows/],
  ];
  for (const [text, message] of REFUSED)
    it(`refuses: ${message.source}`, () => assert.throws(() => scope.fromCsv(text, "prefix"), { message }));

  it("refuses columns that are misspelt", () => {
    for (const columns of [{ address: "a" }, { address: "a", last: "b" }, { hosts: 1 }, ["a"], null])
      assert.throws(() => scope.fromCsv(CLEAN, columns as never), /was not told which columns to read/);
  });

  it("is the advice for a table that is given as a scope, with a header first if it has none", () => {
    assert.throws(
      () => scope.parse("Network|Name\n10.1.0.0/24|North"),
      /columns "Network", "Name" is a table/,
    );
    assert.throws(() => scope.parse("North,10.1.0.0/24\nDepot,10.2.0.0/24"), {
      message: /^[^\n]* has no header\. Add a row of headings above it\. [^\n]*fromCsv[^\n]*$/,
    });
  });
});

describe("a network that is spread over two columns", () => {
  /** Ways to save one table. */
  const SAVINGS: ((text: string) => string)[] = [
    (text) => text,
    (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
    ...[";", "\t", "|"].map((delimiter) => (text: string) => text.replace(/[,;|]/g, delimiter)),
    (text) => text.toUpperCase(),
    (text) => `#TYPE Export of 2026\n\n${text}`,
  ];

  for (const { text, columns, scope: expected } of cases.read) {
    it(`is read from ${JSON.stringify(text)}, however that is saved`, () => {
      for (const save of SAVINGS)
        assert.equal(scope.fromCsv(save(text), columns).join(), expected, save(text));
    });
  }

  const CAUSES = {
    "a first and a last address: name both":
      /gives 10\.40\.1\.1-10\.40\.1\.254.* write \{ first: "StartRange", last: "EndRange" \}.* write \{ hosts: "StartRange" \}/i,
    "an address and a prefix length: name both":
      /\{ address: "Subnet", mask: "Size" \}.*\{ hosts: "Subnet" \}/i,
    "the same, in German": /\{ address: "Netz", mask: "Präfix" \}/i,
    "an address and a wildcard mask: name both": /gives 10\.50\.1\.0\/24.*mask: "Wildcard"/i,
    "the table has no header, and its first row would be lost": /has no header/,
    "host bits are set: the host or the subnet?": /has host bits set\. Write 10\.40\.1\.0\/24 for the subnet/,
  };
  for (const { text, columns, cause } of cases.refused) {
    it(`is refused for ${cause}, however it is saved`, () => {
      for (const save of SAVINGS)
        assert.throws(() => scope.fromCsv(save(text), columns), CAUSES[cause], save(text));
    });
  }

  for (const [what, rows, advice] of [
    ["one mask is mistyped", "10.1.0.0,29\n10.2.0.0,29\n10.3.0.0,299", /mask: "b"/],
    ["networks stand among hosts", "10.1.0.5,24\n10.1.0.6,24\n10.2.0.0,24", /mask: "b"/],
    ["a remark follows the mask", "10.1.0.0,255.255.255.0 (office)", /mask: "b"/],
    ["only some rows are spread", "10.1.0.0/24,\n10.2.0.5,\n10.3.0.0,29", /mask: "b"/],
    ["a spreadsheet has respelt the lengths", '10.1.0.0,2.9E+01\n10.2.0.0,"29,00"', /mask: "b"/],
    ["they are IPv6", "2001:db8::,64", /mask: "b"/],
    ["ranges are listed twice", "10.1.0.10,10.1.0.50\n10.1.0.10,10.1.0.50", /last: "b"/],
    ["single hosts have no last address", "10.1.0.10,10.1.0.50\n10.2.0.5,", /last: "b"/],
    ["ranges nest", "10.1.0.1,10.1.255.254\n10.1.1.1,10.1.1.254", /last: "b"/],
    ["the last address was chosen", "10.1.0.254,10.1.0.1", /\{ first: "b", last: "a" \}/],
    ["the size is a number of addresses", "10.1.0.0,256\n10.2.0.0,510", /join the two in one column/],
  ] as const) {
    it(`is not read as hosts although ${what}`, () =>
      assert.throws(() => scope.fromCsv(`a,b\n${rows}`, "a"), advice));
  }

  for (const [what, rows] of [
    ["their gateways", "10.1.0.17,10.1.0.1\n10.2.0.19,10.2.0.1"],
    ["their racks", "10.1.0.17,12\n10.1.0.18,31\n10.1.0.19,7"],
    ["their prefix lengths", "10.1.0.17,24\n10.1.0.18,32"],
    ["their IPv6 addresses", "10.1.0.17,2001:db8::17"],
  ]) {
    it(`is not seen in hosts with ${what}`, () =>
      assert.deepEqual(scope.fromCsv(`a,b\n${rows}`, "a"), rows.match(/^[^,]+/gm)));
  }

  for (const [rows, columns, cause] of [
    ["10.1.0.0,", { address: "a", mask: "b" }, /"10\.1\.0\.0" in row 2 has no mask/],
    ["10.1.0.0,255.0.255.0", { address: "a", mask: "b" }, /has a mask that cannot be read/],
    ["10.1.0.0,0.0.0.0", { address: "a", mask: "b" }, /one host or every address/],
    ["10.1.0.0/24,23", { address: "a", mask: "b" }, /is two different networks/],
    ["10.1.0.0 10.2.0.0,24", { address: "a", mask: "b" }, /is not an address/],
    ["10.1.0.0,24", { address: "a", mask: "c" }, /"c" is not the heading of a column\. Use one of: "a", "b"/],
    ["10.1.0.4,", { first: "a", last: "b" }, /has no last address/],
    ["10.1.0.9,10.1.0.4", { first: "a", last: "b" }, /runs backwards/],
  ] as const) {
    it(`is refused by its row: ${cause.source}`, () =>
      assert.throws(() => scope.fromCsv(`a,b\n${rows}`, columns), cause));
  }

  it("is read from a Windows DHCP export, whose advice names the scope's mask", () => {
    const text =
      '#TYPE Microsoft.Management.Infrastructure.CimInstance#root/Microsoft/Windows/DHCP/DhcpServerv4Scope\r\n"ScopeId","Name","StartRange","EndRange","SubnetMask"\r\n"10.1.0.0","Desks","10.1.0.64","10.1.0.127","255.255.255.0"\r\n';
    assert.deepEqual(scope.fromCsv(text, { address: "ScopeId", mask: "SubnetMask" }), ["10.1.0.0/24"]);
    assert.deepEqual(scope.fromCsv(text, { first: "StartRange", last: "EndRange" }), ["10.1.0.64/26"]);
    assert.throws(() => scope.fromCsv(text, "ScopeId"), /mask: "SubnetMask"/);
  });

  it("is read from an Infoblox export, each row under the header of its kind", () => {
    const text = [
      "header-networkcontainer,address*,netmask*,comment",
      "header-network,address*,netmask*,routers,comment",
      "header-ipv6network,address*,cidr*,comment",
      "networkcontainer,10.0.0.0,8,All",
      "network,10.1.0.0,255.255.255.0,10.1.0.1,Desks",
      "ipv6network,2001:db8::,64,Servers",
    ].join("\n");
    assert.deepEqual(
      scope
        .rowsFromCsv(text, { address: "address", mask: "netmask*" })
        .map((row) => `${row.scope} ${row.cells.comment}`),
      ["10.0.0.0/8 All", "10.1.0.0/24 Desks", "2001:db8::/64 Servers"],
    );
  });

  it("is never read as hosts, and gives its networks with both columns, however it is written (random)", () => {
    const dotted = (value: number) => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
    const seconds = {
      length: (_: number, bits: number) => `${32 - bits}`,
      slash: (_: number, bits: number) => `/${32 - bits}`,
      netmask: (_: number, bits: number) => dotted(-(2 ** bits)),
      wildcard: (_: number, bits: number) => dotted(2 ** bits - 1),
      last: (first: number, bits: number) => dotted(first + 2 ** bits - 1),
    };
    const networks = fc.uniqueArray(fc.tuple(fc.nat(255), fc.integer({ min: 1, max: 16 })), {
      minLength: 1,
      selector: ([block]) => block,
    });
    const property = fc.property(networks, fc.constantFrom(...Object.keys(seconds)), (blocks, kind) => {
      const rows = blocks.map(
        ([block, bits]) => `10.${block}.0.0,${seconds[kind](0x0a000000 + block * 65_536, bits)}`,
      );
      const text = `住所,他\n${rows.join("\n")}`;
      assert.throws(() => scope.fromCsv(text, "住所"), /would be read as single hosts/);
      assert.deepEqual(
        scope.fromCsv(
          text,
          kind === "last" ? { first: "住所", last: "他" } : { address: "住所", mask: "他" },
        ),
        scope.parse(blocks.map(([block, bits]) => `10.${block}.0.0/${32 - bits}`)),
      );
    });
    fc.assert(property, randomRuns(50, 2000));
  });
});

describe("scope.rowsFromCsv", () => {
  it("gives each row's scope, and its cells by heading", () => {
    assert.deepEqual(
      scope.rowsFromCsv("Site,Prefix,__proto__\nNorth,10.1.0.4-9,x\nDepot,10.2.0.0/24\n", "prefix"),
      [
        {
          scope: ["10.1.0.4/30", "10.1.0.8/31"],
          cells: { Site: "North", Prefix: "10.1.0.4-9", ["__proto__"]: "x" },
        },
        { scope: ["10.2.0.0/24"], cells: { Site: "Depot", Prefix: "10.2.0.0/24", ["__proto__"]: "" } },
      ],
    );
  });

  it("gives accents as a program writes them, or says that they were lost", () => {
    const text = "Prefix,Site\n10.1.0.0/24,Z\u00fcrich";
    assert.equal(scope.rowsFromCsv(text.normalize("NFD"), "prefix")[0].cells.Site, "Z\u00fcrich");
    assert.throws(
      () => scope.rowsFromCsv(Buffer.from(text, "latin1").toString(), "prefix"),
      /row 2 .* not UTF-8/,
    );
  });
});

describe("a table whose addresses carry their network's prefix length", () => {
  const RANGE = { first: "start", last: "end" };
  const table = (rows: string) => `start,end\n${rows}\n`;

  for (const [rows, size] of [
    ["10.0.0.0/24,10.0.0.99/24", 100n],
    ["10.0.0.10/24,10.0.0.19/24", 10n],
    ["10.0.0.10,10.0.0.19/24", 10n],
    ["10.0.0.250/24,10.0.1.9/24", 16n],
    ["10.0.0.5/24,10.0.0.5/24", 1n],
    ["10.0.0.4/32,10.0.0.8/32", 5n],
    ["10.0.0.0/24,10.0.0.0/24", 256n],
    ["2001:db8::/64,2001:db8::f/64", 16n],
  ] as const)
    it(`reads the range ${rows}`, () => assert.equal(scope.size(scope.fromCsv(table(rows), RANGE)), size));

  it("refuses a range that ends in a whole subnet", () =>
    assert.throws(() => scope.fromCsv(table("10.0.0.0/24,10.0.3.0/24"), RANGE), /ends in a whole subnet/));

  it("refuses to read the first column of ranges as subnets", () =>
    assert.throws(
      () => scope.fromCsv(table("10.0.0.0/24,10.0.0.99/24"), "start"),
      /gives 10\.0\.0\.0-10\.0\.0\.99.*\{ first: "start", last: "end" \}.*\{ first: "start", last: "start" \}/,
    ));

  it("reads subnets beside their gateways and their parents", () => {
    const rows = "10.0.0.0/24,10.0.0.1/24\n10.0.1.0/24,10.0.1.254/24\n10.0.2.0/24,10.0.0.0/16";
    assert.equal(scope.size(scope.fromCsv(table(rows), "start")), 768n);
  });

  it("reads hosts under { hosts }, and only there", () => {
    const text = 'ip\n10.0.0.5/24\n"10.0.1.5/255.255.255.0, 2001:db8::5/64"\n10.0.2.0/31\n10.0.3.0/24\n';
    const read = scope.fromCsv(text, { hosts: "ip" });
    assert.deepEqual(read, ["10.0.0.5", "10.0.1.5", "10.0.2.0", "10.0.3.0/24", "2001:db8::5"]);
    assert.throws(() => scope.fromCsv(text, "ip"), /has host bits set/);
    assert.throws(() => scope.fromCsv("ip\n10.0.0.5/33", { hosts: "ip" }), /prefix length/);
  });
});

describe("a table that a script wrote", () => {
  it("is read with lists in its cells", () => {
    const text = `prefix\n['10.0.0.0/24']\n"['10.1.0.0/24', '10.2.0.0/24']"\n"[""10.3.0.0/24"",""10.4.0.1""]"\n{10.5.0.0/24}`;
    assert.equal(
      scope.fromCsv(text, "prefix").join(),
      "10.0.0.0/24,10.1.0.0/24,10.2.0.0/24,10.3.0.0/24,10.4.0.1,10.5.0.0/24",
    );
    assert.throws(() => scope.fromCsv("prefix\n[]", "prefix"), /row 2 has no address/);
    assert.throws(() => scope.fromCsv("['10.0.0.0/24'],a\nprefix,site", "prefix"), /above the header/);
  });

  it("is refused if a line is too long, or it has too many columns", () => {
    assert.throws(() => scope.fromCsv(`prefix${",a".repeat(2 ** 21)}`, "prefix"), /line of over 2 MiB/);
    assert.throws(() => scope.fromCsv(`prefix${",a".repeat(1000)}`, "prefix"), /limit of 1,000 columns/);
    assert.deepEqual(scope.fromCsv(`prefix${",".repeat(16_383)}\n10.0.0.1`, "prefix"), ["10.0.0.1"]);
  });
});
