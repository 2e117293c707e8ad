import { listed, ours, type Phrase, say } from "../../common/phrase";
import { own } from "../../common/values";
import { RISKS } from "../form/flags";
import { id } from "../form/valueTypes";
import { type AddressSet, describeSize, formatSpan, subtract } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import { isWithin } from "./breaches";
import { exemptionGains, freezeGains, windowGains } from "./compareTime";
import type { Guardrails } from "./types";

/** One way in which a rule is looser (danger) or tighter (info) than it was. */
export interface RuleChange {
  level: "danger" | "info";
  rule: keyof Guardrails;
  /** A whole sentence. */
  message: Phrase;
}

/** What `b` allows and `a` does not. Tightening is the same question with the two sides exchanged. */
type Gains<T> = (a: T, b: T, now: number, within?: AddressSet) => Phrase[];

const GAINS: { [Name in keyof Guardrails]-?: Gains<NonNullable<Guardrails[Name]>> } = {
  allowedScope: (a, b) => addresses(subtract(scopeOf(b).addresses, scopeOf(a).addresses)),
  neverScan: (a, b) => addresses(subtract(scopeOf(a).addresses, scopeOf(b).addresses)),
  maxRisk: (a, b) =>
    RISKS.indexOf(b) > RISKS.indexOf(a) ? [say`flags of risk above ${ours(a)}, up to ${ours(b)}`] : [],
  maxRunTime: (a, b) => (b > a ? [say`runs of more than ${a} minutes, up to ${b}`] : []),
  allowedAssetGroups: (a, b) => items(b.filter((uuid) => !a.map(id.key).includes(id.key(uuid)))),
  maxFlagValues: (a, b) =>
    Object.entries(a).flatMap(([name, limit]) => {
      const other = own(b, name);
      if (other === undefined) return [say`${name} above ${limit}, without limit`];
      return other > limit ? [say`${name} above ${limit}, up to ${other}`] : [];
    }),
  allowedOpTypes: (a, b) => items(b.filter((type) => !a.includes(type))),
  allowedAwsAccounts: (a, b) => items(b.filter((account) => !a.includes(account))),
  allowedDomains: (a, b) => items(b.filter((domain) => !isWithin(domain, a))),
  windows: windowGains,
  freezes: freezeGains,
  hold: () => [],
  exempt: exemptionGains,
};

/** The rules that mean the same when they are empty as when they are absent. */
const EMPTY: Guardrails = { neverScan: [], maxFlagValues: {}, freezes: [], exempt: [] };

/**
 * Each loosening and then each tightening, by meaning, from `now` on.
 * @param within compares only the windows and freezes that govern what reaches these addresses
 */
export function compareGuardrails(
  base: Guardrails,
  next: Guardrails,
  now: number,
  within?: AddressSet,
): RuleChange[] {
  const changes = (Object.keys(GAINS) as (keyof Guardrails)[]).flatMap((rule) =>
    compareRule(rule, base[rule] ?? EMPTY[rule], next[rule] ?? EMPTY[rule], now, within),
  );
  return ["danger", "info"].flatMap((wanted) => changes.filter(({ level }) => level === wanted));
}

function compareRule<T>(
  rule: keyof Guardrails,
  before: T | undefined,
  after: T | undefined,
  now: number,
  within: AddressSet | undefined,
): RuleChange[] {
  const change = (level: RuleChange["level"], words: Phrase): RuleChange => ({
    level,
    rule,
    message: say`The guardrail ${ours(rule)} ${words}.`,
  });
  const hold = rule === "hold" ? say` (${String(before ?? after)})` : [];
  if (before === undefined) return after === undefined ? [] : [change("info", say`is added${hold}`)];
  if (after === undefined) return [change("danger", say`is removed${hold}`)];
  const gains = GAINS[rule] as Gains<T>;
  return [
    ...gains(before, after, now, within).map((gain) => change("danger", say`is loosened: it allows ${gain}`)),
    ...gains(after, before, now, within).map((loss) =>
      change("info", say`is tightened: it no longer allows ${loss}`),
    ),
  ];
}

function addresses(set: AddressSet): Phrase[] {
  return set.length === 0 ? [] : [say`${listed(set, formatSpan)} (${ours(describeSize(set))})`];
}

function items(added: string[]): Phrase[] {
  return added.length === 0 ? [] : [listed(added)];
}
