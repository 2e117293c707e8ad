/** What `stop` and `pause` share. */

import {
  describeAccount,
  inEachRegion,
  type LocatedPentest,
  type Region,
  search,
} from "../../programme/accounts";
import type { Service } from "../../provider/api/service";
import { poll, SEARCH } from "../../provider/api/transport/retry";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { count, listSome, printable, quote } from "../../provider/common/text";
import { haltOne } from "../../provider/pentests/control";
import { type Halt, type HaltFailure, halt, isHalted } from "../../provider/pentests/halt";
import { listLiveStates, readLiveOnce } from "../../provider/pentests/live";
import { launchedBy } from "../../provider/pentests/scheduled";
import { isLive, mayResumeByItself } from "../../provider/pentests/states";
import { printFailures, regionsOf, warnerOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { parseReaching, type Selection, selectReaching, WHOLE_ACCOUNT } from "./reaching";
import { describeEnabled, disableSchedules, findJustFired } from "./schedules";

export interface HaltOptions extends ServiceOptions {
  all?: true;
  reaching?: string[];
  yes?: true;
  schedules?: true;
}

/** An action, and the words for it. */
export interface HaltCommand {
  action: Halt;
  /** "Cancelling" */
  doing: string;
  /** "Stopped" */
  done: string;
  /** What every pentest no longer is: "live". */
  undone: string;
  /** What to do if the service has no such operation. */
  otherwise: string;
  /** What to do about those that are left. */
  advice: string;
}

export const STOP: HaltCommand = {
  action: "cancel",
  doing: "Cancelling",
  done: "Stopped",
  undone: "live",
  otherwise: "Stop it in the portal.",
  advice: "Run this again, or use the portal.",
};

export const PAUSE: HaltCommand = {
  action: "pause",
  doing: "Pausing",
  done: "Paused",
  undone: "running",
  otherwise: "Pause it in the portal, or stop it.",
  advice: "What cannot be paused can be stopped, with `pulumi-pentest stop OP_ID`.",
};

export async function runHalt(
  io: Io,
  command: HaltCommand,
  options: HaltOptions,
  opIds: string[],
): Promise<ExitCode> {
  const { all, reaching, schedules: disables = false } = options;
  if ([opIds[0], all, reaching].filter((given) => given !== undefined).length !== 1)
    throw new PentestError(
      "Give either the ids of pentests, or --all --yes for every live pentest, or --reaching SCOPE --yes for one site.",
    );
  if (disables && opIds.length > 0)
    throw new PentestError("--schedules goes with --all or --reaching, not with a pentest's id.");
  const addresses = reaching && parseReaching(reaching);
  const select = async (service: Service): Promise<Selection> =>
    addresses ? selectReaching(service, addresses) : WHOLE_ACCOUNT;
  const regions = regionsOf(io, options);
  if (opIds.length === 0 && !options.yes) return listWithoutHalting(io, command, regions, select, options);
  io.outliveTerminal?.();
  if (opIds.length > 0) return haltByIds(io, command, regions, opIds);
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const startedAt = service.runtime.now();
    const selection = await select(service);
    const areDisabled = disables ? await disableSchedules(io, service, selection) : true;
    const haveHalted = await haltAll(io, command, service, selection, startedAt);
    const arePaused = !disables || (await pauseUnattended(io, service, selection, startedAt));
    const enabled = disables ? [] : await describeEnabled(service, selection);
    if (enabled.length > 0) printLines(io.stderr, ...enabled);
    return areDisabled && haveHalted && arePaused;
  });
  printFailures(io, failures);
  for (const { baseUrl } of failures)
    printLines(
      io.stderr,
      `Pentests at ${baseUrl} may still be ${command.undone}. Run this again, or use the portal.`,
    );
  return failures.length === 0 && results.every(Boolean) ? EXIT.fine : EXIT.failed;
}

async function listWithoutHalting(
  io: Io,
  { action, done }: HaltCommand,
  regions: Region[],
  select: (service: Service) => Promise<Selection>,
  { all, schedules }: HaltOptions,
): Promise<ExitCode> {
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const selection = await select(service);
    const allLive = await listLiveStates(service);
    const live = await selection.pick(allLive);
    const unattended = (schedules && (await selection.losingTheirPause?.pick(allLive))) || [];
    return [
      `${await describeAccount(service)}: ${live.length} live${selection.qualifier}`,
      ...live.map(row),
      ...(await describeEnabled(service, selection, schedules)),
      ...(unattended.length > 0 ? [`${UNATTENDED}:`, ...unattended.map(row)] : []),
    ].join("\n");
  });
  const effect = all ? `--all ${action}s every live pentest` : `--reaching ${action}s each of these pentests`;
  printLines(
    io.stderr,
    `error: Nothing was ${done.toLowerCase()}. ${effect}, whoever launched it. Add --yes to do that.`,
    ...results,
  );
  printFailures(io, failures);
  return EXIT.failed;
}

/** An id that is not found, or a pentest that will not halt, keeps none of the others from halting. */
async function haltByIds(
  io: Io,
  command: HaltCommand,
  regions: Region[],
  opIds: string[],
): Promise<ExitCode> {
  const searches = [...new Set(opIds)].map((opId) => search(regions, opId, warnerOf(io)));
  const halts = searches.map((found) =>
    found
      .then((located) => haltLocated(io, command, located))
      .then(
        () => true,
        (error: unknown) => {
          printLines(io.stderr, `error: ${describeError(error)}`);
          return false;
        },
      ),
  );
  // A region that has none of them may hang, and would keep the process alive.
  const needed = (await Promise.allSettled(searches)).map(
    (each) => each.status === "fulfilled" && each.value.region,
  );
  for (const region of regions) if (!needed.includes(region)) region.abandon();
  return (await Promise.all(halts)).every(Boolean) ? EXIT.fine : EXIT.failed;
}

async function haltLocated(
  io: Io,
  command: HaltCommand,
  { service, pentest }: LocatedPentest,
): Promise<void> {
  const wasHalted = isHalted(command.action, pentest.state);
  if (!wasHalted) printLines(io.stderr, `${command.doing} ${label(pentest)}…`);
  const now = await haltOne(service, pentest, { ...command, onRetry: retryNotice(io) });
  if (mayResumeByItself(now.state)) throw pausedByService(now);
  const outcome = `${label(pentest)} ${wasHalted ? "had already" : "has"} ${describeHalt(now)}.`;
  printLines(io.stdout, `${await describeAccount(service)}: ${outcome}`);
}

const UNATTENDED =
  "A disabled schedule no longer pauses its pentest when the window closes, so these pentests of other addresses are paused";

/** Whether no pentest of other addresses is left to attack outside its window. Such a one is paused, never cancelled. */
async function pauseUnattended(
  io: Io,
  service: Service,
  { losingTheirPause }: Selection,
  startedAt: number,
): Promise<boolean> {
  const unattended = await losingTheirPause?.pick(await listLiveStates(service));
  if (losingTheirPause === undefined || !unattended?.some(({ state }) => !isHalted("pause", state)))
    return true;
  printLines(io.stderr, `warning: ${UNATTENDED}.`);
  return haltAll(io, PAUSE, service, losingTheirPause, startedAt);
}

/** Whether every pentest of the selection has halted, and will stay so. */
async function haltAll(
  io: Io,
  command: HaltCommand,
  service: Service,
  selection: Selection,
  startedAt: number,
): Promise<boolean> {
  const { action, doing, done, undone, advice } = command;
  const [seen, left] = [new Map<string, Pentest>(), new Map<string, HaltFailure>()];
  const halted = new Set<string>();
  let latest: Pentest[] = [];
  const look = async (read = listLiveStates): Promise<Pentest[]> => {
    const live = await read(service);
    for (const pentest of live) seen.set(pentest.opId, pentest);
    latest = await selection.pick(live);
    return latest.filter(({ opId }) => !left.has(opId));
  };
  const haltEach = async (pentests: Pentest[]): Promise<void> => {
    const due = pentests.filter(({ state }) => !isHalted(action, state)).length;
    if (due > 0) printLines(io.stderr, `${doing} ${count(due, "pentest")} at ${service.baseUrl}…`);
    const failures = await halt(service, {
      ...command,
      pentests,
      look,
      onRetry: retryNotice(io),
      onHalted(pentest, now) {
        halted.add(pentest.opId);
        printLines(io.stdout, `${label(pentest)} has ${describeHalt(now)}.`);
      },
    });
    for (const failure of failures) left.set(failure.pentest.opId, failure);
  };
  // One read is enough to start on. Each later look finds what it missed, and what has begun since.
  await haltEach(await look(readLiveOnce));

  const justFired = await findJustFired(service, selection, startedAt);
  const awaited = (): string[] =>
    justFired.filter((name) => launchedBy(name, [...seen.values()]).length === 0);
  if (awaited().length > 0) {
    const names = (): string => listSome(awaited().map(quote));
    printLines(io.stderr, `The run of ${names()} has just fired. Looking for its pentest…`);
    const isFound = await poll(service.runtime, SEARCH, async () => {
      await haltEach(await look());
      return awaited().length === 0 || undefined;
    });
    const doubt = `No pentest with the tag of ${names()} was listed within ${SEARCH.timeoutMs / 1000} s.`;
    if (!isFound) printLines(io.stderr, `warning: ${doubt} Run this again in a minute, to be sure.`);
  }

  for (const pentest of latest.filter(({ opId, state }) => mayResumeByItself(state) && !left.has(opId)))
    left.set(pentest.opId, { pentest, error: pausedByService(pentest) });
  const account = await describeAccount(service);
  if (left.size === 0) {
    const rest = `${selection.qualifier} is ${undone}.`;
    const outcome =
      halted.size === 0 ? `No pentest${rest}` : `${done} ${count(halted.size, "pentest")}. None${rest}`;
    printLines(io.stdout, `${account}: ${outcome}`);
    return true;
  }
  printLines(
    io.stderr,
    `error: ${account}: ${count(left.size, "pentest is", "pentests are")} still live. ${advice}`,
    ...Array.from(left.values(), ({ pentest, error }) => `${row(pentest)}: ${describeError(error)}`),
  );
  return false;
}

function pausedByService({ opId }: Pentest): PentestError {
  return new PentestError(
    `The service itself has paused the pentest ${printable(opId)}, so it may resume by itself. Stop it instead.`,
  );
}

function retryNotice(io: Io): (pentest: Pentest, error: unknown) => void {
  return (pentest, error) =>
    printLines(
      io.stderr,
      `Still trying for ${label(pentest)} (${stateOf(pentest)}): ${describeError(error)}`,
    );
}

function describeHalt(now: Pentest | undefined): string {
  if (now === undefined) return "stopped";
  return `${isLive(now.state) ? "paused" : "stopped"} (${stateOf(now)})`;
}

function row(pentest: Pentest): string {
  return `  ${label(pentest)} (${stateOf(pentest)})`;
}

function label({ opId, name }: Pentest): string {
  return `${printable(opId)} ${quote(name ?? "")}`;
}

function stateOf({ state }: Pentest): string {
  return printable(state ?? "no state");
}
