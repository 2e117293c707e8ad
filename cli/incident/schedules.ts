/** What `--all` does about schedules, which would otherwise launch or resume again. */
import { listScheduleStatuses } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import { describeError } from "../../provider/common/error";
import { count, quote } from "../../provider/common/text";
import { disable } from "../../provider/pentests/scheduled";
import { type Io, printLines } from "../io";

async function enabledNames(service: Service): Promise<string[]> {
  const schedules = service.dialect.has("Query", "schedules") ? await listScheduleStatuses(service) : [];
  return schedules.filter(({ enabled }) => enabled).map(({ name }) => name);
}

/** Lines that name the enabled schedules. It never fails, as the pentests matter more. */
export async function describeEnabled(service: Service, willDisable = false): Promise<string[]> {
  try {
    const names = await enabledNames(service);
    if (names.length === 0) return [];
    const outlook = willDisable
      ? "--schedules disables them first."
      : "They will launch or resume again. --schedules disables them.";
    return [
      `warning: ${service.baseUrl} has ${count(names.length, "enabled schedule")}. ${outlook}`,
      ...names.map((name) => `  ${quote(name)}`),
    ];
  } catch (error) {
    return [
      `warning: The schedules at ${service.baseUrl} could not be read, and may launch again. ${describeError(error)}`,
    ];
  }
}

/** Whether every schedule of the account is disabled. A failure is printed, and keeps no pentest from being halted. */
export async function disableAll(io: Io, service: Service): Promise<boolean> {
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
  return attempt("Schedules", async () =>
    (await Promise.all((await enabledNames(service)).map(disableOne))).every(Boolean),
  );
}
