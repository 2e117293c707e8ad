import { type Interval, merge, openTimes, overlap, type TimeSet, wholeDays } from "../calendar";
import { reachOf } from "../form/reach";
import type { Form } from "../form/types";
import { type AddressSet, EVERY_ADDRESS, intersect, subtract } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import { attackable } from "./addresses";
import type { Rules, ScopedWindow } from "./types";

/** Addresses that lie in the scopes of the same windows. */
export interface Part {
  addresses: AddressSet;
  holders: ScopedWindow[];
}

export function splitByScopes(addresses: AddressSet, windows: readonly ScopedWindow[]): Part[] {
  let parts: Part[] = [{ addresses, holders: [] }];
  for (const window of windows) {
    const scope = scopeOf(window.scope).addresses;
    parts = parts.flatMap((part) => {
      const inside = intersect(part.addresses, scope);
      if (inside.length === 0) return [part];
      const outside = subtract(part.addresses, scope);
      const governed = { addresses: inside, holders: [...part.holders, window] };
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

/** When any of the windows is open. What no window governs is free. */
export function anyOpen(windows: readonly ScopedWindow[], range: Interval): TimeSet {
  return windows.length === 0 ? [range] : merge(windows.flatMap((window) => openTimes(window, range)));
}

/** For each part of what a form attacks, the windows of which one must be open. */
export function windowsOf({ windows = [] }: Rules, form: Form): ScopedWindow[][] {
  const { addresses, opaque } = reachOf(form);
  // An entry that cannot be read could be any address.
  const reached = attackable(form, opaque.length > 0 ? EVERY_ADDRESS : addresses);
  return splitByScopes(reached, windows).map((part) => governing(windows, part));
}

/** The instants of a range at which the windows allow all that a form attacks. */
export function allowedTimes(rules: Rules, form: Form, range: Interval): TimeSet {
  return windowsOf(rules, form).reduce<TimeSet>(
    (times, windows) => overlap(times, anyOpen(windows, range)),
    [range],
  );
}

export function frozenTimes({ freezes = [] }: Rules): TimeSet {
  return merge(freezes.map(wholeDays));
}
