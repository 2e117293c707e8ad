import * as z from "zod";
import { compare } from "../../common/text";
import { foldId, UUID } from "../../common/uuid";
import { canonicalJson } from "../../common/values";
import { formatSpan } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import { DEFAULT_OP_TYPE } from "./opTypes";
import type { FlagValue, GitAccount } from "./types";

/** How the values of a field are checked and compared. */
export interface ValueType<T> {
  /** Checks and normalises what a user wrote. */
  input: z.ZodType<T>;
  /** Completes "Give …" when `input` refuses. */
  expected: string;
  /** Reads what the service or state holds: anything of the right type. */
  stored: z.ZodType<T>;
  /** Equal for values that mean the same, and "" for one that means "not set". Launch tags hash this. */
  key(value: T): string;
  isList?: true;
}

const MAX_INT = 2 ** 31 - 1;

export const text: ValueType<string> = {
  input: z.string().trim().min(1),
  expected: "a string that is not empty",
  stored: z.string(),
  key: (value) => value.trim(),
};

const caselessText: ValueType<string> = { ...text, key: (value) => value.trim().toLowerCase() };

/** Needs only to hold a UUID: that refuses a name, and still lets a service prefix its ids. */
export const id: ValueType<string> = {
  ...text,
  key: foldId,
  input: z
    .string()
    .trim()
    .regex(UUID)
    .transform((value) => value.replace(UUID, (uuid) => uuid.toLowerCase())),
  expected: "a UUID, not a name",
};

export const opType: ValueType<string> = {
  ...text,
  input: z.string().regex(/^[A-Za-z]\w*$/),
  expected: 'an op type, such as "Agent" or "ExternalAttack"',
  key: (value) => (value === DEFAULT_OP_TYPE ? "" : value),
};

export const toggle: ValueType<boolean> = {
  input: z.boolean(),
  expected: "true or false, without quotes",
  stored: z.boolean(),
  key: (value) => (value ? "true" : ""),
};

export const minutes: ValueType<number> = {
  input: z.int().min(0).max(MAX_INT),
  expected: "a whole number of minutes, 0 or more",
  stored: z.number(),
  key: String,
};

/** `input` checks only the shape: `parseScope` reads the text. */
export const scope: ValueType<string[]> = {
  input: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string())),
  expected: 'a list of strings, or the text of a scope file (read it with "utf8")',
  stored: z.array(z.string()),
  key: (entries) => {
    const { addresses, opaque } = scopeOf(entries);
    return [...addresses.map(formatSpan), ...opaque].join(",");
  },
};

type Item<T> = Pick<ValueType<T>, "input" | "stored" | "key">;

function setOf<T>(item: Item<T>, expected: string): ValueType<T[]> {
  const byKey = (values: T[]): [string, T][] =>
    [...new Map(values.map((value) => [item.key(value), value]))].sort(([a], [b]) => compare(a, b));
  const tidy = (values: T[]): T[] => byKey(values).map(([, value]) => value);
  return {
    input: z.array(item.input).transform(tidy),
    expected,
    stored: z
      .array(item.stored.nullable())
      .transform((values) => tidy(values.filter((value) => value !== null))),
    key: (values) => (values.length === 0 ? "" : JSON.stringify(byKey(values).map(([key]) => key))),
    isList: true,
  };
}

export const names = setOf(caselessText, "a list of strings, none of them empty");

export const ids = setOf(id, "a list of UUIDs, not names");

export const awsAccounts = setOf(
  { ...text, input: z.string().regex(/^\d{12}$/) },
  'a list of 12-digit ids as strings, such as "012345678901"',
);

/** Sent exactly as written and in that order, since a spray may stop before the last. */
export const passwords: ValueType<string[]> = {
  ...setOf({ input: z.string(), stored: z.string(), key: (value) => value }, "a list of strings"),
  input: z.array(z.string()).transform((values) => [...new Set(values)]),
};

export const gitAccounts: ValueType<GitAccount[]> = {
  ...setOf<GitAccount>(
    {
      input: z.strictObject({
        name: z.string().regex(/^\S+$/),
        source: z.enum(["GitHub", "GitLab", "Bitbucket"]),
      }),
      stored: z.object({ name: z.string(), source: z.string() }) as z.ZodType<GitAccount>,
      key: ({ name, source }) => `${source}/${name}`.toLowerCase(),
    },
    'a list of { name, source }: a name without spaces, and "GitHub", "GitLab" or "Bitbucket"',
  ),
};

const flagMap = z.record(z.string().min(1), z.union([z.boolean(), z.number(), z.string()]));

export const flags: ValueType<Record<string, FlagValue>> = {
  input: flagMap,
  expected: "a map from each flag's name to a boolean, number or string",
  stored: flagMap,
  key: (values) => (Object.keys(values).length === 0 ? "" : canonicalJson(values)),
};
