/**
 * An `Op`'s triggers, and the one migration that they need. Release 0.1.0 recorded a Set, a Map or a URL as `{}`, and
 * state and the tags of live pentests may still hold that spelling. So where the two differ, the inputs carry it as
 * `rawTriggers`, and a match with it counts as no change.
 * @module
 */
import { notice } from "../../common/notice";
import { canonicalJson, hasUnknown, isObject, type JsonObject, UNKNOWN } from "../../common/values";
import type { Check } from "../check";
import { type OpInputs, type OpState, triggerText } from "./state";

export const MIGRATED = notice(
  "triggers",
  "State has {} for a Set, Map, URL or Date in triggers. Its content is recorded now, and nothing is launched. If it has changed since the last launch, use `pulumi up --replace`.",
);

const ARRIVES_EMPTY = notice(
  "triggers",
  "triggers holds a value that arrives as {}, so a change to it launches nothing. Pass its text, or its members.",
);

/** The inputs to record. */
export function checkTriggers(check: Check): JsonObject {
  const triggers = check.request.news.triggers ?? undefined;
  const { rawTriggers } = check.context;
  if (hasEmptyObject(triggers)) check.warn(ARRIVES_EMPTY);
  if (hasUnknown(triggers)) return { triggers, rawTriggers: UNKNOWN };
  const differs = hasEmptyObject(rawTriggers) && canonicalJson(rawTriggers) !== canonicalJson(triggers);
  return { triggers, rawTriggers: differs && !check.isIgnored("triggers") ? rawTriggers : undefined };
}

/** `migrated`: they are the same, but state has the old spelling. Unknown triggers may have changed. */
export function compareTriggers(
  prior: OpState,
  { triggers, rawTriggers }: OpInputs,
): "same" | "migrated" | "changed" {
  const recorded = triggerText(prior.triggers);
  if (rawTriggers !== undefined && recorded === triggerText(rawTriggers)) return "migrated";
  return hasUnknown(triggers) || recorded !== triggerText(triggers) ? "changed" : "same";
}

/** Each way in which a pentest's tag may spell these triggers. */
export function triggerSpellings({ triggers, rawTriggers }: OpInputs): unknown[] {
  return rawTriggers === undefined ? [triggers] : [triggers, rawTriggers];
}

function hasEmptyObject(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return (isObject(value) && Object.keys(value).length === 0) || Object.values(value).some(hasEmptyObject);
}
