/** What `stop` and `pause` do about schedules, which would otherwise launch or resume again. */
import {
  listScheduleOutlines,
  listScheduleStatuses,
  switchSchedule,
} from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import { describeError, PentestError } from "../../provider/common/error";
import { count, quote } from "../../provider/common/text";
import { hasJustFired } from "../../provider/pentests/scheduled";
import { type Io, printLines } from "../io";
import type { Selection } from "./reaching";

const MAX_ROUNDS = 5;

async function enabledNames(service: Service, selection: Selection): Promise<string[]> {
  const schedules = service.dialect.can("listSchedules") ? await listScheduleStatuses(service) : [];
  return schedules
    .filter(({ name, enabled }) => enabled && selection.hasSchedule(name))
    .map(({ name }) => name);
}

/** Lines that name the enabled schedules. It never fails, as the pentests matter more. */
export async function describeEnabled(
  service: Service,
  selection: Selection,
  willDisable = false,
): Promise<string[]> {
  try {
    const names = await enabledNames(service, selection);
    if (names.length === 0) return [];
    const effect = willDisable
      ? "--schedules disables them first."
      : "They will launch or resume again. --schedules disables them.";
    return [
      `warning: ${service.baseUrl} has ${count(names.length, "enabled schedule")}${selection.qualifier}. ${effect}`,
      ...names.map((name) => `  ${quote(name)}`),
    ];
  } catch (error) {
    return [
      `warning: The schedules at ${service.baseUrl} could not be read, and may launch again. ${describeError(error)}`,
    ];
  }
}

/** Whether every schedule of the selection is disabled. A failure is printed, and keeps no pentest from being halted. */
export async function disableSchedules(io: Io, service: Service, selection: Selection): Promise<boolean> {
  const attempt = (subject: string, work: () => Promise<boolean>): Promise<boolean> =>
    work().catch((error: unknown) => {
      printLines(
        io.stderr,
        `error: ${subject} at ${service.baseUrl} may still be enabled. ${describeError(error)}`,
      );
      return false;
    });
  const disableOne = (name: string): Promise<boolean> =>
    attempt(`The schedule ${quote(name)}`, async () => {
      await disable(service, name);
      printLines(io.stdout, `The schedule ${quote(name)} is disabled.`);
      return true;
    });
  // An `up` that is under way may create another meanwhile, so the list is read again until it shows none.
  return attempt("Schedules", async () => {
    const failed = new Set<string>();
    for (let round = 0; ; round++) {
      const names = (await enabledNames(service, selection)).filter((name) => !failed.has(name));
      if (names.length === 0) return failed.size === 0;
      if (round === MAX_ROUNDS)
        throw new PentestError(
          "Something keeps creating or enabling them. Cancel the pipeline's jobs, and run this again.",
        );
      await Promise.all(names.map(async (name) => (await disableOne(name)) || failed.add(name)));
    }
  });
}

/** Disables a schedule, and insists that the service says so. That switches off its pause too. */
export async function disable(service: Service, name: string): Promise<void> {
  if ((await switchSchedule(service, "disable", name))?.enabled === false) return;
  throw new PentestError(
    `The service was asked to disable the schedule ${quote(name)}, and says that it is not disabled. Disable it in the portal.`,
  );
}

/** The schedules whose run fired in the minute before the command began, or since. It never fails. */
export async function findJustFired(
  service: Service,
  selection: Selection,
  startedAt: number,
): Promise<string[]> {
  if (!service.dialect.can("listSchedules")) return [];
  const schedules = await listScheduleOutlines(service).catch((error: unknown) => {
    const cause = "A pentest that a schedule has only just launched may have been missed";
    service.runtime.warn(`${cause}: run this again in a minute. ${describeError(error)}`);
    return [];
  });
  const moments = [startedAt, service.runtime.now()];
  return schedules
    .filter(
      (schedule) => selection.hasSchedule(schedule.name) && moments.some((at) => hasJustFired(schedule, at)),
    )
    .map(({ name }) => name);
}
