/** Checks what applies to every resource: the stack's config, and the connection. */
import { type Connection, NO_BASE_URL, parseConnection } from "../api/connection";
import type { Runtime } from "../api/runtime";
import { type Problem, unknownKeys } from "../common/problem";
import { closest } from "../common/text";
import { hasUnknown, isObject } from "../common/values";
import { type Context, MODULE, parseUrn } from "../host/contract";
import { namespaceProblems, parseGuardrails, type Rules, rulesFor } from "../model/guardrails";

const CONFIG_KEYS = ["baseUrl", "apiKey", "guardrails", "skipFlagValidation"];
const CONNECTION_KEYS = ["baseUrl", "apiKey", "apiKeyEnv"];

const CLEAR_KEY =
  `${MODULE}:apiKey is not a secret, so it is in clear in the stack's config, and newer Pulumi CLIs copy it into state. ` +
  `Make a new key, and set it with \`pulumi config set --secret ${MODULE}:apiKey\`.`;

/** The guardrails that bind this resource, and what is wrong with the config. */
export function checkConfig(
  type: string,
  context: Context,
  runtime: Runtime,
): { rules: Rules; problems: Problem[] } {
  const { config, urn, hasTemplateNamesake = false } = context;
  const { project, name } = parseUrn(urn);
  const ownKeys = config.keys.flatMap((key) =>
    key.startsWith(`${MODULE}:`) ? key.slice(MODULE.length + 1) : [],
  );
  // A project with our name shares the namespace, so there only a near miss is taken for a typo.
  const suspects = ownKeys.filter((key) => project !== MODULE || closest(key, CONFIG_KEYS) !== undefined);
  const misplaced = namespaceProblems(config.keys, project);
  const parsed = parseGuardrails(config.guardrails);
  const problems = [
    ...unknownKeys(suspects, CONFIG_KEYS, `${MODULE}:`),
    ...misplaced.errors,
    ...parsed.problems,
  ];
  if (![undefined, "true", "false"].includes(config.skipFlagValidation))
    problems.push({
      field: `${MODULE}:skipFlagValidation`,
      cause: "is not a boolean",
      fix: "Write true or false.",
    });

  const { rules, warnings } = rulesFor(
    parsed.guardrails,
    { type, name, urn, hasTemplateNamesake },
    runtime.now(),
  );
  const hasClearKey = ownKeys.includes("apiKey") && !config.secretKeys.includes("apiKey");
  for (const warning of [...misplaced.warnings, ...warnings, ...(hasClearKey ? [CLEAR_KEY] : [])])
    runtime.warn(warning);
  return { rules, problems };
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
): { connection?: Connection; problems: Problem[]; error?: string } {
  if (hasUnknown(given) || hasUnknown(connectionKeys)) return { problems: [] };
  // The Automation API's `envVars` reach this process, and not an inline program.
  const fallback = { baseUrl: runtime.env.PENTEST_BASE_URL || undefined };
  const { connection, problems } = parseConnection({ ...fallback, ...(isObject(given) && given) });
  problems.push(...unknownKeys(connectionKeys, CONNECTION_KEYS, "connection."));
  if (problems.length > 0) return { problems };
  if (connection.baseUrl !== undefined) return { connection, problems };
  if (preview) runtime.warn(`${NO_BASE_URL} This preview goes on without the service.`);
  const baseUrl = isObject(last) && typeof last.baseUrl === "string" ? last.baseUrl : undefined;
  return { connection: { ...connection, baseUrl }, problems, error: preview ? undefined : NO_BASE_URL };
}
