import { z } from "zod";
import { digest } from "../../common/digest";
import { canonicalJson, type JsonObject } from "../../common/values";
import { visible } from "../../host/hidden";
import { INPUT_FIELDS } from "../../model/form/fields";
import type { RemoteForm } from "../../model/form/flags";
import { type LastPin, parseTiming, type Timing } from "../../model/schedule";
import { type CommonState, type RecordedInputs, readInputs, readState } from "../recorded";
import { declaredForm, linkSchema } from "../template/link";
import { unpackRemoteForm } from "../template/packedForm";

/** A string is a value that cannot be seen. */
const toggle = z.union([z.boolean(), z.string()]).optional();
const revision = z.union([z.number(), z.string()]).optional();

const inputSchema = linkSchema.extend({
  scheduleName: z.string(),
  startOn: z.unknown().optional(),
  window: z.unknown().optional(),
  cron: z.unknown().optional(),
  enabled: toggle,
  adopt: toggle,
  /** The guardrails have a `hold`. A review must know that much even if they are secret. */
  onHold: z.literal(true).optional(),
  /** How often the template's code has changed. If that is secret, this tells a review as much, and no more. */
  __templateRevision: revision,
});

const line = z.string().optional();
const cron = z.object({ run: line, pause: line, resume: line, cancel: line });

/** Why a schedule is disabled. `outside` is by anyone or anything but this program and its guardrails. */
const OFF = ["code", "hold", "breach", "outside"] as const;

const stateSchema = z.object({
  scheduleName: z.string(),
  /** Its name and its account. */
  scheduleId: z.string(),
  /** These four are as the service last showed them. An absent output is unknown in a preview, so null is used. */
  cron,
  enabled: z.boolean(),
  lastTriggeredAt: z.string().nullish(),
  lastError: z.string().nullish(),
  disabledBy: z.enum(OFF).optional(),
  /** For showing its hours. */
  timeZone: z.string(),
  /** The JSON of the guardrails' freezes, for `drift`. Under this key it stays a secret if the input is one. */
  __guardrails: z.string().optional(),

  /** The rest describes the last pin that was judged and written, and changes only with that. */
  template: z.string().optional(),
  __templateRevision: revision,
  __templateForm: z.string().optional(),
  /** Packed, with its flags' risks. */
  __pin: z.string().optional(),
  __writtenCron: cron.optional(),
  /** A digest of the template's whole form, as its own state had it. */
  __templateSeen: z.string().optional(),
  /** Those three hold a secret. */
  sealed: z.boolean().optional(),
  /** Where the portal has taken the template further than the pin. */
  kept: z.array(z.string()).optional(),
  /** The service holds another pin, or the template has narrowed since. */
  stalePin: z.literal(true).optional(),
});

export type Off = (typeof OFF)[number];
export type ScheduleInputs = z.infer<typeof inputSchema> & RecordedInputs;
export type ScheduleState = z.infer<typeof stateSchema> & CommonState;

export function readScheduleInputs(properties: JsonObject): ScheduleInputs {
  return readInputs(inputSchema, properties);
}

export function readScheduleState(properties: JsonObject): ScheduleState {
  return readState(stateSchema, properties);
}

export function scheduleSecretKeys(properties: JsonObject): string[] {
  // The service's error may quote the form.
  const copies = properties.sealed === true ? ["__templateForm", "__pin", "__templateSeen", "lastError"] : [];
  return properties.templateSealed === true ? ["__templateForm"] : copies;
}

/** Absent while it cannot be seen. */
export function timingOf({ startOn, window, cron }: ScheduleInputs, now: number): Timing | undefined {
  return parseTiming({ startOn, window, cron }, now).value;
}

/** The last pin that was judged, unless there is none or it cannot be seen. */
export function lastPinOf(state: ScheduleState | undefined): (LastPin & RemoteForm) | undefined {
  const pin = unpackRemoteForm(visible(state?.__pin));
  const code = declaredForm(state?.__templateForm);
  return pin && code && { ...pin, code };
}

/** The fields of the pin that no message may quote. Nothing says which of a template's are secret. */
export function secretFieldsOf({ templateSealed }: ScheduleInputs, prior?: ScheduleState): readonly string[] {
  return templateSealed === true || prior?.sealed ? INPUT_FIELDS : [];
}

export function freezesOf({ rules }: ScheduleInputs): string | undefined {
  return rules?.freezes?.length ? canonicalJson({ freezes: rules.freezes }) : undefined;
}

export function digestOf(value: unknown): string {
  return digest(value, 12);
}

/** Two accounts may each have a schedule of one name. */
export function scheduleIdOf(name: string, account: { baseUrl: string; companyName?: string }): string {
  return `${name}#${digestOf([account.baseUrl, account.companyName, name])}`;
}
