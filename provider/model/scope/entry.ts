import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { Problem } from "../../common/problem";
import { familyOf, formatAddress, formatSpan, IPV4, IPV6, type Span } from "./addresses";

/** Why an entry was refused. */
export type EntryFault = Pick<Problem, "cause" | "fix" | "exactFix">;

const FORMS = "Write an address (10.0.0.5), a subnet (10.0.0.0/24) or a range (10.0.0.4-10.0.0.9).";
const NOT_AN_ADDRESS: EntryFault = { cause: "is not an address", fix: FORMS };
const BARE_NETMASK: EntryFault = {
  cause: "is a bare netmask, not a host",
  fix: "Join it to its network with a slash, or write a prefix length, as in 10.0.0.0/16.",
};
const ALL_ONES = 0xffffffffn;

/** Reads one entry of a scope. Whatever could mean two things is refused. */
export function parseEntry(text: string): Span | EntryFault {
  if (text.length > 100) return NOT_AN_ADDRESS;
  if (/[^ -~]/.test(text)) {
    return {
      cause: "has a character that is invisible or not ASCII",
      fix: "Type the entry again, and save the file as UTF-8.",
    };
  }
  if (/^[\da-f:]*:[\da-f:]*%/i.test(text)) {
    return {
      cause: "has a zone suffix, which means nothing on another machine",
      fix: "Remove the % and what follows.",
    };
  }
  if (/^[a-z][a-z\d+]*:\/\//i.test(text) || isHostName(text)) {
    return { cause: "is a host name, and the service takes addresses", fix: "Write the host's IP address." };
  }
  if (/^[a-z][^:]*:?$/i.test(text)) {
    return { cause: "is not an address", fix: "If it is a heading or a remark, put # before it." };
  }
  if (text.includes("-")) return parseRange(text);
  if (text.includes("/")) return parseSubnet(text);
  if (text.includes("*")) return parseWildcard(text);
  const address = parseAddress(text);
  if (typeof address !== "bigint") return address;
  return looksLikeMask(address) ? BARE_NETMASK : { first: address, last: address };
}

/** One bare address as a number, so that two spellings of it are equal. */
export function addressOf(text: string | undefined): bigint | undefined {
  const address = parseAddress(text ?? "");
  return typeof address === "bigint" ? address : undefined;
}

/** A name with a dot in it, such as db01.corp.example. */
export function isHostName(text: string): boolean {
  return /^[\w*-]+(\.[\w-]+)*\.[a-z][a-z\d-]+\.?$/i.test(text);
}

/** Whether a range is one or more whole /26 networks. Few hosts have such first and last addresses, and every table of ranges does. */
export function isWholeBlocks({ first, last }: Span): boolean {
  return familyOf(first) === familyOf(last) && first < last && first % 64n === 0n && last % 64n === 63n;
}

/**
 * The prefix length that a mask in a column of its own stands for: 24, /24, 255.255.255.0 or 0.0.0.255.
 * There is none for 0.0.0.0, which is every address as a netmask and one host as a wildcard mask.
 */
export function prefixLengthOf(mask: string): number | undefined {
  // A spreadsheet may save 24 as 24.0, 24,00, 2.4E+01 or '24.
  const [, digits] = /^'?\/?(\d+(?:[.,]\d+)?(?:e\+?\d+)?)$/i.exec(mask) ?? [];
  const length = Number(digits?.replace(",", "."));
  if (digits !== undefined) return Number.isInteger(length) && length <= IPV6.bits ? length : undefined;
  const dotted = mask.replace(/^\//, "");
  const value = isIP(dotted) === 4 ? parseAddress(dotted) : 0n;
  if (typeof value !== "bigint" || value === 0n) return undefined;
  const hostMask = [value ^ ALL_ONES, value].find(isLowOnes);
  return hostMask === undefined ? undefined : IPV4.bits - hostMask.toString(2).replace(/^0$/, "").length;
}

/** A subnet as it is sent, in a form that `parseEntry` reads back. */
export function formatEntry(subnet: Span): string {
  const needsPrefix = subnet.first === subnet.last && looksLikeMask(subnet.first);
  return needsPrefix ? `${formatSpan(subnet)}/32` : formatSpan(subnet);
}

function parseAddress(text: string): bigint | EntryFault {
  // Node's check is strict, where IP libraries guess at octal and short forms.
  const version = isIP(text);
  if (version === 4) return BigInt(text.split(".").reduce((value, octet) => value * 256 + Number(octet), 0));
  if (version === 6 && !text.includes("%")) {
    const parsed = ipaddr.IPv6.parse(text);
    if (text.includes(".") || parsed.isIPv4MappedAddress()) {
      return { cause: "is an IPv4 address written as IPv6", fix: "Write the plain IPv4 address." };
    }
    return IPV6.base + BigInt(`0x${parsed.parts.map((part) => part.toString(16).padStart(4, "0")).join("")}`);
  }
  if (/^\d+(\.\d+){3}$/.test(text) && /(^|\.)0\d/.test(text)) {
    return {
      cause: "has a leading zero, which could mean decimal or octal",
      fix: "Remove the leading zeros.",
    };
  }
  return NOT_AN_ADDRESS;
}

function parseSubnet(text: string): Span | EntryFault {
  const [network = "", suffix = "", ...rest] = text.split("/");
  const first = rest.length > 0 ? NOT_AN_ADDRESS : parseAddress(network);
  if (typeof first !== "bigint") return first;
  const family = familyOf(first);
  const hostMask = parseHostMask(suffix, family.bits);
  if (hostMask === undefined) {
    return {
      cause: "does not end in a prefix length",
      fix: family === IPV4 ? "Use /0 to /32, or a netmask such as /255.255.255.0." : "Use /0 to /128.",
    };
  }
  if ((first & hostMask) === 0n) return { first, last: first | hostMask };
  const subnet = formatSpan({ first: first & ~hostMask, last: first | hostMask });
  return {
    cause: "has host bits set",
    fix: "Write the subnet's first address with the prefix, or the host without it.",
    exactFix: `Write ${subnet} for the subnet or ${formatAddress(first)} for the host.`,
  };
}

function parseHostMask(suffix: string, bits: number): bigint | undefined {
  if (/^(0|[1-9]\d{0,2})$/.test(suffix)) {
    return Number(suffix) > bits ? undefined : (1n << BigInt(bits - Number(suffix))) - 1n;
  }
  const netmask = bits === IPV4.bits && isIP(suffix) === 4 ? parseAddress(suffix) : undefined;
  return typeof netmask === "bigint" && isLowOnes(netmask ^ ALL_ONES) ? netmask ^ ALL_ONES : undefined;
}

function parseRange(text: string): Span | EntryFault {
  const [from = "", to = "", ...rest] = text.split("-");
  if (rest.length > 0 || from === "" || to === "" || /[/*]/.test(text)) {
    return {
      cause: "is not a range of two addresses",
      fix: "Write a range as 10.0.0.4-10.0.0.9. Exclusions belong in opParamBlacklist.",
    };
  }
  const first = parseAddress(from);
  if (typeof first !== "bigint") return first;
  const isLastOctet = familyOf(first) === IPV4 && /^\d+$/.test(to);
  const last = parseAddress(isLastOctet ? from.replace(/\d+$/, to) : to);
  if (typeof last !== "bigint") return last;
  if (familyOf(first) !== familyOf(last)) {
    return { cause: "mixes IPv4 and IPv6", fix: "Write both ends of the range in one family." };
  }
  if (looksLikeMask(last)) return BARE_NETMASK;
  return first <= last ? { first, last } : { cause: "runs backwards", fix: "Write the lower address first." };
}

function parseWildcard(text: string): Span | EntryFault {
  if (!/^(\d+\.)+\*(\.\*)*$/.test(text)) {
    return { cause: "has a * that is not a whole octet at the end", fix: "Write 10.0.3.* or a subnet." };
  }
  const first = parseAddress(text.replaceAll("*", "0"));
  if (typeof first !== "bigint") return first;
  return { first, last: first + (1n << BigInt(8 * (text.split("*").length - 1))) - 1n };
}

function isLowOnes(value: bigint): boolean {
  return (value & (value + 1n)) === 0n;
}

/** A netmask (255.255.0.0) or a router's wildcard mask (0.0.255.255). */
export function looksLikeMask(address: bigint): boolean {
  return (
    address <= ALL_ONES && (isLowOnes(address ^ ALL_ONES) || (address < 1n << 24n && isLowOnes(address)))
  );
}
