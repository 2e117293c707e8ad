import { listHosts } from "../../provider/api/operations/hosts";
import type { WeaknessWithFix } from "../../provider/api/operations/weaknesses";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { PentestError } from "../../provider/common/error";
import { type Finding, firstHostName, type GoneFinding, markFixed, toSeverity, withKey } from "./model";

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

/** No verdict depends on the hosts, so a list that cannot be read only keeps anything from being called fixed. */
export async function readGone(
  service: Service,
  { opId, hostsCount }: Pentest,
  gone: readonly Finding[],
  warn: (message: string) => void,
): Promise<GoneFinding[]> {
  try {
    return markFixed(
      gone,
      gone.some(({ ip }) => ip)
        ? service.dialect.can("hosts")
          ? (await listHosts(service, opId, { expected: hostsCount })).flatMap((h) =>
              h.isInScope ? h.addresses : [],
            )
          : []
        : [],
    );
  } catch (error) {
    if (!(error instanceof PentestError)) throw error;
    warn(`No weakness is called fixed, as the hosts could not be read. ${error.message}`);
    return markFixed(gone, []);
  }
}

/** A link is there to be followed, so it is kept only if it leads to a web page. */
function webLink(link: string | undefined): string | undefined {
  const url = link !== undefined && link.length <= 2000 && URL.canParse(link) ? new URL(link) : undefined;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url.href : undefined;
}
