import { z } from "zod";
import { type Problem, unknownKeys } from "../../common/problem";
import { isObject, type JsonObject, tryJson } from "../../common/values";
import { RISKS } from "../form/flags";
import { parseValue } from "../form/parse";
import type { Risk } from "../form/types";
import * as valueTypes from "../form/valueTypes";
import { parseScope } from "../scope/scope";

/** The rules of engagement in `pentest:guardrails`. */
export interface Guardrails {
  allowedScope?: string[];
  neverScan?: string[];
  maxRisk?: Risk;
  maxRunTime?: number;
  allowedAssetGroups?: string[];
  exempt?: string[];
}

const PREFIX = "pentest:guardrails";

const RULES: Record<keyof Guardrails, { input: z.ZodType; expected: string }> = {
  allowedScope: valueTypes.scope,
  neverScan: valueTypes.scope,
  maxRisk: { input: z.enum(RISKS), expected: `one of ${RISKS.join(", ")}` },
  maxRunTime: { input: z.int().min(1), expected: "a whole number of minutes, 1 or more" },
  allowedAssetGroups: valueTypes.ids,
  exempt: { input: z.array(z.string().min(1)), expected: "a list of resource names" },
};

/** Reads the config value. A rule that is misspelt, malformed or left blank is a problem, never ignored. */
export function parseGuardrails(json: string | undefined): { guardrails: Guardrails; problems: Problem[] } {
  const config = json === undefined ? {} : tryJson(json);
  if (!isObject(config)) {
    const fix = `Write a map with any of: ${Object.keys(RULES).join(", ")}.`;
    return { guardrails: {}, problems: [{ field: PREFIX, cause: "is not a map of rules", fix }] };
  }
  const guardrails: JsonObject = {};
  const problems = unknownKeys(Object.keys(config), Object.keys(RULES), `${PREFIX}.`);
  for (const [name, rule] of Object.entries(RULES).filter(([key]) => key in config)) {
    const field = `${PREFIX}.${name}`;
    const parsed = parseValue(field, rule, config[name]);
    problems.push(...parsed.problems);
    if (parsed.value === undefined) continue;
    guardrails[name] = parsed.value;
    if (rule !== valueTypes.scope) continue;
    const scope = parseScope(field, parsed.value as string[]);
    guardrails[name] = scope.entries;
    problems.push(...scope.problems);
  }
  return { guardrails: problems.length === 0 ? guardrails : {}, problems };
}
