import assert from "node:assert/strict";
import { assertInert, CONTROL } from "../support/markdown";
import { HOSTILE_NAMES } from "../support/samples/estate";
import { largePreview } from "../support/samples/largePreview";
import { op, SCOPE, template } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("a rendered review", () => {
  const sim = new Simulator();
  let input: object;
  before(async () => {
    await sim.up([template(SCOPE, "narrowed"), template(SCOPE, "widened")]);
    const program = [
      template({ opParamMaxScope: "10.0.0.0/25" }, "narrowed"),
      op(SCOPE),
      template({ opParamMaxScope: "10.0.0.0/23" }, "widened"),
    ];
    input = (await sim.preview(program)).document;
  });

  it("opens with a verdict, puts the worst first, folds the rest and ends with its marker", async () => {
    assert.deepEqual((await sim.command(["review"], { input })).stdout.trimEnd().split("\n\n"), [
      "### 🛑 Danger: this launches 1 pentest and changes 2 templates in `test/dev`",
      "Findings: 1 danger, 1 caution, 1 info.",
      "**OpTemplate** `widened` (update)\n- 🛑 Reaches 256 more addresses: `10.0.1.0/24`.",
      "**Op** `o` (create)\n- ⚠️ Launches a pentest of type `Agent`. It reaches 256 addresses: `10.0.0.0/24`. It has no time limit.",
      "<details><summary>More changes</summary>",
      "**OpTemplate** `narrowed` (update)\n- ℹ️ Reaches 128 fewer addresses: `10.0.0.128/25`.",
      "</details>",
      "<!-- pulumi-pentest:review:test/dev -->\n<!-- pulumi-pentest:review -->",
    ]);
  });

  it("is coloured text on a terminal, unless NO_COLOR is set", async () => {
    const printed = async (options) =>
      (await sim.command(["review", ...(options.isTTY ? [] : ["--format", "text"])], { input, ...options }))
        .stdout;
    assert.ok((await printed({ isTTY: true })).startsWith("\u001b[31mDanger: "));
    assert.equal(await printed({ isTTY: true, env: { NO_COLOR: "1" } }), await printed({}));
    assert.doesNotMatch(await printed({}), CONTROL);
  });

  it("has the documented shape as JSON", async () => {
    const { resources, ...rest } = JSON.parse(
      (await sim.command(["review", "--format", "json"], { input })).stdout,
    );
    assert.deepEqual(Object.keys(rest), [
      "version",
      "level",
      "verdict",
      "project",
      "stack",
      "totals",
      "unseen",
      "warnings",
      "notices",
      "standing",
      "notes",
    ]);
    assert.deepEqual(resources[0], {
      urn: sim.urnOf("OpTemplate", "widened"),
      name: "widened",
      type: "OpTemplate",
      action: "update",
      level: "danger",
      findings: [
        {
          level: "danger",
          kind: "reach-widened",
          fields: ["opParamMaxScope"],
          message: "Reaches 256 more addresses: 10.0.1.0/24.",
          details: { ranges: ["10.0.1.0/24"], ipv4: "256", ipv6: "0" },
        },
      ],
    });
  });

  it("keeps hostile names, values and flags as text in every format", async () => {
    const fresh = new Simulator();
    fresh.config = { skipFlagValidation: "true" };
    // Each has a Runner of its own, which puts them in a table.
    const program = HOSTILE_NAMES.map((name) =>
      template(
        {
          ...SCOPE,
          runnerName: name,
          templateName: name,
          osintCompanyNames: [name],
          featureFlags: { [name]: true },
        },
        name,
      ),
    );
    const { document } = await fresh.preview(program);
    const printed = async (format: string) =>
      (await fresh.command(["review", "--format", format], { input: document })).stdout;
    assertInert(await printed("markdown"));
    assert.doesNotMatch(await printed("text"), /^# heading/m);
    for (const format of ["text", "json"]) assert.doesNotMatch(await printed(format), CONTROL);
    assert.deepEqual(
      JSON.parse(await printed("json")).resources.map(({ name }) => name),
      HOSTILE_NAMES,
    );
  });

  it("fits 2,000 changed templates in one comment, with the launch at the end and what was left out", async () => {
    const { stdout } = await sim.command(["review"], {
      input: await largePreview(2000),
      env: { PENTEST_API_KEY: undefined },
    });
    assert.ok(stdout.length <= 65_536 && stdout.length > 60_000, `${stdout.length} characters`);
    assert.match(
      stdout,
      /^### 🛑 Danger: this launches 1 pentest and changes 2,000 templates in .*\n\nFindings: 2,000 danger, 2 caution, 1 info\./,
    );
    assert.match(stdout.split("<details>")[0], /Launches a pentest/);
    const shown = stdout.split("<details>")[0].match(/^\| `site-/gm).length;
    assert.ok(shown > 500, `${shown} rows`);
    assert.ok(
      stdout.replaceAll(",", "").includes(`findings (${2000 - shown} danger 1 caution)`),
      stdout.slice(0, 500),
    );
    assert.ok(stdout.endsWith("<!-- pulumi-pentest:review -->\n"));
  });
});
