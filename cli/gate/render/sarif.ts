/** SARIF 2.1.0, with the members that GitHub's code scanning reads. */
import { posix } from "node:path";
import { PentestError } from "../../../provider/common/error";
import { groupBy } from "../../../provider/common/group";
import { printable, quote } from "../../../provider/common/text";
import { toJson } from "../../render/style";
import { type Finding, type JudgedFinding, type Severity, vulnerabilityOf } from "../model";
import type { Summary } from "../summary";
import { detailsOf, nameAndPlace, nameOf, oneLine, toText } from "./words";

/** GitHub names a severity by its score, so a score is kept within the range that has the service's name. */
const GRADES: Record<Severity, { level: string; least: number; most: number }> = {
  unknown: { level: "error", least: 9.1, most: 10 },
  critical: { level: "error", least: 9.1, most: 10 },
  high: { level: "error", least: 7, most: 8.9 },
  medium: { level: "warning", least: 4, most: 6.9 },
  low: { level: "note", least: 0.1, most: 3.9 },
  info: { level: "note", least: 0, most: 0 },
};

const INCONCLUSIVE = {
  id: "pulumi-pentest/inconclusive",
  shortDescription: { text: "The pentest proved nothing" },
  fullDescription: {
    text: "It reached too few hosts, so a weakness that it does not list may still be there.",
  },
  help: { text: "Check the scope, and where the agent ran." },
};

/** A weakness is in no file, and code scanning refuses a result without one. This gives that file's URI. */
export function parseAnchor(file: string): string {
  const path = posix.normalize(file.replaceAll("\\", "/"));
  if (!/^(\/|\.\.?(\/|$)|[a-z][a-z\d+.-]*:)|\/$/i.test(path))
    return path.split("/").map(encodeURIComponent).join("/");
  throw new PentestError(
    `--sarif-anchor: ${quote(file)} is not a file within the repository. Give its path from the root, such as infra/Pulumi.yaml.`,
  );
}

export function toSarif(
  { outcome, verdict, pentest, baseline, weaknesses }: Summary,
  anchor: string,
): string {
  const locations = [{ physicalLocation: { artifactLocation: { uri: anchor }, region: { startLine: 1 } } }];
  const groups = [...groupBy(weaknesses, vulnerabilityOf).values()];
  const results = groups.flatMap((group) =>
    group.map((weakness) => ({ ...toResult(weakness, baseline !== undefined), locations })),
  );
  const isConclusive = outcome !== "inconclusive";
  // Few readers look at the invocation, so it is a result too: none at all would read as a clean network.
  const alarm = { level: "error", message: message(verdict) };
  const partialFingerprints = { primaryLocationLineHash: outcome };
  const run = {
    tool: {
      driver: {
        name: "pulumi-pentest",
        version: require("pulumi-pentest/package.json").version,
        rules: [...(isConclusive ? [] : [INCONCLUSIVE]), ...groups.map(([worst]) => toRule(worst))],
      },
    },
    invocations: [
      { executionSuccessful: isConclusive, toolExecutionNotifications: isConclusive ? [] : [alarm] },
    ],
    results: isConclusive
      ? results
      : [{ ruleId: INCONCLUSIVE.id, ...alarm, locations, partialFingerprints }, ...results],
    properties: { opId: pentest.opId, outcome, verdict },
  };
  return toJson({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] });
}

function ruleIdOf({ vulnId, name }: Finding): string {
  return printable(vulnId ? vulnId.toUpperCase() : `unidentified/${name}`);
}

function toRule(worst: Finding): object {
  const { level, least, most } = GRADES[worst.severity];
  const score = Math.min(Math.max(worst.score ?? least, least), most);
  return {
    id: ruleIdOf(worst),
    shortDescription: message(printable(worst.name) || ruleIdOf(worst)),
    fullDescription: message(toText(nameOf(worst))),
    help: message(worst.fix ? printable(oneLine(worst.fix), 4000) : "See the weakness in the portal."),
    defaultConfiguration: { level },
    properties: { tags: ["security"], "security-severity": score.toFixed(1) },
  };
}

function toResult(weakness: JudgedFinding, hasBaseline: boolean): object {
  const { key, status, severity, baselineSeverity, acceptance, ip, port, asset } = weakness;
  const change =
    baselineSeverity === undefined ? "new" : baselineSeverity === severity ? "unchanged" : "updated";
  const justification =
    status === "accepted" && acceptance
      ? `Accepted by ${acceptance.owner} until ${acceptance.expires}: ${acceptance.reason}`
      : status === "ignored" && "Left out by --ignore.";
  return {
    ruleId: ruleIdOf(weakness),
    level: GRADES[severity].level,
    message: message([`${toText(nameAndPlace(weakness))}.`, ...detailsOf(weakness)].join("\n")),
    partialFingerprints: { primaryLocationLineHash: key },
    baselineState: hasBaseline ? change : undefined,
    suppressions: justification
      ? [{ kind: "external", status: "accepted", justification: printable(justification, 1000) }]
      : [],
    properties: { status, severity, ip, port, asset },
  };
}

/** Even in plain text, SARIF reads `[text](url)` as a link and `{0}` as a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") };
}
