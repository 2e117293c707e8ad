/**
 * `enable` ends a stop. It takes a schedule's run and resume away before it enables it, so that nothing attacks until
 * an `up` has written them again from today's code, under today's guardrails.
 */

import { describeAccount, inEachRegion, type Region } from "../../programme/accounts";
import {
  deleteAction,
  findSchedule,
  findScheduleOutline,
  listScheduleStatuses,
  type RemoteSchedule,
  switchSchedule,
  writeAction,
} from "../../provider/api/operations/schedules";
import { requireAbility, type Service, whileRateLimited } from "../../provider/api/service";
import { withRetries } from "../../provider/api/transport/retry";
import { describeError, PentestError } from "../../provider/common/error";
import { count, quote, suggest } from "../../provider/common/text";
import { callsToRemoveStarts, hasStarts } from "../../provider/model/schedule";
import { hasTagOf } from "../../provider/pentests/scheduled";
import { printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { disable } from "./schedules";

interface EnableOptions extends ServiceOptions {
  all?: true;
  yes?: true;
}

type EnableOutcome = "enabled" | "unchanged" | "failed";

const PORTAL_MANAGED = "was made in the portal, so it is left alone. Enable it in the portal.";

export async function run(io: Io, options: EnableOptions, names: string[]): Promise<ExitCode> {
  if (names.length > 0 === (options.all === true))
    throw new PentestError("Give either the names of schedules, or --all --yes for every stopped one.");
  const regions = regionsOf(io, options);
  if (options.all && !options.yes) return listWithoutEnabling(io, regions);
  io.outliveTerminal?.();
  const known = new Set<string>();
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const schedules = await readSchedules(service, options.all ? undefined : names, known);
    const outcomes = await Promise.all(
      schedules.map((schedule) => enableOne(io, service, schedule, options)),
    );
    const enabled = outcomes.filter((outcome) => outcome === "enabled").length;
    const next =
      enabled > 0
        ? " To let them launch again, run `pulumi-pentest reconcile --stack NAME`, or the nightly workflow by hand."
        : "";
    printLines(io.stdout, `${await describeAccount(service)}: Enabled ${count(enabled, "schedule")}.${next}`);
    return !outcomes.includes("failed");
  });
  printFailures(io, failures);
  const missing = names.filter((name) => !known.has(name));
  for (const name of missing) {
    const fix = suggest(name, known, "Give its name in the portal.");
    printLines(io.stderr, `error: No schedule ${quote(name)} was found. ${fix}`);
  }
  return failures.length === 0 && missing.length === 0 && results.every(Boolean) ? EXIT.fine : EXIT.failed;
}

async function listWithoutEnabling(io: Io, regions: Region[]): Promise<ExitCode> {
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const stopped = await readSchedules(service);
    const rows = stopped.map(
      (schedule) => `  ${quote(schedule.name)}${isPortalManaged(schedule) ? ` ${PORTAL_MANAGED}` : ""}`,
    );
    return [`${await describeAccount(service)}: ${stopped.length} stopped`, ...rows].join("\n");
  });
  printLines(
    io.stderr,
    "error: Nothing was enabled. --all ends the stop of every schedule that code manages, whoever stopped it. Add --yes to do that.",
    ...results,
  );
  printFailures(io, failures);
  return EXIT.failed;
}

/**
 * @param names without them, every stopped schedule
 * @param known gains the name of each schedule of the account
 */
async function readSchedules(
  service: Service,
  names?: string[],
  known?: Set<string>,
): Promise<RemoteSchedule[]> {
  requireAbility(service, "schedules", "enable schedules");
  const statuses = await listScheduleStatuses(service);
  for (const { name } of statuses) known?.add(name);
  const wanted = statuses.filter(({ name, enabled }) => names?.includes(name) ?? !enabled);
  const schedules = await Promise.all(wanted.map(({ name }) => findSchedule(service, name)));
  return schedules.filter((schedule) => schedule !== undefined);
}

function isPortalManaged({ name, params }: RemoteSchedule): boolean {
  return params !== undefined && !hasTagOf(name, params.form.opName);
}

async function enableOne(
  io: Io,
  service: Service,
  schedule: RemoteSchedule,
  { all }: EnableOptions,
): Promise<EnableOutcome> {
  const subject = `The schedule ${quote(schedule.name)}`;
  if (schedule.enabled) {
    printLines(io.stdout, `${subject} is not stopped.`);
    return "unchanged";
  }
  if (isPortalManaged(schedule)) {
    printLines(io.stderr, `${all ? "warning" : "error"}: ${subject} ${PORTAL_MANAGED}`);
    return all ? "unchanged" : "failed";
  }
  try {
    await removeStarts(service, schedule.name);
    await switchOn(service, schedule.name);
    printLines(io.stdout, `${subject} is enabled, but launches nothing until the next reconcile or apply.`);
    return "enabled";
  } catch (error) {
    // A write may have enabled it while it still has its old run.
    const standing = await disable(service, schedule.name).then(
      () => "is still stopped. Run this again",
      () => "may be enabled with its old run. See the portal",
    );
    printLines(io.stderr, `error: ${subject} at ${service.baseUrl} ${standing}. ${describeError(error)}`);
    return "failed";
  }
}

/** The run goes last, since only its tag shows whose the schedule is. Each attempt starts from a fresh look. */
async function removeStarts(service: Service, name: string): Promise<void> {
  const attempt = async (): Promise<void> => {
    const cron = (await findScheduleOutline(service, name))?.cron ?? {};
    for (const call of callsToRemoveStarts(cron, ["resume", "run"])) {
      if (call.kind === "write") await writeAction(service, name, call);
      if (call.kind === "delete") await deleteAction(service, name, call.action);
    }
  };
  await withRetries(service.runtime, () => whileRateLimited(service, attempt));
}

/** It is never sent again after an unclear reply, as a second could undo a new stop. */
async function switchOn(service: Service, name: string): Promise<void> {
  const before = await findScheduleOutline(service, name);
  if (before && hasStarts(before.cron)) throw new PentestError("The service has kept its run or its resume.");
  if (before?.enabled !== false) return;
  const after = await whileRateLimited(service, () => switchSchedule(service, "enable", name)).catch(
    async (error: unknown) => {
      const found = await findScheduleOutline(service, name);
      if (found?.enabled) return found;
      throw error;
    },
  );
  if (!after?.enabled) throw new PentestError("The service was asked to enable it, and has not.");
}
