import { describeUnlisted } from "../../api/operations/templateLists";
import type { Template } from "../../api/operations/templates";
import { listSome, printable } from "../../common/text";
import { isHidden } from "../../host/hidden";
import { secretNamesOf, unquotableFields } from "../../host/secrets";
import { isSet } from "../../model/form/fields";
import { drifted, undeclaredWidening } from "../../model/form/ownership";
import { without } from "../../model/form/parse";
import { flagOf, type Patch, planPatch, removedFlags } from "../../model/form/patch";
import { type Plan, type Refusal, refusal, refusalOf } from "../definition";
import type { ObservedTemplate, TemplateStep } from "./observe";
import { hiddenRemovals, newProblems, unseenEdits } from "./patchRules";
import { claimed, NEEDS_UUID, NOT_WRITTEN, notFound, wrongName } from "./problems";
import { lastReplyOf, type TemplateInputs, type TemplateState } from "./state";

interface Write extends Plan {
  inputs: TemplateInputs;
  observed: ObservedTemplate;
  /** What is sent, apart from values that cannot be seen. If it is empty, there is no call. */
  patch: Patch;
}

export interface CreatePlan extends Write {
  action: "create";
}

export interface PatchPlan extends Write {
  /** An adoption is the first patch of a template that exists already. */
  action: "adopt" | "patch";
  uuid: string;
  prior?: TemplateState;
  /** What the service holds: as it was just read, or else as of its last reply. */
  known?: Template;
}

/** No operation deletes a template. */
export interface ForgetPlan extends Plan {
  action: "forget";
  prior: TemplateState;
  /** The URN of a resource that manages it from now on. */
  holder?: string;
}

export type TemplatePlan = CreatePlan | PatchPlan | ForgetPlan;

export function planTemplate(step: TemplateStep, observed: ObservedTemplate): TemplatePlan | Refusal {
  if (step.action === "delete") {
    const { state: prior } = step.prior;
    const notice = `No longer manages the template ${printable(prior.uuid)}. It remains in the portal, as no operation deletes one.`;
    return { action: "forget", prior, holder: observed.holder, notice: observed.holder ? undefined : notice };
  }
  const { inputs } = step;
  if (step.action === "update") return planPatchOf(step.prior.uuid, inputs, observed, step.prior);
  if (inputs.uuid !== undefined) return planPatchOf(inputs.uuid, inputs, observed);

  const { service, namesakes, holder } = observed;
  if (service && !service.dialect.can("createTemplates"))
    return refusal(`This service has no operation to create a template. ${NEEDS_UUID}`);
  const taken = refusalOf(NOT_WRITTEN, holder ? [claimed("templateName", holder)] : []);
  if (taken) return taken;
  if (namesakes?.templates.length) return planLeftover(inputs, observed);
  const patch = planPatch({ desired: inputs.declared.form, prior: {}, remote: {}, stale: true });
  const warnings = namesakes?.unlisted.length
    ? [`${describeUnlisted(namesakes.unlisted)}, so one of those may have this name, and may be overwritten.`]
    : [];
  return (
    refusalOf(NOT_WRITTEN, service?.dialect.unsupported(patch) ?? []) ?? {
      action: "create",
      inputs,
      observed,
      patch,
      warnings,
    }
  );
}

/**
 * Creating never overwrites. A template that has the name already is adopted only if it is what the code describes.
 * @param isOwn it appeared after this run's own save, so what it holds beyond the code is the service's default
 */
export function planLeftover(
  inputs: TemplateInputs,
  observed: ObservedTemplate,
  isOwn = false,
): PatchPlan | Refusal {
  const { remote, namesakes } = observed;
  const paths = (items: string[]): string => listSome(items.map((item) => printable(item)));
  const differing = remote ? drifted(inputs.declared.form, remote.form) : [];
  const widening = remote && !isOwn ? undeclaredWidening(inputs.declared, remote) : [];
  if (!remote || remote.name !== inputs.templateName || differing.length + widening.length > 0) {
    const uuids = paths(namesakes?.templates.map(({ uuid }) => uuid) ?? []);
    const details = [
      ...(differing.length > 0 ? [`differs in ${paths(differing)}`] : []),
      ...(widening.length > 0 ? [`also has ${paths(widening)} set, which the code does not declare`] : []),
    ];
    return refusal(
      `templateName: is already taken by the template ${uuids}${details.length > 0 ? `, which ${details.join(", and ")}` : ""}. ` +
        "Nothing was overwritten. Set uuid to adopt it, or choose another templateName.",
    );
  }
  const plan = planPatchOf(remote.uuid, inputs, observed);
  if (plan.action === "refuse" || isOwn) return plan;
  const { form, unknown } = inputs.declared;
  const hasPasswords = isSet(form, "passwordsToSpray") || unknown.includes("passwordsToSpray");
  const passwords = hasPasswords
    ? " Its passwords, which cannot be read, were replaced by those in the code."
    : "";
  return {
    ...plan,
    notice: `Adopted the template ${printable(remote.uuid)}, which had this name already.${passwords}`,
  };
}

/** Brings an existing template in line with the code, in at most one call. */
function planPatchOf(
  uuid: string,
  inputs: TemplateInputs,
  observed: ObservedTemplate,
  prior?: TemplateState,
): PatchPlan | Refusal {
  const { service, remote } = observed;
  const { declared, templateName } = inputs;
  const lastReply = prior && lastReplyOf(prior);
  const known = remote ?? (lastReply && { uuid, name: prior.templateName ?? undefined, ...lastReply });
  const owned = without(prior?.declared.form ?? {}, declared.unknown);
  const planned = planPatch({ desired: declared.form, prior: owned, remote: known?.form, stale: !remote });
  const patch = prior ? hiddenRemovals(planned, prior.declared, declared) : planned;

  const isMisnamed =
    remote?.name !== undefined && !isHidden(templateName) && (templateName ?? remote.name) !== remote.name;
  const problems =
    remote === null
      ? [notFound("uuid", uuid, service?.baseUrl ?? "")]
      : [
          ...(isMisnamed ? [wrongName(remote.name ?? "")] : []),
          ...(prior && remote ? unseenEdits(patch, prior, remote.form) : []),
          ...(service?.dialect.unsupported(patch) ?? []),
          ...(known ? newProblems(patch, declared, known.form) : []),
        ];
  const refused = refusalOf(NOT_WRITTEN, problems, unquotableFields(secretNamesOf(inputs.secrets)));
  if (refused) return refused;

  const isMoved =
    service && prior && !isHidden(prior.connection) && prior.connection.baseUrl !== service.baseUrl;
  if (isMoved && !remote && Object.keys(patch).length === 0) {
    return refusal(
      `connection.baseUrl: ${service.baseUrl} cannot be asked whether it has this template. ` +
        `If it does, adopt it there with \`pulumi up --replace '${printable(inputs.declaredAs)}'\`.`,
    );
  }
  const left = removedFlags(declared.form, owned).filter((flag) => typeof flagOf(owned, flag) !== "boolean");
  const warnings = left.map(
    (flag) =>
      `${printable(flag)} is no longer declared, and keeps its value in the portal, as only a switch can be turned off.`,
  );
  return { action: prior ? "patch" : "adopt", uuid, inputs, observed, patch, prior, known, warnings };
}
