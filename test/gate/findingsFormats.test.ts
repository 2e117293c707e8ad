import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { parse } from "csv-parse/sync";
import { gateSarif } from "../../report/gate/sarif";
import { assertInert, CONTROL } from "../support/markdown";
import { HOSTILE_NAMES } from "../support/samples/estate";
import { Releases, scratchFiles, weakness } from "../support/samples/releases";

const FORMATS = ["text", "markdown", "json", "sarif", "junit", "csv"];

/** The package's matchers need Jest, so its copy of the schema is used with its own validator. */
const fromSarif = createRequire(require.resolve("@microsoft/jest-sarif"));
const ajv = new (fromSarif("ajv"))({ schemaId: "auto", validateSchema: false })
  .addMetaSchema(fromSarif("ajv/lib/refs/json-schema-draft-04.json"))
  .addSchema(fromSarif("./schemas/sarif-2.1.0-rtm.5.json"), "sarif");

function readSarif(text: string) {
  const log = JSON.parse(text);
  assert.ok(ajv.validate("sarif", log), ajv.errorsText());
  assert.ok(!ajv.validate("sarif", { ...log, runs: [{ ...log.runs[0], results: [{}] }] }));
  return log.runs[0];
}

const readCsv = (text: string) => parse<Record<string, string>>(text, { columns: true });

describe("the formats of wait", () => {
  const write = scratchFiles();

  /** One weakness of each status, and a new one below the threshold. */
  function mixed() {
    const world = new Releases();
    const known = weakness("C-KNOWN", "10.0.0.1");
    const old = world.release([known, weakness("B-WORSE", "10.0.0.1", { severity: "LOW" })]);
    const { gate } = world.release([
      weakness("A-NEW", "10.0.0.1", {
        port: 445,
        severity: "CRITICAL",
        score: 5,
        fix: "Patch it.",
        hasProof: true,
      }),
      weakness("B-WORSE", "10.0.0.1"),
      known,
      weakness("D-ACCEPTED", "10.0.0.1"),
      weakness("E-IGNORED", "10.0.0.1"),
      weakness("F-LOW", null, { severity: "LOW", score: 2.5, asset: "https://shop.example/" }),
    ]);
    const accept = write([
      { vulnId: "D-ACCEPTED", owner: "platform", reason: "SEC-412", expires: "2026-03-31" },
    ]);
    return (format: string, ...args: string[]) =>
      gate("--baseline", old.id, "--accept", accept, "--ignore", "E-IGNORED", "--format", format, ...args);
  }

  it("do not change the exit code", async () => {
    const world = new Releases();
    const releases = [
      world.release([]),
      world.release([], { hostsCount: 0 }),
      world.release([weakness("V-1", "10.0.0.1")]),
    ];
    for (const format of FORMATS)
      for (const [code, { gate }] of releases.entries())
        assert.equal((await gate("--format", format)).code, code, format);
  });

  it("include SARIF that is valid, and has what code scanning needs", async () => {
    const { tool, results } = readSarif(
      (await mixed()("sarif", "--sarif-anchor", ".\\my infra\\index.ts")).stdout,
    );
    assert.deepEqual(
      results.map((result, at) => [
        result.ruleId,
        tool.driver.rules[at].properties["security-severity"],
        result.level,
        result.baselineState,
        ...result.suppressions.map(({ justification }) => justification),
      ]),
      [
        ["A-NEW", "9.1", "error", "new"],
        ["B-WORSE", "8.0", "error", "updated"],
        ["C-KNOWN", "8.0", "error", "unchanged"],
        ["D-ACCEPTED", "8.0", "error", "new", "Accepted by platform until 2026-03-31: SEC-412"],
        ["E-IGNORED", "8.0", "error", "new", "Left out by --ignore."],
        ["F-LOW", "2.5", "note", "new"],
      ],
    );
    for (const { locations } of results)
      assert.equal(locations[0].physicalLocation.artifactLocation.uri, "my%20infra/index.ts");
    assert.match(results[0].message.text, /on 10\.0\.0\.1:445[\s\S]*proof[\s\S]*Fix: Patch it\.\nhttp:/);

    const fingerprints = (run) => run.map((result) => result.partialFingerprints.primaryLocationLineHash);
    assert.equal(new Set(fingerprints(results)).size, 6);
    assert.deepEqual(fingerprints(readSarif((await mixed()("sarif")).stdout).results), fingerprints(results));
  });

  it("give each severity of a vulnerability its own rule, and each weakness its own fingerprint", async () => {
    const account = (asset: string) => weakness("V-2", "10.0.0.4", { port: 445, asset });
    const sarif = async (...findings) =>
      readSarif((await new Releases().release(findings).wait("--format", "sarif")).stdout);
    const { tool, results } = await sarif(
      weakness("V-1", "10.0.0.1", { severity: "LOW", score: 2 }),
      weakness("V-1", "10.0.0.2", { severity: "CRITICAL", score: 9.8 }),
      ...["a", "b", "b", "c"].map(account),
    );
    const scores = Object.fromEntries(
      tool.driver.rules.map((rule) => [rule.id, rule.properties["security-severity"]]),
    );
    assert.deepEqual(scores, { "V-1": "9.8", "V-2": "8.0", "V-1/low": "2.0" });
    assert.deepEqual(
      results.map(({ ruleId }) => ruleId),
      ["V-1", "V-2", "V-2", "V-2", "V-2", "V-1/low"],
    );
    const fingerprint = (result) => result.partialFingerprints.primaryLocationLineHash;
    assert.equal(new Set(results.map(fingerprint)).size, 6);
    assert.match(results[4].message.text, /10\.0\.0\.4:445 \(host-4\.example, c\)/);
    assert.equal(fingerprint((await sarif(account("a"), account("c"))).results[1]), fingerprint(results[4]));
  });

  it("leave suppressed results, and their rules, out with --sarif-open-only", async () => {
    const { tool, results } = readSarif((await mixed()("sarif", "--sarif-open-only")).stdout);
    const open = ["A-NEW", "B-WORSE", "C-KNOWN", "F-LOW"];
    assert.deepEqual(
      [results.map(({ ruleId }) => ruleId), tool.driver.rules.map(({ id }) => id)],
      [open, open],
    );
  });

  it("warn past the 5,000 results that GitHub shows, and keep the worst 25,000 that it takes", () => {
    const sarif = (lows: number) => {
      const weaknesses = Array.from({ length: lows + 1 }, (_, at) => {
        const severity = at === 0 ? "critical" : "low";
        return { key: String(at), occurrence: 1, name: "A", vulnId: "V-1", severity, status: "new" };
      });
      const warnings = [];
      const summary = { outcome: "reported", verdict: "Done", pentest: {}, weaknesses };
      const text = gateSarif(summary as never, {
        anchor: "a",
        openOnly: false,
        warn: (line) => warnings.push(line),
      });
      const { results, invocations } = JSON.parse(text).runs[0];
      assert.deepEqual(
        invocations[0].toolExecutionNotifications.map(({ message }) => message.text),
        warnings,
      );
      return `${results.length} ${results[0].ruleId} ${warnings}`;
    };
    assert.equal(sarif(4999), "5000 V-1 ");
    assert.match(sarif(5000), /^5001 V-1 .*GitHub shows only the worst 5,000/);
    assert.match(sarif(25_000), /^25000 V-1 The SARIF keeps the worst 25,000 of 25,001/);
  });

  it("refuse a SARIF anchor that is not in the repository", async () => {
    for (const anchor of ["https://example.com/a", "/etc/a", "../a", "C:\\a", "", "infra/"])
      assert.match(
        (await mixed()("sarif", "--sarif-anchor", anchor)).stderr,
        /not a file within the repository/,
      );
  });

  it("include JUnit in which exactly the weaknesses that fail the gate fail", async () => {
    const { stdout } = await mixed()("junit");
    assert.match(stdout, /<testsuites tests="7" failures="2" errors="0" skipped="3">/);
    assert.deepEqual(
      Array.from(
        stdout.matchAll(/name="Name of (\S+).*\n\s*<([\w-]+)/g),
        ([, id, child]) => `${id} ${child}`,
      ),
      [
        "A-NEW failure",
        "B-WORSE failure",
        "C-KNOWN skipped",
        "D-ACCEPTED skipped",
        "E-IGNORED skipped",
        "F-LOW system-out",
      ],
    );
  });

  it("include a CSV with a row for each weakness", async () => {
    const rows = readCsv((await mixed()("csv")).stdout);
    assert.deepEqual(
      rows.map(({ status }) => status),
      ["new", "worse", "known", "accepted", "ignored", "new"],
    );
    assert.deepEqual(
      [rows[0].port, rows[0].fix, rows[3].owner, rows[5].asset],
      ["445", "Patch it.", "platform", "https://shop.example/"],
    );
  });

  it("never read as clean for an inconclusive pentest", async () => {
    const { gate } = new Releases().release([], { hostsCount: 0 });
    const { invocations, results } = readSarif((await gate("--format", "sarif")).stdout);
    assert.deepEqual(
      [invocations[0].executionSuccessful, results.map(({ level }) => level)],
      [false, ["error"]],
    );
    assert.match((await gate("--format", "junit")).stdout, /errors="1"[\s\S]*<error message="Inconclusive/);
    assert.deepEqual(
      readCsv((await gate("--format", "csv")).stdout).map(({ status }) => status),
      ["inconclusive"],
    );
  });

  it("keep the text of the service and of the acceptances inert", async () => {
    const names = [...HOSTILE_NAMES, "=1+1", " @SUM(A1)", "a;=1", "]]><x/>]]><x/>\uffff\0\ud800 {0}"];
    const { gate } = new Releases().release(
      names.map((name, at) =>
        weakness(`V-${at}`, null, { name, asset: name, fix: name, link: "javascript:evil()" }),
      ),
    );
    const accept = write(
      names.map((name, at) => ({ vulnId: `V-${at}`, owner: name, reason: name, expires: "2025-01-01" })),
    );
    const printed: Record<string, string> = {};
    for (const format of FORMATS) {
      printed[format] = (await gate("--accept", accept, "--format", format)).stdout;
      assert.doesNotMatch(printed[format], CONTROL);
      assert.doesNotMatch(printed[format], /javascript:/);
    }
    assertInert(printed.markdown);
    assert.doesNotMatch(printed.junit.replace(/<!\[CDATA\[[\s\S]*?\]\]>/g, ""), /<(x|img|!--)/);
    assert.ok(!printed.junit.includes("\uffff"));
    for (const cell of readCsv(printed.csv).flatMap(Object.values)) assert.doesNotMatch(cell, /^\s*[=+@-]/);
    assert.ok(printed.csv.includes('"a;=1"'));
    for (const { message } of readSarif(printed.sarif).results)
      assert.doesNotMatch(message.text, /(?<!\\)\[|(?<!\{)\{0/);
  });
});
