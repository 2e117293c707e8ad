import { z } from "zod";
import { getCatalogue } from "../../api/operations/catalogue";
import { requireAbility } from "../../api/service";
import { canonicalJson, type JsonObject, UNKNOWN } from "../../common/values";
import { parseUrn } from "../../host/contract";
import { isSet, pickForm } from "../../model/form/fields";
import type { Catalogue } from "../../model/form/flags";
import { sameDeclaration } from "../../model/form/patch";
import { formProblems, unlimitedByAccident } from "../../model/form/rules";
import * as valueTypes from "../../model/form/valueTypes";
import { breaches } from "../../model/guardrails";
import type { Check } from "../check";
import { claimed, LAST_SCOPE, NEEDS_UUID, RISKS_UNCHECKED, wrongName } from "./problems";

/** Not trimmed: an adopted template's name is whatever the portal allowed. */
const NAME = { input: z.string().regex(/\S/), expected: valueTypes.text.expected };

export async function checkTemplate(check: Check): Promise<JsonObject> {
  const { declared, isNew, rules } = check;
  const { olds } = check.request;
  const uuid = check.input("uuid", valueTypes.id);
  const isSameTemplate = !isNew && (uuid === undefined || uuid === olds.uuid);
  const before = isSameTemplate ? pickForm(olds) : {};

  const { project, stack, name } = parseUrn(check.context.urn);
  const standardName = isNew && uuid === undefined ? `${project}-${stack}-${name}` : undefined;
  const oldName = isSameTemplate && typeof olds.templateName === "string" ? olds.templateName : undefined;
  const templateName = check.input("templateName", NAME) ?? oldName ?? standardName;
  if (oldName !== undefined && templateName !== oldName && templateName !== UNKNOWN)
    check.add([wrongName(oldName)]);

  if (uuid !== undefined) claim(check, "uuid", uuid, uuid);
  else if (templateName !== undefined)
    claim(check, "templateName", templateName, canonicalJson([check.connectionKey, templateName.trim()]));

  check.add(formProblems(declared, uuid !== undefined ? "part" : isNew ? "whole" : "type"));
  if (isSet(before, "opParamMaxScope") || isSet(before, "opParamMinScope"))
    check.add(unlimitedByAccident(declared, LAST_SCOPE));

  const needsRisks =
    rules.maxRisk !== undefined && Object.values(declared.form.featureFlags ?? {}).includes(true);
  let catalogue: Catalogue | undefined;
  // An unchanged template needs nothing from the service.
  if (
    !isSameTemplate ||
    needsRisks ||
    declared.unknown.length > 0 ||
    !sameDeclaration(before, declared.form)
  ) {
    await check.withService(async (service) => {
      check.add(service.dialect.unsupported(declared.form));
      await check.validateFlags(service, before);
      if (needsRisks) catalogue = await getCatalogue(service);
      if (isNew && uuid === undefined)
        requireAbility(service, "createTemplates", "create a template", NEEDS_UUID);
    });
  }
  if (needsRisks && catalogue === undefined) check.warn(RISKS_UNCHECKED);
  check.add(breaches(rules, { ...declared, whole: false, catalogue }));
  return { uuid, templateName };
}

/** Two resources on one template would undo each other's writes. */
function claim(check: Check, field: "uuid" | "templateName", value: string, key: string): void {
  if (value === UNKNOWN || (field === "templateName" && check.connection === undefined)) return;
  const { urn } = check.context;
  const holder = check.run.holderOf(key, urn);
  if (holder === undefined) check.run.claim(urn, key);
  else check.add([claimed(field, holder)]);
}
