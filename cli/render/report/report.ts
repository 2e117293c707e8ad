import type { Phrase } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { parseUrn, type ResourceType } from "../../../provider/host/contract";
import { compareLevels, LEVELS, type Level, type Remark, worstOf } from "../../../provider/model/risk/remark";

/** What happens to one resource. */
export interface Entry {
  urn: string;
  name: string;
  type: ResourceType;
  action: "create" | "adopt" | "update" | "replace" | "delete" | "drift";
  level: Level;
  /** Worst first, and never empty. */
  findings: Remark[];
}

/** The result of `review` or `drift`, before it is rendered. */
export interface Report {
  command: "review" | "drift";
  /** Worst first. */
  entries: Entry[];
  /** What could not be seen, and what was left aside. */
  notes: Phrase[];
  /** For `drift`: the account's templates that the stack does not manage. */
  unmanaged?: { uuid: string; name?: string }[];
}

export type Totals = Record<Level | "launches" | "cancellations" | "templates", number>;

export function toEntry(urn: string, type: ResourceType, action: Entry["action"], findings: Remark[]): Entry {
  const level = worstOf(findings) ?? "info";
  return { urn, name: parseUrn(urn).name, type, action, level, findings: findings.toSorted(compareLevels) };
}

/** A finding about a resource as a whole. */
export function remark(level: Level, kind: string, message: Phrase): Remark {
  return { level, kind, fields: [], message };
}

/** Starts or stops an attack. A reader must see these, however much else there is. */
export function isOpEvent({ kind }: Remark): boolean {
  return kind === "launch" || kind === "cancel" || kind === "resume";
}

export function totalsOf({ entries }: Report): Totals {
  const totals = { danger: 0, caution: 0, info: 0, launches: 0, cancellations: 0, templates: 0 };
  for (const { type, findings } of entries) {
    if (type === "OpTemplate") totals.templates++;
    for (const { level, kind } of findings) {
      totals[level]++;
      if (kind === "launch") totals.launches++;
      if (kind === "cancel") totals.cancellations++;
    }
  }
  return totals;
}

/** The report in one line, in our words alone. */
export function verdictOf(report: Report): string {
  const level = worstOf(report.entries);
  if (level === undefined)
    return report.command === "drift"
      ? "No drift in the templates that were compared"
      : "No changes to pentests or templates";
  const { launches, cancellations, templates } = totalsOf(report);
  const title = level.charAt(0).toUpperCase() + level.slice(1);
  if (report.command === "drift") return `${title}: ${count(templates, "template")} to look at in the portal`;
  const records = report.entries.length - templates;
  const parts = [
    launches > 0 && `launches ${count(launches, "pentest")}`,
    cancellations > 0 && `cancels ${count(cancellations, "pentest")}`,
    templates > 0 && `changes ${count(templates, "template")}`,
    launches + cancellations === 0 && records > 0 && `changes ${count(records, "Op")}`,
  ].filter((part) => part !== false);
  const last = parts.pop();
  return `${title}: this ${parts.length > 0 ? `${parts.join(", ")} and ` : ""}${last}`;
}

/** "2 danger, 1 caution": the levels that have any. */
export function describeLevels(counts: Record<Level, number>): string {
  return LEVELS.filter((level) => counts[level] > 0)
    .map((level) => count(counts[level], level, level))
    .join(", ");
}
