/** What a template will hold once a step has been carried out, as far as that can be known before. */

import type { Template } from "../../api/operations/templates";
import { isHidden, visible } from "../../host/hidden";
import { isSet } from "../../model/form/fields";
import { REMOTE_FIELDS, SCOPE_CHOICES } from "../../model/form/fieldTable";
import { drifted } from "../../model/form/ownership";
import {
  fieldOf,
  flagPath,
  fullyKnown,
  hasPath,
  pathsOf,
  unknownAs,
  without,
  withoutPasswords,
} from "../../model/form/partial";
import { applyPatch, flagOf, type Patch } from "../../model/form/patch";
import { hidesReach, REACH_FIELDS } from "../../model/form/reach";
import type { FieldName, Form, PartialForm, Reason, Unknown } from "../../model/form/types";
import { unacceptedPaths } from "../../model/risk/accepted";
import type { PredictedTemplate, Prediction } from "../explanation";
import type { ObservedTemplate } from "./observe";
import {
  acceptanceAfter,
  acceptedIn,
  ignoredPathsOf,
  lastReplyOf,
  type TemplateInputs,
  type TemplateState,
} from "./state";

/** A patch of an existing template. */
export interface TemplateWrite {
  uuid: string;
  inputs: TemplateInputs;
  observed: ObservedTemplate;
  patch: Patch;
  prior?: TemplateState;
  known?: Template;
}

/** A template as its state has it, without its secrets. */
export function recallTemplate(state: TemplateState): PredictedTemplate {
  const { form, unknown } = state.declared;
  const lastReply = lastReplyOf(state);
  const rest = lastReply ? undefined : whyUnread(state);
  const accepted = acceptedIn(state);
  return {
    uuid: state.uuid,
    form: without(
      lastReply ? { ...lastReply.form, intelligentScope: form.intelligentScope } : form,
      pathsOf(unknown),
    ),
    unknown: [...unknown, ...portalScope(state.declared, rest)],
    rest,
    catalogue: lastReply?.catalogue,
    accepted: accepted && { form: accepted, ignored: ignoredPathsOf(state) },
  };
}

export function predictCreate({ declared }: TemplateInputs): Prediction {
  return { after: { ...declared, rest: "default", declared: ifAllSeen(declared) } };
}

/** Lays the patch over what is known of the template. */
export function predictPatch({ uuid, inputs, prior, known, patch }: TemplateWrite): Required<Prediction> {
  const { declared } = inputs;
  const owned = prior?.declared ?? fullyKnown({});
  const base = known ? { ...known.form, intelligentScope: owned.form.intelligentScope } : owned.form;
  const rest = known ? undefined : whyUnread(prior);
  // Without the service's form, what the code did not own is out of sight. That matters for the scope, and
  // for what is about to be overwritten.
  const scope = portalScope(owned, rest);
  const overwritten = REMOTE_FIELDS.filter(
    (name) => name !== "featureFlags" && name in declared.form && !(name in owned.form),
  );
  const unknown = [...declared.unknown, ...(declaresScope(declared) ? [] : scope)];
  const patched = { ...applyPatch(base, patch), intelligentScope: declared.form.intelligentScope };
  // A flag that was one of a secret map may keep its value, which is still not for showing.
  const stillSecret = hasPath(owned.unknown, "featureFlags")
    ? undeclaredSettings(patched, declared.form)
    : [];
  return {
    before: {
      uuid: visible(uuid),
      form: without(base, [...pathsOf(owned.unknown), ...pathsOf(declared.unknown, "secret")]),
      unknown: [...owned.unknown, ...(rest ? unknownAs(rest, overwritten) : []), ...scope],
    },
    after: {
      uuid: visible(uuid),
      form: without(patched, [...pathsOf(unknown), ...stillSecret]),
      unknown,
      rest,
      catalogue: known?.catalogue,
      declared: ifAllSeen(declared),
      accepted: prior && acceptanceAfter(prior, inputs),
    },
  };
}

/** A value that was a secret is sent only if it has changed, which cannot be seen. If not, the portal's stays. */
export function hideFormerSecrets(
  { before, after }: Required<Prediction>,
  { inputs, prior, observed }: TemplateWrite,
): Prediction {
  const wasSecret = (path: string): boolean =>
    prior?.declared.unknown.some(({ what }) => what === path || what === fieldOf(path)) ?? false;
  const doubtful = observed.remote
    ? drifted(inputs.declared.form, observed.remote.form).filter(wasSecret)
    : [];
  const unknown = [...after.unknown, ...unknownAs("secret", doubtful)];
  return { before, after: { ...after, form: without(after.form, doubtful), unknown } };
}

function whyUnread(state: TemplateState | undefined): Reason {
  return isHidden(state?.__heldForm) ? "secret" : "unread";
}

/** The scope, if the portal owns it and what the portal owns is not known. */
function portalScope(declared: PartialForm, rest: Reason | undefined): Unknown[] {
  return rest && !declaresScope(declared) ? unknownAs(rest, ["opParamMaxScope"]) : [];
}

function declaresScope({ form, unknown }: PartialForm): boolean {
  return SCOPE_CHOICES.some((name) => isSet(form, name) || hasPath(unknown, name));
}

function ifAllSeen({ form, unknown }: PartialForm): Form | undefined {
  return withoutPasswords(unknown).length === 0 ? form : undefined;
}

function undeclaredSettings({ featureFlags = {} }: Form, declared: Form): string[] {
  return Object.keys(featureFlags)
    .filter((flag) => typeof featureFlags[flag] !== "boolean" && flagOf(declared, flag) === undefined)
    .map(flagPath);
}

/**
 * The fields and flags by which a launch from this template would take a danger that the code has not accepted.
 * @param own an `Op`'s own fields. One that cannot be seen may be what accepts the danger.
 */
export function unacceptedIn(
  { accepted, form, unknown, catalogue }: PredictedTemplate,
  own: PartialForm = fullyKnown({}),
  unset: readonly FieldName[] = [],
): string[] {
  if (accepted === undefined) return [];
  const hidden = pathsOf([...unknown, ...own.unknown]);
  const ignored = [
    ...accepted.ignored,
    ...hidden,
    ...(hidesReach({ form, unknown: [...unknown, ...own.unknown] }) ? REACH_FIELDS : []),
  ];
  return unacceptedPaths({ ...accepted, ignored }, form, catalogue, { form: own.form, unset });
}
