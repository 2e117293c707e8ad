import { listed, ours, type Phrase, say, slot } from "../../common/phrase";
import type { JsonObject } from "../../common/values";
import { same } from "../form/fields";
import { hasPath } from "../form/partial";
import { hidesReach, isUnlimited, REACH_FIELDS, reachOf } from "../form/reach";
import type { Form } from "../form/types";
import { type AddressSet, describeSize, formatSpan, intersect, sizeOf, subtract } from "../scope/addresses";
import { scopeOf } from "../scope/scope";
import type { Change, Level, Remark, RemarkKind } from "./remark";

/** What a change does to the addresses that can be attacked. */
export function reachRemarks({ before, after, unseen, isExistingTemplate }: Change): Remark[] {
  const isRevealed = (name: string): boolean =>
    hasPath(before?.unknown ?? [], name) && !hasPath(after.unknown, name);
  const fields = REACH_FIELDS.filter(
    (name) => unseen.includes(name) || isRevealed(name) || !same(name, before?.form[name], after.form[name]),
  );
  if (before && fields.length === 0) return [];
  const found = (level: Level, kind: RemarkKind, message: Phrase, details?: JsonObject): Remark[] => [
    { level, kind, fields, message, details },
  ];
  if (hidesReach(after))
    return found(
      "danger",
      "scope-unseen",
      say`The scope or its exclusions cannot be seen, so neither can what is attacked.`,
    );
  if (before && hidesReach(before)) {
    const message = say`A scope or exclusion that cannot be seen is changed or removed. It now ${describeReach(after.form)}.`;
    return found("danger", "scope-unseen", message);
  }

  const now = reachOf(after.form);
  if (before === undefined) {
    if (isUnlimited(after.form))
      return found("danger", "scope-unlimited", say`The scope ${describeReach(after.form)}.`);
    if (now.opaque.length > 0) return found("danger", "scope-unseen", unreadable(now.opaque));
    return now.addresses.length === 0
      ? []
      : found("info", "reach", say`It ${describeReach(after.form)}.`, detailsOf(now.addresses));
  }

  const was = reachOf(before.form);
  const widening = isExistingTemplate ? "danger" : "caution";
  const gained = subtract(now.addresses, was.addresses);
  const lost = subtract(was.addresses, now.addresses);
  const [excluded, wasExcluded] = [
    scopeOf(after.form.opParamBlacklist),
    scopeOf(before.form.opParamBlacklist),
  ];
  const exposed = intersect(gained, wasExcluded.addresses);
  const unexcluded = subtract(subtract(wasExcluded.addresses, excluded.addresses), exposed);
  const isNewlyUnlimited =
    isUnlimited(after.form) &&
    (!isUnlimited(before.form) ||
      (was.limited && !now.limited) ||
      !same("opParamMinScope", before.form.opParamMinScope, after.form.opParamMinScope));
  const newOpaque = now.opaque.filter((entry) => !was.opaque.includes(entry));
  const lostOpaque = wasExcluded.opaque.filter((entry) => !excluded.opaque.includes(entry));

  const remarks: Remark[] = [];
  const add = (
    set: AddressSet,
    level: Level,
    kind: RemarkKind,
    message: (ranges: Phrase) => Phrase,
  ): void => {
    if (set.length > 0) remarks.push(...found(level, kind, message(listed(set, formatSpan)), detailsOf(set)));
  };
  const change =
    (heading: string, set: AddressSet, word: string) =>
    (ranges: Phrase): Phrase =>
      say`Reaches ${slot(heading, say`${ours(describeSize(set, word))}: ${ranges}`)}.`;
  if (isNewlyUnlimited)
    remarks.push(...found("danger", "scope-unlimited", say`The scope now ${describeReach(after.form)}.`));
  if (now.limited) add(gained, widening, "reach-widened", change("Gained", gained, "more "));
  add(
    exposed,
    now.limited ? widening : "danger",
    "exclusion-removed",
    (ranges) =>
      say`An exclusion is gone: ${slot("Exposed", say`${ranges} (${ours(describeSize(exposed))})`)} can now be attacked.`,
  );
  if (newOpaque.length > 0) remarks.push(...found("danger", "scope-unseen", unreadable(newOpaque)));
  if (lostOpaque.length > 0)
    remarks.push(
      ...found(
        "danger",
        "scope-unseen",
        say`An exclusion that cannot be read as addresses is gone: ${listed(lostOpaque)}.`,
      ),
    );
  if (!was.limited && now.limited)
    remarks.push(
      ...found("info", "reach-narrowed", say`It had no limit, and now ${describeReach(after.form)}.`),
    );
  else add(lost, "info", "reach-narrowed", change("Lost", lost, "fewer "));
  add(
    unexcluded,
    "info",
    "exclusion-unneeded",
    (ranges) => say`No longer excluded, and still out of reach: ${slot("Not excluded", ranges)}.`,
  );
  if (remarks.length > 0 || fields.every((name) => name === "opType")) return remarks;
  return found(
    "info",
    "reach-same",
    was.opaque.length > now.opaque.length
      ? say`The scope loses an entry that cannot be read as addresses.`
      : say`The scope or its exclusions change, but the same addresses can be reached.`,
  );
}

/** Completes "It …". */
export function describeReach(form: Form): Phrase {
  const { addresses, limited, opaque } = reachOf(form);
  if (limited) {
    const ranges = addresses.length === 0 ? [] : say`: ${listed(addresses, formatSpan)}`;
    const others = opaque.length === 0 ? [] : say`, and whatever the service makes of ${listed(opaque)}`;
    return say`${ours(isUnlimited(form) ? "has no limit: it " : "")}reaches ${slot("Reach", say`${ours(describeSize(addresses))}${ranges}${others}`)}`;
  }
  const { opParamMinScope: start, opParamBlacklist: excluded } = form;
  const from = start?.length ? listed(start) : ours("the agent's own network (Intelligent Scope)");
  const except = excluded?.length ? say`, except ${listed(excluded)}` : [];
  return say`has no limit: it spreads from ${from} to whatever it finds${except}`;
}

/** Counts are strings, as those of IPv6 pass what a JSON number can hold. */
export function detailsOf(set: AddressSet): JsonObject {
  const { ipv4, ipv6 } = sizeOf(set);
  return { ranges: set.map(formatSpan), ipv4: String(ipv4), ipv6: String(ipv6) };
}

function unreadable(entries: string[]): Phrase {
  return say`The scope gains ${listed(entries)}, which cannot be read as addresses.`;
}
