/** Arranges a report for an approver: worst first, launches and reach before the rest, and each thing said once. */
import { renderPhrase } from "../../../provider/common/phrase";
import { compareLevels, type Entry, type Level, type Remark, worstOf } from "../../../provider/review";
import { isOpEvent } from "./report";

/** Remarks under one heading: those of one resource, or those that several have in common. */
export interface Block {
  type: string;
  action: Entry["action"];
  names: string[];
  level: Level;
  remarks: Remark[];
}

/** From this many resources on, an equal remark is said once for all of them. */
const MANY = 3;

export function toBlocks(entries: Entry[]): Block[] {
  const sharers = new Map<string, number[]>();
  const keys = entries.map(({ type, action, remarks }, at) =>
    remarks.map((item) => {
      // Each launch and cancellation keeps a line of its own.
      const key = `${type} ${action} ${item.level} ${isOpEvent(item) ? at : ""} ${renderPhrase(item.message, String)}`;
      const indexes = sharers.get(key) ?? [];
      if (indexes.at(-1) !== at) indexes.push(at);
      sharers.set(key, indexes);
      return key;
    }),
  );
  const blocks = new Map<string, Block>();
  for (const [at, { type, action, remarks }] of entries.entries()) {
    for (const [position, item] of remarks.entries()) {
      const indexes = sharers.get(keys[at]?.[position] ?? "") ?? [];
      const owners = indexes.length >= MANY ? indexes : [at];
      if (owners[0] !== at) continue;
      const key = owners.join();
      const block = blocks.get(key) ?? {
        type,
        action,
        names: owners.map((index) => entries[index]?.name ?? ""),
        level: item.level,
        remarks: [],
      };
      block.remarks.push(item);
      blocks.set(key, block);
    }
  }
  return [...blocks.values()]
    .map((block) => ({
      ...block,
      level: worstOf(block.remarks) ?? "info",
      remarks: block.remarks.toSorted(compareRemarks),
    }))
    .sort(
      (a, b) => compareLevels(a, b) || Math.min(...a.remarks.map(rank)) - Math.min(...b.remarks.map(rank)),
    );
}

/** A flag that is off, and was not on. */
export function staysOff({ kind, details }: Remark): boolean {
  return kind === "flag-off" && details?.before !== true;
}

function compareRemarks(a: Remark, b: Remark): number {
  return compareLevels(a, b) || rank(a) - rank(b);
}

function rank(item: Remark): number {
  if (isOpEvent(item)) return 0;
  return /^(reach|scope|exclusion)/.test(item.kind) ? 1 : 2;
}
