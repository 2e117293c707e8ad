/** Reads forms out of Pulumi's JSON, in which any value may be masked, encrypted or unknown. */

import { z } from "zod";
import { PentestError } from "../../provider/common/error";
import { isObject, type JsonObject, UNKNOWN, withoutKeys } from "../../provider/common/values";
import { SIGNATURE_KEY, secretFieldsOf } from "../../provider/host/secrets";
import { FIELD_NAMES, FIELDS, pickForm } from "../../provider/model/form/fields";
import type { FieldName, PartialForm } from "../../provider/model/form/types";

export const bag = z.custom<JsonObject>(isObject);

export function isHidden(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return value === "[secret]" || value === UNKNOWN;
  return SIGNATURE_KEY in value || Object.values(value).some(isHidden);
}

/** A string that can be seen. */
export function visibleText(value: unknown): string | undefined {
  return typeof value === "string" && !isHidden(value) ? value : undefined;
}

export function baseUrlIn(properties: JsonObject): string | undefined {
  return visibleText(Object(properties.connection).baseUrl);
}

/**
 * The form among a resource's inputs or outputs. Passwords, and the fields that the resource records as
 * secret, count as hidden even where the file has them in clear.
 */
export function draftIn(properties: JsonObject): PartialForm {
  const secretFields = ["passwordsToSpray", ...secretFieldsOf(properties.secrets)];
  const values: JsonObject = {};
  const unknown: string[] = [];
  for (const [name, value] of Object.entries(pickForm(properties, FIELD_NAMES))) {
    if (name === "featureFlags" && isObject(value) && !(SIGNATURE_KEY in value) && isHidden(value)) {
      const hidden = Object.keys(value).filter((flag) => isHidden(value[flag]));
      unknown.push(...hidden.map((flag) => `${name}.${flag}`));
      values[name] = requireValid(name, withoutKeys(value, hidden));
    } else if (secretFields.includes(name) || isHidden(value)) unknown.push(name);
    else values[name] = requireValid(name as FieldName, value);
  }
  return { form: pickForm(values, FIELD_NAMES), unknown };
}

function requireValid(name: FieldName, value: unknown): unknown {
  const { type } = FIELDS[name];
  const schema = type.stored;
  if (schema.safeParse(value).success) return value;
  throw new PentestError(
    `The input holds a value of ${name} that this release never writes. Use the same version of pulumi-pentest as the program.`,
  );
}
