/** What the provider tells the user beside its result. `up` prints notices, and `review` reads the same ones. */
import { quote } from "./text";

/** A code that is also a kind of remark means the same there, so a review says it once. */
export const NOTICE_CODES = [
  "repeated",
  // Config and the service
  "config",
  "exempt",
  "no-service",
  "service-limit",
  "risks-unchecked",
  // Templates
  "template-adopted",
  "template-dropped",
  "flag-kept",
  "portal-edit",
  "unaccepted",
  "guardrail-breach",
  // Pentests
  "cancel",
  "may-refuse",
  "late-start",
  "open-end",
  "no-passwords",
  "triggers",
  "launch-unchecked",
  "overreached",
  "op-adopted",
  "op-spared",
  "op-gone",
  "runner-unknown",
  // Schedules
  "schedule-adopted",
  "schedule-blocked",
  "schedule-deleted",
  "schedule-finished",
  "schedule-lost",
  "schedule-stopped",
  "schedule-suspended",
  "freeze-skipped",
  "pin-in-clear",
  "pin-kept",
  "pentest-untagged",
  "runner-shared",
] as const;

export type NoticeCode = (typeof NOTICE_CODES)[number];

export interface Notice {
  code: NoticeCode;
  /** One line, in which other people's text is printable already. */
  message: string;
  /** The name of the resource that it is about, if it is about one. */
  resource?: string;
}

export function notice(code: NoticeCode, message: string): Notice {
  return { code, message };
}

/** Stands for the same warning about further resources. */
export function repeatOf({ code, resource = "" }: Omit<Notice, "message">): Notice {
  return notice("repeated", `Other resources share the ${code} warning of ${quote(resource)}.`);
}

/** The notice for a reader, without its code. */
export function describeNotice({ resource, message }: Omit<Notice, "code">): string {
  return resource === undefined ? message : `${quote(resource)}: ${message}`;
}

/** The line that the provider prints, which reaches `review` among a preview's diagnostics. */
export function formatNotice(item: Notice): string {
  return `${describeNotice(item)} [${item.code}]`;
}

/** The opposite of `formatNotice`. A line without a known code counts as being about the service. */
export function parseNotice(line: string): Notice {
  const [, resource, message = line, suffix] = /^(?:"(.*?)": )?(.*?)(?: \[([a-z-]+)\])?$/s.exec(line) ?? [];
  return { code: NOTICE_CODES.find((code) => code === suffix) ?? "service-limit", message, resource };
}
