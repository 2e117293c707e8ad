import type { Dialect } from "../../provider/api/discovery/dialect";
import type { Template } from "../../provider/api/operations/templates";
import { textsIn } from "../../provider/api/transport/redact";
import { printable } from "../../provider/common/text";
import { hasUnknown, type JsonObject } from "../../provider/common/values";
import { conflictsOf, INPUT_FIELDS, isSet, pickForm, same } from "../../provider/model/form/fields";
import { type Catalogue, flagProblems } from "../../provider/model/form/flags";
import { lacksScope, opTypeOf } from "../../provider/model/form/opTypes";
import { parseForm } from "../../provider/model/form/parse";
import { contradictions, misplacedFields } from "../../provider/model/form/rules";
import type { FieldName, Form } from "../../provider/model/form/types";

/** The declaration that adopts a template without changing it. */
export interface Adoption {
  uuid: string;
  /** For people, whatever it holds. */
  label: string;
  /** Absent if code cannot hold it. */
  templateName?: string;
  form: Form;
  /** What stays with the portal, and why. Printable. */
  leftOut: string[];
  hasNoScope: boolean;
}

export function toAdoption(
  { uuid, name = "", form: remote }: Template,
  dialect: Dialect,
  catalogue: Catalogue,
): Adoption {
  const values: JsonObject = { opType: opTypeOf(remote) };
  const leftOut: string[] = [];
  for (const field of INPUT_FIELDS.filter((each) => each !== "featureFlags" && isSet(remote, each))) {
    const cause = obstacleTo(field, remote, dialect);
    if (cause === undefined) values[field] = remote[field];
    else leftOut.push(`${field} ${cause}`);
  }
  const flags = Object.entries(remote.featureFlags ?? {}).filter(([flag, value]) => {
    const isFit =
      /^(?!__proto__$)./s.test(flag) &&
      survives([flag, value]) &&
      flagProblems({ [flag]: value }, catalogue).length === 0;
    if (!isFit) leftOut.push(`the flag ${printable(flag)} has a name or value that code cannot declare`);
    return isFit;
  });
  if (remote.allAuthorizedAssets)
    leftOut.push("all_authorized_assets is on, and cannot be set through the API");
  return {
    uuid,
    label: name,
    templateName: /\S/.test(name) && survives(name) ? name : undefined,
    form: pickForm({ ...values, featureFlags: flags.length > 0 ? Object.fromEntries(flags) : undefined }),
    leftOut,
    hasNoScope: lacksScope(remote),
  };
}

/** Why declaring a field as it is would fail, or change it. */
function obstacleTo(field: FieldName, remote: Form, dialect: Dialect): string | undefined {
  const alone = pickForm(remote, [field]);
  const conflict = conflictsOf(field).find((other) => isSet(remote, other));
  if (conflict) return `cannot be set with ${conflict}, and the template has both`;
  const parsed = parseForm(alone as JsonObject);
  const [problem] = [
    ...dialect.unsupported(alone),
    ...misplacedFields(alone, opTypeOf(remote)),
    ...contradictions(remote).filter((other) => other.field === field),
    ...parsed.problems,
  ];
  if (problem) return problem.value ? `holds ${problem.value}, which ${problem.cause}` : problem.cause;
  return survives(remote[field]) && same(field, parsed.form[field], remote[field])
    ? undefined
    : "holds a value that code would read differently";
}

/** Pulumi cannot carry half a surrogate pair, and takes one string for "unknown". */
export function survives(value: unknown): boolean {
  return !hasUnknown(value) && !textsIn(value).some((text) => /\p{Cs}/u.test(text));
}
