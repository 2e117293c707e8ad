import type { Notice } from "../common/notice";
import type { Phrase } from "../common/phrase";
import { parseUrn } from "../host/contract";
import type { Unknown } from "../model/form/types";
import { compareLevels, type Level, type Remark, worstOf } from "../model/risk/remark";

/** What happens to one resource, or to the guardrails. */
export interface Entry {
  urn: string;
  name: string;
  type: string;
  /** What such a thing is called, in a sentence. */
  noun: string;
  action: "create" | "adopt" | "update" | "replace" | "delete" | "unchanged" | "drift";
  level: Level;
  /** Worst first, and never empty. */
  remarks: Remark[];
}

/** A notice or a remark that is not about this change. */
export interface StandingNote {
  kind: string;
  resource?: string;
  message: Phrase;
}

/** The result of a review, or of a look for drift. */
export interface Assessment {
  entries: Entry[];
  /** What could not be seen, each with its resource's URN if it has one. */
  unseen: (Unknown & { urn?: string })[];
  /** What the provider would say while it makes the change. */
  warnings: Notice[];
  /** What was true before the change, and still is. It counts towards neither the level nor the totals. */
  standing: StandingNote[];
  notes: Phrase[];
  /** The reads that failed. What depends on them is among `unseen`. */
  failures: string[];
  /** For drift: what the accounts have and the stack does not manage. */
  unmanaged?: { noun: string; baseUrl: string; uuid: string; name?: string }[];
}

export function toEntry(
  subject: Pick<Entry, "urn" | "type" | "noun" | "action"> & { name?: string },
  remarks: Remark[],
): Entry {
  const { urn, type, noun, action } = subject;
  const level = worstOf(remarks) ?? "info";
  return {
    urn,
    name: subject.name ?? parseUrn(urn).name,
    type,
    noun,
    action,
    level,
    remarks: remarks.toSorted(compareLevels),
  };
}
