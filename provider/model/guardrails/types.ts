import type { Problem } from "../../common/problem";
import type { DateRange, Window } from "../calendar";
import type { Catalogue } from "../form/flags";
import type { PartialForm, Risk } from "../form/types";

export const CONFIG_KEY = "pentest:guardrails";

export interface ScopedWindow extends Window {
  /** The addresses that it governs. Left out, those that no window's scope holds. */
  scope?: string[];
}

export interface Freeze extends DateRange {
  reason?: string;
  /** It governs what reaches any of these addresses. Left out, it governs everything. */
  scope?: string[];
}

interface NamedRules {
  allowedScope?: string[];
  neverScan?: string[];
  maxRisk?: Risk;
  maxRunTime?: number;
  allowedAssetGroups?: string[];
  maxFlagValues?: Record<string, number>;
  allowedOpTypes?: string[];
  allowedAwsAccounts?: string[];
  allowedDomains?: string[];
  windows?: ScopedWindow[];
  freezes?: Freeze[];
  hold?: string;
}

export type RuleName = keyof NamedRules;

/** The rules that bind one resource. They are stored with its inputs, so they are plain JSON. */
export interface Rules extends NamedRules {
  /** The config value is a secret, so a message may name a rule, and none of its values. */
  isSecret?: true;
}

export interface Exemption {
  /** `Kind::name`, or a URN. */
  resource: string;
  /** Left out, all but `hold`. */
  rules?: RuleName[];
  /** The last day on which it counts, in UTC. */
  until?: string;
  reason?: string;
}

/** The rules of engagement in `pentest:guardrails`. */
export interface Guardrails extends NamedRules {
  /** A string is an exemption that has only a `resource`. */
  exempt?: (string | Exemption)[];
}

export interface Breach extends Problem {
  rule: RuleName;
}

/** In a whole form, such as a launch's, a missing value fails. Otherwise it is left to the portal, and skipped. */
export interface Judged extends PartialForm {
  /** Without one, `maxRisk` is skipped: the caller warns or refuses. */
  catalogue?: Catalogue;
}

/** The rules that an exemption can lift. */
export const EXEMPTIBLE: readonly RuleName[] = [
  "allowedScope",
  "neverScan",
  "maxRisk",
  "maxRunTime",
  "allowedAssetGroups",
  "maxFlagValues",
  "allowedOpTypes",
  "allowedAwsAccounts",
  "allowedDomains",
  "windows",
  "freezes",
];
