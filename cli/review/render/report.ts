/** What the three formats of a report have in common. */

import { listed, ours, type Phrase, say } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import type { Entry } from "../../../provider/review";
import {
  type Assessment,
  LEVELS,
  type Level,
  parseUrn,
  type Reason,
  type Remark,
} from "../../../provider/review";
import type { StackName } from "../pulumi/resources";

/** The result of `review` or `drift`, before it is rendered. */
export interface Report extends Assessment {
  command: "review" | "drift";
  stack?: StackName;
}

export type Totals = Record<Level | "launches" | "cancellations" | "templates", number>;

const HIDDEN_AS: Record<Reason, string> = {
  secret: "secret",
  unknown: "unknown until apply",
  unread: "not read",
  default: "the service's default",
};

/** Starts or stops an attack. A reader must see these, however much else there is. */
export function isOpEvent({ kind }: Remark): boolean {
  return ["launch", "cancel", "resume", "recurring-launch"].includes(kind);
}

function isChange({ action }: Entry): boolean {
  return action !== "unchanged";
}

export function totalsOf(report: Report): Totals {
  const { entries, warnings } = report;
  const totals = {
    danger: 0,
    caution: warnings.length,
    info: 0,
    launches: 0,
    cancellations: 0,
    templates: 0,
  };
  for (const entry of entries) {
    const { type, remarks } = entry;
    if (type === "OpTemplate" && isChange(entry)) totals.templates++;
    for (const { level, kind } of remarks) {
      totals[level]++;
      if (kind === "launch") totals.launches++;
      if (kind === "cancel") totals.cancellations++;
    }
  }
  return totals;
}

export function levelOf(report: Report): Level | undefined {
  const totals = totalsOf(report);
  return LEVELS.find((level) => totals[level] > 0);
}

/** The report in one line. */
export function verdictOf(report: Report): Phrase {
  const { stack, unseen } = report;
  const where = stack ? say` in ${`${stack.project}/${stack.stack}`}` : [];
  const whats = [...new Set(unseen.map(({ what }) => what))];
  const rest = whats.length > 3 ? ` and ${whats.length - 3} more` : "";
  const gaps = whats.length > 0 ? ours(`. Not seen: ${whats.slice(0, 3).join("; ")}${rest}`) : [];
  const stopped = report.entries.filter(({ remarks }) =>
    remarks.some(({ kind }) => kind === "schedule-stopped"),
  ).length;
  const stops = stopped > 0 ? ours(`. ${count(stopped, "schedule is", "schedules are")} stopped`) : [];
  return say`${ours(summaryOf(report))}${where}${stops}${gaps}`;
}

function summaryOf(report: Report): string {
  const { command, entries, unseen } = report;
  const level = levelOf(report);
  if (level === undefined) {
    const nothing = command === "drift" ? "No drift" : "No changes to pentests or templates";
    return unseen.length > 0 ? `${nothing} found` : nothing;
  }
  const title = level.charAt(0).toUpperCase() + level.slice(1);
  // An Op is told by what it does to pentests, where it does anything.
  const rest = entries
    .filter((entry) => isChange(entry) && !entry.remarks.some(({ kind }) => kind === "refused"))
    .filter(({ remarks, type }) => type !== "Op" || !remarks.some(isOpEvent));
  const nouns = [...new Set(rest.map(({ noun }) => noun))];
  const things = nouns.map((noun) => count(rest.filter((entry) => entry.noun === noun).length, noun));
  if (command === "drift") return `${title}: ${joined(things)} to look at in the portal`;
  const events = (kind: string): number =>
    entries.filter(({ remarks }) => remarks.some((item) => item.kind === kind)).length;
  const { launches, cancellations } = totalsOf(report);
  const parts = [
    events("refused") > 0 && `is refused for ${count(events("refused"), "resource")}`,
    launches > 0 && `launches ${count(launches, "pentest")}`,
    events("resume") > 0 && `resumes ${count(events("resume"), "pentest")}`,
    cancellations > 0 && `cancels ${count(cancellations, "pentest")}`,
    things.length > 0 && `changes ${joined(things)}`,
  ];
  const changes = joined(parts.filter((part) => part !== false));
  const standing = count(entries.length, "resource needs", "resources need");
  return changes ? `${title}: this ${changes}` : `${title}: nothing changes, but ${standing} a look`;
}

function joined(parts: string[]): string {
  return parts.length > 1 ? `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}` : (parts[0] ?? "");
}

/** Each thing that could not be seen, once, with the reason and the resources. */
export function describeUnseen({ unseen }: Report): Phrase[] {
  const groups = new Map<string, Set<string>>();
  for (const { what, why, urn } of unseen) {
    const key = `${what} (${HIDDEN_AS[why]})`;
    const names = groups.get(key) ?? new Set();
    groups.set(key, urn ? names.add(parseUrn(urn).name) : names);
  }
  return Array.from(groups, ([key, names]) =>
    names.size > 0 ? say`Not seen: ${ours(key)}, of ${listed([...names])}.` : ours(`Not seen: ${key}.`),
  );
}

/** "2 danger, 1 caution": the levels that have any. */
export function describeLevels(counts: Record<Level, number>): string {
  return LEVELS.filter((level) => counts[level] > 0)
    .map((level) => count(counts[level], level, level))
    .join(", ");
}

/** What the accounts have and the stack does not manage, by what it is. */
export function unmanagedGroups({
  unmanaged = [],
}: Report): { title: string; items: { uuid: string; name?: string }[] }[] {
  return [...new Set(unmanaged.map(({ noun }) => noun))].map((noun) => {
    const items = unmanaged.filter((item) => item.noun === noun);
    return { title: `${count(items.length, noun)} that this stack does not manage`, items };
  });
}
