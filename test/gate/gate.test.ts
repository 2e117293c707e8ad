import assert from "node:assert/strict";
import fs from "node:fs";
import { Releases, scratchFiles, weakness } from "../support/samples/releases";
import { uuid } from "../support/simulator/declarations";

const DAY = 86_400_000;
const acceptance = (more = {}) => ({
  vulnId: "V-1",
  owner: "platform",
  reason: "SEC-412",
  expires: "2026-03-31",
  ...more,
});
const statuses = ({ weaknesses }) => weaknesses.map(({ status }) => status);

describe("a gate over several releases", () => {
  const write = scratchFiles();

  for (const dialect of ["spec", "full"] as const) {
    it(`passes the known, fails the new, and lets an acceptance through until it expires (${dialect})`, async () => {
      const world = new Releases({ dialect });
      const [known, fresh] = [weakness("V-1", "10.20.0.5"), weakness("V-2", "10.20.0.9")];
      const baseline = write((await world.release([known]).wait("--format", "json")).stdout);
      assert.equal((await world.release([known]).gate("--baseline", baseline)).code, 0);

      const second = world.release([fresh, known]);
      const failed = await second.gate("--baseline", baseline);
      assert.equal(failed.code, 2);
      assert.match(failed.stdout, /New: 1 weakness\n +high +Name of V-2 \(V-2\) on 10\.20\.0\.9/);

      const accept = write(
        "- vulnId: v-2\n  hosts: [10.20.0.0/28]\n  owner: platform\n  reason: SEC-412\n  expires: 2026-03-31\n",
      );
      const passed = await second.gate("--baseline", baseline, "--accept", accept, "--format", "json");
      assert.deepEqual([passed.code, statuses(JSON.parse(passed.stdout))], [0, ["known", "accepted"]]);

      const third = world.release([known, fresh]);
      for (const next of [write(passed.stdout), second.id]) {
        world.now = Date.UTC(2026, 3, 1) - 1;
        assert.equal((await third.gate("--baseline", next, "--accept", accept)).code, 0);
        world.now += 1;
        const { code, stdout } = await third.gate("--baseline", next, "--accept", accept);
        assert.equal(code, 2);
        assert.match(
          stdout,
          /No longer accepted: 1 weakness\n.*V-2.*\n +The acceptance by platform expired after 2026-03-31: SEC-412/,
        );
      }
      assert.deepEqual(world.sandbox.mutations, []);
    });
  }

  it("tells whoever must fix it what is new, worse, accepted and gone", async () => {
    const world = new Releases();
    const old = world.release([
      weakness("WORSE", "10.0.0.1", { severity: "LOW" }),
      weakness("KNOWN", "10.0.0.1"),
      weakness("FIXED", "10.0.0.1"),
      weakness("OFF", "10.0.0.7"),
    ]);
    const link = "https://portal.example/w";
    const proven = {
      hasProof: true,
      isKnownExploited: true,
      fix: "Patch it.\nThen restart.",
      link: `${link}/1`,
    };
    const { stdout } = await world
      .release([
        weakness("NEW", "10.0.0.2", { port: 445 }),
        weakness("NEW", "10.0.0.3", { port: 445, ...proven }),
        weakness("WORSE", "10.0.0.1", { link }),
        weakness("KNOWN", "10.0.0.1"),
        weakness("V-1", "10.0.0.1"),
      ])
      .gate("--baseline", old.id, "--accept", write([acceptance()]));
    assert.deepEqual(stdout.replace(/ \([^)]*-.*?\)/g, "").split("\n"), [
      "Failed: 3 weaknesses are high or worse, apart from those that are known or accepted.",
      "The pentest v2 reached 12 hosts and is done.",
      "Its baseline is v1.",
      "Weaknesses: 0 critical, 5 high, 0 medium, 0 low.",
      'Account: http://127.0.0.1:1/v1 ("Sandbox Inc.").',
      "",
      "New: 2 weaknesses",
      "  high  Name of NEW (NEW) on 10.0.0.2:445, 10.0.0.3:445",
      "        The portal has proof of exploitation for 1 of 2.",
      "        CISA lists it as exploited in the wild.",
      "        Fix: Patch it. Then restart.",
      "        https://portal.example/w/1",
      "",
      "Worse than in the baseline: 1 weakness",
      "  high  Name of WORSE (WORSE) on 10.0.0.1",
      "        It was low in the baseline.",
      "        https://portal.example/w",
      "",
      "Accepted: 1 weakness",
      "  high  Name of V-1 on 10.0.0.1",
      "        Accepted by platform until 2026-03-31: SEC-412",
      "",
      "Known from the baseline: 1 weakness",
      "  high  Name of KNOWN (KNOWN) on 10.0.0.1",
      "",
      "Fixed: 1 weakness",
      "  high  Name of FIXED (FIXED) on 10.0.0.1",
      "",
      "Gone, but not shown to be fixed: 1 weakness",
      "  high  Name of OFF (OFF) on 10.0.0.7",
      "",
    ]);
  });
});

describe("wait --baseline", () => {
  const write = scratchFiles();
  const web = (asset: string) => weakness("V-1", null, { asset });
  const onPort = (port: number) => weakness("V-1", "10.0.0.1", { port });
  const account = (asset: string) => weakness("V-1", "10.0.0.4", { port: 445, asset });
  const at = (severity: string) => weakness("V-1", "10.0.0.1", { severity });

  for (const [what, before, after, expected, dialect = "full"] of [
    ["another host", [weakness("V-1", "10.0.0.1")], [weakness("V-1", "10.0.0.2")], ["new"]],
    ["another port", [onPort(80)], [onPort(80), onPort(443)], ["known", "new"]],
    ["the same port twice", [onPort(80)], [onPort(80), onPort(80)], ["known", "new"]],
    ["another site", [web("a.example")], [web("a.example"), web("b.example")], ["known", "new"]],
    ["an id in another case", [weakness("cve-1", "10.0.0.1")], [weakness("CVE-1", "10.0.0.1")], ["known"]],
    [
      "an address spelt otherwise",
      [weakness("V-1", "2001:DB8:0::1")],
      [weakness("V-1", "2001:db8::1")],
      ["known"],
    ],
    [
      "a renamed host and vulnerability",
      [at("HIGH")],
      [{ ...at("HIGH"), name: "Other", asset: "db" }],
      ["known"],
    ],
    [
      "two more accounts on one port",
      [account("b")],
      [account("a"), account("b"), account("c")],
      ["new", "known", "new"],
    ],
    ["a worse one beside the known one", [at("HIGH")], [at("CRITICAL"), at("HIGH")], ["new", "known"]],
    ["a site whose accent is composed otherwise", [web("cafe\u0301")], [web("caf\u00e9")], ["known"]],
    ["a higher severity", [at("HIGH")], [at("CRITICAL")], ["worse"]],
    ["a lower severity", [at("CRITICAL")], [at("HIGH")], ["known"]],
    ["a severity that has become unknown", [at("CRITICAL")], [at("SEVERE")], ["worse"]],
    [
      "one more port, where ports are not shown",
      [onPort(80)],
      [onPort(80), onPort(443)],
      ["known", "new"],
      "spec",
    ],
    ["one more site, where sites are not shown", [web("a")], [web("a"), web("b")], ["known", "new"], "spec"],
  ] as const) {
    it(`judges ${what} alike from an id and from a file`, async () => {
      const world = new Releases({ dialect });
      const [old, next] = [world.release([...before]), world.release([...after])];
      for (const baseline of [old.id, write((await old.wait("--format", "json")).stdout)]) {
        const result = await next.json("--baseline", baseline);
        assert.deepEqual(statuses(result), expected);
        assert.equal(result.code, expected.every((status) => status === "known") ? 0 : 2);
      }
    });
  }

  it("keeps the key that other tools track alerts by", async () => {
    const { weaknesses } = await new Releases().release([onPort(445)]).json();
    assert.equal(weaknesses[0].key, "f5a70cfdd8ff94d73d6e71f4050fbc04");
  });

  it("names the new accounts, and counts those that are gone", async () => {
    const world = new Releases();
    const [one, three] = [["b"], ["a", "b", "c"]].map((names) => world.release(names.map(account)));
    assert.match(
      (await three.gate("--baseline", one.id)).stdout,
      /New: 2 weaknesses\n.* on 10\.0\.0\.4:445 \(host-4\.example, a\), 10\.0\.0\.4:445 \(host-4\.example, c\)\n/,
    );
    assert.deepEqual(
      (await one.json("--baseline", three.id)).gone.map(({ asset }) => asset),
      ["a", "c"],
    );
    assert.match(
      (await world.release([onPort(80), onPort(80)]).gate()).stdout,
      /:80 \(host-1\.example\) ×2\n/,
    );
  });

  it("shows no address or version as a host's name", async () => {
    const hostNames = ["10.0.0.1", "fe80::1", "10.0.19041", "7.4p1", "v2", "1.pool.example"];
    const { weaknesses } = await new Releases()
      .release([hostNames, hostNames.slice(0, -1)].map((names) => ({ ...at("HIGH"), hostNames: names })))
      .json();
    assert.deepEqual(
      weaknesses.map(({ hostName }) => hostName),
      ["1.pool.example", undefined],
    );
  });

  it("is inconclusive under half of the baseline's hosts, unless --min-hosts is given", async () => {
    const world = new Releases();
    const old = world.release([], { hostsCount: 141 });
    for (const baseline of [old.id, write((await old.wait("--format", "json")).stdout)]) {
      const gate = (hostsCount: number, ...args: string[]) =>
        world.release([], { hostsCount }).gate("--baseline", baseline, ...args);
      const thin = await gate(70);
      assert.deepEqual(
        [thin.code, (await gate(71)).code, (await gate(1, "--min-hosts", "1")).code],
        [1, 0, 0],
      );
      assert.match(
        thin.stderr,
        /Inconclusive: the pentest reached 70 of its baseline's 141 hosts\..* --min-hosts/,
      );
    }
  });

  it("writes JSON in ASCII, which no shell's code page can change", async () => {
    const { stdout } = await new Releases().release([web("café 東京 🙂")]).wait("--format", "json");
    assert.match(stdout, /^[\n -~]+$/);
    assert.equal(JSON.parse(stdout).weaknesses[0].asset, "café 東京 🙂");
  });

  it("calls a weakness fixed only where its host is listed as reached in scope", async () => {
    const fixed = async (options) => {
      const world = new Releases(options);
      const old = world.release([1, 2, 3].map((n) => weakness(`V-${n}`, `10.0.0.${n}`)).concat(web("a")));
      const next = world.release([], { hosts: ["10.0.0.1"], hostsOutOfScope: ["10.0.0.2"] });
      const { code, gone } = await next.json("--baseline", old.id, "--min-hosts", "1");
      assert.deepEqual([code, gone.length], [0, 4]);
      return gone.filter((each) => each.fixed).map(({ asset }) => asset);
    };
    assert.deepEqual(await fixed({}), ["10.0.0.1", "a"]);
    assert.deepEqual(await fixed({ dialect: "spec" }), []);
  });

  it("does without the details that a service lacks", async () => {
    const withoutMembers = ["Vuln.mitigations", "Weakness.portal_url", "Weakness.has_proof"];
    const found = weakness("V-1", "10.0.0.1", { fix: "Patch it.", hasProof: true });
    const [{ fix, link, hasProof, ip }] = (
      await new Releases({ quirks: { withoutMembers } }).release([found]).json()
    ).weaknesses;
    assert.deepEqual([fix, link, hasProof, ip], [undefined, undefined, undefined, "10.0.0.1"]);
  });

  it("reads a file that is named after its pentest, in UTF-16, and warns that it failed", async () => {
    const world = new Releases();
    const old = world.release([at("HIGH")]);
    const saved = Buffer.from(`\ufeff${(await old.gate("--format", "json")).stdout}`, "utf16le");
    const { code, stderr } = await world.release([at("HIGH")]).gate("--baseline", write(saved, old.id));
    assert.equal(code, 0);
    assert.match(stderr, /failed its own gate/);
  });

  const edited =
    (edit) =>
    async ({ old }) =>
      write(edit(JSON.parse((await old.wait("--format", "json")).stdout)));
  const spoilt =
    (changes) =>
    ({ old }) =>
      Object.assign(old.op, changes).id;
  for (const [what, make, cause] of [
    ["the judged pentest", ({ next }) => next.id, /judged pentest itself/],
    [
      "a file of the judged pentest",
      (both) => edited((json) => ({ ...json, pentest: { ...json.pentest, opId: both.next.id } }))(both),
      /judged pentest itself/,
    ],
    [
      "a pentest that was stopped",
      spoilt({ state: "ended" }),
      /did not run to its end \(its state is ended\)/,
    ],
    ["a pentest without results", spoilt({ etlCompletedAt: undefined }), /reached any host|no results/],
    ["a pentest that reached nothing", spoilt({ hostsCount: 0 }), /proves nothing/],
    ["an unknown id", () => uuid(9), /is no pentest of this account/],
    [
      "a list that cannot be read",
      ({ world, old }) => {
        world.sandbox.addFault({ operation: "weaknesses_page", reply: "forbidden" });
        return old.id;
      },
      /cannot be read whole/,
    ],
    ["a missing file", () => "baseline.json", /neither a file nor a pentest's id/],
    ["an unset variable", () => "", /neither a file nor a pentest's id/],
    ["an empty file", () => write(""), /is empty/],
    ["a cut-off file", edited((json) => JSON.stringify(json).slice(0, -9)), /not a whole JSON object/],
    ["a file with weaknesses missing", edited((json) => ({ ...json, weaknesses: [] })), /fewer weaknesses/],
    [
      "a file of an inconclusive pentest",
      edited((json) => ({ ...json, outcome: "inconclusive" })),
      /inconclusive/,
    ],
    ["another command's JSON", () => write({ version: 1, pentests: [] }), /is not the JSON of a gate/],
    [
      "a file over the limit",
      () => {
        const file = write("");
        fs.truncateSync(file, 2 ** 27 + 1);
        return file;
      },
      /over the limit of 128 MiB/,
    ],
  ] as const) {
    it(`refuses ${what} before the wait begins`, async () => {
      const world = new Releases();
      const [old, next] = [world.release([at("HIGH")]), world.release([])];
      const baseline = await make({ world, old, next });
      if (baseline !== next.id) next.op.state = "running";
      const { code, stdout, stderr } = await next.gate("--baseline", baseline);
      assert.deepEqual([code, stdout, world.sleeps], [1, "", []]);
      assert.match(stderr, /^error: --baseline: /);
      assert.match(stderr, cause);
    });
  }
});

describe("what release 5ed465b wrote", () => {
  const write = scratchFiles();
  const read = (file: string) => fs.readFileSync(`${__dirname}/../fixtures/gate-5ed465b/${file}`, "utf8");
  const saved = read("baseline.json");
  const again = () => new Releases().release(JSON.parse(read("findings.json")));

  for (const [how, content] of Object.entries({
    "as it is": saved,
    "in NFD": saved.normalize("NFD"),
    "in NFC": saved.normalize("NFC"),
  })) {
    it(`is a baseline in which all is known, ${how}`, async () => {
      const result = await again().json("--baseline", write(content));
      assert.deepEqual([result.code, statuses(result), result.gone], [0, Array(6).fill("known"), []]);
    });
  }

  it("is refused as a baseline if it was saved in a code page", async () => {
    const { code, stderr } = await again().gate(
      "--baseline",
      write(Buffer.from(saved.normalize(), "latin1")),
    );
    assert.deepEqual([code, /is not UTF-8/.test(stderr)], [1, true]);
  });

  it("has today's keys and fingerprints, and its rules but for a lower severity", async () => {
    const keys = ({ weaknesses }) => weaknesses.map(({ key }) => key);
    assert.deepEqual(keys(await again().json()), keys(JSON.parse(saved)));
    const alerts = (sarif: string) =>
      JSON.parse(sarif)
        .runs[0].results.map(
          (result) => `${result.partialFingerprints.primaryLocationLineHash} ${result.ruleId}`,
        )
        .sort();
    assert.deepEqual(
      alerts((await again().wait("--format", "sarif")).stdout).map((alert) => alert.replace(/\/low$/, "")),
      alerts(read("pentest.sarif")),
    );
  });
});

describe("wait --accept", () => {
  const write = scratchFiles();

  it("takes every file that it is given, in any order", async () => {
    const world = new Releases();
    const found = [weakness("V-1", "10.0.0.1"), weakness("V-2", "10.0.0.1")];
    const [old, next] = [world.release(found), world.release(found)];
    const files = [write([acceptance({ expires: "2025-12-31" })]), write([acceptance({ vulnId: "V-2" })])];
    for (const order of [files, files.toReversed()]) {
      const result = await next.json("--baseline", old.id, ...order.flatMap((file) => ["--accept", file]));
      assert.deepEqual([result.code, statuses(result)], [2, ["new", "accepted"]]);
    }
  });

  it("takes midnight in UTC for its day, as YAML and JSON tools write it", async () => {
    const ends = ["2026-03-31T00:00:00Z", "2026-03-31T00:00:00.000Z", "2026-03-31 00:00:00+00:00"];
    const file = write(ends.map((expires) => acceptance({ expires })));
    const { acceptances } = await new Releases().release([]).json("--accept", file);
    assert.deepEqual(
      acceptances.map(({ expires }) => expires),
      Array(3).fill("2026-03-31"),
    );
  });

  it("accepts on the named addresses and assets, and on no others", async () => {
    const places = ["10.0.0.0", "10.0.0.15", "10.0.0.16", "10.0.1.5", "2001:db8::1"];
    const findings = [
      ...places.map((ip) => weakness("V-1", ip)),
      ...["https://Café.example/", "https://café.example/admin"].map((asset) =>
        weakness("V-1", null, { asset }),
      ),
      weakness("V-2", "10.0.0.1"),
    ];
    const hosts = ["10.0.0.0/28", "10.0.1.4-9", "2001:DB8::/64", "https://cafe\u0301.example/"];
    const { weaknesses } = await new Releases()
      .release(findings)
      .json("--accept", write([acceptance({ hosts })]));
    assert.deepEqual(
      weaknesses.filter(({ status }) => status === "new").map(({ asset }) => asset),
      ["10.0.0.16", "https://café.example/admin", "10.0.0.1"],
    );
  });

  it("lets a renewal stand beside an expired entry, and --ignore stand over both", async () => {
    const { json } = new Releases().release([weakness("V-1", "10.0.0.1")]);
    const [expired, renewed] = [acceptance({ expires: "2025-12-31" }), acceptance()];
    for (const entries of [
      [expired, renewed],
      [renewed, expired],
    ])
      assert.deepEqual(statuses(await json("--accept", write(entries))), ["accepted"]);
    assert.deepEqual(statuses(await json("--accept", write([expired]), "--ignore", "V-1")), ["ignored"]);
  });

  it("names the owner of each that has expired, expires within 14 days or matches nothing", async () => {
    const world = new Releases();
    const { gate } = world.release([3, 4, 5].map((host) => weakness("V-1", `10.0.0.${host}`)));
    const file = write([
      acceptance({ owner: "later", expires: "2026-01-16", hosts: ["10.0.0.3"] }),
      acceptance({ owner: "soon", expires: "2026-01-15", hosts: ["10.0.0.4"] }),
      acceptance({ owner: "late", expires: "2025-12-31", hosts: ["10.0.0.5"] }),
      acceptance({ owner: "idle", hosts: ["10.0.0.2"] }),
    ]);
    const notes = [
      "The acceptance of V-1 by late expired after 2025-12-31. Fix the weakness, or renew it.",
      "The acceptance of V-1 by soon expires after 2026-01-15. Fix the weakness, or renew it.",
      "The acceptance of V-1 by idle matches no weakness. Check its vulnId and hosts, or remove it.",
    ];
    assert.ok((await gate("--accept", file)).stdout.endsWith(`\n\n${notes.join("\n")}\n`));
    await gate("--accept", file, "--format", "sarif");
    assert.deepEqual(world.warnings, notes);
  });

  it("goes by the day of the verdict, not by the day on which the wait began", async () => {
    const world = new Releases();
    const { op, gate } = world.release([weakness("V-1", "10.0.0.1")]);
    const midnight = world.now + DAY;
    world.now = midnight - 60_000;
    op.state = "running";
    world.onTime = () => world.now >= midnight && op.finish();
    assert.equal((await gate("--accept", write([acceptance({ expires: "2026-01-01" })]))).code, 2);
  });

  it("reads numbers as they are written, shared members, and a file of comments", async () => {
    const { json } = new Releases().release([weakness("1e5", "10.0.0.1"), weakness("007", "10.0.0.1")]);
    const text =
      "\ufeff- &first\r\n  vulnId: 1e5\r\n  owner: Zoë\r\n  reason: 0412\r\n  expires: 2026-3-31\r\n- <<: *first\r\n  vulnId: 007\r\n";
    const { code, weaknesses } = await json("--accept", write(text));
    assert.deepEqual(
      [code, weaknesses[0].acceptance],
      [0, { owner: "Zoë", reason: "0412", expires: "2026-03-31", expired: false }],
    );
    assert.equal(
      (await json("--accept", write(`# From an old Mac\r${text.slice(1).replaceAll("\n", "")}`))).code,
      0,
    );
    assert.equal((await json("--accept", write("# None yet.\n"))).code, 2);
  });

  it("lets hundreds of entries refer to one owner", async () => {
    const lines = ["&team platform", ...Array(300).fill("*team")].map(
      (owner) => `- { vulnId: V-1, owner: ${owner}, reason: b, expires: 2026-03-31 }`,
    );
    const { acceptances } = await new Releases().release([]).json("--accept", write(lines.join("\n")));
    assert.deepEqual([acceptances.length, acceptances.at(-1).owner], [301, "platform"]);
  });

  const entry = "- vulnId: V-1\n  owner: a\n  reason: b\n  expires: 2026-03-31\n";
  for (const [what, content, cause] of [
    [
      "a misspelt key",
      `${entry}  host: [10.0.0.1]`,
      /acceptances\[0\]\.host: is not a known name\. Did you mean hosts\?/,
    ],
    ["an empty list of hosts", `${entry}  hosts: []`, /\.hosts: .*leave hosts out/],
    ["blank hosts", `${entry}  hosts:`, /\.hosts: .*leave hosts out/],
    ["a blank host", `${entry}  hosts: [""]`, /\.hosts/],
    ["hosts that slipped into an entry of their own", `${entry}- hosts: [10.0.0.1]`, /\[1\]\.vulnId/],
    [
      "hosts that slipped into the reason",
      entry.replace("b\n", "b\n    hosts: [10.0.0.1]\n"),
      /not valid YAML.*line 3/,
    ],
    ["a subnet with host bits", `${entry}  hosts: [10.0.0.5/24]`, /has host bits set/],
    ["a mistyped address", `${entry}  hosts: [10.0.0.300]`, /is not an address/],
    ["a wildcard", `${entry}  hosts: ["*.example"]`, /has a wildcard/],
    ["no owner", entry.replace("owner: a", "owner: ~"), /\.owner: /],
    ["no end", entry.replace(/ +expires.*/, ""), /\.expires: /],
    ["a day that does not exist", entry.replace("03-31", "02-30"), /\.expires: "2026-02-30"/],
    ["a date that could mean two days", entry.replace("2026-03-31", "01/02/2026"), /year first/],
    ["a key given twice", `${entry}  expires: 2030-01-01`, /unique at line 5/],
    ["a second document", `${entry}---\n${entry}`, /second document/],
    ["a map in place of a list", "vulnId: V-1", /Give a list/],
    ["a file over the limit", "#".repeat(2 ** 20 + 1), /over the limit of 1 MiB/],
  ] as const) {
    it(`refuses ${what} before it asks anything`, async () => {
      const world = new Releases();
      const { code, stdout, stderr } = await world.release([]).gate("--accept", write(content));
      assert.deepEqual([code, stdout, world.sandbox.requests], [1, "", []]);
      assert.match(stderr, /^error: --accept: /);
      assert.match(stderr, cause);
    });
  }
});

describe("the pages of weaknesses", () => {
  const many = (length: number) =>
    Array.from({ length }, (_, at) => weakness("V-1", `10.0.${at >> 8}.${at & 255}`));

  it("are read side by side, each once, and come in order", async () => {
    const world = new Releases({ quirks: { unstablePages: true } });
    const runtime = world.runtime();
    const fetch = async (url, init) => runtime.sleep(1000).then(() => runtime.fetch(url, init));
    world.runtime = () => ({ ...runtime, fetch });
    const [start, findings] = [world.now, many(2050)];
    const { weaknesses } = await world.release(findings, { hostsCount: 2050 }).json();
    assert.deepEqual(
      weaknesses.map(({ ip }) => ip),
      findings.map(({ ip }) => ip),
    );
    // The sign-in, the pentest, three steps to the fixes, two rounds of pages, and as many again for the hosts.
    assert.deepEqual([world.count("weaknesses_page"), (world.now - start) / 1000], [21, 12]);
  });

  it("are all read under a rate limit, and past a count that is too low", async () => {
    const findings = many(1000);
    const world = new Releases({
      quirks: { rateLimit: { perSecond: 2 } },
      onRequest: ({ operation }) =>
        operation === "weaknesses_page" && findings.length === 1000 && findings.push(...many(150)),
    });
    assert.equal((await world.release(findings).json()).weaknesses.length, 1150);
    assert.ok(world.sandbox.requests.some(({ rateLimited }) => rateLimited));
  });

  it("give no verdict if one in the middle is refused, and no more are asked for", async () => {
    const world = new Releases({ faults: [{ operation: "weaknesses_page", reply: "forbidden", skip: 3 }] });
    const { code, stdout } = await world.release(many(10_000)).gate();
    assert.deepEqual([code, stdout], [1, ""]);
    assert.ok(world.count("weaknesses_page") < 40);
  });
});
