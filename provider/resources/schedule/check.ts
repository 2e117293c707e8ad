import { quote } from "../../common/text";
import { canonicalJson, type JsonObject, UNKNOWN } from "../../common/values";
import { parseUrn } from "../../host/contract";
import * as valueTypes from "../../model/form/valueTypes";
import { parseTiming } from "../../model/schedule";
import type { Check } from "../check";
import { checkLink, declaredJson } from "../template/link";
import { PUBLIC_INPUTS, TIMING_INPUTS } from "./inputNames";

const IN_CLEAR =
  "Its template has a secret field. A schedule holds the whole form, apart from passwords, where any reader of the account sees it.";

export async function checkSchedule(check: Check): Promise<JsonObject> {
  const { olds } = check.request;
  const secret = PUBLIC_INPUTS.filter((name) => check.isSecret(name));
  if (secret.length > 0) {
    const cause = "is a secret, but any reader of the account would see it";
    check.add(secret.map((field) => ({ field, cause, fix: "Pass the plain value, with pulumi.unsecret." })));
    return { scheduleName: UNKNOWN };
  }
  const { project, stack, name } = parseUrn(check.context.urn);
  const oldName = typeof olds.scheduleName === "string" ? olds.scheduleName : undefined;
  const scheduleName =
    check.input("scheduleName", valueTypes.text) ?? oldName ?? `${project}-${stack}-${name}`;
  claim(check, scheduleName);
  return {
    ...checkTemplate(check),
    ...checkTiming(check),
    scheduleName,
    enabled: check.input("enabled", valueTypes.toggle) ?? true,
    adopt: check.input("adopt", valueTypes.toggle) || undefined,
    onHold: check.rules.hold === undefined ? undefined : true,
    retainOnDelete: check.context.retainOnDelete || undefined,
  };
}

function checkTemplate(check: Check): JsonObject {
  const field = "template";
  const link = checkLink(check);
  const handover = check.context.template;
  if (link.template === undefined) {
    check.add([{ field, cause: "is missing", fix: "Pass an OpTemplate." }]);
  } else if (link.template !== UNKNOWN && handover === undefined) {
    const cause = "is not an OpTemplate of this program, and a schedule attacks only what the code declares";
    const fix =
      "Adopt it with an OpTemplate that has this uuid (`pulumi-pentest export` writes one), and pass that.";
    check.add([{ field, cause, fix }]);
  }
  if (check.isIgnored(field))
    check.add([
      { field, cause: "is in ignoreChanges, which would freeze the pin", fix: "Remove it from there." },
    ]);
  if (handover === undefined || link.templateSealed === UNKNOWN)
    return { ...link, __templateRevision: UNKNOWN };
  if (link.templateSealed) check.warn(IN_CLEAR);
  // Unlike an Op, a schedule follows its template's code, so it keeps a copy even if that must be sealed.
  const form = declaredJson(handover);
  const { __templateRevision: last, __templateForm: lastForm } = check.request.olds;
  const revision = (typeof last === "number" ? last : 0) + (lastForm === form ? 0 : 1);
  return { ...link, __templateForm: form, __templateRevision: form === UNKNOWN ? UNKNOWN : revision };
}

function checkTiming(check: Check): JsonObject {
  const { news } = check.request;
  const { value, problems } = parseTiming(news, check.now);
  check.add(problems);
  if (value === undefined)
    return Object.fromEntries(TIMING_INPUTS.map((name) => [name, news[name] ? UNKNOWN : undefined]));
  return value.window ? { startOn: value.startOn, window: value.window } : { cron: value.cron };
}

/** Two resources on one schedule would undo each other's writes. */
function claim(check: Check, name: string): void {
  if (name === UNKNOWN || check.connection === undefined) return;
  const key = canonicalJson(["Schedule", check.connectionKey, name]);
  const holder = check.run.holderOf(key, check.context.urn);
  if (holder === undefined) check.run.claim(check.context.urn, key);
  else {
    const cause = `is also that of the Schedule ${quote(parseUrn(holder).name)}`;
    check.add([{ field: "scheduleName", cause, fix: "Give each a scheduleName of its own." }]);
  }
}
