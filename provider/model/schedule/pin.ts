/** The form that a schedule launches. The code may widen it, and the portal may only narrow it. */

import type { JsonObject } from "../../common/values";
import { FIELDS, isSet, keyOf, omit, pickForm, same } from "../form/fields";
import { SENT_FIELDS } from "../form/fieldTable";
import type { Catalogue } from "../form/flags";
import { mergeLaunchForm } from "../form/launchForm";
import { scansRanges } from "../form/opTypes";
import { flagPath } from "../form/partial";
import { flagOf } from "../form/patch";
import { REACH_FIELDS } from "../form/reach";
import { compareLaunch } from "../form/shownForm";
import type { FieldName, FlagValue, Form } from "../form/types";
import { acceptedWithCode } from "../risk/accepted";
import { intersect } from "../scope/addresses";
import { entriesOf, scopeOf } from "../scope/scope";

/** The pin that was last written, and what the template's code declared at that time. */
export interface LastPin {
  form: Form;
  code: Form;
}

export interface NarrowedPin {
  form: Form;
  /** The fields, and single flags, in which the template attacks more than the pin. */
  kept: string[];
  /** A field, such as the scope, that the portal's edit leaves empty. The service could read that as no limit. */
  emptied?: FieldName;
}

const TARGETS = SENT_FIELDS.filter((name) => FIELDS[name].target);

/** The widest form that may be pinned: the fields that the code declares, and the last pin's values for the others. */
export function ceilingOf(code: Form, last: LastPin): Form {
  return asLaunched({
    ...acceptedWithCode(last.form, code, last.code),
    intelligentScope: code.intelligentScope,
  });
}

/**
 * Makes a pin from the ceiling and from each of the template's values that attacks less than it.
 * @param catalogue each on/off flag in it is pinned, since one that is left out could be turned on in the portal
 */
export function narrow(ceiling: Form, remote: Form, catalogue: Catalogue = {}): NarrowedPin {
  const template = asLaunched(remote);
  const values: JsonObject = { ...ceiling, ...narrowScope(ceiling, template) };
  for (const name of TARGETS.filter((field) => FIELDS[field].type.isList))
    values[name] = itemsOf(ceiling, name).filter((item) => has(template, name, item));
  const longest = Math.min(runTimeOf(ceiling), runTimeOf(template));
  const shortest = Math.min(ceiling.minimumRunTime ?? 0, template.minimumRunTime ?? 0, longest);
  const form = pickForm({
    ...values,
    opName: template.opName,
    maximumRunTime: Number.isFinite(longest) ? longest : undefined,
    minimumRunTime: shortest || undefined,
    startPaused: ceiling.startPaused || template.startPaused || undefined,
    enableTripwires: (ceiling.enableTripwires && template.enableTripwires) || undefined,
    featureFlags: narrowFlags(ceiling, template, catalogue),
  });
  // Whether a lower number is the gentler one is not known, so a setting keeps its value either way.
  const settings = Object.entries(template.featureFlags ?? {})
    .filter(([name, value]) => typeof value !== "boolean" && value !== flagOf(form, name))
    .map(([name]) => flagPath(name));
  const emptied = targetListsOf(form).find((name) => isSet(ceiling, name) && !isSet(form, name));
  const lists = Object.entries(form).filter(([, value]) => !Array.isArray(value) || value.length > 0);
  return {
    form: pickForm(Object.fromEntries(lists)),
    kept: [...new Set([...excess(template, form), ...settings])],
    emptied,
  };
}

/** The fields, and single flags, by which one form attacks more than another, or something else, or for longer. */
export function excess(form: Form, than: Form): string[] {
  const { opParamMaxScope = [], opParamMinScope = [], opParamBlacklist = [] } = form;
  const scopes = { opParamMaxScope, opParamMinScope, opParamBlacklist };
  const targets = TARGETS.filter((name) =>
    FIELDS[name].type.isList
      ? itemsOf(form, name).some((item) => !has(than, name, item))
      : !same(name, form[name], than[name]),
  );
  const flags = Object.entries(form.featureFlags ?? {}).filter(([name, value]) => {
    const other = flagOf(than, name);
    if (typeof value === "boolean") return value && other !== true;
    return typeof value === "number" && typeof other === "number"
      ? value > other
      : other !== undefined && other !== value;
  });
  return [
    ...(scansRanges(form) ? compareLaunch({ form: than, unknown: [] }, scopes).wider : []),
    ...targets,
    ...(runTimeOf(form) > runTimeOf(than) ? ["maximumRunTime"] : []),
    ...(form.enableTripwires && !than.enableTripwires ? ["enableTripwires"] : []),
    ...flags.map(([name]) => flagPath(name)),
  ];
}

/** A template's form as a launch would send it, without passwords. */
export function asLaunched(template: Form): Form {
  return omit(mergeLaunchForm(template, { form: {}, unset: [] }), ["passwordsToSpray"]);
}

function narrowScope(ceiling: Form, template: Form): Form {
  if (!scansRanges(ceiling)) return {};
  const excluded = scopeOf([...(ceiling.opParamBlacklist ?? []), ...(template.opParamBlacklist ?? [])]);
  const opParamBlacklist = [...entriesOf(excluded.addresses), ...new Set(excluded.opaque)];
  if (!isLimited(template)) return { opParamBlacklist };
  const cleared = Object.fromEntries(REACH_FIELDS.filter((name) => FIELDS[name].group).map((name) => [name]));
  if (!isLimited(ceiling)) return { ...cleared, opParamMaxScope: template.opParamMaxScope, opParamBlacklist };
  const [ours, theirs] = [scopeOf(ceiling.opParamMaxScope), scopeOf(template.opParamMaxScope)];
  const opParamMaxScope = [
    ...entriesOf(intersect(ours.addresses, theirs.addresses)),
    ...ours.opaque.filter((entry) => theirs.opaque.includes(entry)),
  ];
  return { opParamMaxScope, opParamBlacklist };
}

function narrowFlags(ceiling: Form, template: Form, catalogue: Catalogue): Record<string, FlagValue> {
  const switches = Object.keys(catalogue).filter((name) => catalogue[name]?.type === "boolean");
  const flags = new Map<string, FlagValue>(switches.map((name) => [name, false]));
  for (const [name, value] of Object.entries(template.featureFlags ?? {}))
    flags.set(name, value === true ? false : value);
  for (const [name, value] of Object.entries(ceiling.featureFlags ?? {}))
    flags.set(name, value === true ? flagOf(template, name) !== false : value);
  return Object.fromEntries(flags);
}

/** The lists that say what is attacked, as opposed to those that only add to an attack. */
function targetListsOf({ opType }: Form): FieldName[] {
  const accounts = opType === "AWSPentest" ? (["awsAccountIds"] as const) : [];
  return ["opParamMaxScope", "inventoryOpScopeUuids", "awsConnectionUuids", ...accounts];
}

function isLimited(form: Form): boolean {
  return isSet(form, "opParamMaxScope") && !isSet(form, "opParamMinScope");
}

/** Zero may well mean "no limit" to the service. */
function runTimeOf({ maximumRunTime }: Form): number {
  return maximumRunTime || Number.POSITIVE_INFINITY;
}

function itemsOf(form: Form, name: FieldName): unknown[] {
  const value = form[name];
  return Array.isArray(value) ? value : [];
}

function has(form: Form, name: FieldName, item: unknown): boolean {
  return itemsOf(form, name).some((other) => keyOf(name, [other]) === keyOf(name, [item]));
}
