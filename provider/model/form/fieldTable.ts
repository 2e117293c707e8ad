/** The form's fields. It only names their value types, so that a program can read it without loading `zod`. */
import { ASSET_TYPES, SCANNING_TYPES } from "./opTypes";
import type { FieldName, Form } from "./types";
import type * as valueTypes from "./valueTypes";

/** Everything that is known about one form field. Validation, queries, patches, export and review read this. */
export interface Field<Type> {
  type: Type;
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

type ValueTypes = typeof valueTypes;

/** The name of a value type that fits `T`. */
type TypeName<T> = {
  [Name in keyof ValueTypes]: ValueTypes[Name] extends valueTypes.ValueType<T> ? Name : never;
}[keyof ValueTypes];

const K8S = ["K8sPentest"];
const AWS = ["AWSPentest"];

export const TABLE: { [Name in FieldName]-?: Field<TypeName<NonNullable<Form[Name]>>> } = {
  opName: { type: "text" },
  opType: { type: "opType", target: true },
  opParamMaxScope: { type: "scope", appliesTo: SCANNING_TYPES, group: "scope" },
  opParamMinScope: { type: "scope", appliesTo: SCANNING_TYPES, group: "scope" },
  intelligentScope: { type: "toggle", only: "local", appliesTo: SCANNING_TYPES, group: "scope" },
  opParamBlacklist: { type: "scope", appliesTo: SCANNING_TYPES },
  osintDomains: { type: "names", target: true },
  osintCompanyNames: { type: "names", target: true },
  passwordsToSpray: { type: "passwords", only: "write" },
  gitAccounts: { type: "gitAccounts", target: true },
  awsAccountIds: { type: "awsAccounts", target: true },
  assetGroupUuid: { type: "id", appliesTo: ASSET_TYPES, group: "assets", target: true },
  inventoryOpScopeUuids: { type: "ids", appliesTo: ASSET_TYPES, group: "assets", target: true },
  startPaused: { type: "toggle" },
  minimumRunTime: { type: "minutes" },
  maximumRunTime: { type: "minutes" },
  runnerUuid: { type: "id", appliesTo: SCANNING_TYPES, group: "runner", target: true },
  runnerName: {
    type: "text",
    appliesTo: SCANNING_TYPES,
    group: "runner",
    yieldsTo: "runnerUuid",
    target: true,
    beyondSpec: true,
  },
  networkInterface: { type: "text", appliesTo: SCANNING_TYPES, target: true, beyondSpec: true },
  autoInjectedCredentialUuids: { type: "ids", target: true },
  targetedTestId: { type: "text", target: true },
  k8sDeployment: { type: "toggle" },
  k8sNode: { type: "text", appliesTo: K8S, target: true },
  k8sNamespace: { type: "text", appliesTo: K8S, target: true },
  k8sServiceAccountName: { type: "text", appliesTo: K8S, target: true },
  awsConnectionUuids: { type: "ids", appliesTo: AWS, target: true },
  awsConnectionIdentifierUuid: { type: "id", appliesTo: AWS, target: true },
  enableTripwires: { type: "toggle" },
  azureTenantId: { type: "text", target: true },
  azureSubscriptionId: { type: "text", target: true },
  azureSubnetName: { type: "text", target: true },
  azureRoleName: { type: "text", target: true },
  allAuthorizedAssets: { type: "toggle", only: "read", target: true },
  featureFlags: { type: "flags" },
};

export const FIELD_NAMES = Object.keys(TABLE) as FieldName[];

/** The fields that a user can declare. */
export const INPUT_FIELDS = FIELD_NAMES.filter((name) => TABLE[name].only !== "read");

/** The fields of the service's input type. */
export const SENT_FIELDS = INPUT_FIELDS.filter((name) => TABLE[name].only !== "local");

/** The fields that are asked of the service. */
export const REMOTE_FIELDS = FIELD_NAMES.filter((name) => (TABLE[name].only ?? "read") === "read");

/** The fields that hold addresses. */
export const SCOPE_FIELDS = ["opParamMaxScope", "opParamMinScope", "opParamBlacklist"] as const;

/** The three ways to say what is attacked, of which at most one is set. */
export const SCOPE_CHOICES = FIELD_NAMES.filter((name) => TABLE[name].group === "scope");
