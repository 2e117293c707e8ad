/** `OpTemplate`: a stored configuration, of which the code owns the fields that it declares. */

import type { Definition } from "../definition";
import { TEMPLATE_INPUTS } from "../inputNames";
import { writeState } from "../recorded";
import { applyTemplate } from "./apply";
import { checkTemplate, diffTemplate } from "./check";
import { refreshTemplate, templateDrift } from "./drift";
import { explainTemplate, explainUnchangedTemplate } from "./explain";
import { type ObservedTemplate, observeTemplate } from "./observe";
import { planTemplate, type TemplatePlan } from "./plan";
import { recallTemplate } from "./prediction";
import {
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
  plansInCheck: ({ uuid }, phase) => phase === "preview" && uuid !== undefined,
  readInputs: readTemplateInputs,
  readState: readTemplateState,
  writeState,
  secretKeys: templateSecretKeys,
  idOf: ({ uuid }) => uuid,
  diff: diffTemplate,
  observe: observeTemplate,
  plan: planTemplate,
  apply: applyTemplate,
  explain: explainTemplate,
  explainUnchanged: explainUnchangedTemplate,
  recall(state) {
    const known = recallTemplate(state);
    return { template: { before: known, secrets: state.declared.unknown }, catalogue: known.catalogue };
  },
  refresh: refreshTemplate,
  drift: templateDrift,
};
