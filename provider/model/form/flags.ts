import * as z from "zod";
import type { Problem } from "../../common/problem";
import { suggest } from "../../common/text";
import { defined, own } from "../../common/values";
import { flagPath } from "./partial";
import type { FlagValue, Form, Risk } from "./types";

export const RISKS: readonly Risk[] = ["none", "low", "moderate", "high"];

export type FlagType = "boolean" | "int" | "float" | "string";

/** What the service says of a flag, apart from its value. */
export interface FlagFacts {
  type?: FlagType;
  risk?: Risk;
}

/** The flags that a service is known to have, by name. */
export type Catalogue = Readonly<Record<string, FlagFacts>>;

/** A form as the service holds it, with what the service said of its flags. */
export interface RemoteForm {
  form: Form;
  catalogue: Catalogue;
}

/** The union, or `undefined` if it is empty. Where they disagree on a risk, the higher counts. */
export function mergeCatalogues(catalogues: readonly (Catalogue | undefined)[]): Catalogue | undefined {
  const merged = new Map<string, FlagFacts>();
  for (const catalogue of new Set(catalogues)) {
    for (const [name, facts] of Object.entries(catalogue ?? {})) {
      const known = merged.get(name);
      const risk = RISKS.findLast((level) => level === known?.risk || level === facts.risk);
      merged.set(name, defined({ type: known?.type ?? facts.type, risk }));
    }
  }
  return merged.size === 0 ? undefined : Object.fromEntries(merged);
}

/** An unknown risk counts as high. */
export function exceeds(risk: Risk | undefined, limit: Risk): boolean {
  return RISKS.indexOf(risk ?? "high") > RISKS.indexOf(limit);
}

/** The switches above a risk. A flag of unknown type may be one. */
export function switchesAbove(limit: Risk, catalogue: Catalogue | undefined): string[] {
  return Object.entries(catalogue ?? {})
    .filter(([, { type = "boolean", risk }]) => type === "boolean" && exceeds(risk, limit))
    .map(([name]) => name);
}

const TYPES: Record<FlagType, { accepts(value: FlagValue): boolean; expected: string }> = {
  boolean: { accepts: (value) => typeof value === "boolean", expected: "true or false, without quotes" },
  int: { accepts: (value) => z.int32().safeParse(value).success, expected: "a whole number" },
  float: { accepts: (value) => typeof value === "number", expected: "a number" },
  string: { accepts: (value) => typeof value === "string", expected: "a string" },
};

/** Unknown names and wrong types. A value of `undefined` is not known yet, so only its name is checked. */
export function flagProblems(flags: Record<string, FlagValue | undefined>, catalogue: Catalogue): Problem[] {
  return Object.entries(flags).flatMap(([name, value]): Problem[] => {
    const field = flagPath(name);
    const facts = own(catalogue, name);
    if (facts === undefined) {
      const hint = suggest(name, Object.keys(catalogue), "`pulumi-pentest flags` lists them.");
      const fix = `${hint} If the name is right, set pentest:skipFlagValidation.`;
      return [{ field, cause: "is not a flag that the service lists", fix }];
    }
    if (value === undefined || facts.type === undefined || TYPES[facts.type].accepts(value)) return [];
    return [{ field, cause: "has the wrong type for this flag", fix: `Give ${TYPES[facts.type].expected}.` }];
  });
}
