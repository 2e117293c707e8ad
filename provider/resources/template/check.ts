import { z } from "zod";
import { getCatalogue } from "../../api/operations/catalogue";
import { findCachedTemplate } from "../../api/operations/templateCache";
import { requireAbility, type Service, type Services } from "../../api/service";
import { canonicalJson, type JsonObject, UNKNOWN } from "../../common/values";
import { parseUrn } from "../../host/contract";
import type { Lifecycle } from "../../host/lifecycle";
import { isSet, pickForm } from "../../model/form/fields";
import type { Catalogue } from "../../model/form/flags";
import { sameDeclaration } from "../../model/form/patch";
import { formProblems, unlimitedByAccident } from "../../model/form/rules";
import * as valueTypes from "../../model/form/valueTypes";
import { breaches } from "../../model/guardrails/breaches";
import { Check, NO_CATALOGUE_WARNING } from "../check";
import type { Claims } from "./claims";
import { LAST_SCOPE, NEEDS_UUID, notFound, wrongName } from "./problems";

/** Not trimmed: an adopted template's name is whatever the portal allowed. */
const NAME = { input: z.string().regex(/\S/), expected: valueTypes.text.expected };

export async function checkTemplate(
  services: Services,
  claims: Claims,
  olds: JsonObject,
  news: JsonObject,
): ReturnType<Lifecycle["check"]> {
  const check = new Check(services, "OpTemplate", olds, news);
  const { draft, declaredAs, isNew } = check;
  const uuid = check.input("uuid", valueTypes.id, news.uuid);
  const isSameTemplate = !isNew && (uuid === undefined || uuid === olds.uuid);
  const before = isSameTemplate ? pickForm(olds) : {};

  const { project, stack, name } = parseUrn(declaredAs);
  const standardName = isNew && uuid === undefined ? `${project}-${stack}-${name}` : undefined;
  const oldName = isSameTemplate ? (olds.templateName as string | undefined) : undefined;
  const templateName = check.input("templateName", NAME, news.templateName) ?? oldName ?? standardName;
  if (oldName !== undefined && templateName !== oldName && templateName !== UNKNOWN)
    check.add([wrongName(oldName)]);

  claims.declare(declaredAs);
  if (uuid === undefined && templateName !== UNKNOWN) {
    check.add(
      claims.claim(
        declaredAs,
        "templateName",
        canonicalJson([check.context.connection, templateName ?? declaredAs]),
      ),
    );
  } else if (uuid !== undefined && uuid !== UNKNOWN) check.add(claims.claim(declaredAs, "uuid", uuid));

  check.add(formProblems(draft, uuid !== undefined ? "part" : isNew ? "whole" : "type"));
  if (isSet(before, "opParamMaxScope") || isSet(before, "opParamMinScope"))
    check.add(unlimitedByAccident(draft, LAST_SCOPE));

  const rules = check.guardrails();
  const needsRisks =
    rules.maxRisk !== undefined && Object.values(draft.form.featureFlags ?? {}).includes(true);
  let catalogue: Catalogue | undefined;
  // An unchanged template needs nothing from the service.
  if (!isSameTemplate || needsRisks || draft.unknown.length > 0 || !sameDeclaration(before, draft.form)) {
    await check.withService(false, async (service) => {
      if (service === undefined) return;
      check.add(service.dialect.unsupported(draft.form));
      await check.validateFlags(service, before);
      if (needsRisks) catalogue = await getCatalogue(service);
      if (isNew) await checkNew(check, service, uuid, templateName);
    });
  }
  if (needsRisks && catalogue === undefined) services.runtime.warn(NO_CATALOGUE_WARNING);
  check.add(breaches(rules, { ...draft, whole: false, catalogue }));
  return check.result({ uuid, templateName });
}

async function checkNew(
  check: Check,
  service: Service,
  uuid: string | undefined,
  name: string | undefined,
): Promise<void> {
  if (uuid === undefined) return requireAbility(service, "createTemplates", "create a template", NEEDS_UUID);
  // At apply, `create` is about to read it anyway.
  if (uuid === UNKNOWN || !check.context.preview || !service.dialect.can("readTemplates")) return;
  const { template } = await findCachedTemplate(service, uuid);
  if (template === undefined) check.add([notFound("uuid", uuid, service)]);
  else if (name !== undefined && name !== UNKNOWN && template.name !== undefined && name !== template.name) {
    check.add([wrongName(template.name)]);
  }
}
