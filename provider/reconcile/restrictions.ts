/** What `reconcile` takes from config that has not been applied: only what makes a schedule attack less. */
import { describeError } from "../common/error";
import { describeProblem, type Problem } from "../common/problem";
import { canonicalJson, isObject, type JsonObject, tryJson, withoutKeys } from "../common/values";
import { parseUrn } from "../host/contract";
import { readProjectGuardrails } from "../host/projectFile";
import { wholeDays } from "../model/calendar";
import {
  type Guardrails,
  inheritGuardrails,
  namespaceProblems,
  parseGuardrails,
  type Rules,
  rulesFor,
  rulesWithin,
} from "../model/guardrails";
import { CONFIG_KEY } from "../model/guardrails/types";
import type { AddressSet } from "../model/scope/addresses";

/** A stack's config, by key, as `pulumi config --json --show-secrets` gives it. */
export type StackConfig = Record<string, { value?: string; secret?: boolean }>;

export interface CheckedOutGuardrails {
  guardrails: Guardrails;
  isSecret: boolean;
  /** What could not be read. The rest binds all the same. */
  errors: string[];
}

export function readCheckedOutGuardrails(
  config: StackConfig,
  folder: string,
  project: string,
): CheckedOutGuardrails {
  const { value, secret: isSecret = false } = config[CONFIG_KEY] ?? {};
  const errors: string[] = [];
  let projectJson: string | undefined;
  try {
    projectJson = readProjectGuardrails(folder, project);
  } catch (error) {
    errors.push(describeError(error));
  }
  const problems = namespaceProblems(Object.keys(config), project).errors;
  const guardrails = inheritGuardrails(parseEachRule(value, problems), parseEachRule(projectJson, problems));
  errors.push(...problems.map((problem) => describeProblem(problem, isSecret ? [CONFIG_KEY] : [])));
  return { guardrails, isSecret, errors: [...new Set(errors)] };
}

/** A mistake in one rule, or in one freeze, must not keep a hold or another freeze from taking effect. */
function parseEachRule(json: string | undefined, problems: Problem[]): Guardrails {
  const whole = parseGuardrails(json);
  problems.push(...whole.problems);
  const rules = tryJson(json ?? "");
  if (whole.problems.length === 0 || !isObject(rules)) return whole.guardrails;
  const parse = (part: JsonObject): Guardrails => parseGuardrails(JSON.stringify(part)).guardrails;
  return {
    // Whoever wrote a hold in the wrong shape still meant to stop.
    ...(Boolean(rules.hold) && { hold: "its reason cannot be read" }),
    ...Object.assign({}, ...Object.entries(rules).map(([name, rule]) => parse({ [name]: rule }))),
    ...("freezes" in rules && {
      freezes: [rules.freezes].flat().flatMap((freeze) => parse({ freezes: [freeze] }).freezes ?? []),
    }),
  };
}

/**
 * The applied rules of a schedule, with the checkout's hold and freezes, and with the rules whose exemption has
 * expired. Nothing is taken away. The result is `applied` itself if there is nothing to add.
 * @param reach the most that the schedule's code lets it attack
 */
export function addRestrictions(
  applied: Rules,
  { guardrails, isSecret }: CheckedOutGuardrails,
  { urn, reach, now }: { urn: string; reach: AddressSet; now: number },
): Rules {
  const resource = { type: "Schedule", name: parseUrn(urn).name, urn };
  const rulesAt = (time: number): Rules => rulesWithin(rulesFor(guardrails, resource, time).rules, reach);
  const { hold, freezes = [], ...others } = rulesAt(now);
  const noLongerExempt = withoutKeys<unknown>(others, Object.keys({ ...rulesAt(0), ...applied }));
  const known = new Set(applied.freezes?.map(canonicalJson));
  const newFreezes = freezes.filter(
    (freeze) => wholeDays(freeze).end > now && !known.has(canonicalJson(freeze)),
  );
  const added: Rules = {
    ...noLongerExempt,
    ...(hold !== undefined && applied.hold === undefined && { hold }),
    ...(newFreezes.length > 0 && { freezes: [...(applied.freezes ?? []), ...newFreezes] }),
  };
  return Object.keys(added).length === 0 ? applied : { ...applied, ...added, ...(isSecret && { isSecret }) };
}
