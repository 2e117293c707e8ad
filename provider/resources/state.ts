import { z } from "zod";
import type { Connection } from "../api/connection";
import { PentestError } from "../common/error";
import { printable } from "../common/text";
import { isObject, type JsonObject } from "../common/values";
import { FIELDS } from "../model/form/fields";
import type { Form } from "../model/form/types";

/** The version of what resources keep in state. A change to it needs a migration in `openState`. */
export const FORMAT_VERSION = 1;

export const storedForm = z.custom<Form>(isObject);

/** What both resources keep. The declared form fields sit beside these, under their own names. */
export const commonState = z.looseObject({
  formatVersion: z.literal(FORMAT_VERSION),
  declaredAs: z.string(),
  connection: z.object({
    baseUrl: z.string(),
    apiKey: z.string().optional(),
    apiKeyEnv: z.string().optional(),
  }),
  /** Whose object it is: to another account's key it would merely look gone. */
  companyName: z.string().optional(),
  secrets: z.record(z.string(), z.number()).optional(),
});

export function refuseNewerFormat(stored: JsonObject): void {
  if (typeof stored.formatVersion === "number" && stored.formatVersion > FORMAT_VERSION) {
    throw new PentestError(
      `This resource's state has format ${stored.formatVersion}, and this release reads up to ${FORMAT_VERSION}. Upgrade pulumi-pentest.`,
    );
  }
}

export function openState<T>(schema: z.ZodType<T>, stored: JsonObject): T {
  refuseNewerFormat(stored);
  const result = schema.safeParse(stored);
  if (result.success) return result.data;
  const where = printable(result.error.issues[0]?.path.join(".") ?? "");
  throw new PentestError(
    `This resource's state is damaged (${where}). Restore it from a backup with \`pulumi stack import\`.`,
  );
}

/** A state without its declared fields, for laying others on. */
export function withoutForm<State extends Form>(state: State): State {
  return Object.fromEntries(Object.entries(state).filter(([key]) => !Object.hasOwn(FIELDS, key))) as State;
}

/** A preview without a base URL takes the one in state. */
export function sameConnection(stored: Connection, given: unknown): boolean {
  if (!isObject(given)) return false;
  return (
    (given.baseUrl ?? stored.baseUrl) === stored.baseUrl &&
    given.apiKey === stored.apiKey &&
    given.apiKeyEnv === stored.apiKeyEnv
  );
}
