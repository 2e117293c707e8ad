import { isHidden, visible } from "../../host/hidden";
import { isSet, REMOTE_FIELDS, SCOPE_CHOICES } from "../../model/form/fields";
import { drifted } from "../../model/form/ownership";
import { without } from "../../model/form/parse";
import { applyPatch } from "../../model/form/patch";
import type { PartialForm } from "../../model/form/types";
import type { Outlook } from "../explanation";
import type { PatchPlan } from "./plan";
import { lastReplyOf, type TemplateState } from "./state";

/** A template as its state has it, without its secrets. */
export function recallTemplate(state: TemplateState): Outlook {
  const { form, unknown } = state.declared;
  const lastReply = lastReplyOf(state);
  const hasScope = declaresScope(state.declared);
  return {
    uuid: state.uuid,
    form: without(lastReply ? { ...lastReply.form, intelligentScope: form.intelligentScope } : form, unknown),
    unknown: lastReply || hasScope ? unknown : [...unknown, "opParamMaxScope"],
    secret: unknown,
    catalogue: lastReply?.catalogue,
    lacksPortal: lastReply ? undefined : isHidden(state.__heldForm) ? "secret" : "unread",
  };
}

function declaresScope({ form, unknown }: PartialForm): boolean {
  return SCOPE_CHOICES.some((name) => isSet(form, name) || unknown.includes(name));
}

export function ifAllSeen({ form, unknown }: PartialForm): Outlook["declared"] {
  return unknown.every((path) => path === "passwordsToSpray") ? form : undefined;
}

/** For the steps that follow. */
export function outlookOf(
  { inputs: { declared }, prior, known, observed }: PatchPlan,
  after: Outlook,
): Outlook {
  // A value that was a secret is sent only if it has changed, which cannot be seen. If not, the portal's stays.
  const wasSecret = (path: string): boolean =>
    prior?.declared.unknown.some((other) => path === other || path.startsWith(`${other}.`)) ?? false;
  const doubtful = observed.remote ? drifted(declared.form, observed.remote.form).filter(wasSecret) : [];
  return {
    ...after,
    form: without(after.form, doubtful),
    unknown: [...after.unknown, ...doubtful],
    secret: [...declared.secret, ...doubtful],
    catalogue: known?.catalogue,
    declared: ifAllSeen(declared),
  };
}

/** Lays the patch over what is known of the template. No value that is or was a secret is in either side. */
export function predict({
  uuid,
  inputs: { declared },
  prior,
  known,
  patch,
}: PatchPlan): Record<"before" | "after", Outlook> {
  const owned: PartialForm = prior?.declared ?? { form: {}, unknown: [] };
  const base = known ? { ...known.form, intelligentScope: owned.form.intelligentScope } : owned.form;
  const lacksPortal = known ? undefined : isHidden(prior?.__heldForm) ? "secret" : "unread";

  // Without the service's form, what the code did not own is out of sight. That matters for the scope, and
  // for what is about to be overwritten.
  const portalScope = known || declaresScope(owned) ? [] : ["opParamMaxScope"];
  const overwritten = REMOTE_FIELDS.filter(
    (name) => !known && name !== "featureFlags" && name in declared.form && !(name in owned.form),
  );
  const unknown = [...declared.unknown, ...(declaresScope(declared) ? [] : portalScope)];
  const patched = { ...applyPatch(base, patch), intelligentScope: declared.form.intelligentScope };
  // A flag that was one of a secret map may keep its value, which is still not for showing.
  const stillSecret = owned.unknown.includes("featureFlags") ? settingsIn(patched, declared) : [];
  return {
    before: {
      uuid: visible(uuid),
      form: without(base, [...owned.unknown, ...declared.secret]),
      unknown: [...owned.unknown, ...overwritten, ...portalScope],
    },
    after: {
      uuid: visible(uuid),
      form: without(patched, [...unknown, ...stillSecret]),
      unknown,
      secret: declared.secret,
      lacksPortal,
    },
  };
}

function settingsIn({ featureFlags = {} }: PartialForm["form"], { form }: PartialForm): string[] {
  return Object.keys(featureFlags)
    .filter(
      (flag) => typeof featureFlags[flag] !== "boolean" && !Object.hasOwn(form.featureFlags ?? {}, flag),
    )
    .map((flag) => `featureFlags.${flag}`);
}
