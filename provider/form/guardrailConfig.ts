import { z } from "zod";
import { RISKS } from "./flags";
import * as kinds from "./kinds";
import { parseValue } from "./parse";
import { type Problem, unknownKeys } from "./problem";
import { parseScope } from "./scope";
import type { Risk } from "./types";
import { type Bag, isBag, tryJson } from "./values";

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
  allowedScope: kinds.scope,
  neverScan: kinds.scope,
  maxRisk: { input: z.enum(RISKS), expected: `one of ${RISKS.join(", ")}` },
  maxRunTime: { input: z.int().min(1), expected: "a whole number of minutes, 1 or more" },
  allowedAssetGroups: kinds.ids,
  exempt: { input: z.array(z.string().min(1)), expected: "a list of resource names" },
};

/** Reads the config value. A rule that is misspelt, malformed or left blank is a problem, never ignored. */
export function parseGuardrails(json: string | undefined): { guardrails: Guardrails; problems: Problem[] } {
  const config = json === undefined ? {} : tryJson(json);
  if (!isBag(config)) {
    const fix = `Write a map with any of: ${Object.keys(RULES).join(", ")}.`;
    return { guardrails: {}, problems: [{ field: PREFIX, cause: "is not a map of rules", fix }] };
  }
  const guardrails: Bag = {};
  const problems = unknownKeys(Object.keys(config), Object.keys(RULES), `${PREFIX}.`);
  for (const [name, rule] of Object.entries(RULES).filter(([key]) => key in config)) {
    const field = `${PREFIX}.${name}`;
    const parsed = parseValue(field, rule, config[name]);
    problems.push(...parsed.problems);
    if (parsed.value === undefined) continue;
    guardrails[name] = parsed.value;
    if (rule !== kinds.scope) continue;
    const scope = parseScope(field, parsed.value as string[]);
    guardrails[name] = scope.entries;
    problems.push(...scope.problems);
  }
  return { guardrails: problems.length === 0 ? guardrails : {}, problems };
}
