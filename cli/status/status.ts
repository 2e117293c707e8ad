import { PentestError } from "../../provider/common/error";
import { quote, suggest } from "../../provider/common/text";
import { DAY } from "../../provider/model/calendar";
import { inEachRegion, printFailures, regionsOf } from "../connect";
import { readAcceptances } from "../gate/acceptances";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { parsePeriod } from "../period";
import { painterFor } from "../render/style";
import { type AccountStatus, readAccount, type Terms } from "./account";
import { type InventoryOptions, readOwners, readRules } from "./files";
import { longestAllowance, parseDeadlines } from "./model/deadlines";
import { startProgress } from "./progress";
import { statusCsv, statusJson } from "./render/data";
import { statusHtml } from "./render/html";
import { statusMarkdown, statusText } from "./render/text";
import { buildReport, type StatusReport } from "./report";
import type { Depth } from "./weaknesses";

interface StatusOptions extends ServiceOptions, InventoryOptions {
  since?: string;
  until?: string;
  schedule?: string[];
  /** In days. */
  maxIdle: number;
  accept?: string[];
  fixWithin?: string;
  rules?: string[];
  check?: true;
  format: keyof typeof FORMATS;
}

const PERIOD_MS = 90 * DAY;

/** How each format is written, and how much of the history it shows. */
const FORMATS = {
  text: { depth: "deadlines", render: (report, io) => statusText(report, painterFor(io)) },
  markdown: { depth: "deadlines", render: statusMarkdown },
  json: { depth: "dates", render: statusJson },
  csv: { depth: "dates", render: statusCsv },
  html: { depth: "counts", render: statusHtml },
} satisfies Record<string, { depth: Depth; render(report: StatusReport, io: Io): string }>;

export async function run(io: Io, options: StatusOptions): Promise<ExitCode> {
  // Whatever can be wrong with the options and the files is found before any request.
  const period = periodOf(options, (io.runtime ?? Date).now());
  const deadlines = parseDeadlines(options.fixWithin);
  const acceptances = await readAcceptances(io, options.accept ?? []);
  const networks = await readOwners(io, options);
  const { rules, notes } = await readRules(io, options.rules);
  const regions = regionsOf(io, options);
  const { depth, render } = FORMATS[options.format];
  const terms: Terms = {
    ...period,
    horizon: Math.min(period.since, period.at - longestAllowance(deadlines)),
    maxIdleDays: options.maxIdle,
    only: options.schedule,
    withScopes: rules !== undefined || options.format === "json",
    depth,
    acceptances,
    deadlines,
    rules,
  };
  if (period.isPast)
    notes.push(
      "The pentests are as they stood at the end of the period. The schedules and Runners are today's.",
    );

  const progress = startProgress(io);
  const { results: accounts, failures } = await inEachRegion(regions, (service) =>
    readAccount(service, terms, progress),
  );
  progress.clear();
  if (failures.length === 0) requireSchedules(options.schedule ?? [], accounts);

  const report = buildReport({ accounts, failures, networks, notes }, terms);
  printLines(io.stdout, render(report, io));
  printFailures(io, report.failures);
  const isUnlinked = report.schedules.some(({ health }) => health === "unlinked");
  const code = exitCodeOf(report, options.check, isUnlinked);
  // The report has gone to a file, and a job's log should still say how it went.
  if (options.format !== "text" && (code !== EXIT.fine || options.format === "csv"))
    printLines(io.stderr, `${report.verdict}.`, ...(options.format === "csv" ? report.notes : []));
  return code;
}

function periodOf(options: StatusOptions, now: number): Pick<Terms, "since" | "at" | "now" | "isPast"> {
  const { since, until } = parsePeriod(options);
  const at = Math.min(until?.getTime() ?? now, now);
  if (since && since.getTime() > at)
    throw new PentestError("--since: is in the future. Give an earlier date.");
  return { since: since?.getTime() ?? at - PERIOD_MS, at, now, isPast: at < now };
}

/** A misspelt name must not pass for a schedule with nothing wrong. */
function requireSchedules(wanted: readonly string[], accounts: readonly AccountStatus[]): void {
  const names = accounts.flatMap(({ scheduleNames }) => scheduleNames);
  const missing = wanted.find((name) => !names.includes(name));
  if (
    missing === undefined ||
    accounts.some(({ scheduleNames, failures }) => !scheduleNames[0] && failures[0])
  )
    return;
  const fix = suggest(missing, names, "Leave --schedule out to see their names.");
  throw new PentestError(`--schedule: there is no schedule ${quote(missing)}. ${fix}`);
}

function exitCodeOf({ outcome }: StatusReport, check: true | undefined, isUnlinked: boolean): ExitCode {
  if (outcome === "incomplete" || (check && isUnlinked)) return EXIT.failed;
  return check && outcome === "failed" ? EXIT.thresholdReached : EXIT.fine;
}
