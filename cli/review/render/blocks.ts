/**
 * Arranges a report for an approver: worst first, launches and reach before the rest, and each thing said once.
 * Where resources share a remark but for its slots, such as their addresses, they become the rows of one table.
 * @module
 */

import { groupBy } from "../../../provider/common/group";
import { describeNotice, type Notice } from "../../../provider/common/notice";
import { isSlot, listed, type Phrase, renderPhrase, say, verbatim } from "../../../provider/common/phrase";
import { compareNames, count } from "../../../provider/common/text";
import {
  compareLevels,
  type Entry,
  type Level,
  type Remark,
  type StandingNote,
  worstOf,
} from "../../../provider/review";
import { isOpEvent } from "./report";

/** Remarks under one heading: those of one resource, or those that several have in common. */
export interface Block {
  /** Several, if a table has a row for the resources of each name, such as a site's template and its schedule. */
  types: string[];
  action: Entry["action"];
  names: string[];
  level: Level;
  /** In place of a slot that differs, a message has its heading. */
  remarks: Remark[];
  /** The remarks' drawings. Each distinct one is in the first block that has it. */
  figures: { names: string[]; lines: string[] }[];
  table?: Table;
}

export interface Table {
  headings: string[];
  rows: FleetRow[];
}

export interface FleetRow {
  name: string;
  cells: Phrase[];
  /** How many of the block's remarks of danger are about this resource. */
  dangers: number;
}

/** One remark as each of the resources has it. */
type Shared = [Said, ...Said[]];

interface Said {
  entry: Entry;
  remark: Remark;
}

/** From this many resources on, an equal remark is said once for all of them. */
const MANY = 3;

/** It follows from the resource's own name, so it alone is not worth a table. */
const NAME_SLOT = "Name";

const plain = (phrase: Phrase): string => renderPhrase(phrase, String);

export function toBlocks(entries: Entry[]): Block[] {
  const said = entries
    .toSorted((a, b) => compareNames(a.name, b.name))
    .flatMap((entry) => entry.remarks.map((remark) => ({ entry, remark })));
  const shared = [...groupBy(said, shapeOf).values()].flatMap((group): Shared[] =>
    new Set(group.map(({ entry }) => entry)).size === group.length && group.length >= MANY
      ? [group]
      : group.map((item) => [item]),
  );
  const numbers = new Map(entries.map((entry, at) => [entry, at]));
  const placeOf = (group: Shared): string => {
    const [{ entry }] = group;
    return columnsOf(group).length === 0
      ? group.map((item) => numbers.get(item.entry)).join()
      : `table ${entry.type} ${entry.action}`;
  };
  const blocks = mergeByName([...groupBy(shared, placeOf).values()])
    .map(toBlock)
    .sort(
      (a, b) => compareLevels(a, b) || Math.min(...a.remarks.map(rank)) - Math.min(...b.remarks.map(rank)),
    );

  const drawn = new Set<string>();
  const isNew = ({ lines }: Block["figures"][number]): boolean =>
    !drawn.has(lines.join()) && !!drawn.add(lines.join());
  return blocks.map((block) => ({ ...block, figures: block.figures.filter(isNew) }));
}

type Section = [Shared, ...Shared[]];

/** Resources of the same names, such as each site's template and schedule, share their table, and their heading if they are new. */
function mergeByName(sections: Section[]): Section[] {
  const namesOf = (section: Section): string =>
    JSON.stringify(
      [section[0][0].entry.action, ...new Set(section.flat().map(({ entry }) => entry.name))].sort(),
    );
  const hasTable = (section: Section): boolean => section.some((group) => columnsOf(group).length > 0);
  return [...groupBy(sections, namesOf).values()].flatMap((same) =>
    (same.some(hasTable) || same[0][0][0].entry.action === "create") && agreeOnCells(same.flat(2))
      ? [same.flat() as Section]
      : same,
  );
}

/** Whether one cell for each name and heading would hide no value. */
function agreeOnCells(said: Said[]): boolean {
  const cells = said.flatMap(({ entry, remark }) =>
    remark.message
      .filter(isSlot)
      .filter(({ slot }) => slot !== NAME_SLOT)
      .map(({ slot, value }) => ({ cell: `${entry.name}\0${slot}`, text: plain(value) })),
  );
  return [...groupBy(cells, ({ cell }) => cell).values()].every((same) =>
    same.every(({ text }) => text === same[0].text),
  );
}

function shapeOf({ entry, remark }: Said): string {
  const words = plain(remark.message.map((part) => (isSlot(part) ? `\0${part.slot}` : part)));
  return `${entry.type} ${entry.action} ${remark.level} ${words}`;
}

function valueIn({ message }: Remark, heading: string): Phrase | undefined {
  return message.filter(isSlot).find(({ slot }) => slot === heading)?.value;
}

/** The slots in which the resources differ. */
function differing(group: Shared): string[] {
  const [{ remark: first }] = group;
  return first.message
    .filter(isSlot)
    .filter(({ slot, value }) =>
      group.some(({ remark }) => plain(valueIn(remark, slot) ?? []) !== plain(value)),
    )
    .map(({ slot }) => slot);
}

function columnsOf(group: Shared): string[] {
  return differing(group).filter((heading) => heading !== NAME_SLOT);
}

function toBlock(groups: Section): Block {
  const [[{ entry: first }]] = groups;
  const byName = groupBy(groups.flat(), ({ entry }) => entry.name);
  const remarks = groups.map((group): Remark => {
    const [{ remark }] = group;
    const headings = differing(group);
    const message = remark.message.map((part) =>
      isSlot(part) && headings.includes(part.slot) ? `‹${part.slot}›` : part,
    );
    const names = group.map(({ entry }) => entry.name);
    return { ...remark, message: group.length < byName.size ? say`${message} (${listed(names)})` : message };
  });
  const drawings = groupBy(
    groups.flat().filter(({ remark }) => remark.figure),
    ({ remark }) => String(remark.figure),
  );
  const headings = [...new Set(groups.flatMap(columnsOf))];
  const rows = Array.from(byName, ([name, own]) => ({
    name,
    cells: headings.map((heading) => own.map(({ remark }) => valueIn(remark, heading)).find(Boolean) ?? []),
    dangers: own.filter(({ remark }) => remark.level === "danger").length,
  }));
  return {
    types: [...new Set(groups.map(([{ entry }]) => entry.type))],
    action: first.action,
    names: rows.map(({ name }) => name),
    level: worstOf(remarks) ?? "info",
    remarks: remarks.toSorted((a, b) => compareLevels(a, b) || rank(a) - rank(b)),
    figures: Array.from(drawings.values(), (same) => ({
      names: [...new Set(same.map(({ entry }) => entry.name))],
      lines: same[0].remark.figure ?? [],
    })),
    table:
      headings.length > 0
        ? { headings, rows: rows.toSorted((a, b) => b.dangers - a.dangers || compareNames(a.name, b.name)) }
        : undefined,
  };
}

function rank(item: Remark): number {
  if (isOpEvent(item)) return 0;
  return /^(reach|scope|exclusion)/.test(item.kind) ? 1 : 2;
}

/** "Schedule", or "40 OpTemplates and 40 Schedules". */
export function subjectOf({ types, names }: Block): string {
  return types.map((type) => (names.length > 1 ? count(names.length, type) : type)).join(" and ");
}

/** The heading of a table's first column. */
export function nameHeading({ types }: Block): string {
  return types.length > 1 ? "Resource" : types.join();
}

/** A flag that is off, and was not on. */
export function staysOff({ kind, details }: Remark): boolean {
  return kind === "flag-off" && details?.before !== true;
}

/** How many findings a reader is shown. Danger counts for each resource, and anything else once. */
export function countFindings(blocks: Block[], warnings: number): Record<Level, number> {
  const counts = { danger: 0, caution: warnings, info: 0 };
  for (const { names, remarks, table } of blocks) {
    for (const { level } of remarks) counts[level] += level !== "danger" ? 1 : table ? 0 : names.length;
    for (const { dangers } of table?.rows ?? []) counts.danger += dangers;
  }
  return counts;
}

/** Each message once, after the names of the resources that it is about. */
export function sayOnce(items: { name?: string; message: string }[]): Phrase[] {
  return Array.from(
    groupBy(items, ({ message }) => message),
    ([message, same]) => {
      const names = [...new Set(same.flatMap(({ name }) => name ?? []))];
      return say`${names.length > 0 ? say`${listed(names)}: ` : []}${verbatim(message)}`;
    },
  );
}

export function sayWarningsOnce(warnings: Notice[]): Phrase[] {
  return [...groupBy(warnings, ({ message }) => message).values()].flatMap((same) =>
    same.length === 1
      ? [verbatim(describeNotice(same[0]))]
      : sayOnce(same.map(({ resource, message }) => ({ name: resource, message }))),
  );
}

/** One line for each kind. Where the messages of a kind differ, the first stands for the rest. */
export function sayStanding(notes: StandingNote[]): Phrase[] {
  return Array.from(groupBy(notes, ({ kind }) => kind).values(), (ofKind) => {
    const [{ message }] = ofKind;
    const namesOf = (isAlike: boolean): string[] =>
      [
        ...new Set(
          ofKind
            .filter((note) => (plain(note.message) === plain(message)) === isAlike)
            .flatMap(({ resource }) => resource ?? []),
        ),
      ].sort(compareNames);
    const [alike, others] = [namesOf(true), namesOf(false)];
    const rest = others.length > 0 ? say` Likewise ${listed(others)}.` : [];
    return say`${alike.length > 0 ? say`${listed(alike)}: ` : []}${message}${rest}`;
  });
}
