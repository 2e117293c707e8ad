/** The `params` of a schedule's run action. */
import * as z from "zod";
import { type JsonObject, tryJson } from "../../common/values";
import { SENT_FIELDS } from "../../model/form/fieldTable";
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
  /** It clears `passwords_to_spray`, so that none of its template's are sprayed. */
  clearsPasswords?: boolean;
  /** The keys, as the service spells them, that hold something which `form` does not show. */
  unread?: string[];
}

/** The form that a run is to launch, and the template to name beside it. */
export type PinnedParams = Pick<RunParams, "templateName" | "form" | "clearsPasswords">;

const PINNED = SENT_FIELDS.filter((name) => name !== "passwordsToSpray");
const PINNED_KEYS = PINNED.map((name) => wireName(name));

const PASSWORDS_KEY = wireName("passwordsToSpray");

const paramsReply = z.looseObject({
  op_template_name: z.string().nullish(),
  schedule_op_form: z.record(z.string(), z.unknown()).nullish(),
});

/** Every field of the service's form but the passwords, which any reader of the account would see. */
function keysToPin({ members }: Dialect): string[] {
  return members.ScheduleOpFormInput.filter((key) => key !== PASSWORDS_KEY);
}

/** Each field that the form lacks is cleared, even one that we do not manage, so that no template can supply it. */
export function writeParams(
  { templateName, form, clearsPasswords }: PinnedParams,
  dialect: Dialect,
  catalogue: Catalogue | undefined,
): JsonObject {
  const whole = Object.fromEntries(PINNED.map((name) => [name, form[name] ?? null]));
  const cleared = Object.fromEntries(keysToPin(dialect).map((key) => [key, null]));
  return {
    op_template_name: templateName,
    schedule_op_form: {
      ...cleared,
      ...toWire({ ...whole, passwordsToSpray: clearsPasswords ? null : undefined }, dialect, catalogue),
    },
  };
}

/** Anyone can write any JSON there, so what cannot be read counts as pinning nothing. */
export function readParams(given: unknown, dialect: Dialect): RunParams {
  const params = paramsReply.safeParse(typeof given === "string" ? tryJson(given) : (given ?? {})).data;
  if (params === undefined) return { form: {}, isWhole: false, unread: ["params"] };
  const { op_template_name: name, schedule_op_form: sent, ...others } = params;
  const [templateName, wire] = [name ?? undefined, sent ?? {}];
  const reply = formReply.safeParse(wire).data;
  if (reply === undefined) return { templateName, form: {}, isWhole: false, unread: ["schedule_op_form"] };
  const passwords = wire[PASSWORDS_KEY];
  const clearsPasswords = passwords === null || (Array.isArray(passwords) && passwords.length === 0);
  const unmanaged = Object.entries(wire).filter(
    ([key]) => !PINNED_KEYS.includes(key) && !(key === PASSWORDS_KEY && clearsPasswords),
  );
  const unread = [...Object.entries(others), ...unmanaged].flatMap(([key, value]) =>
    value === null ? [] : key,
  );
  const { opType, ...form } = fromWire(reply);
  // Older clients give the pentest's name and its Runner beside the form.
  const { op_name: opName, agent_name: runnerName } = others;
  return {
    templateName,
    form: {
      ...(typeof opName === "string" && { opName }),
      ...form,
      ...(typeof runnerName === "string" && { runnerName }),
      ...(opType && { opType: dialect.toOurType(opType) }),
    },
    isWhole: unread.length === 0 && keysToPin(dialect).every((key) => key in wire),
    clearsPasswords: clearsPasswords || !dialect.has("ScheduleOpFormInput", PASSWORDS_KEY),
    unread,
  };
}
