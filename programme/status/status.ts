/** How the programme is going, in every account: each schedule's health, the open weaknesses, and broken rules. */
import { groupBy } from "../../provider/common/group";
import { compare, compareNames, count, listSome, quote, suggest } from "../../provider/common/text";
import { DAY, type Interval } from "../../provider/model/calendar";
import type { Guardrails } from "../../provider/model/guardrails";
import type { AddressSet } from "../../provider/model/scope/addresses";
import {
  type Account,
  type Envelope,
  inEachAccount,
  nameAccount,
  type ReadProgress,
  type Region,
} from "../accounts";
import { WITHOUT_HOST_LISTS } from "../hosts";
import { type InventoryEntry, Owners } from "../inventory";
import { OptionError } from "../optionError";
import { mayReach, scopeOfPentest } from "../pentests";
import type { Acceptance, AppliedAcceptance } from "../weaknesses/acceptances";
import { type FindingJudgement, judgeFindings } from "../weaknesses/compare";
import { compareSeverities, countBySeverity, type Severity } from "../weaknesses/finding";
import { severityAt, type TrackedWeakness } from "../weaknesses/tracker";
import { type AccountStatus, type RuleBreach, readAccount, type ScheduleReport } from "./account";
import { allowanceOf, type Deadlines, longestAllowance } from "./deadlines";
import { HEALTHS } from "./health";
import { judgedRulesOf } from "./rules";

/** Times are in milliseconds. */
export interface StatusRequest {
  now: number;
  since?: number;
  until?: number;
  /** Keeps these schedules, and what they found. */
  schedules?: readonly string[];
  /** Keeps these owners' weaknesses, and nothing of anyone else's. */
  owners?: readonly string[];
  maxIdleDays: number;
  acceptances: readonly Acceptance[];
  deadlines: Deadlines;
  inventory?: readonly InventoryEntry[];
  guardrails?: Guardrails;
  /** Printable sentences about rules that exist and were not given. */
  unseenRules?: string[];
  progress?: ReadProgress;
}

/** A weakness, with whose it is. */
export interface OwnedWeakness {
  tracked: TrackedWeakness;
  account: Account;
  /** Empty if the inventory names none. */
  owners: readonly string[];
  /** An earlier pentest, which was not needed, may have had it too. */
  mayBeOlder: boolean;
}

export interface OpenWeakness extends OwnedWeakness, FindingJudgement {
  /** When its time is up, if it has a deadline. */
  dueAt?: number;
  overdue: boolean;
}

/** `failed` is what a check fails for. `unsure` means that nothing failed, but something needs a look. */
export type StatusOutcome = "incomplete" | "failed" | "unsure" | "passed";

/** How many weaknesses were open at the end of one stretch of the period. */
export interface TrendPoint extends Interval {
  counts: Record<Severity, number>;
}

export interface StatusReport extends Envelope<StatusOutcome> {
  since: number;
  at: number;
  now: number;
  /** An empty list of owners stands for the weaknesses that have none. */
  filter: { schedules?: readonly string[]; owners?: readonly string[] };
  /** A check cannot pass: the report is incomplete, a schedule is unlinked, there is none, or rules were not seen. */
  isUnjudged: boolean;
  /** Worst first. */
  schedules: ScheduleReport[];
  /** Overdue ones first, then new and worse ones, and within each the worst. */
  weaknesses: OpenWeakness[];
  /** Those that were closed within the period, worst first. */
  gone: OwnedWeakness[];
  trend: TrendPoint[];
  hasInventory: boolean;
  breaches: RuleBreach[];
  acceptances: AppliedAcceptance[];
  unseenRules: string[];
  /** Printable. */
  notes: string[];
}

/** What was read, from which the whole report or any owner's can be made. */
export interface ProgrammeStatus {
  /** Those of the inventory, or those that were asked for. */
  owners: string[];
  /** @param owners in place of those of the request. An empty list stands for the weaknesses that have no owner. */
  report(owners?: readonly string[]): StatusReport;
}

const DEFAULT_PERIOD_MS = 90 * DAY;
/** So a quarter has a point for each week, and any period fits a phone. */
const MAX_TREND_POINTS = 13;

export async function readStatus(
  regions: readonly Region[],
  request: StatusRequest,
): Promise<ProgrammeStatus> {
  const { now, deadlines, maxIdleDays, progress } = request;
  const rules = request.guardrails && judgedRulesOf(request.guardrails);
  const at = Math.min(request.until ?? now, now);
  const since = request.since ?? at - DEFAULT_PERIOD_MS;
  if (since > at) throw new OptionError("since", "is in the future. Give an earlier date.");
  const inventory = request.inventory && new Owners(request.inventory);
  const wantedOwners = request.owners?.map((name) => requireOwner(name, inventory));

  const horizon = Math.min(since, at - longestAllowance(deadlines));
  const options = { now, since, at, horizon, isPast: at < now, maxIdleDays, rules, progress };
  const { results: accounts, failures } = await inEachAccount(regions, (service) =>
    readAccount(service, options),
  );
  if (failures.length === 0) requireSchedules(request.schedules ?? [], accounts);
  labelNamesakes(accounts.flatMap((account) => account.schedules ?? []));

  const tracked = accounts.flatMap((account) => account.weaknesses);
  const ownersByAddress = inventory?.ofAddresses(tracked.flatMap(({ address }) => address ?? []));
  const weaknesses = accounts.flatMap(({ account, weaknesses, hasUnreadBefore }) =>
    weaknesses
      .filter(({ closed, lastSeenBy }) => (closed?.at ?? lastSeenBy.record.endedAt) >= since)
      .filter(({ schedules }) => request.schedules?.some((name) => schedules.includes(name)) ?? true)
      .map((each) => ({
        tracked: each,
        account,
        owners: ownersByAddress?.get(each.address ?? -1n) ?? NOBODY,
        mayBeOlder: hasUnreadBefore(each),
      })),
  );
  const allFailures = [
    ...failures,
    ...accounts.flatMap(({ account, failures }) =>
      failures.map((message) => ({ baseUrl: account.baseUrl, message })),
    ),
  ];
  const facts = { request, since, at, accounts, failures: allFailures, weaknesses, inventory };
  return {
    owners: wantedOwners ?? inventory?.names ?? [],
    report: (owners = wantedOwners) => buildReport(facts, owners),
  };
}

const NOBODY: readonly string[] = [];

interface StatusFacts extends Pick<StatusReport, "since" | "at" | "failures"> {
  request: StatusRequest;
  accounts: AccountStatus[];
  weaknesses: OwnedWeakness[];
  inventory?: Owners;
}

function buildReport(facts: StatusFacts, owners: readonly string[] | undefined): StatusReport {
  const { request, since, at, accounts, failures, inventory } = facts;
  const { now, unseenRules = [] } = request;
  const kept = facts.weaknesses
    .filter(
      (each) =>
        !owners ||
        (owners.length === 0 ? !each.owners[0] : each.owners.some((name) => owners.includes(name))),
    )
    .sort(worstWeaknessFirst);
  const { open, acceptances } = judgeOpen(kept, facts);

  const networks = owners && inventory?.networksOf(owners);
  const isTheirs = (scope: AddressSet | undefined): boolean =>
    !networks || (scope !== undefined && mayReach(scope, networks));
  const finders = new Set(owners && kept.flatMap(({ tracked }) => tracked.schedules));
  const all = accounts.flatMap((account) => account.schedules ?? []);
  const schedules = all
    .filter(({ name, isDeleted }) => request.schedules?.includes(name) ?? !isDeleted)
    .filter(({ name, scope }) => isTheirs(scope) || finders.has(name))
    .sort(
      (a, b) =>
        Number(b.unhealthy) - Number(a.unhealthy) ||
        HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) ||
        compareNames(a.label, b.label),
    );
  const breaches = accounts
    .flatMap((account) => account.breaches)
    .filter(({ record }) => !networks || isTheirs(scopeOfPentest(record.pentest)));

  const isFiltered = owners !== undefined || request.schedules !== undefined;
  const deleted = isFiltered ? [] : all.filter(({ isDeleted }) => isDeleted).map(({ name }) => quote(name));
  const hasNoSchedule = failures.length === 0 && all.every(({ isDeleted }) => isDeleted);
  const judged = { schedules, weaknesses: open, breaches, failures, unseenRules };
  const { outcome, verdict } = judge(judged, hasNoSchedule);
  return {
    ...judged,
    outcome,
    verdict: accounts.every(({ listsHosts }) => listsHosts) ? verdict : `${verdict}. ${WITHOUT_HOST_LISTS}`,
    accounts: accounts.map(({ account }) => account),
    since,
    at,
    now,
    filter: { schedules: request.schedules, owners },
    isUnjudged:
      failures.length > 0 ||
      hasNoSchedule ||
      unseenRules.length > 0 ||
      schedules.some(({ health }) => health === "unlinked"),
    gone: kept.filter(({ tracked }) => tracked.closed && !tracked.hasReturned),
    trend: trendOf(kept, since, at),
    hasInventory: inventory !== undefined,
    // An acceptance that matches none of an owner's weaknesses is someone else's.
    acceptances: acceptances.filter(({ matches }) => matches > 0 || !owners),
    notes: [
      ...(request.guardrails?.exempt?.length
        ? ["The rules' exemptions were not applied, as a pentest does not show which resource launched it."]
        : []),
      ...(at < now
        ? ["The pentests are as they stood at the end of the period. The schedules and Runners are today's."]
        : []),
      ...(deleted.length > 0
        ? [
            `Left out as deleted: ${count(deleted.length, "schedule")} without any action (${listSome(deleted)}).`,
          ]
        : []),
      ...accounts.flatMap(({ account, notes }) =>
        notes.map((note) => (accounts.length > 1 ? `${account.baseUrl}: ${note}` : note)),
      ),
    ],
  };
}

function judgeOpen(
  weaknesses: readonly OwnedWeakness[],
  { request: { acceptances, deadlines }, at }: StatusFacts,
): { open: OpenWeakness[]; acceptances: AppliedAcceptance[] } {
  const stillOpen = weaknesses.filter(({ tracked }) => tracked.closed === undefined);
  const before = new Map(stillOpen.map(({ tracked }) => [tracked.finding, tracked.severityBefore]));
  const judged = judgeFindings([...before.keys()], (finding) => before.get(finding), { acceptances, at });
  const open = stillOpen.map((weakness): OpenWeakness => {
    const { finding, firstSeenAt } = weakness.tracked;
    const judgement = judged.judge(finding);
    const allowance = judgement.status === "accepted" ? undefined : allowanceOf(finding.severity, deadlines);
    const dueAt = allowance === undefined ? undefined : firstSeenAt + allowance;
    return { ...weakness, ...judgement, dueAt, overdue: dueAt !== undefined && at > dueAt };
  });
  return { open: open.sort((a, b) => urgencyOf(a) - urgencyOf(b)), acceptances: judged.acceptances };
}

export const STANDINGS = ["overdue", "new", "worse", "known", "accepted"] as const;

/** The one word by which a weakness is listed. */
export function standingOf({ overdue, status }: OpenWeakness): (typeof STANDINGS)[number] {
  if (overdue) return "overdue";
  return status === "ignored" ? "accepted" : status;
}

/** The lower, the sooner it is listed. */
export function urgencyOf(weakness: OpenWeakness): number {
  const standing = standingOf(weakness);
  return STANDINGS.indexOf(standing === "worse" ? "new" : standing);
}

/** Within one vulnerability, by address and port, as numbers. */
function worstWeaknessFirst({ tracked: a }: OwnedWeakness, { tracked: b }: OwnedWeakness): number {
  return (
    compareSeverities(a.finding.severity, b.finding.severity) ||
    (b.finding.score ?? 0) - (a.finding.score ?? 0) ||
    compare(a.finding.name, b.finding.name) ||
    Number(a.address === undefined) - Number(b.address === undefined) ||
    compare(a.address ?? 0n, b.address ?? 0n) ||
    (a.finding.port ?? 0) - (b.finding.port ?? 0)
  );
}

/** Equal numbers of days that end with the period. The first takes what is left over, so that it is never short of a run. */
function trendOf(weaknesses: readonly OwnedWeakness[], since: number, at: number): TrendPoint[] {
  const days = Math.max(Math.ceil((at - since) / DAY), 1);
  const step = Math.ceil(days / MAX_TREND_POINTS) * DAY;
  const amount = Math.floor((days * DAY) / step);
  return Array.from({ length: amount }, (_, index) => {
    const end = at + 1 - (amount - 1 - index) * step;
    const severities = weaknesses.flatMap(({ tracked }) => severityAt(tracked, end - 1) ?? []);
    return { start: index === 0 ? since : end - step, end, counts: countBySeverity(severities) };
  });
}

function labelNamesakes(schedules: readonly ScheduleReport[]): void {
  for (const namesakes of groupBy(schedules, ({ name }) => name).values())
    if (namesakes.length > 1)
      for (const each of namesakes) each.label = `${each.name} at ${nameAccount(each)}`;
}

/** A misspelt name must not pass for an owner, or a schedule, with nothing wrong. */
function requireOwner(name: string, inventory: Owners | undefined): string {
  if (inventory === undefined) throw new OptionError("owners", "needs an inventory that names the owners.");
  const owner = inventory.find(name);
  if (owner !== undefined) return owner;
  const fix = suggest(name, inventory.names, `Use one of: ${listSome(inventory.names.map(quote), 20)}.`);
  throw new OptionError("owners", `the inventory has no owner ${quote(name)}. ${fix}`);
}

function requireSchedules(wanted: readonly string[], accounts: readonly AccountStatus[]): void {
  if (accounts.some(({ schedules }) => schedules === undefined)) return;
  const names = accounts.flatMap(({ schedules = [] }) => schedules.map(({ name }) => name));
  const missing = wanted.find((name) => !names.includes(name));
  if (missing === undefined) return;
  const fix = suggest(missing, names, "The report of all schedules shows their names.");
  throw new OptionError("schedules", `there is no schedule ${quote(missing)}. ${fix}`);
}

function judge(
  facts: Pick<StatusReport, "schedules" | "weaknesses" | "breaches" | "failures" | "unseenRules">,
  hasNoSchedule: boolean,
): Pick<StatusReport, "outcome" | "verdict"> {
  const { schedules, weaknesses, breaches, failures, unseenRules } = facts;
  const some = <T>(items: readonly T[], isSo: (item: T) => unknown, one: string, many: string): string[] => {
    const amount = items.filter(isSo).length;
    return amount > 0 ? [count(amount, one, many)] : [];
  };
  const ofAll = `of ${count(schedules.length, "schedule")}`;
  const faults = [
    ...some(schedules, ({ unhealthy }) => unhealthy, `${ofAll} is unhealthy`, `${ofAll} are unhealthy`),
    ...some(weaknesses, ({ overdue }) => overdue, "weakness is overdue", "weaknesses are overdue"),
    ...some(
      [...new Set(breaches.map(({ record }) => record))],
      Boolean,
      "pentest broke a rule",
      "pentests broke a rule",
    ),
  ];
  const healthy = schedules.filter(({ unhealthy }) => !unhealthy);
  const doubts = [
    ...(["stopped", "suspended", "unlinked"] as const).flatMap((kind) =>
      some(healthy, ({ health }) => health === kind, `schedule is ${kind}`, `schedules are ${kind}`),
    ),
    ...some(
      healthy,
      (each) => each.runnerTrouble,
      "schedule's Runner needs a look",
      "schedules' Runners need a look",
    ),
    ...(hasNoSchedule ? ["there is no schedule"] : []),
    ...(!hasNoSchedule && schedules.length === 0 && failures.length === 0
      ? ["no schedule reaches these networks"]
      : []),
    ...(unseenRules.length > 0 ? ["some rules could not be seen"] : []),
  ];
  const list = new Intl.ListFormat("en-GB").format([...faults, ...doubts]);
  if (failures.length > 0)
    return {
      outcome: "incomplete",
      verdict: `This report is incomplete${list && `. Of what was read, ${list}`}`,
    };
  if (list !== "")
    return {
      outcome: faults.length > 0 ? "failed" : "unsure",
      verdict: list.charAt(0).toUpperCase() + list.slice(1),
    };
  const fresh = weaknesses.filter(({ status }) => status === "new" || status === "worse").length;
  const found =
    weaknesses.length === 0
      ? ""
      : `. ${count(weaknesses.length, "weakness is", "weaknesses are")} open, ${fresh || "none"} of them new or worse`;
  const all = schedules.length === 1 ? "The schedule is" : `All ${count(schedules.length, "schedule")} are`;
  return { outcome: "passed", verdict: `${all} healthy${found}` };
}
