/** Reads the accepted risks. Whatever could waive more than its author meant is refused. */

import { z } from "zod";
import type { Problem } from "../../../provider/common/problem";
import { oneLine, quote } from "../../../provider/common/text";
import { date } from "../../../provider/model/calendar/parse";
import type { Parsed } from "../../../provider/model/form/parse";
import { type Member, parseList, parseRecord } from "../../../provider/model/record";
import { type EntryFault, parseEntry } from "../../../provider/model/scope/entry";

export interface Acceptance {
  vulnId: string;
  /** Addresses, subnets, ranges and asset names. Without it, every host. */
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
      "a list of one or more addresses, subnets or asset names. To accept it on every host, leave hosts out",
  },
  owner: text("who answers for the risk, such as a team"),
  reason: text("why it is accepted, such as a ticket"),
  expires: date,
};

/** Digits and punctuation alone, or the colons of IPv6: nobody means that for a name. */
const MEANT_AS_ADDRESS = /^[\d\s.,;:/*–—-]+$|^\[?[\da-f]*:[\da-f]*:[\da-f:.,\s/%\]-]*$/i;

const WILDCARD: EntryFault = {
  cause: "has a wildcard, and an asset's name must match whole",
  fix: "Write each name as the summary shows it.",
};
const WITH_PORT: EntryFault = {
  cause: "has a port, and an acceptance covers every port of a host",
  fix: "Write the address alone.",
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
  if ("first" in entry) return undefined;
  if (/^(\d+(\.\d+){3}|\[[\da-f:]+\]):\d+$/i.test(host)) return WITH_PORT;
  if (MEANT_AS_ADDRESS.test(host)) return entry;
  return host.includes("*") ? WILDCARD : undefined;
}
