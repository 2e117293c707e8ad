/** What the program's context shows of inputs that the engine has handled since. */

import type { Problem } from "../common/problem";
import { canonicalJson, type JsonObject } from "../common/values";
import { namesIn } from "../model/form/fields";
import { INPUT_FIELDS, SCOPE_FIELDS } from "../model/form/fieldTable";
import { fieldOf, flagPath } from "../model/form/partial";
import type { Context } from "./contract";
import { SECRET_URL, secretNamesOf, TRANSFORMED } from "./secrets";

/** The SDK of this same release wrote it. It is absent under `ignoreChanges: ["*"]`. */
export function readContext({ context }: JsonObject): Context | undefined {
  return typeof context === "string" ? JSON.parse(context) : (context as Context | undefined);
}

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
  const isTransformed = namesIn({ ...news, ...context.form }, INPUT_FIELDS).some(
    (name) => !ignored.includes(name) && canonicalJson(news[name]) !== canonicalJson(context.form[name]),
  );
  return [...context.secretInputs, ...carried, ...(isTransformed ? [TRANSFORMED] : [])];
}

/** The inputs that, when left out, let a pentest attack more, for longer, or somewhere else. */
const RESTRICTIONS = [
  ...SCOPE_FIELDS,
  ...["uuid", "opType", "intelligentScope", "assetGroupUuid", "inventoryOpScopeUuids"],
  ...["maximumRunTime", "startPaused", "featureFlags", "runnerUuid", "runnerName"],
  ...["scheduleName", "enabled", "startOn", "window", "cron", "connection"],
];

/** An output without a value, such as a misspelt stack output, must not count as an input that was left out. */
export function emptyOutputProblems({ emptyOutputs }: Context): Problem[] {
  return emptyOutputs
    .filter((path) => RESTRICTIONS.includes(fieldOf(path)))
    .map((field) => ({
      field,
      cause: "is an output or a promise that gave no value",
      fix: "Check its source, such as the name of a stack's output. To leave it out, delete the line.",
    }));
}
