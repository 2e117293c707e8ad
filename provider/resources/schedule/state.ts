/** What a schedule's inputs and state hold. `up` decides from the live service, and uses state in its place only when there is no key. */

import * as z from "zod";
import type { RemoteSchedule } from "../../api/operations/schedules";
import { digest } from "../../common/digest";
import type { JsonObject } from "../../common/values";
import { isHidden, visible } from "../../host/hidden";
import { INPUT_FIELDS } from "../../model/form/fieldTable";
import type { RemoteForm } from "../../model/form/flags";
import {
  type Cron,
  hasStarts,
  type LastPin,
  type Timetable,
  timetableOf,
  withoutSkips,
} from "../../model/schedule";
import type { AccountIdentity } from "../account";
import { type CommonState, type RecordedInputs, readInputs, readRules, readState } from "../recorded";
import { declaredForm, linkSchema } from "../template/link";
import { unpackRemoteForm } from "../template/packedForm";

/** A string is a value that cannot be seen. */
const toggle = z.union([z.boolean(), z.string()]).optional();
const revision = z.union([z.number(), z.string()]).optional();
const mark = z.literal(true).optional();

const inputSchema = linkSchema.extend({
  scheduleName: z.string(),
  startOn: z.unknown().optional(),
  window: z.unknown().optional(),
  cron: z.unknown().optional(),
  pauseHourly: toggle,
  enabled: toggle,
  adopt: toggle,
  /** The guardrails have a `hold`. A review must know that much even if they are secret. */
  onHold: mark,
  /** How often the template's code has changed. If the template is secret, a review can still see that it changed. */
  __templateRevision: revision,
  /** Its template declares passwords, so its run leaves them to the template. */
  __sprays: toggle,
  /** Absent only in inputs that an earlier release recorded. */
  organization: z.string().optional(),
});

const line = z.string().optional();
const cron = z.object({ run: line, pause: line, resume: line, cancel: line });

/**
 * - `code`: it has `enabled: false`.
 * - `freeze`: no lines could be written that skip a freeze.
 * - `template`: its template was changed in the portal into something that cannot be pinned, such as an empty scope.
 * - `finished`: its `startOn` is a date that has passed.
 */
const suspensionReason = z.enum(["code", "hold", "freeze", "breach", "template", "finished"]);

const stateSchema = z.object({
  scheduleName: z.string(),
  /** Its name and its account. */
  scheduleId: z.string(),
  /** These five are as the service last showed them. An absent output is unknown in a preview, so null is used. */
  cron,
  /** It would launch: it has a run, and is neither stopped nor frozen. */
  enabled: z.boolean(),
  stopped: mark,
  lastTriggeredAt: z.string().nullish(),
  lastError: z.string().nullish(),
  /** Why the last `up` wanted it suspended, for `drift`. */
  suspendedFor: suspensionReason.optional(),
  suspendedUntil: z.string().nullish(),
  /** For showing its hours. */
  timeZone: z.string(),
  /** The JSON of the freezes that govern it, for `drift`. Under this key it stays a secret if the input is one. */
  __guardrails: z.string().optional(),
  /** While it is stopped or suspended: a digest of the inputs that wait, so that a change to them is reviewed. */
  __waiting: z.string().optional(),
  /** The service confirms no cron line. A preview without a key needs that to work out the same lines. */
  __lacksLists: mark,
  /** The service refused or misread a list of months or dates, so the lines that skip freezes get none. */
  __refusesLists: mark,
  organization: z.string().optional(),
  /** Another stack has taken it over. That is remembered while it has no run to say so. */
  __lost: mark,
  /** Until its first run is written: the name of the schedule that it replaced. */
  __replaces: z.string().optional(),

  /** The rest describes the last pin that was judged and written, and changes only with that. */
  template: z.string().optional(),
  __templateRevision: revision,
  __templateForm: z.string().optional(),
  /** Packed, with its flags' risks. */
  __pin: z.string().optional(),
  /** `__templateForm` and `__pin` hold a secret. */
  sealed: z.boolean().optional(),
  /** As the code declared them. The lines that were sent differ if they skip a freeze. */
  __writtenCron: cron.optional(),
  /** If it launches only once: when. */
  __onceAt: z.number().optional(),
  /** The owner in its run's tag. It outlives a change of the stack's name. */
  __owner: z.string().optional(),
  __sprays: mark,
  /** Its hours, and not its template, make it launch paused. */
  __startsPaused: mark,
});

export type SuspensionReason = z.infer<typeof suspensionReason>;
export type ScheduleInputs = z.infer<typeof inputSchema> & RecordedInputs;
export type ScheduleState = z.infer<typeof stateSchema> & CommonState;

export type HeldSchedule = Pick<RemoteSchedule, "enabled" | "cron" | "params" | "isEmpty" | "misread">;

export function readScheduleInputs(properties: JsonObject): ScheduleInputs {
  return readInputs(inputSchema, properties);
}

/** An earlier release disabled what is now suspended, and noted why in `disabledBy`. Such a schedule is stopped. */
export function readScheduleState(properties: JsonObject): ScheduleState {
  // Lines that skip secret freezes are hidden from review and drift, which then go by the declared ones.
  const shown = isHidden(properties.cron) ? { cron: properties.__writtenCron ?? {} } : {};
  const state = readState(stateSchema, { ...properties, ...shown });
  if (!properties.disabledBy) return state;
  const suspendedFor = suspensionReason.safeParse(properties.disabledBy).data;
  return { ...state, suspendedFor, stopped: state.enabled ? undefined : true };
}

export function scheduleSecretKeys(properties: JsonObject): string[] {
  if (properties.templateSealed === true) return ["__templateForm"];
  return [
    // The service's error may quote the form.
    ...(properties.sealed === true ? ["__templateForm", "__pin", "lastError"] : []),
    ...(readRules(properties)?.isSecret
      ? ["suspendedUntil", ...(showsSkips(properties) ? ["cron"] : [])]
      : []),
  ];
}

/** Whether these are outputs whose lines may give away a freeze's dates. The input `cron` never does. */
function showsSkips({ scheduleId, cron: lines }: JsonObject): boolean {
  return scheduleId !== undefined && hasStarts(cron.safeParse(lines).data ?? {});
}

/** The last pin that was judged, unless there is none or it cannot be seen. */
export function lastPinOf(state: ScheduleState | undefined): (LastPin & RemoteForm) | undefined {
  const pin = unpackRemoteForm(visible(state?.__pin));
  const code = declaredForm(state?.__templateForm);
  return pin && code && { ...pin, code };
}

/** The timetable that the code declared when the schedule was last written. */
export function writtenTimetable(state: ScheduleState | undefined): Timetable | undefined {
  const timetable =
    state?.__writtenCron && timetableOf(state.__writtenCron, lastPinOf(state)?.form, state.__onceAt);
  return timetable && { ...timetable, startPaused: state.__startsPaused ?? timetable.startPaused };
}

/** The lines that the service holds, with those that only skip freezes put back as the code last declared them. */
export function asLastDeclared(held: Cron, state: ScheduleState | undefined, now: number): Cron {
  return state?.__guardrails && state.__writtenCron ? withoutSkips(held, state.__writtenCron, now) : held;
}

/** The members of state that say what the service holds. */
export function shownBy(
  remote: Pick<RemoteSchedule, "enabled" | "cron"> | undefined,
  isFrozen = false,
): Pick<ScheduleState, "cron" | "enabled" | "stopped"> {
  const { enabled = true, cron: lines = {} } = remote ?? {};
  return {
    cron: lines,
    enabled: enabled && lines.run !== undefined && !isFrozen,
    stopped: enabled ? undefined : true,
  };
}

export function waitingDigest(inputs: ScheduleInputs): string {
  const { template, __templateRevision, startOn, window, cron, pauseHourly, enabled, onHold } = inputs;
  return digest([template, __templateRevision, startOn, window, cron, pauseHourly, enabled, onHold], 12);
}

/** The fields of the pin that no message may quote. If a template has any secret field, all count as secret. */
export function secretFieldsOf({ templateSealed }: ScheduleInputs, prior?: ScheduleState): readonly string[] {
  return templateSealed === true || prior?.sealed ? INPUT_FIELDS : [];
}

/** Two accounts may each have a schedule of one name. */
export function scheduleIdOf(
  name: string,
  { baseUrl, accountId, companyName }: AccountIdentity & { baseUrl: string },
): string {
  return `${name}#${digest([baseUrl, accountId ?? companyName, name], 12)}`;
}
