// An account with weekly schedules, for the tests of the reports.
import assert from "node:assert/strict";
import { scheduleTag } from "../../provider/pentests/scheduled";
import { tagName } from "../../provider/pentests/tag";
import type { SandboxFinding, SandboxOp, SandboxOptions } from "../../sandbox";
import { World } from "../support/simulator/world";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
/** The clock starts on Thursday 2026-01-01, so the runs are on 01-05, 01-12 and so on. */
export const MONDAYS = "0 1 * * 1";

export const weakness = (
  vulnId: string,
  ip: string | null,
  severity = "HIGH",
  more = {},
): SandboxFinding => ({
  vulnId,
  name: `Name of ${vulnId}`,
  severity,
  score: 5,
  ip,
  port: 445,
  ...more,
});

/** The first addresses of a /24, from 1. */
export const hostsOf = (prefix: string, amount: number) =>
  Array.from({ length: amount }, (_, at) => `${prefix}.${at + 1}`);

export class Programme extends World {
  constructor(options: SandboxOptions = {}) {
    super({ runMs: 3 * HOUR, findings: [], hostsCount: 140, ...options });
    this.env.PENTEST_API_KEY = this.sandbox.readOnlyKey;
  }

  /** A schedule whose run has its tag, as `up` writes it. */
  site(name: string, onLaunch?: (op: SandboxOp, week: number) => void, form = {}, cron = MONDAYS) {
    const schedule = Object.assign(this.portal.addSchedule(name), { onLaunch });
    schedule.setAction("run-pentest", cron, {
      schedule_op_form: {
        op_name: tagName(name, scheduleTag(name)),
        op_param_max_scope: "10.0.0.0/16",
        runner_name: "sandbox-runner",
        ...form,
      },
    });
    return schedule;
  }

  /** A schedule whose runs have these findings, one list a week. The last list goes on. Every run reaches all their hosts. */
  finding(name: string, ...weeks: SandboxFinding[][]) {
    return this.site(name, (op, week) => {
      op.findings = weeks[week] ?? weeks.at(-1);
      op.hosts = [...hostsOf("10.0.200", 2), ...weeks.flat().flatMap(({ ip }) => ip ?? [])];
    });
  }

  /** A pentest that someone launches now, and that is done at once. */
  oneOff(results: Partial<SandboxOp> = {}, form = {}) {
    const op = this.portal.addOp({ op_name: "Retest", op_param_max_scope: "10.0.0.0/16", ...form });
    Object.assign(op, results).finish();
    return op;
  }

  /** Noon in UTC, or a time. */
  goTo(time: string) {
    this.now = Date.parse(time.includes("T") ? `${time}Z` : `${time}T12:00Z`);
    this.portal.catchUp();
    return this;
  }

  status(...args: string[]) {
    return this.command(["status", ...args]);
  }

  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.status("--format", "json", ...args);
    assert.ok(stdout, stderr);
    return { code, stderr, ...JSON.parse(stdout) };
  }

  async health(...args: string[]) {
    const { code, schedules } = await this.json("--check", ...args);
    return { code, ...schedules[0] };
  }

  /** How many pentests' weaknesses were asked for since the last call. */
  runsRead() {
    const requests = this.sandbox.requests
      .splice(0)
      .filter(({ operation }) => operation === "weaknesses_page");
    return new Set(requests.map(({ variables }) => JSON.stringify(variables.input))).size;
  }
}
