import type { Pentest, Weakness } from "../../provider/api/types";
import { compare, count } from "../../provider/common/text";

/** Worst first. What the service calls anything else is `unknown`, which reaches every threshold. */
export const SEVERITIES = ["unknown", "critical", "high", "medium", "low", "info"] as const;

export type Severity = (typeof SEVERITIES)[number];

export interface Gate {
  failOn?: Severity;
  ignore?: string[];
  minHosts: number;
}

/** One vulnerability, on all the hosts that have it at one severity. */
export interface Vulnerability {
  vulnId?: string;
  name: string;
  severity: Severity;
  score?: number;
  hosts: string[];
}

/** The shape is documented in docs/commands.md. Members may be added, never changed. */
export interface Summary {
  version: 1;
  /** `reported` without a threshold; `inconclusive` if too few hosts were reached. */
  outcome: "passed" | "failed" | "inconclusive" | "reported";
  verdict: string;
  pentest: Pentest;
  /** Of weaknesses, without the ignored ones. */
  counts: Record<Severity, number>;
  ignored: number;
  /** Worst first. */
  findings: Vulnerability[];
}

export function isIgnoredBy(id: string, { vulnId }: Weakness): boolean {
  return vulnId?.toLowerCase() === id.toLowerCase();
}

export function summarise(pentest: Pentest, weaknesses: Weakness[], gate: Gate): Summary {
  const counted = weaknesses.filter((weakness) => !gate.ignore?.some((id) => isIgnoredBy(id, weakness)));
  const counts = { unknown: 0, critical: 0, high: 0, medium: 0, low: 0, info: 0 };
  for (const weakness of counted) counts[severityOf(weakness)]++;
  const ignored = weaknesses.length - counted.length;
  return { version: 1, ...judge(pentest, counts, gate), pentest, counts, ignored, findings: group(counted) };
}

function judge(
  { hostsCount }: Pentest,
  counts: Summary["counts"],
  { failOn, minHosts }: Gate,
): Pick<Summary, "outcome" | "verdict"> {
  const amount = (down: Severity): number =>
    SEVERITIES.slice(0, SEVERITIES.indexOf(down) + 1).reduce(
      (total, severity) => total + counts[severity],
      0,
    );
  if ((hostsCount ?? 0) < minHosts) {
    const reached = hostsCount === undefined ? "an unknown number of hosts" : count(hostsCount, "host");
    return {
      outcome: "inconclusive",
      verdict: `Inconclusive: the pentest reached ${reached}, and --min-hosts is ${minHosts}`,
    };
  }
  if (failOn === undefined)
    return { outcome: "reported", verdict: `Done: ${count(amount("info"), "weakness", "weaknesses")}` };
  return amount(failOn) === 0
    ? { outcome: "passed", verdict: `Passed: no weakness is ${failOn} or worse` }
    : {
        outcome: "failed",
        verdict: `Failed: ${count(amount(failOn), "weakness is", "weaknesses are")} ${failOn} or worse`,
      };
}

function severityOf({ severity }: Weakness): Severity {
  return SEVERITIES.find((known) => known === severity?.toLowerCase()) ?? "unknown";
}

function group(weaknesses: Weakness[]): Vulnerability[] {
  const groups = new Map<string, Vulnerability>();
  for (const weakness of weaknesses) {
    const { vulnId, score, ip, asset, affectedHost: host } = weakness;
    const name = weakness.vulnName ?? weakness.name ?? weakness.uuid;
    const severity = severityOf(weakness);
    const key = `${severity} ${vulnId ?? name}`;
    const found = groups.get(key) ?? { vulnId, name, severity, score, hosts: [] };
    groups.set(key, found);
    if (score !== undefined) found.score = Math.max(score, found.score ?? score);
    const [hostName] = host?.hostNames ?? [];
    const label = ip && hostName ? `${ip} (${hostName})` : ip || asset || hostName;
    if (label) found.hosts.push(label);
  }
  return Array.from(groups.values(), (found) => ({ ...found, hosts: [...new Set(found.hosts)] })).sort(
    (a, b) =>
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      (b.score ?? 0) - (a.score ?? 0) ||
      compare(a.name, b.name),
  );
}
