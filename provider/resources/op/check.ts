/** Checks what the program wrote for an `Op`. */

import { hasUnknown, type JsonObject, UNKNOWN } from "../../common/values";
import { INPUT_FIELDS } from "../../model/form/fieldTable";
import { formProblems } from "../../model/form/rules";
import * as valueTypes from "../../model/form/valueTypes";
import type { Check } from "../check";
import { checkLink } from "../template/link";
import { checkTriggers } from "./triggers";

export async function checkOp(check: Check): Promise<JsonObject> {
  const { declared, context } = check;
  const { news, replaceReasons } = check.request;
  const link = checkLink(check);
  if (link.template === undefined && context.keys.includes("template")) {
    const cause = "has no value, so the launch would lack the template's exclusions";
    const fix =
      "Check its source, such as the name of a stack's output. To launch without one, delete the line.";
    check.add([{ field: "template", cause, fix }]);
  }
  const launchTag = check.input("launchTag", valueTypes.toggle);
  const unset = link.template === undefined ? [] : INPUT_FIELDS.filter((name) => news[name] === null);
  if (unset.includes("opParamBlacklist")) {
    const cause = "cannot be null, as an Op never drops its template's exclusions";
    check.add([{ field: "opParamBlacklist", cause, fix: "Leave it out, or change the template." }]);
  }
  check.add(formProblems(declared, "part"));
  // A launched op is not judged again. A replace comes back here, as new, before it cancels anything.
  if (check.isNew) await check.withService((service) => check.validateFlags(service, {}));

  // The template's own check has vetted its passwords.
  const passwords =
    link.templateUrn === UNKNOWN ? UNKNOWN : link.templateUrn && context.template?.declared.passwordsToSpray;
  const unchangedSecrets = INPUT_FIELDS.filter(
    (name) => name in declared.form && check.isSecret(name) && replaceReasons?.includes(name) === false,
  );
  return {
    ...link,
    ...checkTriggers(check),
    unset: unset.length > 0 ? unset : undefined,
    templatePasswords: hasUnknown(passwords) ? UNKNOWN : valueTypes.passwords.input.safeParse(passwords).data,
    launchTag: launchTag === true ? undefined : launchTag,
    organization: news.organization,
    retainOnDelete: context.retainOnDelete || undefined,
    unchangedSecrets:
      replaceReasons && declared.unknown.length > 0
        ? UNKNOWN
        : unchangedSecrets.length > 0
          ? unchangedSecrets
          : undefined,
  };
}
