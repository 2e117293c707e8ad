/** The gate's public JSON. Members may be added, never changed. */
import type { GateOutcome, GateReport } from "../../programme/gate/gate";
import type { Grade } from "../../programme/pentests";
import {
  countBySeverity,
  describeHost,
  type Finding,
  type Severity,
  worstFirst,
} from "../../programme/weaknesses/finding";
import type { Pentest } from "../../provider/api/types";
import { groupBy } from "../../provider/common/group";
import { formatAddress } from "../../provider/model/scope/addresses";
import {
  type AcceptanceJson,
  acceptanceJson,
  type EnvelopeJson,
  envelopeJson,
  type FindingJson,
  findingJson,
  type JudgementJson,
  judgementJson,
} from "../json";

/** One vulnerability, on all the hosts that have it at one severity. */
export interface VulnerabilityJson {
  vulnId?: string;
  name: string;
  severity: Severity;
  score?: number;
  hosts: string[];
}

export interface GateJson extends EnvelopeJson<GateOutcome> {
  failOn?: Severity;
  pentest: Pentest;
  grade: Grade;
  /** Of weaknesses, without the ignored ones. */
  counts: Record<Severity, number>;
  ignored: number;
  /** Worst first. */
  findings: VulnerabilityJson[];
  baseline?: Pick<Pentest, "opId" | "name" | "completedAt" | "hostsCount">;
  /** Worst first. */
  weaknesses: (FindingJson & JudgementJson)[];
  /** The baseline's weaknesses that are not seen now. */
  gone: (FindingJson & { fixed: boolean })[];
  acceptances: AcceptanceJson[];
  /** The hosts that it reached, where the service lists them. A later gate needs them of its baseline. */
  hosts?: { addresses: string[]; name?: string }[];
}

export function gateJson(report: GateReport): GateJson {
  const { failOn, pentest, grade, baseline, weaknesses, hosts } = report;
  const kept = weaknesses.filter(({ status }) => status !== "ignored");
  return {
    ...envelopeJson(report),
    failOn,
    pentest,
    grade,
    counts: countBySeverity(kept.map(({ severity }) => severity)),
    ignored: weaknesses.length - kept.length,
    findings: vulnerabilitiesOf(kept),
    baseline: baseline && {
      opId: baseline.opId,
      name: baseline.name,
      completedAt: baseline.completedAt,
      hostsCount: baseline.hostsCount,
    },
    weaknesses: weaknesses.map((weakness) => ({ ...findingJson(weakness), ...judgementJson(weakness) })),
    gone: report.gone.map((finding) => ({ ...findingJson(finding), fixed: finding.fixed })),
    acceptances: report.acceptances.map(acceptanceJson),
    hosts: hosts.isListed
      ? hosts.all.map(({ addresses, name }) => ({ addresses: addresses.map(formatAddress), name }))
      : undefined,
  };
}

/** The findings are worst first, so each group's first has its highest score. */
function vulnerabilitiesOf(findings: Finding[]): VulnerabilityJson[] {
  const groups = groupBy(
    findings,
    ({ severity, vulnId, name }) => `${severity} ${(vulnId ?? name).normalize()}`,
  );
  return worstFirst(
    Array.from(groups.values(), (group) => {
      const [{ vulnId, name, severity, score }] = group;
      return {
        vulnId,
        name,
        severity,
        score,
        hosts: [...new Set(group.flatMap((each) => describeHost(each) || []))],
      };
    }),
  );
}
