import type { ScalarTag } from "yaml";
import { listSome, quote } from "../../../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../../../provider/common/values";
import { type Guardrails, type KnownGuardrails, parseGuardrails } from "../../../provider/review";

const MAX_CHARACTERS = 4 * 1024 * 1024;
const SECTIONS = ["config", "environment", "secretsprovider", "encryptedkey", "encryptionsalt"];

/** Pulumi reads 0600 as 384, where YAML 1.2 has 600. */
const OCTAL: ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^[-+]?0[0-7]+$/,
  resolve: (digits) => Number.parseInt(digits, 8),
};

/** Reads the text of a `Pulumi.<stack>.yaml`. No value in it is ever quoted, as it may be a secret. */
export function readStackGuardrails(text: string): KnownGuardrails {
  const file = parseFile(text);
  if (typeof file === "string") return { unseen: file };
  const config: JsonObject = Object(file.config);
  // The second is how old versions of Pulumi spelt it.
  const { guardrails, unseen } = readRules(
    config["pentest:guardrails"] ?? config["pentest:config:guardrails"],
  );
  const reason =
    unseen ?? (importsAny(file.environment) ? "the stack takes config from an environment" : undefined);
  return { ...(guardrails && { guardrails }), ...(reason && { unseen: reason }) };
}

/** The file's sections, or why there are none. */
function parseFile(text: string): JsonObject | string {
  if (text.length > MAX_CHARACTERS) return "the file is over the limit of 4 MiB";
  // Pulumi writes {} for a stack without config. A shell leaves an empty file when `git show` fails.
  if (text.trim() === "") return "the file is empty (write {} for a stack that is new)";
  // Pulumi ends a line at a lone CR, and the library does not.
  const lines = text.replace(/\r\n?/g, "\n");
  const yaml: typeof import("yaml") = require("yaml");
  let file: unknown;
  try {
    file =
      yaml.parse(lines, { merge: true, logLevel: "error", customTags: (tags) => [OCTAL, ...tags] }) ?? {};
  } catch (error) {
    const line = error instanceof yaml.YAMLParseError ? error.linePos?.[0].line : undefined;
    return `the file is not valid YAML${line ? ` (line ${line})` : ""}`;
  }
  const keys = isObject(file) ? Object.keys(file) : [];
  const isStack =
    !keys.includes("runtime") && (keys.length === 0 || keys.some((key) => SECTIONS.includes(key)));
  return isObject(file) && isStack && isObject(file.config ?? {})
    ? file
    : "the file is not a stack's config, such as Pulumi.prod.yaml";
}

function readRules(value: unknown): KnownGuardrails {
  if (value === undefined) return {};
  // `pulumi config set` without --path stores the JSON as a string.
  const rules = typeof value === "string" ? tryJson(value) : value;
  if (!isObject(rules)) return { unseen: "pentest:guardrails is not a map of rules" };
  if ("secure" in rules) return { unseen: "pentest:guardrails is encrypted" };
  const guardrails: Guardrails = {};
  const encrypted: string[] = [];
  const malformed: string[] = [];
  for (const [name, rule] of Object.entries(rules)) {
    const json = toJson({ [name]: rule });
    const parsed = parseGuardrails(json);
    Object.assign(guardrails, parsed.guardrails);
    if (parsed.problems.length > 0) (json.includes('{"secure":"') ? encrypted : malformed).push(quote(name));
  }
  const reasons = [
    ...(encrypted.length > 0 ? [`there is an encrypted value in ${listSome(encrypted)}`] : []),
    ...(malformed.length > 0 ? [`there is a mistake in ${listSome(malformed)}`] : []),
  ];
  return { guardrails, unseen: reasons.join(", and ") || undefined };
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
  return Object.keys(Object(environment)).length > 0;
}
