/** The public JSON and CSV of the status report. Members and columns may be added, never changed. */
import type { Account } from "../../programme/accounts";
import type { Grade } from "../../programme/pentests";
import type { ScheduleReport } from "../../programme/status/account";
import { attentionOf } from "../../programme/status/attention";
import type { Health } from "../../programme/status/health";
import type { OpenWeakness, OwnedWeakness, StatusOutcome, StatusReport } from "../../programme/status/status";
import { toIso } from "../../programme/times";
import type { Severity } from "../../programme/weaknesses/finding";
import { FINDING_COLUMNS, findingCells } from "../findings";
import { writeCsv } from "../formats/csv";
import { toJsonLines } from "../formats/json";
import { toText } from "../formats/text";
import {
  type AcceptanceJson,
  acceptanceJson,
  type EnvelopeJson,
  envelopeJson,
  type FindingJson,
  findingJson,
  type JudgementJson,
  judgementJson,
  type ListedPentestJson,
  listedPentestJson,
} from "../json";

export interface ScheduleJson extends Account {
  name: string;
  health: Health;
  unhealthy: boolean;
  reason: string;
  nextStep?: string;
  /** What is wrong with its Runner. */
  runner?: string;
  nextRunAt: string | null;
  /** Those of the period, newest first. */
  runs: (ListedPentestJson & { outcome: Grade })[];
  /** When a run of the period was due, and launched nothing. */
  missed: string[];
}

/** What `status` knows of a weakness beyond one pentest. */
export interface WeaknessHistoryJson extends Account {
  /** The schedule of its last sighting. */
  schedule: string | null;
  /** The pentest that last saw it, or for one that is gone, the pentest that closed it. */
  opId: string;
  /** Several are joined with commas. */
  owner: string | null;
  firstSeenAt: string;
  lastSeenAt: string;
  /** An earlier pentest, which was not read, may have had it too. */
  mayBeOlder: boolean;
  /** False if a later good pentest had its host in scope, and did not reach it. */
  retested: boolean;
  dueAt?: string;
  overdue: boolean;
}

export interface BreachJson extends Account {
  opId: string;
  rule: string;
  reason: string;
  name?: string;
  schedule?: string;
  launchedAt?: string;
  /** When it first broke the rule, and on which address, where that is known. */
  at?: string;
  address?: string;
}

export interface StatusJson extends EnvelopeJson<StatusOutcome> {
  /** Set if the report keeps only some schedules or owners. No owners means the weaknesses that have none. */
  filter?: { schedules?: string[]; owners?: string[] };
  generatedAt: string;
  since: string;
  until: string;
  /** What there is to do about the schedules. Those that share a cause are one entry. */
  attention: { health: Health; unhealthy: boolean; schedules: string[]; reason: string; nextStep: string }[];
  /** Worst first. */
  schedules: ScheduleJson[];
  /** Overdue ones first, then new and worse ones. */
  weaknesses: (FindingJson & JudgementJson & WeaknessHistoryJson)[];
  /** Those that were closed within the period. */
  gone: (FindingJson & WeaknessHistoryJson & { fixed: boolean; fixedAt?: string })[];
  /** How many weaknesses were open at up to 13 times of the period. */
  trend: { at: string; counts: Record<Severity, number> }[];
  breaches: BreachJson[];
  acceptances: AcceptanceJson[];
  notes: string[];
}

export function statusJson(report: StatusReport): StatusJson {
  const { schedules, owners } = report.filter;
  return {
    ...envelopeJson(report),
    filter: (schedules ?? owners) && { schedules: schedules?.slice(), owners: owners?.slice() },
    generatedAt: toIso(report.now),
    since: toIso(report.since),
    until: toIso(report.at),
    attention: attentionOf(report.schedules).map(({ health, unhealthy, schedules, reason, nextStep }) => ({
      health,
      unhealthy,
      schedules: schedules.map(({ name }) => name),
      reason: toText(reason),
      nextStep: toText(nextStep),
    })),
    schedules: report.schedules.map((schedule) => scheduleJson(schedule, owners === undefined)),
    weaknesses: report.weaknesses.map(openJson),
    gone: report.gone.map((weakness) => {
      const { finding, closed } = weakness.tracked;
      const fixedAt = closed?.fixed ? toIso(closed.at) : undefined;
      return { ...findingJson(finding), ...historyJson(weakness), fixed: fixedAt !== undefined, fixedAt };
    }),
    trend: report.trend.map(({ end, counts }) => ({ at: toIso(end - 1), counts: { ...counts } })),
    breaches: report.breaches.map(
      ({ record: { pentest, schedule }, rule, reason, at, address, baseUrl, companyName }) => ({
        ...{ opId: pentest.opId, rule, reason, name: pentest.name, schedule, launchedAt: pentest.launchedAt },
        ...{ at: at === undefined ? undefined : toIso(at), address, baseUrl, companyName },
      }),
    ),
    acceptances: report.acceptances.map(acceptanceJson),
    notes: [...report.unseenRules, ...report.notes],
  };
}

/** The text of `statusJson`, in parts. Each weakness is converted as it is written, since there may be 100,000. */
export function statusJsonLines(report: StatusReport): Iterable<string> {
  const weaknesses = report.weaknesses.map((weakness) => ({ toJSON: () => openJson(weakness) }));
  return toJsonLines({ ...statusJson({ ...report, weaknesses: [] }), weaknesses });
}

function openJson(weakness: OpenWeakness): StatusJson["weaknesses"][number] {
  return { ...findingJson(weakness.tracked.finding), ...judgementJson(weakness), ...historyJson(weakness) };
}

/** @param withTotals a run's number of weaknesses includes other owners' */
function scheduleJson(schedule: ScheduleReport, withTotals: boolean): ScheduleJson {
  const { name, baseUrl, companyName, health, unhealthy, reason, nextStep, runnerTrouble, nextRunAt } =
    schedule;
  return {
    ...{ name, baseUrl, companyName, health, unhealthy },
    reason: toText(reason),
    nextStep: nextStep && toText(nextStep),
    runner: runnerTrouble && toText(runnerTrouble),
    nextRunAt: nextRunAt === undefined ? null : toIso(nextRunAt),
    runs: schedule.runs.map(({ pentest, grade }) => ({
      ...listedPentestJson(pentest, schedule, name),
      weaknessesCount: withTotals ? pentest.weaknessesCount : undefined,
      outcome: grade,
    })),
    missed: schedule.missed.map(toIso),
  };
}

function historyJson(weakness: OwnedWeakness & Partial<OpenWeakness>): WeaknessHistoryJson {
  const { tracked, account, owners, mayBeOlder, dueAt, overdue = false } = weakness;
  const { record } = tracked.lastSeenBy;
  return {
    schedule: record.schedule ?? null,
    baseUrl: account.baseUrl,
    companyName: account.companyName,
    opId: tracked.closed?.opId ?? record.pentest.opId,
    owner: owners.join(", ") || null,
    firstSeenAt: toIso(tracked.firstSeenAt),
    lastSeenAt: toIso(record.endedAt),
    mayBeOlder,
    retested: tracked.closed !== undefined || tracked.retested,
    dueAt: dueAt === undefined ? undefined : toIso(dueAt),
    overdue,
  };
}

/** `owner` is who must fix it, so the owner of an acceptance is `acceptedBy`. */
const COLUMNS = [
  ...(["owner", "schedule", "overdue", "firstSeenAt", "dueAt"] as const),
  ...FINDING_COLUMNS.map((column) => (column === "owner" ? "acceptedBy" : column)),
  ...(["baseUrl", "companyName", "lastSeenAt", "retested"] as const),
];

export function statusCsv({ weaknesses, failures }: StatusReport): string {
  return writeCsv(COLUMNS, [
    // A header with no rows under it would read as a clean programme.
    ...failures.map(({ baseUrl, message }) => ({ status: "incomplete", name: message, baseUrl })),
    ...weaknesses.map((weakness) => ({
      ...findingCells(weakness.tracked.finding, weakness),
      acceptedBy: weakness.acceptance?.owner,
      ...historyJson(weakness),
    })),
  ]);
}
