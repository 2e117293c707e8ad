import { posix } from "node:path";
import { describeAccount, serviceWith } from "../../programme/accounts";
import { type GateReport, runGate } from "../../programme/gate/gate";
import type { Severity } from "../../programme/weaknesses/finding";
import type { Runtime } from "../../provider/api/runtime";
import { PentestError } from "../../provider/common/error";
import { foldName, printable, quote } from "../../provider/common/text";
import { isPaused } from "../../provider/pentests/states";
import type { Watcher } from "../../provider/pentests/wait";
import { acceptanceNotes } from "../../report/findings";
import { toJson } from "../../report/formats/json";
import { writeMarkdown } from "../../report/formats/markdown";
import { toText, writeText } from "../../report/formats/text";
import { gateCsv, gateDocument } from "../../report/gate/document";
import { gateJson } from "../../report/gate/json";
import { gateJunit } from "../../report/gate/junit";
import { gateSarif } from "../../report/gate/sarif";
import { readAcceptances } from "../acceptances";
import { painterFor } from "../colours";
import { printFailures, regionsOf, warnerOf } from "../connect";
import { EXIT, type ExitCode, type Format, type Io, printLines, type ServiceOptions } from "../io";
import { rethrowWithFlag } from "../reporting";
import { prepareFolder, saveReports } from "./archive";
import { readBaseline } from "./baseline";

interface WaitOptions extends ServiceOptions {
  format: Format | "sarif" | "junit" | "csv";
  failOn?: Severity;
  minHosts?: number;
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
  const { failOn, minHosts, ignore = [], reports } = options;
  if (options.baseline === "-" && options.accept?.includes("-"))
    throw new PentestError("--accept: cannot read standard input, as --baseline does. Name a file.");
  const write = writerFor(io, options);
  const baseline =
    options.baseline === undefined
      ? undefined
      : await readBaseline(io, options.baseline, { opId, minHosts }).catch(rethrowWithFlag);
  const acceptances = await readAcceptances(io, options.accept ?? []);
  const regions = regionsOf(io, options);
  const service = await serviceWith(regions, opId, warnerOf(io));
  if (regions.length > 1)
    printLines(io.stderr, `The pentest ${printable(opId)} is at ${await describeAccount(service)}.`);
  if (reports !== undefined) await prepareFolder(service, reports);

  const report = await runGate(service, {
    ...{ opId, failOn, minHosts, baseline, acceptances, ignore },
    timeoutMs: options.timeout * 60_000,
    watcher: progress(io, service.runtime),
  }).catch(rethrowWithFlag);
  for (const warning of warningsOf(report, options)) service.runtime.warn(warning);
  printLines(io.stdout, write(report));
  printFailures(io, report.failures);
  if (reports !== undefined)
    printLines(
      io.stderr,
      `Saved the reports as ${printable(await saveReports(service, opId, reports), 1000)}.`,
    );
  if (report.outcome === "inconclusive") {
    const shrunk = report.mayHaveShrunk ? " If the network has changed, set --min-hosts." : "";
    throw new PentestError(`${report.verdict}. ${report.nextStep}${shrunk}`);
  }
  return report.outcome === "failed" ? EXIT.thresholdReached : EXIT.fine;
}

function writerFor(
  io: Io,
  { format, sarifAnchor, sarifOpenOnly }: WaitOptions,
): (report: GateReport) => string {
  const anchor = parseAnchor(sarifAnchor);
  const writers: Record<typeof format, (report: GateReport) => string> = {
    text: (report) => writeText(gateDocument(report), painterFor(io)),
    markdown: (report) => writeMarkdown(gateDocument(report)),
    json: (report) => toJson(gateJson(report)),
    sarif: (report) => gateSarif(report, { anchor, openOnly: sarifOpenOnly === true, warn: warnerOf(io) }),
    junit: gateJunit,
    csv: gateCsv,
  };
  return writers[format];
}

/** The file of `--sarif-anchor`, as a URI from the repository's root. */
function parseAnchor(file: string): string {
  const path = posix.normalize(file.replaceAll("\\", "/"));
  if (!/^(\/|\.\.?(\/|$)|[a-z][a-z\d+.-]*:)|\/$/i.test(path))
    return path.split("/").map(encodeURIComponent).join("/");
  throw new PentestError(
    `--sarif-anchor: ${quote(file)} is not a file within the repository. Give its path from the root, such as infra/Pulumi.yaml.`,
  );
}

function warningsOf({ weaknesses, acceptances }: GateReport, { ignore = [], format }: WaitOptions): string[] {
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
