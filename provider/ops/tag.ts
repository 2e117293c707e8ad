import { createHash } from "node:crypto";
import { canonicalJson } from "../form/values";

/**
 * The end of an op's name, by which a later run finds it. Ops launched by one release are looked for by
 * the next, so neither the format nor what is hashed may change.
 */
export interface Tag {
  /** Which declaration launched it. */
  who: string;
  /** With which inputs. */
  what: string;
}

export function makeTag(declaration: unknown, launchInputs: unknown): Tag {
  return { who: hash(declaration, 10), what: hash(launchInputs, 8) };
}

export function tagName(label: string, { who, what }: Tag): string {
  return `${label} [iac:${who}-${what}]`;
}

export function readTag(name: string | undefined): Tag | undefined {
  const [, who, what] = /\[iac:([\da-f]+)-([\da-f]+)\]\s*$/.exec(name ?? "") ?? [];
  return who && what ? { who, what } : undefined;
}

function hash(value: unknown, length: number): string {
  return createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, length);
}
