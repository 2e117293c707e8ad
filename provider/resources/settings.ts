/** Checks what applies to every resource: the stack's config, and the connection. */

import { NO_BASE_URL, parseConnection, type ServiceConnection } from "../api/connection";
import type { Runtime } from "../api/runtime";
import { type Notice, notice } from "../common/notice";
import { type Problem, unknownKeys } from "../common/problem";
import { closest } from "../common/text";
import { hasUnknown, isObject } from "../common/values";
import type { Config } from "../host/contract";
import { type Context, MODULE, parseUrn } from "../host/contract";
import { readProjectGuardrails } from "../host/projectFile";
import {
  inheritGuardrails,
  namespaceProblems,
  parseGuardrails,
  type Rules,
  rulesFor,
} from "../model/guardrails";
import type { Run } from "./run";

const CONFIG_KEYS = ["baseUrl", "apiKey", "guardrails", "skipFlagValidation"];
const CONNECTION_KEYS = ["baseUrl", "apiKey", "apiKeyEnv"];

/** The guardrails that bind this resource, and what is wrong with the config. */
export function checkConfig(
  type: string,
  context: Context,
  runtime: Runtime,
  run: Run,
): { rules: Rules; problems: Problem[]; warnings: Notice[] } {
  const { config, urn } = context;
  const { project, name } = parseUrn(urn);
  const ownKeys = config.keys.flatMap((key) =>
    key.startsWith(`${MODULE}:`) ? key.slice(MODULE.length + 1) : [],
  );
  // A project with our name shares the namespace, so there only a near miss is taken for a typo.
  const suspects = ownKeys.filter((key) => project !== MODULE || closest(key, CONFIG_KEYS) !== undefined);
  const misplaced = namespaceProblems(config.keys, project);
  const isSecret = config.secretKeys.includes("guardrails");
  const parsed = guardrailsOf(run, config, project);
  const problems = [
    ...unknownKeys(suspects, CONFIG_KEYS, `${MODULE}:`),
    ...misplaced.errors,
    ...(isSecret ? parsed.problems.map(withoutValues) : parsed.problems),
  ];
  if (![undefined, "true", "false"].includes(config.skipFlagValidation))
    problems.push({
      field: `${MODULE}:skipFlagValidation`,
      cause: "is not a boolean",
      fix: "Write true or false.",
    });

  const { rules, warnings } = rulesFor(parsed.guardrails, { type, name, urn }, runtime.now(), isSecret);
  return {
    rules,
    problems,
    warnings: [...misplaced.warnings.map((text) => notice("config", text)), ...warnings],
  };
}

/** Every resource of a run brings the same config, so it is read once. */
const parsedConfigs = new WeakMap<Run, { json?: string; parsed: ReturnType<typeof parseGuardrails> }>();

function guardrailsOf(
  run: Run,
  { guardrails: json, projectFolder }: Config,
  project: string,
): ReturnType<typeof parseGuardrails> {
  const last = parsedConfigs.get(run);
  if (last && last.json === json) return last.parsed;
  const stack = parseGuardrails(json);
  // Pulumi gives the program the project's guardrails if the stack has none, so without either there are none.
  const projectJson =
    json === undefined ? undefined : readProjectGuardrails(projectFolder ?? run.workDir, project);
  const inherited = parseGuardrails(projectJson);
  const parsed = {
    guardrails: inheritGuardrails(stack.guardrails, inherited.guardrails),
    problems:
      stack.problems.length > 0
        ? stack.problems
        : inherited.problems.map((problem) => ({ ...problem, field: `Pulumi.yaml: ${problem.field}` })),
  };
  parsedConfigs.set(run, { json, parsed });
  return parsed;
}

function withoutValues({ field, value, cause, fix }: Problem): Problem {
  return { field, value: value === undefined ? undefined : "a secret value", cause, fix };
}

/**
 * The connection, which is absent while it is unknown or wrong.
 * @param last the connection of the last run
 */
export function checkConnection(
  given: unknown,
  last: unknown,
  { connectionKeys, preview }: Context,
  runtime: Runtime,
): { connection?: ServiceConnection; problems: Problem[]; warnings: Notice[]; error?: string } {
  if (hasUnknown(given) || hasUnknown(connectionKeys)) return { problems: [], warnings: [] };
  // The Automation API's `envVars` reach this process, and not an inline program.
  const fallback = { baseUrl: runtime.env.PENTEST_BASE_URL || undefined };
  const { connection, problems } = parseConnection({ ...fallback, ...(isObject(given) && given) });
  problems.push(...unknownKeys(connectionKeys, CONNECTION_KEYS, "connection."));
  if (problems.length > 0) return { problems, warnings: [] };
  if (connection.baseUrl !== undefined) return { connection, problems, warnings: [] };
  const warnings = preview
    ? [notice("no-service", `${NO_BASE_URL} This preview goes on without the service.`)]
    : [];
  const baseUrl = isObject(last) && typeof last.baseUrl === "string" ? last.baseUrl : undefined;
  return {
    connection: { ...connection, baseUrl },
    problems,
    warnings,
    error: preview ? undefined : NO_BASE_URL,
  };
}
