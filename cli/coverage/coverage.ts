import { basename } from "node:path";
import { inEachRegion, printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { painterFor, toJson } from "../render/style";
import { readHistory } from "./history";
import { readInventory, type TableOptions } from "./inventory";
import { coverageCsv } from "./render/csv";
import { coverageHtml } from "./render/html";
import { coverageText } from "./render/text";
import { remarksOf } from "./render/words";
import { buildReport, type CoverageReport } from "./report";

interface CoverageOptions extends ServiceOptions, TableOptions {
  /** In days. */
  maxAge: number;
  failOnGap?: true;
  format: "text" | "json" | "csv" | "html";
}

export async function run(io: Io, options: CoverageOptions, file: string): Promise<ExitCode> {
  const networks = await readInventory(io, file, options);
  const accounts = await inEachRegion(regionsOf(io, options), readHistory);
  printFailures(io, accounts.failures);
  // A report in which everything is "never" must not stand for a question that nobody answered.
  if (accounts.results.length === 0) return EXIT.failed;

  const report = buildReport(networks, accounts, {
    inventory: file === "-" ? "standard input" : basename(file),
    maxAgeDays: options.maxAge,
    now: (io.runtime ?? Date).now(),
  });
  const renderers: Record<CoverageOptions["format"], (report: CoverageReport) => string> = {
    text: () => coverageText(report, painterFor(io)),
    json: toJson,
    csv: coverageCsv,
    html: coverageHtml,
  };
  printLines(io.stdout, renderers[options.format](report));
  // A table has no room for them.
  if (options.format === "csv") printLines(io.stderr, ...remarksOf(report));
  if (accounts.failures.length > 0) return EXIT.failed;
  const hasGap = report.totals.tested < report.networks.length;
  return options.failOnGap && hasGap ? EXIT.thresholdReached : EXIT.fine;
}
