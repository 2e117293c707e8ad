/** What a template's plan means, for a reviewer. */
import { listed, ours, say, slot, verbatim } from "../../common/phrase";
import { describeProblem } from "../../common/problem";
import { parseUrn } from "../../host/contract";
import { isHidden, visible } from "../../host/hidden";
import type { Catalogue } from "../../model/form/flags";
import { drifted } from "../../model/form/ownership";
import { besidePortal, fieldOf, hasPath, pathsOf, without } from "../../model/form/partial";
import { applyPatch } from "../../model/form/patch";
import { newlyReached } from "../../model/form/reach";
import type { PartialForm, Unknown } from "../../model/form/types";
import { breaches } from "../../model/guardrails";
import { explainChange } from "../../model/risk";
import { acceptedWithCode, WAYS_TO_ACCEPT } from "../../model/risk/accepted";
import { defaultsRemark, undeclaredSwitches } from "../../model/risk/flags";
import { type Remark, remark } from "../../model/risk/remark";
import { undoneEditRemarks } from "../../model/risk/undoneEdits";
import type { ExplainContext, PredictedTemplate } from "../explanation";
import { type Explanation, unseenFields } from "../explanation";
import type { ObservedTemplate } from "./observe";
import type { TemplateCreatePlan, TemplatePatchPlan, TemplatePlan } from "./plan";
import { recallTemplate, unacceptedIn } from "./prediction";
import { STANDING_BREACH, UNACCEPTED } from "./problems";
import type { TemplateInputs, TemplateState } from "./state";
import { acceptedIn, ignoredPathsOf } from "./state";

export function explainTemplate(plan: TemplatePlan, context: ExplainContext): Explanation {
  if (plan.action === "create") return explainCreate(plan, context);
  if (plan.action !== "forget") return explainPatch(plan, context);
  const { uuid, templateName } = plan.prior;
  const which = visible(templateName) ?? uuid;
  const dropped = plan.holder
    ? remark(
        "info",
        "no-effect",
        say`The template ${which} is managed by ${parseUrn(plan.holder).name} from now on.`,
      )
    : remark(
        "caution",
        "template-dropped",
        say`Stops managing the template ${slot("Name", say`${which}`)}. It stays in the portal as it is.`,
      );
  return { remarks: [dropped] };
}

function explainCreate({ inputs, observed }: TemplateCreatePlan, { catalogue }: ExplainContext): Explanation {
  const { declared } = inputs;
  const name = visible(inputs.templateName);
  const created = remark(
    "caution",
    "template-created",
    name ? say`Creates the template ${slot("Name", say`${name}`)}.` : say`Creates a template.`,
  );
  const isSearched = observed.sameName?.unlisted.length === 0;
  const leftover: Unknown[] = isSearched ? [] : [{ why: "unread", what: "leftover templates" }];
  return {
    remarks: [
      created,
      ...explainChange({
        after: declared,
        unseen: pathsOf(declared.unknown),
        catalogue,
        isExistingTemplate: false,
      }),
      defaultsRemark(
        say`The flags that it does not declare take the service's defaults.`,
        undeclaredSwitches(declared, "moderate", catalogue),
      ),
      ...breachRemarks(inputs, catalogue),
    ],
    unseen: [...unseenFields(declared.unknown), ...leftover],
    newlyReached: newlyReached(declared, []),
    subject: besidePortal(declared),
  };
}

function explainPatch(plan: TemplatePatchPlan, { catalogue, lastDeclared }: ExplainContext): Explanation {
  const { inputs, prior, observed } = plan;
  const { declared } = inputs;
  const { before, after } = plan.change;
  const unknownChanges = declared.unknown.filter((item) => mayHaveChanged(plan, item));
  const changed = pathsOf(unknownChanges);
  const removed = (prior?.declared.unknown ?? []).filter(({ what }) => !hasPath(declared.unknown, what));
  // A leftover is new to this stack, so all that it holds is put before the reviewer.
  const isAdoptedByName = plan.action === "adopt" && inputs.uuid === undefined;
  const remarks = isAdoptedByName
    ? explainChange({
        after: { ...declared, form: withPortalExclusions(declared, after) },
        unseen: changed,
        catalogue,
        isExistingTemplate: false,
      })
    : explainChange({ before, after, unseen: changed, catalogue, isExistingTemplate: true });
  if (plan.action === "adopt") remarks.unshift(adoption(plan, isAdoptedByName));
  // The accepted form outlives a refresh, and the last inputs have the fields that it does not keep.
  const unedited = prior && applyPatch(acceptedIn(prior) ?? before.form, lastDeclared ?? {});
  if (unedited) remarks.unshift(...undoneEditRemarks(unedited, before, after));

  const edited =
    prior && observed.remote
      ? drifted(without(prior.declared.form, pathsOf(declared.unknown)), after.form)
      : [];
  const leftAlone = edited.filter((path) => drifted(declared.form, after.form).includes(path));
  if (leftAlone.length > 0) {
    const message = say`The portal has changed ${listed(leftAlone)}, which only an apply with a refresh restores.`;
    remarks.push({ ...remark("caution", "portal-edit", message), fields: leftAlone });
  }
  const baseUrl = visible(inputs.connection.baseUrl);
  if (prior && baseUrl !== undefined && baseUrl !== prior.connection.baseUrl)
    remarks.push(remark("info", "connection", say`Is now managed through ${baseUrl}.`));
  const { acceptedSoFar } = observed;
  const accepted = acceptedSoFar && {
    form: acceptedWithCode(acceptedSoFar.form, declared.form, {}),
    ignored: ignoredPathsOf(inputs),
  };
  const taken = unacceptedIn({ ...after, accepted });
  if (taken.length > 0) {
    const message = say`Adopting it again accepts the fields that were made riskier in the portal: ${listed(taken)}.`;
    remarks.push({ ...remark("danger", "unaccepted", message), fields: taken });
  }
  remarks.push(...unacceptedRemarks(after, prior), ...breachRemarks(inputs, catalogue));
  if (remarks.length === 0)
    remarks.push(remark("info", "no-effect", say`Changes nothing that a pentest does.`));

  const unseen = unseenFields([...unknownChanges, ...removed]);
  if (!observed.remote)
    unseen.push({ why: isHidden(plan.uuid) ? "unknown" : "unread", what: "what the portal holds" });
  if (isHidden(prior?.__heldForm)) unseen.push({ why: "secret", what: "whether the portal has changed it" });
  return {
    remarks,
    unseen,
    newlyReached: newlyReached(after, isAdoptedByName ? [] : [before]),
    subject: besidePortal(declared),
  };
}

/** `up` writes nothing to it, but what stands against launching from it is said at every review. */
export function explainUnchangedTemplate(
  inputs: TemplateInputs,
  prior: TemplateState,
  { remote }: ObservedTemplate,
  { catalogue }: ExplainContext,
): Explanation {
  const known = recallTemplate(prior);
  const template = remote ? { ...known, form: remote.form, catalogue: remote.catalogue } : known;
  return { remarks: [...unacceptedRemarks(template, prior), ...breachRemarks(inputs, catalogue)] };
}

function unacceptedRemarks(template: PredictedTemplate, prior: TemplateState | undefined): Remark[] {
  // Where the accepted form is a secret, state still names what went beyond it at the last refresh.
  const paths = template.accepted ? unacceptedIn(template) : (prior?.unaccepted ?? []);
  if (paths.length === 0) return [];
  const message = say`${ours(UNACCEPTED)} ${listed(paths)}. ${ours(WAYS_TO_ACCEPT)}`;
  return [{ ...remark("caution", "unaccepted", message), fields: paths }];
}

/** What a preview let pass: the template is unchanged, or the preview had no key to read the flags' risks. */
function breachRemarks({ rules = {}, declared }: TemplateInputs, catalogue: Catalogue | undefined): Remark[] {
  return breaches(rules, { ...besidePortal(declared), catalogue }).map((breach) => ({
    ...remark(
      "danger",
      "guardrail-breach",
      say`${ours(STANDING_BREACH)} ${verbatim(describeProblem(breach))}`,
    ),
    fields: [breach.field],
    details: { rule: breach.rule },
  }));
}

function withPortalExclusions(declared: PartialForm, after: PartialForm): PartialForm["form"] {
  return { ...declared.form, opParamBlacklist: after.form.opParamBlacklist };
}

/** Whether a value that is hidden now is, or could be, another one than before. */
function mayHaveChanged({ inputs, prior }: TemplatePatchPlan, { what, why }: Unknown): boolean {
  const field = fieldOf(what);
  const revision = inputs.secrets?.[field];
  const isSameSecret = why === "secret" && hasPath(prior?.declared.unknown ?? [], what);
  return !isSameSecret || revision === undefined || revision !== prior?.secrets?.[field];
}

function adoption({ uuid, known, inputs }: TemplatePatchPlan, isAdoptedByName: boolean): Remark {
  if (isAdoptedByName) {
    const passwords = hasPath(inputs.declared.unknown, "passwordsToSpray")
      ? say` Its passwords are replaced.`
      : [];
    const message = say`Adopts the leftover template ${known?.name ?? uuid} (${uuid}), which has this name already.${passwords}`;
    return remark("caution", "template-adopted", message);
  }
  if (known)
    return remark(
      "info",
      "template-adopted",
      say`Adopts the template ${slot("Name", say`${known.name ?? uuid}`)}.`,
    );
  const which = isHidden(uuid) ? say`a template` : say`the template ${uuid}`;
  return remark(
    "danger",
    "adoption-unseen",
    say`Adopts ${which} unseen: what it holds, and what this overwrites, could not be read.`,
  );
}
