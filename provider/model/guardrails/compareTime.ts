import { listed, ours, type Phrase, say } from "../../common/phrase";
import { count } from "../../common/text";
import { canonicalJson } from "../../common/values";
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
import { EVERY_ADDRESS, formatSpan } from "../scope/addresses";
import { exemptionsOf, expiryOf } from "./exemptions";
import { EXEMPTIBLE, type Exemption, type Freeze, type ScopedWindow } from "./types";
import { anyOpen, frozenTimes, governing, type Part, splitByScopes } from "./windows";

/** The hours of the coming year in which `b` allows an attack and `a` does not, for each group of addresses. */
export function windowGains(a: ScopedWindow[], b: ScopedWindow[], now: number): Phrase[] {
  if (canonicalJson(a) === canonicalJson(b)) return [];
  const year = comingYear(now);
  const scoped = splitByScopes(EVERY_ADDRESS, [...a, ...b]).filter(({ holders }) => holders.length > 0);
  // A type without addresses is in no window's scope, even if every address is.
  const rest: Part = { addresses: [], holders: [] };
  return [rest, ...scoped].flatMap((part) => {
    const [before, after] = [governing(a, part), governing(b, part)];
    const gained = except(anyOpen(after, year), anyOpen(before, year));
    const [first] = gained;
    if (first === undefined) return [];
    const targets = part === rest ? [] : say` on ${listed(part.addresses, formatSpan)}`;
    const others = part === rest && scoped.length > 0 ? say` on what no window's scope holds` : [];
    if (after.length === 0) return [say`attacks${targets}${others} at any time`];
    const hours = ours(count(Math.ceil(lengthOf(gained) / HOUR), "more hour"));
    const when = stretch(first, after[0]?.timeZone ?? "UTC");
    return [say`attacks${targets}${others} in ${hours} of the coming year, first ${when}`];
  });
}

/** The time to come that is frozen under `a` and not under `b`. */
export function freezeGains(a: Freeze[], b: Freeze[], now: number): Phrase[] {
  const future = [{ start: now, end: Number.POSITIVE_INFINITY }];
  return a.flatMap((freeze) => {
    const thawed = overlap(except([wholeDays(freeze)], frozenTimes({ freezes: b })), future);
    const reason = freeze.reason === undefined ? [] : say` (${freeze.reason})`;
    return thawed.map((part) => say`attacks ${stretch(part, freeze.timeZone)}${reason}`);
  });
}

/** The exemptions of `b` that lift a rule for longer than any of `a` does for the same resource. */
export function exemptionGains(a: (string | Exemption)[], b: (string | Exemption)[], now: number): Phrase[] {
  return exemptionsOf({ exempt: b }).flatMap((exemption) => {
    const { resource, rules = EXEMPTIBLE, until, reason } = exemption;
    const covering = exemptionsOf({ exempt: a }).filter(
      (other) => covers(other.resource, resource) && expiryOf(other) >= expiryOf(exemption),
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

/** A bare name always lets off the template of that name, so spelling that out gains nothing. */
function covers(wider: string, narrower: string): boolean {
  return narrower === wider || narrower === `OpTemplate::${wider}`;
}

function stretch({ start, end }: Interval, zone: string): Phrase {
  return say`from ${formatInstant(start, zone).replace(` ${zone}`, "")} to ${formatInstant(end, zone)}`;
}
