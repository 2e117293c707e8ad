import type { Quirks, SandboxFlagValue, StoredForm } from "../options";
import { FLAGS, type FlagSpec } from "./invented";

interface FlagInput {
  name: string;
  value?: boolean | null;
  config_value?: Record<string, SandboxFlagValue | null> | null;
}

/** A `ScheduleOpFormInput`. */
export interface FormInput {
  [field: string]: unknown;
  feature_flags?: FlagInput[] | null;
}

const SCOPES = ["op_param_blacklist", "op_param_min_scope", "op_param_max_scope"];
const EXCLUSIVE_PAIRS = [
  ["op_param_min_scope", "op_param_max_scope"],
  ["asset_group_uuid", "inventory_op_scope_uuids"],
];

export function isFilled(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** The form after a partial write. Throws, changing nothing, if the service would refuse it. */
export function write(form: StoredForm, input: FormInput, quirks: Quirks): StoredForm {
  const { feature_flags: flagInputs, ...fields } = structuredClone(input);
  const flags = { ...form.feature_flags };
  const result: StoredForm = { ...form, feature_flags: flags };
  for (const [field, value] of Object.entries(fields)) {
    if (value !== null) result[field] = value;
    else if (!quirks.ignoresNull) delete result[field];
  }
  for (const flag of flagInputs ?? []) {
    const spec = FLAGS.find(({ name }) => name === flag.name);
    if (spec === undefined && !quirks.ignoresUnknownFlags)
      throw new Error(`[400] Unknown feature flag ${flag.name}`);
    if (spec === undefined || quirks.ignoredFlags?.includes(flag.name)) continue;
    const value =
      spec.member === "value"
        ? (flag.value ?? flag.config_value?.bool_value)
        : flag.config_value?.[spec.member];
    if (value === undefined || value === null)
      throw new Error(`[400] Feature flag ${flag.name} needs ${spec.member}`);
    flags[flag.name] = value;
  }
  const clash = EXCLUSIVE_PAIRS.find((pair) => pair.every((field) => isFilled(result[field])));
  if (clash) throw new Error(`[400] ${clash.join(" and ")} are mutually exclusive`);
  return result;
}

/** A form as a `ScheduleOpForm`. */
export function view(form: StoredForm, quirks: Quirks): Record<string, unknown> {
  const flags = form.feature_flags ?? {};
  const fields = Object.entries(form).map(([field, value]) => [
    field,
    quirks.respells ? respell(field, value) : value,
  ]);
  const listed = FLAGS.filter(({ name }) => !quirks.listsOnlySetFlags || name in flags);
  return {
    ...Object.fromEntries(fields),
    feature_flags: () =>
      listed.map((spec) =>
        flagView(spec, flags[spec.name] ?? quirks.defaultFlags?.[spec.name] ?? spec.standard),
      ),
  };
}

function flagView({ name, risk, member }: FlagSpec, value: SandboxFlagValue): Record<string, unknown> {
  const title = name.replaceAll("_", " ");
  return {
    name,
    risk,
    value: member === "value" ? value : null,
    config_value: member === "value" ? null : { [member]: value },
    property_name: title,
    property_description: `Invented for the sandbox: ${title}.`,
    category_name: "Sandbox",
    is_new: false,
  };
}

function respell(field: string, value: unknown): unknown {
  if (Array.isArray(value))
    return value.map((item) => (field === "osint_domains" ? item.toUpperCase() : item)).reverse();
  if (!SCOPES.includes(field) || typeof value !== "string" || value === "") return value;
  const spell = (entry: string): string => {
    if (/^[\d.]+$/.test(entry)) return `${entry}/32`;
    return entry.includes(":") ? entry.toUpperCase() : entry.replace(/^(.*)\.0\/24$/, "$1.128/25, $1.0/25");
  };
  return value.split(",").map(spell).reverse().join(", ");
}
