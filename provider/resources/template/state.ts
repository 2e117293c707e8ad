/** What a template's inputs and state hold. */
import * as z from "zod";
import { foldName } from "../../common/text";
import type { JsonObject } from "../../common/values";
import { isObject, tryJson } from "../../common/values";
import { isHidden, visible } from "../../host/hidden";
import { sealsForm } from "../../host/secrets";
import type { RemoteForm } from "../../model/form/flags";
import { lastSeen } from "../../model/form/ownership";
import { pathsOf, without } from "../../model/form/partial";
import { applyPatch } from "../../model/form/patch";
import type { Form } from "../../model/form/types";
import type { AcceptedForm } from "../../model/risk/accepted";
import { acceptedForm, acceptedPatch, acceptedWithCode, unacceptedPaths } from "../../model/risk/accepted";
import { type CommonState, type RecordedInputs, readInputs, readState } from "../recorded";
import { unpackRemoteForm } from "./packedForm";

const NAMING_INPUTS = ["uuid", "templateName"] as const;

const inputSchema = z.object({
  uuid: z.string().optional(),
  templateName: z.string().optional(),
  /** The paths that `ignoreChanges` hands to the portal, joined by commas. */
  __ignored: z.string().optional(),
  __guardrails: z.string().optional(),
});

/** The underscores keep a member out of the diffs that Pulumi shows. */
const stateSchema = z.object({
  uuid: z.string(),
  templateName: z.string().nullish(),
  /** Which of `uuid` and `templateName` are inputs too, joined by a comma. */
  given: z.string(),
  /** The whole form as of the last reply, packed. Null if there has been none. */
  __heldForm: z.string().nullish(),
  /** The whole form without the portal edits that an update came across. A refresh drops it. */
  __seenForm: z.string().optional(),
  /** The JSON of the patch that turns the held form into the accepted one. Absent while they agree. */
  __accepted: z.string().optional(),
  /** The fields and flags in which the held form is a danger beyond the accepted one. Never a secret. */
  unaccepted: z.array(z.string()).optional(),
  __ignored: inputSchema.shape.__ignored,
  /** As of the last write. A refresh that finds drift replaces all the inputs, and puts these back there. */
  __guardrails: z.string().optional(),
});

export type TemplateInputs = z.infer<typeof inputSchema> & RecordedInputs;

/** Its declared fields have the values last seen. */
export type TemplateState = z.infer<typeof stateSchema> & CommonState;

export function readTemplateInputs(properties: JsonObject): TemplateInputs {
  return readInputs(inputSchema, properties);
}

export function readTemplateState(properties: JsonObject): TemplateState {
  return readState(stateSchema, properties);
}

export function templateSecretKeys({ secrets }: JsonObject): string[] {
  return sealsForm(secrets) ? ["__heldForm", "__seenForm", "__accepted"] : [];
}

/**
 * What a resource claims for a template's name. The service may ignore case and spaces when it decides what to overwrite.
 * @param account what tells one account from another: a connection or, better, what `accountKey` gives
 */
export function nameKey(account: string, name: string): string {
  return JSON.stringify([account, foldName(name)]);
}

export function givenIn(inputs: TemplateInputs): string {
  return NAMING_INPUTS.filter((key) => inputs[key] !== undefined).join();
}

/** The inputs that would declare this state. Pulumi shows drift as the difference from these. */
export function toInputs(state: TemplateState): JsonObject {
  const { connection, declaredAs, secrets, declared, __guardrails } = state;
  const naming = NAMING_INPUTS.filter((key) => state.given.includes(key)).map((key) => [
    key,
    state[key] ?? undefined,
  ]);
  return {
    ...declared.form,
    ...Object.fromEntries(naming),
    connection,
    declaredAs,
    secrets,
    __guardrails,
    __refreshed: true,
  };
}

const replies = new WeakMap<TemplateState, RemoteForm | undefined>();

/** The whole form as the service last showed it, unless that is a secret. */
export function lastReplyOf(state: TemplateState): RemoteForm | undefined {
  if (!replies.has(state)) replies.set(state, unpackRemoteForm(visible(state.__heldForm)));
  return replies.get(state);
}

/** The whole form as a person last saw it, unless that is a secret. */
export function lastSeenOf(state: TemplateState): Form | undefined {
  const whole = unpackRemoteForm(visible(state.__seenForm)) ?? lastReplyOf(state);
  return whole && lastSeen(state.declared.form, whole.form);
}

export function ignoredPathsOf({ __ignored }: TemplateInputs | TemplateState): string[] {
  return __ignored?.split(",") ?? [];
}

/** The form that state has accepted, unless that is a secret or the service has not shown the template yet. */
export function acceptedIn(state: TemplateState): Form | undefined {
  const held = lastReplyOf(state);
  return held && !isHidden(state.__accepted) ? unpackAccepted(held.form, state.__accepted) : undefined;
}

export function unpackAccepted(held: Form, json: string | null | undefined): Form {
  const patch = json && tryJson(json);
  return isObject(patch) ? applyPatch(held, patch) : held;
}

/** The members of state that say what is accepted, beside a held form. */
export function acceptanceRecord(
  acceptance: AcceptedForm | undefined,
  held: RemoteForm | undefined,
): Pick<TemplateState, "__accepted" | "unaccepted"> {
  const patch = acceptance && held && acceptedPatch(acceptedForm(acceptance, held.form), held);
  const paths = patch ? unacceptedPaths(acceptance, held.form, held.catalogue) : [];
  return { __accepted: patch && JSON.stringify(patch), unaccepted: paths.length > 0 ? paths : undefined };
}

/** What is accepted once the code is as these inputs have it. */
export function acceptanceAfter(prior: TemplateState, inputs: TemplateInputs): AcceptedForm | undefined {
  const accepted = acceptedIn(prior);
  const before = without(prior.declared.form, pathsOf(inputs.declared.unknown));
  return (
    accepted && {
      form: acceptedWithCode(accepted, inputs.declared.form, before),
      ignored: ignoredPathsOf(inputs),
    }
  );
}
