import { nextFirings, spell } from "../portal/cron";
import { type SandboxAction, SandboxSchedule } from "../portal/schedule";
import { timestamp, type World } from "./world";

export const SCHEDULE_TYPES = `
  enum ScheduleState { ENABLED DISABLED }
  type ScheduledAction {
    schedule_name: String, action: String, params: JSONObject, cron_expression: String,
    last_triggered_at: Datetime, last_triggered_error: String, next_triggered_ats: [Datetime]
  }
  type Schedule {
    name: String, state: ScheduleState, actions: [ScheduledAction], created_at: Datetime, last_updated_at: Datetime
  }
  input CreateScheduledActionInput {
    schedule_name: String!, action: String!, cron_expression: String!, params: JSONObject
  }
  input DeleteScheduledActionInput { schedule_name: String!, action: String! }
  type ScheduledActionOutput { scheduled_action: ScheduledAction }
  type ScheduleOutput { schedule: Schedule }
  type MessageOutput { message: String }
  extend type Query { schedules: [Schedule], schedule(name: String!): Schedule }
  extend type Mutation {
    create_scheduled_action(input: CreateScheduledActionInput!): ScheduledActionOutput
    delete_scheduled_action(input: DeleteScheduledActionInput!): MessageOutput
    enable_schedule(schedule_name: String!): ScheduleOutput
    disable_schedule(schedule_name: String!): ScheduleOutput
  }`;

interface ActionInput {
  schedule_name: string;
  action: string;
  cron_expression: string;
  params?: SandboxAction["params"] | null;
}

export function scheduleResolvers(
  { portal, quirks, now }: World,
  companyName: string,
): Record<string, unknown> {
  const ours = (): SandboxSchedule[] => portal.schedules.filter((other) => other.companyName === companyName);
  const named = (name: string): SandboxSchedule | undefined => ours().find((other) => other.name === name);
  const find = (name: string): SandboxSchedule => {
    const schedule = named(name);
    if (schedule !== undefined) return schedule;
    throw new Error(
      quirks.missingSchedule === "403" ? "[403] You are not authorized" : "[404] No such schedule",
    );
  };
  const actionView = (name: string, action: string, held: SandboxAction): object => ({
    schedule_name: name,
    action,
    params: held.params,
    cron_expression: spell(held.cron, quirks),
    next_triggered_ats: () => nextFirings(held.cron, now(), 3, quirks).map((at) => timestamp(at)),
    last_triggered_at: timestamp(held.lastTriggeredAt),
    last_triggered_error: held.lastError,
  });
  const view = ({ name, enabled, actions, createdAt, updatedAt }: SandboxSchedule): object => ({
    name,
    state: enabled ? "ENABLED" : "DISABLED",
    created_at: timestamp(createdAt),
    last_updated_at: timestamp(updatedAt),
    actions: () => Array.from(actions, ([action, held]) => actionView(name, action, held)),
  });
  const switchTo =
    (enabled: boolean) =>
    ({ schedule_name }: { schedule_name: string }): object => ({
      schedule: view(Object.assign(find(schedule_name), { enabled, updatedAt: now() })),
    });

  return {
    schedules: () => ours().map(view),
    schedule: ({ name }: { name: string }) =>
      quirks.missingSchedule === "null" && !named(name) ? null : view(find(name)),
    enable_schedule: switchTo(true),
    disable_schedule: switchTo(false),
    create_scheduled_action({ input }: { input: ActionInput }): object {
      const { schedule_name: name, action, cron_expression } = input;
      const kept = (_: string, value: unknown): unknown =>
        quirks.dropsNullParams ? (value ?? undefined) : value;
      const existing = named(name);
      const schedule = existing ?? new SandboxSchedule(name, companyName, now(), quirks);
      const held = schedule.setAction(
        action,
        cron_expression,
        JSON.parse(JSON.stringify(input.params ?? {}, kept)),
      );
      if (existing === undefined) portal.schedules.push(schedule);
      schedule.updatedAt = now();
      if (quirks.writesEnable) schedule.enabled = true;
      return { scheduled_action: actionView(name, action, held) };
    },
    delete_scheduled_action({ input }: { input: ActionInput }): object {
      const schedule = find(input.schedule_name);
      if (!schedule.actions.delete(input.action)) throw new Error("[404] No such scheduled action");
      schedule.updatedAt = now();
      if (quirks.writesEnable) schedule.enabled = true;
      if (quirks.dropsEmptySchedules && schedule.actions.size === 0)
        portal.deleteSchedule(schedule.name, companyName);
      return { message: "Deleted" };
    },
  };
}
