import * as z from "zod";
import { unknownKeys } from "../common/problem";
import { isObject, type JsonObject } from "../common/values";
import { type Parsed, parseValue } from "./form/parse";

/** How one member of a map is checked. */
export interface Member<T> {
  input: z.ZodType<T>;
  /** Completes "Give …" when `input` refuses. */
  expected: string;
  /** A better fix, for a string that was refused. */
  hint?(text: string): string;
}

type Members<T> = { [Key in keyof T]-?: Member<NonNullable<T[Key]>> };

/** A schema that refuses whatever `read` gives `undefined` for. */
export function readBy<From, To>(
  shape: z.ZodType<From>,
  read: (given: From) => To | undefined,
): z.ZodType<To> {
  return shape.transform((given, context): To => {
    const value = read(given);
    if (value !== undefined) return value;
    context.addIssue({ code: "custom" });
    return z.NEVER;
  });
}

/**
 * Reads a map, so that each member has a fix of its own. A member that is misspelt or left blank is a problem.
 * @param others optional members that a caller adds
 */
export function parseRecord<T, Others = unknown>(
  field: string,
  given: unknown,
  members: Members<T>,
  required: readonly (keyof T & string)[],
  others?: { [Key in keyof Others]: Member<Others[Key]> },
): Parsed<T & Partial<Others>> {
  const all: Record<string, Member<unknown>> = { ...members, ...others };
  const names = Object.keys(all);
  if (!isObject(given))
    return { problems: [{ field, cause: "is not a map", fix: `Write { ${names.join(", ")} }.` }] };
  const value: JsonObject = {};
  const problems = unknownKeys(Object.keys(given), names, `${field}.`);
  for (const [name, member] of Object.entries(all)) {
    const written = given[name];
    if (written === undefined && !required.some((key) => key === name)) continue;
    const parsed = parseValue(`${field}.${name}`, member, written);
    value[name] = parsed.value;
    for (const problem of parsed.problems)
      problems.push(
        member.hint && typeof written === "string" ? { ...problem, exactFix: member.hint(written) } : problem,
      );
  }
  return problems.length > 0 ? { problems } : { value: value as T & Partial<Others>, problems };
}

/** Reads each item of a list. */
export function parseList<T>(
  field: string,
  given: unknown,
  expected: string,
  parseItem: (field: string, item: unknown) => Parsed<T>,
): Parsed<T[]> {
  const list = parseValue(field, { input: z.array(z.unknown()), expected }, given);
  const items = (list.value ?? []).map((item, at) => parseItem(`${field}[${at}]`, item));
  const problems = [...list.problems, ...items.flatMap((item) => item.problems)];
  return problems.length > 0 ? { problems } : { value: items.flatMap(({ value }) => value ?? []), problems };
}
