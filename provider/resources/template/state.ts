import { z } from "zod";
import type { Connection } from "../../api/connection";
import type { JsonObject } from "../../common/values";
import { type Revisions, seal, sealsForm, secretFieldsOf } from "../../host/secrets";
import { pickForm } from "../../model/form/fields";
import type { Form } from "../../model/form/types";
import { commonState, openState } from "../state";

/** An `OpTemplate`'s inputs after `check`. */
export interface TemplateInputs extends Form {
  uuid?: string;
  templateName?: string;
  connection: Connection;
  declaredAs: string;
  secrets?: Revisions;
}

const NAMING_INPUTS = ["uuid", "templateName"] as const;

const schema = commonState.extend({
  uuid: z.string(),
  templateName: z.string().nullish(),
  /** Which of `uuid` and `templateName` are inputs too, joined by a comma. */
  given: z.string(),
  /**
   * The whole form as of the last reply, from `packRemoteForm`. Null if there has been none. The underscores
   * keep it out of the diffs that Pulumi shows.
   */
  __heldForm: z.string().nullish(),
});

/** An `OpTemplate`'s outputs. Its form fields are the owned ones, with the values last seen. */
export type TemplateState = z.infer<typeof schema> & Form;

export function openTemplateState(stored: JsonObject): TemplateState {
  return openState(schema, stored);
}

export function givenIn(inputs: TemplateInputs): string {
  return NAMING_INPUTS.filter((key) => inputs[key] !== undefined).join();
}

export function toOutputs(state: TemplateState): JsonObject {
  const copies = sealsForm(state.secrets) ? ["__heldForm"] : [];
  return seal(state, [...secretFieldsOf(state.secrets), ...copies]);
}

/** The inputs that would declare this state. Pulumi shows drift as the difference from these. */
export function toInputs(state: TemplateState): JsonObject {
  const { connection, declaredAs, secrets } = state;
  const naming = Object.fromEntries(
    NAMING_INPUTS.filter((key) => state.given.includes(key)).map((key) => [key, state[key] ?? undefined]),
  );
  return seal({ ...pickForm(state), ...naming, connection, declaredAs, secrets }, secretFieldsOf(secrets));
}
