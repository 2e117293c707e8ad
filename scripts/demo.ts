// `npm start`: the root Pulumi project on the real engine, against the sandbox. It runs in a scratch copy,
// without any PENTEST_ or PULUMI_ variable of yours, so it cannot reach a real service or stack.
import { startSandbox } from "pulumi-pentest/sandbox";
import { Project } from "../test/support/project";
import { COMMAND } from "../test/support/tools";

const PROGRAM = "examples/quickstart/index.ts";
const [FLAG_BEFORE, FLAG_AFTER] = ["zerologon: false", "zerologon: true"];

const NEXT_STEPS = `Nothing was scanned: that was the sandbox, and its flags are invented. To use a real service:

  export PENTEST_BASE_URL=https://<your region's API host>/v1
  export PENTEST_API_KEY=<a key from the portal>
  npx --no -- pulumi-pentest doctor    # checks both, and writes nothing

Then make a project of your own, as README.md shows, with your own scope and flags.`;

function show(title: string, text = ""): void {
  console.log(`\n── ${title}\n${text && `\n${text.trimEnd()}`}`);
}

/** Without the progress dots that Pulumi prints when it has no terminal. */
function tidy(output: string): string {
  return output.replace(/^@ .*\n/gm, "");
}

async function main(): Promise<void> {
  const sandbox = await startSandbox({ runMs: Number.POSITIVE_INFINITY });
  const project = new Project(sandbox.env);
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
    project.write("preview.json", (await project.pulumi("preview", "--json")).stdout);
    const review = await project.run(process.execPath, [
      COMMAND,
      "review",
      "preview.json",
      "--format",
      "text",
    ]);
    console.log(review.stdout.trimEnd());

    show("4. Pulumi's diff, and all that the sandbox received for it");
    const before = sandbox.mutations.length;
    const { stdout: diff } = await project.pulumi("up", "--yes", "--skip-preview", "--diff");
    console.log(tidy(diff).trimEnd());
    for (const { operation, variables } of sandbox.mutations.slice(before))
      console.log(`\n${operation} ${JSON.stringify(variables, null, 2)}`);

    show("5. Your turn", NEXT_STEPS);
  } finally {
    await sandbox.close();
    project.remove();
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
