import type { Problem } from "../../common/problem";
import { conflictsOf, FIELDS, isSet, namesIn } from "./fields";
import { INPUT_FIELDS, SCOPE_CHOICES } from "./fieldTable";
import { KNOWN_TYPES, lacksScope, opTypeOf } from "./opTypes";
import { hasPath } from "./partial";
import type { FieldName, Form, PartialForm } from "./types";

/** Fields that contradict each other, whatever the rest of the form turns out to be. */
export function contradictions(form: Form): Problem[] {
  const problems: Problem[] = [];
  const seen: FieldName[] = [];
  for (const name of setFields(form)) {
    const conflict = conflictsOf(name).find((other) => seen.includes(other));
    if (conflict)
      problems.push({ field: name, cause: `cannot be set with ${conflict}`, fix: "Keep one of the two." });
    seen.push(name);
  }
  const { minimumRunTime, maximumRunTime } = form;
  // A maximum of zero is no limit.
  if (minimumRunTime && maximumRunTime && minimumRunTime > maximumRunTime) {
    problems.push({
      field: "minimumRunTime",
      cause: "is more than maximumRunTime",
      fix: "Lower the minimum or raise the maximum.",
    });
  }
  return problems;
}

/** Fields that the service would ignore for this op type. Nothing is assumed of a type we don't know. */
export function misplacedFields(form: Form, opType: string): Problem[] {
  if (!KNOWN_TYPES.includes(opType)) return [];
  return setFields(form).flatMap((field): Problem[] => {
    const { appliesTo } = FIELDS[field];
    if (appliesTo === undefined || appliesTo.includes(opType)) return [];
    const fix = `Remove it, or set opType to ${appliesTo.join(" or ")}.`;
    return [{ field, cause: `does not apply to the op type ${opType}`, fix }];
  });
}

/** What the op type needs and a whole form lacks. */
export function missingFields({ form, unknown }: PartialForm): Problem[] {
  const lacks = (...names: FieldName[]): boolean =>
    names.every((name) => !isSet(form, name) && !hasPath(unknown, name));
  if (form.opType === "ExternalAttack" && lacks("assetGroupUuid", "inventoryOpScopeUuids")) {
    const fix = "Set it (getAssetGroup finds one by name), or set inventoryOpScopeUuids.";
    return [
      { field: "assetGroupUuid", cause: "is missing, and an ExternalAttack needs authorized assets", fix },
    ];
  }
  if (form.opType === "K8sPentest" && lacks("k8sDeployment")) {
    return [
      { field: "k8sDeployment", cause: "must be true for a K8sPentest", fix: "Set k8sDeployment: true." },
    ];
  }
  return [];
}

/**
 * The specification's rules, as far as a draft can be judged.
 * @param known `part`: a template or the portal supplies the rest. `type`: they do, but an absent op type
 *   is the default. `whole`: this is all there is.
 */
export function formProblems(draft: PartialForm, known: "part" | "type" | "whole"): Problem[] {
  const { form, unknown } = draft;
  const knowsType = form.opType !== undefined || (known !== "part" && !hasPath(unknown, "opType"));
  return [
    ...contradictions(form),
    ...(knowsType ? misplacedFields(form, opTypeOf(form)) : []),
    ...(known === "whole" ? missingFields(draft) : []),
  ];
}

/** Refuses a form that would fall into Intelligent Scope without having asked for it. */
export function unlimitedByAccident({ form, unknown }: PartialForm, cause: string): Problem[] {
  const deciding = ["opType", ...SCOPE_CHOICES];
  if (!lacksScope(form) || form.intelligentScope || deciding.some((name) => hasPath(unknown, name)))
    return [];
  const fix = "Set opParamMaxScope. If no limit is what you want, write intelligentScope: true.";
  return [{ field: "opParamMaxScope", cause, fix }];
}

function setFields(form: Form): FieldName[] {
  return namesIn(form, INPUT_FIELDS).filter((name) => isSet(form, name));
}
