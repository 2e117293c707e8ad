import type { WeaknessWithFix } from "../../provider/api/operations/weaknesses";
import { type Finding, firstHostName, toSeverity, withKey } from "./model";

export function toFinding(weakness: WeaknessWithFix): Finding {
  const { vulnId, score, ip, port, asset, hasProof, isKnownExploited, link, fix } = weakness;
  return withKey({
    vulnId,
    name: weakness.vulnName ?? weakness.name ?? weakness.uuid,
    severity: toSeverity(weakness.severity),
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

/** A link is there to be followed, so it is kept only if it leads to a web page. */
function webLink(link: string | undefined): string | undefined {
  const url = link !== undefined && link.length <= 2000 && URL.canParse(link) ? new URL(link) : undefined;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url.href : undefined;
}
