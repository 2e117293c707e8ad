import assert from "node:assert/strict";
import { getCoverage, getStatus, judgePentest } from "../../programme";
import { scratchFiles } from "../support/samples/releases";
import { Programme, weakness } from "./programme";

describe("pulumi-pentest/programme", () => {
  const write = scratchFiles();
  const setUp = () => {
    const world = new Programme();
    const { ops } = world.finding(
      "s",
      [weakness("A", "10.0.0.1")],
      [weakness("A", "10.0.0.1"), weakness("B", "10.0.0.2")],
    );
    const printed = async (...args: string[]) =>
      JSON.parse((await world.command([...args, "--format", "json"])).stdout);
    return { world: world.goTo("2026-01-13"), ops, printed, runtime: world.runtime() };
  };
  const acceptances = [{ vulnId: "B", owner: "board", reason: "T-1", expires: "2026-06-30" }];

  it("gives the JSON of status", async () => {
    const { printed, runtime } = setUp();
    const rules = { neverScan: ["10.0.0.1"] };
    const inventory = [{ network: "10.0.0.0/24", owner: "IT" }];
    const report = await getStatus({
      runtime,
      fixWithin: { high: 7 },
      acceptances,
      inventory,
      rules,
      owners: ["IT"],
    });
    assert.equal(report.verdict, "1 weakness is overdue and 2 pentests broke a rule");
    assert.deepEqual(
      report,
      await printed(
        ...["status", "--fix-within", "high=7", "--accept", write(acceptances), "--owner", "IT"],
        ...[
          "--inventory",
          write("prefix,team\n10.0.0.0/24,IT"),
          "--column",
          "prefix",
          "--owner-column",
          "team",
        ],
        ...["--rules", write({ config: { "pentest:guardrails": rules } })],
      ),
    );
  });

  it("gives the JSON of coverage", async () => {
    const { printed, runtime } = setUp();
    const report = await getCoverage({
      runtime,
      inventory: [{ network: "10.0.0.0/24" }, { network: "10.0.1.0/24" }],
    });
    assert.deepEqual([report.totals.tested, report.totals.unreached], [1, 1]);
    assert.deepEqual(report, await printed("coverage", write("10.0.0.0/24 10.0.1.0/24", "inventory")));
  });

  it("gives the JSON of wait, which it takes back as a baseline", async () => {
    const { ops, printed, runtime } = setUp();
    const baseline = await judgePentest({ runtime, opId: ops[0].id });
    const report = await judgePentest({ runtime, opId: ops[1].id, failOn: "high", baseline });
    assert.equal(report.outcome, "failed");
    assert.deepEqual(
      report,
      await printed("wait", ops[1].id, "--fail-on", "high", "--baseline", write(baseline)),
    );
  });

  it("has the same envelope in every report", async () => {
    const { ops, printed } = setUp();
    for (const args of [["status"], ["coverage", write("10.0.0.0/24")], ["wait", ops[0].id], ["list"]])
      assert.deepEqual(Object.keys(await printed(...args)).slice(0, 5), [
        "version",
        "outcome",
        "verdict",
        "accounts",
        "failures",
      ]);
  });

  it("refuses a wrong or misspelt option by its name, before any request", async () => {
    const { world, runtime } = setUp();
    for (const [call, message] of [
      [
        () => judgePentest({ runtime, opId: "x", failon: "high" } as never),
        /options: Unrecognized key: "failon"/,
      ],
      [() => getStatus({ runtime, fixWithin: { hihg: 7 } as never }), /fixWithin.*hihg/],
      [() => getStatus({ runtime, owners: ["IT"] }), /owners: needs an inventory/],
      [() => getStatus({ runtime, since: new Date("soon") }), /since: /],
      [() => getStatus({ runtime, rules: { neverscan: [] } as never }), /Did you mean neverScan/],
      [() => getCoverage({ runtime, inventory: [] }), /inventory: /],
      [
        () => getCoverage({ runtime, inventory: [{ network: "10.0.0.5/24" }] }),
        /inventory\[0\]\.network: .* host bits/,
      ],
      [() => getCoverage({ runtime, inventory: [{ network: "" }] }), /inventory\[0\]\.network: /],
      [() => getStatus({ runtime, connections: [{ baseUrl: "ftp://x" }] }), /connections\[0\]/],
      [() => getStatus({ runtime, connections: [{} as never] }), /connections\[0\]/],
      [() => getStatus({ runtime: { ...runtime, env: {} } }), /there is no default host/],
    ] as const)
      await assert.rejects(call, message);
    assert.deepEqual(world.sandbox.requests, []);
  });
});
