/**
 * A launch is blocked while the portal has made its template riskier than the code has accepted. A template's accepted form is the one that it had when
 * it was adopted, with all that the code has declared since. Whatever the portal adds that `drift` would call
 * danger stays unaccepted, however often state is refreshed.
 * @module
 */

import type { JsonObject } from "../../common/values";
import { own } from "../../common/values";
import { FIELDS, pickForm } from "../form/fields";
import { FIELD_NAMES, REMOTE_FIELDS } from "../form/fieldTable";
import { type Catalogue, exceeds, type RemoteForm } from "../form/flags";
import { mergeLaunchForm, type OwnForm } from "../form/launchForm";
import { undeclaredRiskyFlags } from "../form/ownership";
import { fieldOf, flagsIn, fullyKnown } from "../form/partial";
import { applyPatch, differences, flagOf, type Patch, removedFlags } from "../form/patch";
import { REACH_FIELDS } from "../form/reach";
import type { Form } from "../form/types";
import { explainChange } from "./index";

export interface AcceptedForm {
  form: Form;
  /** What `ignoreChanges` hands to the portal, whose values are then accepted: paths, or `*` for all. */
  ignored: readonly string[];
}

const NO_OWN_FORM: OwnForm = { form: {}, unset: [] };

/** The fields, beside the flags, in which a change can be danger. */
const DANGEROUS_FIELDS: readonly string[] = FIELD_NAMES.filter(
  (name) => REACH_FIELDS.includes(name) || FIELDS[name].group === "runner",
);

/**
 * The fields and flags by which a launch from `held` is danger, compared with one from the accepted form.
 * @param ownForm an `Op`'s own fields, which are accepted as they are
 */
export function unacceptedPaths(
  acceptance: AcceptedForm,
  held: Form,
  catalogue: Catalogue | undefined,
  ownForm = NO_OWN_FORM,
): string[] {
  const accepted = acceptedForm(acceptance, held);
  if (differences(accepted, held).length === 0) return [];
  const [before, after] = [accepted, held].map((form) => mergeLaunchForm(form, ownForm));
  const remarks = explainChange({
    before: fullyKnown({ ...before, intelligentScope: undefined }),
    after: fullyKnown({ ...after, intelligentScope: undefined }),
    unseen: [],
    catalogue,
    isExistingTemplate: true,
  });
  return [...new Set(remarks.filter(({ level }) => level === "danger").flatMap(({ fields }) => fields))];
}

/** What a new template's code accepts of the service's reply: all but the risky flags that a default turned on. */
export function acceptedAtCreation(declared: Form, reply: RemoteForm): Form {
  const off = undeclaredRiskyFlags(declared, reply).map((name) => [name, false]);
  return off.length === 0 ? reply.form : applyPatch(reply.form, { featureFlags: Object.fromEntries(off) });
}

/** The accepted form once the code declares `declared`, where it declared `before`. A deleted line is a clear. */
export function acceptedWithCode(accepted: Form, declared: Form, before: Form): Form {
  const cleared = Object.keys(before).filter((name) => name !== "featureFlags" && !(name in declared));
  const off = removedFlags(declared, before).filter((name) => flagOf(accepted, name) === true);
  const featureFlags = { ...Object.fromEntries(off.map((name) => [name, false])), ...declared.featureFlags };
  const clears: Patch = Object.fromEntries(cleared.map((name) => [name, null]));
  return pickForm(applyPatch(accepted, { ...clears, ...declared, featureFlags }), REMOTE_FIELDS);
}

/** The accepted form, with the portal's values for what is ignored. */
export function acceptedForm({ form: accepted, ignored }: AcceptedForm, held: Form): Form {
  if (ignored.length === 0) return accepted;
  if (ignored.includes("*")) return held;
  const paths = differences(accepted, held).filter(
    (path) => ignored.includes(path) || ignored.includes(fieldOf(path)),
  );
  return paths.length === 0 ? accepted : applyPatch(accepted, valuesAt(paths, held));
}

/**
 * How state keeps the accepted form: as the patch that makes it of the held one, in what could be danger.
 * There is none while the two agree, so the state of an earlier release counts as accepted.
 */
export function acceptedPatch(accepted: Form, { form, catalogue }: RemoteForm): Patch | undefined {
  const paths = differences(accepted, form).filter((path) => {
    const [flag] = flagsIn([path]);
    if (flag === undefined) return DANGEROUS_FIELDS.includes(path);
    const isSwitched = (flagOf(accepted, flag) === true) !== (flagOf(form, flag) === true);
    return isSwitched && exceeds(own(catalogue, flag)?.risk, "moderate");
  });
  return paths.length === 0 ? undefined : valuesAt(paths, accepted);
}

function valuesAt(paths: string[], form: Form): Patch {
  const patch: JsonObject = {};
  for (const name of REMOTE_FIELDS.filter((field) => paths.includes(field))) patch[name] = form[name] ?? null;
  const flags = flagsIn(paths).map((name) => [name, flagOf(form, name) ?? false]);
  return flags.length === 0 ? patch : { ...patch, featureFlags: Object.fromEntries(flags) };
}

/** What to do about unaccepted edits. */
export const WAYS_TO_ACCEPT =
  "Undo it in the portal (`pulumi up --refresh` does, for a declared value), declare the value on the template or the Op, or hand it to the portal with ignoreChanges.";
