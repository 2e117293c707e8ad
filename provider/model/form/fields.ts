import { ASSET_TYPES, SCANNING_TYPES } from "./opTypes";
import type { FieldName, Form } from "./types";
import type { ValueType } from "./valueTypes";
import * as valueTypes from "./valueTypes";

/** Everything that is known about one form field. Validation, queries, patches, export and review read this. */
export interface Field<T = unknown> {
  type: ValueType<T>;
  /** `local` is ours alone, `write` is never asked of the service, and `read` is never sent. */
  only?: "local" | "write" | "read";
  /** The op types that use it, if not all. */
  appliesTo?: readonly string[];
  /** At most one field of a group is set. */
  group?: "scope" | "assets" | "runner";
  /** Where the service holds this field and that one of its group, that one counts. */
  yieldsTo?: FieldName;
  /** The specification does not promise it, so a service may lack it. */
  beyondSpec?: true;
  /** A new value means that something else is attacked, or attacked with other credentials. */
  target?: true;
}

const K8S = ["K8sPentest"];
const AWS = ["AWSPentest"];

const TABLE: { [Name in FieldName]-?: Field<NonNullable<Form[Name]>> } = {
  opName: { type: valueTypes.text },
  opType: { type: valueTypes.opType, target: true },
  opParamMaxScope: { type: valueTypes.scope, appliesTo: SCANNING_TYPES, group: "scope" },
  opParamMinScope: { type: valueTypes.scope, appliesTo: SCANNING_TYPES, group: "scope" },
  intelligentScope: { type: valueTypes.toggle, only: "local", appliesTo: SCANNING_TYPES, group: "scope" },
  opParamBlacklist: { type: valueTypes.scope, appliesTo: SCANNING_TYPES },
  osintDomains: { type: valueTypes.names, target: true },
  osintCompanyNames: { type: valueTypes.names, target: true },
  passwordsToSpray: { type: valueTypes.passwords, only: "write" },
  gitAccounts: { type: valueTypes.gitAccounts, target: true },
  awsAccountIds: { type: valueTypes.awsAccounts, target: true },
  assetGroupUuid: { type: valueTypes.id, appliesTo: ASSET_TYPES, group: "assets", target: true },
  inventoryOpScopeUuids: { type: valueTypes.ids, appliesTo: ASSET_TYPES, group: "assets", target: true },
  startPaused: { type: valueTypes.toggle },
  minimumRunTime: { type: valueTypes.minutes },
  maximumRunTime: { type: valueTypes.minutes },
  runnerUuid: { type: valueTypes.id, appliesTo: SCANNING_TYPES, group: "runner", target: true },
  runnerName: {
    type: valueTypes.text,
    appliesTo: SCANNING_TYPES,
    group: "runner",
    yieldsTo: "runnerUuid",
    target: true,
    beyondSpec: true,
  },
  networkInterface: { type: valueTypes.text, appliesTo: SCANNING_TYPES, target: true, beyondSpec: true },
  autoInjectedCredentialUuids: { type: valueTypes.ids, target: true },
  targetedTestId: { type: valueTypes.text, target: true },
  k8sDeployment: { type: valueTypes.toggle },
  k8sNode: { type: valueTypes.text, appliesTo: K8S, target: true },
  k8sNamespace: { type: valueTypes.text, appliesTo: K8S, target: true },
  k8sServiceAccountName: { type: valueTypes.text, appliesTo: K8S, target: true },
  awsConnectionUuids: { type: valueTypes.ids, appliesTo: AWS, target: true },
  awsConnectionIdentifierUuid: { type: valueTypes.id, appliesTo: AWS, target: true },
  enableTripwires: { type: valueTypes.toggle },
  azureTenantId: { type: valueTypes.text, target: true },
  azureSubscriptionId: { type: valueTypes.text, target: true },
  azureSubnetName: { type: valueTypes.text, target: true },
  azureRoleName: { type: valueTypes.text, target: true },
  allAuthorizedAssets: { type: valueTypes.toggle, only: "read", target: true },
  featureFlags: { type: valueTypes.flags },
};

export const FIELDS: Readonly<Record<FieldName, Field>> = TABLE;

export const FIELD_NAMES = Object.keys(TABLE) as FieldName[];

/** The fields that a user can declare. */
export const INPUT_FIELDS = FIELD_NAMES.filter((name) => FIELDS[name].only !== "read");

/** The fields of the service's input type. */
export const SENT_FIELDS = INPUT_FIELDS.filter((name) => FIELDS[name].only !== "local");

/** The fields that are asked of the service. */
export const REMOTE_FIELDS = FIELD_NAMES.filter((name) => (FIELDS[name].only ?? "read") === "read");

/** The fields that hold addresses. */
export const SCOPE_FIELDS = ["opParamMaxScope", "opParamMinScope", "opParamBlacklist"] as const;

/** The three ways to say what is attacked, of which at most one is set. */
export const SCOPE_CHOICES = FIELD_NAMES.filter((name) => FIELDS[name].group === "scope");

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

/** The fields that cannot be set together with this one. */
export function conflictsOf(name: FieldName): FieldName[] {
  const { group } = FIELDS[name];
  return group ? FIELD_NAMES.filter((other) => other !== name && FIELDS[other].group === group) : [];
}

/** The form within a resource's inputs or outputs, or a part of a form. */
export function pickForm(
  source: { [Name in FieldName]?: unknown },
  names: readonly FieldName[] = INPUT_FIELDS,
): Form {
  const form: { [Name in FieldName]?: unknown } = {};
  for (const name of names)
    if (source[name] !== undefined && source[name] !== null) form[name] = source[name];
  return form as Form;
}

export function omit(form: Form, names: readonly string[]): Form {
  return pickForm(
    form,
    FIELD_NAMES.filter((name) => !names.includes(name)),
  );
}
