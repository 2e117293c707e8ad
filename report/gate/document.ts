/** The gate's summary, sorted for whoever must fix things, and its table for a spreadsheet. */
import type { GateOutcome, GateReport } from "../../programme/gate/gate";
import { countReached } from "../../programme/hosts";
import type { JudgedFinding } from "../../programme/weaknesses/compare";
import {
  countBySeverity,
  describePlace,
  type Finding,
  SEVERITIES,
  vulnerabilityOf,
} from "../../programme/weaknesses/finding";
import { groupBy } from "../../provider/common/group";
import { listed, ours, say } from "../../provider/common/phrase";
import { count } from "../../provider/common/text";
import {
  firstOf,
  type ListItem,
  moreLine,
  type ReportDocument,
  type ReportSection,
  type Tone,
} from "../document";
import { acceptanceNotes, adviceOn, explainStatus, FINDING_COLUMNS, findingCells, nameOf } from "../findings";
import { writeCsv } from "../formats/csv";
import { toText } from "../formats/text";

const MAX_LISTED = 10;
const MAX_NOTES = 20;
const BEFORE = "in the baseline";

const TONES: Record<GateOutcome, Tone> = {
  passed: "good",
  failed: "bad",
  inconclusive: "warn",
  reported: "info",
};

export function gateDocument(report: GateReport): ReportDocument {
  const { outcome, verdict, accounts, failures, pentest, hosts, baseline, weaknesses, gone, acceptances } =
    report;
  const kept = weaknesses.filter(({ status }) => status !== "ignored");
  const counts = countBySeverity(kept.map(({ severity }) => severity));
  const shown = SEVERITIES.filter((name) => counts[name] > 0 || (name !== "unknown" && name !== "info"));
  const isCounted = hosts.isListed || pentest.hostsCount !== undefined;
  const reached = isCounted ? ` reached ${count(countReached(pentest, hosts), "host")} and` : "";
  const by = groupBy(weaknesses, ({ status, acceptance }) =>
    status === "new" && acceptance ? "expired" : status,
  );
  const ignored = weaknesses.length - kept.length;
  const notes = [
    ...firstOf(acceptanceNotes(acceptances), MAX_NOTES),
    ...(ignored > 0 ? [ours(`${count(ignored, "weakness", "weaknesses")} left out by --ignore.`)] : []),
  ];
  return {
    ...{ title: "Pentest", outcome, verdict, accounts, failures },
    tone: TONES[outcome],
    about: [
      say`The pentest ${pentest.name ?? ""} (${pentest.opId})${ours(reached)} is done.`,
      ...(baseline ? [say`Its baseline is ${baseline.name ?? ""} (${baseline.opId}).`] : []),
      ours(`Weaknesses: ${shown.map((name) => `${counts[name]} ${name}`).join(", ")}.`),
    ],
    sections: [
      section(baseline ? "New" : acceptances.length > 0 ? "Not accepted" : undefined, by.get("new"), toFix),
      section("Worse than in the baseline", by.get("worse"), toFix),
      section("No longer accepted", by.get("expired"), toFix),
      section("Accepted", by.get("accepted"), ([first]) => ({ details: explainStatus(first, BEFORE) })),
      section("Known from the baseline", by.get("known")),
      section(
        "Fixed",
        gone.filter(({ fixed }) => fixed),
      ),
      section(
        "Gone, but not shown to be fixed",
        gone.filter(({ fixed }) => !fixed),
      ),
      { blocks: [{ lines: notes }] },
    ],
  };
}

function toFix(group: [JudgedFinding, ...JudgedFinding[]]): Partial<ListItem> {
  const { link } = group.find((finding) => finding.link && finding.hasProof) ?? group[0];
  return { details: [...explainStatus(group[0], BEFORE), ...adviceOn(group)], link };
}

/** An item is one vulnerability, on all the hosts that have it at one severity and status. */
function section<T extends Finding & Partial<JudgedFinding>>(
  title: string | undefined,
  findings: readonly T[] = [],
  explain?: (group: [T, ...T[]]) => Partial<ListItem>,
): ReportSection {
  const groups = groupBy(findings, (finding) => {
    const { severity, status, baselineSeverity, acceptance } = finding;
    return JSON.stringify([
      vulnerabilityOf(finding),
      severity,
      status === "worse" && baselineSeverity,
      acceptance,
    ]);
  });
  const items = [...groups.values()].slice(0, MAX_LISTED).map((group): ListItem => {
    const places = Array.from(
      groupBy(group.map(describePlace).filter(Boolean), String),
      ([place, { length }]) => (length > 1 ? `${place} ×${length}` : place),
    );
    const headline = say`${nameOf(group[0])}${places.length > 0 ? say` on ${listed(places)}` : []}`;
    return { tag: group[0].severity, headline, details: [], ...explain?.(group) };
  });
  return {
    title:
      title === undefined ? undefined : ours(`${title}: ${count(findings.length, "weakness", "weaknesses")}`),
    blocks: [{ items }, { lines: moreLine(groups.size - items.length, "more finding", "more findings") }],
  };
}

/** All that there is to say of one weakness, as printable lines. */
export function detailsOf(finding: JudgedFinding): string[] {
  return [
    `Severity: ${finding.severity}. Status: ${finding.status}.`,
    ...[...explainStatus(finding, BEFORE), ...adviceOn([finding])].map(toText),
    ...(finding.link ? [finding.link] : []),
  ];
}

export function gateCsv({ outcome, verdict, weaknesses, pentest: { opId } }: GateReport): string {
  return writeCsv(FINDING_COLUMNS, [
    // A header with no rows under it would read as a clean network.
    ...(outcome === "inconclusive" ? [{ status: outcome, name: verdict, opId }] : []),
    ...weaknesses.map((weakness) => ({ ...findingCells(weakness, weakness), opId })),
  ]);
}
