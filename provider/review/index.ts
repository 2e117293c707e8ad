/**
 * All that the commands `review` and `drift` need of the provider. They read Pulumi's JSON and print; every
 * decision is made here, by the code that `up` runs.
 * @module
 */
export { MODULE, parseUrn, WARNING_PREFIX } from "../host/contract";
export { type Guardrails, parseGuardrails } from "../model/guardrails";
export { compareLevels, LEVELS, type Level, type Remark, worstOf } from "../model/risk/remark";
export type { Unseen } from "../resources/explanation";
export { type ResourceType, resourceTypeOf } from "../resources/registry";
export { gradeDrift, type StoredResource } from "./drift";
export type { Assessment, Entry } from "./entry";
export type { KnownGuardrails } from "./guardrails";
export { reviewSteps } from "./preview";
export type { PreviewStep } from "./step";
