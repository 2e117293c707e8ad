import { basename } from "node:path";
import { PentestError } from "../../provider/common/error";
import { DAY } from "../../provider/model/calendar/intervals";
import { inEachRegion, printFailures, type RegionFailure, regionsOf } from "../connect";
import { connectionsOf } from "../connections";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { parsePeriod } from "../period";
import { painterFor, toJson } from "../render/style";
import { type AccountHistory, readHistory, readHosts } from "./history";
import { readExclusions, readInventory, type TableOptions } from "./inventory";
import { isGap } from "./model";
import { historiesOf, judgeNetworks, type Source, toNetworks } from "./networks";
import { coverageCsv } from "./render/csv";
import { coverageHtml } from "./render/html";
import { coverageText } from "./render/text";
import { remarksOf } from "./render/words";
import { buildReport, type CoverageReport } from "./report";

interface CoverageOptions extends ServiceOptions, TableOptions {
  accountColumn?: string;
  exclude?: string[];
  until?: string;
  /** In days. */
  maxAge: number;
  failOnGap?: true;
  format: "text" | "json" | "csv" | "html";
}

export async function run(io: Io, options: CoverageOptions, file: string): Promise<ExitCode> {
  const { exclude = [], maxAge } = options;
  if (file === "-" && exclude.includes("-"))
    throw new PentestError("--exclude: cannot read standard input, as the inventory does. Name a file.");
  const now = (io.runtime ?? Date).now();
  // A period that ended in the future would start too late, and make recent pentests stale.
  const until = Math.min(parsePeriod(options).until?.getTime() ?? now, now);
  const since = until - maxAge * DAY;
  const entries = await readInventory(io, file, options, { account: options.accountColumn });
  const exclusions = await readExclusions(io, exclude);

  // This machine's clock may be behind the service's, so a period that ends now leaves nothing out.
  const { sources, failures } = await readAccounts(
    io,
    options,
    until < now ? until : Number.POSITIVE_INFINITY,
  );
  printFailures(io, failures);
  const histories = historiesOf(sources);
  // A report in which everything is "never" must not stand for a question that nobody answered.
  if (histories.length === 0) return EXIT.failed;

  const networks = judgeNetworks(toNetworks(entries, sources, exclusions), sources, since);
  const lastPentests = networks.flatMap(({ judgements }) =>
    judgements.flatMap(({ evidence }) => evidence[0] ?? []),
  );
  const hosts = await readHosts(histories, new Set(lastPentests));
  const report = buildReport(networks, {
    histories,
    failures,
    hosts,
    exclusions,
    inventory: nameOf(file),
    excludeFiles: [...new Set(exclude)].map(nameOf),
    period: { since, until, now },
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
  if (failures.length > 0) return EXIT.failed;
  return options.failOnGap && report.networks.some(({ status }) => isGap(status))
    ? EXIT.thresholdReached
    : EXIT.fine;
}

async function readAccounts(
  io: Io,
  options: ServiceOptions,
  until: number,
): Promise<{ sources: Source[]; failures: RegionFailure[] }> {
  const regions = regionsOf(io, options);
  const outcomes = await Promise.all(
    regions.map((region) => inEachRegion([region], (service) => readHistory(service, until))),
  );
  const read = outcomes.flatMap(({ results }) => results);
  const sources = connectionsOf(io.env, options).map(
    ({ baseUrl, apiKeyEnv = "PENTEST_API_KEY" }, at): Source => {
      const own = outcomes[at]?.results[0];
      const history = own && read.find((other) => isSameAccount(own, other));
      return { baseUrl, companyName: history?.companyName, keyVariable: apiKeyEnv, history };
    },
  );
  return { sources, failures: outcomes.flatMap(({ failures }) => failures) };
}

/** Two keys of one account list the same pentests. */
function isSameAccount(a: AccountHistory, b: AccountHistory): boolean {
  const opId = a.evidence[0]?.pentest.opId;
  return a === b || (a.baseUrl === b.baseUrl && b.evidence.some(({ pentest }) => pentest.opId === opId));
}

function nameOf(file: string): string {
  return file === "-" ? "standard input" : basename(file);
}
