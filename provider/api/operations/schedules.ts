/** How the service answers for a schedule that does not exist is not known, so every read is of the whole list. */
import { z } from "zod";
import type { JsonObject } from "../../common/values";
import { ACTIONS, type Action, type Cron } from "../../model/schedule/cron";
import { cachedFor, coalesced } from "../caching";
import { optional, type Service, timestamp } from "../service";
import { type RunParams, readParams } from "../wire/params";

export interface ScheduleStatus {
  name: string;
  /** `ENABLED`, `DISABLED`, or a state that we do not know. */
  state: string;
  /** Any state but `DISABLED` may launch. */
  enabled: boolean;
}

export interface Schedule extends ScheduleStatus {
  cron: Cron;
  /** It has no action, not even of a kind that we do not know. */
  isEmpty: boolean;
  /** Those of its run action, if it has one. */
  params?: RunParams;
  /** When its run action last fired. */
  lastTriggeredAt?: string;
  /** Of each action whose last firing failed. */
  lastError?: string;
}

const MAX_AGE_MS = 60_000;

const statusReply = z.object({ name: z.string(), state: z.string() });
const actionReply = z.object({
  action: z.string(),
  cron_expression: z.string(),
  params: z.unknown().optional(),
  last_triggered_at: timestamp,
  last_triggered_error: optional(z.string()),
});
const scheduleReply = statusReply.extend({ actions: optional(z.array(actionReply)) });

function wireAction(action: Action): string {
  return `${action}-pentest`;
}

function toStatus({ name, state }: z.infer<typeof statusReply>): ScheduleStatus {
  return { name, state: state.toUpperCase(), enabled: state.toUpperCase() !== "DISABLED" };
}

/** The params are read on first use: a list holds many that nobody looks at, and their scopes may be huge. */
function toSchedule({ dialect }: Service, reply: z.infer<typeof scheduleReply>): Schedule {
  const { actions = [] } = reply;
  const find = (action: Action): (typeof actions)[number] | undefined =>
    actions.find((row) => row.action === wireAction(action));
  const lines = ACTIONS.map((action) => [action, find(action)?.cron_expression]);
  const errors = actions.flatMap((row) =>
    row.last_triggered_error ? `${row.action}: ${row.last_triggered_error}` : [],
  );
  const run = find("run");
  let params: RunParams | undefined;
  return {
    ...toStatus(reply),
    cron: Object.fromEntries(lines.filter(([, line]) => line !== undefined)),
    isEmpty: actions.length === 0,
    lastTriggeredAt: run?.last_triggered_at,
    lastError: errors.join("; ") || undefined,
    get params(): RunParams | undefined {
      params ??= run && readParams(run.params, dialect);
      return params;
    },
  };
}

export const listSchedules = coalesced(async (service): Promise<Schedule[]> => {
  const { schedules } = await service.client.request({
    what: "schedules",
    query:
      "query { schedules { name state actions { action cron_expression params last_triggered_at last_triggered_error } } }",
    reply: z.object({ schedules: z.array(scheduleReply) }),
  });
  return schedules.map((row) => toSchedule(service, row));
});

/** For a refresh, a preview or a review. It may be a minute old. */
export const cachedSchedules = cachedFor(MAX_AGE_MS, listSchedules);

/** As `listSchedules`, without the actions: their size must not keep anything from being disabled. */
export const listScheduleStatuses = coalesced(async (service): Promise<ScheduleStatus[]> => {
  const { schedules } = await service.client.request({
    what: "schedules",
    query: "query { schedules { name state } }",
    reply: z.object({ schedules: z.array(statusReply) }),
  });
  return schedules.map(toStatus);
});

/**
 * Sets one action, and gives it as the service holds it. It may enable the schedule, so it is sent once: the
 * caller looks before each attempt.
 */
export async function writeAction(
  service: Service,
  name: string,
  { action, line, params }: { action: Action; line: string; params?: JsonObject },
  secrets: readonly string[],
): Promise<{ line: string; params: RunParams }> {
  const written = actionReply.pick({ cron_expression: true, params: true });
  const data = await service.client.request({
    what: "create_scheduled_action",
    query:
      "mutation ($input: CreateScheduledActionInput!) { create_scheduled_action(input: $input) { scheduled_action { cron_expression params } } }",
    variables: {
      input: { schedule_name: name, action: wireAction(action), cron_expression: line, params: params ?? {} },
    },
    reply: z.object({ create_scheduled_action: z.object({ scheduled_action: written }) }),
    secrets,
    creates: true,
  });
  const stored = data.create_scheduled_action.scheduled_action;
  return { line: stored.cron_expression, params: readParams(stored.params, service.dialect) };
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
  what: "enable_schedule" | "disable_schedule",
  name: string,
): Promise<ScheduleStatus | undefined> {
  const data = await service.client.request({
    what,
    query: `mutation ($schedule_name: String!) { ${what}(schedule_name: $schedule_name) { schedule { name state } } }`,
    variables: { schedule_name: name },
    reply: z.record(z.string(), z.object({ schedule: statusReply.transform(toStatus) })),
    creates: what === "enable_schedule",
  });
  return data[what]?.schedule;
}
