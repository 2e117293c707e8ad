import { type JsonObject, own } from "../../common/values";
import { conflictsOf, FIELDS, isSet, pickForm, same } from "./fields";
import { INPUT_FIELDS, REMOTE_FIELDS } from "./fieldTable";
import { exceeds, type RemoteForm } from "./flags";
import { flagPath, hasPath } from "./partial";
import { applyPatch, flagOf, holds, type Patch } from "./patch";
import type { FieldName, FlagValue, Form, PartialForm } from "./types";

/**
 * The owned fields with the service's values. One that means the same keeps its spelling. One that the
 * service no longer has is dropped, so that declaring it counts as a change.
 */
export function refreshOwned(prior: Form, remote: Form): Form {
  const observed: JsonObject = {};
  for (const name of INPUT_FIELDS.filter((field) => prior[field] !== undefined)) {
    if (name === "featureFlags") observed[name] = pickFlags(Object.keys(prior.featureFlags ?? {}), remote);
    else if (FIELDS[name].only === "write" || holds(remote, prior, name)) observed[name] = prior[name];
    else if (!same(name, remote[name], prior[name])) observed[name] = remote[name];
  }
  return pickForm(observed);
}

/** The fields and flags in which `remote` departs from what is owned. */
export function drifted(prior: Form, remote: Form): string[] {
  const fields = INPUT_FIELDS.filter(
    (name) =>
      prior[name] !== undefined &&
      name !== "featureFlags" &&
      FIELDS[name].only !== "write" &&
      !holds(remote, prior, name),
  );
  const flags = Object.entries(prior.featureFlags ?? {}).filter(
    ([name, value]) => flagOf(remote, name) !== value,
  );
  return [...fields, ...flags.map(([name]) => flagPath(name))];
}

/** The scope, Runner, targets, credentials and risky flags that a template has and the code does not declare. */
export function undeclaredWidening({ form, unknown }: PartialForm, remote: RemoteForm): string[] {
  const declares = (name: FieldName): boolean => name in form || hasPath(unknown, name);
  const fields = REMOTE_FIELDS.filter((name) => FIELDS[name].target || FIELDS[name].group === "scope").filter(
    (name) => isSet(remote.form, name) && !declares(name) && !conflictsOf(name).some(declares),
  );
  const flags = hasPath(unknown, "featureFlags") ? [] : undeclaredRiskyFlags(form, remote).map(flagPath);
  return [...fields, ...flags.filter((path) => !hasPath(unknown, path))];
}

/** The flags of high or unknown risk that a template has on, and that the code does not declare. */
export function undeclaredRiskyFlags(declared: Form, { form, catalogue }: RemoteForm): string[] {
  return Object.entries(form.featureFlags ?? {})
    .filter(([name, value]) => value === true && exceeds(own(catalogue, name)?.risk, "moderate"))
    .map(([name]) => name)
    .filter((name) => flagOf(declared, name) === undefined);
}

/**
 * The whole form as it was last seen by someone. A write's reply may show a portal edit to an owned value,
 * but only a refresh shows that to a person, so the owned value counts.
 */
export function lastSeen(prior: Form, lastReply: Form): Form {
  return pickForm(applyPatch(lastReply, prior), REMOTE_FIELDS);
}

/**
 * Checks a write against its reply.
 * @returns what the service did not take, and the values for state: as declared where all went well, and
 *   as the reply showed where not, so that the next update tries again.
 */
export function checkWrite(desired: Form, patch: Patch, reply: Form): { owned: Form; notTaken: string[] } {
  const owned: JsonObject = { ...desired };
  const notTaken: string[] = [];
  const observed = refreshOwned(desired, reply);
  for (const name of INPUT_FIELDS.filter(
    (field) => field !== "featureFlags" && FIELDS[field].only !== "write",
  )) {
    const isDeclared = desired[name] !== undefined;
    if (!touches(patch, name) || (isDeclared ? holds(reply, desired, name) : isCleared(name, patch, reply)))
      continue;
    notTaken.push(name);
    owned[name] = isDeclared ? observed[name] : reply[name];
  }
  const flags = new Map(Object.entries(desired.featureFlags ?? {}));
  for (const [name, value] of Object.entries(patch.featureFlags ?? {})) {
    const remote = flagOf(reply, name);
    if (flags.has(name) ? remote === value : remote !== true) continue;
    notTaken.push(flagPath(name));
    if (remote === undefined) flags.delete(name);
    else flags.set(name, remote);
  }
  if (flags.size > 0 || desired.featureFlags) owned.featureFlags = Object.fromEntries(flags);
  return { owned: pickForm(owned), notTaken };
}

function touches(patch: Patch, name: FieldName): boolean {
  const members = FIELDS[name].only === "local" ? conflictsOf(name) : [name];
  return members.some((member) => patch[member] !== undefined);
}

function isCleared(name: FieldName, patch: Patch, reply: Form): boolean {
  return patch[name] !== null || !isSet(reply, name);
}

function pickFlags(names: string[], remote: Form): Record<string, FlagValue> {
  return Object.fromEntries(
    Object.entries(remote.featureFlags ?? {}).filter(([name]) => names.includes(name)),
  );
}
