/** Which pentests are evidence of coverage. One that leaves a doubt is none. */

import { SCANNING_TYPES } from "../../../provider/model/form/opTypes";
import { listedForm } from "../../../provider/model/form/shownForm";
import { type AddressSet, subtract } from "../../../provider/model/scope/addresses";
import { scopeOf } from "../../../provider/model/scope/scope";

/** A pentest as the service lists it. */
export interface PastPentest {
  opId: string;
  opType?: string;
  targetedTestId?: string;
  state?: string;
  launchedAt?: string;
  completedAt?: string;
  hostsCount?: number;
  maxScope?: string[];
  excludeScope?: string[];
}

export interface Evidence<Pentest> {
  pentest: Pentest;
  /** When it ended, in milliseconds. */
  at: number;
  /** Its max scope, after exclusions. */
  addresses: AddressSet;
}

/** Why a pentest counts for nothing. Each completes "it …". */
export const DISCOUNTS = {
  notDone: "did not run to its end",
  enumeration: "is a NetworkEnumeration, which attacks nothing",
  otherType: "is not of a type that is known to attack address ranges",
  targeted: "is a targeted test, which tries only some attacks",
  noMaxScope: "has no max scope",
  noHosts: "is not shown to have reached any host",
  unreadable: "has a max scope or an exclusion that cannot be read as addresses",
  undated: "has no date",
};

export type Discount = keyof typeof DISCOUNTS;

export function weigh<Pentest extends PastPentest>(pentest: Pentest): Evidence<Pentest> | Discount {
  const { state, opType, hostsCount } = pentest;
  if (state !== "done") return "notDone";
  if (opType === "NetworkEnumeration") return "enumeration";
  if (!SCANNING_TYPES.includes(opType ?? "")) return "otherType";
  if (pentest.targetedTestId) return "targeted";
  const { opParamMaxScope, opParamBlacklist } = listedForm(pentest);
  const [scope, excluded] = [scopeOf(opParamMaxScope), scopeOf(opParamBlacklist)];
  if (scope.addresses.length === 0) return scope.opaque.length > 0 ? "unreadable" : "noMaxScope";
  if (!hostsCount) return "noHosts";
  // An exclusion that cannot be read could stand for any address.
  if (excluded.opaque.length > 0) return "unreadable";
  const at = endOf(pentest);
  return Number.isNaN(at)
    ? "undated"
    : { pentest, at, addresses: subtract(scope.addresses, excluded.addresses) };
}

/** In milliseconds, or `NaN` if the service shows no date. */
export function endOf({ completedAt, launchedAt }: PastPentest): number {
  return Date.parse(completedAt ?? launchedAt ?? "");
}
