import { z } from "zod";
import type { Pentest } from "../../api/types";
import { isObject, type JsonObject } from "../../common/values";
import { isHidden, readDeclared } from "../../host/hidden";
import { secretNamesOf, unquotableFields } from "../../host/secrets";
import { FIELD_NAMES, INPUT_FIELDS } from "../../model/form/fields";
import type { OwnForm } from "../../model/form/launchForm";
import type { Form } from "../../model/form/types";
import {
  type CommonState,
  type Recorded,
  type RecordedInputs,
  readInputs,
  readState,
  recordedPart,
} from "../recorded";
import { linkSchema } from "../template/link";

/** What an `Op` declares beside its form. Its state keeps these under the same keys. */
const declaration = linkSchema.pick({ template: true, templateUrn: true }).extend({
  /** The inherited fields that it sets to `null`. */
  unset: z.array(z.enum(FIELD_NAMES)).optional(),
  triggers: z.unknown().optional(),
  launchTag: z.union([z.literal(false), z.string()]).optional(),
  organization: z.string(),
});

/** The inputs beyond the declaration matter only at launch. */
const inputSchema = declaration.extend({
  ...linkSchema.shape,
  templatePasswords: z.union([z.array(z.string()), z.string()]).optional(),
  /** The triggers as earlier releases recorded them, where that differs: with `{}` for a Set, a Map or a URL. */
  rawTriggers: z.unknown().optional(),
  /** In a replace: the secret fields that are as they were, which a review cannot see for itself. */
  unchangedSecrets: z.array(z.string()).optional().catch(undefined),
});

/** An absent output is unknown in every preview, so these are null. */
const text = z.string().nullish();
const amount = z.number().nullish();

const progress = z.object({
  opState: text,
  name: text,
  scheduledAt: text,
  launchedAt: text,
  completedAt: text,
  etlCompletedAt: text,
  canceledAt: text,
  hostsCount: amount,
  weaknessesCount: amount,
});

const stateSchema = declaration.extend({
  ...progress.shape,
  opId: z.string(),
  agentScriptUrl: text,
  /** Absent only where it is hidden. */
  launchedForm: z
    .custom<JsonObject | string>((value) => isObject(value) || isHidden(value))
    .transform((value): Form | undefined =>
      isObject(value) && !isHidden(value) ? readDeclared(value).form : undefined,
    ),
  /** `launchedForm` holds a secret, and will whatever the code says later. */
  sealed: z.boolean(),
  /** The service launched more than was sent, so the pentest was cancelled at once. */
  overreached: z.literal(true).optional(),
});

export type Declaration = z.infer<typeof declaration> & Recorded;
export type OpInputs = z.infer<typeof inputSchema> & RecordedInputs;
export type OpState = z.infer<typeof stateSchema> & CommonState;

export function readOpInputs(properties: JsonObject): OpInputs {
  return readInputs(inputSchema, properties);
}

export function readOpState(properties: JsonObject): OpState {
  return readState(stateSchema, properties);
}

export function opSecretKeys(properties: JsonObject): string[] {
  const copies = properties.sealed === true ? ["launchedForm", "name"] : [];
  return ["agentScriptUrl", "templatePasswords", "rawTriggers", ...copies];
}

export function declarationOf(source: Declaration): Declaration {
  const { unset, template, templateUrn, triggers, launchTag, organization } = source;
  return { ...recordedPart(source), unset, template, templateUrn, triggers, launchTag, organization };
}

export function ownFormOf({ declared, unset = [] }: Declaration): OwnForm {
  return { form: declared.form, unset };
}

/** The fields of the launched form that no message may quote. */
export function secretFieldsAtLaunch({ secrets, templateSealed }: OpInputs): readonly string[] {
  return templateSealed === true ? INPUT_FIELDS : unquotableFields(secretNamesOf(secrets));
}

/** The outputs that follow the pentest. */
export function progressOf({ state, ...pentest }: Partial<Pentest>): z.infer<typeof progress> {
  const values: JsonObject = { ...pentest, opState: state };
  return Object.fromEntries(progress.keyof().options.map((key) => [key, values[key] ?? null]));
}
