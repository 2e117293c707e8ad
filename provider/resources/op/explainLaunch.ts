import { listed, ours, renderPhrase, say } from "../../common/phrase";
import { omit } from "../../model/form/fields";
import { mergePartialForms } from "../../model/form/launchForm";
import { applyPatch } from "../../model/form/patch";
import { hidesReach, isUnlimited, newlyReached, REACH_FIELDS } from "../../model/form/reach";
import type { PartialForm } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { launchRemark } from "../../model/risk/launch";
import { describeReach, detailsOf } from "../../model/risk/reach";
import { type Remark, remark } from "../../model/risk/remark";
import { type AddressSet, describeSize, formatSpan } from "../../model/scope/addresses";
import { type Explanation, type Surroundings, type Unseen, unseenPaths } from "../explanation";
import type { LaunchPlan } from "./planLaunch";

const NOTHING: PartialForm = { form: {}, unknown: [] };

const BLIND = say`What this launch attacks cannot be seen: its scope or its template is secret, unknown or unreadable.`;

export function explainLaunch(plan: LaunchPlan, { catalogue }: Surroundings): Explanation {
  const { inputs, template, adopted } = plan;
  const unseen = unseenIn(plan);
  if (adopted) {
    const doubt = plan.isUncertain ? " If its inputs are others than these, up refuses." : "";
    const message = say`Adopts the live pentest ${adopted.opId}, which an earlier run launched. Nothing new is launched.${ours(doubt)}`;
    return { remarks: [remark("caution", "op-adopted", message)], unseen, adopts: adopted.opId };
  }

  const { launch, last } = sidesOf(plan);
  const unchanged = (path: string): boolean =>
    inputs.unchangedSecrets?.includes(path.split(".", 1)[0] ?? "") ?? false;
  const changed = inputs.declared.unknown.filter((path) => !unchanged(path));
  const reported = new Set(template?.remarks?.map(({ message }) => renderPhrase(message, String)));
  const before = last ?? template;
  const lead = ours(last ? "Since the last launch: " : template ? "On top of the template: " : "");
  const changes = explainChange({
    before: before && comparable(before),
    after: comparable(launch),
    unseen: changed,
    catalogue,
    isExistingTemplate: false,
  })
    // The launch itself tells what a first form holds, and nobody needs to read of flags that stay off.
    .filter(
      ({ level, kind, details }) => level !== "info" || (before && (kind !== "flag-off" || details?.before)),
    )
    .filter(({ message }) => !reported.has(renderPhrase(message, String)))
    .map((item) => ({ ...item, message: [...lead, ...item.message] }));

  const gained = newlyReached(
    launch,
    [template, last].filter((side) => side !== undefined),
  );
  const remarks = [launchRemark(launch, catalogue), ...gradeReach(plan, launch, last, gained, changes)];
  if (template?.lacksPortal === "secret" && !hidesReach(launch)) {
    const message = say`Its template has a secret field, so the flags that the portal owns cannot be seen without a key.`;
    remarks.push({ ...remark("danger", "value-unseen", message), fields: ["featureFlags"] });
  }
  const whole = template?.lacksPortal === undefined;
  return { remarks, unseen, newlyReached: gained, subject: { ...plan.launch, whole } };
}

/** The launch, and the last one of the same `Op`, each filled in from the other where it cannot be seen. */
function sidesOf({ inputs, replaces, template, launch }: LaunchPlan): {
  launch: PartialForm;
  last?: PartialForm;
} {
  if (replaces === undefined) return { launch };
  const { launchedForm, declared, unset = [] } = replaces;
  const inherited =
    replaces.template === undefined ? NOTHING : (template ?? { form: {}, unknown: [...REACH_FIELDS] });
  if (launchedForm === undefined) return { launch, last: mergePartialForms(inherited, declared, unset) };

  const last = { form: launchedForm, unknown: launch.unknown.filter((path) => path === "passwordsToSpray") };
  const isSameTemplate = template?.uuid !== undefined && template.uuid === replaces.template;
  if (!isSameTemplate || template.lacksPortal !== "unread" || hidesReach(template)) return { launch, last };
  // What the portal owns is taken as the last launch found it.
  const portal = omit(
    launchedForm,
    Object.keys(declared.form).filter((name) => name !== "featureFlags"),
  );
  const filled = { ...template, form: applyPatch(portal, template.form) };
  return { launch: mergePartialForms(filled, inputs.declared, inputs.unset ?? []), last };
}

/** A launch is a caution, unless it is this resource that takes the attack further. */
function gradeReach(
  { inputs, template }: LaunchPlan,
  launch: PartialForm,
  last: PartialForm | undefined,
  gained: AddressSet,
  changes: Remark[],
): Remark[] {
  if (hidesReach(launch)) {
    const hidden = REACH_FIELDS.filter((name) => launch.unknown.includes(name));
    const isAsBefore =
      template === undefined &&
      hidden.every((name) => inputs.unchangedSecrets?.includes(name)) &&
      !changes.some(({ kind }) => kind === "scope-unseen");
    const blind = isAsBefore
      ? remark("caution", "scope-unseen", say`Its scope is a secret, and is the same as at the last launch.`)
      : remark("danger", "scope-unseen", BLIND);
    return [blind, ...changes.filter(({ kind }) => kind !== "scope-unseen")];
  }
  const isUnlimitedNews = (remarks: Remark[] = []): boolean =>
    remarks.some(({ kind }) => kind === "scope-unlimited");
  if (isUnlimitedNews(changes)) return changes;
  if (isUnlimited(launch.form) && last === undefined && !isUnlimitedNews(template?.remarks))
    return [
      remark("danger", "scope-unlimited", say`This first launch ${describeReach(launch.form)}.`),
      ...changes,
    ];
  if (gained.length === 0 || (template === undefined && last === undefined)) return changes;

  const than = ours(
    template && last ? "its template or its last launch" : template ? "its template" : "its last launch",
  );
  const message = say`Its own fields reach ${ours(describeSize(gained, "more "))} than ${than}: ${listed(gained, formatSpan)}.`;
  const widened = {
    ...remark("danger", "reach-widened", message),
    fields: REACH_FIELDS.filter((name) => name in inputs.declared.form),
    details: detailsOf(gained),
  };
  const isSameNews = ({ kind, details }: Remark): boolean =>
    kind === "reach-widened" && String(details?.ranges) === String(widened.details.ranges);
  return [widened, ...changes.filter((item) => !isSameNews(item))];
}

function unseenIn({ inputs, template, replaces, observed, launch, isUncertain }: LaunchPlan): Unseen[] {
  const secret = [...inputs.declared.secret, ...(template?.secret ?? [])];
  const isBlind = template?.lacksPortal !== undefined;
  const gaps: (Unseen | false | undefined)[] = [
    template?.lacksPortal && { why: template.lacksPortal, what: "what the portal holds" },
    observed.service === undefined && { why: "unread", what: "the live pentests" },
    observed.service === undefined && template && { why: "unread", what: "what the portal holds" },
    replaces && replaces.launchedForm === undefined && { why: "secret", what: "the last launch" },
    isUncertain && {
      why: inputs.hasUnknown ? "unknown" : "secret",
      what: "whether the live pentest is this launch",
    },
  ];
  return [
    ...unseenPaths(isBlind ? inputs.declared.unknown : launch.unknown, secret),
    ...gaps.filter((gap) => !!gap),
  ];
}

function comparable({ form, unknown }: PartialForm): PartialForm {
  return { form: omit(form, ["opName", "allAuthorizedAssets"]), unknown };
}
