import { createHash } from "node:crypto";
import { isIP } from "node:net";
import { compare, foldName } from "../../../provider/common/text";
import { defined } from "../../../provider/common/values";
import { addressOf, isHostName } from "../../../provider/model/scope/entry";
import { compareSeverities, type Severity } from "./severity";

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

/** Other tools track alerts by the key, so what is hashed may never change. */
export function withKey(finding: Omit<Finding, "key">): Finding {
  const key = createHash("sha256").update(keyedText(finding)).digest("hex").slice(0, 32);
  return { key, ...defined(finding) };
}

/** What weaknesses are compared by. It is what the key hashes, however its accents are composed. */
export function identityOf(finding: Finding): string {
  return keyedText(finding).normalize();
}

function keyedText({ vulnId, name, ip, port, asset }: Omit<Finding, "key">): string {
  const place = ip ? ["ip", String(addressOf(ip) ?? ip)] : ["asset", asset ?? ""];
  return JSON.stringify([vulnId ? `id ${vulnId.toLowerCase()}` : `name ${name}`, ...place, port ?? null]);
}

/** Equal for all the weaknesses of one vulnerability. */
export function vulnerabilityOf({ vulnId, name }: Pick<Finding, "vulnId" | "name">): string {
  return vulnId ? `id ${foldName(vulnId)}` : `name ${name.normalize()}`;
}

/** The first of a host's names that is one. The service lists addresses and version numbers among them. */
export function firstHostName(names: readonly string[]): string | undefined {
  const isVersion = (name: string): boolean => /^v?\d+(\.\d|$)/i.test(name) && !isHostName(name);
  return names.map((name) => name.trim()).find((name) => name !== "" && !isIP(name) && !isVersion(name));
}

export function worstFirst<T extends Pick<Finding, "severity" | "score" | "name">>(
  findings: readonly T[],
): T[] {
  return findings.toSorted(
    (a, b) =>
      compareSeverities(a.severity, b.severity) || (b.score ?? 0) - (a.score ?? 0) || compare(a.name, b.name),
  );
}
