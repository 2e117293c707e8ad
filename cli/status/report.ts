/** All the accounts as one report, from which every format is written. */
import { groupBy } from "../../provider/common/group";
import { compare, count } from "../../provider/common/text";
import { nameAccount, type RegionFailure } from "../connect";
import {
  type AppliedAcceptance,
  applyAcceptances,
  type GoneFinding,
  type JudgedFinding,
  worstFirst,
} from "../gate/model";
import type { AccountStatus, Breach, ScheduleStatus, Terms } from "./account";
import { HEALTHS } from "./model/health";
import { type OwnedNetwork, ownersOf } from "./model/owners";
import type { Age } from "./weaknesses";

export interface ReportedSchedule extends ScheduleStatus {
  /** Its name, and its account too if another has a schedule of that name. */
  label: string;
}

/** Whose a weakness is, and for how long it has been. */
export interface Assignment extends Age {
  schedule: ReportedSchedule;
  owner?: string;
  overdue: boolean;
}

export type OpenWeakness = JudgedFinding & Assignment;
export type GoneWeakness = GoneFinding & Assignment;

export interface StatusReport extends Pick<Terms, "since" | "at" | "now"> {
  /** `failed` is what `--check` exits with 2 for, and `unsure` is neither that nor a clean bill. */
  outcome: "incomplete" | "failed" | "unsure" | "passed";
  verdict: string;
  /** Worst first. */
  schedules: ReportedSchedule[];
  /** Overdue ones first, then new and worse ones, and within each the worst. */
  weaknesses: OpenWeakness[];
  gone: GoneWeakness[];
  hasInventory: boolean;
  /** Some schedules or runs were not asked for, or not read. */
  isPartial: boolean;
  breaches: Breach[];
  acceptances: AppliedAcceptance[];
  accounts: AccountStatus[];
  failures: RegionFailure[];
  /** Printable. */
  notes: string[];
}

export interface Sources {
  accounts: AccountStatus[];
  failures: RegionFailure[];
  networks?: OwnedNetwork[];
  notes: string[];
}

export function buildReport({ accounts, networks, ...sources }: Sources, terms: Terms): StatusReport {
  const { since, at, now } = terms;
  const schedules = labelled(accounts.flatMap((account) => account.schedules));
  const ips = schedules.flatMap(({ weaknesses: { open, gone } }) =>
    [...open, ...gone].flatMap(({ ip }) => ip ?? []),
  );
  const owners = networks && ownersOf(ips, networks);
  const assign = <T extends Age & { ip?: string }>(
    finding: T,
    schedule: ReportedSchedule,
  ): T & Assignment => ({
    ...finding,
    schedule,
    owner: owners?.get(finding.ip ?? ""),
    overdue: finding.dueAt !== undefined && at > finding.dueAt,
  });
  const open = schedules.flatMap((each) => each.weaknesses.open.map((finding) => assign(finding, each)));
  const gone = schedules.flatMap((each) => each.weaknesses.gone.map((finding) => assign(finding, each)));
  const from = (baseUrl: string): string => (accounts.length > 1 ? `${baseUrl}: ` : "");
  const facts = {
    schedules,
    weaknesses: worstFirst(open).sort((a, b) => urgencyOf(a) - urgencyOf(b)),
    gone: worstFirst(gone),
    breaches: accounts.flatMap((account) => account.breaches),
    failures: [
      ...sources.failures,
      ...accounts.flatMap(({ baseUrl, failures }) => failures.map((message) => ({ baseUrl, message }))),
    ],
  };
  return {
    ...judge(facts),
    ...facts,
    since,
    at,
    now,
    hasInventory: networks !== undefined,
    isPartial: terms.only !== undefined || facts.failures.length > 0,
    acceptances: applyAcceptances(terms.acceptances, open, at).applied,
    accounts,
    notes: [
      ...sources.notes,
      ...accounts.flatMap(({ baseUrl, notes }) => notes.map((note) => from(baseUrl) + note)),
    ],
  };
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

function labelled(schedules: ScheduleStatus[]): ReportedSchedule[] {
  const namesakes = groupBy(schedules, ({ name }) => name);
  return schedules
    .map((schedule) => {
      const isShared = namesakes.get(schedule.name)?.length !== 1;
      return {
        ...schedule,
        label: isShared ? `${schedule.name} at ${nameAccount(schedule)}` : schedule.name,
      };
    })
    .sort(
      (a, b) =>
        Number(b.unhealthy) - Number(a.unhealthy) ||
        HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) ||
        compare(a.label, b.label),
    );
}

function judge({
  schedules,
  weaknesses,
  breaches,
  failures,
}: Pick<StatusReport, "schedules" | "weaknesses" | "breaches" | "failures">): Pick<
  StatusReport,
  "outcome" | "verdict"
> {
  const amount = (isSo: (schedule: ReportedSchedule) => unknown): number => schedules.filter(isSo).length;
  const some = (number: number, one: string, many: string): string[] =>
    number > 0 ? [count(number, one, many)] : [];
  const ofAll = (number: number, what: string): string[] =>
    number > 0
      ? [`${number} of ${count(schedules.length, "schedule")} ${number === 1 ? "is" : "are"} ${what}`]
      : [];

  const faults = [
    ...ofAll(
      amount(({ unhealthy }) => unhealthy),
      "unhealthy",
    ),
    ...some(
      weaknesses.filter(({ overdue }) => overdue).length,
      "weakness is overdue",
      "weaknesses are overdue",
    ),
    ...some(new Set(breaches.map(({ opId }) => opId)).size, "pentest broke a rule", "pentests broke a rule"),
  ];
  const doubts = [
    ...(["stopped", "suspended", "unlinked"] as const).flatMap((kind) =>
      some(
        amount(({ health, unhealthy }) => health === kind && !unhealthy),
        `schedule is ${kind}`,
        `schedules are ${kind}`,
      ),
    ),
    ...some(
      amount(({ runner, unhealthy }) => runner && !unhealthy),
      "schedule's Runner needs a look",
      "schedules' Runners need a look",
    ),
    ...(schedules.length === 0 && failures.length === 0 ? ["there is no schedule"] : []),
  ];
  const list = new Intl.ListFormat("en-GB").format([...faults, ...doubts]);
  if (failures.length > 0)
    return {
      outcome: "incomplete",
      verdict: `This report is incomplete${list && `. Of what was read, ${list}`}`,
    };
  if (list !== "")
    return { outcome: faults.length > 0 ? "failed" : "unsure", verdict: list.replace(/^t/, "T") };
  const fresh = weaknesses.filter(({ status }) => status === "new" || status === "worse").length;
  const found =
    weaknesses.length === 0
      ? ""
      : `. ${count(weaknesses.length, "weakness is", "weaknesses are")} open, ${fresh || "none"} of them new or worse`;
  const all = schedules.length === 1 ? "The schedule is" : `All ${count(schedules.length, "schedule")} are`;
  return { outcome: "passed", verdict: `${all} healthy${found}` };
}
