import type { Form } from "./types";

export const DEFAULT_OP_TYPE = "Agent";

/** The internal types, whose agent scans address ranges. */
export const SCANNING_TYPES: readonly string[] = [
  DEFAULT_OP_TYPE,
  "NetworkEnumeration",
  "K8sPentest",
  "InsiderThreatAttack",
  "Phishing",
  "AzureInternalPentest",
];

/** The types that attack assets authorized in the portal. */
export const ASSET_TYPES: readonly string[] = ["ExternalAttack", "ExternalAssetDiscovery"];

const EXTERNAL_TYPES: readonly string[] = [...ASSET_TYPES, "AWSPentest"];

export const KNOWN_TYPES: readonly string[] = [...SCANNING_TYPES, ...EXTERNAL_TYPES];

export function opTypeOf(form: Form): string {
  return form.opType ?? DEFAULT_OP_TYPE;
}

/** A type that we don't know is taken to scan, so that it too needs a scope. */
export function scansRanges(form: Form): boolean {
  return !EXTERNAL_TYPES.includes(opTypeOf(form));
}

/** Whether a form would be run with Intelligent Scope. */
export function lacksScope(form: Form): boolean {
  return scansRanges(form) && !form.opParamMaxScope?.length && !form.opParamMinScope?.length;
}

/** Whether a form has an agent that someone must start by hand. */
export function lacksRunner(form: Form): boolean {
  return scansRanges(form) && !form.runnerUuid?.trim() && !form.runnerName?.trim();
}
