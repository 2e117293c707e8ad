import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import type { Sandbox, SandboxOptions } from "../../sandbox";
import { CONTROL } from "../support/markdown";
import { HOSTILE_NAMES } from "../support/samples/estate";
import { scratchFiles } from "../support/samples/releases";
import { World } from "../support/simulator/world";

const DAY = 86_400_000;
const FORMATS = ["text", "json", "csv", "html"];

/** The clock stands at 2026-01-01. */
function setUp(options: SandboxOptions = {}) {
  const world = new World(options);
  const run = (input: string | Buffer, ...args: string[]) =>
    world.command(["coverage", "-", ...args], { input });
  const json = async (input: string | Buffer, ...args: string[]) => {
    const { code, stdout } = await run(input, "--format", "json", ...args);
    return { code, ...JSON.parse(stdout) };
  };
  return { world, sandbox: world.sandbox, run, json };
}

function tested({ portal }: Sandbox, scope: string | undefined, daysAgo = 1, form = {}) {
  const op = portal.addOp({ op_param_max_scope: scope, ...form });
  op.finish();
  op.completedAt -= daysAgo * DAY;
  return op;
}

function withTwoRegions(options: SandboxOptions = {}) {
  const setup = setUp();
  const other = setup.world.addRegion(options);
  const PENTEST_CONNECTIONS = `${setup.sandbox.baseUrl}=EU,${other.baseUrl}=US`;
  setup.world.env = { PENTEST_CONNECTIONS, EU: setup.sandbox.apiKey, US: other.apiKey };
  return { ...setup, other };
}

describe("coverage", () => {
  const write = scratchFiles();

  it("gives each network its status, its last pentest, its gaps and its templates", async () => {
    const { sandbox, json } = setUp({ dialect: "product" });
    const halves = [tested(sandbox, "10.0.0.0/25", 2), tested(sandbox, "10.0.0.128/25", 90)];
    tested(sandbox, "10.0.1.0/24", 3, { op_param_blacklist: "10.0.1.7" });
    tested(sandbox, "10.0.0.0/23,10.0.2.0/24", 91);
    sandbox.portal.addTemplate("wide", {
      op_param_max_scope: "10.0.0.0/16",
      op_param_blacklist: "10.0.1.0/24",
    });
    sandbox.portal.addTemplate("a host", { op_param_max_scope: "10.0.0.9" });
    const { code, networks, totals, accounts } = await json(
      "10.0.0.0/24 # office\n10.0.1.0/24\n10.0.2.0/24\n2001:db8::/32",
    );
    assert.deepEqual(
      networks.map((row) => [row.range, row.status, row.lastTestedAt, row.untested, row.templates]),
      [
        ["10.0.0.0/24", "tested", "2025-12-30T00:00:00.000Z", [], ["a host", "wide"]],
        ["10.0.1.0/24", "partly", "2025-12-29T00:00:00.000Z", ["10.0.1.7"], []],
        ["10.0.2.0/24", "stale", "2025-10-02T00:00:00.000Z", ["10.0.2.0/24"], ["wide"]],
        ["2001:db8::/32", "never", null, ["2001:db8::/32"], []],
      ],
    );
    assert.deepEqual(
      networks[0].opIds,
      halves.map(({ id }) => id),
    );
    assert.deepEqual(
      [code, totals],
      [0, { tested: 1, partly: 1, stale: 1, never: 1, unreached: 0, ambiguous: 0, excluded: 0 }],
    );
    assert.match(accounts[0].notes.join(), /1 template may reach any network.*"Default"/);
    assert.deepEqual(sandbox.mutations, []);
  });

  it("exits with 2 for a gap only with --fail-on-gap, in every format, and says what it does not prove", async () => {
    const { sandbox, run } = setUp();
    tested(sandbox, "10.0.0.0/24", 100);
    for (const format of FORMATS) {
      const codes = [];
      for (const flags of [[], ["--fail-on-gap"], ["--fail-on-gap", "--max-age", "100"]]) {
        const { code, stdout, stderr } = await run("10.0.0.0/24", "--format", format, ...flags);
        codes.push(code);
        assert.match(
          stdout + stderr,
          /single hosts may have been off[\s\S]*NetworkEnumeration count for nothing/,
        );
      }
      assert.deepEqual(codes, [0, 2, 0]);
    }
  });

  const NETWORK = "10.0.0.0/24";
  for (const [what, make, note] of [
    ["was stopped", (sandbox) => (tested(sandbox, NETWORK).state = "ended"), /did not run to its end/],
    [
      "has only a min scope",
      (sandbox) => tested(sandbox, undefined, 1, { op_param_min_scope: NETWORK }),
      /has no max scope/,
    ],
    [
      "reached no host",
      (sandbox) => Object.assign(tested(sandbox, NETWORK), { hostsCount: 0, findings: [] }),
      /reached too few hosts/,
    ],
    [
      "has no results yet",
      (sandbox) => (tested(sandbox, NETWORK).etlCompletedAt = undefined),
      /has no results yet/,
    ],
    [
      "only enumerated",
      (sandbox) => tested(sandbox, NETWORK, 1, { op_type: "NetworkEnumeration" }),
      /is an enumeration/,
    ],
    ["is external", (sandbox) => tested(sandbox, NETWORK, 1, { op_type: "AWSPentest" }), /not of a type/],
    [
      "is of an unknown type",
      (sandbox) => tested(sandbox, NETWORK, 1, { op_type: "WebApp" }),
      /not of a type/,
    ],
    [
      "is a targeted test",
      (sandbox) => tested(sandbox, NETWORK, 1, { targeted_test_id: "t" }),
      /targeted test/,
    ],
    [
      "has an exclusion that cannot be read",
      (sandbox) => tested(sandbox, NETWORK, 1, { op_param_blacklist: "db.example" }),
      /cannot be read/,
    ],
  ] as const) {
    it(`counts for nothing a pentest that ${what}`, async () => {
      const { sandbox, json } = setUp();
      sandbox.portal.templates = [];
      make(sandbox);
      const { networks, accounts } = await json(NETWORK);
      assert.equal(networks[0].status, "unreached");
      assert.match(networks[0].discounted[0].reason, note);
      assert.match(accounts[0].notes.join(), note);
    });
  }

  it("reads a network from two columns, or as a host if it is told to", async () => {
    const { json } = setUp();
    const text = "Site,From,To,Mask\nBern,10.0.0.0,10.0.0.9,24";
    const read = async (...args: string[]) =>
      (await json(text, "--column", "From", ...args)).networks.map(({ range, label }) => `${range} ${label}`);
    assert.deepEqual(await read("--mask-column", "Mask"), ["10.0.0.0/24 Bern, 10.0.0.9"]);
    assert.deepEqual(await read("--last-column", "To"), ["10.0.0.0-10.0.0.9 Bern, 24"]);
    assert.deepEqual(await read("--last-column", "From"), ["10.0.0.0 Bern, 10.0.0.9, 24"]);
  });

  it("counts a range that is listed twice once, with both labels", async () => {
    const text = "prefix,use\n10.0.0.0/24,Desks\n10.0.0.0-255,Phones\n10.0.0.0/24,Desks";
    const { networks, verdict } = await setUp().json(text, "--column", "prefix");
    assert.deepEqual(
      networks.map(({ label, labels }) => [label, labels]),
      [["Desks; Phones", [[["use", "Desks"]], [["use", "Phones"]]]]],
    );
    assert.match(verdict, /^0 of 1 network /);
  });

  it("calls what is excluded no gap, judges the rest, and lists the exclusions", async () => {
    const { sandbox, run, json } = setUp();
    tested(sandbox, "10.0.0.0/24", 1, { op_param_blacklist: "10.0.0.7" });
    const inventory = "10.0.0.0/24 10.0.1.0/24";
    const args = [
      "--fail-on-gap",
      "--exclude",
      write("10.0.0.7 # router"),
      "--exclude",
      write("10.0.1.0/24"),
    ];
    const { code, networks, verdict, excluded } = await json(inventory, ...args);
    assert.deepEqual(
      networks.map((row) => [row.status, row.excluded, row.untested, row.addresses.tested]),
      [
        ["tested", ["10.0.0.7"], [], "255"],
        ["excluded", ["10.0.1.0/24"], [], "0"],
      ],
    );
    assert.deepEqual([code, excluded.ranges], [0, ["10.0.0.7", "10.0.1.0/24"]]);
    assert.match(verdict, /^1 of 1 network was .*\. 1 more is excluded on purpose$/);
    for (const format of FORMATS)
      assert.match((await run(inventory, ...args, "--format", format)).stdout, /10\.0\.0\.7/);
    assert.equal((await json(inventory, ...args.slice(0, 3))).code, 2);
  });

  it("makes an earlier report again with --until, whatever has run since", async () => {
    const { world, sandbox, json } = setUp();
    world.now = Date.UTC(2026, 2, 31, 23, 59, 59, 999);
    tested(sandbox, "10.0.0.0/24", 0.5);
    tested(sandbox, "10.0.1.0/24", 91);
    const inventory = "10.0.0.0/24 10.0.1.0/24 10.0.2.0/24";
    const then = await json(inventory, "--until", "2030-01-01");
    world.now += 200 * DAY;
    tested(sandbox, "10.0.0.0/16");
    tested(sandbox, undefined);
    const again = await json(inventory, "--until", "2026-03-31");
    for (const member of ["networks", "pentests", "accounts", "since", "until"])
      assert.deepEqual(again[member], then[member]);
    assert.match(again.verdict, /^1 of 3 networks was .* in the 90 days to 2026-03-31$/);
  });

  it("has every address, pentest and label on the page, and no link that leads nowhere", async () => {
    const { sandbox, run } = setUp();
    const hosts = Array.from({ length: 20 }, (_, at) => `10.0.0.${at * 2}`);
    const ops = hosts.map((host) => tested(sandbox, host));
    const label = `شبکه\u200cها ${"long ".repeat(100)}end`;
    const { stdout } = await run(
      `prefix,Site\n10.0.0.0/24,${label}`,
      "--column",
      "prefix",
      "--format",
      "html",
    );
    const text = stdout.replace(/<[^>]*>/g, " ").replace(/ +/g, " ");
    for (const expected of [...ops.map(({ id }) => id), "10.0.0.37 ", `Site : ${label}`])
      assert.ok(text.includes(expected), expected);
    const targets = new Set(Array.from(stdout.matchAll(/href="#([^"]+)"/g), ([, id]) => id));
    assert.equal(targets.size, 23);
    for (const id of targets) assert.ok(stdout.includes(` id="${id}"`), id);
  });

  it("finds a pentest on the third page", async () => {
    const { sandbox, json } = setUp({ quirks: { unstablePages: true } });
    for (let at = 0; at < 250; at++) tested(sandbox, `10.0.0.${at}`);
    assert.deepEqual((await json("10.0.0.0/24")).networks[0].untested, ["10.0.0.250-10.0.0.255"]);
  });

  it("reads a spreadsheet's export, with its labels and in its order", async () => {
    const text = "Networks\r\n\r\nSite;Prefix;Use\r\nZürich;10.0.1.4-9;Lab\r\nBern;10.0.0.0/24;\r\n";
    const { networks } = await setUp().json(Buffer.from(`\ufeff${text}`, "utf16le"), "--column", "prefix");
    assert.deepEqual(
      networks.map(({ range, label }) => `${range} ${label}`),
      ["10.0.1.4-10.0.1.9 Zürich, Lab", "10.0.0.0/24 Bern"],
    );
  });

  for (const [input, args, cause] of [
    ["# Nothing yet.\n", [], /has no address/],
    ["prefix,site\n", ["--column", "prefix"], /has no address/],
    ["prefix,site\n10.0.0.0/24,Bern", [], /is a table.*--column/],
    ["prefix,site\n10.0.0.0/24,Bern", ["--column", "cidr"], /Use one of: "prefix", "site"/],
    [
      "Bern,10.0.0.0/24\nGenf,10.0.1.0/24",
      [],
      /has no header\. Add a row of headings above it\. Name .*--column/,
    ],
    [
      "Netz,Größe\n10.0.0.0,24",
      ["--column", "netz"],
      /--column "Netz" --mask-column "Größe".*--last-column "Netz"/,
    ],
    ["10.0.0.0/24", ["--mask-column", "m"], /--mask-column: needs --column/],
    ["10.0.0.0/24", ["--account-column", "a"], /--account-column: needs --column/],
    ["a\n10.0.0.0/24", ["--column", "a", "--account-column", "b"], /"b" is not the heading/],
    ["a,b\n10.0.0.0,24", ["--column", "a", "--mask-column", "b", "--last-column", "b"], /Keep one/],
    ["10.0.0.0/24", ["--exclude", "-"], /cannot read standard input/],
    ["10.0.0.0/24", ["--until", "31.03.2026"], /--until: .* is not a date/],
    ["10.0.0.0/24\n10.0.0.5/24", [], /on line 2 has host bits set/],
  ] as const) {
    it(`refuses the inventory ${JSON.stringify(input)} before it asks anything`, async () => {
      const { sandbox, run } = setUp();
      const { code, stdout, stderr } = await run(input, "--fail-on-gap", ...args);
      assert.deepEqual([code, stdout, sandbox.requests], [1, "", []]);
      assert.match(stderr, cause);
    });
  }

  it("keeps labels and names text, and loads nothing", async () => {
    const { sandbox, run } = setUp();
    const names = [...HOSTILE_NAMES, "=1+1", "</style><script>evil()</script>"];
    for (const [at, name] of names.entries()) {
      tested(sandbox, `10.0.${at}.0/24`, 1, { op_name: name });
      sandbox.portal.addTemplate(name, at % 2 ? { op_param_max_scope: `10.0.${at}.0/24` } : {});
    }
    const input = stringify([["prefix", "site"], ...names.map((name, at) => [`10.0.${at}.0/24`, name])]);
    const printed: Record<string, string> = {};
    for (const format of FORMATS) {
      printed[format] = (await run(input, "--column", "prefix", "--format", format)).stdout;
      assert.doesNotMatch(printed[format], CONTROL);
    }
    assert.doesNotMatch(printed.html, /<(script|img|link|iframe|!--|\/details)|href="[^#]|url\(|@import/);
    assert.match(printed.html, /&#60;script&#62;evil/);
    for (const cell of parse(printed.csv).flat()) assert.doesNotMatch(cell, /^[=+@-]/);
  });

  it("draws a bar for each network, worst first, and never rounds a gap away", async () => {
    const { sandbox, run } = setUp();
    tested(sandbox, "10.0.0.0/15", 1, { op_param_blacklist: "10.1.0.1" }).hosts = ["10.0.0.2", "10.1.0.2"];
    tested(sandbox, "10.2.0.0/16", 200);
    const { stdout } = await run("10.0.0.0/16 10.1.0.0/16 10.2.0.0/16 10.3.0.0/16", "--format", "html");
    assert.deepEqual(
      Array.from(stdout.matchAll(/class="bar"(.*?)<small>(\S+)/g), ([, bar, share]) =>
        [share, ...bar.match(/recent|old|none/g)].join(" "),
      ),
      ["0% none", "0% old", "99% recent none", "100% recent"],
    );
  });
});

describe("coverage, where the service does not show everything", () => {
  for (const [what, options, cause] of [
    ["has only the specification", { dialect: "spec" }, /does not show pentests' scopes/],
    [
      "hides exclusions",
      { quirks: { withoutMembers: ["Pentest.exclude_scope"] } },
      /it has no exclude_scope/,
    ],
    [
      "refuses to list pentests",
      { faults: [{ operation: "pentests_page", reply: "forbidden" }] },
      /pentests_page failed/,
    ],
  ] as [string, SandboxOptions, RegExp][]) {
    it(`gives no report if it ${what}`, async () => {
      const { sandbox, run } = setUp(options);
      tested(sandbox, "10.0.0.0/24");
      const { code, stdout, stderr } = await run("10.0.0.0/24", "--format", "html");
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, cause);
    });
  }

  for (const [options, cause] of [
    [{ quirks: { unlistedTypes: ["Phishing"] } }, /refused to list its templates of type Phishing/],
    [{ quirks: { withoutMembers: ["Query.op_templates"] } }, /no operation to list templates/],
    [
      { faults: [{ operation: "op_templates", reply: "forbidden", times: 99 }] },
      /templates could not be listed/,
    ],
  ] as [SandboxOptions, RegExp][]) {
    it(`says in every format: ${cause.source}`, async () => {
      const { sandbox, run, json } = setUp(options);
      tested(sandbox, "10.0.0.0/24");
      for (const format of FORMATS) {
        const { stdout, stderr } = await run("10.0.0.0/24", "--format", format);
        assert.match(stdout + stderr, cause);
      }
      const [{ status, templatesComplete }] = (await json("10.0.0.0/24")).networks;
      assert.deepEqual([status, templatesComplete], ["tested", false]);
      assert.match((await run("10.0.0.0/24")).stdout, /^tested .* not known$/m);
    });
  }
});

describe("coverage of several accounts", () => {
  const summary = ({ networks }) => networks.map(({ range, baseUrl, status }) => [range, baseUrl, status]);

  it("judges a private network by the account that has had it in scope, and a public one by all", async () => {
    const { sandbox, other, json } = withTwoRegions();
    tested(sandbox, "10.0.0.0/24,203.0.113.0/25");
    tested(other, "10.0.1.0/24,203.0.113.128/25");
    assert.equal((await json("10.0.0.0/24 10.0.1.0/24 203.0.113.0/24", "--fail-on-gap")).code, 0);
    const report = await json("10.0.0.0/24 10.0.1.0/24 10.0.2.0/24 203.0.113.0/24");
    assert.deepEqual(summary(report), [
      ["10.0.0.0/24", sandbox.baseUrl, "tested"],
      ["10.0.1.0/24", other.baseUrl, "tested"],
      ["10.0.2.0/24", undefined, "never"],
      ["203.0.113.0/24", undefined, "tested"],
    ]);
    assert.match(report.verdict, /^3 of 4 networks/);
  });

  it("gives a network that both have had in scope a line for each, and the worst status", async () => {
    const { sandbox, other, run, json } = withTwoRegions();
    tested(sandbox, "10.0.0.0/24");
    tested(other, "10.0.0.0/24", 200);
    const { code, networks, totals } = await json("10.0.0.0/24", "--fail-on-gap");
    const [{ status, ambiguous, accounts }] = networks;
    assert.deepEqual([code, networks.length, status, ambiguous, totals.tested], [2, 1, "stale", true, 0]);
    const lines = [`${other.baseUrl} stale`, `${sandbox.baseUrl} tested`];
    const csv = parse((await run("10.0.0.0/24", "--format", "csv")).stdout, { columns: true });
    for (const rows of [accounts, csv])
      assert.deepEqual(
        rows.map((row) => `${row.baseUrl} ${row.status}`),
        lines,
      );
    assert.match(
      (await run("10.0.0.0/24")).stdout,
      /^stale .* ambiguous\n {2}stale .*\n {2}tested [\s\S]*--account-column/m,
    );
  });

  it("takes a network's account from its URL, company or key variable, and refuses any other", async () => {
    const { world, sandbox, other, run, json } = withTwoRegions();
    world.env.US = other.portal.addKey("User", "Zürich AG");
    tested(sandbox, "10.0.0.0/24");
    const rows = ["EU", `${sandbox.baseUrl}/`, "zu\u0308rich ag"].map((account) => `10.0.0.0/24,${account}`);
    const args = ["--column", "prefix", "--account-column", "account"];
    assert.deepEqual(summary(await json(["prefix,account", ...rows].join("\n"), ...args)), [
      ["10.0.0.0/24", sandbox.baseUrl, "tested"],
      ["10.0.0.0/24", other.baseUrl, "never"],
    ]);
    const { code, stdout, stderr } = await run("prefix,account\n10.0.0.0/24,Asia", ...args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /"Asia" in row 2 is no connection's company.*"Zürich AG"/);
  });

  it("takes two keys of one account for one account", async () => {
    const { world, sandbox, json } = setUp();
    const PENTEST_CONNECTIONS = `${sandbox.baseUrl}=A,${sandbox.baseUrl}=B`;
    world.env = { PENTEST_CONNECTIONS, A: sandbox.apiKey, B: sandbox.portal.addKey("Read-only") };
    tested(sandbox, "10.0.0.0/24");
    const [{ ambiguous, runs }] = (await json("10.0.0.0/24")).networks;
    assert.deepEqual([ambiguous, runs], [false, 1]);
  });

  it("marks every gap as possibly wrong if one is not read, and gives the auditor no operator's advice", async () => {
    const { sandbox, other, run, json } = withTwoRegions();
    other.portal.keys.clear();
    tested(sandbox, "10.0.0.0/24");
    const inventory = "prefix,account\n10.0.0.0/24,EU\n10.0.1.0/24,Its company\n203.0.113.0/24,";
    const args = ["--column", "prefix", "--account-column", "account"];
    assert.deepEqual(
      (await json(inventory, ...args)).networks.map(({ possiblyWrong }) => possiblyWrong),
      [false, true, true],
    );
    assert.equal((await run(inventory, ...args)).stdout.match(/^never\? /gm).length, 2);
    const { stdout, stderr } = await run(inventory, ...args, "--format", "html");
    assert.match(stdout, /<title>Pentest coverage \(incomplete\): Sandbox/);
    assert.equal(stdout.match(/<small>possibly wrong/g).length, 2);
    assert.deepEqual([/API key/.test(stdout), /API key/.test(stderr)], [false, true]);
  });

  it("reports the rest when one shows no scopes, says so in the report itself, and exits with 1", async () => {
    const { sandbox, other, run } = withTwoRegions({ dialect: "spec" });
    tested(sandbox, "10.0.0.0/24");
    for (const format of FORMATS) {
      const { code, stdout } = await run("10.0.0.0/24", "--format", format, "--fail-on-gap");
      assert.equal(code, 1);
      assert.match(stdout, /incomplete/i);
      assert.ok(stdout.includes(other.baseUrl) && stdout.includes("10.0.0.0/24"), format);
    }
  });
});
