import { type Interval, merge, openTimes, overlap, type TimeSet, wholeDays } from "../calendar";
import { SCOPE_CHOICES } from "../form/fieldTable";
import { mergePartialForms } from "../form/launchForm";
import { hasPath } from "../form/partial";
import { hidesReach, reachOf } from "../form/reach";
import type { Form, PartialForm } from "../form/types";
import { type AddressSet, EVERY_ADDRESS, intersect, subtract } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import { attackable } from "./addresses";
import type { Freeze, Rules, ScopedWindow } from "./types";

/** Addresses that lie in the scopes of the same windows, or of the same freezes. */
export interface Part<Scoped = ScopedWindow> {
  addresses: AddressSet;
  holders: Scoped[];
}

export function splitByScopes<Scoped extends { scope?: string[] }>(
  addresses: AddressSet,
  rules: readonly Scoped[],
): Part<Scoped>[] {
  let parts: Part<Scoped>[] = [{ addresses, holders: [] }];
  for (const rule of rules) {
    const scope = scopeOf(rule.scope).addresses;
    parts = parts.flatMap((part) => {
      const inside = intersect(part.addresses, scope);
      if (inside.length === 0) return [part];
      const outside = subtract(part.addresses, scope);
      const governed = { addresses: inside, holders: [...part.holders, rule] };
      return outside.length === 0 ? [governed] : [governed, { ...part, addresses: outside }];
    });
  }
  return parts;
}

/** Those of `windows` whose scope holds a part, or else those that have no scope. */
export function governing(windows: readonly ScopedWindow[], { holders }: Part): ScopedWindow[] {
  const scoped = windows.filter((window) => holders.includes(window));
  return scoped.length > 0 ? scoped : windows.filter(({ scope }) => scope === undefined);
}

/** Those of the addresses that no window governs, if the rules have windows at all. */
export function withoutWindow({ windows }: Rules, addresses: AddressSet): AddressSet {
  if (windows === undefined || windows.some(({ scope }) => scope === undefined)) return [];
  return subtract(addresses, scopeOf(windows.flatMap(({ scope = [] }) => scope)).addresses);
}

/** When any of the windows is open. What no window governs is free. */
export function anyOpen(windows: readonly ScopedWindow[], range: Interval): TimeSet {
  return windows.length === 0 ? [range] : merge(windows.flatMap((window) => openTimes(window, range)));
}

/** For each part of what a form attacks, the windows of which one must be open. */
export function windowsOf({ windows = [] }: Rules, form: Form): ScopedWindow[][] {
  return splitByScopes(mayAttack(form), windows).map((part) => governing(windows, part));
}

/**
 * The freezes that govern a form: those without a scope, and those whose scope it reaches. They add up, so a
 * site's own never frees it from the company's. If its reach is not known, those with a scope wait for the apply.
 */
export function freezesOf({ freezes = [] }: Rules, draft: PartialForm): Freeze[] {
  const reached = hidesReach(draft) || !freezes.some(({ scope }) => scope) ? [] : mayAttack(draft.form);
  return freezes.filter((freeze) => touches(freeze, reached));
}

/**
 * The rules without the windows and freezes of other addresses, so that state grows with the number of sites, and
 * not with its square.
 */
export function rulesWithin(rules: Rules, addresses: AddressSet): Rules {
  const { windows, freezes } = rules;
  return {
    ...rules,
    ...(windows && { windows: windows.filter((window) => touches(window, addresses)) }),
    ...(freezes && { freezes: freezes.filter((freeze) => touches(freeze, addresses)) }),
  };
}

function touches({ scope }: { scope?: string[] }, addresses: AddressSet): boolean {
  return scope === undefined || intersect(scopeOf(scope).addresses, addresses).length > 0;
}

/**
 * The most that a resource's own fields and its template's let it reach, whatever the portal owns. Absent if a
 * scope is not known.
 */
export function declaredReach(own: PartialForm, template: PartialForm): AddressSet | undefined {
  const { form, unknown } = mergePartialForms(template, own, []);
  const isHidden = ["opType", ...SCOPE_CHOICES].some((name) => hasPath(unknown, name));
  return isHidden ? undefined : mayAttack({ ...form, opParamBlacklist: undefined });
}

/** Every address that a form could attack. An entry that cannot be read could be any address. */
export function mayAttack(form: Form): AddressSet {
  const { addresses, opaque } = reachOf(form);
  return attackable(form, opaque.length > 0 ? EVERY_ADDRESS : addresses);
}

/** The instants of a range at which the windows allow all that a form attacks. */
export function allowedTimes(rules: Rules, form: Form, range: Interval): TimeSet {
  return windowsOf(rules, form).reduce<TimeSet>(
    (times, windows) => overlap(times, anyOpen(windows, range)),
    [range],
  );
}

export function frozenTimes(freezes: readonly Freeze[]): TimeSet {
  return merge(freezes.map(wholeDays));
}
