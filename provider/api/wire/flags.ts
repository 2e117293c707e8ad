import * as z from "zod";
import { type JsonObject, own } from "../../common/values";
import { type Catalogue, type FlagFacts, RISKS } from "../../model/form/flags";
import type { FlagValue, Risk } from "../../model/form/types";

export const flagReply = z.object({
  name: z.string(),
  value: z.boolean().nullish(),
  config_value: z
    .object({
      bool_value: z.boolean().nullish(),
      int_value: z.number().nullish(),
      float_value: z.number().nullish(),
      string_value: z.string().nullish(),
    })
    .nullish(),
  risk: z.string().nullish(),
});

/** A list of all templates passes every flag of each through here, so it is kept lean. */
export function readFlag(flag: z.infer<typeof flagReply>): { value?: FlagValue; facts: FlagFacts } {
  const {
    int_value: int,
    float_value: float,
    string_value: string,
    bool_value: bool,
  } = flag.config_value ?? {};
  const value = int ?? float ?? string ?? flag.value ?? bool ?? undefined;
  const facts: FlagFacts = {};
  if (typeof value === "number") facts.type = value === int ? "int" : "float";
  else if (value !== undefined) facts.type = typeof value === "string" ? "string" : "boolean";
  const risk = flag.risk?.toLowerCase() as Risk;
  if (RISKS.includes(risk)) facts.risk = risk;
  return { value, facts };
}

export function writeFlag(name: string, value: FlagValue, catalogue: Catalogue | undefined): JsonObject {
  if (typeof value === "boolean") return { name, value };
  if (typeof value === "string") return { name, config_value: { string_value: value } };
  const isFloat = !Number.isInteger(value) || own(catalogue, name)?.type === "float";
  return { name, config_value: isFloat ? { float_value: value } : { int_value: value } };
}
