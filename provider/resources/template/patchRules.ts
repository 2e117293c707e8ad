/** What a patch of an existing template must not do. */
import { describeProblem, type Problem } from "../../common/problem";
import { isHidden } from "../../host/hidden";
import { FIELDS, SENT_FIELDS } from "../../model/form/fields";
import { lacksScope, opTypeOf } from "../../model/form/opTypes";
import { unknownFlags, without } from "../../model/form/parse";
import { applyPatch, differences, flagOf, type Patch } from "../../model/form/patch";
import { contradictions, misplacedFields, missingFields, unlimitedByAccident } from "../../model/form/rules";
import type { Form, PartialForm } from "../../model/form/types";
import { LAST_SCOPE } from "./problems";
import { lastSeenOf, type TemplateState } from "./state";

/** The patch, and a clear for each hidden value whose line is gone from the code. */
export function hiddenRemovals(patch: Patch, prior: PartialForm, { form, unknown }: PartialForm): Patch {
  const isGone = (path: string): boolean => prior.unknown.includes(path) && !unknown.includes(path);
  const fields = SENT_FIELDS.filter((name) => name !== "featureFlags" && isGone(name) && !(name in form));
  const flags = unknownFlags(prior.unknown).filter(
    (flag) =>
      isGone(`featureFlags.${flag}`) && !unknown.includes("featureFlags") && flagOf(form, flag) === undefined,
  );
  const featureFlags = { ...patch.featureFlags, ...Object.fromEntries(flags.map((flag) => [flag, false])) };
  return {
    ...patch,
    ...Object.fromEntries(fields.map((name) => [name, null])),
    ...(flags.length > 0 && { featureFlags }),
  };
}

/** The values that the patch would overwrite, and that the portal has changed since a person last saw them. */
export function unseenEdits(patch: Patch, prior: TemplateState, remote: Form): Problem[] {
  if (isHidden(prior.__heldForm)) return [];
  return differences(lastSeenOf(prior) ?? prior.declared.form, remote, patch).map((field) => ({
    field,
    cause: "was changed in the portal since state last saw it, and this update would overwrite that",
    fix: "Run `pulumi refresh`, review the difference, and try again.",
  }));
}

/** The rules that the patch would break. What was already wrong in the portal is not ours to refuse. */
export function newProblems(patch: Patch, declared: PartialForm, remote: Form): Problem[] {
  const { unknown } = declared;
  // A value that cannot be seen displaces those that it excludes, as any other does.
  const groups = SENT_FIELDS.filter((name) => unknown.includes(name)).map((name) => FIELDS[name].group);
  const displaced = SENT_FIELDS.filter((name) => FIELDS[name].group && groups.includes(FIELDS[name].group));
  const patched = without(applyPatch(remote, patch), [...unknown, ...displaced]);
  const after = { form: { ...patched, intelligentScope: declared.form.intelligentScope }, unknown };
  // Undeclared leftovers of another op type are the portal's, and the service ignores them.
  const judge = (whole: PartialForm, ours: Form): Problem[] => [
    ...contradictions(whole.form),
    ...missingFields(whole),
    ...(whole.unknown.includes("opType") ? [] : misplacedFields(ours, opTypeOf(whole.form))),
  ];
  const existing = judge({ form: remote, unknown: [] }, remote).map((problem) => describeProblem(problem));
  const broken = judge(after, declared.form).filter(
    (problem) => !existing.includes(describeProblem(problem)),
  );
  const cause =
    patch.opType === undefined
      ? LAST_SCOPE
      : "is not set, so with this op type a pentest would spread without limit";
  return lacksScope(remote) ? broken : [...broken, ...unlimitedByAccident(after, cause)];
}
