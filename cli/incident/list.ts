import { sessionUser } from "../../provider/api/operations/account";
import { createdBetween, listPentests, showsScopes } from "../../provider/api/operations/pentests";
import { listScheduleStatuses, listSchedules } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { quote, suggest } from "../../provider/common/text";
import { listLiveOps } from "../../provider/pentests/live";
import { linkToSchedules, type ScheduleLinks } from "../../provider/pentests/scheduled";
import { readTag } from "../../provider/pentests/tag";
import { inEachRegion, printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { type Period, parsePeriod } from "../period";
import { type AccountList, toDocument, toListed, toText } from "./listing";
import { mayReach, parseReaching } from "./reaching";

interface ListOptions extends ServiceOptions {
  live?: true;
  since?: string;
  until?: string;
  schedule?: string[];
  reaching?: string[];
  format: "text" | "json" | "csv";
}

export async function run(io: Io, options: ListOptions): Promise<ExitCode> {
  const period = parsePeriod(options);
  const addresses = options.reaching && parseReaching(options.reaching);
  const { format } = options;
  const scheduleNames = new Set<string>();
  let gap = "";
  const { results, failures } = await inEachRegion(regionsOf(io, options), async (service) => {
    const account = await readAccount(service, options, period, scheduleNames);
    if (addresses) account.pentests = account.pentests.filter((pentest) => mayReach(pentest, addresses));
    // A person sees each region as it answers, however long another takes.
    if (format === "text") printLines(io.stdout, gap + toText(account));
    gap = "\n";
    return account;
  });
  // An empty list must never stand for a question that nobody answered.
  const unknown = options.schedule?.find((name) => !scheduleNames.has(name));
  if (unknown !== undefined && failures.length === 0) {
    const fix = suggest(unknown, scheduleNames, "Give its name in the portal.");
    throw new PentestError(`--schedule: ${quote(unknown)} is not a schedule of any account. ${fix}`);
  }
  if (format !== "text" && results.length > 0) io.stdout.write(toDocument(format, results, failures));
  printFailures(io, failures);
  return failures.length === 0 ? EXIT.fine : EXIT.failed;
}

/** @param scheduleNames gains the account's schedules, and each deleted one whose pentests were asked for and found */
async function readAccount(
  service: Service,
  { live, schedule: wanted, format }: ListOptions,
  period: Period,
  scheduleNames: Set<string>,
): Promise<AccountList> {
  const [rows, user] = await Promise.all([
    readPentests(service, live === true, period),
    sessionUser(service).catch(() => undefined),
  ]);
  let links: ScheduleLinks | undefined;
  if (wanted) links = await readLinks(service, true, wanted, scheduleNames);
  else if (format !== "text" && rows.length > 0) {
    const hasUntagged = rows.some(({ name }) => readTag(name) === undefined);
    links = await readLinks(service, hasUntagged, [], scheduleNames).catch((error: unknown) => {
      service.runtime.warn(`No pentest is shown with its schedule. ${describeError(error)}`);
      return undefined;
    });
  }
  const account = { baseUrl: service.baseUrl, companyName: user?.companyName };
  const pentests = rows
    .map((pentest) => toListed(pentest, account, links?.scheduleOf(pentest)))
    .filter(({ schedule }) => wanted === undefined || (schedule !== undefined && wanted.includes(schedule)));
  for (const { schedule } of pentests) if (schedule !== undefined) scheduleNames.add(schedule);
  return { ...account, showsScopes: showsScopes(service), pentests };
}

async function readPentests(
  service: Service,
  onlyLive: boolean,
  { since, until }: Period,
): Promise<Pentest[]> {
  const filters = createdBetween(since?.getTime(), until && until.getTime() + 1000);
  const query = filters.length > 0 ? { filters } : {};
  const rows = await (onlyLive ? listLiveOps(service) : listPentests(service, query));
  return rows.filter(({ scheduledAt = "" }) => {
    const at = new Date(scheduledAt);
    return !(since && at < since) && !(until && at > until);
  });
}

/** @param needsParams only pentests without a tag need the schedules' params, which may be very large */
async function readLinks(
  service: Service,
  needsParams: boolean,
  wanted: string[],
  scheduleNames: Set<string>,
): Promise<ScheduleLinks> {
  const list = needsParams ? listSchedules : listScheduleStatuses;
  const schedules = service.dialect.can("listSchedules") ? await list(service) : [];
  for (const { name } of schedules) scheduleNames.add(name);
  // The tag outlives its schedule.
  const links = linkToSchedules([...schedules, ...wanted.map((name) => ({ name }))]);
  const unlinked = wanted.find((name) => !links.isLinked(name));
  if (unlinked === undefined) return links;
  throw new PentestError(
    `--schedule: the pentests of ${quote(unlinked)} cannot be told from others. Give them a name of their own in the portal, or adopt the schedule.`,
  );
}
