/** Forms of which some values are not known. A path is a field's name, or `featureFlags.<name>` for one flag. */
import { withoutKeys } from "../../common/values";
import { omit } from "./fields";
import type { Form, PartialForm, Reason, Unknown } from "./types";

const FLAG_PREFIX = "featureFlags.";

export function fullyKnown(form: Form): PartialForm {
  return { form, unknown: [] };
}

/** A template's declared form, which leaves all else to the portal. */
export function besidePortal(declared: PartialForm): PartialForm {
  return { ...declared, rest: "unread" };
}

/** Whether a field that the form lacks is known to be unset. The service has defaults only for flags. */
export function isWhole({ rest }: PartialForm): boolean {
  return rest === undefined || rest === "default";
}

export function unknownAs(why: Reason, paths: readonly string[]): Unknown[] {
  return paths.map((what) => ({ what, why }));
}

/** @param why only those that are unknown for this reason */
export function pathsOf(unknown: readonly Unknown[], why?: Reason): string[] {
  return unknown.filter((item) => item.why === (why ?? item.why)).map(({ what }) => what);
}

export function hasPath(unknown: readonly Unknown[], path: string): boolean {
  return unknown.some(({ what }) => what === path);
}

/** Passwords are never read back or shown, so they are unknown in most forms, and that seldom matters. */
export function withoutPasswords(unknown: readonly Unknown[]): Unknown[] {
  return unknown.filter(({ what }) => what !== "passwordsToSpray");
}

export function fieldOf(path: string): string {
  return path.split(".", 1)[0] ?? path;
}

export function flagPath(name: string): string {
  return FLAG_PREFIX + name;
}

/** The names of the single flags among these paths. */
export function flagsIn(paths: readonly string[]): string[] {
  return paths.filter((path) => path.startsWith(FLAG_PREFIX)).map((path) => path.slice(FLAG_PREFIX.length));
}

/** A form without the fields and single flags that these paths name. */
export function without(form: Form, paths: readonly string[]): Form {
  const rest = omit(form, paths);
  const flags = flagsIn(paths);
  return rest.featureFlags && flags.length > 0
    ? { ...rest, featureFlags: withoutKeys(rest.featureFlags, flags) }
    : rest;
}

/** A form with these values taken out, and listed as unknown. */
export function hiding(form: Form, unknown: Unknown[]): PartialForm {
  return { form: without(form, pathsOf(unknown)), unknown };
}
