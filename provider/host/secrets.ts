import { textsIn } from "../api/transport/redact";
import { isObject, type JsonObject, UNKNOWN } from "../common/values";
import { INPUT_FIELDS, pickForm, same } from "../model/form/fields";
import type { Form, PartialForm } from "../model/form/types";

/** How Pulumi marks a secret, between processes and in exported state. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
export const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/**
 * The form fields that are secret, each with the number of times its value has been set. A review sees
 * "[secret]" before and after; the number tells it whether the value changed, and tells nothing of it.
 */
export type Revisions = Record<string, number>;

export function reviseSecrets(
  draft: PartialForm,
  secretInputs: readonly string[],
  olds: JsonObject,
): Revisions | typeof UNKNOWN | undefined {
  // An unknown value may turn out to be secret.
  if (draft.unknown.length > 0) return UNKNOWN;
  const before = pickForm(olds);
  const revisions = (isObject(olds.secrets) ? olds.secrets : {}) as Revisions;
  const entries = INPUT_FIELDS.filter(
    (name) => name in draft.form && (name === "passwordsToSpray" || secretInputs.includes(name)),
  ).map((name) => [name, (revisions[name] ?? 0) + (same(name, before[name], draft.form[name]) ? 0 : 1)]);
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

export function secretFieldsOf(revisions: unknown): string[] {
  return isObject(revisions) ? Object.keys(revisions) : [];
}

/** Whether a copy of the whole form must be a secret. Such copies never hold passwords. */
export function sealsForm(revisions: unknown): boolean {
  return secretFieldsOf(revisions).some((name) => name !== "passwordsToSpray");
}

/** The texts that must not come back in a message about this form. */
export function secretTexts(form: Form, secretFields: readonly string[]): string[] {
  return textsIn(
    pickForm(
      form,
      INPUT_FIELDS.filter((name) => name === "passwordsToSpray" || secretFields.includes(name)),
    ),
  );
}

/**
 * Marks properties as secrets, and always the passwords and the API key. Pulumi keeps a value secret only
 * under the key where it came in, so every copy needs this.
 */
export function seal(properties: object, keys: readonly string[] = []): JsonObject {
  const wrap = (value: unknown): unknown =>
    value === undefined || value === null || value === UNKNOWN
      ? value
      : { [SIGNATURE_KEY]: SECRET_SIGNATURE, value };
  const sealed: JsonObject = { ...properties };
  // Pulumi itself keeps single flags secret. Sealing the map would hide the others from diffs.
  for (const key of new Set([...keys, "passwordsToSpray"]))
    if (key !== "featureFlags") sealed[key] = wrap(sealed[key]);
  if (isObject(sealed.connection))
    sealed.connection = { ...sealed.connection, apiKey: wrap(sealed.connection.apiKey) };
  return sealed;
}
