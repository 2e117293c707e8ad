/** Compares a launch with what the service shows of a pentest. */

import { subtract } from "../scope/addresses";
import { readRemoteScope, scopeOf } from "../scope/scope";
import { isSet, same } from "./fields";
import { SCOPE_FIELDS } from "./fieldTable";
import { scansRanges } from "./opTypes";
import { flagPath, hasPath } from "./partial";
import { flagOf } from "./patch";
import { reachOf } from "./reach";
import type { Form, PartialForm } from "./types";

/** A field that the service does not show is absent. One that it shows as empty is `[]`. */
export type ShownForm = Pick<Form, (typeof SCOPE_FIELDS)[number] | "featureFlags">;

interface ListedReach {
  opType?: string;
  maxScope?: string[];
  minScope?: string[];
  excludeScope?: string[];
}

export interface Comparison {
  /** The scopes, and the single flags, that the pentest has otherwise. */
  different: string[];
  /** Those among them by which it attacks more. */
  wider: string[];
  /** The fields of the launch that could not be compared. */
  notShown: string[];
}

export function compareLaunch({ form, unknown }: PartialForm, shown: ShownForm): Comparison {
  const scopes = scansRanges(form) ? SCOPE_FIELDS.filter((name) => !hasPath(unknown, name)) : [];
  const otherScopes = scopes.filter(
    (name) => shown[name] !== undefined && !same(name, form[name], shown[name]),
  );
  const flags = Object.entries(form.featureFlags ?? {});
  const otherFlags = flags.filter(([name, value]) => (flagOf(shown, name) ?? value) !== value);
  const turnedOn = otherFlags.filter(([name, value]) => value === false && flagOf(shown, name) === true);
  const lacksFlag = flags.some(([name]) => flagOf(shown, name) === undefined);
  const paths = (items: [string, unknown][]): string[] => items.map(([name]) => flagPath(name));
  const asShown = { ...form, ...Object.fromEntries(otherScopes.map((name) => [name, shown[name]])) };
  return {
    different: [...otherScopes, ...paths(otherFlags)],
    wider: [...(otherScopes.length > 0 && reachesMore(asShown, form) ? otherScopes : []), ...paths(turnedOn)],
    notShown: [
      ...scopes.filter((name) => isSet(form, name) && shown[name] === undefined),
      ...(lacksFlag ? ["featureFlags"] : []),
    ],
  };
}

function reachesMore(form: Form, than: Form): boolean {
  const [now, wanted] = [reachOf(form), reachOf(than)];
  const hasNewOpaque = wanted.limited && now.opaque.some((entry) => !wanted.opaque.includes(entry));
  const excluded = scopeOf(form.opParamBlacklist).opaque;
  const losesOpaque = scopeOf(than.opParamBlacklist).opaque.some((entry) => !excluded.includes(entry));
  return hasNewOpaque || losesOpaque || subtract(now.addresses, wanted.addresses).length > 0;
}

/** What a list of pentests shows of one's reach. A scope that it does not show is empty. */
export function listedForm(pentest: ListedReach): Form {
  const read = (entries: string[] = []): string[] => readRemoteScope(entries.join(","));
  return {
    opType: pentest.opType,
    opParamMaxScope: read(pentest.maxScope),
    opParamMinScope: read(pentest.minScope),
    opParamBlacklist: read(pentest.excludeScope),
  };
}
