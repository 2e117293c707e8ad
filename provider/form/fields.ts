import type { Kind } from "./kinds";
import * as kinds from "./kinds";
import { ASSET_TYPES, SCANNING_TYPES } from "./opTypes";
import type { FieldName, Form } from "./types";

/** Everything that is known about one form field. Validation, queries, patches, export and review read this. */
export interface Field<T = unknown> {
  /** The service's name for it. */
  wire: string;
  kind: Kind<T>;
  /** `local` is ours alone, `write` is never asked of the service, and `read` is never sent. */
  only?: "local" | "write" | "read";
  /** The op types that use it, if not all. */
  appliesTo?: readonly string[];
  /** At most one field of a group is set. */
  group?: "scope" | "assets";
  /** A new value means that something else is attacked, or attacked with other credentials. */
  target?: true;
}

const K8S = ["K8sPentest"];
const AWS = ["AWSPentest"];

const TABLE: { [Name in FieldName]-?: Field<NonNullable<Form[Name]>> } = {
  opName: { wire: "op_name", kind: kinds.text },
  opType: { wire: "op_type", kind: kinds.opType, target: true },
  opParamMaxScope: {
    wire: "op_param_max_scope",
    kind: kinds.scope,
    appliesTo: SCANNING_TYPES,
    group: "scope",
  },
  opParamMinScope: {
    wire: "op_param_min_scope",
    kind: kinds.scope,
    appliesTo: SCANNING_TYPES,
    group: "scope",
  },
  intelligentScope: {
    wire: "",
    kind: kinds.toggle,
    only: "local",
    appliesTo: SCANNING_TYPES,
    group: "scope",
  },
  opParamBlacklist: { wire: "op_param_blacklist", kind: kinds.scope, appliesTo: SCANNING_TYPES },
  osintDomains: { wire: "osint_domains", kind: kinds.names, target: true },
  osintCompanyNames: { wire: "osint_company_names", kind: kinds.names, target: true },
  passwordsToSpray: { wire: "passwords_to_spray", kind: kinds.passwords, only: "write" },
  gitAccounts: { wire: "git_accounts", kind: kinds.gitAccounts, target: true },
  awsAccountIds: { wire: "aws_account_ids", kind: kinds.awsAccounts, target: true },
  assetGroupUuid: {
    wire: "asset_group_uuid",
    kind: kinds.id,
    appliesTo: ASSET_TYPES,
    group: "assets",
    target: true,
  },
  inventoryOpScopeUuids: {
    wire: "inventory_op_scope_uuids",
    kind: kinds.ids,
    appliesTo: ASSET_TYPES,
    group: "assets",
    target: true,
  },
  startPaused: { wire: "start_paused", kind: kinds.toggle },
  minimumRunTime: { wire: "minimum_run_time", kind: kinds.minutes },
  maximumRunTime: { wire: "maximum_run_time", kind: kinds.minutes },
  runnerUuid: { wire: "runner_uuid", kind: kinds.id, appliesTo: SCANNING_TYPES, target: true },
  autoInjectedCredentialUuids: { wire: "auto_injected_credential_uuids", kind: kinds.ids, target: true },
  targetedTestId: { wire: "targeted_test_id", kind: kinds.text, target: true },
  k8sDeployment: { wire: "k8s_deployment", kind: kinds.toggle },
  k8sNode: { wire: "k8s_node", kind: kinds.text, appliesTo: K8S, target: true },
  k8sNamespace: { wire: "k8s_namespace", kind: kinds.text, appliesTo: K8S, target: true },
  k8sServiceAccountName: { wire: "k8s_service_account_name", kind: kinds.text, appliesTo: K8S, target: true },
  awsConnectionUuids: { wire: "aws_connection_uuids", kind: kinds.ids, appliesTo: AWS, target: true },
  awsConnectionIdentifierUuid: {
    wire: "aws_connection_identifier_uuid",
    kind: kinds.id,
    appliesTo: AWS,
    target: true,
  },
  enableTripwires: { wire: "enable_tripwires", kind: kinds.toggle },
  azureTenantId: { wire: "azure_tenant_id", kind: kinds.text, target: true },
  azureSubscriptionId: { wire: "azure_subscription_id", kind: kinds.text, target: true },
  azureSubnetName: { wire: "azure_subnet_name", kind: kinds.text, target: true },
  azureRoleName: { wire: "azure_role_name", kind: kinds.text, target: true },
  allAuthorizedAssets: { wire: "all_authorized_assets", kind: kinds.toggle, only: "read", target: true },
  featureFlags: { wire: "feature_flags", kind: kinds.flags },
};

export const FIELDS: Readonly<Record<FieldName, Field>> = TABLE;

export const FIELD_NAMES = Object.keys(TABLE) as FieldName[];

/** The fields that a user can declare. */
export const INPUT_FIELDS = FIELD_NAMES.filter((name) => FIELDS[name].only !== "read");

/** The fields of the service's input type. */
export const SENT_FIELDS = INPUT_FIELDS.filter((name) => FIELDS[name].only !== "local");

/** The fields that are asked of the service. */
export const HELD_FIELDS = FIELD_NAMES.filter((name) => (FIELDS[name].only ?? "read") === "read");

/** The three ways to say what is attacked, of which at most one is set. */
export const SCOPE_CHOICES = FIELD_NAMES.filter((name) => FIELDS[name].group === "scope");

export function keyOf(name: FieldName, value: unknown): string {
  return value === undefined || value === null ? "" : FIELDS[name].kind.key(value);
}

export function same(name: FieldName, a: unknown, b: unknown): boolean {
  const isCopy =
    Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => item === b[at]);
  return a === b || isCopy || keyOf(name, a) === keyOf(name, b);
}

/** Whether a field has a value other than empty, `false` or the default. */
export function isSet(form: Form, name: FieldName): boolean {
  const value = form[name];
  return Array.isArray(value) ? value.length > 0 : keyOf(name, value) !== "";
}

/** The fields that cannot be set together with this one. */
export function rivalsOf(name: FieldName): FieldName[] {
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
