import assert from "node:assert/strict";
import path from "node:path";
import { parse } from "yaml";
import { COMMAND } from "../tools";
import type { Env } from "./project";
import type { Stack } from "./stack";

/** Plays GitHub's comments API, as far as the starter uses it, from a file. */
const FAKE_GH = `#!/bin/sh
case "$*" in
  *--paginate*) if [ -f posted.md ]; then echo 7; fi ;;
  *) echo "$*" >> gh.log; cp comment.md posted.md ;;
esac
`;

/** Makes `npx --no -- pulumi-pentest` start quickly, and on the stack's clock if it has one. */
export function installQuickNpx(stack: Stack) {
  const helper = (file: string) => JSON.stringify(path.join(__dirname, file));
  const clock = path.join(stack.scratch, "useClock.js");
  stack.write(
    "../useClock.js",
    `const file = process.env.TEST_CLOCK_FILE;\nif (file) require(${helper("fastClock.js")}).useClock(file);`,
  );
  stack.writeTool(
    "npx",
    `#!/bin/sh
shift 3
export NODE_EXTRA_CA_CERTS= NODE_OPTIONS='--require ${helper("quickStart.js")} --require ${helper("fastClock.js")}'
exec node --require "${clock}" "${COMMAND}" "$@"
`,
  );
}

/** GitHub's expressions are JavaScript's, as far as the examples use them. Nothing is ever cancelled. */
function evaluate(expression: string, values: Record<string, unknown>, hasFailed = false) {
  const code = expression
    .replace(/^\$\{\{|\}\}$/g, "")
    .replace(/'[^']*'|(\w+(?:\.\w+)+)/g, (text, name) => (name ? JSON.stringify(values[name] ?? "") : text));
  return new Function("cancelled", "failure", `return ${code}`)(
    () => false,
    () => hasFailed,
  );
}

/**
 * Runs the shell steps of a GitHub Actions job, with its variables and conditions. The project is installed
 * already, and its unit test has a test of its own, so `npm ci` and `npm test` are passed over.
 * @param context the value of each name in a `${{ … }}`
 */
export async function runJob(stack: Stack, file: string, name: string, context: Record<string, unknown>) {
  const workflow = parse(stack.read(`.github/workflows/${file}`));
  const job = workflow.jobs[name];
  stack.writeTool("gh", FAKE_GH);
  installQuickNpx(stack);
  stack.write("summary.md", "");
  // Without its own backend, the CLI would go to Pulumi Cloud.
  const values = {
    "vars.PULUMI_BACKEND_URL": stack.env.PULUMI_BACKEND_URL,
    "secrets.PULUMI_CONFIG_PASSPHRASE": stack.env.PULUMI_CONFIG_PASSPHRASE,
    ...context,
  };

  const result = { failedSteps: [] as string[], code: 0, output: "" };
  for (const step of job.steps.filter(({ run }) => run && !/^npm (ci|test)/.test(run))) {
    const variables = Object.entries({ ...workflow.env, ...job.env, ...step.env }).map(([key, value]) => [
      key,
      String(value).replace(/\$\{\{.+?\}\}/g, (expression) => evaluate(expression, values)),
    ]);
    for (const [key, value] of variables) values[`env.${key}`] = value;
    const { if: condition = "true" } = step;
    const hasFailed = result.failedSteps.length > 0;
    if ((hasFailed && !/cancelled|failure/.test(condition)) || !evaluate(condition, values, hasFailed))
      continue;
    const env: Env = {
      PENTEST_API_KEY: undefined,
      ...Object.fromEntries(variables),
      GITHUB_STEP_SUMMARY: "summary.md",
      GITHUB_OUTPUT: "outputs.txt",
    };
    assert.notEqual(env.PULUMI_BACKEND_URL, "", `${file} takes its backend from an unknown expression.`);
    stack.write("outputs.txt", "");
    const { code, output } = await stack.shell(step.run, env);
    for (const [, key, value] of stack.read("outputs.txt").matchAll(/(\w+)=(.*)/g))
      values[`steps.${step.id}.outputs.${key}`] = value;
    result.output += output;
    if (code !== 0) result.failedSteps.push(step.name);
    result.code ||= code;
  }
  return { ...result, summary: stack.read("summary.md") };
}
