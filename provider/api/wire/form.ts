import * as z from "zod";
import type { JsonObject } from "../../common/values";
import { FIELDS, pickForm } from "../../model/form/fields";
import { REMOTE_FIELDS, SENT_FIELDS } from "../../model/form/fieldTable";
import type { Catalogue } from "../../model/form/flags";
import { DEFAULT_OP_TYPE } from "../../model/form/opTypes";
import type { Patch } from "../../model/form/patch";
import type { FieldName, FlagValue, Form } from "../../model/form/types";
import * as valueTypes from "../../model/form/valueTypes";
import { readRemoteScope } from "../../model/scope/scope";
import type { Dialect } from "../discovery/dialect";
import { flagReply, readFlag, writeFlag } from "./flags";
import { wireName } from "./names";

/** A form or patch as a `ScheduleOpFormInput`. A field that the service lacks needs no clearing. */
export function toWire(patch: Patch, dialect: Dialect, catalogue: Catalogue | undefined): JsonObject {
  const wire: JsonObject = {};
  for (const name of SENT_FIELDS) {
    const [key, value, { type }] = [wireName(name), patch[name], FIELDS[name]];
    if (value === undefined || (value === null && !dialect.has("ScheduleOpFormInput", key))) continue;
    if (name === "opType") wire[key] = dialect.toServiceType(patch.opType ?? DEFAULT_OP_TYPE);
    else if (name === "featureFlags")
      wire[key] = Object.entries(patch.featureFlags ?? {}).map((flag) => writeFlag(...flag, catalogue));
    else if (value === null) wire[key] = type.isList ? [] : null;
    else wire[key] = type === valueTypes.scope && Array.isArray(value) ? value.join(",") : value;
  }
  return wire;
}

/** The selection of a `FeatureFlag`, with `more` of its fields where the service has them. */
export function flagSelection(dialect: Dialect, ...more: string[]): string {
  const config = "config_value { bool_value int_value float_value string_value }";
  return `{ ${dialect.select("FeatureFlag", ["name", "value", config, "risk", ...more])} }`;
}

/** The selection of a `ScheduleOpForm`, limited to the fields that the service has. */
export function formSelection(dialect: Dialect): string {
  const nested: { [Name in FieldName]?: string } = {
    featureFlags: flagSelection(dialect),
    gitAccounts: "{ name source }",
  };
  return dialect.select(
    "ScheduleOpForm",
    REMOTE_FIELDS.map((name) => `${wireName(name)} ${nested[name] ?? ""}`.trim()),
  );
}

const PLAIN_FIELDS = REMOTE_FIELDS.filter((name) => name !== "featureFlags").map((name) => {
  const { type } = FIELDS[name];
  const isScope = type === valueTypes.scope;
  return { name, key: wireName(name), isScope, schema: isScope ? z.string() : type.stored };
});

/** A `ScheduleOpForm` in a reply, checked for its shape only. */
export const formReply = z.object({
  ...Object.fromEntries(PLAIN_FIELDS.map(({ key, schema }) => [key, schema.nullish()])),
  feature_flags: z.array(flagReply.nullable()).nullish(),
});

/** Reads a form, which is slow if its scopes are large. Its op type still has the service's name. */
export function fromWire(reply: z.infer<typeof formReply>): Form {
  const values = PLAIN_FIELDS.map(({ name, key, isScope }): [string, unknown] => {
    const value: unknown = Reflect.get(reply, key);
    return [name, isScope && typeof value === "string" ? readRemoteScope(value) : value];
  }).filter(([, value]) => value !== "" && !(Array.isArray(value) && value.length === 0));
  const flags: [string, FlagValue][] = [];
  for (const flag of reply.feature_flags ?? []) {
    const value = flag && readFlag(flag).value;
    if (flag !== null && value !== null && value !== undefined) flags.push([flag.name, value]);
  }
  return pickForm({ ...Object.fromEntries(values), featureFlags: Object.fromEntries(flags) }, REMOTE_FIELDS);
}

/** What a form says of its flags, apart from their values. */
export function catalogueIn({ feature_flags: flags }: z.infer<typeof formReply>): Catalogue {
  const listed = (flags ?? []).filter((flag) => flag !== null);
  return Object.fromEntries(listed.map((flag) => [flag.name, readFlag(flag).facts]));
}
