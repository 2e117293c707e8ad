import * as z from "zod";
import { type Problem, unknownKeys } from "../../common/problem";
import { closest, printable, quote } from "../../common/text";
import { isObject, type JsonObject, tryJson, withoutKeys } from "../../common/values";
import { date, parseDateRange, parseWindow } from "../calendar";
import { RISKS } from "../form/flags";
import { type Parsed, parseValue } from "../form/parse";
import * as valueTypes from "../form/valueTypes";
import { type Member, parseList, parseRecord, readBy } from "../record";
import { parseScope } from "../scope/scope";
import { domainOf } from "./breaches";
import { exemptionsOf, isResource } from "./exemptions";
import type { Freeze } from "./types";
import { CONFIG_KEY, EXEMPTIBLE, type Exemption, type Guardrails, type ScopedWindow } from "./types";

type Reader<T> = (field: string, given: unknown) => Parsed<T>;

function plain<T>(input: z.ZodType<T>, expected: string): Reader<T> {
  return (field, given) => parseValue(field, { input, expected }, given);
}

/** A ticket's number needs no quotes. */
const remark: Member<string> = {
  input: z.union([valueTypes.text.input, z.number().transform(String)]),
  expected: "some text, such as a ticket's number",
};

/** YAML drops a leading zero, or takes it for octal. Either way fewer than 12 digits are left. */
const awsAccount = z.union([z.string(), z.int().transform(String)]).pipe(z.string().regex(/^\d{12}$/));

const RULES: { [Name in keyof Guardrails]-?: Reader<Guardrails[Name]> } = {
  allowedScope: readScope,
  neverScan: readScope,
  maxRisk: plain(z.enum(RISKS), `one of ${RISKS.join(", ")}`),
  maxRunTime: plain(z.int().min(1), "a whole number of minutes, 1 or more"),
  allowedAssetGroups: plain(valueTypes.ids.input, valueTypes.ids.expected),
  maxFlagValues: plain(z.record(z.string().min(1), z.number()), "a map from each flag's name to a number"),
  allowedOpTypes: plain(
    z.array(valueTypes.opType.input),
    "a list of op types, such as [Agent, ExternalAttack]",
  ),
  allowedAwsAccounts: plain(z.array(awsAccount), 'a list of 12-digit ids, each in quotes: ["012345678901"]'),
  allowedDomains: plain(
    z.array(readBy(z.string(), domainOf)),
    "a list of plain domains, such as [example.com]. Their subdomains are included",
  ),
  windows: readWindows,
  freezes: (field, given) =>
    parseList(field, given, "a list of { from, to, timeZone, reason, scope }", readFreeze),
  hold: plain(
    z.union([remark.input, z.literal(true).transform(String)]),
    "the reason for the hold, or delete the line to lift it",
  ),
  exempt: (field, given) =>
    parseList(field, given, "a list of { resource, rules, until, reason }", readExemption),
};

/** Reads the config value. A rule that is misspelt, malformed or left blank is a problem, never ignored. */
export function parseGuardrails(json: string | undefined): { guardrails: Guardrails; problems: Problem[] } {
  const config = json === undefined ? {} : tryJson(json);
  if (!isObject(config)) {
    const fix = `Write a map with any of: ${Object.keys(RULES).join(", ")}.`;
    return { guardrails: {}, problems: [{ field: CONFIG_KEY, cause: "is not a map of rules", fix }] };
  }
  const guardrails: JsonObject = {};
  const problems = unknownKeys(Object.keys(config), Object.keys(RULES), `${CONFIG_KEY}.`);
  for (const [name, read] of Object.entries(RULES).filter(([key]) => key in config)) {
    const parsed = read(`${CONFIG_KEY}.${name}`, config[name]);
    guardrails[name] = parsed.value;
    problems.push(...parsed.problems);
  }
  return { guardrails: problems.length === 0 ? guardrails : {}, problems };
}

/**
 * Pulumi lets a stack's guardrails hide the project's whole. So each rule of the project's that the stack's do not
 * mention is added, and with it what the project exempts from that rule.
 */
export function inheritGuardrails(stack: Guardrails, project: Guardrails): Guardrails {
  const inherited = withoutKeys<unknown>({ ...project }, ["exempt", ...Object.keys(stack)]);
  const carried = exemptionsOf(project)
    .map((exemption) => ({
      ...exemption,
      rules: (exemption.rules ?? EXEMPTIBLE).filter((rule) => rule in inherited),
    }))
    .filter(({ rules }) => rules.length > 0);
  return {
    ...inherited,
    ...stack,
    ...(carried.length > 0 && { exempt: [...(stack.exempt ?? []), ...carried] }),
  };
}

function readScope(field: string, given: unknown): Parsed<string[]> {
  const shape = parseValue(field, valueTypes.scope, given);
  if (shape.value === undefined) return shape;
  const { entries, problems } = parseScope(field, shape.value);
  return problems.length > 0 ? { problems } : { value: entries, problems };
}

function readWindows(field: string, given: unknown): Parsed<ScopedWindow[]> {
  const parsed = parseList(field, given, "a list of { days, from, to, timeZone }", readWindow);
  if (parsed.value?.length !== 0) return parsed;
  const fix = "Add a window, or remove the rule. To stop every launch, set hold.";
  return { problems: [{ field, cause: "is empty, which could mean never or always", fix }] };
}

function readWindow(field: string, given: unknown): Parsed<ScopedWindow> {
  return withScope(
    field,
    "window",
    parseWindow<{ scope: string[] }>(field, given, { scope: valueTypes.scope }),
  );
}

function readFreeze(field: string, given: unknown): Parsed<Freeze> {
  const others = { reason: remark, scope: valueTypes.scope };
  return withScope(
    field,
    "freeze",
    parseDateRange<{ reason: string; scope: string[] }>(field, given, others),
  );
}

/** Reads the text of the member `scope`, if there is one. */
function withScope<T extends { scope?: string[] }>(
  field: string,
  noun: string,
  parsed: Parsed<T>,
): Parsed<T> {
  if (parsed.value?.scope === undefined) return parsed;
  const { value: scope, problems } = readScope(`${field}.scope`, parsed.value.scope);
  if (scope === undefined) return { problems };
  if (scope.length > 0) return { value: { ...parsed.value, scope }, problems };
  const fix = "Give at least one address, or remove scope.";
  return { problems: [{ field: `${field}.scope`, cause: `is empty, so the ${noun} governs nothing`, fix }] };
}

const EXEMPTION = {
  resource: {
    input: z.string().min(1).refine(isResource),
    expected: '"OpTemplate::name", "Op::name", "Schedule::name" or a URN',
  },
  rules: {
    input: z.array(z.enum(EXEMPTIBLE)).min(1),
    expected: `a list with any of ${EXEMPTIBLE.join(", ")}. Nothing is exempt from hold`,
  },
  until: date,
  reason: remark,
};

function readExemption(field: string, given: unknown): Parsed<string | Exemption> {
  const name = isObject(given) ? given.resource : given;
  if (typeof name === "string" && name !== "" && !name.includes("::")) {
    const lines = (text: string): string =>
      `Write ${quote(`OpTemplate::${text}`)}, ${quote(`Op::${text}`)} or ${quote(`Schedule::${text}`)}.`;
    const cause = "does not say which kind of resource is exempt";
    return { problems: [{ field, value: quote(name), cause, fix: lines("name"), exactFix: lines(name) }] };
  }
  return isObject(given)
    ? parseRecord<Exemption>(field, given, EXEMPTION, ["resource"])
    : parseValue(field, EXEMPTION.resource, given);
}

const NAMESPACE = "pentest";

/**
 * Guardrails that were put under another namespace, where they would guard nothing.
 * @param configKeys every key of the stack's config, each with its namespace
 */
export function namespaceProblems(
  configKeys: readonly string[],
  projectName: string,
): { errors: Problem[]; warnings: string[] } {
  const errors: Problem[] = [];
  const warnings: string[] = [];
  for (const key of configKeys) {
    const [namespace = "", name = ""] = key.split(":");
    if (namespace === NAMESPACE || !closest(name.replace(/^pentest\W/i, ""), ["guardrails"])) continue;
    if (namespace === projectName) {
      // Pulumi puts a key that has no namespace there, but the program may have a use of its own for it.
      warnings.push(
        `${printable(key)} guards nothing. If it holds rules of engagement, rename it ${CONFIG_KEY}.`,
      );
    } else if (closest(namespace, [NAMESPACE, "pulumi-pentest"])) {
      errors.push({
        field: key,
        cause: "is not read, so it guards nothing",
        fix: `Rename it ${CONFIG_KEY}.`,
      });
    }
  }
  return { errors, warnings };
}
