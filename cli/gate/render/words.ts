/** What every format says of a weakness or an acceptance. */
import { ours, type Phrase, renderPhrase, say } from "../../../provider/common/phrase";
import { compare, oneLine, printable } from "../../../provider/common/text";
import type { AppliedAcceptance, Finding, JudgedFinding } from "../model";
import { describePlace } from "../summary";

const MAX_FIX = 1000;

export function nameOf({ name, vulnId }: Finding): Phrase {
  return vulnId ? say`${name} (${vulnId})` : say`${name}`;
}

export function nameAndPlace(finding: Finding): Phrase {
  const place = describePlace(finding);
  return place ? say`${nameOf(finding)} on ${place}` : nameOf(finding);
}

/** Why it counts or does not, where the status alone does not say. */
export function standingOf({ status, baselineSeverity, acceptance }: JudgedFinding): Phrase[] {
  const lines: Phrase[] = [];
  if (status === "worse") lines.push(ours(`It was ${baselineSeverity} in the baseline.`));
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
  const fix = findings.find((finding) => finding.fix)?.fix;
  return [
    ...(proven > 0 ? [ours(`The portal has proof of exploitation${share}.`)] : []),
    ...(findings.some(({ isKnownExploited }) => isKnownExploited)
      ? [ours("CISA lists it as exploited in the wild.")]
      : []),
    ...(fix ? [["Fix: ", { theirs: oneLine(fix), limit: MAX_FIX }]] : []),
  ];
}

/** All that there is to say of one weakness, as printable lines. */
export function detailsOf(finding: JudgedFinding): string[] {
  return [
    `Severity: ${finding.severity}. Status: ${finding.status}.`,
    ...[...standingOf(finding), ...adviceOn([finding])].map(toText),
    ...(finding.link ? [finding.link] : []),
  ];
}

/** One sentence for each acceptance that needs its owner's attention, the earliest end first. */
export function acceptanceNotes(acceptances: readonly AppliedAcceptance[]): Phrase[] {
  return acceptances
    .filter(({ state, matches }) => state !== "active" || matches === 0)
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

export function toText(phrase: Phrase): string {
  return renderPhrase(phrase, printable);
}
