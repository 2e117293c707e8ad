import type { Phrase } from "../../common/phrase";
import type { JsonObject } from "../../common/values";
import type { Catalogue } from "../form/flags";
import type { PartialForm } from "../form/types";

/** Worst first. */
export const LEVELS = ["danger", "caution", "info"] as const;

export type Level = (typeof LEVELS)[number];

/** One thing that a change means. `kind` and `details` are part of the JSON format in docs/commands.md. */
export interface Remark {
  level: Level;
  kind: string;
  /** The fields, or single flags as `featureFlags.<name>`, that it comes from. */
  fields: readonly string[];
  message: Phrase;
  details?: JsonObject;
  /** Lines to show under the message in a fixed-width font. They hold only our own words. */
  figure?: string[];
}

/** A form before and after. Each side's `unknown` names what is secret, unknown or out of sight there. */
export interface Change {
  /** Absent if the form is new. */
  before?: PartialForm;
  after: PartialForm;
  /** The fields and flags that cannot be seen, and that are or may be new. */
  unseen: readonly string[];
  catalogue: Catalogue | undefined;
  /** It is a template that exists already, and that others may launch as it is. */
  isExistingTemplate: boolean;
}

/** A remark about a resource as a whole. */
export function remark(level: Level, kind: string, message: Phrase): Remark {
  return { level, kind, fields: [], message };
}

export function compareLevels(a: { level: Level }, b: { level: Level }): number {
  return LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);
}

export function worstOf(items: readonly { level: Level }[]): Level | undefined {
  return LEVELS.find((level) => items.some((item) => item.level === level));
}
