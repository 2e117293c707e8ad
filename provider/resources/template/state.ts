import { z } from "zod";
import type { JsonObject } from "../../common/values";
import { visible } from "../../host/hidden";
import { sealsForm } from "../../host/secrets";
import type { RemoteForm } from "../../model/form/flags";
import { lastSeen } from "../../model/form/ownership";
import type { Form } from "../../model/form/types";
import { type CommonState, type RecordedInputs, readInputs, readState } from "../recorded";
import { unpackRemoteForm } from "./packedForm";

const NAMING_INPUTS = ["uuid", "templateName"] as const;

const inputSchema = z.object({ uuid: z.string().optional(), templateName: z.string().optional() });

/** The underscores keep the two forms out of the diffs that Pulumi shows. */
const stateSchema = z.object({
  uuid: z.string(),
  templateName: z.string().nullish(),
  /** Which of `uuid` and `templateName` are inputs too, joined by a comma. */
  given: z.string(),
  /** The whole form as of the last reply, packed. Null if there has been none. */
  __heldForm: z.string().nullish(),
  /** The whole form without the portal edits that an update came across. A refresh drops it. */
  __seenForm: z.string().optional(),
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
  return sealsForm(secrets) ? ["__heldForm", "__seenForm"] : [];
}

export function givenIn(inputs: TemplateInputs): string {
  return NAMING_INPUTS.filter((key) => inputs[key] !== undefined).join();
}

/** The inputs that would declare this state. Pulumi shows drift as the difference from these. */
export function toInputs(state: TemplateState): JsonObject {
  const { connection, declaredAs, secrets, declared } = state;
  const naming = NAMING_INPUTS.filter((key) => state.given.includes(key)).map((key) => [
    key,
    state[key] ?? undefined,
  ]);
  return { ...declared.form, ...Object.fromEntries(naming), connection, declaredAs, secrets };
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
