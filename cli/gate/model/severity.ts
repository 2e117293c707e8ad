/** Worst first. What the service calls anything else is `unknown`, which reaches every threshold. */
export const SEVERITIES = ["unknown", "critical", "high", "medium", "low", "info"] as const;

export type Severity = (typeof SEVERITIES)[number];

export function toSeverity(text: string | undefined): Severity {
  const name = text?.toLowerCase();
  return SEVERITIES.find((known) => known === name) ?? "unknown";
}

/** Below 0 if `a` is worse than `b`. */
export function compareSeverities(a: Severity, b: Severity): number {
  return SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b);
}
