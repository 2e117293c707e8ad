/** Pulumi hides the config in `Pulumi.yaml` behind a stack's value for the same key, so we read that file too. */
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { ScalarTag } from "yaml";
import { PentestError } from "../common/error";
import { printable } from "../common/text";
import { isObject, type JsonObject } from "../common/values";
import { MODULE } from "./contract";

/** In the order in which Pulumi looks. */
const FILE_NAMES = ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"];

/** Pulumi reads 0600 as 384, where YAML 1.2 has 600. */
const OCTAL: ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^[-+]?0[0-7]+$/,
  resolve: (digits) => Number.parseInt(digits, 8),
};

/** Reads a project's or a stack's file as Pulumi does. An error quotes no value, since any may be a secret. */
export function parsePulumiYaml(text: string): { document: unknown } | { error: string } {
  // The library is slow to load, and most runs do without it.
  const yaml: typeof import("yaml") = require("yaml");
  // Pulumi ends a line at a lone CR, and the library does not.
  const lines = text.replace(/\r\n?/g, "\n");
  try {
    return {
      document: yaml.parse(lines, { merge: true, logLevel: "error", customTags: (tags) => [OCTAL, ...tags] }),
    };
  } catch (error) {
    const line = error instanceof yaml.YAMLParseError ? error.linePos?.[0].line : undefined;
    return { error: `is not valid YAML${line ? ` (line ${line})` : ""}` };
  }
}

/** The value that a parsed `Pulumi.yaml` gives `pentest:guardrails`. */
export function guardrailsInProject({ name, config }: JsonObject): unknown {
  if (!isObject(config)) return undefined;
  // A key without a namespace is in the project's own.
  const entry = config[`${MODULE}:guardrails`] ?? (name === MODULE ? config.guardrails : undefined);
  return isObject(entry) ? (entry.value ?? entry.default) : entry;
}

/** The JSON of the guardrails in the nearest project file at or above a folder, if that is this project's. */
export function readProjectGuardrails(folder: string, project: string): string | undefined {
  const file = FILE_NAMES.map((name) => path.join(folder, name)).find(existsSync);
  const parent = path.dirname(folder);
  if (file === undefined) return parent === folder ? undefined : readProjectGuardrails(parent, project);
  const text = readFileSync(file, "utf8");
  if (!text.includes("guardrails")) return undefined;
  const parsed = parsePulumiYaml(text);
  if ("error" in parsed)
    throw new PentestError(
      `${printable(file)} ${parsed.error}, so its guardrails cannot be read. Correct it.`,
    );
  const { document } = parsed;
  const value = isObject(document) && document.name === project ? guardrailsInProject(document) : undefined;
  return typeof value === "string" || value === undefined ? value : JSON.stringify(value);
}
