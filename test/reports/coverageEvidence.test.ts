import assert from "node:assert/strict";
import { scratchFiles } from "../support/samples/releases";
import { DAY, hostsOf, Programme, weakness } from "./programme";

const STORES = Array.from({ length: 20 }, (_, at) => `10.0.${at}.0/24`).join("\n");
const cover = async (world: Programme, input: string, ...args: string[]) => {
  const { code, stdout, stderr } = await world.command(
    ["coverage", "-", "--fail-on-gap", "--format", "json", ...args],
    { input },
  );
  assert.ok(stdout, stderr);
  return { code, ...JSON.parse(stdout) };
};
const page = async (world: Programme, input: string, ...args: string[]) =>
  (await world.command(["coverage", "-", "--format", "html", ...args], { input })).stdout;

describe("a network in coverage", () => {
  const write = scratchFiles();

  it("is unreached if the pentest of its /16 reached one host", async () => {
    const world = new Programme();
    const { id } = world.oneOff({ hosts: ["10.0.3.1"] });
    const { code, totals, networks } = await cover(world, STORES);
    assert.deepEqual([code, totals.unreached], [2, 20]);
    assert.deepEqual(
      networks[3].discounted.map(({ opId, why }) => [opId, why]),
      [[id, "thin"]],
    );
  });

  it("is tested only if a host, or a weakness, shows that the pentest reached it", async () => {
    const world = new Programme();
    world.oneOff({
      hosts: hostsOf("10.0.3", 9),
      hostsOutOfScope: ["10.0.4.1"],
      findings: [weakness("V", "10.0.5.1")],
    });
    const { networks } = await cover(world, STORES);
    assert.deepEqual(
      networks
        .slice(3, 6)
        .map(({ status, hostsReached, discounted }) => [status, hostsReached, discounted[0]?.why]),
      [
        ["tested", 9, undefined],
        ["unreached", undefined, "noHost"],
        ["tested", 1, undefined],
      ],
    );
  });

  it("is not tested by a schedule's run that reached under half of its usual hosts", async () => {
    const world = new Programme();
    world.site("s", (op, week) =>
      Object.assign(op, { hosts: week < 2 ? hostsOf("10.0.0", 100) : hostsOf("10.0.1", 9) }),
    );
    const { networks } = await cover(world.goTo("2026-01-20"), STORES);
    assert.deepEqual(
      networks
        .slice(0, 2)
        .map(({ status, runs, discounted }) => [status, runs, discounted.map(({ why }) => why)]),
      [
        ["tested", 2, ["thin"]],
        ["unreached", 0, ["thin", "noHost", "noHost"]],
      ],
    );
  });

  it("is possibly wrong, in an incomplete report, if its pentest's hosts cannot be read", async () => {
    const world = new Programme({ faults: [{ operation: "hosts_page", reply: "forbidden" }] });
    world.oneOff();
    const { code, outcome, networks } = await cover(world, "10.0.0.0/24 10.9.0.0/24");
    assert.deepEqual(
      [code, outcome, networks.map(({ status, possiblyWrong }) => `${status} ${possiblyWrong}`)],
      [1, "incomplete", ["unreached true", "never false"]],
    );
  });

  it("is judged by the scope where the service lists no hosts, and the verdict says so", async () => {
    const world = new Programme({ quirks: { withoutMembers: ["Query.hosts_page"] } });
    world.oneOff();
    const { code, verdict } = await cover(world, STORES);
    assert.equal(code, 0);
    assert.match(verdict, /^20 of 20 networks .* lists no hosts/);
  });

  it("gives its last test however old that is, and reads no older pentest than it needs", async () => {
    const world = new Programme();
    const first = world.oneOff({ hosts: hostsOf("10.0.1", 9) });
    for (let run = 0; run < 150; run++) {
      world.now += DAY;
      world.oneOff({ hosts: hostsOf("10.0.0", 9) });
    }
    await cover(world, "10.0.0.0/24", "--max-age", "9");
    assert.equal(world.runsRead(), 10);
    const [{ status, opIds }] = (await cover(world, "10.0.1.0/24", "--max-age", "9")).networks;
    assert.deepEqual([status, opIds], ["unreached", [first.id]]);
  });

  it("does not age in a freeze of --rules that covers it", async () => {
    const world = new Programme();
    world.oneOff({ hosts: ["10.0.0.1", "10.0.1.1"] });
    const freezes = [{ from: "2026-01-10", to: "2026-02-28", timeZone: "UTC", scope: ["10.0.0.0/24"] }];
    const args = [
      "--max-age",
      "30",
      "--rules",
      write({ runtime: "nodejs", config: { "pentest:guardrails": { value: { freezes } } } }),
    ];
    const statuses = async (date: string) =>
      (await cover(world.goTo(date), "10.0.0.0/24 10.0.1.0/24", ...args)).networks.map(
        ({ status }) => status,
      );
    assert.deepEqual(await statuses("2026-02-20"), ["tested", "stale"]);
    assert.match((await cover(world, "10.0.0.0/24", ...args)).verdict, /not counting freezes/);
    assert.deepEqual(await statuses("2026-03-23"), ["tested", "stale"]);
    assert.deepEqual(await statuses("2026-03-24"), ["stale", "stale"]);
  });

  describe("that two accounts may each have", () => {
    const BOTH = "prefix,site\n10.0.0.0/24,Berlin\n10.0.0.0/24,Austin";
    const twoAccounts = () => {
      const world = new Programme();
      const other = world.addRegion();
      const PENTEST_CONNECTIONS = `${world.sandbox.baseUrl}=EU,${other.baseUrl}=US`;
      world.env = { PENTEST_CONNECTIONS, EU: world.sandbox.apiKey, US: other.apiKey };
      world.oneOff(
        { hosts: ["10.0.0.1", "203.0.113.1"] },
        { op_param_max_scope: "10.0.0.0/24,203.0.113.0/24" },
      );
      return { world, other };
    };

    it("is ambiguous, and a gap, if several rows share its range", async () => {
      const { world, other } = twoAccounts();
      const judged = async () => {
        const { code, networks } = await cover(world, BOTH, "--column", "prefix");
        return [code, networks[0].ambiguous, networks[0].status];
      };
      assert.deepEqual(await judged(), [2, true, "never"]);
      other.portal.addOp({ op_param_max_scope: "10.0.0.0/24" }).finish();
      assert.deepEqual(await judged(), [2, true, "ambiguous"]);
      assert.match(await page(world, BOTH, "--column", "prefix"), /2 rows share this range/);
    });

    it("is possibly wrong exactly if the account that was not read could change it", async () => {
      const { world, other } = twoAccounts();
      other.portal.keys.clear();
      const rows = [
        "10.0.0.0/24,",
        "10.0.0.0/25,EU",
        "10.0.1.0/24,EU",
        "10.0.2.0/24,US",
        "203.0.113.0/24,",
        "198.51.100.0/24,",
        "10.0.3.0/24,",
      ];
      const args = ["--column", "prefix", "--account-column", "account", "--exclude", write("10.0.3.0/24")];
      const { networks } = await cover(world, ["prefix,account", ...rows].join("\n"), ...args);
      assert.deepEqual(
        networks.map(({ status, possiblyWrong }) => `${status}${possiblyWrong ? "?" : ""}`),
        ["tested?", "tested", "never", "never?", "tested", "never?", "excluded"],
      );
      const html = await page(world, ["prefix,account", ...rows].join("\n"), ...args);
      assert.deepEqual(
        html.match(/<h2.*?<\/h2>/g).filter((heading) => !heading.includes("(incomplete)")),
        [],
      );
      assert.match(html, /@top-left \{ content: "This report is incomplete/);
    });
  });

  it("is not shown as never in scope if its pentest was discounted", async () => {
    const world = new Programme();
    world.oneOff({}, { op_type: "NetworkEnumeration" });
    const html = await page(world, "10.0.0.0/24");
    assert.match(
      html,
      /Last in scope on <span class="tight">2026-01-01.*Not counted, as it is an enumeration/,
    );
    assert.doesNotMatch(html, /never in scope/);
  });

  it("shows a label's soft hyphens and Thai word breaks as nothing, and still spells out what could mislead", async () => {
    const input = "prefix,site\n10.0.0.0/24,Rechen\u00adzentrum สำนักงาน\u200bใหญ่ pay\u200bpal \u202eabc";
    assert.match(
      await page(new Programme(), input, "--column", "prefix"),
      /Rechenzentrum สำนักงานใหญ่ pay\\u200bpal \\u202eabc/,
    );
  });

  it("lines up the columns after a Japanese label", async () => {
    const input = "prefix,site\n10.0.0.0/24,東京本社\n10.0.1.0/24,Berlin01";
    const { stdout } = await new Programme().command(["coverage", "-", "--column", "prefix"], { input });
    assert.match(stdout, /東京本社 {2}0%.*\n.*Berlin01 {2}0%/);
  });
});
