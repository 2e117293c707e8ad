/** Whether a template is created, adopted or patched, and with what. */

import { describeUnlisted } from "../../api/operations/templateLists";
import type { Template } from "../../api/operations/templates";
import { notice } from "../../common/notice";
import type { Problem } from "../../common/problem";
import { describeProblem } from "../../common/problem";
import { listSome, printable } from "../../common/text";
import { isHidden, visible } from "../../host/hidden";
import { secretNamesOf, unquotableFields } from "../../host/secrets";
import { FIELDS, isSet } from "../../model/form/fields";
import { SENT_FIELDS } from "../../model/form/fieldTable";
import { lacksScope, opTypeOf } from "../../model/form/opTypes";
import { drifted, undeclaredWidening } from "../../model/form/ownership";
import { flagPath, flagsIn, hasPath, pathsOf, without } from "../../model/form/partial";
import { applyPatch, differences, flagOf, type Patch, planPatch, removedFlags } from "../../model/form/patch";
import { contradictions, misplacedFields, missingFields, unlimitedByAccident } from "../../model/form/rules";
import type { Form, PartialForm } from "../../model/form/types";
import { type Plan, type Refusal, refusal, refusalOf } from "../definition";
import type { Prediction } from "../explanation";
import type { ObservedTemplate, TemplateStep } from "./observe";
import { hideFormerSecrets, predictCreate, predictPatch } from "./prediction";
import { LAST_SCOPE, NEEDS_UUID, NOT_WRITTEN, notFound, wrongName } from "./problems";
import { lastReplyOf, lastSeenOf, type TemplateInputs, type TemplateState } from "./state";

interface Write extends Plan {
  inputs: TemplateInputs;
  observed: ObservedTemplate;
  /** What is sent, apart from values that cannot be seen. If it is empty, there is no call. */
  patch: Patch;
  prediction: Prediction;
}

export interface TemplateCreatePlan extends Write {
  action: "create";
}

export interface TemplatePatchPlan extends Write {
  /** An adoption is the first patch of a template that exists already. */
  action: "adopt" | "patch";
  uuid: string;
  prior?: TemplateState;
  /** What the service holds: as it was just read, or else as of its last reply. */
  known?: Template;
  /** The template before and after the patch. `prediction` also hides the values that were secrets. */
  change: Required<Prediction>;
  /** This run made it, so what it holds beyond the code is the service's default. */
  isOwn?: boolean;
}

/** No operation deletes a template. */
export interface ForgetPlan extends Plan {
  action: "forget";
  prior: TemplateState;
  /** The URN of a resource that manages it from now on. */
  holder?: string;
}

export type TemplatePlan = TemplateCreatePlan | TemplatePatchPlan | ForgetPlan;

export function planTemplate(step: TemplateStep, observed: ObservedTemplate): TemplatePlan | Refusal {
  if (step.action === "delete") {
    const { state: prior } = step.prior;
    const message = `No longer manages the template ${printable(prior.uuid)}. It remains in the portal, as no operation deletes one.`;
    return {
      action: "forget",
      prior,
      holder: observed.holder,
      notice: observed.holder ? undefined : notice("template-dropped", message),
    };
  }
  const { inputs } = step;
  if (step.action === "update") return planPatchOf(step.prior.uuid, inputs, observed, step.prior);
  if (inputs.uuid !== undefined) return planPatchOf(inputs.uuid, inputs, observed);

  const { service, sameName, conflicts = [], wasSent } = observed;
  if (service && !service.dialect.can("createTemplates"))
    return refusal(`This service has no operation to create a template. ${NEEDS_UUID}`);
  const taken = refusalOf(NOT_WRITTEN, conflicts);
  if (taken) return taken;
  if (sameName?.templates.length) return planAdoptionByName(inputs, observed);
  if (wasSent)
    return refusal(
      "This run has sent the template once, without a clear reply, and the service does not list it. It was not sent again. A new `pulumi up` is safe: it adopts the template if it has appeared.",
    );
  const patch = planPatch({ desired: inputs.declared.form, prior: {}, remote: {}, stale: true });
  const warnings = sameName?.unlisted.length
    ? [
        notice(
          "service-limit",
          `${describeUnlisted(sameName.unlisted)}, so one of those may have this name, and may be overwritten.`,
        ),
      ]
    : [];
  return (
    refusalOf(NOT_WRITTEN, service?.dialect.unsupported(patch) ?? []) ?? {
      action: "create",
      inputs,
      observed,
      patch,
      warnings,
      prediction: predictCreate(inputs),
    }
  );
}

/** Creating never overwrites. A template that has the name already is adopted only if it is what the code describes. */
export function planAdoptionByName(
  inputs: TemplateInputs,
  observed: ObservedTemplate,
): TemplatePatchPlan | Refusal {
  const { remote, sameName, wasSent: isOwn } = observed;
  const paths = (items: string[]): string => listSome(items.map((item) => printable(item)));
  const differing = remote ? drifted(inputs.declared.form, remote.form) : [];
  const widening = remote && !isOwn ? undeclaredWidening(inputs.declared, remote) : [];
  if (!remote || remote.name !== inputs.templateName || differing.length + widening.length > 0) {
    const uuids = paths(sameName?.templates.map(({ uuid }) => uuid) ?? []);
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
  if (plan.action === "refuse") return plan;
  if (isOwn) return { ...plan, isOwn };
  const { form, unknown } = inputs.declared;
  const hasPasswords = isSet(form, "passwordsToSpray") || hasPath(unknown, "passwordsToSpray");
  const passwords = hasPasswords
    ? " Its passwords, which cannot be read, were replaced by those in the code."
    : "";
  return {
    ...plan,
    notice: notice(
      "template-adopted",
      `Adopted the template ${printable(remote.uuid)}, which had this name already.${passwords}`,
    ),
  };
}

/** Brings an existing template in line with the code, in at most one call. */
function planPatchOf(
  uuid: string,
  inputs: TemplateInputs,
  observed: ObservedTemplate,
  prior?: TemplateState,
): TemplatePatchPlan | Refusal {
  const { service, remote } = observed;
  const { declared, templateName } = inputs;
  const lastReply = prior && lastReplyOf(prior);
  const known = remote ?? (lastReply && { uuid, name: prior.templateName ?? undefined, ...lastReply });
  const owned = without(prior?.declared.form ?? {}, pathsOf(declared.unknown));
  const planned = planPatch({ desired: declared.form, prior: owned, remote: known?.form, stale: !remote });
  const patch = prior ? withHiddenRemovals(planned, prior.declared, declared) : planned;

  const isMisnamed =
    remote?.name !== undefined && !isHidden(templateName) && (templateName ?? remote.name) !== remote.name;
  const problems =
    remote === null
      ? [notFound("uuid", uuid, service?.baseUrl ?? "")]
      : [
          ...(isMisnamed ? [wrongName(remote.name ?? "")] : []),
          ...(prior && remote ? unseenPortalEdits(patch, prior, remote.form) : []),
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
  const warnings = left.map((flag) =>
    notice(
      "flag-kept",
      `${printable(flag)} is no longer declared, and keeps its value in the portal, as only a switch can be turned off.`,
    ),
  );
  const write = { uuid, inputs, observed, patch, prior, known };
  const adopts = prior ? undefined : visible(uuid);
  const change = predictPatch(write);
  return {
    ...write,
    change,
    action: prior ? "patch" : "adopt",
    warnings,
    adopts,
    prediction: hideFormerSecrets(change, write),
  };
}

/** The patch, and a clear for each hidden value whose line is gone from the code. */
function withHiddenRemovals(patch: Patch, prior: PartialForm, { form, unknown }: PartialForm): Patch {
  const isGone = (path: string): boolean => hasPath(prior.unknown, path) && !hasPath(unknown, path);
  const fields = SENT_FIELDS.filter((name) => name !== "featureFlags" && isGone(name) && !(name in form));
  const flags = flagsIn(pathsOf(prior.unknown)).filter(
    (flag) => isGone(flagPath(flag)) && !hasPath(unknown, "featureFlags") && flagOf(form, flag) === undefined,
  );
  const featureFlags = { ...patch.featureFlags, ...Object.fromEntries(flags.map((flag) => [flag, false])) };
  return {
    ...patch,
    ...Object.fromEntries(fields.map((name) => [name, null])),
    ...(flags.length > 0 && { featureFlags }),
  };
}

/** The values that the patch would overwrite, and that the portal has changed since a person last saw them. */
function unseenPortalEdits(patch: Patch, prior: TemplateState, remote: Form): Problem[] {
  if (isHidden(prior.__heldForm)) return [];
  return differences(lastSeenOf(prior) ?? prior.declared.form, remote, patch).map((field) => ({
    field,
    cause: "was changed in the portal since state last saw it, and this update would overwrite that",
    fix: "Run `pulumi refresh`, review the difference, and try again.",
  }));
}

/** The rules that the patch would break. What was already wrong in the portal is not ours to refuse. */
function newProblems(patch: Patch, declared: PartialForm, remote: Form): Problem[] {
  const { unknown } = declared;
  // A value that cannot be seen displaces those that it excludes, as any other does.
  const groups = SENT_FIELDS.filter((name) => hasPath(unknown, name)).map((name) => FIELDS[name].group);
  const displaced = SENT_FIELDS.filter((name) => FIELDS[name].group && groups.includes(FIELDS[name].group));
  const patched = without(applyPatch(remote, patch), [...pathsOf(unknown), ...displaced]);
  const after = { form: { ...patched, intelligentScope: declared.form.intelligentScope }, unknown };
  // Undeclared leftovers of another op type are the portal's, and the service ignores them.
  const judge = (whole: PartialForm, ours: Form): Problem[] => [
    ...contradictions(whole.form),
    ...missingFields(whole),
    ...(hasPath(whole.unknown, "opType") ? [] : misplacedFields(ours, opTypeOf(whole.form))),
  ];
  const existing = judge({ form: remote, unknown: [] }, remote).map((problem) => describeProblem(problem));
  const broken = judge(after, declared.form).filter(
    (problem) => !existing.includes(describeProblem(problem)),
  );
  const cause =
    patch.opType === undefined
      ? LAST_SCOPE
      : "is not set, so with this op type a pentest would spread without limit";
  return lacksScope(remote) ? broken : [...broken, ...unlimitedByAccident(after, cause)];
}
