import ipaddr from "ipaddr.js";
import { compare, count } from "../../common/text";

/**
 * Consecutive addresses, both ends included. The two families share one number line: IPv4 from 0,
 * IPv6 from `IPV6.base`, with a gap between them so that no span can join the two.
 */
export interface Span {
  readonly first: bigint;
  readonly last: bigint;
}

/** Sorted spans that neither overlap nor touch. */
export type AddressSet = readonly Span[];

export interface Family {
  readonly base: bigint;
  readonly bits: number;
}

export const IPV4: Family = { base: 0n, bits: 32 };
export const IPV6: Family = { base: 1n << 128n, bits: 128 };

export const EVERY_ADDRESS: AddressSet = [IPV4, IPV6].map(({ base, bits }) => ({
  first: base,
  last: base + (1n << BigInt(bits)) - 1n,
}));

export function familyOf(address: bigint): Family {
  return address < IPV6.base ? IPV4 : IPV6;
}

/** By first address, then the wider first. */
export function compareSpans(a: Span, b: Span): number {
  if (a.first !== b.first) return a.first < b.first ? -1 : 1;
  return compare(b.last, a.last);
}

export function toSet(spans: readonly Span[]): AddressSet {
  const merged: Span[] = [];
  for (const span of spans.toSorted(compareSpans)) {
    const previous = merged.at(-1);
    if (previous === undefined || span.first > previous.last + 1n) merged.push(span);
    else if (span.last > previous.last)
      merged[merged.length - 1] = { first: previous.first, last: span.last };
  }
  return merged;
}

export function subtract(from: AddressSet, removed: AddressSet): AddressSet {
  const left: Span[] = [];
  let index = 0;
  for (const span of from) {
    let first = span.first;
    for (let hole = removed[index]; hole !== undefined && hole.first <= span.last; hole = removed[++index]) {
      if (hole.first > first) left.push({ first, last: hole.first - 1n });
      if (hole.last >= first) first = hole.last + 1n;
      if (hole.last > span.last) break; // It may cover the next span too.
    }
    if (first <= span.last) left.push({ first, last: span.last });
  }
  return left;
}

export function intersect(a: AddressSet, b: AddressSet): AddressSet {
  return subtract(a, subtract(a, b));
}

/** `::ffff:0:0/96`, where each IPv4 address has an IPv6 spelling. */
const MAPPED: Span = { first: IPV6.base + (0xffffn << 32n), last: IPV6.base + (1n << 48n) - 1n };

/** The IPv4 addresses that a set holds in their IPv6 spelling, as `::/0` holds them all. */
export function mappedIpv4(set: AddressSet): AddressSet {
  return intersect([MAPPED], set).map(({ first, last }) => ({
    first: first - MAPPED.first,
    last: last - MAPPED.first,
  }));
}

export function sizeOf(set: AddressSet): { ipv4: bigint; ipv6: bigint } {
  const size = { ipv4: 0n, ipv6: 0n };
  for (const { first, last } of set) size[familyOf(first) === IPV4 ? "ipv4" : "ipv6"] += last - first + 1n;
  return size;
}

/** "65,280 addresses", or with the families apart when there is IPv6, whose counts would drown IPv4's. */
export function describeSize(set: AddressSet, adjective = ""): string {
  const { ipv4, ipv6 } = sizeOf(set);
  const part = (amount: bigint, family: string): string =>
    count(amount, `${adjective}${family}address`, `${adjective}${family}addresses`);
  if (ipv6 === 0n) return part(ipv4, "");
  return ipv4 === 0n ? part(ipv6, "IPv6 ") : `${part(ipv4, "IPv4 ")} and ${part(ipv6, "IPv6 ")}`;
}

/** The fewest subnets that make up a span. */
export function toSubnets({ first, last }: Span): Span[] {
  const subnets: Span[] = [];
  for (let start = first; start <= last; ) {
    const fits = 1n << BigInt((last - start + 1n).toString(2).length - 1);
    const aligned = start & -start;
    const size = aligned !== 0n && aligned < fits ? aligned : fits;
    subnets.push({ first: start, last: start + size - 1n });
    start += size;
  }
  return subnets;
}

export function formatAddress(address: bigint): string {
  if (familyOf(address) === IPV4) {
    const value = Number(address);
    return `${value >>> 24}.${(value >>> 16) & 255}.${(value >>> 8) & 255}.${value & 255}`;
  }
  const digits = (address - IPV6.base).toString(16).padStart(32, "0");
  const groups = Array.from({ length: 8 }, (_, at) => Number.parseInt(digits.slice(at * 4, at * 4 + 4), 16));
  return new ipaddr.IPv6(groups).toRFC5952String();
}

/** A span as one address, one subnet, or `first-last`. */
export function formatSpan({ first, last }: Span): string {
  if (first === last) return formatAddress(first);
  const hostMask = last - first;
  const isSubnet = (hostMask & (hostMask + 1n)) === 0n && (first & hostMask) === 0n;
  if (!isSubnet) return `${formatAddress(first)}-${formatAddress(last)}`;
  return `${formatAddress(first)}/${familyOf(first).bits - hostMask.toString(2).length}`;
}
