import { z } from "zod";
import { formatSpan } from "./addresses";
import { DEFAULT_OP_TYPE } from "./opTypes";
import { readHeldScope, scopeOf } from "./scope";
import { compare } from "./text";
import type { FlagValue, GitAccount } from "./types";
import { canonicalJson } from "./values";

/** How the values of a field are checked, compared and carried. */
export interface Kind<T> {
  /** Checks and normalises what a user wrote. */
  input: z.ZodType<T>;
  /** Completes "Give …" when `input` refuses. */
  expected: string;
  /** Reads what the service sent: anything of the right type. */
  reply: z.ZodType<T>;
  /** Equal for values that mean the same, and "" for one that means "not set". Launch tags hash this. */
  key(value: T): string;
  /** What is sent for a value, if not the value. */
  toWire?(value: T): unknown;
  /** What is sent to clear the field. */
  cleared: null | [] | string;
  /** The GraphQL selection of an object type. */
  selection?: string;
}

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
const MAX_INT = 2 ** 31 - 1;

export const text: Kind<string> = {
  input: z.string().trim().min(1),
  expected: "a string that is not empty",
  reply: z.string(),
  key: (value) => value.trim(),
  cleared: null,
};

const caselessText: Kind<string> = { ...text, key: (value) => value.trim().toLowerCase() };

/** Needs only to hold a UUID: that refuses a name, and still lets a service prefix its ids. */
export const id: Kind<string> = {
  ...caselessText,
  input: z
    .string()
    .trim()
    .regex(UUID)
    .transform((value) => value.replace(UUID, (uuid) => uuid.toLowerCase())),
  expected: "a UUID, not a name",
};

export const opType: Kind<string> = {
  ...text,
  input: z.string().regex(/^[A-Za-z]\w*$/),
  expected: 'an op type, such as "Agent" or "ExternalAttack"',
  key: (value) => (value === DEFAULT_OP_TYPE ? "" : value),
  cleared: DEFAULT_OP_TYPE,
};

export const toggle: Kind<boolean> = {
  input: z.boolean(),
  expected: "true or false, without quotes",
  reply: z.boolean(),
  key: (value) => (value ? "true" : ""),
  cleared: null,
};

export const minutes: Kind<number> = {
  input: z.int().min(0).max(MAX_INT),
  expected: "a whole number of minutes, 0 or more",
  reply: z.number(),
  key: String,
  cleared: null,
};

/** `input` checks only the shape: `parseScope` reads the text. */
export const scope: Kind<string[]> = {
  input: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string())),
  expected: 'a list of strings, or the text of a scope file (read it with "utf8")',
  reply: z.string().transform(readHeldScope),
  key: (entries) => {
    const { addresses, opaque } = scopeOf(entries);
    return [...addresses.map(formatSpan), ...opaque].join(",");
  },
  toWire: (entries) => entries.join(","),
  cleared: null,
};

type Item<T> = Pick<Kind<T>, "input" | "reply" | "key">;

function setOf<T>(item: Item<T>, expected: string): Kind<T[]> {
  const byKey = (values: T[]): [string, T][] =>
    [...new Map(values.map((value) => [item.key(value), value]))].sort(([a], [b]) => compare(a, b));
  const tidy = (values: T[]): T[] => byKey(values).map(([, value]) => value);
  return {
    input: z.array(item.input).transform(tidy),
    expected,
    reply: z
      .array(item.reply.nullable())
      .transform((values) => tidy(values.filter((value) => value !== null))),
    key: (values) => (values.length === 0 ? "" : JSON.stringify(byKey(values).map(([key]) => key))),
    cleared: [],
  };
}

export const names = setOf(caselessText, "a list of strings, none of them empty");

export const ids = setOf(id, "a list of UUIDs, not names");

export const awsAccounts = setOf(
  { ...text, input: z.string().regex(/^\d{12}$/) },
  'a list of 12-digit ids as strings, such as "012345678901"',
);

/** Sent exactly as written and in that order, since a spray may stop before the last. */
export const passwords: Kind<string[]> = {
  ...setOf({ input: z.string(), reply: z.string(), key: (value) => value }, "a list of strings"),
  input: z.array(z.string()).transform((values) => [...new Set(values)]),
};

export const gitAccounts: Kind<GitAccount[]> = {
  ...setOf<GitAccount>(
    {
      input: z.strictObject({
        name: z.string().regex(/^\S+$/),
        source: z.enum(["GitHub", "GitLab", "Bitbucket"]),
      }),
      reply: z.object({ name: z.string(), source: z.string() }) as z.ZodType<GitAccount>,
      key: ({ name, source }) => `${source}/${name}`.toLowerCase(),
    },
    'a list of { name, source }: a name without spaces, and "GitHub", "GitLab" or "Bitbucket"',
  ),
  selection: "{ name source }",
};

/** Flags travel with their types and risks, so `flags.ts` reads and writes them. */
export const flags: Kind<Record<string, FlagValue>> = {
  input: z.record(z.string().min(1), z.union([z.boolean(), z.number(), z.string()])),
  expected: "a map from each flag's name to a boolean, number or string",
  reply: z.never(),
  key: (values) => (Object.keys(values).length === 0 ? "" : canonicalJson(values)),
  cleared: [],
};
