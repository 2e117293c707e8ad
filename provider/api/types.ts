import type { OpType, Risk } from "../model/form/types";

/** A pentest's progress and totals. Times are ISO 8601, in UTC. */
export interface Pentest {
  opId: string;
  /** `Agent` for an internal pentest, whatever your service calls it. */
  opType?: OpType;
  name?: string;
  /** Such as `installation_needed`, `running`, `paused`, `processing`, `done`, `ended` or `error`. */
  state?: string;
  scheduledAt?: string;
  launchedAt?: string;
  completedAt?: string;
  /** When the results were ready. */
  etlCompletedAt?: string;
  canceledAt?: string;
  hostsCount?: number;
  weaknessesCount?: number;
  /** As the service spells it. Absent if there is none, or if the service does not show it. */
  maxScope?: string[];
  /** As `maxScope`. */
  minScope?: string[];
  /** The blacklist, as `maxScope`. */
  excludeScope?: string[];
  /** Set if it was a targeted test, and the service shows that. */
  targetedTestId?: string;
}

/** One finding on one host or asset. */
export interface Weakness {
  uuid: string;
  name?: string;
  /** Such as `CRITICAL`, `HIGH`, `MEDIUM` or `LOW`. */
  severity?: string;
  score?: number;
  /** The vulnerability's id, such as a CVE. `pulumi-pentest wait --ignore` takes this. */
  vulnId?: string;
  vulnName?: string;
  vulnDescription?: string;
  /** Absent for a web finding. */
  ip?: string;
  port?: number;
  /** The name of what is affected, such as a host or a site. */
  asset?: string;
  affectedHost?: { ip?: string; hostNames: string[]; osNames: string[] };
  /** The portal holds proof that it was exploited. */
  hasProof?: boolean;
  /** It is in CISA's list of known exploited vulnerabilities. */
  isKnownExploited?: boolean;
  /** Its page in the portal. */
  link?: string;
}

/** An attack option, as the account's templates show it. */
export interface FeatureFlag {
  /** The key to use in `featureFlags`. */
  name: string;
  type?: "boolean" | "int" | "float" | "string";
  /** Absent if the service gives none that we know. That counts as high. */
  risk?: Risk;
  title?: string;
  description?: string;
  category?: string;
}

/** A Runner: a host in your network that starts internal pentests. */
export interface Runner {
  uuid: string;
  name: string;
  lastHeartbeatAt?: string;
}

/** A set of assets that are authorized for external pentests. */
export interface AssetGroup {
  uuid: string;
  name: string;
}

/** Whose key this is. */
export interface SessionUser {
  email?: string;
  name?: string;
  companyName?: string;
  /** The account's id, which a change of the company's name leaves alone. Not every service shows it. */
  accountUuid?: string;
}

/** A condition on one field. All the parts that you give must hold. */
export interface Filter<Field extends string = string> {
  /** In camelCase, as results have it. The service's own snake_case works too. */
  field: Field;
  /** Any of these. Case matters: `"HIGH"`, `"running"`. */
  values?: FilterValue[];
  /** None of these. */
  notValues?: FilterValue[];
  greaterThan?: FilterValue;
  greaterThanOrEqual?: FilterValue;
  lessThan?: FilterValue;
  lessThanOrEqual?: FilterValue;
  /** `true` for only the rows without a value, `false` for only those with one. */
  isNull?: boolean;
  /** Passed on as this filter's `filter_by_input_mode`. */
  mode?: "AND" | "OR";
}

export type FilterValue = string | number | boolean;

/** One criterion of an order. */
export interface Sort<Field extends string = string> {
  field: Field;
  /** @default "ASC" */
  order?: "ASC" | "DESC";
  /** Put rows without a value first in a descending order. */
  nullsFirst?: boolean;
}

/** Which rows of a list to read, and in what order. */
export interface ListQuery<Field extends string = string> {
  filters?: Filter<Field>[];
  /**
   * How the filters combine.
   * @default "AND"
   */
  filterMode?: "AND" | "OR";
  /** Applied in order. Pentests come newest first without it. */
  sort?: Sort<Field>[];
  /** Free text. What it matches is up to the service. */
  search?: string;
  /** Stop after this many rows. All pages are read without it. */
  limit?: number;
}
