import type { Problem } from "../../common/problem";
import { listSome, quote } from "../../common/text";
import { own } from "../../common/values";
import { isSet, SCOPE_CHOICES } from "../form/fields";
import { type Catalogue, exceeds } from "../form/flags";
import { ASSET_TYPES, opTypeOf, scansRanges } from "../form/opTypes";
import { flagOf } from "../form/patch";
import { hidesReach, reachOf } from "../form/reach";
import type { Form, PartialForm } from "../form/types";
import { id } from "../form/valueTypes";
import { type AddressSet, describeSize, formatSpan, intersect, subtract } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import type { Guardrails } from "./config";

export interface Judged extends PartialForm {
  /** A launch, where a missing value fails. Otherwise what is missing is left to the portal, and skipped. */
  whole: boolean;
  /** Without one, `maxRisk` is skipped: the caller warns or refuses. */
  catalogue?: Catalogue;
}

/** Every breach of the rules of engagement. What is unknown is skipped, and judged again at apply. */
export function breaches(rules: Guardrails, judged: Judged): Problem[] {
  return [allowedScope, neverScan, maxRisk, maxRunTime, allowedAssetGroups].flatMap((rule) =>
    rule(rules, judged),
  );
}

/** Under `maxRisk`, turns off each risky switch that the form leaves to the service's defaults. */
export function withRiskyFlagsOff(form: Form, rules: Guardrails, catalogue: Catalogue | undefined): Form {
  const limit = rules.maxRisk;
  if (limit === undefined) return form;
  const off = Object.entries(catalogue ?? {})
    .filter(
      ([name, { type = "boolean", risk }]) =>
        type === "boolean" && exceeds(risk, limit) && flagOf(form, name) === undefined,
    )
    .map(([name]) => [name, false]);
  return off.length === 0
    ? form
    : { ...form, featureFlags: { ...form.featureFlags, ...Object.fromEntries(off) } };
}

function hasKnownScope({ form, unknown, whole }: Judged): boolean {
  if (!scansRanges(form) || SCOPE_CHOICES.some((name) => unknown.includes(name))) return false;
  return SCOPE_CHOICES.some((name) => isSet(form, name)) || (whole && !unknown.includes("opType"));
}

function ranges(set: AddressSet): string {
  return `${listSome(set.map(formatSpan))} (${describeSize(set)})`;
}

function unreadable(rule: string, opaque: string[]): Problem[] {
  if (opaque.length === 0) return [];
  const cause = `cannot be read as addresses, so the guardrail ${rule} cannot be checked`;
  return [
    { field: "opParamMaxScope", value: listSome(opaque.map(quote)), cause, fix: "Write addresses instead." },
  ];
}

function allowedScope(rules: Guardrails, judged: Judged): Problem[] {
  if (rules.allowedScope === undefined || !hasKnownScope(judged)) return [];
  const field = "opParamMaxScope";
  const { limited, opaque } = reachOf(judged.form);
  if (!limited) {
    const fix = "Set it, within the allowed ranges, in place of a min scope or Intelligent Scope.";
    return [
      { field, cause: "is needed by the guardrail allowedScope, as any other scope has no limit", fix },
    ];
  }
  const outside = subtract(
    scopeOf(judged.form.opParamMaxScope).addresses,
    scopeOf(rules.allowedScope).addresses,
  );
  if (outside.length === 0) return unreadable("allowedScope", opaque);
  const fix = "Narrow the scope, or have the guardrail's owner allow those addresses.";
  return [{ field, value: ranges(outside), cause: "is outside the guardrail allowedScope", fix }];
}

function neverScan(rules: Guardrails, judged: Judged): Problem[] {
  if (!rules.neverScan?.length || !hasKnownScope(judged)) return [];
  if (hidesReach(judged)) return [];
  const forbidden = scopeOf(rules.neverScan).addresses;
  const { addresses, opaque } = reachOf(judged.form);
  const reached = intersect(addresses, forbidden);
  if (reached.length === 0) {
    const isExcluded = subtract(forbidden, scopeOf(judged.form.opParamBlacklist).addresses).length === 0;
    return isExcluded ? [] : unreadable("neverScan", opaque);
  }
  const cause = "is within reach, against the guardrail neverScan";
  const fix = "Add it to opParamBlacklist, or leave it out of the max scope.";
  return [{ field: "opParamMaxScope", value: ranges(reached), cause, fix }];
}

function maxRisk({ maxRisk: limit }: Guardrails, { form, catalogue }: Judged): Problem[] {
  if (limit === undefined || catalogue === undefined) return [];
  return Object.entries(form.featureFlags ?? {}).flatMap(([name, value]): Problem[] => {
    const risk = own(catalogue, name)?.risk;
    if (value !== true || !exceeds(risk, limit)) return [];
    const cause = `is on, and its risk (${risk ?? "unknown, so high"}) is above the guardrail maxRisk (${limit})`;
    return [{ field: `featureFlags.${name}`, cause, fix: "Set it to false." }];
  });
}

function maxRunTime({ maxRunTime: limit }: Guardrails, { form, unknown, whole }: Judged): Problem[] {
  const field = "maximumRunTime";
  const minutes = form.maximumRunTime;
  if (limit === undefined || unknown.includes(field) || (minutes === undefined && !whole)) return [];
  const fix = `Set it to between 1 and ${limit}.`;
  // Zero may well mean "no limit" to the service.
  if (!minutes) return [{ field, cause: "sets no limit, and the guardrail maxRunTime needs one", fix }];
  return minutes > limit
    ? [{ field, value: String(minutes), cause: "is above the guardrail maxRunTime", fix }]
    : [];
}

function allowedAssetGroups(rules: Guardrails, { form, unknown, whole }: Judged): Problem[] {
  if (rules.allowedAssetGroups === undefined) return [];
  const allowed = new Set(rules.allowedAssetGroups.map(id.key));
  const named = {
    assetGroupUuid: form.assetGroupUuid ? [form.assetGroupUuid] : [],
    inventoryOpScopeUuids: form.inventoryOpScopeUuids ?? [],
  };
  const fix = "Use an allowed one, or have the guardrail's owner add it.";
  const namesNone = Object.entries(named).every(
    ([field, uuids]) => uuids.length === 0 && !unknown.includes(field),
  );
  if (whole && namesNone && ASSET_TYPES.includes(opTypeOf(form))) {
    return [
      { field: "assetGroupUuid", cause: "is missing, and the guardrail allowedAssetGroups needs one", fix },
    ];
  }
  return Object.entries(named).flatMap(([field, uuids]) =>
    uuids
      .filter((uuid) => !allowed.has(id.key(uuid)))
      .map((uuid) => ({
        field,
        value: quote(uuid),
        cause: "is not in the guardrail allowedAssetGroups",
        fix,
      })),
  );
}
