/** Which values are secret, and how Pulumi is told so. */
import { textsIn } from "../api/transport/redact";
import { isObject, type JsonObject, UNKNOWN } from "../common/values";
import { pickForm, same } from "../model/form/fields";
import { INPUT_FIELDS } from "../model/form/fieldTable";
import type { Form, PartialForm } from "../model/form/types";

/** How Pulumi marks a secret, between processes and in exported state. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
export const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/**
 * The form fields that are secret, each with the number of times its value has been set. A review sees
 * "[secret]" before and after; the number tells it whether the value changed, and tells nothing of it.
 * Beside the fields it may hold the two marks below.
 */
export type Revisions = Record<string, number>;

/** The base URL is a secret. */
export const SECRET_URL = "baseUrl";
/** A `transform` changed the form after the SDK had looked for secrets, so any field may be one. */
export const TRANSFORMED = "transformed";

/** @param secretInputs the secret fields, and the marks that apply */
export function reviseSecrets(
  { form, unknown }: PartialForm,
  secretInputs: readonly string[],
  olds: JsonObject,
): Revisions | typeof UNKNOWN | undefined {
  // An unknown value may turn out to be secret.
  if (unknown.length > 0) return UNKNOWN;
  const before = pickForm(olds);
  const revisions = (isObject(olds.secrets) ? olds.secrets : {}) as Revisions;
  const fields = INPUT_FIELDS.filter(
    (name) => name in form && (name === "passwordsToSpray" || secretInputs.includes(name)),
  ).map((name) => [name, (revisions[name] ?? 0) + (same(name, before[name], form[name]) ? 0 : 1)]);
  const marks = [SECRET_URL, TRANSFORMED].filter((mark) => secretInputs.includes(mark));
  const entries = [...fields, ...marks.map((mark) => [mark, 1])];
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

/** The secret fields and the marks. */
export function secretNamesOf(revisions: unknown): string[] {
  return isObject(revisions) ? Object.keys(revisions) : [];
}

/** The fields whose values a message must leave out. */
export function unquotableFields(secretNames: readonly string[]): readonly string[] {
  return secretNames.includes(TRANSFORMED) ? INPUT_FIELDS : secretNames;
}

/** Whether a copy of the whole form must be a secret. Such copies never hold passwords. */
export function sealsForm(revisions: unknown): boolean {
  return secretNamesOf(revisions).some((name) => name !== "passwordsToSpray" && name !== SECRET_URL);
}

/** The texts that must not come back in a message about this form. */
export function secretTexts(form: Form, secretFields: readonly string[]): string[] {
  const names = INPUT_FIELDS.filter((name) => name === "passwordsToSpray" || secretFields.includes(name));
  return textsIn(pickForm(form, names));
}

/**
 * Inputs or outputs with each secret replaced: the passwords, the API key, what `secrets` lists, and `keys`.
 * Single flags are left alone, as Pulumi itself keeps them secret.
 */
export function mapSecrets(
  properties: JsonObject,
  keys: readonly string[],
  replace: (value: unknown) => unknown,
): JsonObject {
  const names = secretNamesOf(properties.secrets);
  const result = { ...properties };
  const replaceIn = (holder: JsonObject, key: string): void => {
    if (holder[key] !== undefined && holder[key] !== null && holder[key] !== UNKNOWN)
      holder[key] = replace(holder[key]);
  };
  for (const key of new Set([...keys, ...names, "passwordsToSpray"]))
    if (key !== "featureFlags") replaceIn(result, key);
  if (isObject(result.connection)) {
    const connection = { ...result.connection };
    for (const key of names.includes(SECRET_URL) ? ["apiKey", "baseUrl"] : ["apiKey"])
      replaceIn(connection, key);
    result.connection = connection;
  }
  return result;
}

/** Pulumi keeps a value secret only under the key where it came in, so every copy needs this. */
export function seal(properties: JsonObject, keys: readonly string[]): JsonObject {
  return mapSecrets(properties, keys, (value) => ({ [SIGNATURE_KEY]: SECRET_SIGNATURE, value }));
}
