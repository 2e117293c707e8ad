/** Reads and judges one account. What cannot be read is recorded, and the rest is still given. */
import pLimit from "p-limit";
import { listRunners, sessionUser } from "../../provider/api/operations/account";
import { listSchedules, type Schedule } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Pentest, Runner } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import type { Phrase } from "../../provider/common/phrase";
import { count, listSome, quote } from "../../provider/common/text";
import { canonicalJson } from "../../provider/common/values";
import { HOUR, WEEK } from "../../provider/model/calendar";
import { runsIn } from "../../provider/model/schedule";
import { linkToSchedules } from "../../provider/pentests/scheduled";
import type { Account } from "../connect";
import { type HistoryTerms, readHistory } from "./history";
import {
  type Diagnosis,
  diagnose,
  type HealthTerms,
  missedRuns,
  nextRunOf,
  runnerTrouble,
  type ScheduleRecord,
} from "./model/health";
import { type BrokenRule, brokenRules, type JudgedRules, withoutScopes } from "./model/rules";
import { creationOf, type Run, timeOf } from "./model/runs";
import type { Progress } from "./progress";
import { readWeaknesses, type ScheduleWeaknesses, type WeaknessTerms } from "./weaknesses";

export interface Terms extends HistoryTerms, HealthTerms, WeaknessTerms {
  now: number;
  /** The names of `--schedule`. */
  only?: readonly string[];
  rules?: JudgedRules;
}

export interface ScheduleStatus extends Account, Diagnosis {
  name: string;
  nextRunAt?: number;
  /** What is wrong with its Runner. */
  runner?: Phrase;
  /** Those of the period, newest first. */
  runs: Run[];
  /** When a run of the period was due, and launched nothing. */
  missed: number[];
  weaknesses: ScheduleWeaknesses;
}

export interface Breach extends Account, BrokenRule {
  opId: string;
  name?: string;
  schedule?: string;
  launchedAt?: string;
}

/** Each sentence is printable. */
export interface AccountStatus extends Account {
  /** Of all its schedules, asked for or not. */
  scheduleNames: string[];
  schedules: ScheduleStatus[];
  breaches: Breach[];
  /** What makes the report incomplete. */
  failures: string[];
  /** What the service does not show, where no verdict depends on it. */
  notes: string[];
}

/** As many as the client sends at once. More would only hold more findings in memory. */
const SCHEDULES_AT_ONCE = 16;

export async function readAccount(
  service: Service,
  terms: Terms,
  progress: Progress,
): Promise<AccountStatus> {
  const { since, at, now, only, rules } = terms;
  const [failures, notes]: [string[], string[]] = [[], []];
  const [all, runners, user] = await Promise.all([
    readSchedules(service).catch((error: unknown) => {
      // The rules can be judged without them.
      if (rules === undefined) throw error;
      failures.push(describeError(error));
      return [];
    }),
    readRunners(service, notes),
    sessionUser(service).catch(() => undefined),
  ]);
  const account = { baseUrl: service.baseUrl, companyName: user?.companyName };
  const links = linkToSchedules(all);
  const chosen = all.filter(({ name }) => only?.includes(name) ?? true);
  const { pentests, records } =
    chosen.length > 0 || rules
      ? await readHistory(service, chosen, links, terms)
      : { pentests: [], records: [] };

  // No operation deletes a schedule, so a deleted one stays in the list without any action.
  const isDeleted = ({ schedule, runs }: ScheduleRecord): boolean =>
    schedule.isEmpty && only === undefined && !runs.some(({ outcome }) => outcome === "live");
  const kept = records.filter((record) => !isDeleted(record));
  const limit = pLimit(SCHEDULES_AT_ONCE);
  progress.expect(kept.length);
  const schedules = await Promise.all(
    kept.map(async (record): Promise<ScheduleStatus> => {
      const { schedule, runs } = record;
      const weaknesses = await limit(() => readWeaknesses(service, runs, terms, progress.runRead));
      progress.scheduleRead();
      return {
        name: schedule.name,
        ...account,
        ...diagnose(record, terms),
        nextRunAt: nextRunOf(schedule, now),
        runner: runners && runnerTrouble(schedule, runners, now),
        runs: runs.filter(({ createdAt }) => createdAt >= since),
        missed: missedRuns(record, since, at),
        weaknesses,
      };
    }),
  );

  for (const { name, weaknesses } of schedules) {
    failures.push(...weaknesses.unread.map((why) => `${quote(name)}: ${why}`));
    notes.push(...weaknesses.notes.map((note) => `${quote(name)}: ${note}`));
  }
  const untimed = kept.filter(({ schedule }) => hasUntimedRun(schedule, now));
  if (untimed.length > 0)
    failures.push(
      `The cron line of ${namesOf(untimed)} gives no time, so a missed run may go unseen. Write it with numbers, ranges and *.`,
    );
  const deleted = records.filter(isDeleted);
  if (deleted.length > 0)
    notes.push(
      `Left out as deleted: ${count(deleted.length, "schedule")} without any action (${namesOf(deleted)}).`,
    );
  if (kept.some(({ schedule }) => schedule.updatedAt === undefined))
    notes.push(
      "The service does not show when a schedule was last written, so a run that was due before a change may be called missed.",
    );
  if (!service.dialect.can("hosts") && schedules.some(({ weaknesses }) => weaknesses.gone.length > 0))
    notes.push("The service does not list a pentest's hosts, so no weakness is called fixed.");

  const byName = new Map(all.map((schedule) => [schedule.name, schedule]));
  const judged = rules && judgeable(service, rules, failures);
  const breaches = pentests.flatMap((pentest): Breach[] => {
    const time = timeOf(pentest.launchedAt) ?? creationOf(pentest);
    if (judged === undefined || time < since || time > at) return [];
    const { opId, name, launchedAt } = pentest;
    const schedule = links.scheduleOf(pentest);
    const startedAt = startOf(pentest, schedule === undefined ? undefined : byName.get(schedule));
    return brokenRules(judged, pentest, startedAt).map((broken) => ({
      opId,
      ...broken,
      name,
      schedule,
      launchedAt,
      ...account,
    }));
  });
  return { ...account, scheduleNames: [...byName.keys()], schedules, breaches, failures, notes };
}

async function readSchedules(service: Service): Promise<Schedule[]> {
  if (service.dialect.has("Query", "schedules")) return listSchedules(service);
  throw new PentestError(
    "This service has no operation to list schedules, so their health and weaknesses cannot be shown. See them in the portal. --rules works without them.",
  );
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

function hasUntimedRun(schedule: Schedule, now: number): boolean {
  return schedule.enabled && schedule.cron.run !== undefined && nextRunOf(schedule, now) === undefined;
}

function namesOf(records: readonly ScheduleRecord[]): string {
  return listSome(records.map(({ schedule }) => quote(schedule.name)));
}

function judgeable({ dialect }: Service, rules: JudgedRules, failures: string[]): JudgedRules {
  if (["max_scope", "min_scope", "exclude_scope"].every((field) => dialect.has("Pentest", field)))
    return rules;
  const rest = withoutScopes(rules);
  if (canonicalJson(rest) !== canonicalJson(rules))
    failures.push("This service does not show pentests' scopes, so no rule that names addresses was judged.");
  return rest;
}

/** A schedule may launch its pentest paused, on a day outside its window. That one starts at the next resume. */
function startOf({ launchedAt }: Pentest, schedule: Schedule | undefined): number | undefined {
  const launched = timeOf(launchedAt);
  if (launched === undefined || !schedule?.params?.form.startPaused) return launched;
  const range = { start: launched - (launched % HOUR), end: launched + WEEK };
  return Math.max(launched, runsIn({ run: schedule.cron.resume }, range, 1)[0] ?? launched);
}
