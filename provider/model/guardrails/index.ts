export { breaches, concealed, withRiskyFlagsOff } from "./breaches";
export { compareGuardrails, type RuleChange } from "./compare";
export { inheritGuardrails, namespaceProblems, parseGuardrails } from "./config";
export { type GuardedResource, rulesFor } from "./exemptions";
export {
  describeFreeze,
  holdBreaches,
  lateStartWarning,
  openEndWarning,
  type QueuedBehind,
  timeBreaches,
} from "./time";
export type { Breach, Freeze, Guardrails, Judged, RuleName, Rules } from "./types";
export { allowedTimes, declaredReach, freezesOf, mayAttack, rulesWithin, withoutWindow } from "./windows";
