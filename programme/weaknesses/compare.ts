/** Finds the weaknesses of one pentest in an earlier one, and says which are new, worse, known or accepted. */
import { groupBy } from "../../provider/common/group";
import { foldName } from "../../provider/common/text";
import { type Acceptance, type AppliedAcceptance, applyAcceptances } from "./acceptances";
import { compareSeverities, type Finding, type Severity } from "./finding";

export type FindingStatus = "new" | "worse" | "known" | "accepted" | "ignored";

/** What a report says of a weakness that is open. */
export interface FindingJudgement {
  status: FindingStatus;
  /** Its number among the weaknesses that have its key, from 1. Those that were there before come first. */
  occurrence: number;
  /** Its severity before, if it was there. */
  baselineSeverity?: Severity;
  /** The acceptance that names it and lasts longest. */
  acceptance?: Pick<Acceptance, "owner" | "reason" | "expires"> & { expired: boolean };
}

export type JudgedFinding = Finding & FindingJudgement;

export interface Exceptions {
  acceptances: readonly Acceptance[];
  /** Vulnerability ids. */
  ignore?: readonly string[];
  /** The time at which an acceptance must still hold. */
  at: number;
}

/** @param severityBefore a finding's severity in the baseline, if it is there */
export function judgeFindings(
  findings: readonly Finding[],
  severityBefore: (finding: Finding) => Severity | undefined,
  { acceptances, ignore = [], at }: Exceptions,
): { judge(finding: Finding): FindingJudgement; acceptances: AppliedAcceptance[] } {
  const isNew = (finding: Finding): number => Number(severityBefore(finding) === undefined);
  const occurrences = new Map<Finding, number>();
  for (const group of groupBy(findings, ({ key }) => key).values())
    for (const [index, finding] of group.sort((a, b) => isNew(a) - isNew(b)).entries())
      if (index > 0) occurrences.set(finding, index + 1);
  const { applied, byFinding } = applyAcceptances(acceptances, findings, at);
  const ignored = new Set(ignore.map(foldName));
  const judge = (finding: Finding): FindingJudgement => {
    const baselineSeverity = severityBefore(finding);
    const acceptance = byFinding.get(finding);
    const isIgnored = finding.vulnId !== undefined && ignored.has(foldName(finding.vulnId));
    return {
      status: isIgnored ? "ignored" : statusOf(finding.severity, baselineSeverity, acceptance),
      occurrence: occurrences.get(finding) ?? 1,
      baselineSeverity,
      acceptance: acceptance && {
        owner: acceptance.owner,
        reason: acceptance.reason,
        expires: acceptance.expires,
        expired: acceptance.state === "expired",
      },
    };
  };
  return { judge, acceptances: applied };
}

/** Whether a weakness counts at a threshold. */
export function reaches({ status, severity }: JudgedFinding, threshold: Severity): boolean {
  return (status === "new" || status === "worse") && compareSeverities(severity, threshold) <= 0;
}

function statusOf(
  severity: Severity,
  before: Severity | undefined,
  acceptance?: AppliedAcceptance,
): FindingStatus {
  if (acceptance && acceptance.state !== "expired") return "accepted";
  if (before !== undefined && compareSeverities(severity, before) < 0) return "worse";
  // A release that passed on an acceptance becomes a baseline. If that hid the weakness, no acceptance would ever end.
  return before === undefined || acceptance ? "new" : "known";
}

/** What makes one of several weaknesses with one identity the likeliest partner, the strongest sign first. */
const LIKENESSES: ((finding: Finding) => string)[] = [
  ({ asset = "", severity }) => `${severity} ${asset.normalize()}`,
  ({ asset = "" }) => asset.normalize(),
  ({ severity }) => severity,
  () => "",
];

/**
 * Gives each finding its partner among earlier ones. Both sides are grouped by identity. Findings with one identity
 * may be different weaknesses, such as three cracked accounts on one server, so each needs a partner of its own.
 */
export function pairFindings<Earlier>(
  current: ReadonlyMap<string, readonly Finding[]>,
  earlier: ReadonlyMap<string, readonly Earlier[]>,
  findingOf: (earlier: Earlier) => Finding,
): Map<Finding, Earlier> {
  const partners = new Map<Finding, Earlier>();
  for (const [identity, group] of current) {
    let free = earlier.get(identity) ?? [];
    for (const likeness of group.length === 1 && free.length === 1 ? LIKENESSES.slice(-1) : LIKENESSES) {
      if (free.length === 0) break;
      const alike = groupBy(free.toReversed(), (each) => likeness(findingOf(each)));
      const taken = new Set<Earlier>();
      for (const finding of group) {
        const partner = partners.has(finding) ? undefined : alike.get(likeness(finding))?.pop();
        if (partner === undefined) continue;
        partners.set(finding, partner);
        taken.add(partner);
      }
      free = free.filter((each) => !taken.has(each));
    }
  }
  return partners;
}
