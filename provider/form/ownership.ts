import { FIELDS, HELD_FIELDS, INPUT_FIELDS, isSet, pickForm, rivalsOf, same } from "./fields";
import { applyPatch, flagOf, holds, type Patch } from "./patch";
import type { FieldName, FlagValue, Form } from "./types";
import type { Bag } from "./values";

/**
 * The owned fields with the service's values. One that means the same keeps its spelling. One that the
 * service no longer has is dropped, so that declaring it counts as a change.
 */
export function observe(owned: Form, held: Form): Form {
  const observed: Bag = {};
  for (const name of INPUT_FIELDS.filter((field) => owned[field] !== undefined)) {
    if (name === "featureFlags") observed[name] = pickFlags(Object.keys(owned.featureFlags ?? {}), held);
    else if (FIELDS[name].only === "write" || holds(held, owned, name)) observed[name] = owned[name];
    else if (!same(name, held[name], owned[name])) observed[name] = held[name];
  }
  return pickForm(observed);
}

/** The fields and flags in which `held` departs from what is owned. */
export function drifted(owned: Form, held: Form): string[] {
  const fields = INPUT_FIELDS.filter(
    (name) =>
      owned[name] !== undefined &&
      name !== "featureFlags" &&
      FIELDS[name].only !== "write" &&
      !holds(held, owned, name),
  );
  const flags = Object.entries(owned.featureFlags ?? {}).filter(
    ([name, value]) => flagOf(held, name) !== value,
  );
  return [...fields, ...flags.map(([name]) => `featureFlags.${name}`)];
}

/**
 * The whole form as it was last seen by someone. A write's reply may show a portal edit to an owned value,
 * but only a refresh shows that to a person, so the owned value counts.
 */
export function lastSeen(owned: Form, lastReply: Form): Form {
  return pickForm(applyPatch(lastReply, owned), HELD_FIELDS);
}

/**
 * Checks a write against its reply.
 * @returns what the service did not take, and the values for state: as declared where all went well, and
 *   as the reply showed where not, so that the next update tries again.
 */
export function settle(declared: Form, patch: Patch, reply: Form): { owned: Form; notTaken: string[] } {
  const owned: Bag = { ...declared };
  const notTaken: string[] = [];
  const observed = observe(declared, reply);
  for (const name of INPUT_FIELDS.filter(
    (field) => field !== "featureFlags" && FIELDS[field].only !== "write",
  )) {
    const isDeclared = declared[name] !== undefined;
    if (!touches(patch, name) || (isDeclared ? holds(reply, declared, name) : isCleared(name, patch, reply)))
      continue;
    notTaken.push(name);
    owned[name] = isDeclared ? observed[name] : reply[name];
  }
  const flags = new Map(Object.entries(declared.featureFlags ?? {}));
  for (const [name, value] of Object.entries(patch.featureFlags ?? {})) {
    const held = flagOf(reply, name);
    if (flags.has(name) ? held === value : held !== true) continue;
    notTaken.push(`featureFlags.${name}`);
    if (held === undefined) flags.delete(name);
    else flags.set(name, held);
  }
  if (flags.size > 0 || declared.featureFlags) owned.featureFlags = Object.fromEntries(flags);
  return { owned: pickForm(owned), notTaken };
}

function touches(patch: Patch, name: FieldName): boolean {
  const members = FIELDS[name].only === "local" ? rivalsOf(name) : [name];
  return members.some((member) => patch[member] !== undefined);
}

function isCleared(name: FieldName, patch: Patch, reply: Form): boolean {
  return patch[name] !== null || !isSet(reply, name);
}

function pickFlags(names: string[], held: Form): Record<string, FlagValue> {
  return Object.fromEntries(Object.entries(held.featureFlags ?? {}).filter(([name]) => names.includes(name)));
}
