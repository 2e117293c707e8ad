/** Which rows of the inventory are one network, and which accounts judge it. */
import { groupBy } from "../../provider/common/group";
import { type Problem, refuse } from "../../provider/common/problem";
import { foldName, quote } from "../../provider/common/text";
import { type AddressSet, intersect, type Span, subtract } from "../../provider/model/scope/addresses";
import { scopeOf } from "../../provider/model/scope/scope";
import type { Account } from "../connect";
import type { AccountHistory, AccountPentest } from "./history";
import type { InventoryEntry } from "./inventory";
import { type Coverage, coverageOf, overlapsOf, type Target } from "./model";

/** One connection of the run. */
export interface Source extends Account {
  keyVariable: string;
  /** Absent if the account could not be read. Two keys of one account share it. */
  history?: AccountHistory;
}

export interface Network extends Target {
  range: Span;
  /** Those that list it. */
  entries: InventoryEntry[];
  /** For a private network, the connections that it may belong to. A public one is the same for all. */
  sources?: readonly Source[];
}

/** What one account says of a network, or all of them together. */
export interface Judgement extends Coverage<AccountPentest> {
  /** Absent if it is not of one account. */
  account?: Account;
  templatesComplete: boolean;
}

export interface JudgedNetwork extends Network {
  /** Several if it is private, and the pentests of several accounts have had it in scope. */
  judgements: [Judgement, ...Judgement[]];
}

/** The ranges that mean another place in every organisation. */
const PRIVATE = scopeOf([
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "127.0.0.0/8"],
  ...["fc00::/7", "fe80::/10", "::1"],
]).addresses;

const MAX_PROBLEMS = 20;

/** In the inventory's order. A range that is listed twice for one account is one network. */
export function toNetworks(
  entries: readonly InventoryEntry<"account">[],
  sources: readonly Source[],
  exclusions: AddressSet,
): Network[] {
  const sourcesByCell = resolveAccounts(entries, sources);
  const placed = entries.map((entry) => {
    const isPrivate = intersect([entry], PRIVATE).length > 0;
    return { entry, sources: isPrivate ? sourcesByCell.get(entry.cells.account ?? "") : undefined };
  });
  const accountOf = (source: Source): number =>
    sources.findIndex((other) => (other.history ?? other) === (source.history ?? source));
  const groups = groupBy(placed, ({ entry, sources = [] }) =>
    [entry.first, entry.last, ...new Set(sources.map(accountOf))].join(),
  );
  const excluded = new Map(overlapsOf(entries, exclusions));
  return Array.from(groups.values(), (group) => {
    const [{ entry, sources }] = group;
    const range = { first: entry.first, last: entry.last };
    const addresses = subtract([range], excluded.get(entry) ?? []);
    return { range, addresses, sources, entries: group.map((each) => each.entry) };
  });
}

/** The connections that each cell of `--account-column` names. An empty cell leaves the question open. */
function resolveAccounts(
  entries: readonly InventoryEntry<"account">[],
  sources: readonly Source[],
): Map<string, readonly Source[]> {
  const fold = (name: string): string => foldName(name).replace(/\/+$/, "");
  const namesOf = ({ baseUrl, companyName, keyVariable }: Source): string[] =>
    companyName === undefined ? [baseUrl, keyVariable] : [companyName, baseUrl, keyVariable];
  // The company of an account that was not read is not known, so an unknown name may be its.
  const unread = sources.filter(({ history }) => history === undefined);
  const resolved = new Map<string, readonly Source[]>();
  const problems: Problem[] = [];
  for (const [cell, [{ row }]] of groupBy(entries, ({ cells }) => cells.account ?? "")) {
    const named = sources.filter((source) => cell === "" || namesOf(source).map(fold).includes(fold(cell)));
    resolved.set(cell, named.length > 0 ? named : unread);
    if (named.length > 0 || unread.length > 0) continue;
    problems.push({
      field: "--account-column",
      value: `${quote(cell)} in row ${row}`,
      cause: "is no connection's company, URL or key variable",
      fix: `Add its --connection, or use one of: ${[...new Set(sources.flatMap(namesOf))].map(quote).join(", ")}.`,
    });
  }
  refuse("The inventory names accounts that are not known.", problems.slice(0, MAX_PROBLEMS));
  return resolved;
}

/** @param since the cut-off: a pentest that ended before it is stale */
export function judgeNetworks(
  networks: readonly Network[],
  sources: readonly Source[],
  since: number,
): JudgedNetwork[] {
  const histories = historiesOf(sources);
  const publics = networks.filter((network) => network.sources === undefined);
  const privates = networks.filter((network) => network.sources !== undefined);
  const byAll = coverageOf(publics, histories, since);
  const byEach = histories.map((history) => ({ history, judge: coverageOf(privates, [history], since) }));
  const byNone = coverageOf<AccountPentest>([], [], since);
  const listsAllTemplates = (some: readonly Source[]): boolean =>
    some.every(({ history }) => history !== undefined && !history.templatesUnseen);

  const judgementsOf = (network: Network): JudgedNetwork["judgements"] => {
    const candidates = network.sources;
    if (candidates === undefined)
      return [{ ...byAll(network), templatesComplete: listsAllTemplates(sources) }];
    const own = byEach
      .filter(({ history }) => candidates.some((source) => source.history === history))
      .map(({ history, judge }) => ({
        ...judge(network),
        account: history,
        templatesComplete: !history.templatesUnseen,
      }));
    const [first, ...others] = own.filter(({ evidence }) => evidence.length > 0);
    if (first) return [first, ...others];
    return [
      {
        ...byNone(network),
        account: candidates.length === 1 ? candidates[0] : undefined,
        templates: own.flatMap(({ templates }) => templates),
        templatesComplete: listsAllTemplates(candidates),
      },
    ];
  };
  return networks.map((network) => ({ ...network, judgements: judgementsOf(network) }));
}

/** Those of the accounts that were read, each once. */
export function historiesOf(sources: readonly Source[]): AccountHistory[] {
  return [...new Set(sources.flatMap(({ history }) => history ?? []))];
}
