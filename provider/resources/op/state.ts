import { z } from "zod";
import type { Connection } from "../../api/connection";
import type { Pentest } from "../../api/types";
import type { JsonObject } from "../../common/values";
import { type Revisions, seal, secretFieldsOf } from "../../host/secrets";
import { pickForm } from "../../model/form/fields";
import type { OwnForm } from "../../model/form/launchForm";
import type { FieldName, Form } from "../../model/form/types";
import type { Guardrails } from "../../model/guardrails/config";
import { commonState, openState, storedForm } from "../state";

/** What an `Op` declares. Its state keeps these under the same keys. */
export interface Declaration extends Form {
  unset?: FieldName[];
  /** The template's uuid. */
  template?: string;
  /** Set if the template is an `OpTemplate`. */
  templateUrn?: string;
  triggers?: unknown;
  launchTag?: false;
  connection: Connection;
  declaredAs: string;
  organization: string;
  secrets?: Revisions;
}

/** An `Op`'s inputs after `check`. Those beyond the declaration matter only at launch. */
export interface OpInputs extends Declaration {
  /** The JSON of a `TemplateHandover`. The underscores keep it out of the diffs that Pulumi shows. */
  __templateState?: string;
  templatePasswords?: string[];
  /** The template has a secret field, so all that comes from it is secret. */
  templateSealed?: true;
  guardrails?: Guardrails;
}

/** What an `OpTemplate` tells the `Op`s that use it. */
export interface TemplateHandover {
  uuid: string;
  /** As of the template's last write or refresh. */
  heldForm: string | null;
  intelligentScope?: boolean;
}

const schema = commonState.extend({
  opId: z.string(),
  organization: z.string(),
  opState: z.string().nullish(),
  agentScriptUrl: z.string().nullish(),
  launchedForm: storedForm,
  /** `launchedForm` holds a secret, and will whatever the code says later. */
  sealed: z.boolean(),
});

export type OpState = z.infer<typeof schema> & Declaration;

export function openOpState(stored: JsonObject): OpState {
  return openState(schema, stored) as OpState;
}

export function declarationOf(source: Declaration): Declaration {
  const { unset, template, templateUrn, triggers, launchTag, connection, declaredAs, organization, secrets } =
    source;
  return {
    ...pickForm(source),
    unset,
    template,
    templateUrn,
    triggers,
    launchTag,
    connection,
    declaredAs,
    organization,
    secrets,
  };
}

export function ownFormOf(declaration: Declaration): OwnForm {
  return { form: pickForm(declaration), unset: declaration.unset ?? [] };
}

const PROGRESS = [
  "name",
  "scheduledAt",
  "launchedAt",
  "completedAt",
  "etlCompletedAt",
  "canceledAt",
  "hostsCount",
  "weaknessesCount",
] as const;

/** The outputs that follow the pentest. An absent output is unknown in every preview, so these are null. */
export function progressOf(pentest: Partial<Pentest>): JsonObject {
  const progress = PROGRESS.map((key) => [key, pentest[key] ?? null]);
  return { opState: pentest.state ?? null, ...Object.fromEntries(progress) };
}

export function toOutputs(state: OpState): JsonObject {
  const copies = state.sealed ? ["launchedForm", "name"] : [];
  return seal(state, ["agentScriptUrl", ...secretFieldsOf(state.secrets), ...copies]);
}
