import type { Problem } from "../../common/problem";
import { quote } from "../../common/text";
import { canonicalJson, hasUnknown, isObject, type JsonObject, UNKNOWN } from "../../common/values";
import { withAdviceIfEmpty } from "../scope/reader";
import { parseScope } from "../scope/scope";
import { FIELDS, pickForm } from "./fields";
import { INPUT_FIELDS } from "./fieldTable";
import { flagsIn, hasPath, pathsOf, unknownAs } from "./partial";
import type { FieldName, Form, PartialForm } from "./types";
import type { ValueType } from "./valueTypes";
import * as valueTypes from "./valueTypes";

export interface ParsedForm extends PartialForm {
  problems: Problem[];
}

/** There is a value only if there are no problems. */
export interface Parsed<T> {
  value?: T;
  problems: Problem[];
}

/**
 * Checks and normalises each form field of `raw`. A field with a problem is reported as unknown too, so
 * that the rules between fields don't complain of it again.
 * @param carried the previous inputs. After a refresh they hold the portal's values, and `ignoreChanges`
 *   feeds those back in, so they pass even where a user could not have written them.
 */
export function parseForm(raw: JsonObject, carried: Form = {}): ParsedForm {
  const values: JsonObject = {};
  const unknown: string[] = [];
  const problems: Problem[] = [];
  for (const name of INPUT_FIELDS) {
    let given = raw[name];
    if (given === undefined || given === null || (name === "intelligentScope" && given === false)) continue;
    if (name === "featureFlags" && isObject(given)) {
      const entries = Object.entries(given);
      for (const [flag, value] of entries) if (value === UNKNOWN) unknown.push(`${name}.${flag}`);
      given = Object.fromEntries(entries.filter(([, value]) => value !== UNKNOWN));
    }
    const parsed = hasUnknown(given) ? parseKnownItems(name, given) : parseField(name, given, carried[name]);
    problems.push(...parsed.problems);
    if (parsed.value === undefined) unknown.push(name);
    else values[name] = parsed.value;
  }
  return { form: pickForm(values), unknown: unknownAs("unknown", unknown), problems };
}

/** The opposite of `parseForm`: the inputs that Pulumi stores and shows. */
export function formToInputs({ form, unknown }: PartialForm): JsonObject {
  const inputs: JsonObject = { ...form };
  const flags = flagsIn(pathsOf(unknown)).map((flag) => [flag, UNKNOWN]);
  if (flags.length > 0) inputs.featureFlags = { ...form.featureFlags, ...Object.fromEntries(flags) };
  for (const name of INPUT_FIELDS) if (hasPath(unknown, name)) inputs[name] = UNKNOWN;
  return inputs;
}

/** Checks a value against a type's schema. */
export function parseValue<T>(
  field: string,
  type: Pick<ValueType<T>, "input" | "expected">,
  given: unknown,
): Parsed<T> {
  const result = type.input.safeParse(given);
  if (result.success) return { value: result.data, problems: [] };
  const problems = result.error.issues.slice(0, 20).map(({ path }) => ({
    field: pathOf(field, path),
    value: describe(
      path.reduce<unknown>((inner, key) => (inner as Record<PropertyKey, unknown> | undefined)?.[key], given),
    ),
    cause: "is not valid here",
    fix: `Give ${type.expected}.`,
  }));
  return { problems };
}

/** `gitAccounts[0].name`. */
export function pathOf(field: string, keys: readonly PropertyKey[]): string {
  return field + keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
}

function parseField(name: FieldName, given: unknown, carried: unknown): Parsed<unknown> {
  const { type } = FIELDS[name];
  if (type === valueTypes.scope) return parseScopeField(name, given, carried);
  const parsed = parseValue(name, type, given);
  const isCarried = parsed.value === undefined && canonicalJson(given) === canonicalJson(carried);
  return isCarried ? { value: given, problems: [] } : parsed;
}

function parseScopeField(name: FieldName, given: unknown, carried: unknown): Parsed<string[]> {
  const shape = parseValue(name, valueTypes.scope, given);
  if (shape.value === undefined) return shape;
  const isBlacklist = name === "opParamBlacklist";
  const { entries, problems } = parseScope(name, shape.value, {
    carried: Array.isArray(carried) ? carried : [],
    // A scope that is wholly empty has its own message, below.
    allowEmpty: !isBlacklist && shape.value.length === 1,
  });
  if (problems.length > 0)
    return {
      problems: isBlacklist ? withAdviceIfEmpty(problems, "To exclude nothing, write [].") : problems,
    };
  if (entries.length > 0 || isBlacklist) return { value: entries, problems };
  const fix =
    "Give at least one address. If no limit is what you want, write intelligentScope: true instead.";
  return { problems: [{ field: name, cause: "is empty, so the pentest would have no limit", fix }] };
}

/** A list with an unknown item has no value yet, but its other items can already be wrong. */
function parseKnownItems(name: FieldName, given: unknown): Parsed<never> {
  if (!Array.isArray(given)) return { problems: [] };
  const isScope = FIELDS[name].type === valueTypes.scope;
  const known = given.filter((item) => !hasUnknown(item));
  if (isScope && known.every((item) => typeof item === "string")) {
    return { problems: parseScope(name, known, { allowEmpty: true }).problems };
  }
  // Without the unknown items the positions have shifted, so they are left out.
  const { problems } = parseValue(name, FIELDS[name].type, known);
  return { problems: problems.map((problem) => ({ ...problem, field: name })) };
}

function describe(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (value === undefined || value === null) return "a missing value";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "an object";
  return String(value);
}
