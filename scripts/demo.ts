// `npm start`: the root Pulumi project on the real engine, against the sandbox. It runs in a scratch copy,
// without any PENTEST_ or PULUMI_ variable of yours, so it cannot reach a real service or stack.
import { startSandbox } from "pulumi-pentest/sandbox";
import { Project } from "../test/support/engine/project";
import { COMMAND } from "../test/support/tools";

const PROGRAM = "examples/quickstart/index.ts";
const [FLAG_BEFORE, FLAG_AFTER] = ["zerologon: false", "zerologon: true"];

const SCHEDULE = `new pentest.Schedule("weekly", {
  template: new pentest.OpTemplate("office", { opParamMaxScope: ["10.1.0.0/22"], runnerName: "sandbox-runner" }),
  startOn: "Mon",
  window: { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" },
});`;

const NEXT_STEPS = `Nothing was scanned: that was the sandbox, and its flags are invented. To use a real service:

  export PENTEST_BASE_URL=https://<your region's API host>/v1
  export PENTEST_API_KEY=<a key from the portal>
  npx --no -- pulumi-pentest doctor    # checks both, and writes nothing

Then make a project of your own, with sites, guardrails and a pipeline. See docs/pipeline.md.

  npx --no -- pulumi-pentest init ../pentests`;

function show(title: string, text = ""): void {
  console.log(`\n── ${title}\n${text && `\n${text.trimEnd()}`}`);
}

/** Without the progress dots that Pulumi prints when it has no terminal. */
function tidy(output: string): string {
  return output.replace(/^@ .*\n/gm, "");
}

async function review(project: Project): Promise<void> {
  const { stdout } = await project.run(process.execPath, [
    COMMAND,
    "review",
    "--stack",
    "demo",
    "--format",
    "text",
  ]);
  console.log(stdout.trimEnd());
}

async function main(): Promise<void> {
  const sandbox = await startSandbox({ runMs: Number.POSITIVE_INFINITY });
  // Checking the types would take seconds of each command. The tests do it once.
  const project = new Project({ ...sandbox.env, PULUMI_NODEJS_TRANSPILE_ONLY: "true" });
  try {
    for (const file of ["Pulumi.yaml", "examples/quickstart"]) project.copy(file);
    project.linkModules();
    await project.pulumi("stack", "init", "demo");
    show(`1. The program, ${PROGRAM}`, project.read(PROGRAM));

    show("2. pulumi up creates the template and launches a pentest");
    console.log(tidy((await project.pulumi("up", "--yes", "--skip-preview")).stdout).trimEnd());
    const { stdout: url } = await project.pulumi("stack", "output", "agent_script_url", "--show-secrets");
    console.log(`\n$ pulumi stack output agent_script_url --show-secrets\n${url.trimEnd()}`);

    show(`3. One flag changes, to ${FLAG_AFTER}. pulumi-pentest review says what that means`);
    project.write(PROGRAM, project.read(PROGRAM).replace(FLAG_BEFORE, FLAG_AFTER));
    await review(project);

    show("4. Pulumi's diff, and all that the sandbox received for it");
    const before = sandbox.mutations.length;
    const { stdout: diff } = await project.pulumi("up", "--yes", "--skip-preview", "--diff");
    console.log(tidy(diff).trimEnd());
    for (const { operation, variables } of sandbox.mutations.slice(before))
      console.log(`\n${operation} ${JSON.stringify(variables, null, 2)}`);

    show("5. A weekly schedule is added, and reviewed", SCHEDULE);
    project.write(PROGRAM, `${project.read(PROGRAM)}\n${SCHEDULE}\n`);
    console.log();
    await review(project);

    show("6. Your turn", NEXT_STEPS);
  } finally {
    await sandbox.close();
    project.remove();
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
