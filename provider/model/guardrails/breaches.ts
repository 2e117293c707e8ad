import { domainToASCII } from "node:url";
import type { Problem } from "../../common/problem";
import { quote, suggest } from "../../common/text";
import { own } from "../../common/values";
import { type Catalogue, exceeds, switchesAbove } from "../form/flags";
import { ASSET_TYPES, opTypeOf } from "../form/opTypes";
import { flagPath, hasPath, isWhole } from "../form/partial";
import { flagOf } from "../form/patch";
import type { Form, Risk } from "../form/types";
import { id } from "../form/valueTypes";
import { allowedScope, neverScan } from "./addresses";
import type { Breach, Judged, RuleName, Rules } from "./types";
import { CONFIG_KEY } from "./types";

const JUDGES: [RuleName, (rules: Rules, judged: Judged) => Problem[]][] = [
  ["allowedScope", allowedScope],
  ["neverScan", neverScan],
  ["maxRisk", maxRisk],
  ["maxRunTime", maxRunTime],
  ["allowedAssetGroups", allowedAssetGroups],
  ["maxFlagValues", maxFlagValues],
  ["allowedOpTypes", allowedOpTypes],
  ["allowedAwsAccounts", allowedAwsAccounts],
  ["allowedDomains", allowedDomains],
];

const USE_ALLOWED = "Use an allowed one, or have the guardrail's owner add it.";

/** Every breach of the rules other than those of time. What is unknown is skipped, and judged again at apply. */
export function breaches(rules: Rules, judged: Judged): Breach[] {
  const found = JUDGES.flatMap(([rule, judge]) =>
    judge(rules, judged).map((problem) => ({ ...problem, rule })),
  );
  return concealed(rules, found);
}

/** Turns off each switch above the limit that the form leaves to the service's defaults. */
export function withRiskyFlagsOff(
  form: Form,
  limit: Risk | undefined,
  catalogue: Catalogue | undefined,
): Form {
  if (limit === undefined) return form;
  const off = switchesAbove(limit, catalogue)
    .filter((name) => flagOf(form, name) === undefined)
    .map((name) => [name, false]);
  return off.length === 0
    ? form
    : { ...form, featureFlags: { ...form.featureFlags, ...Object.fromEntries(off) } };
}

function maxRisk({ maxRisk: limit }: Rules, { form, catalogue }: Judged): Problem[] {
  if (limit === undefined || catalogue === undefined) return [];
  return Object.entries(form.featureFlags ?? {}).flatMap(([name, value]): Problem[] => {
    const risk = own(catalogue, name)?.risk;
    if (value !== true || !exceeds(risk, limit)) return [];
    const cause = `is on, and its risk (${risk ?? "unknown, so high"}) is above the guardrail maxRisk (${limit})`;
    return [{ field: flagPath(name), cause, fix: "Set it to false." }];
  });
}

function maxRunTime({ maxRunTime: limit }: Rules, judged: Judged): Problem[] {
  const { form, unknown } = judged;
  const field = "maximumRunTime";
  const minutes = form.maximumRunTime;
  if (limit === undefined || hasPath(unknown, field) || (minutes === undefined && !isWhole(judged)))
    return [];
  const fix = `Set it to between 1 and ${limit}.`;
  // Zero may well mean "no limit" to the service.
  if (!minutes) return [{ field, cause: "sets no limit, and the guardrail maxRunTime needs one", fix }];
  return minutes > limit
    ? [{ field, value: String(minutes), cause: "is above the guardrail maxRunTime", fix }]
    : [];
}

function allowedAssetGroups(rules: Rules, judged: Judged): Problem[] {
  const { form, unknown } = judged;
  if (rules.allowedAssetGroups === undefined) return [];
  const allowed = new Set(rules.allowedAssetGroups.map(id.key));
  const named = {
    assetGroupUuid: form.assetGroupUuid ? [form.assetGroupUuid] : [],
    inventoryOpScopeUuids: form.inventoryOpScopeUuids ?? [],
  };
  const namesNone = Object.entries(named).every(
    ([field, uuids]) => uuids.length === 0 && !hasPath(unknown, field),
  );
  if (isWhole(judged) && namesNone && ASSET_TYPES.includes(opTypeOf(form)))
    return [missing("allowedAssetGroups", "assetGroupUuid")];
  return Object.entries(named).flatMap(([field, uuids]) =>
    uuids
      .filter((uuid) => !allowed.has(id.key(uuid)))
      .map((uuid) => unlisted("allowedAssetGroups", field, uuid)),
  );
}

function maxFlagValues(rules: Rules, { form, unknown, rest, catalogue }: Judged): Problem[] {
  return Object.entries(rules.maxFlagValues ?? {}).flatMap(([name, limit]): Problem[] => {
    const field = flagPath(name);
    const value = flagOf(form, name);
    const fix = `Set it to ${limit} or less.`;
    if (hasPath(unknown, field) || hasPath(unknown, "featureFlags")) return [];
    if (typeof value === "number") {
      const cause = "is above the guardrail maxFlagValues";
      return value > limit ? [{ field, value: String(value), cause, fix }] : [];
    }
    if (value !== undefined)
      return [{ field, cause: "is not a number, and the guardrail maxFlagValues needs one", fix }];
    if (rest !== undefined) return [];
    if (catalogue === undefined || own(catalogue, name)) {
      const cause = "is left to the service's default, which the guardrail maxFlagValues cannot check";
      return [{ field, cause, fix }];
    }
    const cause = "is in the guardrail maxFlagValues, but is not a flag that the service lists";
    return [{ field, cause, fix: suggest(name, Object.keys(catalogue), "Correct the guardrail.") }];
  });
}

function allowedOpTypes({ allowedOpTypes: allowed }: Rules, judged: Judged): Problem[] {
  const { form, unknown } = judged;
  if (allowed === undefined || hasPath(unknown, "opType") || (form.opType === undefined && !isWhole(judged)))
    return [];
  const type = opTypeOf(form);
  return allowed.includes(type) ? [] : [unlisted("allowedOpTypes", "opType", type)];
}

function allowedAwsAccounts({ allowedAwsAccounts: allowed }: Rules, judged: Judged): Problem[] {
  const { form, unknown } = judged;
  const field = "awsAccountIds";
  const accounts = form.awsAccountIds ?? [];
  if (allowed === undefined || hasPath(unknown, field)) return [];
  if (isWhole(judged) && accounts.length === 0 && form.opType === "AWSPentest")
    return [missing("allowedAwsAccounts", field)];
  return accounts
    .filter((account) => !allowed.includes(account))
    .map((account) => unlisted("allowedAwsAccounts", field, account));
}

function allowedDomains({ allowedDomains: allowed }: Rules, { form }: Judged): Problem[] {
  return (form.osintDomains ?? [])
    .filter((domain) => allowed !== undefined && !isWithin(domain, allowed))
    .map((domain) => unlisted("allowedDomains", "osintDomains", domain));
}

function unlisted(rule: RuleName, field: string, value: string): Problem {
  return { field, value: quote(value), cause: `is not in the guardrail ${rule}`, fix: USE_ALLOWED };
}

function missing(rule: RuleName, field: string): Problem {
  return { field, cause: `is missing, and the guardrail ${rule} needs one`, fix: USE_ALLOWED };
}

/**
 * The breaches as a message may give them. Of secret rules, that is each rule's name alone: even the offending
 * addresses, or the name of a flag, would tell what the rule holds.
 */
export function concealed({ isSecret }: Rules, found: Breach[]): Breach[] {
  if (!isSecret) return found;
  return [...new Set(found.map(({ rule }) => rule))].map((rule) => ({
    rule,
    field: `${CONFIG_KEY}.${rule}`,
    cause: rule === "hold" ? "is set, so nothing launches or resumes" : "is broken",
    fix: `The guardrails are a secret, so no more is said here: see \`pulumi config get ${CONFIG_KEY}\`.`,
  }));
}

/** One spelling for each domain, or `undefined` for anything more than a domain, such as a URL or two of them. */
export function domainOf(text: string): string | undefined {
  const name = text.trim().replace(/\.$/, "");
  const isPlain = name.split(".").every((label) => /^[\p{L}\p{M}\p{N}_-]+$/u.test(label));
  return (isPlain && domainToASCII(name)) || undefined;
}

/** Whether a domain is one of `allowed`, or a subdomain of one. */
export function isWithin(text: string, allowed: readonly string[]): boolean {
  const domain = domainOf(text);
  return domain !== undefined && allowed.some((parent) => `.${domain}`.endsWith(`.${parent}`));
}
