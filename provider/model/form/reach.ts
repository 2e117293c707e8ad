import { type AddressSet, EVERY_ADDRESS, subtract } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import { scansRanges } from "./opTypes";
import { hasPath } from "./partial";
import type { FieldName, Form, PartialForm } from "./types";

/** The fields that decide a form's reach. */
export const REACH_FIELDS: readonly FieldName[] = [
  "opType",
  "opParamMaxScope",
  "opParamMinScope",
  "intelligentScope",
  "opParamBlacklist",
];

/** The addresses that a pentest may attack. */
export interface Reach {
  /** After exclusions. Without a limit, that is every address that is not excluded. */
  addresses: AddressSet;
  /** False for a min scope and for Intelligent Scope, which both spread to whatever they find. */
  limited: boolean;
  /** Entries of the max scope that could stand for any address. */
  opaque: string[];
}

export function hidesReach({ unknown }: PartialForm): boolean {
  return REACH_FIELDS.some((name) => hasPath(unknown, name));
}

export function reachOf(form: Form): Reach {
  if (!scansRanges(form)) return { addresses: [], limited: true, opaque: [] };
  const limited = Boolean(form.opParamMaxScope?.length) && !form.opParamMinScope?.length;
  const scope = limited ? scopeOf(form.opParamMaxScope) : { addresses: EVERY_ADDRESS, opaque: [] };
  const addresses = subtract(scope.addresses, scopeOf(form.opParamBlacklist).addresses);
  return { addresses, limited, opaque: scope.opaque };
}

/** Whether a form has no scope, or one that is a whole address family, such as `0.0.0.0/0`. */
export function isUnlimited(form: Form): boolean {
  if (!reachOf(form).limited) return true;
  const scope = scansRanges(form) ? scopeOf(form.opParamMaxScope).addresses : [];
  return EVERY_ADDRESS.some((family) => subtract([family], scope).length === 0);
}

/** The addresses that a form reaches and none of the others is seen to. Empty if its own reach is hidden. */
export function newlyReached(form: PartialForm, others: readonly PartialForm[]): AddressSet {
  if (hidesReach(form)) return [];
  return others
    .filter((other) => !hidesReach(other))
    .reduce((rest, other) => subtract(rest, reachOf(other.form).addresses), reachOf(form.form).addresses);
}
