/** When an `Op` launches again, resumes, or only has its record rewritten. */

import { canonicalJson, type JsonObject, UNKNOWN } from "../../common/values";
import { about } from "../../host/contract";
import { secretNamesOf } from "../../host/secrets";
import { INPUT_FIELDS } from "../../model/form/fieldTable";
import { launchIdentity } from "../../model/form/launchForm";
import { fieldOf } from "../../model/form/partial";
import { id } from "../../model/form/valueTypes";
import { isLive } from "../../pentests/states";
import { type Diff, isRefusal, toError } from "../definition";
import { sameConnection } from "../recorded";
import type { Source } from "../source";
import { planUpdate } from "./plan";
import { type OpDeclaration, type OpInputs, type OpState, ownFormOf } from "./state";
import { compareTriggers, MIGRATED } from "./triggers";

export function diffOp(
  prior: OpState,
  inputs: OpInputs,
  { phase, now, warn }: Source,
  last: JsonObject,
): Diff {
  const triggers = compareTriggers(prior, inputs);
  const replaces = [
    ...changedFields(prior, inputs),
    ...(triggers === "changed" ? ["triggers"] : []),
    ...(isSameTemplate(prior, inputs, last) ? [] : ["template"]),
  ];
  if (replaces.length > 0) return { changes: true, replaces };
  if (triggers === "migrated") warn(about(inputs.declaredAs, MIGRATED));
  const mayBeLive = isLive(prior.opState ?? undefined);
  // Pulumi does not call `update` in a preview, so a resume that would be refused must fail it from here.
  const plan = phase === "preview" ? planUpdate(inputs, prior, { phase, now: now() }) : undefined;
  if (plan && isRefusal(plan)) throw toError(plan);
  return {
    changes:
      triggers === "migrated" || needsUpdate(prior, inputs) || (prior.overreached === true && mayBeLive),
  };
}

/** The fields whose change calls for another launch. An unknown one may have changed. */
function changedFields(prior: OpState, next: OpInputs): string[] {
  const hasTemplate = prior.template !== undefined && next.template !== undefined;
  const before = launchIdentity(ownFormOf(prior), hasTemplate);
  const after = launchIdentity(ownFormOf(next), hasTemplate);
  return INPUT_FIELDS.filter((name) => {
    if (next.declared.unknown.some(({ what }) => fieldOf(what) === name)) return true;
    // Only asking for a pause is a new launch. Taking it back is a resume.
    return name === "startPaused"
      ? next.declared.form.startPaused === true && prior.declared.form.startPaused !== true
      : before[name] !== after[name];
  });
}

/** Whether state must be rewritten, although nothing is launched. */
function needsUpdate(prior: OpState, next: OpInputs): boolean {
  const recorded = ({
    declared,
    unset,
    template,
    launchTag,
    declaredAs,
    organization,
    secrets,
  }: OpDeclaration): string =>
    canonicalJson([
      declared.form.startPaused,
      unset,
      template,
      launchTag,
      declaredAs,
      organization,
      secretNamesOf(secrets).sort(),
    ]);
  return (
    recorded(prior) !== recorded(next) ||
    !sameConnection(prior.connection, next.connection) ||
    // State of earlier releases lacks the URN unless the template itself was passed, which is no reason to write.
    (prior.templateUrn !== undefined && prior.templateUrn !== next.templateUrn) ||
    (next.templateSealed === true && !prior.sealed)
  );
}

/** A template is the same one while its URN or its uuid is. */
function isSameTemplate(prior: OpState, next: OpInputs, last: JsonObject): boolean {
  if (prior.template === undefined || next.template === undefined) return prior.template === next.template;
  // Without a check before it, Pulumi is asking what deleting the template would do to this op. The answer is: nothing.
  if (next.templateUrn === UNKNOWN) return last.declaredAs === undefined;
  const isSameUrn =
    next.templateUrn !== undefined && next.templateUrn === (prior.templateUrn ?? last.templateUrn);
  return isSameUrn || id.key(prior.template) === id.key(next.template);
}
