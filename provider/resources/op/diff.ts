import { canonicalJson, hasUnknown, UNKNOWN } from "../../common/values";
import { secretFieldsOf } from "../../host/secrets";
import { INPUT_FIELDS, omit } from "../../model/form/fields";
import { launchIdentity } from "../../model/form/launchForm";
import { id } from "../../model/form/valueTypes";
import { makeTag, type Tag } from "../../pentests/tag";
import { sameConnection } from "../state";
import { type Declaration, type OpState, ownFormOf } from "./state";

export function tagOf(declaration: Declaration): Tag {
  const { organization, declaredAs, template } = declaration;
  const { form, unset } = ownFormOf(declaration);
  const identity = launchIdentity({ form: omit(form, ["passwordsToSpray"]), unset }, template !== undefined);
  return makeTag([organization, declaredAs], [identity, triggersOf(declaration), template?.toLowerCase()]);
}

/** The inputs whose change calls for another launch. An unknown one may have changed. */
export function relaunchReasons(old: OpState, next: Declaration): string[] {
  const unknown = INPUT_FIELDS.filter((name) => hasUnknown(next[name]));
  const hasTemplate = old.template !== undefined && next.template !== undefined;
  const own = ownFormOf(next);
  const before = launchIdentity(ownFormOf(old), hasTemplate);
  const after = launchIdentity({ ...own, form: omit(own.form, unknown) }, hasTemplate);
  const changed = INPUT_FIELDS.filter((name) => {
    if (unknown.includes(name)) return true;
    // Only asking for a pause is a new launch. Taking it back is a resume.
    return name === "startPaused"
      ? next.startPaused === true && old.startPaused !== true
      : before[name] !== after[name];
  });
  return [
    ...changed,
    ...(hasUnknown(next.triggers) || triggersOf(old) !== triggersOf(next) ? ["triggers"] : []),
    ...(isSameTemplate(old, next) ? [] : ["template"]),
  ];
}

/** Whether the op should be resumed: its own pause was taken back, or its template's is now overridden. */
export function callsForResume(old: OpState, next: Declaration): boolean {
  if (old.startPaused === true) return next.startPaused !== true;
  return old.launchedForm.startPaused === true && !overridesPause(old) && overridesPause(next);
}

/** Whether state must be rewritten, although nothing is launched. */
export function needsUpdate(old: OpState, next: Declaration): boolean {
  const recorded = (declaration: Declaration): string => {
    const { startPaused, unset, template, templateUrn, launchTag, declaredAs, organization, secrets } =
      declaration;
    return canonicalJson([
      startPaused,
      unset,
      template,
      templateUrn,
      launchTag,
      declaredAs,
      organization,
      secretFieldsOf(secrets).sort(),
    ]);
  };
  return recorded(old) !== recorded(next) || !sameConnection(old.connection, next.connection);
}

function overridesPause({ startPaused, unset }: Declaration): boolean {
  return startPaused === false || (unset ?? []).includes("startPaused");
}

function triggersOf({ triggers }: Declaration): string {
  return canonicalJson(triggers ?? []);
}

/**
 * A template is the same one while its URN or its uuid is. A URN is only ever "unknown" when Pulumi asks
 * what deleting the template would do to this op, and the answer is: nothing.
 */
function isSameTemplate(old: Declaration, next: Declaration): boolean {
  if (old.template === undefined || next.template === undefined) return old.template === next.template;
  const sameUrn =
    old.templateUrn !== undefined && [old.templateUrn, UNKNOWN].includes(next.templateUrn ?? "");
  return sameUrn || id.key(old.template) === id.key(next.template);
}
