import { createHash } from "node:crypto";
import { isIP } from "node:net";
import type { WeaknessWithFix } from "../../provider/api/operations/weaknesses";
import { compare, foldName } from "../../provider/common/text";
import { defined } from "../../provider/common/values";
import { addressOf, isHostName } from "../../provider/model/scope/entry";

/** Worst first. What the service calls anything else is `unknown`, which reaches every threshold. */
export const SEVERITIES = ["unknown", "critical", "high", "medium", "low", "info"] as const;

export type Severity = (typeof SEVERITIES)[number];

/** One weakness, in the terms in which two pentests can be compared. The service's uuid lasts for only one. */
export interface Finding {
  /** Equal in every pentest that has the same weakness. Several may share one, as three accounts on one server do. */
  key: string;
  vulnId?: string;
  name: string;
  severity: Severity;
  score?: number;
  ip?: string;
  port?: number;
  asset?: string;
  hostName?: string;
  hasProof?: boolean;
  isKnownExploited?: boolean;
  link?: string;
  fix?: string;
}

export function toFinding(weakness: WeaknessWithFix): Finding {
  const { vulnId, score, ip, port, asset, hasProof, isKnownExploited, link, fix } = weakness;
  const severity = weakness.severity?.toLowerCase();
  return withKey({
    vulnId,
    name: weakness.vulnName ?? weakness.name ?? weakness.uuid,
    severity: SEVERITIES.find((known) => known === severity) ?? "unknown",
    score,
    ip,
    port,
    asset,
    hostName: firstHostName(weakness.affectedHost?.hostNames ?? []),
    hasProof,
    isKnownExploited,
    link: webLink(link),
    fix,
  });
}

/** Other tools track alerts by the key, so what is hashed may never change. */
export function withKey(finding: Omit<Finding, "key">): Finding {
  const { vulnId, name, ip, port, asset } = finding;
  const place = ip ? ["ip", String(addressOf(ip) ?? ip)] : ["asset", asset ?? ""];
  const text = JSON.stringify([
    vulnId ? `id ${vulnId.toLowerCase()}` : `name ${name}`,
    ...place,
    port ?? null,
  ]);
  return defined({ key: createHash("sha256").update(text).digest().toString("hex", 0, 16), ...finding });
}

/** The address of a weakness's host. The service may leave `ip` out, and give the address as the asset's name. */
export function addressOfFinding({ ip, asset }: Pick<Finding, "ip" | "asset">): bigint | undefined {
  return addressOf(ip || asset?.replace(/^(?:([\d.]+)|\[(.+)\]):\d+$/, "$1$2"));
}

/**
 * Equal for two findings of one vulnerability, host and port.
 * @param host stands for its host, if that is not simply its address
 */
export function identityOf(finding: Finding, host = addressOfFinding(finding)): string {
  const place = host ?? `asset ${(finding.ip || finding.asset || "").normalize()}`;
  return `${finding.port} ${place}\n${vulnerabilityOf(finding)}`;
}

/** Equal for all the weaknesses of one vulnerability. */
export function vulnerabilityOf({ vulnId, name }: Pick<Finding, "vulnId" | "name">): string {
  return vulnId ? `id ${foldName(vulnId)}` : `name ${name.normalize()}`;
}

/** The first of a host's names that is a name. The service lists addresses and version numbers among them. */
export function firstHostName(names: readonly string[]): string | undefined {
  const isVersion = (name: string): boolean => /^v?\d+(\.\d|$)/i.test(name) && !isHostName(name);
  return names.map((name) => name.trim()).find((name) => name !== "" && !isIP(name) && !isVersion(name));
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

/** As `describePlace`, without the port. */
export function describeHost(finding: Finding): string {
  return describePlace({ ...finding, port: undefined, asset: finding.ip ? undefined : finding.asset });
}

/** Below 0 if `a` is worse than `b`. */
export function compareSeverities(a: Severity, b: Severity): number {
  return SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b);
}

export function worstFirst<T extends Pick<Finding, "severity" | "score" | "name">>(
  findings: readonly T[],
): T[] {
  return findings.toSorted(
    (a, b) =>
      compareSeverities(a.severity, b.severity) || (b.score ?? 0) - (a.score ?? 0) || compare(a.name, b.name),
  );
}

export function countBySeverity(severities: Iterable<Severity>): Record<Severity, number> {
  const counts = { unknown: 0, critical: 0, high: 0, medium: 0, low: 0, info: 0 };
  for (const severity of severities) counts[severity]++;
  return counts;
}

/** A link is there to be followed, so it is kept only if it leads to a web page. */
function webLink(link: string | undefined): string | undefined {
  const url = link !== undefined && link.length <= 2000 && URL.canParse(link) ? new URL(link) : undefined;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url.href : undefined;
}
