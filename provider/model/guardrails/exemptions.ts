import { printable, quote } from "../../common/text";
import { withoutKeys } from "../../common/values";
import { DAY } from "../calendar";
import { CONFIG_KEY, EXEMPTIBLE, type Exemption, type Guardrails, type Rules } from "./types";

export interface GuardedResource {
  type: string;
  name: string;
  urn: string;
  /** The stack has a template of the same name, which a bare name lets off in this resource's place. */
  hasTemplateNamesake: boolean;
}

const QUALIFIED = /^(urn:pulumi:|(OpTemplate|Op|Schedule)::)./;

/** Whether text can name a resource. A misspelt kind cannot. */
export function isResource(text: string): boolean {
  return QUALIFIED.test(text) || !text.includes("::");
}

export function exemptionsOf({ exempt = [] }: Guardrails): Exemption[] {
  return exempt.map((item) => (typeof item === "string" ? { resource: item } : item));
}

/** The first instant at which an exemption counts for nothing. */
export function expiryOf({ until }: Exemption): number {
  return until === undefined ? Number.POSITIVE_INFINITY : Date.parse(until) + DAY;
}

/** The rules that bind a resource after its exemptions, with a warning for each that is used or has expired. */
export function rulesFor(
  guardrails: Guardrails,
  resource: GuardedResource,
  now: number,
  isSecret = false,
): { rules: Rules; warnings: string[] } {
  const own = exemptionsOf(guardrails).filter((exemption) => fits(exemption.resource, resource));
  const lifted = own
    .filter((exemption) => now < expiryOf(exemption))
    .flatMap(({ rules = EXEMPTIBLE }) => rules);
  return {
    rules: withoutKeys<unknown>({ ...guardrails, ...(isSecret && { isSecret }) }, ["exempt", ...lifted]),
    warnings: [...new Set(own.map((exemption) => warningOf(exemption, resource.name, now, isSecret)))],
  };
}

function fits(text: string, { type, name, urn, hasTemplateNamesake }: GuardedResource): boolean {
  if (text === urn || text === `${type}::${name}`) return true;
  return text === name && (type === "OpTemplate" || (type === "Op" && !hasTemplateNamesake));
}

function warningOf(exemption: Exemption, name: string, now: number, isSecret: boolean): string {
  const { rules } = exemption;
  const { until, reason }: Partial<Exemption> = isSecret ? {} : exemption;
  const from = rules ? `${rules.join(", ")} in ${CONFIG_KEY}` : CONFIG_KEY;
  const why = reason === undefined ? "" : ` (${printable(reason)})`;
  return now < expiryOf(exemption)
    ? `${quote(name)} is exempt from ${from}${until ? ` until ${until}` : ""}${why}.`
    : `The exemption of ${quote(name)} from ${from}${why} ${until ? `expired after ${until}` : "has expired"}. Remove it, or have it renewed.`;
}
