/** Checks what the program wrote for a template, and tells whether that differs from state. */

import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { getCatalogue } from "../../api/operations/catalogue";
import { recentTemplateNames } from "../../api/operations/templates";
import { requireAbility, type Service } from "../../api/service";
import { notice } from "../../common/notice";
import { canonicalJson, type JsonObject, UNKNOWN } from "../../common/values";
import { ignoredPaths } from "../../host/context";
import { about, parseUrn } from "../../host/contract";
import { visible } from "../../host/hidden";
import { isSet, pickForm } from "../../model/form/fields";
import type { Catalogue } from "../../model/form/flags";
import { besidePortal, fullyKnown } from "../../model/form/partial";
import { sameDeclaration } from "../../model/form/patch";
import { formProblems, unlimitedByAccident } from "../../model/form/rules";
import type { PartialForm } from "../../model/form/types";
import * as valueTypes from "../../model/form/valueTypes";
import type { Breach } from "../../model/guardrails";
import { breaches } from "../../model/guardrails";
import { accountKey, readServiceFacts } from "../account";
import type { Check } from "../check";
import type { Diff } from "../definition";
import { refusalOf, toError } from "../definition";
import { sameConnection } from "../recorded";
import type { Source } from "../source";
import {
  LAST_SCOPE,
  NEEDS_UUID,
  NOT_WRITTEN,
  RISKS_UNCHECKED,
  STANDING_BREACH,
  unacceptedNotice,
  wrongName,
} from "./problems";
import type { TemplateInputs, TemplateState } from "./state";
import { acceptanceAfter, acceptanceRecord, givenIn, lastReplyOf, nameKey } from "./state";

/** Not trimmed: an adopted template's name is whatever the portal allowed. */
const NAME = { input: z.string().regex(/\S/), expected: valueTypes.text.expected };

export async function checkTemplate(check: Check): Promise<JsonObject> {
  const { declared, isNew, rules, run } = check;
  const { urn, ignoreChanges } = check.context;
  const { olds } = check.request;
  const uuid = check.input("uuid", valueTypes.id);
  const isSameTemplate = !isNew && (uuid === undefined || uuid === olds.uuid);
  const before = isSameTemplate ? pickForm(olds) : {};

  const { project, stack, name } = parseUrn(urn);
  const standardName = isNew && uuid === undefined ? `${project}-${stack}-${name}` : undefined;
  const oldName = isSameTemplate && typeof olds.templateName === "string" ? olds.templateName : undefined;
  const templateName = check.input("templateName", NAME) ?? oldName ?? standardName;
  if (oldName !== undefined && templateName !== oldName && templateName !== UNKNOWN)
    check.add([wrongName(oldName)]);

  const ownName = uuid === undefined && check.connection ? visible(templateName) : undefined;
  if (uuid !== undefined && uuid !== UNKNOWN)
    check.add(run.claims.addExclusive(urn, uuid, "uuid", "template"));
  if (ownName)
    check.add(
      run.claims.addExclusive(urn, nameKey(check.connectionKey, ownName), "templateName", "template"),
    );

  check.add(formProblems(declared, uuid !== undefined ? "part" : isNew ? "whole" : "type"));
  if (isSet(before, "opParamMaxScope") || isSet(before, "opParamMinScope"))
    check.add(unlimitedByAccident(declared, LAST_SCOPE));

  const needsRisks =
    rules.maxRisk !== undefined && Object.values(declared.form.featureFlags ?? {}).includes(true);
  let catalogue: Catalogue | undefined;
  const isUnchanged =
    isSameTemplate && declared.unknown.length === 0 && sameDeclaration(before, declared.form);
  // An unchanged template needs nothing from the service.
  if (!isUnchanged || needsRisks) {
    await check.withService(async (service) => {
      check.add(service.dialect.unsupported(declared.form));
      if (isNew && uuid === undefined && check.phase === "check") readAheadForCreate(service);
      await check.validateFlags(service, before);
      if (needsRisks) catalogue = await getCatalogue(service);
      if (!isNew || uuid !== undefined) return;
      requireAbility(service, "createTemplates", "create a template", NEEDS_UUID);
      if (ownName)
        check.add(
          run.claims.addExclusive(
            urn,
            nameKey(accountKey(await readServiceFacts(service)), ownName),
            "templateName",
            "template",
          ),
        );
    });
  }
  if (needsRisks && catalogue === undefined) check.warn(RISKS_UNCHECKED);
  const judge = (draft: PartialForm): Breach[] => breaches(rules, { ...besidePortal(draft), catalogue });
  const found = judge(declared);
  // After a refresh the old inputs have the portal's edits, so they differ even if the code has not changed.
  const standing = olds.__refreshed && found.length > 0 ? judge(fullyKnown(before)) : [];
  const isStanding = (breach: Breach): boolean =>
    isUnchanged || standing.some((other) => isDeepStrictEqual(other, breach));
  // Failing the run for what it does not write would stand in the way of a hold or a freeze.
  for (const breach of found.filter(isStanding))
    check.warn(notice("guardrail-breach", `${STANDING_BREACH} ${check.describe(breach)}`));
  check.add(found.filter((breach) => !isStanding(breach)));
  return { uuid, templateName, __ignored: ignoredPaths(ignoreChanges).join() || undefined };
}

/** The create needs these next, so they are read beside the flags. If one fails, the create asks again. */
function readAheadForCreate(service: Service): void {
  if (service.dialect.can("createTemplates"))
    for (const read of [readServiceFacts, recentTemplateNames]) read(service).catch(() => undefined);
}

export function diffTemplate(
  prior: TemplateState,
  inputs: TemplateInputs,
  { run, warn }: Source,
  last: JsonObject,
): Diff {
  if (inputs.uuid !== undefined && valueTypes.id.key(inputs.uuid) !== valueTypes.id.key(prior.uuid))
    return { changes: true, replaces: ["uuid"] };
  // Without a check before it, Pulumi is refreshing, and the program may no longer declare this resource.
  const isDeclared = last.declaredAs !== undefined;
  // Only here is the uuid of a created template known.
  const refused =
    isDeclared &&
    refusalOf(NOT_WRITTEN, run.claims.addExclusive(inputs.declaredAs, prior.uuid, "uuid", "template"));
  if (refused) throw toError(refused);

  const isSame =
    !inputs.hasUnknown &&
    sameDeclaration(prior.declared.form, inputs.declared.form) &&
    sameConnection(prior.connection, inputs.connection) &&
    (inputs.templateName ?? prior.templateName) === prior.templateName &&
    canonicalJson([inputs.declaredAs, inputs.secrets, givenIn(inputs)]) ===
      canonicalJson([prior.declaredAs, prior.secrets, prior.given]);
  if (!isSame || !isDeclared) return { changes: !isSame };
  // The code may have come to accept what a refresh has taken in already.
  const accepted =
    prior.__accepted && acceptanceRecord(acceptanceAfter(prior, inputs), lastReplyOf(prior)).__accepted;
  if (accepted !== prior.__accepted || inputs.__ignored !== prior.__ignored) return { changes: true };
  if (prior.unaccepted) warn(about(inputs.declaredAs, unacceptedNotice(prior.unaccepted)));
  return { changes: false };
}
