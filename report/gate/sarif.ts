/** SARIF 2.1.0, with the members that GitHub's code scanning reads. */
import type { Log, Message, ReportingDescriptor, Result, Run } from "sarif";
import type { GateReport } from "../../programme/gate/gate";
import type { JudgedFinding } from "../../programme/weaknesses/compare";
import { type Finding, type Severity, vulnerabilityOf } from "../../programme/weaknesses/finding";
import { digest } from "../../provider/common/digest";
import { groupBy } from "../../provider/common/group";
import { count, oneLine, printable } from "../../provider/common/text";
import { nameAndPlace, nameOf } from "../findings";
import { toJson } from "../formats/json";
import { toText } from "../formats/text";
import { detailsOf } from "./document";

/** GitHub names a severity by its score, so a score is kept within the range that has the service's name. */
const GRADES: Record<Severity, { level: Result.level; least: number; most: number }> = {
  unknown: { level: "error", least: 9.1, most: 10 },
  critical: { level: "error", least: 9.1, most: 10 },
  high: { level: "error", least: 7, most: 8.9 },
  medium: { level: "warning", least: 4, most: 6.9 },
  low: { level: "note", least: 0.1, most: 3.9 },
  info: { level: "note", least: 0, most: 0 },
};

/** GitHub refuses a run with more results than the first, and shows no more than the second. */
const MAX_RESULTS = 25_000;
const MAX_SHOWN = 5000;

interface Alert {
  weakness: JudgedFinding;
  ruleId: string;
  fingerprint: string;
}

const INCONCLUSIVE: ReportingDescriptor = {
  id: "pulumi-pentest/inconclusive",
  shortDescription: { text: "The pentest proved nothing" },
  fullDescription: {
    text: "A weakness that it does not list may still be there.",
  },
  help: { text: "See the result's message for why." },
};

export interface SarifOptions {
  /** A weakness is in no file, and code scanning refuses a result without one. This is that file's URI. */
  anchor: string;
  /** GitHub ignores suppressions, and would show an accepted weakness as an open alert. */
  openOnly: boolean;
  warn(message: string): void;
}

export function gateSarif(report: GateReport, { anchor, openOnly, warn }: SarifOptions): string {
  const { outcome, verdict, pentest, baseline, weaknesses } = report;
  const locations = [{ physicalLocation: { artifactLocation: { uri: anchor }, region: { startLine: 1 } } }];
  const isConclusive = outcome !== "inconclusive";
  const alerts = toAlerts(weaknesses).filter(({ weakness }) => !openOnly || !justificationOf(weakness));
  const kept = alerts.slice(0, MAX_RESULTS - (isConclusive ? 0 : 1));
  const notice = sizeNotice(alerts.length, kept.length);
  if (notice) warn(notice);
  const byRule = [...groupBy(kept, ({ ruleId }) => ruleId).values()];
  const results = byRule.flat().map((alert) => ({ ...toResult(alert, baseline !== undefined), locations }));
  // Few readers look at the invocation, so it is a result too: none at all would read as a clean network.
  const alarm = { level: "error" as const, message: message(verdict) };
  // The standard wants suppressions, and a baseline's state, on all results or on none.
  const alarmResult: Result = {
    ruleId: INCONCLUSIVE.id,
    ...alarm,
    locations,
    partialFingerprints: { primaryLocationLineHash: outcome },
    baselineState: baseline && "new",
    suppressions: [],
  };
  const run: Run = {
    tool: {
      driver: {
        name: "pulumi-pentest",
        version: require("pulumi-pentest/package.json").version,
        rules: [...(isConclusive ? [] : [INCONCLUSIVE]), ...byRule.map(([worst]) => toRule(worst))],
      },
    },
    invocations: [
      {
        executionSuccessful: isConclusive,
        toolExecutionNotifications: [
          ...(isConclusive ? [] : [alarm]),
          ...(notice ? [{ level: "warning" as const, message: message(notice) }] : []),
        ],
      },
    ],
    results: isConclusive ? results : [alarmResult, ...results],
    properties: { opId: pentest.opId, outcome, verdict },
  };
  const log: Log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [run],
  };
  return toJson(log);
}

function sizeNotice(total: number, kept: number): string | undefined {
  if (total <= MAX_SHOWN) return undefined;
  const shown = `GitHub shows only the worst ${count(MAX_SHOWN, "result")}`;
  return kept < total
    ? `The SARIF keeps the worst ${kept.toLocaleString("en")} of ${count(total, "weakness", "weaknesses")}, as GitHub refuses a larger file. ${shown}. --format csv has all.`
    : `The SARIF has ${count(total, "result")}, and ${shown}. --format csv has all.`;
}

/**
 * GitHub takes an alert's severity from its rule, so each severity of a vulnerability has a rule, and it merges
 * results that share a fingerprint. The worst rule has the bare id, and the first weakness of a key the bare key.
 * @param weaknesses worst first
 */
function toAlerts(weaknesses: JudgedFinding[]): Alert[] {
  const worstOf = new Map<string, Finding>();
  const uses = new Map<string, number>();
  return weaknesses.map((weakness) => {
    const { key, occurrence, severity, asset = "" } = weakness;
    const worst = worstOf.get(vulnerabilityOf(weakness)) ?? weakness;
    worstOf.set(vulnerabilityOf(weakness), worst);
    const id = printable(worst.vulnId ? worst.vulnId.toUpperCase() : `unidentified/${worst.name}`);
    const ruleId = severity === worst.severity ? id : `${id}/${severity}`;
    if (occurrence === 1) return { weakness, ruleId, fingerprint: key };
    // By its asset and not by its place in the list, so that a dismissed alert does not pass to another.
    const stem = `${key}:${digest(asset.normalize(), 12)}`;
    const use = (uses.get(stem) ?? 0) + 1;
    uses.set(stem, use);
    return { weakness, ruleId, fingerprint: `${stem}:${use}` };
  });
}

function toRule({ ruleId, weakness: worst }: Alert): ReportingDescriptor {
  const { level, least, most } = GRADES[worst.severity];
  const score = Math.min(Math.max(worst.score ?? least, least), most);
  return {
    id: ruleId,
    shortDescription: message(printable(worst.name) || ruleId),
    fullDescription: message(toText(nameOf(worst))),
    help: message(worst.fix ? printable(oneLine(worst.fix), 4000) : "See the weakness in the portal."),
    defaultConfiguration: { level },
    properties: { tags: ["security"], "security-severity": score.toFixed(1) },
  };
}

function justificationOf({ status, acceptance }: JudgedFinding): string | undefined {
  if (status === "accepted" && acceptance)
    return `Accepted by ${acceptance.owner} until ${acceptance.expires}: ${acceptance.reason}`;
  return status === "ignored" ? "Left out by --ignore." : undefined;
}

function toResult({ weakness, ruleId, fingerprint }: Alert, hasBaseline: boolean): Result {
  const { status, severity, baselineSeverity, ip, port, asset } = weakness;
  const change =
    baselineSeverity === undefined ? "new" : baselineSeverity === severity ? "unchanged" : "updated";
  const justification = justificationOf(weakness);
  return {
    ruleId,
    level: GRADES[severity].level,
    message: message([`${toText(nameAndPlace(weakness))}.`, ...detailsOf(weakness)].join("\n")),
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    baselineState: hasBaseline ? change : undefined,
    suppressions: justification
      ? [{ kind: "external", status: "accepted", justification: printable(justification, 1000) }]
      : [],
    properties: { status, severity, ip, port, asset },
  };
}

/** Even in plain text, SARIF reads `[text](url)` as a link and `{0}` as a placeholder. */
function message(text: string): Message & { text: string } {
  return { text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") };
}
