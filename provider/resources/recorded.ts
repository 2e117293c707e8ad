/** What every resource records in its inputs and its state, and how that is read. */

import * as z from "zod";
import type { ServiceConnection } from "../api/connection";
import { PentestError } from "../common/error";
import { printable } from "../common/text";
import { hasUnknown, isObject, type JsonObject, tryJson } from "../common/values";
import { isHidden, readDeclared } from "../host/hidden";
import type { Revisions } from "../host/secrets";
import type { PartialForm } from "../model/form/types";
import type { Rules } from "../model/guardrails";

/** The version of what resources keep in state. A change that older releases cannot read needs a new one. */
const FORMAT_VERSION = 1;

export interface Recorded {
  /** The resource's URN. */
  declaredAs: string;
  connection: ServiceConnection;
  secrets?: Revisions;
  /** The form's fields, which Pulumi keeps beside the other members, under their own names. */
  declared: PartialForm;
}

export interface RecordedInputs extends Recorded {
  /** The guardrails that bind it, after exemptions. Absent if they are hidden. */
  rules?: Rules;
  /** Some input is not known until apply. */
  hasUnknown: boolean;
  /** The URNs that its aliases give it. */
  formerUrns: string[];
}

const recorded = z.object({
  declaredAs: z.string(),
  connection: z.union([
    z.object({
      baseUrl: z.string().optional(),
      apiKey: z.string().optional(),
      apiKeyEnv: z.string().optional(),
    }),
    // A connection that is hidden as a whole has a hidden URL.
    z.string().transform((baseUrl) => ({ baseUrl })),
  ]),
  secrets: z.record(z.string(), z.number()).optional().catch(undefined),
});

const commonState = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  /** Whose object it is: to another account's key it would merely look gone. */
  companyName: z.string().optional(),
  accountId: z.string().optional(),
});

export type CommonState = Recorded & Omit<z.infer<typeof commonState>, "formatVersion">;

export function readInputs<Own>(schema: z.ZodType<Own>, properties: JsonObject): Own & RecordedInputs {
  const parse = parser(properties, "inputs are not what this release writes", "Use one version throughout.");
  return {
    declared: readDeclared(properties),
    ...parse(recorded),
    ...parse(schema),
    rules: readRules(properties),
    hasUnknown: hasUnknown(properties),
    formerUrns: Array.isArray(properties.formerUrns) ? properties.formerUrns.map(String) : [],
  };
}

/** The rules in a resource's inputs, unless they are hidden. State from the first release has them as `guardrails`. */
export function readRules({ __guardrails: json, guardrails = {} }: JsonObject): Rules | undefined {
  const rules = typeof json === "string" && !isHidden(json) ? tryJson(json) : (json ?? guardrails);
  return isObject(rules) ? rules : undefined;
}

/** A value for `__guardrails`. */
export function writeRules(rules: Rules = {}): string | undefined {
  return Object.keys(rules).length > 0 ? JSON.stringify(rules) : undefined;
}

export function readState<Own>(schema: z.ZodType<Own>, properties: JsonObject): Own & CommonState {
  const { formatVersion } = properties;
  if (typeof formatVersion === "number" && formatVersion > FORMAT_VERSION) {
    throw new PentestError(
      `This resource's state has format ${formatVersion}, and this release reads up to ${FORMAT_VERSION}. Upgrade pulumi-pentest.`,
    );
  }
  const parse = parser(
    properties,
    "state is damaged",
    "Restore it from a backup with `pulumi stack import`.",
  );
  const { companyName, accountId } = parse(commonState);
  return { companyName, accountId, ...parse(recorded), ...parse(schema), declared: readDeclared(properties) };
}

/** The opposite of `readState`. */
export function writeState({ declared, ...rest }: Recorded): JsonObject {
  return { formatVersion: FORMAT_VERSION, ...rest, ...declared.form };
}

/** The part of inputs or state that is common to both. */
export function recordedPart({ declaredAs, connection, secrets, declared }: Recorded): Recorded {
  return { declaredAs, connection, secrets, declared };
}

function parser(properties: JsonObject, cause: string, fix: string): <T>(schema: z.ZodType<T>) => T {
  return (schema) => {
    const result = schema.safeParse(properties);
    if (result.success) return result.data;
    const where = printable(result.error.issues[0]?.path.join(".") ?? "");
    throw new PentestError(`This resource's ${cause} (${where}). ${fix}`);
  };
}

/** A preview without a base URL takes the one in state. */
export function sameConnection(stored: ServiceConnection, given: ServiceConnection): boolean {
  return (
    (given.baseUrl ?? stored.baseUrl) === stored.baseUrl &&
    given.apiKey === stored.apiKey &&
    given.apiKeyEnv === stored.apiKeyEnv
  );
}
