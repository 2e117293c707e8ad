import { accountOf, inEachRegion, type ReadProgress } from "../../programme/accounts";
import { mayReach, scopeOfPentest } from "../../programme/pentests";
import { timeOf, toIso } from "../../programme/times";
import { findTouches } from "../../programme/touched";
import { createdBetween, listPentests, showsScopes } from "../../provider/api/operations/pentests";
import { listScheduleStatuses, listSchedules } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { quote, suggest } from "../../provider/common/text";
import { type AddressSet, formatAddress } from "../../provider/model/scope/addresses";
import { addressOf } from "../../provider/model/scope/entry";
import { listLiveOps } from "../../provider/pentests/live";
import { linkToSchedules, type ScheduleLinks } from "../../provider/pentests/scheduled";
import { isLive } from "../../provider/pentests/states";
import { readTag } from "../../provider/pentests/tag";
import { toJson } from "../../report/formats/json";
import { listedPentestJson } from "../../report/json";
import { type AccountList, type ListRow, listCsv, listJson, listText } from "../../report/list";
import { printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { type Period, parsePeriod } from "../period";
import { withProgress } from "../reporting";
import { parseReaching } from "./reaching";

interface ListOptions extends ServiceOptions {
  live?: true;
  since?: string;
  until?: string;
  schedule?: string[];
  reaching?: string[];
  touched?: string;
  format: "text" | "json" | "csv";
}

/** The options, parsed. */
interface ListQuestion extends Period, Pick<ListOptions, "live" | "schedule" | "format"> {
  reaching?: AddressSet;
  touched?: bigint;
  progress?: ReadProgress;
  /** Gains each account's schedules, and each deleted one whose pentests were asked for and found. */
  scheduleNames: Set<string>;
}

export async function run(io: Io, options: ListOptions): Promise<ExitCode> {
  const { live, schedule, format } = options;
  const question: ListQuestion = {
    ...{ live, schedule, format, ...parsePeriod(options), scheduleNames: new Set() },
    reaching: options.reaching && parseReaching(options.reaching),
    touched: options.touched === undefined ? undefined : parseTouched(options.touched),
  };
  const regions = regionsOf(io, options);
  let gap = "";
  const show = (account: AccountList): AccountList => {
    if (format === "text") printLines(io.stdout, gap + listText(account));
    gap = "\n";
    return account;
  };
  // A person sees each region's pentests as it answers, however long another takes. Logs take long everywhere.
  const read = await (question.touched === undefined
    ? inEachRegion(regions, (service) => readAccount(service, question).then(show))
    : withProgress(io, (progress) =>
        inEachRegion(regions, (service) => readAccount(service, { ...question, progress })),
      ));
  const accounts = question.touched === undefined ? read.results : read.results.map(show);
  const failures = [...read.failures, ...accounts.flatMap((account) => account.failures)];
  // An empty list must never stand for a question that nobody answered.
  const unknown = schedule?.find((name) => !question.scheduleNames.has(name));
  if (unknown !== undefined && failures.length === 0) {
    const fix = suggest(unknown, question.scheduleNames, "Give its name in the portal.");
    throw new PentestError(`--schedule: ${quote(unknown)} is not a schedule of any account. ${fix}`);
  }
  if (format !== "text" && accounts.length > 0)
    printLines(
      io.stdout,
      format === "csv" ? listCsv(accounts, failures) : toJson(listJson(accounts, failures)),
    );
  printFailures(io, failures);
  return failures.length === 0 ? EXIT.fine : EXIT.failed;
}

function parseTouched(text: string): bigint {
  const address = addressOf(text.trim());
  if (address !== undefined) return address;
  throw new PentestError(
    `--touched: ${quote(text)} is not one address. Write one such as 10.1.0.5: the service cannot search its logs for a range or a name. For a network, use --reaching.`,
  );
}

async function readAccount(service: Service, question: ListQuestion): Promise<AccountList> {
  const { schedule: wanted, touched, format, scheduleNames } = question;
  const [{ found, failures }, account] = await Promise.all([
    readPentests(service, question),
    accountOf(service),
  ]);
  let links: ScheduleLinks | undefined;
  if (wanted) links = await readLinks(service, true, wanted, scheduleNames);
  else if (format !== "text" && found.length > 0) {
    const hasUntagged = found.some(({ pentest }) => readTag(pentest.name) === undefined);
    links = await readLinks(service, hasUntagged, [], scheduleNames).catch((error: unknown) => {
      service.runtime.warn(`No pentest is shown with its schedule. ${describeError(error)}`);
      return undefined;
    });
  }
  const pentests = found
    .map(
      ({ pentest, ...touch }): ListRow => ({
        ...listedPentestJson(pentest, account, links?.scheduleOf(pentest)),
        ...touch,
      }),
    )
    .filter(({ schedule }) => wanted === undefined || (schedule !== undefined && wanted.includes(schedule)));
  for (const { schedule } of pentests) if (schedule !== undefined) scheduleNames.add(schedule);
  return {
    ...account,
    showsScopes: showsScopes(service),
    pentests,
    touched: touched === undefined ? undefined : formatAddress(touched),
    failures: failures.map((message) => ({ baseUrl: service.baseUrl, message })),
  };
}

async function readPentests(
  service: Service,
  { live, since, until, reaching, touched, progress }: ListQuestion,
): Promise<{
  found: ({ pentest: Pentest } & Pick<ListRow, "actions" | "agentAddress">)[];
  failures: string[];
}> {
  const isWanted = ({ pentest }: { pentest: Pentest }): boolean =>
    (!live || isLive(pentest.state)) && (!reaching || mayReach(scopeOfPentest(pentest), reaching));
  if (touched !== undefined) {
    const { touches, failures } = await findTouches(service, {
      address: touched,
      since,
      until,
      isWanted,
      progress,
    });
    const found = touches.map(({ record: { pentest, agentAddress }, actions }) => ({
      pentest,
      agentAddress,
      actions: actions.map(({ startedAt, module }) => ({ startedAt: toIso(startedAt), module })),
    }));
    return { found, failures };
  }
  const filters = createdBetween(since, until && until + 1000);
  const rows = await (live
    ? listLiveOps(service)
    : listPentests(service, filters.length > 0 ? { filters } : {}));
  const inPeriod = rows.filter(({ scheduledAt }) => {
    const at = timeOf(scheduledAt);
    return at === undefined || (at >= (since ?? at) && at <= (until ?? at));
  });
  return { found: inPeriod.map((pentest) => ({ pentest })).filter(isWanted), failures: [] };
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
