import type { Runtime } from "../../provider/api/runtime";
import { PentestError } from "../../provider/common/error";
import { foldName, printable, quote } from "../../provider/common/text";
import { isPaused } from "../../provider/pentests/states";
import { type Watcher, waitForResults } from "../../provider/pentests/wait";
import { regionsOf } from "../connect";
import { serviceWith } from "../incident/locate";
import { EXIT, type ExitCode, type Format, type Io, printLines, type ServiceOptions } from "../io";
import { painterFor, toJson } from "../render/style";
import { readAcceptances } from "./acceptances";
import { prepareFolder, saveReports } from "./archive";
import { fetchBaseline, isOpId, readBaselineFile } from "./baseline";
import { readGone, toFinding } from "./findings";
import { compareFindings } from "./model";
import { toFindingsCsv } from "./render/csv";
import { toJunit } from "./render/junit";
import { parseAnchor, toSarif } from "./render/sarif";
import { summaryMarkdown, summaryText } from "./render/summary";
import { acceptanceNotes, toText } from "./render/words";
import { type Gate, type Summary, summarise } from "./summary";

interface WaitOptions extends ServiceOptions, Gate {
  format: Format | "sarif" | "junit" | "csv";
  baseline?: string;
  accept?: string[];
  ignore?: string[];
  /** In minutes. */
  timeout: number;
  reports?: string;
  sarifAnchor: string;
  sarifOpenOnly?: true;
}

/** Some CI systems end a job that is silent for ten minutes. */
const HEARTBEAT_MS = 5 * 60_000;

export async function run(io: Io, options: WaitOptions, opId: string): Promise<ExitCode> {
  // Whatever can be wrong with the options is found before a wait of hours, and the files before any request.
  const { baseline: named, ignore = [] } = options;
  const judged = { opId, minHosts: options.minHosts };
  if (named === "-" && options.accept?.includes("-"))
    throw new PentestError("--accept: cannot read standard input, as --baseline does. Name a file.");
  const render = rendererFor(io, options);
  const saved = named === undefined || isOpId(named) ? undefined : await readBaselineFile(io, named, judged);
  const acceptances = await readAcceptances(io, options.accept ?? []);
  const service = await serviceWith(io, regionsOf(io, options), opId);
  if (options.reports !== undefined) await prepareFolder(service, options.reports);
  const baseline = saved ?? (named === undefined ? undefined : await fetchBaseline(service, named, judged));

  const { runtime } = service;
  const { pentest, weaknesses } = await waitForResults(
    service,
    opId,
    options.timeout * 60_000,
    progress(io, runtime),
  );
  const comparison = compareFindings(weaknesses.map(toFinding), {
    baseline: baseline?.findings ?? [],
    acceptances,
    ignore,
    now: runtime.now(),
  });
  const gone = await readGone(service, pentest, comparison.gone, runtime.warn);
  const summary = summarise(pentest, { baseline: baseline?.pentest, ...comparison, gone }, options);

  for (const warning of warningsOf(summary, options)) runtime.warn(warning);
  printLines(io.stdout, render(summary));
  if (options.reports !== undefined)
    printLines(
      io.stderr,
      `Saved the reports as ${printable(await saveReports(service, opId, options.reports), 1000)}.`,
    );
  if (summary.outcome === "inconclusive") {
    const shrunk =
      baseline && options.minHosts === undefined ? " If the network has shrunk, set --min-hosts." : "";
    throw new PentestError(`${summary.verdict}. Check the scope, and where the agent ran.${shrunk}`);
  }
  return summary.outcome === "failed" ? EXIT.thresholdReached : EXIT.fine;
}

function rendererFor(
  io: Io,
  { format, sarifAnchor, sarifOpenOnly }: WaitOptions,
): (summary: Summary) => string {
  const anchor = parseAnchor(sarifAnchor);
  const warn = (message: string): void => printLines(io.stderr, `warning: ${message}`);
  const renderers: Record<typeof format, (summary: Summary) => string> = {
    text: (summary) => summaryText(summary, painterFor(io)),
    markdown: summaryMarkdown,
    json: toJson,
    sarif: (summary) => toSarif(summary, { anchor, openOnly: sarifOpenOnly === true, warn }),
    junit: toJunit,
    csv: (summary) => toFindingsCsv(summary).trimEnd(),
  };
  return renderers[format];
}

function warningsOf({ weaknesses, acceptances }: Summary, { ignore = [], format }: WaitOptions): string[] {
  const found = new Set(weaknesses.map(({ vulnId }) => vulnId && foldName(vulnId)));
  return [
    ...ignore
      .filter((id) => !found.has(foldName(id)))
      .map((id) => `--ignore ${quote(id)} matches no weakness of this pentest.`),
    // The text has them already. Every other format goes to a file, and leaves the log without them.
    ...(format === "text" ? [] : acceptanceNotes(acceptances).map(toText)),
  ];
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
