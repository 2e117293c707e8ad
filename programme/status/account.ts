/** Reads and judges one account. What cannot be read is recorded, and the rest is still given. */
import pLimit from "p-limit";
import { listRunners } from "../../provider/api/operations/account";
import { createdBetween, showsRunners } from "../../provider/api/operations/pentests";
import { listSchedules, type RemoteSchedule } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Runner } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { groupBy } from "../../provider/common/group";
import type { Phrase } from "../../provider/common/phrase";
import { count, listSome, printable, quote } from "../../provider/common/text";
import { canonicalJson } from "../../provider/common/values";
import { WEEK } from "../../provider/model/calendar";
import { fullyKnown } from "../../provider/model/form/partial";
import { listedForm } from "../../provider/model/form/shownForm";
import { freezesOf } from "../../provider/model/guardrails";
import { skippedTimes } from "../../provider/model/schedule";
import type { AddressSet } from "../../provider/model/scope/addresses";
import { linkToSchedules, type ScheduleLinks } from "../../provider/pentests/scheduled";
import { type Account, accountOf, type ReadProgress } from "../accounts";
import { type GradedPentest, gradeUnread, hasResults, readEvidence } from "../evidence";
import { byEnd, limitOf, listRecords, type PentestRecord } from "../pentests";
import { timeOf } from "../times";
import { type TrackedWeakness, WeaknessTracker } from "../weaknesses/tracker";
import {
  type Diagnosis,
  diagnose,
  type HealthOptions,
  missedRuns,
  nextRunOf,
  runnerNamedBy,
  runnerTrouble,
} from "./health";
import { type BrokenRule, type JudgedRules, mergeByRule, RuleJudge, withoutScopes } from "./rules";

export interface AccountOptions extends HealthOptions {
  now: number;
  /** The start of the period. */
  since: number;
  /** Weaknesses are followed from here: the start of the period, or earlier if a deadline needs that. */
  horizon: number;
  rules?: JudgedRules;
  progress?: ReadProgress;
}

export interface ScheduleReport extends Account, Diagnosis {
  name: string;
  /** Its name, and its account too if another account has a schedule of that name. */
  label: string;
  /** It has no action and no live pentest. No operation deletes a schedule, so that is all that a delete leaves. */
  isDeleted: boolean;
  /** That of its pin, or else of its last run. */
  scope?: AddressSet;
  nextRunAt?: number;
  runnerName?: string;
  runnerTrouble?: Phrase;
  /** Those of the period, newest first. */
  runs: GradedPentest[];
  /** When a run of the period was due, and launched nothing. */
  missed: number[];
}

export interface RuleBreach extends Account, BrokenRule {
  record: PentestRecord;
}

/** Each sentence is printable. */
export interface AccountStatus {
  account: Account;
  /** Absent if they could not be listed. */
  schedules?: ScheduleReport[];
  weaknesses: TrackedWeakness[];
  /** Whether an earlier pentest, which was not needed, may have had a weakness too. */
  hasUnreadBefore(weakness: TrackedWeakness): boolean;
  /** Newest first. */
  breaches: RuleBreach[];
  listsHosts: boolean;
  /** What makes the report incomplete. */
  failures: string[];
  /** What the service does not show, where no verdict depends on it. */
  notes: string[];
}

/** How far before the horizon pentests are listed. The second is used only if a schedule has no run in the first. */
const MARGINS = [8 * WEEK, 60 * WEEK];
const LOGS_AT_ONCE = 16;
const MAX_UNREAD_LOGS = 16;

export async function readAccount(service: Service, options: AccountOptions): Promise<AccountStatus> {
  const { since, at, now, rules, progress } = options;
  const [failures, notes]: [string[], string[]] = [[], []];
  const [listed, runners, account] = await Promise.all([
    readSchedules(service, failures),
    readRunners(service, notes),
    accountOf(service),
  ]);
  const schedules = listed ?? [];
  const links = linkToSchedules(schedules);
  const records = await listHistory(service, schedules, links, options);
  if (!(await showsRunners(service))) assumePinnedRunners(records, schedules, runners ?? []);

  const tracker = new WeaknessTracker();
  const graded = new Map<string, GradedPentest>();
  const toRead = pentestsToRead(records, options);
  const evidenceOptions = { since, at, schedules, withFixes: true, progress, failures };
  for await (const evidence of readEvidence(service, toRead, evidenceOptions)) {
    tracker.add(evidence);
    graded.set(evidence.record.pentest.opId, evidence.record);
  }

  const launched = groupBy(records, ({ schedule }) => schedule);
  const reports = schedules.map((schedule): ScheduleReport => {
    const { name, params, isEmpty } = schedule;
    const runs = (launched.get(name) ?? [])
      .map((record) => graded.get(record.pentest.opId) ?? gradeUnread(record, at))
      .sort((a, b) => b.createdAt - a.createdAt);
    const form =
      params?.form.opParamMaxScope || !runs[0] ? (params?.form ?? {}) : listedForm(runs[0].pentest);
    const skipped = skippedTimes(freezesOf(rules ?? {}, fullyKnown(form)));
    const history = { schedule, runs, skipped, isLinked: links.isLinked(name) };
    return {
      name,
      label: name,
      ...account,
      ...diagnose(history, options),
      isDeleted: isEmpty && !runs.some(({ grade }) => grade === "live"),
      scope: limitOf(form),
      nextRunAt: nextRunOf(schedule, now),
      runnerName: runnerNamedBy(schedule, runners ?? [])?.name,
      runnerTrouble: runners && runnerTrouble(schedule, runners, now),
      runs: runs.filter(({ createdAt }) => createdAt >= since),
      missed: missedRuns(history, since, at),
    };
  });

  const untimed = schedules.filter(
    (each) => each.enabled && each.cron.run && nextRunOf(each, now) === undefined,
  );
  if (untimed.length > 0)
    failures.push(
      `The cron line of ${listSome(untimed.map(({ name }) => quote(name)))} gives no time, so a missed run may go unseen. Write it with numbers, ranges and *.`,
    );
  if (schedules.some(({ updatedAt }) => updatedAt === undefined))
    notes.push(
      "The service does not show when a schedule was last written, so a run that was due before a change may be called missed.",
    );

  const breaches = rules
    ? await findBreaches(service, records, schedules, { ...options, rules, failures, notes })
    : [];
  const unread = records.filter((record) => hasResults(record, at) && !graded.has(record.pentest.opId));
  const launchersWithUnread = new Set(unread.map(({ launcher }) => launcher));
  const firstRead = new Map(toRead.toReversed().map(({ launcher, endedAt }) => [launcher, endedAt]));
  return {
    account,
    schedules: listed && reports,
    weaknesses: [...tracker.all],
    hasUnreadBefore: ({ firstSeenAt, lastSeenBy: { record } }) =>
      launchersWithUnread.has(record.launcher) && firstSeenAt <= (firstRead.get(record.launcher) ?? 0),
    breaches: breaches.map((breach) => ({ ...breach, ...account })),
    listsHosts: service.dialect.can("hosts"),
    failures,
    notes,
  };
}

async function readSchedules(service: Service, failures: string[]): Promise<RemoteSchedule[] | undefined> {
  if (service.dialect.can("listSchedules"))
    return listSchedules(service).catch((error: unknown) => {
      failures.push(describeError(error));
      return undefined;
    });
  failures.push(
    "This service has no operation to list schedules, so their health cannot be shown. See them in the portal.",
  );
  return undefined;
}

async function readRunners(service: Service, notes: string[]): Promise<Runner[] | undefined> {
  const unchecked = "No Runner was checked.";
  if (service.dialect.can("runners"))
    return listRunners(service).catch((error: unknown) => {
      notes.push(`${unchecked} ${describeError(error)}`);
      return undefined;
    });
  notes.push(`${unchecked} The service has no operation to list them.`);
  return undefined;
}

/** The account's pentests, back to where older ones could change nothing in the report, in the order of their ends. */
async function listHistory(
  service: Service,
  schedules: readonly RemoteSchedule[],
  links: ScheduleLinks,
  { horizon, at, isPast }: AccountOptions,
): Promise<PentestRecord[]> {
  const records = new Map<string, PentestRecord>();
  let end = isPast ? at + 1000 : undefined;
  for (const margin of MARGINS) {
    const start = Math.max(horizon - margin, 0);
    for (const record of await listRecords(service, createdBetween(start, end), links))
      if (record.createdAt <= at || !isPast) records.set(record.pentest.opId, record);
    const withEarlierRun = new Set(
      [...records.values()].flatMap(({ schedule, endedAt }) => (endedAt < horizon ? schedule : [])),
    );
    const lacksRun = ({ name, isEmpty, createdAt }: RemoteSchedule): boolean =>
      !isEmpty && links.isLinked(name) && (timeOf(createdAt) ?? 0) < start && !withEarlierRun.has(name);
    if (!schedules.some(lacksRun)) break;
    end = start;
  }
  return [...records.values()].sort(byEnd);
}

/** Where the service does not show a pentest's Runner, a schedule's runs are taken to be from the one that it names. */
function assumePinnedRunners(
  records: PentestRecord[],
  schedules: readonly RemoteSchedule[],
  runners: Runner[],
): void {
  const pinned = new Map(schedules.map((schedule) => [schedule.name, runnerNamedBy(schedule, runners)]));
  for (const record of records) {
    const named = record.schedule === undefined ? undefined : pinned.get(record.schedule);
    record.runnerUuid = named?.runner?.uuid ?? named?.name;
  }
}

/**
 * Every pentest with results since the horizon. Each launcher's last one before that is read too, since only it can
 * show that a weakness is older than its deadline, or is not new.
 */
function pentestsToRead(records: readonly PentestRecord[], { horizon, at }: AccountOptions): PentestRecord[] {
  const done = records.filter((record) => hasResults(record, at));
  const recent = done.filter(({ endedAt }) => endedAt >= horizon);
  const active = new Set(recent.map(({ launcher }) => launcher));
  const earlier = done.filter(
    (record) =>
      record.endedAt < horizon &&
      (active.has(record.launcher) || record.endedAt >= horizon - 5 * WEEK) &&
      gradeUnread(record, at).grade === "good",
  );
  const lastOfEach = new Map(earlier.map((record) => [record.launcher, record]));
  return [...[...lastOfEach.values()].sort(byEnd), ...recent];
}

async function findBreaches(
  service: Service,
  records: readonly PentestRecord[],
  schedules: readonly RemoteSchedule[],
  {
    since,
    at,
    rules,
    progress,
    failures,
    notes,
  }: AccountOptions & { rules: JudgedRules; failures: string[]; notes: string[] },
): Promise<(BrokenRule & { record: PentestRecord })[]> {
  const showsScopes = ["max_scope", "min_scope", "exclude_scope"].every((field) =>
    service.dialect.has("Pentest", field),
  );
  const judged = showsScopes ? rules : withoutScopes(rules);
  if (canonicalJson(judged) !== canonicalJson(rules))
    failures.push("This service does not show pentests' scopes, so no rule that names addresses was judged.");
  const judge = new RuleJudge(service, judged, { start: since, end: at + 1 });
  const byName = new Map<string | undefined, RemoteSchedule>(
    schedules.map((schedule) => [schedule.name, schedule]),
  );
  const inPeriod = records
    .filter((record) => judge.isInPeriod(record))
    .sort((a, b) => a.createdAt - b.createdAt);
  let unread = 0;
  const byActions = async (record: PentestRecord): Promise<BrokenRule[]> => {
    try {
      // Each further read would use up its retries.
      if (unread < MAX_UNREAD_LOGS) return await judge.byActions(record, byName.get(record.schedule));
    } catch (error) {
      if (!(error instanceof PentestError)) throw error;
      failures.push(`The action log of ${printable(record.pentest.opId)} was not read. ${error.message}`);
    }
    unread++;
    return [];
  };
  progress?.expect(inPeriod.length);
  const limit = pLimit(LOGS_AT_ONCE);
  const found = await Promise.all(
    inPeriod.reverse().map(async (record) => {
      const broken = [...judge.byForm(record), ...(await limit(byActions, record))];
      progress?.advance();
      return mergeByRule(broken).map((rule) => ({ ...rule, record }));
    }),
  );
  if (unread > MAX_UNREAD_LOGS) failures.push(`In all, ${count(unread, "action log")} were not read.`);
  notes.push(...judge.notes);
  return found.flat();
}
