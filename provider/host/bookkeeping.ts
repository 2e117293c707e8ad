/**
 * Pulumi shows a change as the difference of the inputs, and leaves out those whose name starts with two
 * underscores. So the inputs that we add to the user's get that prefix on their way to the engine.
 * @module
 */
import type { JsonObject } from "../common/values";

const BOOKKEEPING = new Set([
  "declaredAs",
  "secrets",
  "organization",
  "formerUrns",
  "templateUrn",
  "templateSealed",
  "templatePasswords",
  "rawTriggers",
  "unchangedSecrets",
  "retainOnDelete",
  "onHold",
]);

export function hideBookkeeping(inputs: JsonObject): JsonObject {
  return renamed(inputs, (key) => (BOOKKEEPING.has(key) ? `__${key}` : key));
}

/** The opposite. The inputs in an earlier release's state have no such prefix, and stay as they are. */
export function showBookkeeping(inputs: JsonObject): JsonObject {
  return renamed(inputs, (key) =>
    key.startsWith("__") && BOOKKEEPING.has(key.slice(2)) ? key.slice(2) : key,
  );
}

function renamed(inputs: JsonObject, rename: (key: string) => string): JsonObject {
  return Object.fromEntries(Object.entries(inputs).map(([key, value]) => [rename(key), value]));
}
