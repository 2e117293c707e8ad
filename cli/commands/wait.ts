import type { Runtime } from "../../provider/api/runtime";
import { PentestError } from "../../provider/common/error";
import { printable, quote } from "../../provider/common/text";
import { isPaused } from "../../provider/pentests/states";
import { type Watcher, waitForResults } from "../../provider/pentests/wait";
import { regionsOf } from "../connect";
import { serviceWith } from "../incident/locate";
import { EXIT, type ExitCode, type Format, type Io, printLines, type ServiceOptions } from "../io";
import { painterFor } from "../render/style";
import { renderSummary } from "../render/summary";
import { prepareFolder, saveReports } from "../results/archive";
import { type Gate, isIgnoredBy, summarise } from "../results/summary";

interface WaitOptions extends ServiceOptions, Gate {
  format: Format;
  /** In minutes. */
  timeout: number;
  reports?: string;
}

/** Some CI systems end a job that is silent for ten minutes. */
const HEARTBEAT_MS = 5 * 60_000;

export async function run(io: Io, options: WaitOptions, opId: string): Promise<ExitCode> {
  const service = await serviceWith(io, regionsOf(io, options), opId);
  if (options.reports !== undefined) await prepareFolder(service, options.reports);
  const { pentest, weaknesses } = await waitForResults(
    service,
    opId,
    options.timeout * 60_000,
    progress(io, service.runtime),
  );

  for (const id of options.ignore ?? []) {
    if (!weaknesses.some((weakness) => isIgnoredBy(id, weakness)))
      service.runtime.warn(`--ignore ${quote(id)} matches no weakness of this pentest.`);
  }
  const summary = summarise(pentest, weaknesses, options);
  printLines(io.stdout, renderSummary(summary, options.format, painterFor(io)));
  if (options.reports !== undefined)
    printLines(
      io.stderr,
      `Saved the reports as ${printable(await saveReports(service, opId, options.reports), 1000)}.`,
    );
  if (summary.outcome === "inconclusive")
    throw new PentestError(`${summary.verdict}. Check the scope, and where the agent ran.`);
  return summary.outcome === "failed" ? EXIT.thresholdReached : EXIT.fine;
}

function progress(io: Io, runtime: Runtime): Watcher {
  const start = runtime.now();
  let last = { text: "", at: start };
  const show = (text: string): void => {
    const now = runtime.now();
    if (text === last.text && now - last.at < HEARTBEAT_MS) return;
    last = { text, at: now };
    printLines(io.stderr, `[${clock(now - start)}] ${text}`);
  };
  return {
    onState: ({ opId, state, etlCompletedAt }) => {
      let hint = "";
      if (state === "installation_needed")
        hint =
          ": waiting for its agent. Run the launch script (agentScriptUrl) inside the network, or check the Runner.";
      if (isPaused(state)) hint = `: \`pulumi-pentest resume ${printable(opId)}\` lets it go on.`;
      if (state === "done" && etlCompletedAt === undefined) hint = ": waiting for the results.";
      show(printable(state ?? "no state") + hint);
    },
    onFault: (message) => show(`still waiting, after a fault: ${message}`),
  };
}

function clock(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const pad = (value: number): string => String(Math.floor(value)).padStart(2, "0");
  return `${pad(seconds / 3600)}:${pad((seconds / 60) % 60)}:${pad(seconds % 60)}`;
}
