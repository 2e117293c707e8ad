/** Reads an account's pentests back to where older ones could change nothing in the report. */
import { createdBetween, listPentests } from "../../provider/api/operations/pentests";
import type { Schedule } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { groupBy } from "../../provider/common/group";
import { WEEK } from "../../provider/model/calendar";
import type { ScheduleLinks } from "../../provider/pentests/scheduled";
import type { ScheduleRecord } from "./model/health";
import { gradeRuns, reachesFarEnough, timeOf } from "./model/runs";

/** How far before the horizon each read goes. The first is enough for weekly runs, the second for monthly ones. */
const MARGINS = [8 * WEEK, 60 * WEEK, Number.POSITIVE_INFINITY];

export interface HistoryTerms {
  /** The start of the period, or earlier if a deadline needs that. */
  horizon: number;
  at: number;
  isPast: boolean;
  /** Scopes can be far larger than all the rest. */
  withScopes: boolean;
}

export async function readHistory(
  service: Service,
  schedules: readonly Schedule[],
  links: ScheduleLinks,
  { horizon, at, isPast, withScopes }: HistoryTerms,
): Promise<{ pentests: Pentest[]; records: ScheduleRecord[] }> {
  const pentests = new Map<string, Pentest>();
  let records: ScheduleRecord[] = [];
  let end = isPast ? at + 1000 : undefined;
  for (const margin of MARGINS) {
    const start = horizon - margin;
    const isFirst = margin === MARGINS[0];
    const query = { filters: createdBetween(start > 0 ? start : undefined, end) };
    for (const pentest of await listPentests(service, query, { withScopes: withScopes && isFirst }))
      if (!pentests.has(pentest.opId)) pentests.set(pentest.opId, pentest);
    const launched = groupBy(pentests.values(), (pentest) => links.scheduleOf(pentest));
    records = schedules.map((schedule) => ({
      schedule,
      isLinked: links.isLinked(schedule.name),
      runs: gradeRuns(launched.get(schedule.name) ?? [], at),
    }));
    const isEnough = ({ schedule, isLinked, runs }: ScheduleRecord): boolean =>
      !isLinked ||
      schedule.isEmpty ||
      (timeOf(schedule.createdAt) ?? Number.NEGATIVE_INFINITY) >= start ||
      reachesFarEnough(runs, horizon);
    if (start <= 0 || records.every(isEnough)) break;
    end = start;
  }
  return { pentests: [...pentests.values()], records };
}
