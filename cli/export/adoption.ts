import type { Dialect } from "../../provider/api/discovery/dialect";
import type { Template } from "../../provider/api/operations/templates";
import { textsIn } from "../../provider/api/transport/redact";
import { printable } from "../../provider/common/text";
import { hasUnknown, type JsonObject, own } from "../../provider/common/values";
import { conflictsOf, isSet, pickForm, same } from "../../provider/model/form/fields";
import { INPUT_FIELDS } from "../../provider/model/form/fieldTable";
import { type Catalogue, exceeds, flagProblems } from "../../provider/model/form/flags";
import { lacksScope, opTypeOf } from "../../provider/model/form/opTypes";
import { parseForm } from "../../provider/model/form/parse";
import { flagOf } from "../../provider/model/form/patch";
import { contradictions, misplacedFields } from "../../provider/model/form/rules";
import type { FieldName, FlagValue, Form } from "../../provider/model/form/types";

/** The declaration that adopts a template without changing it. */
export interface Adoption {
  uuid: string;
  /** For people, whatever it holds. */
  label: string;
  /** Absent if code cannot hold it. */
  templateName?: string;
  /** All of it that code can declare. */
  form: Form;
  /** Those of its flags that the program declares. */
  flags: Record<string, FlagValue>;
  /** What stays with the portal, and why. Printable. */
  leftOut: string[];
  hasNoScope: boolean;
}

/** The service does not mark the template that it makes for every account, so the name must do. */
export function isDefaultTemplate({ name = "" }: Template): boolean {
  return /^Default( \d+( - .*)?)?$/.test(name);
}

/** @param standard the form of the account's default template. Without it, every flag is declared. */
export function toAdoption(
  { uuid, name = "", form: remote }: Template,
  dialect: Dialect,
  catalogue: Catalogue,
  standard: Form | undefined,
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
  // A reader needs the flags that someone chose, and those that could do harm.
  const isNotable = ([flag, value]: [string, FlagValue]): boolean =>
    standard === undefined ||
    value !== (flagOf(standard, flag) ?? false) ||
    (value === true && exceeds(own(catalogue, flag)?.risk, "low"));
  if (remote.allAuthorizedAssets)
    leftOut.push("all_authorized_assets is on, and cannot be set through the API");
  return {
    uuid,
    label: name,
    templateName: /\S/.test(name) && survives(name) ? name : undefined,
    form: pickForm({ ...values, featureFlags: flags.length > 0 ? Object.fromEntries(flags) : undefined }),
    flags: Object.fromEntries(flags.filter(isNotable)),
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
