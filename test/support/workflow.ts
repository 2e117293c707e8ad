import assert from "node:assert/strict";
import { parse } from "yaml";
import type { Env } from "./project";
import type { Stack } from "./stack";

/** Plays GitHub's comments API, as far as the example uses it, from a file. */
const FAKE_GH = `#!/bin/sh
case "$*" in
  *--paginate*) if [ -f posted.md ]; then echo 7; fi ;;
  *) echo "$*" >> gh.log; cp comment.md posted.md ;;
esac
`;

/**
 * Runs the shell steps of a GitHub Actions job, with its variables and conditions. The project is installed
 * already, so `npm ci` is passed over.
 * @param context the value of each `${{ … }}`
 */
export async function runJob(stack: Stack, file: string, name: string, context: Record<string, string>) {
  const workflow = parse(stack.read(`.github/workflows/${file}`));
  const job = workflow.jobs[name];
  stack.writeTool("gh", FAKE_GH);
  stack.write("summary.md", "");
  // Without its own backend, the CLI would go to Pulumi Cloud.
  const values = {
    "vars.PULUMI_BACKEND_URL": stack.env.PULUMI_BACKEND_URL,
    "secrets.PULUMI_CONFIG_PASSPHRASE": stack.env.PULUMI_CONFIG_PASSPHRASE,
    ...context,
  };

  const result = { failedStep: undefined, code: 0, output: "" };
  for (const step of job.steps.filter(({ run }) => run && run !== "npm ci")) {
    const isDue = result.failedStep ? /!cancelled|failure/.test(step.if) : !/failure/.test(step.if);
    if (!isDue) continue;
    const variables = Object.entries({ ...workflow.env, ...job.env, ...step.env }).map(([key, value]) => [
      key,
      String(value).replace(/\$\{\{ (.+?) \}\}/g, (_, expression) => values[expression] ?? ""),
    ]);
    const env: Env = {
      PENTEST_API_KEY: undefined,
      ...Object.fromEntries(variables),
      GITHUB_STEP_SUMMARY: "summary.md",
    };
    assert.notEqual(env.PULUMI_BACKEND_URL, "", `${file} takes its backend from an unknown expression.`);
    const { code, output } = await stack.shell(step.run, env);
    result.output += output;
    if (code !== 0 && !result.failedStep) Object.assign(result, { failedStep: step.name, code });
  }
  return { ...result, summary: stack.read("summary.md") };
}
