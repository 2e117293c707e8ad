/** A list of pentests. The JSON and the CSV are public: members and columns may be added, never changed. */
import { type Account, nameAccount, type ReadFailure } from "../programme/accounts";
import { minuteOf, timeOf } from "../programme/times";
import type { Pentest } from "../provider/api/types";
import { count, listSome, printable } from "../provider/common/text";
import { isLive } from "../provider/pentests/states";
import { writeCsv } from "./formats/csv";
import { columns } from "./formats/text";
import { type EnvelopeJson, envelopeJson, type ListedPentestJson } from "./json";

export interface ListRow extends ListedPentestJson {
  /** In a list of what touched an address: the pentest's actions on it, oldest first. */
  actions?: { startedAt: string; module?: string }[];
  /** The address from which it attacked, where the service shows that. */
  agentAddress?: string;
}

export interface AccountList extends Account {
  showsScopes: boolean;
  pentests: ListRow[];
  /** The address whose pentests these are, if that was the question. */
  touched?: string;
  /** The logs that were not read. */
  failures: ReadFailure[];
}

export interface ListJson extends EnvelopeJson<"incomplete" | "reported"> {
  pentests: ListRow[];
}

const CSV_COLUMNS = [
  ...([
    "opId",
    "name",
    "state",
    "opType",
    "tagged",
    "scheduledAt",
    "launchedAt",
    "completedAt",
    "canceledAt",
  ] as const),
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
const TOUCH_COLUMNS = ["agentAddress", "actionStartedAt", "actionModule"] as const;
const MAX_ACTIONS_SHOWN = 20;

export function listJson(accounts: AccountList[], failures: ReadFailure[]): ListJson {
  const pentests = newestFirst(accounts.flatMap((account) => account.pentests));
  const verdict = verdictOf(pentests, accounts[0]?.touched, failures.length > 0);
  return {
    ...envelopeJson({
      outcome: failures.length > 0 ? "incomplete" : "reported",
      verdict,
      accounts,
      failures,
    }),
    pentests,
  };
}

/** A list of what touched an address has a row for each action. */
export function listCsv(accounts: AccountList[], failures: ReadFailure[]): string {
  const rows = newestFirst(accounts.flatMap((account) => account.pentests)).flatMap(
    (row) =>
      row.actions?.map(({ startedAt, module }) => ({
        ...row,
        actionStartedAt: startedAt,
        actionModule: module,
      })) ?? row,
  );
  return writeCsv(
    [...CSV_COLUMNS, ...(accounts.some(({ touched }) => touched) ? TOUCH_COLUMNS : [])],
    // The file may travel without the exit code, and must not pass for the whole.
    [...failures.map(({ baseUrl, message }) => ({ state: "incomplete", name: message, baseUrl })), ...rows],
  );
}

/** One account's part, so that a person sees each as soon as it answers. */
export function listText(account: AccountList): string {
  const { pentests, showsScopes, touched, failures } = account;
  const headline = `${nameAccount(account)}: ${verdictOf(pentests, touched, failures.length > 0)}`;
  if (pentests.length === 0) return headline;
  const sorted = newestFirst(pentests);
  const rows = sorted.map((pentest) => [
    printable(pentest.opId),
    printable(pentest.state ?? "unknown"),
    toMinute(pentest.scheduledAt),
    toMinute(pentest.completedAt ?? pentest.canceledAt),
    pentest.tagged ? "yes" : "no",
    printable(pentest.name ?? "", 80),
    showsScopes ? describeScope(pentest) : "not shown",
  ]);
  const [header = "", ...lines] = columns([
    ["ID", "STATE", "CREATED (UTC)", "ENDED (UTC)", "TAGGED", "NAME", "SCOPE"],
    ...rows,
  ]);
  return [
    headline,
    header,
    ...sorted.flatMap((pentest, at) => [lines[at], ...describeActions(pentest)]),
  ].join("\n");
}

/** "None" is said only if everything was read. */
function verdictOf(pentests: ListRow[], touched: string | undefined, isIncomplete: boolean): string {
  const live = pentests.filter(({ state }) => isLive(state)).length;
  if (touched === undefined)
    return `${isIncomplete ? "Incomplete: " : ""}${count(pentests.length, "pentest")} listed, ${live} live`;
  const found = `${count(pentests.length, "pentest")} acted on ${touched}`;
  if (!isIncomplete) return pentests.length > 0 ? found : `No pentest acted on ${touched}`;
  return pentests.length > 0
    ? `Incomplete: at least ${found}, and some logs were not read`
    : `Incomplete: some logs were not read, so a pentest may have acted on ${touched}`;
}

function describeActions({ actions, agentAddress }: ListRow): string[] {
  if (actions === undefined) return [];
  const more = actions.length - MAX_ACTIONS_SHOWN;
  const second = (time = ""): string => time.slice(0, 19).replace("T", " ");
  return [
    `  ${count(actions.length, "action")}${agentAddress ? `, from the agent at ${printable(agentAddress)}` : ""}:`,
    ...actions
      .slice(0, MAX_ACTIONS_SHOWN)
      .map(({ startedAt, module = "" }) => `    ${second(startedAt)}  ${printable(module)}`),
    ...(more > 0
      ? [
          `    And ${count(more, "more", "more")}, up to ${second(actions.at(-1)?.startedAt)}: the JSON has all.`,
        ]
      : []),
  ];
}

function newestFirst(pentests: ListRow[]): ListRow[] {
  return pentests
    .map((pentest) => ({ pentest, at: timeOf(pentest.scheduledAt) ?? 0 }))
    .sort((a, b) => b.at - a.at)
    .map(({ pentest }) => pentest);
}

function toMinute(time: string | undefined): string {
  const at = timeOf(time);
  return at === undefined ? "-" : minuteOf(at);
}

function describeScope({ maxScope = [], minScope = [], excludeScope = [] }: Pentest): string {
  const some = (entries: string[]): string => printable(listSome(entries, 3));
  let scope = "none set";
  if (maxScope.length > 0) scope = some(maxScope);
  else if (minScope.length > 0) scope = `at least ${some(minScope)}`;
  return excludeScope.length > 0 ? `${scope}; except ${some(excludeScope)}` : scope;
}
