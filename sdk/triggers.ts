/** Pulumi passes a `Date`, `Set`, `Map` or `URL` as `{}`, which would never trigger anything. */
import { types } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { compare } from "../provider/common/text";
import { canonicalJson } from "../provider/common/values";
import { isData } from "./inputs";

/** Triggers with each of those, at any depth, replaced by its content. */
export function spellOut(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (pulumi.Output.isInstance(value)) return value.apply(spellOut);
  if (types.isPromise(value)) return value.then(spellOut);
  if (types.isDate(value)) return value.toJSON();
  if (value instanceof URL) return value.href;
  if (types.isSet(value) || types.isMap(value)) {
    // The order in which its members were added does not count.
    const byContent = (a: unknown, b: unknown): number => compare(canonicalJson(a), canonicalJson(b));
    return pulumi.output([...value].map(spellOut)).apply((members) => members.toSorted(byContent));
  }
  const { Asset, Archive } = pulumi.asset;
  const isPulumis = [pulumi.Resource, Asset, Archive].some((type) => type.isInstance(value));
  return isPulumis ? value : mapMembers(value, spellOut);
}

/** Triggers as earlier releases passed them. State and live pentests' tags may hold that form. */
export function withPlainDates(value: unknown): unknown {
  if (value instanceof Date) return value.toJSON();
  return typeof value === "object" && value !== null && isData(value)
    ? mapMembers(value, withPlainDates)
    : value;
}

function mapMembers(value: object, map: (member: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((member) => map(member));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, map(member)]));
}
