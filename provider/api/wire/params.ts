/** The `params` of a schedule's run action. */
import { z } from "zod";
import { isObject, type JsonObject, tryJson } from "../../common/values";
import { SENT_FIELDS } from "../../model/form/fields";
import type { Catalogue } from "../../model/form/flags";
import type { Form } from "../../model/form/types";
import type { Dialect } from "../discovery/dialect";
import { formReply, fromWire, toWire } from "./form";
import { wireName } from "./names";

/** What a run action launches. */
export interface RunParams {
  templateName?: string;
  /** Laid over the template, or over the account's default one. */
  form: Form;
  /** It is as we write it: it leaves no field to a template, and holds nothing that `form` does not show. */
  isWhole: boolean;
}

const PINNED = SENT_FIELDS.filter((name) => name !== "passwordsToSpray");
const PINNED_KEYS = PINNED.map((name) => wireName(name));

const paramsReply = z.looseObject({
  op_template_name: z.string().nullish(),
  schedule_op_form: z.record(z.string(), z.unknown()).nullish(),
});

/** Every field of the service's form but the passwords, which any reader of the account would see. */
function keysToPin({ members }: Dialect): string[] {
  return members.ScheduleOpFormInput.filter((key) => key !== wireName("passwordsToSpray"));
}

/** Each field that the form lacks is cleared, even one that we do not manage, so that no template can supply it. */
export function writeParams(
  { templateName, form }: Omit<RunParams, "isWhole">,
  dialect: Dialect,
  catalogue: Catalogue | undefined,
): JsonObject {
  const whole = Object.fromEntries(PINNED.map((name) => [name, form[name] ?? null]));
  const cleared = Object.fromEntries(keysToPin(dialect).map((key) => [key, null]));
  return {
    op_template_name: templateName,
    schedule_op_form: { ...cleared, ...toWire(whole, dialect, catalogue) },
  };
}

/** Anyone can write any JSON there, so what cannot be read counts as pinning nothing. */
export function readParams(given: unknown, dialect: Dialect): RunParams {
  const params = paramsReply.safeParse(typeof given === "string" ? tryJson(given) : given).data;
  const { op_template_name: name, schedule_op_form: wire, ...others } = params ?? {};
  const templateName = name ?? undefined;
  const reply = formReply.safeParse(wire).data;
  if (!isObject(wire) || reply === undefined) return { templateName, form: {}, isWhole: false };
  const { opType, ...form } = fromWire(reply);
  const unmanaged = Object.keys(wire).filter((key) => !PINNED_KEYS.includes(key));
  const isWhole =
    keysToPin(dialect).every((key) => key in wire) &&
    [...Object.values(others), ...unmanaged.map((key) => wire[key])].every((value) => value === null);
  return { templateName, form: opType ? { ...form, opType: dialect.toOurType(opType) } : form, isWhole };
}
