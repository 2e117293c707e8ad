/** Networks that a table spreads over two columns: how to join them, and how to tell that they need joining. */
import { isIP } from "node:net";
import { groupBy } from "../../common/group";
import { compareSpans, familyOf, formatSpan, type Span } from "./addresses";
import { parseEntry, prefixLengthOf, type Refusal, rangeBetween } from "./entry";

/** Where a table has its networks. Each string is a heading, without regard to case or outer spaces. */
export type Columns =
  /** One column of addresses, subnets or ranges. */
  | string
  /** The mask is a prefix length, a netmask or a wildcard mask. */
  | { address: string; mask: string }
  | { first: string; last: string }
  /** As one heading, for a column that really holds single hosts although another seems to go with it. */
  | { hosts: string };

/** The network of an address and its mask. */
export function joinMask(address: string, mask: string): Span | Refusal {
  if (mask === "")
    return alone(address, "has no mask", "Fill it in. That of one host is /32, or /128 in IPv6.");
  // No network but 0.0.0.0/0 has the netmask 0.0.0.0, so beside a host's address it is the wildcard mask.
  const length = mask === "0.0.0.0" && /\.[1-9]\d*$/.test(address) ? 32 : prefixLengthOf(mask);
  if (length === undefined) {
    return {
      cause: "has a mask that cannot be read, or that could mean one host or every address",
      fix: "Write a prefix length (24), a netmask (255.255.255.0) or a wildcard mask (0.0.0.255).",
    };
  }
  return agreeing(address, parseEntry(`${address.split("/", 1)[0]}/${length}`));
}

/** The range of a first and a last address. */
export function joinRange(first: string, last: string): Span | Refusal {
  if (last === "") return alone(first, "has no last address", "Fill it in. For one host, repeat the first.");
  return first === last
    ? parseEntry(first)
    : agreeing(first, parseEntry(`${first.split("/", 1)[0]}-${last}`));
}

/** A subnet or a range needs no second cell. A bare address does, or a network could be read as one host. */
function alone(cell: string, cause: string, fix: string): Span | Refusal {
  return isIP(cell) ? { cause, fix } : parseEntry(cell);
}

/** The first cell may be a whole subnet already. */
function agreeing(cell: string, joined: Span | Refusal): Span | Refusal {
  if (!cell.includes("/") || !("first" in joined)) return joined;
  const own = parseEntry(cell);
  if (!("first" in own) || compareSpans(own, joined) === 0) return own;
  return { cause: "is two different networks", fix: "Correct one of the two cells." };
}

/** A bare address, and the cell of another column in its row. */
export type Pair = readonly [address: string, other: string];

/** What the other column would be to the addresses, with one network that they would make. */
export interface Companion {
  role: "mask" | "last" | "first" | "size";
  example: string;
}

/** Whether a column could be the other half of a column of bare addresses. Headings are in any language, so the cells decide. */
export function companionOf(pairs: readonly Pair[]): Companion | undefined {
  if (!pairs.some(([, other]) => /^'?[\d/]|:/.test(other))) return undefined;
  const reversed = pairs.map(([address, other]): Pair => [other, address]);
  const companion = (role: Companion["role"], network: Span | undefined): Companion | undefined =>
    network && { role, example: formatSpan(network) };
  return (
    companion("mask", withMask(pairs)) ??
    companion("last", separateRanges(pairs) ?? wholeBlocks(pairs)) ??
    companion("first", wholeBlocks(reversed)) ??
    companion("size", withSize(pairs))
  );
}

/** It is enough that most rows fit: one mistyped mask must not make hosts of all the rest. */
function withMask(pairs: readonly Pair[]): Span | undefined {
  // A remark may follow the mask, as in "255.255.255.0 (/24)".
  const masks = pairs.flatMap(([address, other]) =>
    other ? [{ address, mask: other.replace(/\s.*/s, "") }] : [],
  );
  const isAllMasks = masks.every(({ mask }) => (prefixLengthOf(mask) ?? 0) >= 8);
  const networks: Span[] = [];
  let misfits = 0;
  for (const { address, mask } of masks) {
    const subnet = prefixLengthOf(mask) === undefined ? undefined : spanOf(joinMask(address, mask));
    const hostMask = subnet ? subnet.last - subnet.first : 0n;
    // A bare number may be a rack or a port, but what is written as a mask is one.
    const isCertain = /^\/|\..*\./.test(mask) ? hostMask >= 3n : isAllMasks && hostMask >= 15n;
    if (isCertain) return subnet;
    if (subnet === undefined) misfits++;
    else if (hostMask > 0n) networks.push(subnet);
  }
  return networks.length > misfits ? networks[0] : undefined;
}

/** No last address is below its first, and no two ranges overlap. Gateways and second interfaces seldom pass both tests. */
function separateRanges(pairs: readonly Pair[]): Span | undefined {
  const ranges: Span[] = [];
  // Two DHCP servers that back each other up list the same ranges.
  for (const [[first, last]] of groupBy(pairs, String).values()) {
    const range = plainRange(first, last || first);
    if (range === undefined) return undefined;
    ranges.push(range);
  }
  const overlaps = ranges
    .toSorted(compareSpans)
    .some(({ first }, at, all) => first <= (all[at - 1]?.last ?? -1n));
  return overlaps ? undefined : ranges.find(({ first, last }) => last > first);
}

/** Ranges may nest. They still show if one is a whole network, or most are the usable addresses of one (.1 to .254). */
function wholeBlocks(pairs: readonly Pair[]): Span | undefined {
  const usable: Span[] = [];
  for (const [first, last] of pairs) {
    const range = plainRange(first, last);
    if (range && rangeBetween(first, last)) return range;
    if (range && range.first % 64n <= 1n && range.last % 64n >= 62n) usable.push(range);
  }
  return usable.length * 2 > pairs.length ? usable[0] : undefined;
}

/** Every row's number of addresses, such as 256, or of usable ones, such as 254. */
function withSize(pairs: readonly Pair[]): Span | undefined {
  let example: Span | undefined;
  for (const [address, other] of pairs) {
    const hostBits =
      [0, 2].map((reserved) => Math.log2(Number(other) + reserved)).find(Number.isInteger) ?? 0;
    const subnet = hostBits >= 3 ? spanOf(parseEntry(`${address}/${32 - hostBits}`)) : undefined;
    if (subnet === undefined || familyOf(subnet.first).bits !== 32) return undefined;
    example ??= subnet;
  }
  return example;
}

function plainRange(first: string, last: string): Span | undefined {
  return isIP(first) && isIP(last) ? spanOf(parseEntry(`${first}-${last}`)) : undefined;
}

function spanOf(entry: Span | Refusal): Span | undefined {
  return "first" in entry ? entry : undefined;
}
