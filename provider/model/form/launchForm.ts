import type { Problem } from "../../common/problem";
import { readRemoteScope } from "../scope/scope";
import { conflictsOf, isSet, keyOf, omit, pickForm } from "./fields";
import { INPUT_FIELDS } from "./fieldTable";
import { lacksScope, opTypeOf } from "./opTypes";
import { flagPath, hasPath, isWhole, pathsOf, unknownAs, without } from "./partial";
import { applyPatch } from "./patch";
import { contradictions, misplacedFields, missingFields, unlimitedByAccident } from "./rules";
import type { FieldName, Form, PartialForm } from "./types";

/** What an `Op` itself says about the form to launch. */
export interface OwnForm {
  form: Form;
  /** The inherited fields that it sets to `null`. */
  unset: readonly FieldName[];
}

/**
 * The template's form with the Op's own fields on top: flags merge by name, blacklists add up, and an own
 * scope displaces the template's.
 */
export function mergeLaunchForm(template: Form, own: OwnForm): Form {
  const merged = applyPatch(omit(template, own.unset), own.form);
  const excluded = [...(template.opParamBlacklist ?? []), ...(own.form.opParamBlacklist ?? [])];
  return pickForm({
    ...merged,
    opType: opTypeOf(merged),
    runnerName: merged.runnerUuid ? undefined : merged.runnerName,
    opParamBlacklist: excluded.length > 0 ? readRemoteScope(excluded.join(",")) : undefined,
    // The template's consent to Intelligent Scope is moot if the portal has given it a scope since.
    intelligentScope: merged.intelligentScope && lacksScope(merged) ? true : undefined,
  });
}

/** As `mergeLaunchForm`, as far as both can be seen. */
export function mergePartialForms(
  template: PartialForm,
  own: PartialForm,
  unset: readonly FieldName[],
): PartialForm {
  const gives = (name: FieldName): boolean => isSet(own.form, name) || hasPath(own.unknown, name);
  const overridden: string[] = INPUT_FIELDS.filter(
    (name) =>
      unset.includes(name) ||
      (name !== "featureFlags" &&
        name !== "opParamBlacklist" &&
        (name in own.form || conflictsOf(name).some(gives))),
  );
  const ownFlags = Object.keys(own.form.featureFlags ?? {}).map(flagPath);
  const inherited = template.unknown.filter(
    ({ what }) => !overridden.includes(what) && !ownFlags.includes(what) && !hasPath(own.unknown, what),
  );
  const unknown = [...own.unknown, ...inherited];
  const displaced = INPUT_FIELDS.filter((name) =>
    conflictsOf(name).some((other) => hasPath(own.unknown, other)),
  );
  const form = mergeLaunchForm(omit(template.form, displaced), { form: own.form, unset });
  // The Op's own flags can be seen even if the template's cannot.
  const hidden = pathsOf(unknown).filter((path) => path !== "featureFlags" || hasPath(own.unknown, path));
  return { form: without(form, hidden), unknown, rest: template.rest };
}

/** Where what the portal owns is not known, it may yet add an exclusion or a run time. Those are judged at apply. */
export function awaitingPortal(launch: PartialForm): PartialForm {
  if (isWhole(launch)) return launch;
  const paths = ["opParamBlacklist", ...("maximumRunTime" in launch.form ? [] : ["maximumRunTime"])];
  return { ...launch, unknown: [...launch.unknown, ...unknownAs("unread", paths)] };
}

/** The specification's rules for a merged form. */
export function launchProblems(merged: PartialForm, own: Form, template: Form): Problem[] {
  const { form, unknown } = merged;
  // The portal may leave fields of other types in a template; they matter only if the Op changes the type.
  const judged =
    opTypeOf(form) === opTypeOf(template) ? own : { ...omit(form, ["opParamBlacklist"]), ...own };
  return [
    ...contradictions(form),
    ...(hasPath(unknown, "opType") ? [] : misplacedFields(judged, opTypeOf(form))),
    ...missingFields(merged),
    ...unlimitedByAccident(merged, "is not set, so the pentest would spread without limit"),
  ];
}

/**
 * An Op's own form, reduced to what it means: two that would launch the same pentest give the same result.
 * Launch tags hash this, so it must not change between releases.
 */
export function launchIdentity({ form, unset }: OwnForm, hasTemplate: boolean): Record<string, string> {
  const identity: Record<string, string> = {};
  for (const name of INPUT_FIELDS) {
    const key = keyOf(name, form[name]);
    const mergesWithTemplate = name === "featureFlags" || name === "opParamBlacklist";
    const overrides = unset.includes(name) || (form[name] !== undefined && !mergesWithTemplate);
    if (key !== "" || (hasTemplate && overrides)) identity[name] = key;
  }
  return identity;
}
