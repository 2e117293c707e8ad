/** Reads accepted risks, and matches them to weaknesses. Whatever could waive more than its author meant is refused. */
import * as z from "zod";
import { groupBy } from "../../provider/common/group";
import type { Problem } from "../../provider/common/problem";
import { firstPassing } from "../../provider/common/search";
import { compare, foldName, oneLine, quote } from "../../provider/common/text";
import { DAY } from "../../provider/model/calendar/intervals";
import { date } from "../../provider/model/calendar/parse";
import type { Parsed } from "../../provider/model/form/parse";
import { type Member, parseList, parseRecord } from "../../provider/model/record";
import { type EntryFault, parseEntry } from "../../provider/model/scope/entry";
import { addressOfFinding, describeHost, describePlace, type Finding } from "./finding";

export interface Acceptance {
  vulnId: string;
  /** Addresses, subnets, ranges, and the names of hosts or assets. Without it, every host. */
  hosts?: string[];
  owner: string;
  reason: string;
  /** The last day on which it counts, in UTC. */
  expires: string;
}

const words = z.string().trim().min(1);
/** A reason may be a block of several lines, and is shown on one. */
const text = (expected: string): Member<string> => ({ input: words.transform(oneLine), expected });

const MEMBERS = {
  vulnId: text("the id that the summary shows, such as CVE-2024-1000"),
  hosts: {
    input: z.union([words.transform((host) => [host]), z.array(words).min(1)]),
    expected:
      "a list of one or more addresses, subnets or names of hosts. To accept it on every host, leave hosts out",
  },
  owner: text("who answers for the risk, such as a team"),
  reason: text("why it is accepted, such as a ticket"),
  expires: date,
};

/** Digits and punctuation alone, or the colons of IPv6: nobody means that for a name. */
const MEANT_AS_ADDRESS = /^[\d\s.,;:/*–—-]+$|^\[?[\da-f]*:[\da-f]*:[\da-f:.,\s/%\]-]*$/i;

/** As a report prints a place. It accepts the weakness on that port alone. */
const ADDRESS_AND_PORT = /^(\d+(\.\d+){3}|\[[\da-f:]+\]):\d+$/i;

const WILDCARD: EntryFault = {
  cause: "has a wildcard, and a name must match whole",
  fix: "Write each name as the summary shows it.",
};

/** @param given the parsed file. One that holds nothing accepts nothing. */
export function parseAcceptances(given: unknown): Parsed<Acceptance[]> {
  return parseList(
    "acceptances",
    given ?? [],
    'a list, in which each entry starts with "- vulnId:"',
    parseOne,
  );
}

function parseOne(field: string, given: unknown): Parsed<Acceptance> {
  const parsed = parseRecord<Acceptance>(field, given, MEMBERS, ["vulnId", "owner", "reason", "expires"]);
  const problems = (parsed.value?.hosts ?? []).flatMap((host): Problem[] => {
    const refusal = refusalOf(host);
    return refusal ? [{ field: `${field}.hosts`, value: quote(host), ...refusal }] : [];
  });
  return problems.length > 0 ? { problems } : parsed;
}

function refusalOf(host: string): EntryFault | undefined {
  const entry = parseEntry(host);
  if ("first" in entry || ADDRESS_AND_PORT.test(host)) return undefined;
  if (MEANT_AS_ADDRESS.test(host)) return entry;
  return host.includes("*") ? WILDCARD : undefined;
}

const NOTICE_DAYS = 14;

/** An acceptance, as it stands on the day of a verdict. */
export interface AppliedAcceptance extends Acceptance {
  /** `expiring` within `NOTICE_DAYS`. */
  state: "active" | "expiring" | "expired";
  /** How many weaknesses it names. */
  matches: number;
  /** Each weakness that it names has another acceptance that ends later and has not expired. */
  renewed: boolean;
}

/** Each acceptance with its state, and for each finding that any names, the one that lasts longest. */
export function applyAcceptances(
  acceptances: readonly Acceptance[],
  findings: readonly Finding[],
  now: number,
): { applied: AppliedAcceptance[]; byFinding: Map<Finding, AppliedAcceptance> } {
  const byVulnId = groupBy(
    acceptances.length > 0 ? findings : [],
    ({ vulnId }) => vulnId && foldName(vulnId),
  );
  const indexes = new Map<string, (host: string) => Finding[]>();
  const byFinding = new Map<Finding, AppliedAcceptance>();
  const matches = acceptances.map((acceptance) => {
    const vulnId = foldName(acceptance.vulnId);
    const candidates = byVulnId.get(vulnId) ?? [];
    const onHost = indexes.get(vulnId) ?? indexByHost(candidates);
    indexes.set(vulnId, onHost);
    const matched = [...new Set(acceptance.hosts?.flatMap(onHost) ?? candidates)];
    const applied = {
      ...acceptance,
      state: stateOf(acceptance, now),
      matches: matched.length,
      renewed: false,
    };
    for (const finding of matched)
      if (applied.expires > (byFinding.get(finding)?.expires ?? "")) byFinding.set(finding, applied);
    return { applied, matched };
  });
  for (const { applied, matched } of matches) {
    const outlasts = (other?: AppliedAcceptance): boolean =>
      other !== undefined && other.state !== "expired" && other.expires > applied.expires;
    applied.renewed = matched.length > 0 && matched.every((finding) => outlasts(byFinding.get(finding)));
  }
  return { applied: matches.map(({ applied }) => applied), byFinding };
}

function stateOf({ expires }: Acceptance, now: number): AppliedAcceptance["state"] {
  const daysLeft = Date.parse(expires) / DAY - Math.floor(now / DAY);
  return daysLeft < 0 ? "expired" : daysLeft <= NOTICE_DAYS ? "expiring" : "active";
}

/** One vulnerability may be on thousands of hosts, each with an acceptance of its own. */
function indexByHost(findings: readonly Finding[]): (host: string) => Finding[] {
  // People copy a host from a report, so each way in which a report prints one is a name for it.
  const names = findings.flatMap((finding) =>
    [
      finding.asset,
      finding.hostName,
      describeHost(finding),
      describePlace(finding),
      describePlace({ ...finding, hostName: undefined, asset: undefined }),
    ].flatMap((name) => (name ? [{ name: foldName(name), finding }] : [])),
  );
  const byName = groupBy(names, ({ name }) => name);
  const byAddress = findings
    .flatMap((finding) => {
      const address = addressOfFinding(finding);
      return address === undefined ? [] : [{ finding, address }];
    })
    .sort((a, b) => compare(a.address, b.address));
  return (host) => {
    const entry = parseEntry(host);
    if (!("first" in entry)) return (byName.get(foldName(host)) ?? []).map(({ finding }) => finding);
    const start = firstPassing(byAddress, ({ address }) => address >= entry.first);
    const end = firstPassing(byAddress, ({ address }) => address > entry.last);
    return byAddress.slice(start, end).map(({ finding }) => finding);
  };
}
