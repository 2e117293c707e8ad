import { listed, ours, type Phrase, say } from "../../common/phrase";
import { count } from "../../common/text";
import { canonicalJson } from "../../common/values";
import type { TimeSet } from "../calendar";
import {
  comingYear,
  except,
  formatInstant,
  HOUR,
  type Interval,
  lengthOf,
  overlap,
  wholeDays,
} from "../calendar";
import type { AddressSet } from "../scope/addresses";
import { EVERY_ADDRESS, formatSpan } from "../scope/addresses";
import { exemptionsOf, expiryOf } from "./exemptions";
import { EXEMPTIBLE, type Exemption, type Freeze, type ScopedWindow } from "./types";
import { anyOpen, frozenTimes, governing, type Part, splitByScopes } from "./windows";

/** The hours of the coming year in which `b` allows an attack and `a` does not, for each group of addresses. */
export function windowGains(
  a: ScopedWindow[],
  b: ScopedWindow[],
  now: number,
  within?: AddressSet,
): Phrase[] {
  if (canonicalJson(a) === canonicalJson(b)) return [];
  const year = comingYear(now);
  return partsOf([...a, ...b], within).flatMap((part) => {
    const [before, after] = [governing(a, part), governing(b, part)];
    const gained = except(anyOpen(after, year), anyOpen(before, year));
    const [first] = gained;
    if (first === undefined) return [];
    const targets = targetsOf(part);
    if (after.length === 0) return [say`attacks${targets} at any time`];
    const hours = ours(count(Math.ceil(lengthOf(gained) / HOUR), "more hour"));
    const when = stretch(first, after[0]?.timeZone ?? "UTC");
    return [say`attacks${targets} in ${hours} of the coming year, first ${when}`];
  });
}

/** The time to come that is frozen under `a` and not under `b`, for each group of addresses. */
export function freezeGains(a: Freeze[], b: Freeze[], now: number, within?: AddressSet): Phrase[] {
  if (canonicalJson(a) === canonicalJson(b)) return [];
  const future = [{ start: now, end: Number.POSITIVE_INFINITY }];
  const parts = partsOf([...a, ...b], within);
  const governs = (freeze: Freeze, { holders }: Part<Freeze>): boolean =>
    !freeze.scope || holders.includes(freeze);
  const thawedIn = (freeze: Freeze, others: Freeze[]): TimeSet =>
    overlap(except([wholeDays(freeze)], frozenTimes(others)), future);
  return a.flatMap((freeze) => {
    const reason = freeze.reason === undefined ? [] : say` (${freeze.reason})`;
    const describe = (times: TimeSet, targets: Phrase): Phrase[] =>
      times.map((time) => say`attacks${targets} ${stretch(time, freeze.timeZone)}${reason}`);
    const thawed = parts
      .filter((part) => governs(freeze, part))
      .map((part) => ({
        part,
        times: thawedIn(
          freeze,
          b.filter((other) => governs(other, part)),
        ),
      }))
      .filter(({ times }) => times.length > 0);
    // What is thawed for the addresses of no scope is said once, and not again for each site.
    const common = thawed.find(({ part }) => part.holders.length === 0);
    return (common ? [common] : thawed).flatMap(({ part, times }) =>
      describe(times, freeze.scope ? targetsOf(part) : []),
    );
  });
}

/** The groups of addresses that the same scopes hold. The first, with no holders, stands for all the others. */
function partsOf<Scoped extends { scope?: string[] }>(
  rules: Scoped[],
  within: AddressSet | undefined,
): Part<Scoped>[] {
  const parts = splitByScopes(within ?? EVERY_ADDRESS, rules);
  const scoped = parts.filter(({ holders }) => holders.length > 0);
  // A type without addresses is in no scope, even if every address is.
  const hasRest = !within?.length || scoped.length < parts.length;
  return hasRest ? [{ addresses: [], holders: [] }, ...scoped] : scoped;
}

function targetsOf({ addresses }: Part<unknown>): Phrase {
  return addresses.length === 0 ? [] : say` on ${listed(addresses, formatSpan)}`;
}

/** The exemptions of `b` that lift a rule for longer than any of `a` does for the same resource. */
export function exemptionGains(a: (string | Exemption)[], b: (string | Exemption)[], now: number): Phrase[] {
  return exemptionsOf({ exempt: b }).flatMap((exemption) => {
    const { resource, rules = EXEMPTIBLE, until, reason } = exemption;
    const covering = exemptionsOf({ exempt: a }).filter(
      (other) => other.resource === resource && expiryOf(other) >= expiryOf(exemption),
    );
    const gained = rules.filter(
      (rule) => !covering.some((other) => (other.rules ?? EXEMPTIBLE).includes(rule)),
    );
    if (gained.length === 0 || expiryOf(exemption) <= now) return [];
    const broken = ours(gained.length === EXEMPTIBLE.length ? "every rule but hold" : gained.join(", "));
    const end = until === undefined ? say`with no end date` : say`until ${until}`;
    return [say`${resource} to break ${broken} ${end}${reason === undefined ? [] : say` (${reason})`}`];
  });
}

function stretch({ start, end }: Interval, zone: string): Phrase {
  return say`from ${formatInstant(start, zone).replace(` ${zone}`, "")} to ${formatInstant(end, zone)}`;
}
