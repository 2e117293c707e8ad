/** What every report says of a weakness or an acceptance, in words, in JSON and in CSV. */
import type { AppliedAcceptance } from "../programme/weaknesses/acceptances";
import type { FindingJudgement } from "../programme/weaknesses/compare";
import { describePlace, type Finding } from "../programme/weaknesses/finding";
import { ours, type Phrase, say } from "../provider/common/phrase";
import { compare, oneLine } from "../provider/common/text";
import type { CsvCell } from "./formats/csv";

const MAX_FIX = 1000;

export function nameOf({ name, vulnId }: Finding): Phrase {
  return vulnId ? say`${name} (${vulnId})` : say`${name}`;
}

export function nameAndPlace(finding: Finding): Phrase {
  const place = describePlace(finding);
  return place ? say`${nameOf(finding)} on ${place}` : nameOf(finding);
}

/**
 * Why a weakness counts or does not, where its status alone does not say.
 * @param before what it was compared with, such as "in the baseline"
 */
export function explainStatus(
  { status, baselineSeverity, acceptance }: FindingJudgement,
  before: string,
): Phrase[] {
  const lines: Phrase[] = [];
  if (status === "worse") lines.push(ours(`It was ${baselineSeverity} ${before}.`));
  if (acceptance && status !== "ignored") {
    const { owner, reason, expires, expired } = acceptance;
    lines.push(
      expired
        ? say`The acceptance by ${owner} expired after ${ours(expires)}: ${reason}`
        : say`Accepted by ${owner} until ${ours(expires)}: ${reason}`,
    );
  }
  return lines;
}

/** What helps to fix the weaknesses of one vulnerability. */
export function adviceOn(findings: readonly Finding[]): Phrase[] {
  const proven = findings.filter(({ hasProof }) => hasProof).length;
  const share = proven < findings.length ? ` for ${proven} of ${findings.length}` : "";
  const fixes = new Set(findings.flatMap(({ fix }) => fix || []));
  return [
    ...(proven > 0 ? [ours(`The portal has proof of exploitation${share}.`)] : []),
    ...(findings.some(({ isKnownExploited }) => isKnownExploited)
      ? [ours("CISA lists it as exploited in the wild.")]
      : []),
    ...[...fixes].slice(0, 3).map((fix) => ["Fix: ", { theirs: oneLine(fix), limit: MAX_FIX }]),
  ];
}

/** One sentence for each acceptance that needs its owner's attention, the earliest end first. */
export function acceptanceNotes(acceptances: readonly AppliedAcceptance[]): Phrase[] {
  return acceptances
    .filter(({ state, matches, renewed }) => (state !== "active" && !renewed) || matches === 0)
    .sort((a, b) => compare(a.expires, b.expires))
    .map(({ vulnId, owner, expires, state, matches }) => {
      const faults = [
        ...(state === "expired" ? [`expired after ${expires}`] : []),
        ...(state === "expiring" ? [`expires after ${expires}`] : []),
        ...(matches === 0 ? ["matches no weakness"] : []),
      ];
      const fix =
        matches === 0 ? "Check its vulnId and hosts, or remove it." : "Fix the weakness, or renew it.";
      return say`The acceptance of ${vulnId} by ${owner} ${ours(`${faults.join(", and ")}. ${fix}`)}`;
    });
}

/** Columns may be added at the end, never changed. */
export const FINDING_COLUMNS = [
  ...(["status", "severity", "score", "vulnId", "name", "ip", "port", "asset", "hostName"] as const),
  ...(["hasProof", "isKnownExploited", "link", "fix", "owner", "reason", "expires", "key", "opId"] as const),
];

export function findingCells(
  finding: Finding,
  { status, acceptance }: FindingJudgement,
): Partial<Record<(typeof FINDING_COLUMNS)[number], CsvCell>> {
  return { ...finding, ...acceptance, status, fix: finding.fix && oneLine(finding.fix) };
}
