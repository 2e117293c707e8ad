import { type Breach, CONFIG_KEY, type Rules } from "./types";

/**
 * The breaches as a message may give them. Of secret rules, that is each rule's name alone: even the offending
 * addresses, or the name of a flag, would tell what the rule holds.
 */
export function concealed({ isSecret }: Rules, found: Breach[]): Breach[] {
  if (!isSecret) return found;
  return [...new Set(found.map(({ rule }) => rule))].map((rule) => ({
    rule,
    field: `${CONFIG_KEY}.${rule}`,
    cause: rule === "hold" ? "is set, so nothing launches or resumes" : "is broken",
    fix: `The guardrails are a secret, so no more is said here: see \`pulumi config get ${CONFIG_KEY}\`.`,
  }));
}
