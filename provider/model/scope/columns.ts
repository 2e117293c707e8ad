/** Networks that a table spreads over two columns: how to join them, and how to tell that they need joining. */
import { isIP } from "node:net";
import { compareSpans, familyOf, formatSpan, IPV4, type Span } from "./addresses";
import {
  addressOf,
  type EntryFault,
  isWholeBlocks,
  looksLikeMask,
  parseEntry,
  prefixLengthOf,
} from "./entry";

/** Where a table has its networks. Each string is a heading, without regard to case or outer spaces. */
export type Columns =
  /** One column of addresses, subnets or ranges. */
  | string
  /** The mask is a prefix length, a netmask or a wildcard mask. */
  | { address: string; mask: string }
  | { first: string; last: string }
  /** A column of single hosts, even if they are written as 10.0.0.5/24 or another column looks like their masks. */
  | { hosts: string };

/** The network of an address and its mask. */
export function joinMask(address: string, mask: string): Span | EntryFault {
  if (mask === "")
    return withoutSecondCell(address, "has no mask", "Fill it in. That of one host is /32, or /128 in IPv6.");
  // No network but 0.0.0.0/0 has the netmask 0.0.0.0, so beside a host's address it is the wildcard mask.
  const length = mask === "0.0.0.0" && /\.[1-9]\d*$/.test(address) ? 32 : prefixLengthOf(mask);
  if (length === undefined) {
    return {
      cause: "has a mask that cannot be read, or that could mean one host or every address",
      fix: "Write a prefix length (24), a netmask (255.255.255.0) or a wildcard mask (0.0.0.255).",
    };
  }
  return unlessContradicted(address, parseEntry(`${address.split("/", 1)[0]}/${length}`));
}

/** The range of a first and a last address. */
export function joinRange(first: string, last: string): Span | EntryFault {
  if (last === "")
    return withoutSecondCell(first, "has no last address", "Fill it in. For one host, repeat the first.");
  if (first === last) return parseEntry(withoutHostPrefixes(first));
  if (!last.includes("/")) return unlessContradicted(first, parseEntry(`${first.split("/", 1)[0]}-${last}`));
  // NetBox writes both ends of a range with their network's prefix length: 10.0.0.0/24 to 10.0.0.99/24.
  const end = withoutHostPrefixes(last);
  if (!end.includes("/")) return parseEntry(`${parseInterface(first)?.text ?? first}-${end}`);
  const subnet = parseEntry(last);
  if (!("first" in subnet)) return subnet;
  return {
    cause: "ends in a whole subnet, which could mean its first address or its last",
    fix: "Write the last address of the range.",
  };
}

/** An address with its network's prefix length, as a network interface has it: 10.0.0.5/24. */
export interface InterfaceAddress {
  /** The address alone. */
  text: string;
  address: bigint;
  network: Span;
}

export function parseInterface(cell: string): InterfaceAddress | undefined {
  const [, text = "", mask = ""] = /^([\da-f.:]+)\/([\d.]+)$/i.exec(cell) ?? [];
  const [address, length] = [addressOf(text), prefixLengthOf(mask)];
  if (address === undefined || length === undefined || length > familyOf(address).bits) return undefined;
  const hostMask = (1n << BigInt(familyOf(address).bits - length)) - 1n;
  return { text, address, network: { first: address & ~hostMask, last: address | hostMask } };
}

/** Turns each 10.0.0.5/24 of a cell into 10.0.0.5. No host has the first address of a subnet, except in a /31. */
export function withoutHostPrefixes(cell: string): string {
  return cell.replace(/[^\s,;'"]+/g, (word) => {
    const found = parseInterface(word);
    const isHost = found && (found.address > found.network.first || found.network.last - found.address <= 1n);
    return isHost ? found.text : word;
  });
}

/** The range from the start of a subnet to another cell's address in it, if that is written with the same prefix. */
export function rangeWithin(subnet: Span, other: string): Span | undefined {
  const end = other.includes("/") ? parseInterface(other) : undefined;
  if (end === undefined || compareSpans(end.network, subnet) !== 0) return undefined;
  // Gateways are written in the same way, and are among the first or the last few addresses.
  const isGateway = end.address - subnet.first <= 3n || subnet.last - end.address <= 3n;
  return isGateway ? undefined : { first: subnet.first, last: end.address };
}

/** A subnet or a range needs no second cell. A bare address does, or a network could be read as one host. */
function withoutSecondCell(cell: string, cause: string, fix: string): Span | EntryFault {
  return isIP(cell) ? { cause, fix } : parseEntry(cell);
}

/** The first cell may be a whole subnet already. The two cells together must then give that same subnet. */
function unlessContradicted(cell: string, joined: Span | EntryFault): Span | EntryFault {
  if (!cell.includes("/") || !("first" in joined)) return joined;
  const own = parseEntry(cell);
  if (!("first" in own) || compareSpans(own, joined) === 0) return own;
  return { cause: "is two different networks", fix: "Correct one of the two cells." };
}

/** A bare address, and the cell of another column in its row. */
export type AddressAndCell = readonly [address: bigint, other: string];

/** What another column would mean beside a column of addresses, with one network that the two would make. */
export interface SecondColumn {
  role: "mask" | "last" | "first" | "size";
  example: string;
}

/** Whether a column could hold the addresses' masks, sizes or other ends. Headings may be in any language, so the cells decide. */
export function secondColumnRole(pairs: readonly AddressAndCell[]): SecondColumn | undefined {
  if (!pairs.some(([, other]) => /^'?[\d/]|:/.test(other))) return undefined;
  const ends = pairs.map(([address, other]) => [address, other === "" ? address : addressOf(other)] as const);
  const ranges = ends.map(([address, other]) => rangeOf(address, other));
  const asRole = (role: SecondColumn["role"], network: Span | undefined): SecondColumn | undefined =>
    network && { role, example: formatSpan(network) };
  return (
    asRole("mask", networkIfMasks(pairs)) ??
    asRole("last", networkIfSeparateRanges(ranges) ?? networkIfWholeBlocks(ranges)) ??
    asRole("first", networkIfWholeBlocks(ends.map(([address, other]) => rangeOf(other, address)))) ??
    asRole("size", networkIfSizes(pairs))
  );
}

/** It is enough that most rows fit: one mistyped mask must not cause all the others to be read as hosts. */
function networkIfMasks(pairs: readonly AddressAndCell[]): Span | undefined {
  const masks = pairs
    .filter(([, other]) => other !== "")
    .map(([address, other]) => {
      // A remark may follow the mask, as in "255.255.255.0 (/24)".
      const mask = other.replace(/\s.*/s, "");
      return { address, mask, length: prefixLengthOf(mask) };
    });
  const isAllMasks = masks.every(({ length = 0 }) => length >= 8);
  const networks: Span[] = [];
  let misfits = 0;
  for (const { address, mask, length } of masks) {
    const subnet = length === undefined ? undefined : subnetAt(address, familyOf(address).bits - length);
    const size = subnet ? subnet.last - subnet.first + 1n : 0n;
    // A bare number may be a rack or a port, but what is written as a mask is one.
    const isCertain = /^\/|\..*\./.test(mask) ? size >= 4n : isAllMasks && size >= 16n;
    if (isCertain) return subnet;
    if (subnet === undefined) misfits++;
    else if (size > 1n) networks.push(subnet);
  }
  return networks.length > misfits ? networks[0] : undefined;
}

/** No last address is below its first, and no two ranges overlap. Gateways and second interfaces seldom pass both tests. */
function networkIfSeparateRanges(ranges: (Span | undefined)[]): Span | undefined {
  if (!ranges.every((range) => range !== undefined)) return undefined;
  const overlaps = ranges.toSorted(compareSpans).some((range, at, all) => {
    const before = all[at - 1];
    // Two DHCP servers that back each other up list the same ranges.
    return before !== undefined && range.first <= before.last && compareSpans(before, range) !== 0;
  });
  return overlaps ? undefined : ranges.find(({ first, last }) => last > first);
}

/** Ranges may nest. They are still recognised if one is a whole network, or most are the usable addresses of one (.1 to .254). */
function networkIfWholeBlocks(ranges: (Span | undefined)[]): Span | undefined {
  const usable = ranges.filter((range) => range && range.first % 64n <= 1n && range.last % 64n >= 62n);
  const whole = usable.find((range) => range && isWholeBlocks(range));
  return whole ?? (usable.length * 2 > ranges.length ? usable[0] : undefined);
}

/** Every row's number of addresses, such as 256, or of usable ones, such as 254. */
function networkIfSizes(pairs: readonly AddressAndCell[]): Span | undefined {
  let example: Span | undefined;
  for (const [address, other] of pairs) {
    const hostBits =
      [0, 2].map((reserved) => Math.log2(Number(other) + reserved)).find(Number.isInteger) ?? 0;
    const subnet = hostBits >= 3 && familyOf(address) === IPV4 ? subnetAt(address, hostBits) : undefined;
    if (subnet === undefined) return undefined;
    example ??= subnet;
  }
  return example;
}

function rangeOf(first: bigint | undefined, last: bigint | undefined): Span | undefined {
  if (first === undefined || last === undefined || first > last) return undefined;
  // A mask reads as an address too, but is no end of a range.
  return familyOf(first) === familyOf(last) && !looksLikeMask(first) && !looksLikeMask(last)
    ? { first, last }
    : undefined;
}

/** The subnet that starts at an address, if no host bit is set. */
function subnetAt(address: bigint, hostBits: number): Span | undefined {
  if (hostBits < 0 || hostBits > familyOf(address).bits) return undefined;
  const hostMask = (1n << BigInt(hostBits)) - 1n;
  return (address & hostMask) === 0n ? { first: address, last: address | hostMask } : undefined;
}
