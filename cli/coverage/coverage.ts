import { basename } from "node:path";
import { readCoverage } from "../../programme/coverage/coverage";
import { PentestError } from "../../provider/common/error";
import { coverageDocument, remarksOf } from "../../report/coverage/document";
import { coverageCsv, coverageJson } from "../../report/coverage/json";
import { coveragePage } from "../../report/coverage/page";
import { writeHtml } from "../../report/formats/html";
import { toJson } from "../../report/formats/json";
import { writeMarkdown } from "../../report/formats/markdown";
import { writeText } from "../../report/formats/text";
import { painterFor } from "../colours";
import { printFailures, regionsOf } from "../connect";
import { readExclusions, readInventory, type TableOptions } from "../inventory";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { parsePeriod } from "../period";
import { withProgress } from "../reporting";
import { readRules } from "../rules";

interface CoverageCommandOptions extends ServiceOptions, TableOptions {
  accountColumn?: string;
  exclude?: string[];
  until?: string;
  /** In days. */
  maxAge: number;
  rules?: string[];
  failOnGap?: true;
  format: "text" | "markdown" | "json" | "csv" | "html";
}

export async function run(io: Io, options: CoverageCommandOptions, file: string): Promise<ExitCode> {
  const { exclude = [], rules, format } = options;
  if (file === "-" && exclude.includes("-"))
    throw new PentestError("--exclude: cannot read standard input, as the inventory does. Name a file.");
  const request = {
    now: (io.runtime ?? Date).now(),
    until: parsePeriod(options).until,
    maxAgeDays: options.maxAge,
    inventory: await readInventory(io, file, options, { account: options.accountColumn }),
    exclusions: await readExclusions(io, exclude),
    // A freeze that is not seen can only make the check stricter.
    freezes: rules && (await readRules(io, rules)).guardrails.freezes,
  };
  const regions = regionsOf(io, options);
  const report = await withProgress(io, (progress) => readCoverage(regions, { ...request, progress }));
  printFailures(io, report.failures);
  // A report in which everything is "never" must not stand for a question that nobody answered.
  if (report.accounts.length === 0) return EXIT.failed;

  const names = { inventory: nameOf(file), exclusions: [...new Set(exclude)].map(nameOf) };
  const writers: Record<typeof format, () => string> = {
    text: () => writeText(coverageDocument(report, names), painterFor(io)),
    markdown: () => writeMarkdown(coverageDocument(report, names)),
    json: () => toJson(coverageJson(report, names)),
    csv: () => coverageCsv(report),
    html: () => writeHtml(coveragePage(report, names)),
  };
  printLines(io.stdout, writers[format]());
  // A table has no room for the verdict and the remarks.
  if (format === "csv") {
    const remarks = { ...coverageDocument(report, names), failures: [], sections: remarksOf(report, names) };
    printLines(
      io.stderr,
      writeText(remarks, (_, plain) => plain),
    );
  }
  if (report.outcome === "incomplete") return EXIT.failed;
  return options.failOnGap && report.outcome === "failed" ? EXIT.thresholdReached : EXIT.fine;
}

function nameOf(file: string): string {
  return file === "-" ? "standard input" : basename(file);
}
