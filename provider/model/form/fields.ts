/** Reads, compares and picks the fields of a form. */
import { groupBy } from "../../common/group";
import { FIELD_NAMES, type Field, INPUT_FIELDS, TABLE } from "./fieldTable";
import type { FieldName, Form } from "./types";
import type { ValueType } from "./valueTypes";
import * as valueTypes from "./valueTypes";

const TYPES = { ...valueTypes };

export const FIELDS = Object.fromEntries(
  FIELD_NAMES.map((name) => [name, { ...TABLE[name], type: TYPES[TABLE[name].type] }]),
) as Readonly<Record<FieldName, Field<ValueType<unknown>>>>;

export function keyOf(name: FieldName, value: unknown): string {
  return value === undefined || value === null ? "" : FIELDS[name].type.key(value);
}

export function same(name: FieldName, a: unknown, b: unknown): boolean {
  const isCopy =
    Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => item === b[at]);
  return a === b || isCopy || keyOf(name, a) === keyOf(name, b);
}

/** Whether a field has a value other than empty, `false` or the default. */
export function isSet(form: Form, name: FieldName): boolean {
  const value = form[name];
  if (typeof value !== "object" || value === null) return keyOf(name, value) !== "";
  return (Array.isArray(value) ? value : Object.keys(value)).length > 0;
}

const GROUPS = groupBy(FIELD_NAMES, (name) => FIELDS[name].group);

/** The fields that cannot be set together with this one. */
export function conflictsOf(name: FieldName): FieldName[] {
  const { group } = FIELDS[name];
  return (group && GROUPS.get(group)?.filter((other) => other !== name)) ?? [];
}

/** Those of `names` that are keys of `source`. A form has few of the fields, and looking up an absent one is slow. */
export function namesIn(source: object, names: readonly FieldName[]): FieldName[] {
  const keys = Object.keys(source);
  return names.filter((name) => keys.includes(name));
}

/** The form within a resource's inputs or outputs, or a part of a form. */
export function pickForm(
  source: { [Name in FieldName]?: unknown },
  names: readonly FieldName[] = INPUT_FIELDS,
): Form {
  const form: { [Name in FieldName]?: unknown } = {};
  for (const name of namesIn(source, names)) {
    const value = source[name];
    if (value !== undefined && value !== null) form[name] = value;
  }
  return form as Form;
}

export function omit(form: Form, names: readonly string[]): Form {
  return pickForm(
    form,
    namesIn(form, FIELD_NAMES).filter((name) => !names.includes(name)),
  );
}
