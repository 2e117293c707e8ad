import { type JsonObject, own } from "../../common/values";
import { conflictsOf, FIELDS, isSet, namesIn, pickForm, same } from "./fields";
import { FIELD_NAMES, INPUT_FIELDS, REMOTE_FIELDS } from "./fieldTable";
import { flagPath } from "./partial";
import type { FieldName, FlagValue, Form } from "./types";

/** Changes to a form. `null` clears a field, and `featureFlags` holds only the flags to change. */
export type Patch = { [Name in FieldName]?: Form[Name] | null };

export interface PatchSources {
  /** What the code declares now. */
  desired: Form;
  /** What the code declared before, with the values that state last saw. Empty on adoption. */
  prior: Form;
  /** What the service holds, if that is known. */
  remote?: Form;
  /** `remote` is only the last reply, so it cannot show that a value is in place already. */
  stale?: boolean;
}

const PLAIN_FIELDS = INPUT_FIELDS.filter((name) => name !== "featureFlags");

/** The least that must be sent. Create, adopt, update and review all plan with this. */
export function planPatch({ desired, prior, remote, stale }: PatchSources): Patch {
  const current = stale ? undefined : remote;
  const patch: JsonObject = {};
  for (const name of PLAIN_FIELDS) {
    const { only } = FIELDS[name];
    const visible = only === "write" ? undefined : current;
    if (desired[name] === undefined) {
      const wasSet = prior[name] !== undefined && isSet(visible ?? prior, name);
      if (wasSet && only !== "local") patch[name] = null;
      continue;
    }
    if (prior[name] !== undefined && same(name, prior[name], desired[name])) continue;
    // An explicit `false` is sent over an absent value, whose default only the service knows.
    const isInPlace =
      visible && holds(visible, desired, name) && (desired[name] !== false || name in visible);
    if (isInPlace) continue;
    if (only !== "local") patch[name] = desired[name];
    if (!isSet(desired, name)) continue;
    for (const conflict of conflictsOf(name).filter((other) => REMOTE_FIELDS.includes(other))) {
      if (remote === undefined || isSet(remote, conflict)) patch[conflict] ??= null;
    }
  }
  const flags = planFlags(desired, prior, current, remote);
  return flags.length === 0 ? patch : { ...patch, featureFlags: Object.fromEntries(flags) };
}

function planFlags(desired: Form, prior: Form, current?: Form, remote?: Form): [string, FlagValue][] {
  const changed = Object.entries(desired.featureFlags ?? {}).filter(
    ([name, value]) => value !== flagOf(prior, name) && value !== flagOf(current, name),
  );
  const switchedOff = removedFlags(desired, prior).filter(
    (name) => flagOf(remote, name) === true || (current === undefined && flagOf(prior, name) === true),
  );
  return [...changed, ...switchedOff.map((name): [string, FlagValue] => [name, false])];
}

export function flagOf(form: Form | undefined, name: string): FlagValue | undefined {
  return own(form?.featureFlags, name);
}

export function removedFlags(desired: Form, prior: Form): string[] {
  return Object.keys(prior.featureFlags ?? {}).filter((name) => flagOf(desired, name) === undefined);
}

/** Whether the service's form has a field as `wanted` has it, and nothing that contradicts it. */
export function holds(remote: Form, wanted: Form, name: FieldName): boolean {
  const matches = FIELDS[name].only === "local" || same(name, remote[name], wanted[name]);
  const overrules = (other: FieldName): boolean => isSet(remote, other) && FIELDS[other].yieldsTo !== name;
  return matches && !(isSet(wanted, name) && conflictsOf(name).some(overrules));
}

/** The form after a patch. Setting one of two exclusive fields displaces the other. */
export function applyPatch(form: Form, patch: Patch): Form {
  const values = pickForm(patch, FIELD_NAMES);
  const result: JsonObject = { ...form };
  const names = namesIn(patch, FIELD_NAMES);
  for (const name of names)
    if (isSet(values, name)) for (const conflict of conflictsOf(name)) result[conflict] = null;
  for (const name of names) if (patch[name] !== undefined) result[name] = patch[name];
  if (patch.featureFlags) result.featureFlags = { ...form.featureFlags, ...patch.featureFlags };
  return pickForm(result, FIELD_NAMES);
}

/**
 * The fields, and single flags, in which two forms differ. Passwords cannot be compared.
 * @param among limits it to what this patch sends
 */
export function differences(a: Form, b: Form, among?: Patch): string[] {
  const fields = REMOTE_FIELDS.filter(
    (name) =>
      name !== "featureFlags" && (!among || among[name] !== undefined) && !same(name, a[name], b[name]),
  );
  const names = Object.keys(among ? (among.featureFlags ?? {}) : { ...a.featureFlags, ...b.featureFlags });
  const flags = names.filter((name) => flagOf(a, name) !== flagOf(b, name));
  return [...fields, ...flags.map(flagPath)];
}

/** Whether two declarations own the same fields and flags, with the same values. */
export function sameDeclaration(a: Form, b: Form): boolean {
  return INPUT_FIELDS.every(
    (name) => same(name, a[name], b[name]) && (name === "featureFlags" || name in a === name in b),
  );
}
