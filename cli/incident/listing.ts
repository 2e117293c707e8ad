/** The output of `list`. The JSON and the CSV are documented in docs/commands.md: members may be added, never changed. */
import type { Pentest } from "../../provider/api/types";
import { count, listSome, printable } from "../../provider/common/text";
import { isLive } from "../../provider/pentests/states";
import { readTag } from "../../provider/pentests/tag";
import { type Account, nameAccount, type RegionFailure } from "../connect";
import { toCsv } from "../render/csv";
import { columns, toJson } from "../render/style";

export interface ListedPentest extends Pentest, Account {
  /** Its name ends in the launch tag, as that of a pentest launched by an `Op` does. */
  tagged: boolean;
  /** The name of the schedule that launched it, if that can be told. */
  schedule?: string;
}

export interface AccountList extends Account {
  showsScopes: boolean;
  pentests: ListedPentest[];
}

const CSV_COLUMNS = [
  ...(["opId", "name", "state", "opType", "tagged"] as const),
  ...(["scheduledAt", "launchedAt", "completedAt", "canceledAt"] as const),
  ...([
    "maxScope",
    "minScope",
    "excludeScope",
    "hostsCount",
    "weaknessesCount",
    "baseUrl",
    "companyName",
    "schedule",
  ] as const),
];

export function toListed(
  pentest: Pentest,
  { baseUrl, companyName }: Account,
  schedule?: string,
): ListedPentest {
  return { ...pentest, baseUrl, companyName, tagged: readTag(pentest.name) !== undefined, schedule };
}

export function toDocument(
  format: "json" | "csv",
  accounts: AccountList[],
  failures: RegionFailure[],
): string {
  const pentests = newestFirst(accounts.flatMap((account) => account.pentests));
  if (format === "csv")
    return toCsv(
      CSV_COLUMNS,
      pentests.map((pentest) => CSV_COLUMNS.map((column) => pentest[column])),
    );
  const listed = accounts.map(({ baseUrl, companyName }) => ({ baseUrl, companyName }));
  return `${toJson({ version: 1, pentests, accounts: listed, failures })}\n`;
}

function newestFirst(pentests: ListedPentest[]): ListedPentest[] {
  return pentests
    .map((pentest) => ({ pentest, at: Date.parse(pentest.scheduledAt ?? "") || 0 }))
    .sort((a, b) => b.at - a.at)
    .map(({ pentest }) => pentest);
}

export function toText(account: AccountList): string {
  const { pentests, showsScopes } = account;
  const live = pentests.filter(({ state }) => isLive(state)).length;
  const headline = `${nameAccount(account)}: ${count(pentests.length, "pentest")} listed, ${live} live`;
  if (pentests.length === 0) return headline;
  const rows = newestFirst(pentests).map((pentest) => [
    printable(pentest.opId),
    printable(pentest.state ?? "unknown"),
    toMinute(pentest.scheduledAt),
    toMinute(pentest.completedAt ?? pentest.canceledAt),
    pentest.tagged ? "yes" : "no",
    printable(pentest.name ?? "", 80),
    showsScopes ? describeScope(pentest) : "not shown",
  ]);
  const header = ["ID", "STATE", "CREATED (UTC)", "ENDED (UTC)", "TAGGED", "NAME", "SCOPE"];
  return [headline, ...columns([header, ...rows])].join("\n");
}

function toMinute(time: string | undefined): string {
  const at = Date.parse(time ?? "");
  return Number.isNaN(at) ? "-" : new Date(at).toISOString().slice(0, 16).replace("T", " ");
}

function describeScope({ maxScope = [], minScope = [], excludeScope = [] }: Pentest): string {
  const some = (entries: string[]): string => printable(listSome(entries, 3));
  let scope = "none set";
  if (maxScope.length > 0) scope = some(maxScope);
  else if (minScope.length > 0) scope = `at least ${some(minScope)}`;
  return excludeScope.length > 0 ? `${scope}; except ${some(excludeScope)}` : scope;
}
