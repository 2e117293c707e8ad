/** What the text, the Markdown and the HTML all say. */
import { groupBy } from "../../../provider/common/group";
import { listed, ours, type Phrase, say, verbatim } from "../../../provider/common/phrase";
import { compare, count } from "../../../provider/common/text";
import { nameAccount } from "../../connect";
import { type Finding, vulnerabilityOf } from "../../gate/model";
import { acceptanceNotes, standingOf as acceptanceOf, adviceOn } from "../../gate/render/words";
import { describePlace } from "../../gate/summary";
import type { Breach } from "../account";
import { dayOf, minuteOf, sayDuration } from "../model/times";
import {
  type Assignment,
  type OpenWeakness,
  type ReportedSchedule,
  STANDINGS,
  type StatusReport,
  standingOf,
} from "../report";

/** One vulnerability, on all the hosts that have it at one severity and standing. */
export type Alike<T> = [T, ...T[]];

export interface OwnerList {
  title: Phrase;
  /** Such as "5 open: 1 overdue, 2 new, 2 known". */
  totals: string;
  /** The most urgent first. */
  items: Alike<OpenWeakness>[];
}

export function describePeriod({ since, at, accounts }: StatusReport): Phrase {
  const names = accounts.flatMap(
    (account, index) => say`${ours(index > 0 ? ", " : ", at ")}${nameAccount(account)}`,
  );
  return say`From ${ours(dayOf(since))} to ${ours(minuteOf(at))} UTC${names}.`;
}

export function needsAttention({ health, runner }: ReportedSchedule): boolean {
  return runner !== undefined || (health !== "ok" && health !== "pending");
}

/** The evidence, and then the next step. */
export function adviceFor({ reason, runner, nextStep }: ReportedSchedule): [Phrase, Phrase] {
  const evidence = runner ? say`${reason} ${runner}` : reason;
  return [evidence, nextStep ?? ours("Check the Runner before the next run is due.")];
}

/** The healthy schedules, in one line. */
export function describeHealthy(schedules: readonly ReportedSchedule[]): Phrase {
  const healthy = schedules.filter((schedule) => !needsAttention(schedule));
  if (healthy.length === 0) return [];
  const pending = healthy.filter(({ health }) => health === "pending").length;
  const head = `${count(healthy.length, "schedule is", "schedules are")} healthy${pending > 0 ? `, ${pending} not due yet` : ""}`;
  return say`${ours(head)}: ${listed(healthy.map(({ label }) => label))}.`;
}

export function describeBreach({ name = "", opId, reason }: Breach): [headline: Phrase, reason: Phrase] {
  return [say`${name} (${opId})`, verbatim(reason)];
}

/** A list for each owner, or one for all without an inventory. The owner of the most urgent weakness is first. */
export function ownerLists({ weaknesses, hasInventory }: StatusReport): OwnerList[] {
  return Array.from(
    groupBy(weaknesses, ({ owner }) => owner),
    ([owner, theirs]) => {
      const byStanding = groupBy(theirs, standingOf);
      const parts = STANDINGS.flatMap((standing) => {
        const amount = byStanding.get(standing)?.length;
        return amount ? count(amount, standing, standing) : [];
      });
      const nobody = ours(hasInventory ? "No owner in the inventory" : "Weaknesses");
      return {
        title: owner === undefined ? nobody : say`${owner}`,
        totals: `${count(theirs.length, "open", "open")}: ${parts.join(", ")}`,
        items: alike(theirs, (weakness) => [
          standingOf(weakness),
          weakness.acceptance,
          weakness.status === "worse" && weakness.baselineSeverity,
        ]),
      };
    },
  );
}

/** The weaknesses that the run before had and the last does not, under their titles. */
export function goneLists({ gone }: StatusReport): { title: string; items: Alike<Finding & Assignment>[] }[] {
  return [true, false].flatMap((isFixed) => {
    const these = gone.filter(({ fixed }) => fixed === isFixed);
    const title = isFixed
      ? "Fixed since the run before"
      : "Gone, but the host is not shown to have been reached";
    const items = alike(these, () => undefined);
    return these.length > 0
      ? [{ title: `${title}: ${count(these.length, "weakness", "weaknesses")}`, items }]
      : [];
  });
}

/** By schedule, since two sites may use the same addresses. */
export function placesOf(group: readonly (Finding & Assignment)[]): { label: string; places: string[] }[] {
  return Array.from(
    groupBy(group, ({ schedule }) => schedule.label),
    ([label, found]) => ({
      label,
      places: [...new Set(found.map(describePlace))].filter(Boolean).sort(compare),
    }),
  );
}

/** Since when the oldest of a group has been open, and when its time is up. */
export function describeAge(group: Alike<OpenWeakness>, at: number): Phrase {
  const oldest = group.reduce((a, b) => (b.firstSeenAt < a.firstSeenAt ? b : a));
  const { firstSeenAt, mayBeOlder, dueAt, overdue } = oldest;
  const isMixed = group.some((each) => each.firstSeenAt !== firstSeenAt);
  const seen = `${isMixed ? "The oldest was first" : "First"} seen on ${dayOf(firstSeenAt)}${mayBeOlder ? " or before" : ""}`;
  if (dueAt === undefined) return ours(`${seen}.`);
  const lead = `${seen}, and${isMixed ? " is" : ""}`;
  return overdue
    ? say`${ours(lead)} overdue by ${ours(mayBeOlder ? "at least " : "")}${sayDuration(at - dueAt)}.`
    : ours(`${lead} due on ${dayOf(dueAt)}.`);
}

/** Why it counts or does not, and for one that someone must act on, how to fix it. */
export function detailsOf(group: Alike<OpenWeakness>, withAdvice: boolean): Phrase[] {
  const [first] = group;
  const worse = first.status === "worse" ? [ours(`It was ${first.baselineSeverity} in the run before.`)] : [];
  return [...worse, ...acceptanceOf({ ...first, status: "known" }), ...(withAdvice ? adviceOn(group) : [])];
}

export function notesOf({ acceptances, notes, isPartial }: StatusReport): Phrase[] {
  // One that matches nothing may be for a schedule that is not in the report.
  const noted = acceptances.filter(({ matches }) => matches > 0 || !isPartial);
  return [...acceptanceNotes(noted), ...notes.map(verbatim)];
}

function alike<T extends Finding & Assignment>(
  weaknesses: readonly T[],
  more: (weakness: T) => unknown,
): Alike<T>[] {
  const groups = groupBy(weaknesses, (each) =>
    JSON.stringify([vulnerabilityOf(each), each.severity, more(each)]),
  );
  return [...groups.values()];
}
