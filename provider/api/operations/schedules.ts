/**
 * Reads and writes schedules. A run's `params` hold a whole form, so those of an account can be far larger than
 * all the rest. Each read therefore says how much it needs: a status, an outline, or the whole schedule.
 */
import * as z from "zod";
import type { JsonObject } from "../../common/values";
import { ACTIONS, type Action, type Cron, firesAsListed } from "../../model/schedule/cron";
import { cached, cachedFor, coalesced } from "../caching";
import { fieldsOf } from "../discovery/nested";
import { optional, type Service, timestamp } from "../service";
import { failedWith } from "../transport/serviceError";
import { type RunParams, readParams } from "../wire/params";

export interface ScheduleStatus {
  name: string;
  /** It may launch: it is in any state but disabled. */
  enabled: boolean;
  /** The service's name for its state, unless that is ENABLED. */
  otherState?: string;
}

export interface ScheduleOutline extends ScheduleStatus {
  cron: Cron;
  /** It has no action, not even of a kind that we do not know. */
  isEmpty: boolean;
  /** When its run action last fired. */
  lastTriggeredAt?: string;
}

export interface RemoteSchedule extends ScheduleOutline {
  /** Those of its run action, if it has one. */
  params?: RunParams;
  /** Of each action whose last firing failed. A pause or a resume may fail for want of a pentest. */
  lastError?: string;
  /** Why its last run failed, if it did. */
  runError?: string;
  /** The actions that the service will fire at other times than their lines say. */
  misread: Action[];
  /** Both are absent where the service does not show them. */
  createdAt?: string;
  updatedAt?: string;
}

/** An action as the service holds it. */
export interface WrittenAction {
  line: string;
  params: RunParams;
  /** When the service will fire it next. Empty where it does not say. */
  nextFirings: number[];
}

const MAX_AGE_MS = 60_000;

/** A stack with more schedules than this reads them from one list, and no longer each by its name. */
const MAX_READ_BY_NAME = 5;

const STATUS = "name state";
const OUTLINE = `${STATUS} actions { action cron_expression last_triggered_at }`;

const statusReply = z.object({ name: z.string(), state: z.string() });
const actionReply = z.object({
  action: z.string(),
  cron_expression: z.string(),
  params: z.unknown().optional(),
  last_triggered_at: timestamp,
  last_triggered_error: optional(z.string()),
  // Its shape is only guessed, so anything but a list of times says nothing.
  next_triggered_ats: z
    .array(timestamp.transform((text) => Date.parse(text ?? "")).pipe(z.number()))
    .catch([]),
});
const scheduleReply = statusReply.extend({
  actions: optional(z.array(actionReply)),
  created_at: timestamp.catch(undefined),
  last_updated_at: timestamp.catch(undefined),
});

type ScheduleReply = z.infer<typeof scheduleReply>;

function wireAction(action: Action): string {
  return `${action}-pentest`;
}

function toStatus({ name, state }: z.infer<typeof statusReply>): ScheduleStatus {
  const word = state.toUpperCase();
  return { name, enabled: word !== "DISABLED", otherState: word === "ENABLED" ? undefined : word };
}

function actionOf({ actions }: ScheduleReply, action: Action): z.infer<typeof actionReply> | undefined {
  return actions?.find((row) => row.action === wireAction(action));
}

function toOutline(reply: ScheduleReply): ScheduleOutline {
  const lines = ACTIONS.map((action) => [action, actionOf(reply, action)?.cron_expression]);
  return {
    ...toStatus(reply),
    cron: Object.fromEntries(lines.filter(([, line]) => line !== undefined)),
    isEmpty: !reply.actions?.length,
    lastTriggeredAt: actionOf(reply, "run")?.last_triggered_at,
  };
}

/** The params are read on first use: a list holds many that nobody looks at, and their scopes may be huge. */
function toSchedule({ dialect }: Service, reply: ScheduleReply): RemoteSchedule {
  const errors = (reply.actions ?? []).flatMap((row) =>
    row.last_triggered_error ? `${row.action}: ${row.last_triggered_error}` : [],
  );
  const run = actionOf(reply, "run");
  let params: RunParams | undefined;
  return {
    ...toOutline(reply),
    lastError: errors.join("; ") || undefined,
    runError: run?.last_triggered_error || undefined,
    misread: ACTIONS.filter((action) => {
      const row = actionOf(reply, action);
      return row !== undefined && !firesAsListed(row.cron_expression, row.next_triggered_ats);
    }),
    createdAt: reply.created_at,
    updatedAt: reply.last_updated_at,
    get params(): RunParams | undefined {
      params ??= run && readParams(run.params, dialect);
      return params;
    },
  };
}

/** The selections that not every service has. */
const optionalFields = cached(async ({ client }) => {
  const [ofSchedule, ofAction] = await Promise.all([
    fieldsOf(client, "Schedule"),
    fieldsOf(client, "ScheduledAction"),
  ]);
  return {
    times: ["created_at", "last_updated_at"].filter((name) => ofSchedule.has(name)).join(" "),
    firings: ofAction.has("next_triggered_ats") ? "next_triggered_ats" : "",
  };
});

/** Whether the service says when it will fire a line, so that one which it reads otherwise can be caught. */
export async function confirmsLines(service: Service): Promise<boolean> {
  return (await optionalFields(service)).firings !== "";
}

async function wholeSelection(service: Service): Promise<string> {
  const { times, firings } = await optionalFields(service);
  return `${STATUS} ${times} actions { action cron_expression params last_triggered_at last_triggered_error ${firings} }`;
}

async function requestAll(service: Service, selection: string): Promise<ScheduleReply[]> {
  const { schedules } = await service.client.request({
    what: "schedules",
    query: `query { schedules { ${selection} } }`,
    reply: z.object({ schedules: z.array(scheduleReply) }),
  });
  return schedules;
}

async function requestOne(service: Service, name: string, selection: string): Promise<ScheduleReply | null> {
  const { schedule } = await service.client.request({
    what: "schedule",
    query: `query ($name: String!) { schedule(name: $name) { ${selection} } }`,
    variables: { name },
    reply: z.object({ schedule: scheduleReply.nullable() }),
  });
  return schedule;
}

/** This asks for no action, so a malformed or huge one cannot stop schedules from being listed and disabled. */
export const listScheduleStatuses = coalesced(async (service) =>
  (await requestAll(service, STATUS)).map(toStatus),
);

/** Up to this many schedules, their list is small enough to read for each caller. */
const SMALL_ACCOUNT = 100;

/** In a larger account, how long callers wait for each other, for each schedule in the list. */
const BATCH_MS_PER_SCHEDULE = 0.5;

const batches = cached(
  async (): Promise<{ size: number; waiting?: Promise<ScheduleStatus[]> }> => ({ size: 0 }),
);

/**
 * As fresh as `listScheduleStatuses`, for a question that each of many schedules asks. In a large account the callers
 * wait a moment and share one request, or else the bytes read would grow with the square of the number of schedules.
 */
export async function listScheduleStatusesInBatch(service: Service): Promise<ScheduleStatus[]> {
  const batch = await batches(service);
  if (batch.size > SMALL_ACCOUNT) {
    batch.waiting ??= service.runtime.sleep(batch.size * BATCH_MS_PER_SCHEDULE).then(() => {
      batch.waiting = undefined;
      return listScheduleStatuses(service);
    });
  }
  const statuses = await (batch.waiting ?? listScheduleStatuses(service));
  batch.size = statuses.length;
  return statuses;
}

/** It may be a minute old. */
export const cachedScheduleStatuses = cachedFor(MAX_AGE_MS, listScheduleStatuses);

const listOutlineReplies = coalesced((service) => requestAll(service, OUTLINE));
const listWholeReplies = coalesced(async (service) => requestAll(service, await wholeSelection(service)));

export async function listScheduleOutlines(service: Service): Promise<ScheduleOutline[]> {
  return (await listOutlineReplies(service)).map(toOutline);
}

/** Where they are too large for one reply, each is read by its name. */
export async function listSchedules(service: Service): Promise<RemoteSchedule[]> {
  try {
    return (await listWholeReplies(service)).map((reply) => toSchedule(service, reply));
  } catch (error) {
    if (!failedWith(error, "malformed") || !service.dialect.has("Query", "schedule")) throw error;
    const statuses = await listScheduleStatuses(service);
    const schedules = await Promise.all(statuses.map(({ name }) => findSchedule(service, name)));
    return schedules.filter((schedule) => schedule !== undefined);
  }
}

/** What this process has learnt about asking a service for a schedule by its name. */
const byName = cached(async ({ dialect }) => ({
  works: dialect.has("Query", "schedule"),
  /** The names that it has written to, which a list from before that lacks. */
  written: new Set<string>(),
}));

/** How the service answers for a name that it lacks is not known, so only a list proves that there is none. */
async function findReply(
  service: Service,
  name: string,
  selection: string,
  list: (service: Service) => Promise<ScheduleReply[]>,
): Promise<ScheduleReply | undefined> {
  const asking = await byName(service);
  const isNamed = (schedule: { name: string }): boolean => schedule.name === name;
  if (asking.works) {
    try {
      const reply = await requestOne(service, name, selection).catch((error: unknown) => {
        if (failedWith(error, "rejected")) return null;
        throw error;
      });
      if (reply && isNamed(reply)) return reply;
      const mayExist = asking.written.has(name) || (await cachedScheduleStatuses(service)).some(isNamed);
      if (!mayExist) return undefined;
    } catch (error) {
      if (!failedWith(error, "transient", "malformed")) throw error;
      asking.works = false;
    }
    if (!(await listScheduleStatuses(service)).some(isNamed)) return undefined;
  }
  return (await list(service)).find(isNamed);
}

export async function findScheduleOutline(
  service: Service,
  name: string,
): Promise<ScheduleOutline | undefined> {
  const reply = await findReply(service, name, OUTLINE, listOutlineReplies);
  return reply && toOutline(reply);
}

export async function findSchedule(service: Service, name: string): Promise<RemoteSchedule | undefined> {
  const reply = await findReply(service, name, await wholeSelection(service), listWholeReplies);
  return reply && toSchedule(service, reply);
}

/** If the service cannot read a schedule by name, and the list of pins is too large, this gives it without its pin. */
export async function readSchedule(
  service: Service,
  name: string,
  find: typeof findSchedule,
): Promise<RemoteSchedule | undefined> {
  return find(service, name).catch(async (error: unknown) => {
    if (!failedWith(error, "malformed")) throw error;
    const outline = await findScheduleOutline(service, name);
    return outline && { ...outline, misread: [] };
  });
}

const askedNames = cached(async () => new Set<string>());

/** Gives `undefined` if the list cannot be read, as when the account's pins are too large for one reply. */
const cachedList = cachedFor(MAX_AGE_MS, async (service) => {
  const replies = await listWholeReplies(service).catch(() => undefined);
  return replies && new Map(replies.map((reply) => [reply.name, toSchedule(service, reply)]));
});

/** For a refresh, a preview or a review, and to see that a schedule needs no write. It may be a minute old. */
export async function findCachedSchedule(
  service: Service,
  name: string,
): Promise<RemoteSchedule | undefined> {
  const isFleet = (await askedNames(service)).add(name).size > MAX_READ_BY_NAME;
  const listed = isFleet ? (await cachedList(service))?.get(name) : undefined;
  return listed ?? findSchedule(service, name);
}

/** Sets one action. That may enable the schedule, so it is sent once: the caller checks its state before each attempt. */
export async function writeAction(
  service: Service,
  name: string,
  { action, line, params }: { action: Action; line: string; params?: JsonObject },
  secrets: readonly string[] = [],
): Promise<WrittenAction> {
  const { firings } = await optionalFields(service);
  (await byName(service)).written.add(name);
  const written = actionReply.pick({ cron_expression: true, params: true, next_triggered_ats: true });
  const data = await service.client.request({
    what: "create_scheduled_action",
    query: `mutation ($input: CreateScheduledActionInput!) { create_scheduled_action(input: $input) { scheduled_action { cron_expression params ${firings} } } }`,
    variables: {
      input: { schedule_name: name, action: wireAction(action), cron_expression: line, params: params ?? {} },
    },
    reply: z.object({ create_scheduled_action: z.object({ scheduled_action: written }) }),
    secrets,
    creates: true,
  });
  const stored = data.create_scheduled_action.scheduled_action;
  return {
    line: stored.cron_expression,
    params: readParams(stored.params, service.dialect),
    nextFirings: stored.next_triggered_ats,
  };
}

/** Sent once, as `writeAction` is. */
export async function deleteAction(service: Service, name: string, action: Action): Promise<void> {
  await service.client.request({
    what: "delete_scheduled_action",
    query:
      "mutation ($input: DeleteScheduledActionInput!) { delete_scheduled_action(input: $input) { message } }",
    variables: { input: { schedule_name: name, action: wireAction(action) } },
    reply: z.object({ delete_scheduled_action: z.object({ message: optional(z.string()) }) }),
    creates: true,
  });
}

/** Gives the state in the reply. Disabling is safe to repeat. Enabling is sent once, as a second could undo a stop. */
export async function switchSchedule(
  service: Service,
  change: "enable" | "disable",
  name: string,
): Promise<ScheduleStatus | undefined> {
  const what = `${change}_schedule`;
  const data = await service.client.request({
    what,
    query: `mutation ($schedule_name: String!) { ${what}(schedule_name: $schedule_name) { schedule { name state } } }`,
    variables: { schedule_name: name },
    reply: z.record(z.string(), z.object({ schedule: statusReply.transform(toStatus) })),
    creates: change === "enable",
  });
  return data[what]?.schedule;
}
