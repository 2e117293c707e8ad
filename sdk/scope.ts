import * as pulumi from "@pulumi/pulumi";
import { describeProblem, type Problem } from "../provider/common/problem";
import { quote } from "../provider/common/text";
import { isObject } from "../provider/common/values";
import * as addresses from "../provider/model/scope/addresses";
import type { Columns } from "../provider/model/scope/columns";
import type { CsvRow } from "../provider/model/scope/csv";
import { withAdviceIfEmpty } from "../provider/model/scope/reader";
import { entriesOf, formatEntries, parseScope, scopeOf } from "../provider/model/scope/scope";

/** A list of addresses, subnets and ranges, or the text of a scope file. Use `apply` for an output. */
export type Scope = string | readonly string[];

export type { Columns };

export interface ReadOptions {
  /** Text with no address gives an empty list. Without this it is an error, since the file may have lost its rows. */
  allowEmpty?: boolean;
}

/** One row of a table of networks. */
export interface Row {
  /** Its entries, as `parse` gives them. */
  scope: string[];
  /** By heading, as the file spells it, all in Unicode's NFC. Of two columns with one heading, this has the first. */
  cells: Record<string, string>;
}

/**
 * The entries that would be sent for a scope: sorted addresses and subnets, without repeats.
 * @example parse("10.0.0.4-9") // ["10.0.0.4/30", "10.0.0.8/31"]
 */
export function parse(scope: Scope, options?: ReadOptions): string[] {
  return read("scope.parse", scope, options);
}

/** The addresses of `a` that are not in `b`, as the fewest subnets. */
export function subtract(a: Scope, b: Scope): string[] {
  return entriesOf(addresses.subtract(...readBoth("subtract", a, b)));
}

/** The addresses that are in both, as the fewest subnets. */
export function intersect(a: Scope, b: Scope): string[] {
  return entriesOf(addresses.intersect(...readBoth("intersect", a, b)));
}

/** Whether every address of `b` is in `a`. */
export function contains(a: Scope, b: Scope): boolean {
  const [outer, inner] = readBoth("contains", a, b);
  return addresses.subtract(inner, outer).length === 0;
}

/** The number of different addresses, IPv4 and IPv6 together. */
export function size(scope: Scope): bigint {
  const { ipv4, ipv6 } = addresses.sizeOf(scopeOf(read("scope.size", scope)).addresses);
  return ipv4 + ipv6;
}

/**
 * The networks of an IPAM or spreadsheet export, delimited by commas, semicolons, tabs or bars.
 * @example fromCsv(readFileSync("ipam.csv", "utf8"), "prefix")
 * @example fromCsv(readFileSync("dhcp.csv", "utf8"), { address: "ScopeId", mask: "SubnetMask" })
 */
export function fromCsv(text: string, columns: Columns, options?: ReadOptions): string[] {
  return formatEntries(readTable("scope.fromCsv", text, columns, options, ({ subnets }) => subnets));
}

/**
 * As `fromCsv`, row by row and with each row's cells, so that a program can group the networks.
 * @example rowsFromCsv(text, "prefix").filter(({ cells }) => cells.Site === "Berlin").flatMap(({ scope }) => scope)
 */
export function rowsFromCsv(text: string, columns: Columns, options?: ReadOptions): Row[] {
  const field = "scope.rowsFromCsv";
  const rows = readTable(field, text, columns, options, (row) => [row]);
  // A program compares cells with its own text, and would pass over a garbled one in silence.
  const garbled = rows.find(({ header, cells }) =>
    [...header.headings, ...cells].some((cell) => cell.includes("\ufffd")),
  );
  if (garbled) {
    const cause = "or its header has a character that was not UTF-8, as in a file in Windows-1252";
    fail([
      {
        field,
        value: `row ${garbled.number}`,
        cause,
        fix: 'Save the file as UTF-8, which Excel calls "CSV UTF-8".',
      },
    ]);
  }
  return rows.map(({ subnets, header, cells }) => ({
    scope: formatEntries(subnets),
    cells: Object.fromEntries(
      header.headings.flatMap((heading, at, all) =>
        heading !== "" && all.indexOf(heading) === at
          ? [[heading.normalize(), (cells[at] ?? "").normalize()]]
          : [],
      ),
    ),
  }));
}

function readTable<Item>(
  field: string,
  text: string,
  columns: Columns,
  options: ReadOptions | undefined,
  itemsOf: (row: CsvRow) => Item[],
): Item[] {
  if (typeof text !== "string") fail([wrongType(field, text, 'the text of a file (read it with "utf8")')]);
  if (!isColumns(columns)) {
    const fix =
      "Give the heading of a column, { address, mask }, { first, last } or { hosts }, with a heading for each.";
    fail([{ field, cause: "was not told which columns to read", fix }]);
  }
  const allowEmpty = options?.allowEmpty === true;
  // A program without a table need not load its reader.
  const { readCsv }: typeof import("../provider/model/scope/csv") = require("../provider/model/scope/csv");
  const { items, problems } = readCsv(field, text, { columns, allowEmpty, describe: asCode }, itemsOf);
  if (problems.length > 0)
    fail(withAdviceIfEmpty(problems, "If it may be empty, add the argument { allowEmpty: true }."));
  return items;
}

function isColumns(given: unknown): boolean {
  if (!isObject(given)) return typeof given === "string";
  const isKnown = ["address,mask", "first,last", "hosts"].includes(Object.keys(given).sort().join());
  return isKnown && Object.values(given).every((heading) => typeof heading === "string");
}

function asCode(columns: Columns): string {
  if (typeof columns === "string") return quote(columns);
  const members = Object.entries(columns).map(([key, heading]) => `${key}: ${quote(heading)}`);
  return `{ ${members.join(", ")} }`;
}

function readBoth(name: string, a: Scope, b: Scope): [addresses.AddressSet, addresses.AddressSet] {
  return [
    scopeOf(read(`scope.${name}, first argument`, a)).addresses,
    scopeOf(read(`scope.${name}, second argument`, b)).addresses,
  ];
}

function read(field: string, scope: Scope, options?: ReadOptions): string[] {
  const items: unknown[] = Array.isArray(scope) ? scope : [scope];
  for (const item of items)
    if (typeof item !== "string")
      fail([wrongType(field, item, 'a list of strings, or the text of a scope file (read it with "utf8")')]);
  const { entries, problems } = parseScope(field, scope, { allowEmpty: options?.allowEmpty === true });
  if (problems.length > 0)
    fail(
      withAdviceIfEmpty(
        problems,
        "If it may be empty, read it with scope.parse(text, { allowEmpty: true }).",
      ),
    );
  return entries;
}

function wrongType(field: string, given: unknown, expected: string): Problem {
  return pulumi.Output.isInstance(given) || given instanceof Promise
    ? {
        field,
        cause: "was given a value that is not known yet",
        fix: "Call it inside apply, or after await.",
      }
    : { field, cause: "was given something that is not text", fix: `Give ${expected}.` };
}

/** Pulumi prints a `RunError` without a stack trace. */
function fail(problems: Problem[]): never {
  throw new pulumi.RunError(problems.map((problem) => describeProblem(problem)).join("\n"));
}
