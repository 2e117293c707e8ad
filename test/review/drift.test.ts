import assert from "node:assert/strict";
import { assertInert } from "../support/markdown";
import { HOSTILE_NAMES } from "../support/samples/estate";
import { op, SCOPE, secret, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("drift", () => {
  let sim: Simulator;
  const drift = async (input: object = sim.export()) => {
    const { code, stdout, stderr } = await sim.command(["drift", "--format", "json", "--fail-on", "danger"], {
      input,
    });
    const report = JSON.parse(stdout || assert.fail(stderr));
    return {
      ...report,
      code,
      stdout,
      lines: report.resources.flatMap(({ findings }) =>
        findings.map(({ level, message }) => `${level}: ${message}`),
      ),
    };
  };
  const edit = (changes) => sim.portal.editTemplate(sim.template("t").uuid, changes);
  beforeEach(async () => {
    sim = new Simulator({ quirks: { respells: true } });
    await sim.up([
      template({ ...SCOPE, passwordsToSpray: ["p"], featureFlags: { password_spray: false } }),
      op(SCOPE),
    ]);
  });

  it("finds none in what is only respelt or write-only, and lists the templates that the stack does not manage", async () => {
    edit({ passwords_to_spray: ["other"] });
    const { code, level, unmanaged } = await drift();
    assert.deepEqual(
      [code, level, unmanaged],
      [0, null, [{ uuid: sim.portal.templates[0].uuid, name: "Default", baseUrl: sim.sandbox.baseUrl }]],
    );
  });

  it("grades the portal's edits, declared or not, with a Read-only key", async () => {
    sim.env.PENTEST_API_KEY = sim.sandbox.readOnlyKey;
    edit({ op_param_max_scope: "10.0.0.0/23", feature_flags: { zerologon: true, password_spray: true } });
    sim.template("t").name = "Renamed";
    const { code, lines } = await drift();
    assert.equal(code, 2);
    assert.deepEqual(lines, [
      "danger: Reaches 256 more addresses: 10.0.1.0/24. The code declares this.",
      "danger: Turns on zerologon (high risk). The code does not declare this.",
      "caution: Turns on password_spray (moderate risk). The code declares this.",
      "info: Renamed from test-dev-t to Renamed.",
    ]);
  });

  it("reports a deleted template, but not to another company's key", async () => {
    sim.portal.deleteTemplate(sim.template("t").uuid);
    assert.match((await drift()).lines[0], /^caution: The template .* was deleted in the portal/);
    sim.env.PENTEST_API_KEY = sim.portal.addKey("User", "Other Ltd.");
    assert.match(
      (await sim.command(["drift"], { input: sim.export() })).stderr,
      /this key is for "Other Ltd\."/,
    );
  });

  it("compares secrets only if they were exported, and never shows them", async () => {
    await sim.up([template({ ...SCOPE, osintDomains: secret(["marked-a.example"]) })]);
    assert.deepEqual((await drift(sim.export(true))).lines, []);
    edit({ osint_domains: ["marked-b.example"] });
    const [sealed, open] = [await drift(), await drift(sim.export(true))];
    assert.match(
      sealed.lines.join(),
      /^caution: Only its plain, declared values could be compared\. Export with --show-secrets/,
    );
    assert.match(open.lines.join(), /^caution: Sets osintDomains to a value that is secret/);
    assert.doesNotMatch(sealed.stdout + open.stdout, /marked/i);
  });

  it("keeps the portal's names as text", async () => {
    for (const name of HOSTILE_NAMES) sim.portal.addTemplate(name);
    assertInert((await sim.command(["drift"], { input: sim.export() })).stdout);
  });

  it("fails, rather than find no drift, if it cannot look", async () => {
    const [elsewhere, specOnly] = [sim.addRegion(), sim.addRegion({ dialect: "spec" })];
    const CASES: [object, RegExp][] = [
      [{ input: "" }, /is empty/],
      [{ input: { steps: [] } }, /is a preview/],
      [{ input: { version: 3, deployment: {} } }, /is not a stack export/],
      [{ env: { PENTEST_API_KEY: undefined } }, /No API key is set/],
      [{ env: { PENTEST_BASE_URL: undefined } }, /there is no default host/],
      [{ env: elsewhere.env }, /None of the stack's templates is at/],
      [
        { env: specOnly.env, input: { version: 3, deployment: { manifest: {} } } },
        /no operation to read templates/,
      ],
    ];
    const before = sim.sandbox.requests.length;
    for (const [options, cause] of CASES) {
      const { code, stderr } = await sim.command(["drift"], { input: sim.export(), ...options });
      assert.equal(code, 1);
      assert.match(stderr, cause);
    }
    assert.equal(sim.sandbox.requests.length, before, "It asked the URL in the input file.");
  });
});
