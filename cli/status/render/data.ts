/** The JSON and the CSV are documented in docs/commands.md: members and columns may be added, never changed. */

import { FINDING_COLUMNS, toFindingRow } from "../../gate/render/csv";
import { toText } from "../../gate/render/words";
import { toListed } from "../../incident/listing";
import { type Cell, toCsv } from "../../render/csv";
import { toJson } from "../../render/style";
import type { Assignment, StatusReport } from "../report";

export function statusJson(report: StatusReport): string {
  const { outcome, verdict, breaches, acceptances, failures, notes } = report;
  return toJson({
    version: 1,
    outcome,
    verdict,
    generatedAt: iso(report.now),
    since: iso(report.since),
    until: iso(report.at),
    schedules: report.schedules.map((schedule) => {
      const { name, baseUrl, companyName, health, unhealthy, reason, nextStep, runner, nextRunAt } = schedule;
      return {
        name,
        baseUrl,
        companyName,
        health,
        unhealthy,
        reason: toText(reason),
        nextStep: nextStep && toText(nextStep),
        runner: runner && toText(runner),
        nextRunAt: nextRunAt === undefined ? null : iso(nextRunAt),
        runs: schedule.runs.map(({ pentest, outcome }) => ({
          ...toListed(pentest, { baseUrl, companyName }, name),
          outcome,
        })),
      };
    }),
    weaknesses: report.weaknesses.map((weakness) => ({ ...weakness, ...assignmentOf(weakness) })),
    gone: report.gone.map((weakness) => ({ ...weakness, ...assignmentOf(weakness) })),
    breaches,
    acceptances,
    accounts: report.accounts.map(({ baseUrl, companyName }) => ({ baseUrl, companyName })),
    failures,
    notes,
  });
}

/** `owner` is who must fix it, so the owner of an acceptance is `acceptedBy`. */
const COLUMNS = [
  ...["owner", "schedule", "overdue", "firstSeenAt", "dueAt"],
  ...FINDING_COLUMNS.map((column) => (column === "owner" ? "acceptedBy" : column)),
  ...["baseUrl", "companyName"],
];

export function statusCsv({ weaknesses, failures }: StatusReport): string {
  const rows: Record<string, Cell | null>[] = [
    // A header with no rows under it would read as a clean programme.
    ...failures.map(({ baseUrl, message }) => ({ status: "incomplete", name: message, baseUrl })),
    ...weaknesses.map((weakness) => ({
      ...toFindingRow(weakness),
      acceptedBy: weakness.acceptance?.owner,
      ...assignmentOf(weakness),
    })),
  ];
  return toCsv(
    COLUMNS,
    rows.map((row) => COLUMNS.map((column) => row[column] ?? undefined)),
  ).trimEnd();
}

function assignmentOf({ schedule, owner, firstSeenAt, dueAt }: Assignment): Record<string, Cell | null> {
  return {
    schedule: schedule.name,
    baseUrl: schedule.baseUrl,
    companyName: schedule.companyName,
    opId: schedule.weaknesses.opId,
    owner: owner ?? null,
    firstSeenAt: iso(firstSeenAt),
    dueAt: dueAt === undefined ? undefined : iso(dueAt),
  };
}

function iso(time: number): string {
  return new Date(time).toISOString();
}
