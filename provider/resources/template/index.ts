/** `OpTemplate`: a stored configuration, of which the code owns the fields that it declares. */
import { canonicalJson } from "../../common/values";
import { sameDeclaration } from "../../model/form/patch";
import { id } from "../../model/form/valueTypes";
import { type Definition, type Diff, refusalOf, toError } from "../definition";
import { sameConnection, writeState } from "../recorded";
import type { Source } from "../source";
import { applyTemplate } from "./apply";
import { checkTemplate } from "./check";
import { refreshTemplate, templateDrift } from "./drift";
import { explainTemplate } from "./explain";
import { TEMPLATE_INPUTS } from "./inputNames";
import { type ObservedTemplate, observeTemplate } from "./observe";
import { recallTemplate } from "./outlook";
import { planTemplate, type TemplatePlan } from "./plan";
import { claimed, NOT_WRITTEN } from "./problems";
import {
  givenIn,
  readTemplateInputs,
  readTemplateState,
  type TemplateInputs,
  type TemplateState,
  templateSecretKeys,
} from "./state";

export const template: Definition<TemplateInputs, TemplateState, ObservedTemplate, TemplatePlan> = {
  noun: "template",
  inputNames: TEMPLATE_INPUTS,
  deletesFirst: false,
  check: checkTemplate,
  // A name that is taken is for `review` to report, so it does not fail the preview.
  plansInCheck: ({ uuid }, isPreview) => isPreview && uuid !== undefined,
  readInputs: readTemplateInputs,
  readState: readTemplateState,
  writeState,
  secretKeys: templateSecretKeys,
  idOf: ({ uuid }) => uuid,
  diff,
  observe: observeTemplate,
  plan: planTemplate,
  apply: applyTemplate,
  explain: explainTemplate,
  recall(state) {
    const outlook = recallTemplate(state);
    return { template: outlook, catalogue: outlook.catalogue };
  },
  refresh: refreshTemplate,
  drift: templateDrift,
};

function diff(prior: TemplateState, inputs: TemplateInputs, { run }: Source): Diff {
  if (inputs.uuid !== undefined && id.key(inputs.uuid) !== id.key(prior.uuid))
    return { changes: true, replaces: ["uuid"] };
  // Only here is the uuid of a created template known.
  const holder = run.holderOf(prior.uuid, inputs.declaredAs);
  const refused = refusalOf(NOT_WRITTEN, holder ? [claimed("uuid", holder)] : []);
  if (refused) throw toError(refused);
  const isSame =
    !inputs.hasUnknown &&
    sameDeclaration(prior.declared.form, inputs.declared.form) &&
    sameConnection(prior.connection, inputs.connection) &&
    (inputs.templateName ?? prior.templateName) === prior.templateName &&
    canonicalJson([inputs.declaredAs, inputs.secrets, givenIn(inputs)]) ===
      canonicalJson([prior.declaredAs, prior.secrets, prior.given]);
  return { changes: !isSame };
}
