import { groupBy } from "../../../provider/common/group";
import { firstPassing } from "../../../provider/common/search";
import { compare, foldName } from "../../../provider/common/text";
import { DAY } from "../../../provider/model/calendar/intervals";
import { addressOf, parseEntry } from "../../../provider/model/scope/entry";
import type { Acceptance } from "./acceptance";
import type { Finding } from "./finding";

const NOTICE_DAYS = 14;

/** An acceptance, as it stands on the day of a verdict. */
export interface AppliedAcceptance extends Acceptance {
  /** `expiring` within `NOTICE_DAYS`. */
  state: "active" | "expiring" | "expired";
  /** How many weaknesses it names. */
  matches: number;
}

/** Each acceptance with its state, and for each finding that any names, the one that lasts longest. */
export function applyAcceptances(
  acceptances: readonly Acceptance[],
  findings: readonly Finding[],
  now: number,
): { applied: AppliedAcceptance[]; byFinding: Map<Finding, AppliedAcceptance> } {
  const byVulnId = groupBy(findings, ({ vulnId }) => vulnId && foldName(vulnId));
  const indexes = new Map<string, (host: string) => Finding[]>();
  const byFinding = new Map<Finding, AppliedAcceptance>();
  const applied = acceptances.map((acceptance) => {
    const vulnId = foldName(acceptance.vulnId);
    const candidates = byVulnId.get(vulnId) ?? [];
    const onHost = indexes.get(vulnId) ?? indexByHost(candidates);
    indexes.set(vulnId, onHost);
    const matched = new Set(acceptance.hosts?.flatMap(onHost) ?? candidates);
    const result = { ...acceptance, state: stateOf(acceptance, now), matches: matched.size };
    for (const finding of matched)
      if (result.expires > (byFinding.get(finding)?.expires ?? "")) byFinding.set(finding, result);
    return result;
  });
  return { applied, byFinding };
}

function stateOf({ expires }: Acceptance, now: number): AppliedAcceptance["state"] {
  const daysLeft = Date.parse(expires) / DAY - Math.floor(now / DAY);
  return daysLeft < 0 ? "expired" : daysLeft <= NOTICE_DAYS ? "expiring" : "active";
}

/** One vulnerability may be on thousands of hosts, each with an acceptance of its own. */
function indexByHost(findings: readonly Finding[]): (host: string) => Finding[] {
  const byAsset = groupBy(findings, ({ asset }) => asset && foldName(asset));
  const byAddress = findings
    .flatMap((finding) => {
      const address = addressOf(finding.ip);
      return address === undefined ? [] : [{ finding, address }];
    })
    .sort((a, b) => compare(a.address, b.address));
  return (host) => {
    const entry = parseEntry(host);
    if (!("first" in entry)) return byAsset.get(foldName(host)) ?? [];
    const start = firstPassing(byAddress, ({ address }) => address >= entry.first);
    const end = firstPassing(byAddress, ({ address }) => address > entry.last);
    return byAddress.slice(start, end).map(({ finding }) => finding);
  };
}
