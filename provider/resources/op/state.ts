/** What an `Op`'s inputs and state hold, and the tag that they give its pentest. */
import * as z from "zod";
import type { Pentest } from "../../api/types";
import { canonicalJson, isObject, type JsonObject } from "../../common/values";
import { parseUrn } from "../../host/contract";
import { isHidden, readDeclared } from "../../host/hidden";
import { secretNamesOf, unquotableFields } from "../../host/secrets";
import { omit } from "../../model/form/fields";
import { FIELD_NAMES, INPUT_FIELDS } from "../../model/form/fieldTable";
import type { OwnForm } from "../../model/form/launchForm";
import { launchIdentity } from "../../model/form/launchForm";
import { hasPath } from "../../model/form/partial";
import type { Form } from "../../model/form/types";
import type { Tag } from "../../pentests/tag";
import { makeTag } from "../../pentests/tag";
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

export type OpDeclaration = z.infer<typeof declaration> & Recorded;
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

export function declarationOf(source: OpDeclaration): OpDeclaration {
  const { unset, template, templateUrn, triggers, launchTag, organization } = source;
  return { ...recordedPart(source), unset, template, templateUrn, triggers, launchTag, organization };
}

export function ownFormOf({ declared, unset = [] }: OpDeclaration): OwnForm {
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

export function tagOf(declaration: OpDeclaration): Tag {
  const { organization, declaredAs, template, triggers } = declaration;
  const { form, unset } = ownFormOf(declaration);
  const identity = launchIdentity({ form: omit(form, ["passwordsToSpray"]), unset }, template !== undefined);
  return makeTag([organization, declaredAs], [identity, triggerText(triggers), template?.toLowerCase()]);
}

/** The declarations in its own tag and in those of its former names. Its own comes first. */
export function declarationsOf({ organization, declaredAs, formerUrns }: OpInputs): string[] {
  return [...new Set([declaredAs, ...formerUrns])].map((urn) => makeTag([organization, urn], []).declaration);
}

export function triggerText(triggers: unknown): string {
  return canonicalJson(triggers ?? []);
}

/** Whether the op should be resumed: its own pause was taken back, or its template's is now overridden. */
export function callsForResume(prior: OpState, next: OpDeclaration): boolean {
  const mayPause = ({ declared }: OpDeclaration): boolean =>
    declared.form.startPaused === true || hasPath(declared.unknown, "startPaused");
  if (mayPause(prior)) return next.declared.form.startPaused !== true;
  // A hidden form may have been launched paused.
  const wasPaused = prior.launchedForm === undefined || prior.launchedForm.startPaused === true;
  return wasPaused && !overridesPause(prior) && overridesPause(next);
}

function overridesPause({ declared, unset = [] }: OpDeclaration): boolean {
  return (
    declared.form.startPaused === false ||
    hasPath(declared.unknown, "startPaused") ||
    unset.includes("startPaused")
  );
}

/** The pentest's name, without the tag. */
export function labelOf({ declared, unset = [], declaredAs }: OpInputs, template: Form | undefined): string {
  return (
    declared.form.opName ??
    (unset.includes("opName") ? undefined : template?.opName) ??
    parseUrn(declaredAs).name
  );
}
