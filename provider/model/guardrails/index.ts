export { breaches, withRiskyFlagsOff } from "./breaches";
export { compareGuardrails, type RuleChange } from "./compare";
export { parseGuardrails } from "./config";
export { type GuardedResource, rulesFor } from "./exemptions";
export { namespaceProblems } from "./namespace";
export { describeFreeze, holdBreaches, lateStartWarning, openEndWarning, timeBreaches } from "./time";
export type { Breach, Freeze, Guardrails, Judged, RuleName, Rules } from "./types";
export { allowedTimes } from "./windows";
