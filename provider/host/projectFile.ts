/** Pulumi hides the config in `Pulumi.yaml` behind a stack's value for the same key, so we read that file too. */
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { ScalarTag } from "yaml";
import { codeOf, PentestError } from "../common/error";
import { decodeText, printable } from "../common/text";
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

/** The nearest project file at or above a folder. */
export function findProjectFile(folder: string): string | undefined {
  const file = FILE_NAMES.map((name) => path.join(folder, name)).find(existsSync);
  const parent = path.dirname(folder);
  return file ?? (parent === folder ? undefined : findProjectFile(parent));
}

/** The JSON of the guardrails in the nearest project file, if that is this project's. Throws if it cannot be read. */
export function readProjectGuardrails(folder: string, project: string): string | undefined {
  const file = findProjectFile(folder);
  if (file === undefined) return undefined;
  const text = readText(file);
  if (!text.includes("guardrails")) return undefined;
  const document = parseProject(file, text);
  // An inline program may run below another project. Pulumi reads a name such as 2027 as text, and YAML does not.
  const isAnotherProject = typeof document.name === "string" && document.name !== project;
  const value = isAnotherProject ? undefined : guardrailsInProject(document);
  return typeof value === "string" || value === undefined ? value : JSON.stringify(value);
}

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw unreadable(file, `cannot be opened (${codeOf(error)})`, "Check its permissions.");
  }
  const text = decodeText(bytes);
  if (text.includes("\0")) throw unreadable(file, "is not text", "Save it as UTF-8.");
  if (text.trim() === "") throw unreadable(file, "is empty", "Restore it.");
  return text;
}

function parseProject(file: string, text: string): JsonObject {
  const parsed = parsePulumiYaml(text);
  if ("document" in parsed && isObject(parsed.document)) return parsed.document;
  throw unreadable(file, "error" in parsed ? parsed.error : "is not a map of settings", "Correct it.");
}

function unreadable(file: string, cause: string, fix: string): PentestError {
  return new PentestError(`${printable(file)} ${cause}, so its guardrails cannot be read. ${fix}`);
}
