import { sessionUser } from "../../provider/api/operations/account";
import { listPentests } from "../../provider/api/operations/pentests";
import type { Service } from "../../provider/api/service";
import { listLiveOps } from "../../provider/pentests/live";
import { readTag } from "../../provider/pentests/tag";
import { inEachRegion, printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { parsePeriod } from "../period";
import { type AccountList, toDocument, toText } from "./listing";

interface ListOptions extends ServiceOptions {
  live?: true;
  since?: string;
  format: "text" | "json" | "csv";
}

export async function run(io: Io, options: ListOptions): Promise<ExitCode> {
  const { since } = parsePeriod(options);
  const { format } = options;
  let gap = "";
  const { results, failures } = await inEachRegion(regionsOf(io, options), async (service) => {
    const account = await readAccount(service, options.live === true, since);
    // A person sees each region as it answers, however long another takes.
    if (format === "text") printLines(io.stdout, gap + toText(account));
    gap = "\n";
    return account;
  });
  // An empty list must never stand for a question that nobody answered.
  if (format !== "text" && results.length > 0) io.stdout.write(toDocument(format, results, failures));
  printFailures(io, failures);
  return failures.length === 0 ? EXIT.fine : EXIT.failed;
}

async function readAccount(
  service: Service,
  onlyLive: boolean,
  since: Date | undefined,
): Promise<AccountList> {
  const filters = since && [{ field: "scheduled_at", greaterThanOrEqual: since.toISOString().slice(0, 19) }];
  const [rows, user] = await Promise.all([
    onlyLive ? listLiveOps(service) : listPentests(service, { filters }),
    sessionUser(service).catch(() => undefined),
  ]);
  const { baseUrl } = service;
  const companyName = user?.companyName;
  return {
    baseUrl,
    companyName,
    showsScopes: service.dialect.has("Pentest", "max_scope"),
    pentests: rows
      .filter(({ scheduledAt = "" }) => !(since && Date.parse(scheduledAt) < since.getTime()))
      .map((pentest) => ({ ...pentest, baseUrl, companyName, tagged: readTag(pentest.name) !== undefined })),
  };
}
