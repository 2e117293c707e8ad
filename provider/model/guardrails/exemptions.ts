import type { Notice } from "../../common/notice";
import { printable } from "../../common/text";
import { withoutKeys } from "../../common/values";
import { DAY } from "../calendar";
import { CONFIG_KEY, EXEMPTIBLE, type Exemption, type Guardrails, type Rules } from "./types";

export interface GuardedResource {
  type: string;
  name: string;
  urn: string;
}

const QUALIFIED = /^(urn:pulumi:|(OpTemplate|Op|Schedule)::)./;

/** Whether text names a resource with its kind. A name alone could be that of a template and of its launch. */
export function isResource(text: string): boolean {
  return QUALIFIED.test(text);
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
): { rules: Rules; warnings: Notice[] } {
  const own = exemptionsOf(guardrails).filter((exemption) => fits(exemption.resource, resource));
  const lifted = own
    .filter((exemption) => now < expiryOf(exemption))
    .flatMap(({ rules = EXEMPTIBLE }) => rules);
  return {
    rules: withoutKeys<unknown>({ ...guardrails, ...(isSecret && { isSecret }) }, ["exempt", ...lifted]),
    warnings: own.map((exemption) => ({
      code: "exempt",
      resource: resource.name,
      message: describeExemption(exemption, now, isSecret),
    })),
  };
}

function fits(text: string, { type, name, urn }: GuardedResource): boolean {
  return text === urn || text === `${type}::${name}`;
}

function describeExemption(exemption: Exemption, now: number, isSecret: boolean): string {
  const { rules } = exemption;
  const { until, reason }: Partial<Exemption> = isSecret ? {} : exemption;
  const from = rules ? `${rules.join(", ")} in ${CONFIG_KEY}` : CONFIG_KEY;
  const why = reason === undefined ? "" : ` (${printable(reason)})`;
  return now < expiryOf(exemption)
    ? `It is exempt from ${from}${until ? ` until ${until}` : ""}${why}.`
    : `Its exemption from ${from}${why} ${until ? `expired after ${until}` : "has expired"}. Remove it, or have it renewed.`;
}
