import type { Pentest } from "../../provider/api/types";
import { groupBy } from "../../provider/common/group";
import { count } from "../../provider/common/text";
import type { Baseline } from "./baseline";
import {
  type AppliedAcceptance,
  type Finding,
  type GoneFinding,
  type JudgedFinding,
  reaches,
  type Severity,
  worstFirst,
} from "./model";

export interface Gate {
  failOn?: Severity;
  /** Without it, a pentest must reach a host, and half as many as its baseline. */
  minHosts?: number;
}

/** One vulnerability, on all the hosts that have it at one severity. */
export interface Vulnerability {
  vulnId?: string;
  name: string;
  severity: Severity;
  score?: number;
  hosts: string[];
}

/** What was found, and what it was compared with. */
export interface Evidence {
  baseline?: Baseline["pentest"];
  /** Worst first. */
  weaknesses: JudgedFinding[];
  gone: GoneFinding[];
  acceptances: AppliedAcceptance[];
}

/** The shape is documented in docs/commands.md. Members may be added, never changed. */
export interface Summary extends Evidence {
  version: 1;
  /** `reported` without a threshold; `inconclusive` if too few hosts were reached. */
  outcome: "passed" | "failed" | "inconclusive" | "reported";
  verdict: string;
  failOn?: Severity;
  pentest: Pentest;
  /** Of weaknesses, without the ignored ones. */
  counts: Record<Severity, number>;
  ignored: number;
  /** Worst first. */
  findings: Vulnerability[];
}

export function summarise(pentest: Pentest, evidence: Evidence, gate: Gate): Summary {
  const kept = evidence.weaknesses.filter(({ status }) => status !== "ignored");
  const counts = { unknown: 0, critical: 0, high: 0, medium: 0, low: 0, info: 0 };
  for (const { severity } of kept) counts[severity]++;
  return {
    version: 1,
    ...judge(pentest, kept, evidence.baseline, gate),
    failOn: gate.failOn,
    pentest,
    counts,
    ignored: evidence.weaknesses.length - kept.length,
    findings: toVulnerabilities(kept),
    ...evidence,
  };
}

function judge(
  { hostsCount }: Pentest,
  weaknesses: JudgedFinding[],
  baseline: Evidence["baseline"],
  { failOn, minHosts }: Gate,
): Pick<Summary, "outcome" | "verdict"> {
  const before = baseline?.hostsCount ?? 0;
  if ((hostsCount ?? 0) < (minHosts ?? Math.max(1, before / 2))) {
    const reached = hostsCount === undefined ? "an unknown number of hosts" : count(hostsCount, "host");
    const expected =
      minHosts === undefined && before > 0
        ? `its baseline ${before.toLocaleString("en")}`
        : `--min-hosts is ${minHosts ?? 1}`;
    return {
      outcome: "inconclusive",
      verdict: `Inconclusive: the pentest reached ${reached}, and ${expected}`,
    };
  }
  if (failOn === undefined)
    return { outcome: "reported", verdict: `Done: ${count(weaknesses.length, "weakness", "weaknesses")}` };
  const failing = weaknesses.filter((weakness) => reaches(weakness, failOn)).length;
  const hasAccepted = weaknesses.some(({ status }) => status === "accepted");
  const excused = [...(baseline ? ["known"] : []), ...(hasAccepted ? ["accepted"] : [])].join(" or ");
  const level = `${failOn} or worse${excused && `, apart from those that are ${excused}`}`;
  return failing === 0
    ? { outcome: "passed", verdict: `Passed: no weakness is ${level}` }
    : { outcome: "failed", verdict: `Failed: ${count(failing, "weakness is", "weaknesses are")} ${level}` };
}

/** The findings are worst first, so each group's first has its highest score. */
function toVulnerabilities(findings: Finding[]): Vulnerability[] {
  const groups = groupBy(
    findings,
    ({ severity, vulnId, name }) => `${severity} ${(vulnId ?? name).normalize()}`,
  );
  return worstFirst(
    Array.from(groups.values(), (group) => {
      const [{ vulnId, name, severity, score }] = group;
      const hosts = group.flatMap((finding) => describeHost(finding) || []);
      return { vulnId, name, severity, score, hosts: [...new Set(hosts)] };
    }),
  );
}

function describeHost(finding: Finding): string {
  return describePlace({ ...finding, port: undefined, asset: finding.ip ? undefined : finding.asset });
}

/** Such as `10.0.0.5:445 (db01)`, or `10.0.0.5:445 (db01, svc_backup)`. It is empty if the service shows no place. */
export function describePlace({ ip, port, asset = "", hostName = "" }: Finding): string {
  if (!ip) return [asset || hostName, port === undefined ? "" : `port ${port}`].filter(Boolean).join(" ");
  const address = port === undefined ? ip : `${ip.includes(":") ? `[${ip}]` : ip}:${port}`;
  // Most assets are named after their address, port or host.
  const rest = [ip, hostName, String(port ?? "")].reduce((left, known) => left.replace(known, ""), asset);
  const names = [hostName, /[^\s:()[\]]/.test(rest) ? asset : ""].filter(Boolean);
  return names.length > 0 ? `${address} (${names.join(", ")})` : address;
}
