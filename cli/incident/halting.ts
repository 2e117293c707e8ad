/** What `stop` and `pause` share. */
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { count, printable, quote } from "../../provider/common/text";
import { haltOne } from "../../provider/pentests/control";
import { type Halt, halt, isHalted } from "../../provider/pentests/halt";
import { listLiveStates, readLiveOnce } from "../../provider/pentests/live";
import { isLive } from "../../provider/pentests/states";
import { describeAccount, inEachRegion, printFailures, type Region, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { locate } from "./locate";
import { describeEnabled, disableAll } from "./schedules";

export interface HaltOptions extends ServiceOptions {
  all?: true;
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

export async function runHalt(
  io: Io,
  command: HaltCommand,
  options: HaltOptions,
  opId: string | undefined,
): Promise<ExitCode> {
  if ((opId === undefined) === (options.all === undefined))
    throw new PentestError("Give either a pentest's id, or --all --yes for every live pentest.");
  if (options.schedules && !options.all)
    throw new PentestError(
      "--schedules disables every schedule, so it goes with --all, not with a pentest's id.",
    );
  const regions = regionsOf(io, options);
  if (options.all && !options.yes) return rehearse(io, command, regions, options);
  io.outliveTerminal?.();
  if (opId !== undefined) return haltById(io, command, regions, opId);
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const areDisabled = options.schedules ? await disableAll(io, service) : true;
    const haveHalted = await haltAll(io, command, service);
    const enabled = options.schedules ? [] : await describeEnabled(service);
    if (enabled.length > 0) printLines(io.stderr, ...enabled);
    return areDisabled && haveHalted;
  });
  printFailures(io, failures);
  for (const { baseUrl } of failures)
    printLines(
      io.stderr,
      `Pentests at ${baseUrl} may still be ${command.undone}. Run this again, or use the portal.`,
    );
  return failures.length === 0 && results.every(Boolean) ? EXIT.fine : EXIT.failed;
}

async function rehearse(
  io: Io,
  { action, done }: HaltCommand,
  regions: Region[],
  { schedules }: HaltOptions,
): Promise<ExitCode> {
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const live = await listLiveStates(service);
    return [
      `${await describeAccount(service)}: ${live.length} live`,
      ...live.map(row),
      ...(await describeEnabled(service, schedules)),
    ].join("\n");
  });
  printLines(
    io.stderr,
    `error: Nothing was ${done.toLowerCase()}. --all ${action}s every live pentest, whoever launched it. Add --yes to do that.`,
    ...results,
  );
  printFailures(io, failures);
  return EXIT.failed;
}

async function haltById(io: Io, command: HaltCommand, regions: Region[], opId: string): Promise<ExitCode> {
  const { service, pentest } = await locate(io, regions, opId);
  const wasHalted = isHalted(command.action, pentest.state);
  if (!wasHalted) printLines(io.stderr, `${command.doing} ${label(pentest)}…`);
  const now = await haltOne(service, pentest, { ...command, onRetry: retryNotice(io) });
  const outcome = `${label(pentest)} ${wasHalted ? "had already" : "has"} ${describeHalt(now)}.`;
  printLines(io.stdout, `${await describeAccount(service)}: ${outcome}`);
  return EXIT.fine;
}

/** Whether every pentest of the account has halted. */
async function haltAll(io: Io, command: HaltCommand, service: Service): Promise<boolean> {
  const { action, doing, done, undone, advice } = command;
  // One read is enough to start on. Each later look finds what it missed, and what has begun since.
  const pentests = await readLiveOnce(service);
  const due = pentests.filter(({ state }) => !isHalted(action, state)).length;
  if (due > 0) printLines(io.stderr, `${doing} ${count(due, "pentest")} at ${service.baseUrl}…`);
  const halted = new Set<string>();
  const left = await halt(service, {
    ...command,
    pentests,
    look: () => listLiveStates(service),
    onRetry: retryNotice(io),
    onHalted(pentest, now) {
      halted.add(pentest.opId);
      printLines(io.stdout, `${label(pentest)} has ${describeHalt(now)}.`);
    },
  });
  const account = await describeAccount(service);
  if (left.length === 0) {
    const outcome =
      halted.size === 0
        ? `No pentest is ${undone}.`
        : `${done} ${count(halted.size, "pentest")}. None is ${undone}.`;
    printLines(io.stdout, `${account}: ${outcome}`);
    return true;
  }
  printLines(
    io.stderr,
    `error: ${account}: ${count(left.length, "pentest is", "pentests are")} still live. ${advice}`,
    ...left.map(({ pentest, error }) => `${row(pentest)}: ${describeError(error)}`),
  );
  return false;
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
