/** How the summary sorts weaknesses for whoever must fix them. */
import { groupBy } from "../../../provider/common/group";
import { listed, type Phrase, say } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { type Finding, type JudgedFinding, type Severity, vulnerabilityOf } from "../model";
import { describePlace, type Summary } from "../summary";
import { adviceOn, nameOf, standingOf } from "./words";

const MAX_LISTED = 10;

/** One vulnerability, on all the hosts that have it at one severity and standing. */
export interface Item {
  severity: Severity;
  headline: Phrase;
  details: Phrase[];
  link?: string;
}

export interface Section {
  /** There is none where nothing has to be told apart. */
  title?: string;
  items: Item[];
  /** How many items are left out. */
  more: number;
}

export function sectionsOf({ weaknesses, gone, baseline, acceptances }: Summary): Section[] {
  const by = groupBy(weaknesses, ({ status, acceptance }) =>
    status === "new" && acceptance ? "expired" : status,
  );
  const fresh = baseline ? "New" : acceptances.length > 0 ? "Not accepted" : undefined;
  return [
    section(fresh, by.get("new"), toFix),
    section("Worse than in the baseline", by.get("worse"), toFix),
    section("No longer accepted", by.get("expired"), toFix),
    section("Accepted", by.get("accepted"), (group) => ({ details: standingOf(group[0]) })),
    section("Known from the baseline", by.get("known")),
    section(
      "Fixed",
      gone.filter(({ fixed }) => fixed),
    ),
    section(
      "Gone, but the host is not shown to have been reached",
      gone.filter(({ fixed }) => !fixed),
    ),
  ].filter(({ items }) => items.length > 0);
}

function toFix(group: [JudgedFinding, ...JudgedFinding[]]): Partial<Item> {
  const { link } = group.find((finding) => finding.link && finding.hasProof) ?? group[0];
  return { details: [...standingOf(group[0]), ...adviceOn(group)], link };
}

function section<T extends Finding & Partial<JudgedFinding>>(
  title: string | undefined,
  findings: readonly T[] = [],
  explain?: (group: [T, ...T[]]) => Partial<Item>,
): Section {
  const groups = groupBy(findings, (finding) => {
    const { severity, status, baselineSeverity, acceptance } = finding;
    return JSON.stringify([
      vulnerabilityOf(finding),
      severity,
      status === "worse" && baselineSeverity,
      acceptance,
    ]);
  });
  const items = [...groups.values()].slice(0, MAX_LISTED).map((group): Item => {
    const places = Array.from(
      groupBy(group.map(describePlace).filter(Boolean), String),
      ([place, { length }]) => (length > 1 ? `${place} ×${length}` : place),
    );
    const headline = say`${nameOf(group[0])}${places.length > 0 ? say` on ${listed(places)}` : []}`;
    return { severity: group[0].severity, headline, details: [], ...explain?.(group) };
  });
  return {
    title: title && `${title}: ${count(findings.length, "weakness", "weaknesses")}`,
    items,
    more: groups.size - items.length,
  };
}
