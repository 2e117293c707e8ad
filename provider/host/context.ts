/** What the program's context shows of inputs that the engine has handled since. */

import { canonicalJson, type JsonObject } from "../common/values";
import { INPUT_FIELDS, SCOPE_FIELDS } from "../model/form/fieldTable";
import { flagPath } from "../model/form/partial";
import type { Form } from "../model/form/types";
import type { Context } from "./contract";
import { SECRET_URL, secretNamesOf, TRANSFORMED } from "./secrets";

/** The inputs that `ignoreChanges` names, in whole or in part. */
export function ignoredIn({ ignoreChanges = [] }: Context): string[] {
  return ignoreChanges.flatMap((path) => /\w+/.exec(path)?.[0] ?? []);
}

/** The fields and single flags that `ignoreChanges` names, or `*`. An item of a list stands for the list. */
export function ignoredPaths(ignoreChanges: readonly string[] = []): string[] {
  return ignoreChanges.flatMap((path) => {
    const [field, flag = "*"] = path.match(/[^.["\]]+/g) ?? [];
    if (field === "featureFlags" && flag !== "*") return flagPath(flag);
    return field === "*" || INPUT_FIELDS.some((name) => name === field) ? (field ?? []) : [];
  });
}

/** The secret inputs, and the marks of `Revisions` that apply. */
export function secretNamesIn(context: Context, olds: JsonObject, news: JsonObject): string[] {
  const ignored = ignoredIn(context);
  // `ignoreChanges` puts the old value in place of the program's, and that keeps its secrecy.
  const carried = secretNamesOf(olds.secrets).filter((name) =>
    ignored.includes(name === SECRET_URL ? "connection" : name),
  );
  const isTransformed = INPUT_FIELDS.some(
    (name) => !ignored.includes(name) && canonicalJson(news[name]) !== canonicalJson(context.form[name]),
  );
  return [...context.secretInputs, ...carried, ...(isTransformed ? [TRANSFORMED] : [])];
}

/** A scope that the program wrote and that comes to nothing is most likely a mistake. */
export function emptyScopeWarnings({ form, awaitedKeys, secretInputs }: Context, parsed: Form): string[] {
  const warnings = SCOPE_FIELDS.filter((name) => awaitedKeys.includes(name))
    // A secret `undefined` arrives as `null`.
    .filter((name) => form[name] === undefined || (form[name] === null && secretInputs.includes(name)))
    .map((name) => `${name} is an output that gave no value, so it counts as not written. Check its source.`);
  const blacklist = form.opParamBlacklist;
  const isText = typeof blacklist === "string" || (Array.isArray(blacklist) && blacklist.length > 0);
  if (isText && parsed.opParamBlacklist?.length === 0)
    warnings.push("opParamBlacklist holds no address, so it protects nothing. Check its file, or write [].");
  return warnings;
}
