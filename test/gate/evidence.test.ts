import assert from "node:assert/strict";
import { hostsOf } from "../reports/programme";
import { Releases, scratchFiles, weakness } from "../support/samples/releases";

const STAGING = hostsOf("10.0.0", 80);
const critical = weakness("V-1", "10.0.0.5", { severity: "CRITICAL", port: 445 });

describe("what the gate takes as evidence", () => {
  const write = scratchFiles();
  const withForm = (release, form: object) => {
    Object.assign(release.op.form, form);
    return release;
  };
  /** The baseline by its id, as a file, and as a file of a release that saved no hosts. */
  const baselinesOf = async (old) => {
    const saved = JSON.parse((await old.wait("--format", "json")).stdout);
    return [old.id, write(saved), write({ ...saved, hosts: undefined })];
  };

  it("is inconclusive for as many hosts on another network, unless --min-hosts is given", async () => {
    const world = new Releases();
    const old = world.release([], { hosts: STAGING, hostsCount: 80 });
    const next = world.release([], { hosts: hostsOf("10.9.0", 80), hostsCount: 80 });
    for (const baseline of await baselinesOf(old)) {
      const { code, verdict } = await next.json("--baseline", baseline);
      assert.deepEqual(
        [code, verdict],
        [1, "Inconclusive: the pentest reached 0 of its baseline's 80 hosts"],
      );
      assert.equal((await next.gate("--baseline", baseline, "--min-hosts", "50")).code, 0);
    }
  });

  it("knows a baseline's host by its name or by its address", async () => {
    const world = new Releases();
    const named = (hosts: string[], prefix: string) => ({
      hosts,
      hostNames: Object.fromEntries(hosts.map((ip, at) => [ip, prefix + at])),
    });
    const old = world.release([], named(STAGING, "web"));
    for (const hosts of [named(hostsOf("10.9.0", 80), "web"), named(STAGING, "pod")])
      assert.equal((await world.release([], hosts).gate("--baseline", old.id)).code, 0);
  });

  for (const [what, form, alone] of [
    ["an enumeration", { op_type: "NetworkEnumeration" }, 1],
    ["a targeted test", { targeted_test_id: "t" }, 0],
  ] as const)
    it(`calls nothing fixed after ${what}, which is inconclusive against a baseline`, async () => {
      const world = new Releases();
      const old = world.release([critical], { hosts: STAGING });
      const next = withForm(world.release([], { hosts: STAGING }), form);
      for (const more of [[], ["--min-hosts", "1"]]) {
        const { code, outcome, gone } = await next.json("--baseline", old.id, ...more);
        assert.deepEqual([code, outcome, gone.map(({ fixed }) => fixed)], [1, "inconclusive", [false]]);
      }
      assert.deepEqual([(await next.gate()).code, (await next.wait()).code], [alone, 0]);
    });

  it("is inconclusive against a baseline if only the agent's host was reached, or the hosts cannot be read", async () => {
    const world = new Releases();
    const old = world.release([], { hosts: STAGING.slice(0, 2) });
    assert.equal(
      (await world.release([], { hosts: STAGING.slice(0, 1) }).gate("--baseline", old.id)).code,
      1,
    );
    const [, saved] = await baselinesOf(old);
    world.sandbox.addFault({ operation: "hosts_page", reply: "forbidden", times: 2 });
    const next = world.release([], { hosts: STAGING });
    const { code, failures } = await next.json("--baseline", saved);
    assert.deepEqual([code, failures.length], [1, 1]);
    assert.deepEqual([(await next.gate()).code, world.warnings.length], [0, 1]);
  });

  it("lets the scope stand in where no hosts are listed, and says so", async () => {
    const world = new Releases({ quirks: { withoutMembers: ["Query.hosts_page"] } });
    const on = (op_param_max_scope: string, findings = []) =>
      withForm(world.release(findings), { op_param_max_scope });
    const old = on("10.0.0.0/24", [critical]);
    assert.equal((await on("10.9.0.0/24").gate("--baseline", old.id)).code, 1);
    const { code, verdict, gone } = await on("10.0.0.0/24").json("--baseline", old.id);
    assert.deepEqual([code, /lists no hosts/.test(verdict), gone[0].fixed], [0, true, false]);
  });

  it("does not call a weakness fixed on its host's successor", async () => {
    const world = new Releases();
    const old = world.release([critical], { hosts: STAGING, hostNames: { "10.0.0.5": "anna" } });
    const next = world.release([], { hosts: STAGING, hostNames: { "10.0.0.5": "ben" } });
    assert.equal((await next.json("--baseline", old.id)).gone[0].fixed, false);
  });

  it("knows a weakness that loses its ip, and keeps that address as its asset", async () => {
    const world = new Releases();
    const old = world.release([critical]);
    const { weaknesses, gone } = await world
      .release([{ ...critical, ip: null, asset: "10.0.0.5" }])
      .json("--baseline", old.id);
    assert.deepEqual([weaknesses[0].status, gone], ["known", []]);
  });

  it("gives every SARIF result of an inconclusive pentest its suppressions and its baseline's state", async () => {
    const world = new Releases();
    const old = world.release([], { hosts: STAGING });
    const { stdout } = await world
      .release([critical], { hosts: [] })
      .gate("--baseline", old.id, "--format", "sarif");
    assert.deepEqual(
      JSON.parse(stdout).runs[0].results.map(({ suppressions, baselineState }) => [
        suppressions,
        baselineState,
      ]),
      Array(2).fill([[], "new"]),
    );
  });

  it("accepts a risk on a host that is named as the report prints it", async () => {
    const { json } = new Releases().release([
      critical,
      { ...critical, port: 139 },
      { ...critical, ip: "10.0.0.6" },
    ]);
    for (const [host, accepted] of [
      ["HOST-5.example", 2],
      ["10.0.0.5 (host-5.example)", 2],
      ["10.0.0.5:445 (host-5.example)", 1],
      ["10.0.0.5:445", 1],
    ] as const) {
      const file = write([{ vulnId: "V-1", hosts: [host], owner: "a", reason: "b", expires: "2026-06-30" }]);
      assert.equal((await json("--accept", file)).acceptances[0].matches, accepted, host);
    }
  });

  it("does not ask for an acceptance to be renewed that has been", async () => {
    const entries = ["2025-12-31", "2026-01-10", "2026-06-30"].map((expires) => ({
      vulnId: "V-1",
      owner: "a",
      reason: "b",
      expires,
    }));
    const { code, stdout } = await new Releases().release([critical]).gate("--accept", write(entries));
    assert.deepEqual([code, /renew/.test(stdout)], [0, false]);
  });
});
