import { FIELD_NAMES, FIELDS, HELD_FIELDS, INPUT_FIELDS, isSet, pickForm, rivalsOf, same } from "./fields";
import type { FieldName, FlagValue, Form } from "./types";
import { type Bag, own } from "./values";

/** Changes to a form. `null` clears a field, and `featureFlags` holds only the flags to change. */
export type Patch = { [Name in FieldName]?: Form[Name] | null };

export interface PatchSources {
  /** What the code declares now. */
  declared: Form;
  /** What the code declared before, with the values that state last saw. Empty on adoption. */
  owned: Form;
  /** What the service holds, if that is known. */
  held?: Form;
  /** `held` is only the last reply, so it cannot show that a value is in place already. */
  stale?: boolean;
}

const PLAIN_FIELDS = INPUT_FIELDS.filter((name) => name !== "featureFlags");

/** The least that must be sent. Create, adopt, update and review all plan with this. */
export function planPatch({ declared, owned, held, stale }: PatchSources): Patch {
  const current = stale ? undefined : held;
  const patch: Bag = {};
  for (const name of PLAIN_FIELDS) {
    const { only } = FIELDS[name];
    const visible = only === "write" ? undefined : current;
    if (declared[name] === undefined) {
      const wasSet = owned[name] !== undefined && isSet(visible ?? owned, name);
      if (wasSet && only !== "local") patch[name] = null;
      continue;
    }
    if (owned[name] !== undefined && same(name, owned[name], declared[name])) continue;
    // An explicit `false` is sent over an absent value, whose default only the service knows.
    const isInPlace =
      visible && holds(visible, declared, name) && (declared[name] !== false || name in visible);
    if (isInPlace) continue;
    if (only !== "local") patch[name] = declared[name];
    if (!isSet(declared, name)) continue;
    for (const rival of rivalsOf(name).filter((other) => HELD_FIELDS.includes(other))) {
      if (held === undefined || isSet(held, rival)) patch[rival] ??= null;
    }
  }
  const flags = planFlags(declared, owned, current, held);
  return flags.length === 0 ? patch : { ...patch, featureFlags: Object.fromEntries(flags) };
}

function planFlags(declared: Form, owned: Form, current?: Form, held?: Form): [string, FlagValue][] {
  const changed = Object.entries(declared.featureFlags ?? {}).filter(
    ([name, value]) => value !== flagOf(owned, name) && value !== flagOf(current, name),
  );
  const switchedOff = removedFlags(declared, owned).filter(
    (name) => flagOf(held, name) === true || (current === undefined && flagOf(owned, name) === true),
  );
  return [...changed, ...switchedOff.map((name): [string, FlagValue] => [name, false])];
}

export function flagOf(form: Form | undefined, name: string): FlagValue | undefined {
  return own(form?.featureFlags, name);
}

export function removedFlags(declared: Form, owned: Form): string[] {
  return Object.keys(owned.featureFlags ?? {}).filter((name) => flagOf(declared, name) === undefined);
}

/** Whether the service's form has a field as `wanted` has it, and nothing that contradicts it. */
export function holds(held: Form, wanted: Form, name: FieldName): boolean {
  const matches = FIELDS[name].only === "local" || same(name, held[name], wanted[name]);
  return matches && !(isSet(wanted, name) && rivalsOf(name).some((rival) => isSet(held, rival)));
}

/** The form after a patch. Setting one of two exclusive fields displaces the other. */
export function applyPatch(form: Form, patch: Patch): Form {
  const values = pickForm(patch, FIELD_NAMES);
  const result: Bag = { ...form };
  for (const name of FIELD_NAMES)
    if (isSet(values, name)) for (const rival of rivalsOf(name)) result[rival] = null;
  for (const name of FIELD_NAMES) if (patch[name] !== undefined) result[name] = patch[name];
  if (patch.featureFlags) result.featureFlags = { ...form.featureFlags, ...patch.featureFlags };
  return pickForm(result, FIELD_NAMES);
}

/** The fields, and single flags, of `among` in which two forms differ. Passwords cannot be compared. */
export function differences(a: Form, b: Form, among: Patch): string[] {
  const fields = HELD_FIELDS.filter(
    (name) => name !== "featureFlags" && among[name] !== undefined && !same(name, a[name], b[name]),
  );
  const flags = Object.keys(among.featureFlags ?? {}).filter((name) => flagOf(a, name) !== flagOf(b, name));
  return [...fields, ...flags.map((name) => `featureFlags.${name}`)];
}

/** Whether two declarations own the same fields and flags, with the same values. */
export function sameDeclaration(a: Form, b: Form): boolean {
  return INPUT_FIELDS.every(
    (name) => same(name, a[name], b[name]) && (name === "featureFlags" || name in a === name in b),
  );
}
