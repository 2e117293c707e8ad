// What the commands make of Pulumi's and git's answers. A script stands in for `pulumi`: the real one is in
// commands.engine.test.ts.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { readBaseCommit } from "../../cli/review/baseConfig";
import { runPulumi } from "../../cli/review/pulumi/cli";
import { cleanEnv, scratchFolder } from "../support/engine/project";
import { World } from "../support/simulator/world";
import { ROOT } from "../support/tools";

describe("the commands that run Pulumi", () => {
  let folder: string;
  let world: World;
  const write = (file: string, content: string | Buffer) => {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), content, { mode: 0o755 });
  };
  const fakePulumi = (script: string) => write("bin/pulumi", `#!/bin/sh\n${script}\n`);
  const prints = (document: object) => `cat <<'END'\n${JSON.stringify(document, null, 2)}\nEND`;
  const refuses = async (line: string, cause: RegExp) => {
    const { code, stdout, stderr } = await world.command(line.split(" "));
    assert.match(stderr, cause);
    assert.equal(code, 1);
    assert.doesNotMatch(stdout, /MARKED/);
    return stderr;
  };
  const URN = "urn:pulumi:dev::test::pulumi:pulumi:Stack::test-dev";
  const NO_CHANGES = { steps: [{ op: "same", urn: URN }], changeSummary: { same: 1 } };
  const plan = (stack = "test/dev") => ({
    resourcePlans: {},
    pentestReview: { version: 1, stack, changes: {}, otherChanges: [], undoesPortalEdits: [] },
  });

  beforeEach(() => {
    folder = scratchFolder();
    process.chdir(folder);
    world = new World();
    world.env.PATH = `${folder}/bin:/usr/bin:/bin`;
  });
  afterEach(() => {
    process.chdir(ROOT);
    fs.rmSync(folder, { recursive: true });
  });

  for (const [line, cause] of [
    ["review --stack dev preview.json", /--stack: .* takes no file/],
    ["drift --stack dev state.json", /--stack: .* takes no file/],
    ["review --save-plan plan.json", /--save-plan: needs --stack/],
    ["review --base main", /--base: needs --stack/],
    ["review --stack dev --base main --base-config Pulumi.yaml", /cannot be used with --base-config/],
    ["review --stack dev --save-plan no/such/plan.json", /cannot be written \(ENOENT\)/],
    ["reconcile", /required option '--stack/],
    ["reconcile --stack=", /--stack: is empty/],
    ["apply --stack dev --plan none.json", /--plan: "none.json" cannot be read \(ENOENT\)/],
  ] as const)
    it(`refuse ${line}`, () => refuses(line, cause));

  it("say that the CLI is missing", async () => {
    world.env.PATH = folder;
    await refuses("drift --stack dev", /`pulumi` cannot be run \(ENOENT\)\. Install/);
  });

  it("repeat only the first line of Pulumi's own error", async () => {
    fakePulumi("echo \"error: no stack named 'dev' found\nMARKED\" >&2; exit 6");
    for (const command of ["review", "drift", "reconcile"])
      assert.doesNotMatch(
        await refuses(`${command} --stack dev`, /failed: no stack named 'dev' found/),
        /MARKED/,
      );
  });

  it("review past the lines that a policy pack prints first", async () => {
    fakePulumi(`echo Loading policy packs...\n${prints(NO_CHANGES)}`);
    assert.match((await world.command(["review", "--stack", "dev"])).stdout, /No changes/);
  });

  it("show a program's error in the log, not in the comment, and leave no earlier plan", async () => {
    const message = "error: sites.csv: MARKED is wrong\n    at index.ts:1";
    fakePulumi(`${prints({ diagnostics: [{ urn: URN, severity: "error", message }] })}\nexit 255`);
    write("plan.json", JSON.stringify(plan()));
    await refuses(
      "review --stack dev --save-plan plan.json",
      /nothing to review\.\n {2}sites\.csv: MARKED is wrong\n$/,
    );
    await refuses("apply --stack dev --plan plan.json", /is not a plan that this release's review saved/);
  });

  it("apply no plan that Pulumi alone saved, and none of another stack", async () => {
    fakePulumi(prints(NO_CHANGES));
    write("plan.json", JSON.stringify({ resourcePlans: {} }));
    await refuses("apply --stack dev --plan plan.json", /is not a plan that this release's review saved/);
    write("plan.json", JSON.stringify(plan("test/prod")));
    await refuses("apply --stack dev --plan plan.json", /was saved for "test\/prod", not "test\/dev"/);
  });

  it("print nothing that a program, another provider or a violated plan says during an apply", async () => {
    const events = [
      { urn: URN, severity: "error", message: "MARKED by the program" },
      { urn: URN, severity: "info", message: "MARKED in its log" },
      { severity: "error", message: `resource ${URN} violates plan: MARKED` },
    ].map((diagnosticEvent) => `echo '${JSON.stringify({ diagnosticEvent })}'`);
    fakePulumi(
      `if [ $1 = up ]; then ${events.join(";")}; echo MARKED; echo error: MARKED >&2; exit 1; fi\n${prints(NO_CHANGES)}`,
    );
    write("plan.json", JSON.stringify(plan()));
    assert.doesNotMatch(
      await refuses("apply --stack dev --plan plan.json", /differs from the plan/),
      /MARKED/,
    );
  });

  it("apply nothing if the update that held the lock has put the plan out of date", async () => {
    const other = {
      op: "create",
      urn: "urn:pulumi:dev::test::aws:s3:Bucket::logs",
      newState: { custom: true },
    };
    fakePulumi(`if [ $1 = up ]; then echo up >> ups; echo 'error: the stack is currently locked' >&2; exit 1; fi
if [ -f ups ]; then\n${prints({ steps: [other], changeSummary: { create: 1 } })}\nexit; fi\n${prints(NO_CHANGES)}`);
    write("plan.json", JSON.stringify(plan()));
    await refuses("apply --stack dev --plan plan.json", /the plan is out of date for "logs"/);
    assert.equal(fs.readFileSync("ups", "utf8"), "up\n");
  });

  it("wait for the stack's lock, and in the end say how to stop without it", async () => {
    const locked = "echo 'error: the stack is currently locked by 1 lock(s).' >&2; exit 1";
    const io = { env: world.env, runtime: world.runtime(), stderr: { write: () => true } } as never;
    const call = { stack: "dev", args: ["up"] };
    fakePulumi(`if [ ! -f tried ]; then touch tried; ${locked}; fi`);
    assert.equal((await runPulumi(io, call)).isOk, true);
    assert.deepEqual(world.sleeps, [10_000]);
    fakePulumi(locked);
    await assert.rejects(runPulumi(io, call), /locked for 15 minutes.*stop --all --schedules/);
  });

  describe("take the base's guardrails from git", () => {
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
        stdio: "pipe",
      });
    const commit = () => [
      git("add", "--all"),
      git("commit", "--no-gpg-sign", "--allow-empty", "-m", "Change"),
    ];
    const base = (ref: string) => readBaseCommit({ env: cleanEnv() } as never, ref, "acme/test/prod");

    it("in a project below the root, with its own folder of stack files, saved as UTF-16", async () => {
      git("init");
      commit();
      const project =
        "name: test\nruntime: nodejs\nstackConfigDir: stacks\nconfig:\n  pentest:guardrails:\n    value: { maxRisk: low }\n";
      write("infra/Pulumi.yml", Buffer.from(`\ufeff${project}`, "utf16le"));
      write("infra/stacks/Pulumi.prod.yml", "config:\n  pentest:guardrails: { hold: INC-1 }\n");
      commit();
      write("infra/stacks/Pulumi.prod.yml", "{}");
      process.chdir("infra/stacks");
      assert.deepEqual(await base("HEAD"), { guardrails: { maxRisk: "low", hold: "INC-1" } });
      assert.deepEqual(await base("HEAD^"), { guardrails: {} });
    });

    it("and fail for a commit that is not there", async () => {
      git("init");
      commit();
      for (const ref of ["origin/main", "--all", ""])
        await assert.rejects(base(ref), /cannot be read from git/);
    });
  });
});
