/**
 * `OpTemplate`: a stored configuration, of which the code owns the fields that it declares. The members below are in
 * the order in which a run comes to them.
 * @module
 */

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
  readInputs: readTemplateInputs,
  readState: readTemplateState,
  writeState,
  secretKeys: templateSecretKeys,
  idOf: ({ uuid }) => uuid,

  // Every preview and `up` validates the inputs and holds them to the guardrails. A preview also plans an adoption.
  // A name that is taken is left for `review` to report, so it does not fail the preview.
  check: checkTemplate,
  plansInCheck: ({ uuid }, phase) => phase === "preview" && uuid !== undefined,

  // A template that exists is updated if a declared value has changed, and replaced only for another uuid.
  diff: diffTemplate,
  deletesFirst: false,

  // A create looks for the name, and saves a new template or adopts one. An update reads the template, and sends only
  // what changed, unless that would overwrite a portal edit that nobody has seen. A delete only forgets the template.
  observe: observeTemplate,
  plan: planTemplate,
  apply: applyTemplate,

  // `review` calls `explain` in place of `apply`. Of an unchanged template, it says what would block a launch.
  explain: explainTemplate,
  explainUnchanged: explainUnchangedTemplate,

  // What the resources that use it must know in a review.
  recall(state) {
    const known = recallTemplate(state);
    return { template: { before: known, secrets: state.declared.unknown }, catalogue: known.catalogue };
  },

  // A refresh takes portal edits into state, without accepting them. `drift` grades them.
  refresh: refreshTemplate,
  drift: templateDrift,
};
