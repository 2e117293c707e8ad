import { listed, say } from "../../common/phrase";
import { parseUrn } from "../../host/contract";
import { isHidden, visible } from "../../host/hidden";
import { drifted } from "../../model/form/ownership";
import { without } from "../../model/form/parse";
import { newlyReached } from "../../model/form/reach";
import type { PartialForm } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { type Remark, remark } from "../../model/risk/remark";
import { type Explanation, type Surroundings, type Unseen, unseenPaths } from "../explanation";
import { ifAllSeen, outlookOf, predict } from "./outlook";
import type { CreatePlan, PatchPlan, TemplatePlan } from "./plan";

export function explainTemplate(plan: TemplatePlan, surroundings: Surroundings): Explanation {
  if (plan.action === "create") return explainCreate(plan, surroundings);
  if (plan.action !== "forget") return explainPatch(plan, surroundings);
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
        say`Stops managing the template ${which}. It stays in the portal as it is.`,
      );
  return { remarks: [dropped] };
}

function explainCreate({ inputs, observed }: CreatePlan, { catalogue }: Surroundings): Explanation {
  const { declared } = inputs;
  const name = visible(inputs.templateName);
  const created = remark(
    "caution",
    "template-created",
    name ? say`Creates the template ${name}.` : say`Creates a template.`,
  );
  const isSearched = observed.namesakes?.unlisted.length === 0;
  const leftover: Unseen[] = isSearched ? [] : [{ why: "unread", what: "leftover templates" }];
  return {
    remarks: [
      created,
      ...explainChange({ after: declared, unseen: declared.unknown, catalogue, isExistingTemplate: false }),
    ],
    unseen: [...unseenPaths(declared.unknown, declared.secret), ...leftover],
    template: { after: { ...declared, declared: ifAllSeen(declared) } },
    newlyReached: newlyReached(declared, []),
    subject: { ...declared, whole: false },
  };
}

function explainPatch(plan: PatchPlan, { catalogue }: Surroundings): Explanation {
  const { inputs, prior, observed } = plan;
  const { declared } = inputs;
  const { before, after } = predict(plan);
  const changed = declared.unknown.filter((path) => mayHaveChanged(plan, path));
  const removed = (prior?.declared.unknown ?? []).filter((path) => !declared.unknown.includes(path));
  // A leftover is new to this stack, so all that it holds is put before the reviewer.
  const isLeftover = plan.action === "adopt" && inputs.uuid === undefined;
  const remarks = isLeftover
    ? explainChange({
        after: { ...declared, form: withPortalExclusions(declared, after) },
        unseen: changed,
        catalogue,
        isExistingTemplate: false,
      })
    : explainChange({ before, after, unseen: changed, catalogue, isExistingTemplate: true });
  if (plan.action === "adopt") remarks.unshift(adoption(plan, isLeftover));

  const edited =
    prior && observed.remote ? drifted(without(prior.declared.form, declared.unknown), after.form) : [];
  const leftAlone = edited.filter((path) => drifted(declared.form, after.form).includes(path));
  if (leftAlone.length > 0) {
    const message = say`The portal has changed ${listed(leftAlone)}, which only an apply with a refresh restores.`;
    remarks.push({ ...remark("caution", "portal-edit", message), fields: leftAlone });
  }
  const baseUrl = visible(inputs.connection.baseUrl);
  if (prior && baseUrl !== undefined && baseUrl !== prior.connection.baseUrl)
    remarks.push(remark("info", "connection", say`Is now managed through ${baseUrl}.`));
  if (remarks.length === 0)
    remarks.push(remark("info", "no-effect", say`Changes nothing that a pentest does.`));

  const unseen = unseenPaths([...changed, ...removed], [...declared.secret, ...removed]);
  if (!observed.remote)
    unseen.push({ why: isHidden(plan.uuid) ? "unknown" : "unread", what: "what the portal holds" });
  if (isHidden(prior?.__heldForm)) unseen.push({ why: "secret", what: "whether the portal has changed it" });
  return {
    remarks,
    unseen,
    adopts: plan.action === "adopt" ? visible(plan.uuid) : undefined,
    template: { before, after: outlookOf(plan, after) },
    newlyReached: newlyReached(after, isLeftover ? [] : [before]),
    subject: { ...declared, whole: false },
  };
}

function withPortalExclusions(declared: PartialForm, after: PartialForm): PartialForm["form"] {
  return { ...declared.form, opParamBlacklist: after.form.opParamBlacklist };
}

/** Whether a value that is hidden now is, or could be, another one than before. */
function mayHaveChanged({ inputs, prior }: PatchPlan, path: string): boolean {
  const [field = ""] = path.split(".");
  const revision = inputs.secrets?.[field];
  const isSameSecret = inputs.declared.secret.includes(path) && prior?.declared.unknown.includes(path);
  return !isSameSecret || revision === undefined || revision !== prior?.secrets?.[field];
}

function adoption({ uuid, known, inputs }: PatchPlan, isLeftover: boolean): Remark {
  if (isLeftover) {
    const passwords = inputs.declared.unknown.includes("passwordsToSpray")
      ? say` Its passwords are replaced.`
      : [];
    const message = say`Adopts the leftover template ${known?.name ?? uuid} (${uuid}), which has this name already.${passwords}`;
    return remark("caution", "template-adopted", message);
  }
  if (known) return remark("info", "template-adopted", say`Adopts the template ${known.name ?? uuid}.`);
  const which = isHidden(uuid) ? say`a template` : say`the template ${uuid}`;
  return remark(
    "danger",
    "adoption-unseen",
    say`Adopts ${which} unseen: what it holds, and what this overwrites, could not be read.`,
  );
}
