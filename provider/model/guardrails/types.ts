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
}

/** The rules that bind one resource. They are stored with its inputs, so they are plain JSON. */
export interface Rules {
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

export type RuleName = keyof Rules;

export interface Exemption {
  /** `Kind::name`, a URN or a bare name. */
  resource: string;
  /** Left out, all but `hold`. */
  rules?: RuleName[];
  /** The last day on which it counts, in UTC. */
  until?: string;
  reason?: string;
}

/** The rules of engagement in `pentest:guardrails`. */
export interface Guardrails extends Rules {
  /** A string is an exemption that has only a `resource`. */
  exempt?: (string | Exemption)[];
}

export interface Breach extends Problem {
  rule: RuleName;
}

export interface Judged extends PartialForm {
  /** A launch, where a missing value fails. Otherwise what is missing is left to the portal, and skipped. */
  whole: boolean;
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
