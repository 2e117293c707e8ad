import { groupBy } from "../../../provider/common/group";
import { foldName } from "../../../provider/common/text";
import { defined } from "../../../provider/common/values";
import { addressOf } from "../../../provider/model/scope/entry";
import type { Acceptance } from "./acceptance";
import { type Finding, identityOf, worstFirst } from "./finding";
import { type AppliedAcceptance, applyAcceptances } from "./matching";
import { compareSeverities, type Severity } from "./severity";

export type Status = "new" | "worse" | "known" | "accepted" | "ignored";

export interface JudgedFinding extends Finding {
  status: Status;
  /** Its number among the weaknesses that have its key, from 1. Those of the baseline come first. */
  occurrence: number;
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
  const { earlier, gone } = pair(current, worstFirst(terms.baseline));
  const occurrences = numberWithinKeys(
    current.toSorted((a, b) => Number(earlier.has(b)) - Number(earlier.has(a))),
  );
  const { applied, byFinding } = applyAcceptances(terms.acceptances, current, terms.now);
  const ignored = new Set(terms.ignore.map(foldName));
  const weaknesses = current.map((finding): JudgedFinding => {
    const baselineSeverity = earlier.get(finding)?.severity;
    const acceptance = byFinding.get(finding);
    const isIgnored = finding.vulnId !== undefined && ignored.has(foldName(finding.vulnId));
    return defined({
      ...finding,
      status: isIgnored ? "ignored" : statusOf(finding.severity, baselineSeverity, acceptance),
      occurrence: occurrences.get(finding) ?? 1,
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

/** What makes one of several weaknesses with one identity the likeliest partner, the strongest sign first. */
const LIKENESSES: ((finding: Finding) => string)[] = [
  ({ asset = "", severity }) => `${severity} ${asset.normalize()}`,
  ({ asset = "" }) => asset.normalize(),
  ({ severity }) => severity,
  () => "",
];

/**
 * Finds each weakness in the baseline. Both lists are worst first. Those with one identity may be different
 * weaknesses, so each needs a partner of its own.
 */
export function pair(
  current: Finding[],
  baseline: Finding[],
): { earlier: Map<Finding, Finding>; gone: Finding[] } {
  const now = groupBy(current, identityOf);
  // A Windows shell may have garbled the accents in a baseline's file. The key that was saved with them is whole.
  const accented = new Map(
    [...now].flatMap(([identity, group]) =>
      /[^ -~]/.test(identity) ? group.map(({ key }) => [key, identity] as const) : [],
    ),
  );
  const before = groupBy(baseline, (finding) => accented.get(finding.key) ?? identityOf(finding));
  const earlier = new Map<Finding, Finding>();
  const taken = new Set<Finding>();
  for (const [identity, group] of now) {
    for (const likeness of LIKENESSES) {
      const free = (before.get(identity) ?? []).filter((partner) => !taken.has(partner));
      if (free.length === 0) break;
      const alike = groupBy(free.reverse(), likeness);
      for (const finding of group) {
        const partner = earlier.has(finding) ? undefined : alike.get(likeness(finding))?.pop();
        if (partner === undefined) continue;
        earlier.set(finding, partner);
        taken.add(partner);
      }
    }
  }
  return { earlier, gone: baseline.filter((finding) => !taken.has(finding)) };
}

function numberWithinKeys(findings: Finding[]): Map<Finding, number> {
  const groups = groupBy(findings, ({ key }) => key).values();
  return new Map([...groups].flatMap((group) => group.map((finding, at) => [finding, at + 1] as const)));
}
