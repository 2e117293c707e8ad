import type { Phrase } from "../../common/phrase";
import type { JsonObject } from "../../common/values";
import type { Catalogue } from "../form/flags";
import type { PartialForm } from "../form/types";
import type { ScheduleRemarkKind } from "../schedule/remarkKinds";

/** Worst first. */
export const LEVELS = ["danger", "caution", "info"] as const;

export type Level = (typeof LEVELS)[number];

export type RemarkKind =
  // What is attacked
  | "reach"
  | "reach-widened"
  | "reach-narrowed"
  | "reach-same"
  | "exclusion-removed"
  | "exclusion-unneeded"
  | "exclusion-elsewhere"
  | "scope-unlimited"
  | "scope-unseen"
  // The other fields
  | "flag-on"
  | "flag-off"
  | "flag-set"
  | "flags-default"
  | "runner"
  | "run-time"
  | "passwords"
  | "target-added"
  | "target-removed"
  | "value"
  | "value-unseen"
  // Pentests
  | "launch"
  | "cancel"
  | "resume"
  | "op-adopted"
  | "op-spared"
  | "op-forgotten"
  | "op-retained"
  // Templates
  | "template-created"
  | "template-adopted"
  | "template-dropped"
  | "template-gone"
  | "template-renamed"
  | "adoption-unseen"
  | "portal-edit"
  | "portal-edit-undone"
  | "unaccepted"
  | "drift-unseen"
  | "connection"
  // Guardrails
  | "guardrail-loosened"
  | "guardrail-tightened"
  | "guardrail-breach"
  | "window-missing"
  // Any resource
  | "refused"
  | "may-refuse"
  | "not-reached"
  | "no-effect"
  | ScheduleRemarkKind;

/** One thing that a change means. `kind` and `details` are part of the JSON format in docs/commands.md. */
export interface Remark {
  level: Level;
  kind: RemarkKind;
  /** The fields, or single flags as `featureFlags.<name>`, that it comes from. */
  fields: readonly string[];
  message: Phrase;
  details?: JsonObject;
  /** It was true before this change too. Unless it is danger, a review then lists it apart from the findings. */
  isStanding?: boolean;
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
export function remark(level: Level, kind: RemarkKind, message: Phrase): Remark {
  return { level, kind, fields: [], message };
}

export function compareLevels(a: { level: Level }, b: { level: Level }): number {
  return LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);
}

export function worstOf(items: readonly { level: Level }[]): Level | undefined {
  return LEVELS.find((level) => items.some((item) => item.level === level));
}
