import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { count, printable, quote } from "../../provider/common/text";
import { requirePentest, stop } from "../../provider/pentests/control";
import { listLiveOps } from "../../provider/pentests/live";
import { isLive } from "../../provider/pentests/states";
import { connect } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";

/** The list is read again after each round, for pentests that began meanwhile. */
const MAX_ROUNDS = 5;

export async function run(
  io: Io,
  options: ServiceOptions & { all?: true; yes?: true },
  opId?: string,
): Promise<ExitCode> {
  if ((opId === undefined) === (options.all === undefined))
    throw new PentestError("Give either a pentest's id, or --all --yes for every live pentest.");
  const service = await connect(io, options);
  if (opId !== undefined) await stopOne(io, service, await requirePentest(service, opId));
  else if (options.yes) await stopAll(io, service);
  else {
    const live = await listLiveOps(service);
    const headline = `Nothing was stopped. --all cancels every live pentest of the account (${live.length} now). Add --yes to do that.`;
    throw new PentestError([headline, ...live.map((pentest) => `  ${label(pentest)}`)].join("\n"));
  }
  return EXIT.fine;
}

async function stopOne(io: Io, service: Service, pentest: Pentest): Promise<void> {
  const wasLive = isLive(pentest.state);
  if (wasLive) printLines(io.stderr, `Cancelling ${label(pentest)}…`);
  const { state } = await stop(service, pentest);
  printLines(io.stdout, `${label(pentest)} ${wasLive ? "has" : "had already"} stopped (${state}).`);
}

async function stopAll(io: Io, service: Service): Promise<void> {
  const tried = new Set<string>();
  const failed = new Set<string>();
  let live = await listLiveOps(service);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const fresh = live.filter(({ opId }) => !tried.has(opId));
    if (fresh.length === 0) break;
    const attempts = fresh.map(async (pentest) => {
      tried.add(pentest.opId);
      await stopOne(io, service, pentest).catch((error: unknown) => {
        failed.add(pentest.opId);
        printLines(io.stderr, `error: ${label(pentest)}: ${describeError(error)}`);
      });
    });
    await Promise.all(attempts);
    live = await listLiveOps(service);
  }
  // The list may lag behind a stop that the service has confirmed.
  const left = live.filter(({ opId }) => failed.has(opId) || !tried.has(opId));
  if (left.length > 0) {
    const headline = `${count(left.length, "pentest is", "pentests are")} still live. Run this again, or use the portal.`;
    throw new PentestError([headline, ...left.map((pentest) => `  ${label(pentest)}`)].join("\n"));
  }
  printLines(
    io.stdout,
    tried.size === 0 ? "No pentest is live." : `Stopped ${count(tried.size, "pentest")}. None is live.`,
  );
}

function label({ opId, name }: Pentest): string {
  return `${printable(opId)} ${quote(name ?? "")}`;
}
