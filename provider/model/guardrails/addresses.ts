import type { Problem } from "../../common/problem";
import { listSome, quote } from "../../common/text";
import { isSet } from "../form/fields";
import { SCOPE_CHOICES } from "../form/fieldTable";
import { scansRanges } from "../form/opTypes";
import { hasPath, isWhole } from "../form/partial";
import { hidesReach, reachOf } from "../form/reach";
import type { Form } from "../form/types";
import {
  type AddressSet,
  describeSize,
  formatSpan,
  intersect,
  mappedIpv4,
  subtract,
  toSet,
} from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import type { Judged, RuleName, Rules } from "./types";

/** Addresses, with the IPv4 ones that they hold in IPv6's spelling, less what the form excludes. */
export function attackable(form: Form, addresses: AddressSet): AddressSet {
  const blacklist = scopeOf(form.opParamBlacklist).addresses;
  const reached = subtract(addresses, blacklist);
  return subtract(toSet([...reached, ...mappedIpv4(reached)]), blacklist);
}

function hasKnownScope(judged: Judged): boolean {
  const { form, unknown } = judged;
  if (!scansRanges(form) || SCOPE_CHOICES.some((name) => hasPath(unknown, name))) return false;
  return SCOPE_CHOICES.some((name) => isSet(form, name)) || (isWhole(judged) && !hasPath(unknown, "opType"));
}

function ranges(set: AddressSet): string {
  return `${listSome(set.map(formatSpan))} (${describeSize(set)})`;
}

function unreadable(rule: RuleName, opaque: string[]): Problem[] {
  if (opaque.length === 0) return [];
  const cause = `cannot be read as addresses, so the guardrail ${rule} cannot be checked`;
  return [
    { field: "opParamMaxScope", value: listSome(opaque.map(quote)), cause, fix: "Write addresses instead." },
  ];
}

export function allowedScope(rules: Rules, judged: Judged): Problem[] {
  if (rules.allowedScope === undefined || !hasKnownScope(judged)) return [];
  const field = "opParamMaxScope";
  const { limited, opaque } = reachOf(judged.form);
  if (!limited) {
    const fix = "Set it, within the allowed ranges, in place of a min scope or Intelligent Scope.";
    return [
      { field, cause: "is needed by the guardrail allowedScope, as any other scope has no limit", fix },
    ];
  }
  const { addresses } = scopeOf(judged.form.opParamMaxScope);
  const allowed = scopeOf(rules.allowedScope).addresses;
  const outside = subtract(addresses, allowed);
  if (outside.length === 0) {
    const mapped = subtract(mappedIpv4(addresses), allowed);
    return [...throughIpv6("allowedScope", mapped), ...unreadable("allowedScope", opaque)];
  }
  const fix = "Narrow the scope, or have the guardrail's owner allow those addresses.";
  return [{ field, value: ranges(outside), cause: "is outside the guardrail allowedScope", fix }];
}

export function neverScan(rules: Rules, judged: Judged): Problem[] {
  if (!rules.neverScan?.length || !hasKnownScope(judged)) return [];
  if (hidesReach(judged)) return [];
  const forbidden = scopeOf(rules.neverScan).addresses;
  const { addresses, opaque } = reachOf(judged.form);
  const reached = intersect(addresses, forbidden);
  if (reached.length === 0) {
    const mapped = intersect(attackable(judged.form, addresses), forbidden);
    if (mapped.length > 0) return throughIpv6("neverScan", mapped);
    const isExcluded = subtract(forbidden, scopeOf(judged.form.opParamBlacklist).addresses).length === 0;
    return isExcluded ? [] : unreadable("neverScan", opaque);
  }
  const cause = "is within reach, against the guardrail neverScan";
  const fix = "Add it to opParamBlacklist, or leave it out of the max scope.";
  return [{ field: "opParamMaxScope", value: ranges(reached), cause, fix }];
}

function throughIpv6(rule: RuleName, mapped: AddressSet): Problem[] {
  if (mapped.length === 0) return [];
  const cause = `is within reach as mapped addresses (::ffff:0:0/96), against the guardrail ${rule}`;
  const fix = "Name the IPv6 networks that you mean, in place of ::/0 or a range that wide.";
  return [{ field: "opParamMaxScope", value: ranges(mapped), cause, fix }];
}
