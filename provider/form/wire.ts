import { z } from "zod";
import { FIELDS, HELD_FIELDS, pickForm, SENT_FIELDS } from "./fields";
import { type Catalogue, type FlagFacts, flagReply, readFlag, writeFlag } from "./flags";
import { DEFAULT_OP_TYPE } from "./opTypes";
import type { Patch } from "./patch";
import type { FlagValue, Form } from "./types";
import type { Bag } from "./values";

/** A form as the service holds it, with what the service said of its flags. */
export interface HeldForm {
  form: Form;
  catalogue: Catalogue;
}

/**
 * A form or patch as a `ScheduleOpFormInput`.
 * @param agentType what this service calls `Agent`
 */
export function toWire(patch: Patch, agentType: string, catalogue: Catalogue | undefined): Bag {
  const wire: Bag = {};
  for (const name of SENT_FIELDS) {
    const { kind, wire: key } = FIELDS[name];
    const value = patch[name];
    if (value === null) wire[key] = kind.cleared;
    else if (value !== undefined) wire[key] = kind.toWire ? kind.toWire(value) : value;
  }
  if (wire[FIELDS.opType.wire] === DEFAULT_OP_TYPE) wire[FIELDS.opType.wire] = agentType;
  if (patch.featureFlags) {
    const flags = Object.entries(patch.featureFlags);
    wire[FIELDS.featureFlags.wire] = flags.map(([name, value]) => writeFlag(name, value, catalogue));
  }
  return wire;
}

/** The selection of a `ScheduleOpForm`, limited to the fields that `has` accepts. */
export function formSelection(has: (wire: string) => boolean, flagSelection: string): string {
  return HELD_FIELDS.filter((name) => has(FIELDS[name].wire))
    .map((name) => {
      const selection = name === "featureFlags" ? flagSelection : FIELDS[name].kind.selection;
      return selection ? `${FIELDS[name].wire} ${selection}` : FIELDS[name].wire;
    })
    .join(" ");
}

const PLAIN_FIELDS = HELD_FIELDS.filter((name) => name !== "featureFlags");

/** A `ScheduleOpForm` in a reply. Its op type still has the service's name. */
export const formReply: z.ZodType<HeldForm> = z
  .object({
    ...Object.fromEntries(PLAIN_FIELDS.map((name) => [FIELDS[name].wire, FIELDS[name].kind.reply.nullish()])),
    feature_flags: z.array(flagReply.nullable()).nullish(),
  })
  .transform((reply) => {
    const values = PLAIN_FIELDS.map((name): [string, unknown] => [
      name,
      (reply as Bag)[FIELDS[name].wire],
    ]).filter(([, value]) => value !== "" && !(Array.isArray(value) && value.length === 0));
    const flags: [string, FlagValue][] = [];
    const catalogue: [string, FlagFacts][] = [];
    for (const flag of reply.feature_flags ?? []) {
      if (flag === null) continue;
      const { value, facts } = readFlag(flag);
      catalogue.push([flag.name, facts]);
      if (value !== undefined) flags.push([flag.name, value]);
    }
    return {
      form: pickForm({ ...Object.fromEntries(values), featureFlags: Object.fromEntries(flags) }, HELD_FIELDS),
      catalogue: Object.fromEntries(catalogue),
    };
  });
