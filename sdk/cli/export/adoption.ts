import type { Dialect } from "../../../provider/api/dialect";
import { textsIn } from "../../../provider/api/redact";
import type { Template } from "../../../provider/api/templates";
import { INPUT_FIELDS, isSet, pickForm, rivalsOf, same } from "../../../provider/form/fields";
import { type Catalogue, flagProblems } from "../../../provider/form/flags";
import { lacksScope, opTypeOf } from "../../../provider/form/opTypes";
import { parseForm } from "../../../provider/form/parse";
import { contradictions, misplacedFields } from "../../../provider/form/rules";
import { printable } from "../../../provider/form/text";
import type { FieldName, Form } from "../../../provider/form/types";
import { type Bag, hasUnknown } from "../../../provider/form/values";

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
  { uuid, name = "", form: held }: Template,
  dialect: Dialect,
  catalogue: Catalogue,
): Adoption {
  const values: Bag = { opType: opTypeOf(held) };
  const leftOut: string[] = [];
  for (const field of INPUT_FIELDS.filter((each) => each !== "featureFlags" && isSet(held, each))) {
    const cause = obstacleTo(field, held, dialect);
    if (cause === undefined) values[field] = held[field];
    else leftOut.push(`${field} ${cause}`);
  }
  const flags = Object.entries(held.featureFlags ?? {}).filter(([flag, value]) => {
    const isFit =
      /^(?!__proto__$)./s.test(flag) &&
      survives([flag, value]) &&
      flagProblems({ [flag]: value }, catalogue).length === 0;
    if (!isFit) leftOut.push(`the flag ${printable(flag)} has a name or value that code cannot declare`);
    return isFit;
  });
  if (held.allAuthorizedAssets)
    leftOut.push("all_authorized_assets is on, and cannot be set through the API");
  return {
    uuid,
    label: name,
    templateName: /\S/.test(name) && survives(name) ? name : undefined,
    form: pickForm({ ...values, featureFlags: flags.length > 0 ? Object.fromEntries(flags) : undefined }),
    leftOut,
    hasNoScope: lacksScope(held),
  };
}

/** Why declaring a field as it is would fail, or change it. */
function obstacleTo(field: FieldName, held: Form, dialect: Dialect): string | undefined {
  const alone = pickForm(held, [field]);
  const rival = rivalsOf(field).find((other) => isSet(held, other));
  if (rival) return `cannot be set with ${rival}, and the template has both`;
  const parsed = parseForm(alone as Bag);
  const [problem] = [
    ...dialect.unsupported(alone),
    ...misplacedFields(alone, opTypeOf(held)),
    ...contradictions(held).filter((other) => other.field === field),
    ...parsed.problems,
  ];
  if (problem) return problem.value ? `holds ${problem.value}, which ${problem.cause}` : problem.cause;
  return survives(held[field]) && same(field, parsed.form[field], held[field])
    ? undefined
    : "holds a value that code would read differently";
}

/** Pulumi cannot carry half a surrogate pair, and takes one string for "unknown". */
function survives(value: unknown): boolean {
  return !hasUnknown(value) && !textsIn(value).some((text) => /\p{Cs}/u.test(text));
}
