import { PentestError } from "../provider/common/error";
import type { Problem } from "../provider/common/problem";
import { listSome, quote } from "../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../provider/common/values";
import {
  type Guardrails,
  guardrailsInProject,
  inheritGuardrails,
  type KnownGuardrails,
  parseGuardrails,
  parsePulumiYaml,
} from "../provider/review";

const MAX_CHARACTERS = 4 * 1024 * 1024;
const SECTIONS = ["runtime", "config", "environment", "secretsprovider", "encryptedkey", "encryptionsalt"];

export const FROM_ENVIRONMENT = "the stack takes config from an environment";

export interface ConfigGuardrails extends KnownGuardrails {
  /** What is wrong with the rules that are malformed and not encrypted. Absent if there are none. */
  problems?: Problem[];
}

/**
 * Reads a `Pulumi.<stack>.yaml`, a `Pulumi.yaml` or both. As in the provider, a rule in the project's file binds unless
 * the stack's mentions it. `unseen` quotes no value, as any may be a secret.
 */
export function readConfigFiles(texts: string[], flag = "--base-config"): ConfigGuardrails {
  const files = texts.map(readFile);
  const stacks = files.filter(({ isProject }) => isProject === false);
  const projects = files.filter(({ isProject }) => isProject === true);
  if (stacks.length > 1 || projects.length > 1)
    throw new PentestError(`${flag}: takes one stack's file and one Pulumi.yaml. Leave out the others.`);
  const guardrails = inheritGuardrails(
    stacks[0]?.known.guardrails ?? {},
    projects[0]?.known.guardrails ?? {},
  );
  const unseen = files.flatMap(({ known }) => known.unseen ?? []).join(", and ");
  const problems = files.flatMap(({ known }) => known.problems ?? []);
  return { guardrails, ...(unseen && { unseen }), ...(problems.length > 0 && { problems }) };
}

/** @returns `isProject` is absent if the file is neither a project's nor a stack's */
function readFile(text: string): { known: ConfigGuardrails; isProject?: boolean } {
  const file = parseFile(text);
  if (typeof file === "string") return { known: { unseen: `the file ${file}` } };
  if ("runtime" in file) return { known: readRules(guardrailsInProject(file)), isProject: true };
  // It stands for a file that the base branch lacks, which may be either.
  if (Object.keys(file).length === 0) return { known: {} };
  const config = isObject(file.config) ? file.config : {};
  // The second is how old versions of Pulumi spelt it.
  const { guardrails, unseen, problems } = readRules(
    config["pentest:guardrails"] ?? config["pentest:config:guardrails"],
  );
  const reason = unseen ?? (importsAny(file.environment) ? FROM_ENVIRONMENT : undefined);
  return {
    known: { ...(guardrails && { guardrails }), ...(reason && { unseen: reason }), problems },
    isProject: false,
  };
}

/** The file's sections, or why there are none. */
function parseFile(text: string): JsonObject | string {
  if (text.length > MAX_CHARACTERS) return "is over the limit of 4 MiB";
  // Pulumi writes {} for a stack without config. A shell leaves an empty file when `git show` fails.
  if (text.trim() === "") return "is empty (write {} for a stack that is new)";
  const parsed = parsePulumiYaml(text);
  if ("error" in parsed) return parsed.error;
  const file = parsed.document ?? {};
  const keys = isObject(file) ? Object.keys(file) : [];
  const isConfig = keys.length === 0 || keys.some((key) => SECTIONS.includes(key));
  return isObject(file) && isConfig && isObject(file.config ?? {})
    ? file
    : "is neither a stack's config, such as Pulumi.prod.yaml, nor a Pulumi.yaml";
}

function readRules(value: unknown): ConfigGuardrails {
  if (value === undefined) return {};
  // `pulumi config set` without --path stores the JSON as a string.
  const rules = typeof value === "string" ? tryJson(value) : value;
  if (!isObject(rules)) return { unseen: "pentest:guardrails is not a map of rules" };
  if ("secure" in rules) return { unseen: "pentest:guardrails is encrypted" };
  const guardrails: Guardrails = {};
  const encrypted: string[] = [];
  const malformed: string[] = [];
  const problems: Problem[] = [];
  for (const [name, rule] of Object.entries(rules)) {
    const json = toJson({ [name]: rule });
    const parsed = parseGuardrails(json);
    Object.assign(guardrails, parsed.guardrails);
    if (parsed.problems.length === 0) continue;
    const isEncrypted = json.includes('{"secure":"');
    (isEncrypted ? encrypted : malformed).push(quote(name));
    if (!isEncrypted) problems.push(...parsed.problems);
  }
  const reasons = [
    ...(encrypted.length > 0 ? [`there is an encrypted value in ${listSome(encrypted)}`] : []),
    ...(malformed.length > 0 ? [`there is a mistake in ${listSome(malformed)}`] : []),
  ];
  return { guardrails, unseen: reasons.join(", and ") || undefined, problems };
}

/** An alias can make a value hold itself, which no rule may. */
function toJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return "";
  }
}

function importsAny(environment: unknown): boolean {
  return Object.keys(environment ?? {}).length > 0;
}
