import { groupBy } from "../../../provider/common/group";
import { defined } from "../../../provider/common/values";
import type { Acceptance } from "./acceptance";
import { addressOf, type Finding, worstFirst } from "./finding";
import { type AppliedAcceptance, applyAcceptances } from "./matching";
import { compareSeverities, type Severity } from "./severity";

export type Status = "new" | "worse" | "known" | "accepted" | "ignored";

export interface JudgedFinding extends Finding {
  status: Status;
  /** Its severity in the baseline, if it is there. */
  baselineSeverity?: Severity;
  /** The acceptance that names it and lasts longest. */
  acceptance?: Pick<Acceptance, "owner" | "reason" | "expires"> & { expired: boolean };
}

/** A weakness of the baseline that is not seen any more. */
export interface GoneFinding extends Finding {
  /** Its host was reached again. Otherwise the host may only have been off, or out of scope. */
  fixed: boolean;
}

export interface Terms {
  baseline: readonly Finding[];
  acceptances: readonly Acceptance[];
  /** Vulnerability ids. */
  ignore: readonly string[];
  showsPorts: boolean;
  now: number;
}

export interface Comparison {
  /** Worst first. */
  weaknesses: JudgedFinding[];
  gone: Finding[];
  acceptances: AppliedAcceptance[];
}

export function compareFindings(findings: readonly Finding[], terms: Terms): Comparison {
  const current = worstFirst(findings);
  const { earlier, gone } = pair(current, worstFirst(terms.baseline), terms.showsPorts);
  const { applied, byFinding } = applyAcceptances(terms.acceptances, current, terms.now);
  const ignored = new Set<string | undefined>(terms.ignore.map((id) => id.toLowerCase()));
  const weaknesses = current.map((finding): JudgedFinding => {
    const baselineSeverity = earlier.get(finding)?.severity;
    const acceptance = byFinding.get(finding);
    const isIgnored = ignored.has(finding.vulnId?.toLowerCase());
    return defined({
      ...finding,
      status: isIgnored ? "ignored" : statusOf(finding.severity, baselineSeverity, acceptance),
      baselineSeverity,
      acceptance: acceptance && {
        owner: acceptance.owner,
        reason: acceptance.reason,
        expires: acceptance.expires,
        expired: acceptance.state === "expired",
      },
    });
  });
  return { weaknesses, gone, acceptances: applied };
}

/** Whether a weakness counts at a threshold. */
export function reaches({ status, severity }: JudgedFinding, threshold: Severity): boolean {
  return (status === "new" || status === "worse") && compareSeverities(severity, threshold) <= 0;
}

/** @param reached the addresses that the judged pentest is known to have reached */
export function markFixed(gone: readonly Finding[], reached: readonly string[]): GoneFinding[] {
  const addresses = new Set(reached.flatMap((ip) => addressOf(ip) ?? []));
  return gone.map((finding) => ({ ...finding, fixed: addresses.has(addressOf(finding.ip) ?? -1n) }));
}

function statusOf(severity: Severity, before: Severity | undefined, acceptance?: AppliedAcceptance): Status {
  if (acceptance && acceptance.state !== "expired") return "accepted";
  if (before !== undefined && compareSeverities(severity, before) < 0) return "worse";
  // A release that passed on an acceptance becomes a baseline. If that hid the weakness, no date would ever bite.
  return before === undefined || acceptance ? "new" : "known";
}

/**
 * Finds each weakness in the baseline. Both lists are worst first. Where the service does not show a place whole,
 * those with one key may be different weaknesses, so each needs a partner of its own.
 */
function pair(
  current: Finding[],
  baseline: Finding[],
  showsPorts: boolean,
): { earlier: Map<Finding, Finding>; gone: Finding[] } {
  const before = groupBy(baseline, ({ key }) => key);
  const earlier = new Map<Finding, Finding>();
  const seen = new Set<Finding>();
  for (const [key, group] of groupBy(current, (finding) => finding.key)) {
    const partners = before.get(key) ?? [];
    const isPlaced = showsPorts && Boolean(group[0].ip || group[0].asset);
    for (const [at, finding] of group.entries()) {
      const partner = partners[isPlaced ? 0 : at];
      if (partner) earlier.set(finding, partner);
    }
    for (const partner of isPlaced ? partners : partners.slice(0, group.length)) seen.add(partner);
  }
  return { earlier, gone: baseline.filter((finding) => !seen.has(finding)) };
}
