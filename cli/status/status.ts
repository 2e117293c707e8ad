import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { InventoryEntry } from "../../programme/inventory";
import { DEADLINE_SEVERITIES, type Deadlines, MAX_DEADLINE_DAYS } from "../../programme/status/deadlines";
import { JUDGED_RULES, judgedRulesOf } from "../../programme/status/rules";
import {
  type ProgrammeStatus,
  readStatus,
  type StatusReport,
  type StatusRequest,
} from "../../programme/status/status";
import { codeOf, PentestError } from "../../provider/common/error";
import { printable, quote } from "../../provider/common/text";
import { writeHtml } from "../../report/formats/html";
import { writeMarkdown } from "../../report/formats/markdown";
import { type Paint, toText, writeText } from "../../report/formats/text";
import { describeFilter, notesOf, slugOf, statusDocument } from "../../report/status/document";
import { statusCsv, statusJsonLines } from "../../report/status/json";
import { readAcceptances } from "../acceptances";
import { painterFor } from "../colours";
import { printFailures, regionsOf } from "../connect";
import { readInventory, type TableOptions } from "../inventory";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { parsePeriod } from "../period";
import { withProgress } from "../reporting";
import { readRules, rulesError } from "../rules";

interface StatusCommandOptions extends ServiceOptions, TableOptions {
  since?: string;
  until?: string;
  schedule?: string[];
  /** In days. */
  maxIdle: number;
  accept?: string[];
  fixWithin?: string;
  inventory?: string;
  ownerColumn?: string;
  owner?: string[];
  perOwner?: string;
  rules?: string[];
  check?: true;
  format: keyof typeof FORMATS;
}

const FORMATS = {
  text: { extension: "txt", write: (report, paint) => [writeText(statusDocument(report), paint)] },
  markdown: { extension: "md", write: (report) => [writeMarkdown(statusDocument(report))] },
  json: { extension: "json", write: statusJsonLines },
  csv: { extension: "csv", write: (report) => [statusCsv(report)] },
  html: { extension: "html", write: (report) => [writeHtml(statusDocument(report, { isPage: true }))] },
} satisfies Record<
  string,
  { extension: string; write(report: StatusReport, paint: Paint): Iterable<string> }
>;

export async function run(io: Io, options: StatusCommandOptions): Promise<ExitCode> {
  // Whatever can be wrong with the options and the files is found before any request.
  const { format, perOwner } = options;
  const request: StatusRequest = {
    now: (io.runtime ?? Date).now(),
    ...parsePeriod(options),
    schedules: options.schedule,
    owners: options.owner,
    maxIdleDays: options.maxIdle,
    deadlines: parseDeadlines(options.fixWithin),
    acceptances: await readAcceptances(io, options.accept ?? []),
    inventory: await readOwners(io, options),
    ...(await readJudgedRules(io, options.rules)),
  };
  const regions = regionsOf(io, options);
  if (perOwner !== undefined) await mkdir(perOwner, { recursive: true }).catch(refuseFolder(perOwner));

  const status = await withProgress(io, (progress) => readStatus(regions, { ...request, progress }));
  const report = status.report();
  if (perOwner !== undefined)
    printLines(io.stdout, `${report.verdict}.`, ...(await writePerOwner(status, perOwner, options)));
  else
    for (const part of FORMATS[format].write(report, painterFor(io))) {
      printLines(io.stdout, part);
      await io.stdout.flush?.();
    }
  printFailures(io, report.failures);

  let code: ExitCode = options.check && report.outcome === "failed" ? EXIT.thresholdReached : EXIT.fine;
  if (report.outcome === "incomplete" || (options.check && report.isUnjudged)) code = EXIT.failed;
  // The report has gone to a file, and a job's log should still say how it went. A table has no room for the notes.
  if (perOwner === undefined && format === "csv") {
    const filter = describeFilter(report);
    const lines = [...(filter ? [toText(filter)] : []), `${report.verdict}.`];
    printLines(io.stderr, ...lines, ...report.unseenRules, ...notesOf(report).map(toText));
  } else if (perOwner === undefined && format !== "text" && code !== EXIT.fine)
    printLines(io.stderr, `${report.verdict}.`);
  return code;
}

/** An owner with nothing open gets a file too, so that last week's is not left in its place. */
async function writePerOwner(
  status: ProgrammeStatus,
  folder: string,
  { format, owner }: StatusCommandOptions,
): Promise<string[]> {
  const { extension, write } = FORMATS[format];
  const lines: string[] = [];
  for (const name of owner === undefined ? [...status.owners, undefined] : status.owners) {
    const file = join(folder, `${slugOf(name)}.${extension}`);
    const parts = write(status.report(name === undefined ? [] : [name]), (_, plain) => plain);
    await writeFile(file, `${[...parts].join("\n")}\n`).catch(refuseFolder(folder));
    lines.push(`${printable(file, 1000)}: ${name === undefined ? "no owner" : printable(name)}`);
  }
  return lines;
}

function refuseFolder(folder: string): (error: unknown) => never {
  return (error) => {
    throw new PentestError(
      `--per-owner: ${quote(folder)} cannot be written to (${codeOf(error)}). Name another folder.`,
    );
  };
}

function parseDeadlines(text: string | undefined): Deadlines {
  const deadlines: Deadlines = {};
  for (const item of text?.split(",") ?? []) {
    const [, name, days] = /^\s*(\w+)\s*=\s*(\d+)\s*$/.exec(item) ?? [];
    const severity = DEADLINE_SEVERITIES.find((known) => known === name?.toLowerCase());
    if (severity === undefined || Number(days) > MAX_DEADLINE_DAYS)
      throw new PentestError(
        `--fix-within: ${quote(item)} is not a severity with its days. Write critical=7,high=30, with any of ${DEADLINE_SEVERITIES.join(", ")}, and at most ${MAX_DEADLINE_DAYS} days.`,
      );
    if ((deadlines[severity] ?? Number(days)) !== Number(days))
      throw new PentestError(`--fix-within: ${severity} is given twice, with different days. Keep one.`);
    deadlines[severity] = Number(days);
  }
  return deadlines;
}

async function readOwners(io: Io, options: StatusCommandOptions): Promise<InventoryEntry[] | undefined> {
  const { inventory, column, ownerColumn, maskColumn, lastColumn, owner, perOwner } = options;
  if ((inventory ?? column ?? ownerColumn ?? maskColumn ?? lastColumn ?? owner ?? perOwner) === undefined)
    return undefined;
  if (inventory === undefined || column === undefined || ownerColumn === undefined) {
    const missing = inventory === undefined ? "inventory" : column === undefined ? "column" : "owner-column";
    throw new PentestError(
      `--${missing}: is missing. To find owners, give --inventory FILE --column NAME --owner-column NAME.`,
    );
  }
  return readInventory(io, inventory, options, { owner: ownerColumn });
}

async function readJudgedRules(
  io: Io,
  files?: string[],
): Promise<Pick<StatusRequest, "guardrails" | "unseenRules">> {
  if (files === undefined) return {};
  const { guardrails, hasEnvironment } = await readRules(io, files);
  if (judgedRulesOf(guardrails) === undefined)
    throw rulesError(files, `it has none of ${JUDGED_RULES.join(", ")}`);
  const unseen =
    "The stack takes config from an environment, and any rules there were not judged. Give a file that has all the rules, and no environment.";
  return { guardrails, unseenRules: hasEnvironment ? [unseen] : [] };
}
