/**
 * All that the commands `review` and `drift` need of the provider. They read Pulumi's JSON and print; every
 * decision is made here, by the code that `up` runs.
 * @module
 */
export { MODULE, parseUrn, type StackIdentity, WARNING_PREFIX } from "../host/contract";
export { guardrailsInProject, parsePulumiYaml } from "../host/projectFile";
export type { Reason, Unknown } from "../model/form/types";
export { type Guardrails, inheritGuardrails, parseGuardrails } from "../model/guardrails";
export {
  compareLevels,
  LEVELS,
  type Level,
  type Remark,
  type RemarkKind,
  worstOf,
} from "../model/risk/remark";
export { type ResourceType, resourceTypeOf } from "../resources/registry";
export { gradeDrift, type StoredResource } from "./drift";
export type { Assessment, Entry, StandingNote } from "./entry";
export type { KnownGuardrails } from "./guardrails";
export { reviewSteps } from "./preview";
export type { PreviewStep } from "./step";
