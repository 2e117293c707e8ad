import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { text as textOf } from "node:stream/consumers";
import { unzipSync } from "fflate";
import type { SandboxOptions } from "../../sandbox";
import { scratchFolder } from "../support/engine/project";
import { assertInert, CONTROL } from "../support/markdown";
import { HOSTILE_NAMES } from "../support/samples/estate";
import { uuid } from "../support/simulator/declarations";
import { World } from "../support/simulator/world";

const HOUR = 3_600_000;
const finding = (severity: string | null, vulnId = "V-1", ip = "192.0.2.1") => ({
  vulnId,
  name: `Name of ${vulnId}`,
  severity,
  score: 5,
  ip,
});

function finished(options: SandboxOptions = {}) {
  const world = new World(options);
  const pentest = world.portal.addOp({ op_name: "Release" });
  pentest.finish();
  return { world, pentest, wait: (...args: string[]) => world.command(["wait", pentest.id, ...args]) };
}

describe("wait", () => {
  it("places a finding without a host by its address, and then by its asset", async () => {
    const findings = [
      { ...finding("HIGH", "V-1"), withoutHost: true, asset: "db01" },
      { ...finding("LOW", "V-2"), ip: null, asset: "https://shop.example/login" },
    ];
    const { stdout } = await finished({ findings }).wait("--format", "json");
    assert.deepEqual(
      JSON.parse(stdout).findings.map(({ hosts }) => hosts),
      [["192.0.2.1"], ["https://shop.example/login"]],
    );
  });

  it("shows each state with the time, and outlasts expired tokens and an outage", async () => {
    const world = new World({ runMs: 5 * HOUR, processingMs: 120_000 });
    const pentest = world.portal.addOp({ op_name: "Release" });
    const start = world.now;
    const events: [number, () => void][] = [
      [0.1, () => pentest.startAgent()],
      [1.5, () => world.sandbox.expireTokens()],
      [2, () => world.sandbox.addFault({ reply: "html-502", times: 40 })],
      [4, () => world.sandbox.addFault({ reply: "garbled" })],
    ];
    world.onTime = () => events.length > 0 && world.now - start >= events[0][0] * HOUR && events.shift()[1]();
    const { code, stdout, stderr } = await world.command(["wait", pentest.id]);
    assert.equal(code, 0, stderr);
    assert.match(
      stderr,
      /^\[00:00:00\] installation_needed: waiting for its agent\. Run the launch script[\s\S]*\[00:06:\d\d\] running\n[\s\S]*after a fault: .*HTTP 502[\s\S]*\[05:0\d:\d\d\] processing\n\[05:0\d:\d\d\] done\n$/,
    );
    assert.deepEqual(stdout.replace(/^ +http:.*\n/gm, "").split("\n"), [
      "Done: 4 weaknesses.",
      `The pentest Release (${pentest.id}) reached 12 hosts and is done.`,
      "Weaknesses: 0 critical, 2 high, 1 medium, 1 low.",
      'Account: http://127.0.0.1:1/v1 ("Sandbox Inc.").',
      "",
      "  high    Invented: reused admin password (SANDBOX-001) on 192.0.2.10 (host-10.example), 192.0.2.11 (host-11.example)",
      "  medium  Invented: SMB signing is off (SANDBOX-002) on 192.0.2.10 (host-10.example)",
      "  low     Invented: expired certificate (SANDBOX-003) on 192.0.2.12 (host-12.example)",
      "",
    ]);
  });

  it("finds a critical weakness on the third page", async () => {
    const findings = [
      ...Array.from({ length: 250 }, (_, at) => finding("LOW", `L-${at}`)),
      finding("CRITICAL", "C-1"),
    ];
    const { code, stdout } = await finished({ findings }).wait("--fail-on", "critical", "--format", "json");
    const { outcome, counts, findings: listed } = JSON.parse(stdout);
    assert.deepEqual([code, outcome, counts.low, listed.length], [2, "failed", 250, 251]);
    assert.deepEqual(listed[0], {
      vulnId: "C-1",
      name: "Name of C-1",
      severity: "critical",
      score: 5,
      hosts: ["192.0.2.1 (host-1.example)"],
    });
  });

  it("exits with 2 from the threshold up, unless the vulnerability is ignored", async () => {
    const { world, wait } = finished({ findings: [finding("MEDIUM"), finding("INFO", "V-2")] });
    const codes = [];
    for (const severity of ["low", "medium", "high", "critical"])
      codes.push((await wait("--fail-on", severity)).code);
    assert.deepEqual(codes, [2, 2, 0, 0]);
    const { code, stdout } = await wait("--fail-on", "low", "--ignore", "v-1", "--ignore", "V-9");
    assert.deepEqual([code, world.warnings], [0, ['--ignore "V-9" matches no weakness of this pentest.']]);
    assert.match(stdout, /1 weakness left out by --ignore/);
  });

  it("keeps the service's text inert", async () => {
    const { wait } = finished({
      findings: HOSTILE_NAMES.map((name) => ({ ...finding(name, name, name), name })),
    });
    assertInert((await wait("--format", "markdown")).stdout);
    for (const format of ["text", "json"])
      assert.doesNotMatch((await wait("--format", format)).stdout, CONTROL);
  });
});

describe("wait fails closed", () => {
  for (const severity of ["SEVERE", null]) {
    it(`on the unknown severity ${severity}`, async () => {
      assert.equal((await finished({ findings: [finding(severity)] }).wait("--fail-on", "critical")).code, 2);
    });
  }

  const CASES: Record<string, [(setup: ReturnType<typeof finished>) => unknown, RegExp]> = {
    "a pentest that was stopped": [({ pentest }) => (pentest.state = "ended"), /was stopped early/],
    "a pentest that failed": [({ pentest }) => (pentest.state = "error"), /failed \(its state is error\)/],
    "a time-out": [({ pentest }) => (pentest.state = "running"), /was still running after 10 minutes/],
    "an unknown state": [({ pentest }) => (pentest.state = "finished"), /was still finished after/],
    "results that are never processed": [
      ({ pentest }) => (pentest.etlCompletedAt = undefined),
      /had no results yet after/,
    ],
    "an unknown id": [
      ({ pentest }) => Object.assign(pentest, { companyName: "Other Ltd." }),
      /has no pentest/,
    ],
    "a revoked key": [({ world }) => world.portal.keys.clear(), /refused the API key/],
    "a refused page of weaknesses": [
      ({ world }) => world.sandbox.addFault({ operation: "weaknesses_page", reply: "forbidden" }),
      /weaknesses_page failed/,
    ],
    "weaknesses that can never be read": [
      ({ world }) => world.sandbox.addFault({ operation: "weaknesses_page", reply: "error-500", times: 1e6 }),
      /its weaknesses could not be read/,
    ],
  };
  for (const [what, [spoil, cause]] of Object.entries(CASES)) {
    it(`on ${what}`, async () => {
      const setup = finished({ findings: [] });
      spoil(setup);
      const { code, stdout, stderr } = await setup.wait("--fail-on", "high", "--timeout", "10");
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, cause);
    });
  }

  it("on fewer weaknesses than the pentest counts", async () => {
    const findings = [finding("CRITICAL")];
    const { wait } = finished({
      findings,
      onRequest: ({ operation }) => operation === "weaknesses_page" && findings.pop(),
    });
    assert.match((await wait()).stderr, /counts 1 weakness and the service lists only 0/);
  });

  it("on too few hosts, of which one is the least by default", async () => {
    const { wait } = finished({ findings: [], hostsCount: 0 });
    assert.deepEqual([(await wait()).code, (await wait("--min-hosts", "0")).code], [1, 0]);
    assert.match(
      (await finished().wait("--min-hosts", "13", "--fail-on", "low")).stderr,
      /reached 12 hosts, and the minimum is 13/,
    );
  });

  it("on options that it cannot read, before it asks anything", async () => {
    const world = new World();
    for (const flags of [
      ["--timeout", "1h"],
      ["--timeout", "0"],
      ["--min-hosts", "-1"],
      ["--fail-on", "danger"],
      ["--failon", "high"],
    ])
      assert.equal((await world.command(["wait", uuid(1), ...flags])).code, 1, flags.join(" "));
    assert.deepEqual(world.sandbox.requests, []);
  });
});

describe("wait --reports", () => {
  let folder: string;
  beforeEach(() => {
    folder = scratchFolder();
  });
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  it("saves the archive without sending a token, also when the gate fails, and after a passing fault", async () => {
    const { world, pentest, wait } = finished({ faults: [{ operation: "reports", reply: "html-502" }] });
    assert.equal((await wait("--reports", path.join(folder, "new"), "--fail-on", "high")).code, 2);
    assert.deepEqual(fs.readdirSync(path.join(folder, "new")), [`${pentest.id}.zip`]);
    assert.match(
      fs.readFileSync(path.join(folder, "new", `${pentest.id}.zip`), "latin1"),
      /^PK.*Invented report/s,
    );
    assert.deepEqual(
      world.sandbox.requests
        .filter(({ operation }) => operation === "reports")
        .map(({ hasToken }) => hasToken),
      [false, false],
    );
  });

  it("follows the link's redirects, without a token", async () => {
    const { world, pentest, wait } = finished({ quirks: { reportRedirects: 2 } });
    assert.equal((await wait("--reports", folder)).code, 0);
    const archive = unzipSync(fs.readFileSync(path.join(folder, `${pentest.id}.zip`)));
    assert.deepEqual(Object.keys(archive), ["README.txt"]);
    assert.deepEqual(
      world.sandbox.requests
        .filter(({ operation }) => operation === "reports")
        .map(({ hasToken }) => hasToken),
      [false, false, false],
    );
  });

  it("follows no redirect from https to http, not even on loopback", async () => {
    const { world, wait } = finished();
    const runtime = world.runtime();
    world.runtime = () => ({
      ...runtime,
      fetch: async (url, init) => {
        if (url.startsWith("https:")) return Response.redirect(url.replace("https:", "http:"));
        const response = await runtime.fetch(url, init);
        return new Response((await textOf(response.body)).replace("http:", "https:"), response);
      },
    });
    const { code, stderr } = await wait("--reports", folder);
    assert.match(stderr, /redirects to one that is not https/);
    assert.deepEqual([code, world.count("reports")], [1, 0]);
  });

  for (const reply of ["endless", "html-200", "redirect"] as const) {
    it(`leaves no file when the download is ${reply}`, async () => {
      const { code } = await finished({
        faults: [{ operation: "reports", reply, takesEffect: true, times: 99 }],
      }).wait("--reports", folder);
      assert.deepEqual([code, fs.readdirSync(folder)], [1, []]);
    });
  }

  it("refuses before the wait if it could not save them", async () => {
    fs.writeFileSync(path.join(folder, "file"), "");
    const { world, wait } = finished();
    assert.match(
      (await wait("--reports", path.join(folder, "file"))).stderr,
      /--reports: .* cannot be written to/,
    );
    assert.equal(world.count("pentest"), 0);
    assert.match(
      (await finished({ dialect: "spec" }).wait("--reports", folder)).stderr,
      /no operation to download reports/,
    );
  });
});
