/**
 * Values that cannot be seen. A preview does not know some yet, and `review` and `drift` are not shown secrets.
 * Each is replaced by a marker, so that the same code can read inputs and state with them and without.
 */

import { PentestError } from "../common/error";
import { isObject, type JsonObject, tryJson, UNKNOWN, withoutKeys } from "../common/values";
import { FIELDS, pickForm } from "../model/form/fields";
import { FIELD_NAMES } from "../model/form/fieldTable";
import type { FieldName, PartialForm, Reason, Unknown } from "../model/form/types";
import { mapSecrets, SIGNATURE_KEY, secretNamesOf } from "./secrets";

/** In place of a secret. Unlike Pulumi's "[secret]", no program could mean it as a value. */
const MASKED = "masked:7b1c1b5e-52a1-4c55-9d0e-3f6f0c2b8a41";

export function isHidden(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(isHidden);
  return value === UNKNOWN || value === MASKED;
}

export function whyHidden(value: unknown): Reason {
  return JSON.stringify(value).includes(MASKED) ? "secret" : "unknown";
}

export function visible<T>(value: T): T | undefined {
  return isHidden(value) ? undefined : value;
}

/**
 * Properties from Pulumi's JSON, with `MASKED` for each secret, even one that `--show-secrets` put there in clear.
 * @param keys the secret properties, beyond those that `mapSecrets` knows
 */
export function mask(properties: JsonObject, keys: readonly string[]): JsonObject {
  const masked = mapSecrets(replaceSecrets(properties, () => MASKED) as JsonObject, keys, () => MASKED);
  const hasClearFlags =
    secretNamesOf(masked.secrets).includes("featureFlags") && !isHidden(masked.featureFlags);
  return hasClearFlags ? { ...masked, featureFlags: MASKED } : masked;
}

/** Properties with the secrets that `--show-secrets` exported opened: to be compared, and never shown. */
export function reveal(properties: JsonObject): JsonObject {
  const open = (secret: unknown): unknown =>
    isObject(secret) && typeof secret.plaintext === "string"
      ? replaceSecrets(tryJson(secret.plaintext), open)
      : MASKED;
  return replaceSecrets(properties, open) as JsonObject;
}

function replaceSecrets(value: unknown, replace: (secret: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => replaceSecrets(item, replace));
  if (!isObject(value)) return value === "[secret]" ? replace(value) : value;
  if (SIGNATURE_KEY in value) return replace(value);
  const copy = { ...value };
  for (const key of Object.keys(copy)) copy[key] = replaceSecrets(copy[key], replace);
  return copy;
}

/** The form among a resource's checked inputs or its outputs. */
export function readDeclared(properties: JsonObject): PartialForm {
  const values: JsonObject = {};
  const unknown: Unknown[] = [];
  const hide = (what: string, value: unknown): void => {
    unknown.push({ what, why: whyHidden(value) });
  };
  for (const [name, value] of Object.entries(pickForm(properties, FIELD_NAMES))) {
    if (!isHidden(value)) values[name] = requireValid(name as FieldName, value);
    else if (name === "featureFlags" && isObject(value)) {
      const hidden = Object.keys(value).filter((flag) => isHidden(value[flag]));
      for (const flag of hidden) hide(`${name}.${flag}`, value[flag]);
      values[name] = requireValid(name, withoutKeys(value, hidden));
    } else hide(name, value);
  }
  return { form: pickForm(values, FIELD_NAMES), unknown };
}

function requireValid(name: FieldName, value: unknown): unknown {
  if (FIELDS[name].type.stored.safeParse(value).success) return value;
  throw new PentestError(
    `The resource holds a value of ${name} that this release never writes. Use the same version of pulumi-pentest as the program.`,
  );
}
