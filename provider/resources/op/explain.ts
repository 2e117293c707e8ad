/** What the plan of an `Op` means, for a reviewer. */

import { listed, ours, type Phrase, renderPhrase, say, slot } from "../../common/phrase";
import { parseUrn } from "../../host/contract";
import { omit } from "../../model/form/fields";
import type { Catalogue } from "../../model/form/flags";
import { mergePartialForms } from "../../model/form/launchForm";
import { fieldOf, fullyKnown, hasPath, isWhole, pathsOf, unknownAs } from "../../model/form/partial";
import { applyPatch, flagOf } from "../../model/form/patch";
import { hidesReach, isUnlimited, newlyReached, REACH_FIELDS } from "../../model/form/reach";
import type { PartialForm, Unknown } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { undeclaredSwitches } from "../../model/risk/flags";
import { launchRemark } from "../../model/risk/launch";
import { describeReach, detailsOf } from "../../model/risk/reach";
import type { Remark } from "../../model/risk/remark";
import { remark } from "../../model/risk/remark";
import { unknownRunnerRemarks } from "../../model/schedule";
import type { AddressSet } from "../../model/scope/addresses";
import { describeSize, formatSpan } from "../../model/scope/addresses";
import { isLive } from "../../pentests/states";
import type { ExplainContext, Explanation } from "../explanation";
import { unseenFields } from "../explanation";
import type { LaunchPlan, OpDeletePlan, OpPlan, OpUpdatePlan } from "./plan";
import type { OpState } from "./state";

const NOT_ASKED: Unknown[] = [{ why: "unread", what: "the live pentests" }];

export function explainOp(plan: OpPlan, context: ExplainContext): Explanation {
  if ("launch" in plan) return explainLaunch(plan, context);
  return "inputs" in plan ? explainUpdate(plan) : explainDelete(plan);
}

/** By the label that the portal shows, where that is no secret. */
function pentestOf({ opId, launchedForm }: OpState): Phrase {
  const label = launchedForm?.opName?.replace(/ \[iac:[^\]]*\]$/, "");
  return say`the pentest ${slot("Pentest", label ? say`${label} (${opId})` : say`${opId}`)}`;
}

function explainUpdate({ action, inputs, prior, observed }: OpUpdatePlan): Explanation {
  const pentest = pentestOf(prior);
  if (action === "nothing")
    return {
      remarks: [
        remark("info", "no-effect", say`Updates only the record of ${pentest}. Nothing is launched.`),
      ],
    };
  const unseen = observed.pentest ? [] : [...NOT_ASKED];
  if (action === "abort")
    return { remarks: [remark("caution", "cancel", say`Cancels ${pentest}, if it is still live.`)], unseen };
  if (
    prior.launchedForm === undefined ||
    [prior, inputs].some(({ declared }) => hasPath(declared.unknown, "startPaused"))
  )
    unseen.push({ why: "secret", what: "what it resumes" });
  return { remarks: [remark("caution", "resume", say`Resumes ${pentest}, if it is paused.`)], unseen };
}

function explainDelete({ action, prior, observed }: OpDeletePlan): Explanation {
  const pentest = pentestOf(prior.state);
  const holder = parseUrn(observed.holder ?? "").name;
  const remarks = {
    forget: remark(
      "info",
      "op-forgotten",
      say`Forgets ${pentest}, which has stopped. Its results stay in the portal.`,
    ),
    spare: observed.isMerelyKept
      ? remark(
          "caution",
          "op-spared",
          say`Leaves ${pentest} to ${holder}, but cancels it if --target leaves ${holder} out.`,
        )
      : remark("info", "op-spared", say`Leaves ${pentest} to ${holder}. Nothing is cancelled.`),
    abandon: remark(
      "caution",
      "op-retained",
      say`Forgets ${pentest} without cancelling it (${ours(prior.skipsDelete ?? "")}).`,
    ),
    cancel: remark("caution", "cancel", say`Cancels ${pentest}, if it is still live.`),
  };
  return { remarks: [remarks[action]], unseen: action === "cancel" && !observed.pentest ? NOT_ASKED : [] };
}

const SCOPE_UNSEEN = say`What this launch attacks cannot be seen: its scope or its template is secret, unknown or unreadable.`;

function explainLaunch(plan: LaunchPlan, { catalogue }: ExplainContext): Explanation {
  const { inputs, template, adopted } = plan;
  const unseen = unseenIn(plan);
  if (adopted) {
    const doubt = plan.whyUncertain ? " If its inputs are others than these, up refuses." : "";
    const message = say`Adopts the live pentest ${adopted.opId}, which an earlier run launched. Nothing new is launched.${ours(doubt)}`;
    return { remarks: [remark("caution", "op-adopted", message)], unseen };
  }

  const { launch, last } = launchAndLastLaunch(plan);
  const unchanged = (path: string): boolean => inputs.unchangedSecrets?.includes(fieldOf(path)) ?? false;
  const changed = pathsOf(inputs.declared.unknown).filter((path) => !unchanged(path));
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
  if (launch.rest === "secret" && !hidesReach(launch)) {
    const message = say`Its template has a secret field, so the flags that the portal owns cannot be seen without a key.`;
    remarks.push({ ...remark("danger", "value-unseen", message), fields: ["featureFlags"] });
  }
  remarks.push(
    ...defaultsRemarks(plan, catalogue),
    ...doubleLaunchRemarks(plan),
    ...unknownRunnerRemarks(plan.launch.form, plan.observed.runners),
  );
  return {
    remarks,
    unseen,
    newlyReached: gained,
    newlyAttacked: newlyReached(launch, last ? [last] : []),
    subject: plan.launch,
  };
}

/** The service's defaults are not known until it has applied them. */
function defaultsRemarks(
  { inputs, template, observed, launch }: LaunchPlan,
  catalogue: Catalogue | undefined,
): Remark[] {
  if (template === undefined && observed.catalogue === undefined) {
    const lead = say`The flags that it does not declare take the service's defaults`;
    return observed.service
      ? [remark("danger", "flags-default", say`${lead}, which cannot be read, so any attack may be on.`)]
      : [
          remark(
            "caution",
            "flags-default",
            say`${lead}, unless up can read which of them are of high risk.`,
          ),
        ];
  }
  if (launch.rest !== "default") return [];
  const { maxRisk = "moderate", maxFlagValues = {} } = inputs.rules ?? {};
  const limit = maxRisk === "high" ? "moderate" : maxRisk;
  const limited = Object.keys(maxFlagValues).filter((name) => flagOf(launch.form, name) === undefined);
  const conditions = [
    ...(catalogue && undeclaredSwitches(launch, limit, catalogue).length === 0
      ? []
      : [ours(`a flag above ${limit === "none" ? "no" : limit} risk is on`)]),
    ...(limited.length > 0 ? [say`${listed(limited)} is missing or above the guardrail maxFlagValues`] : []),
  ];
  const [first, second] = conditions;
  const message = say`up may refuse this launch, depending on the defaults that its new template gets: if ${first ?? []}${second ? say`, or if ${second}` : []}.`;
  return first ? [remark("caution", "may-refuse", message)] : [];
}

/** Only in a forced replace does Pulumi keep from the provider that there is a pentest to stop first. */
function doubleLaunchRemarks({ replaces, observed }: LaunchPlan): Remark[] {
  if (!replaces?.outlives || observed.holder || !observed.pentest || !isLive(observed.pentest.state))
    return [];
  return [
    remark("danger", "op-retained", say`It launches while ${pentestOf(replaces.state)} is still live.`),
  ];
}

/** The launch, and the last one of the same `Op`, each filled in from the other where it cannot be seen. */
function launchAndLastLaunch({ inputs, replaces, template, launch }: LaunchPlan): {
  launch: PartialForm;
  last?: PartialForm;
} {
  if (replaces === undefined) return { launch };
  const { launchedForm, declared, unset = [], template: lastTemplate } = replaces.state;
  const inherited =
    lastTemplate === undefined
      ? fullyKnown({})
      : (template ?? { form: {}, unknown: unknownAs("unread", REACH_FIELDS) });
  if (launchedForm === undefined) return { launch, last: mergePartialForms(inherited, declared, unset) };

  const last = {
    form: launchedForm,
    unknown: launch.unknown.filter(({ what }) => what === "passwordsToSpray"),
  };
  const isSameTemplate = template?.uuid !== undefined && template.uuid === lastTemplate;
  if (!isSameTemplate || template.rest !== "unread" || hidesReach(template)) return { launch, last };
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
    const hidden = REACH_FIELDS.filter((name) => hasPath(launch.unknown, name));
    const isAsBefore =
      template === undefined &&
      hidden.every((name) => inputs.unchangedSecrets?.includes(name)) &&
      !changes.some(({ kind }) => kind === "scope-unseen");
    const unseen = isAsBefore
      ? remark("caution", "scope-unseen", say`Its scope is a secret, and is the same as at the last launch.`)
      : remark("danger", "scope-unseen", SCOPE_UNSEEN);
    return [unseen, ...changes.filter(({ kind }) => kind !== "scope-unseen")];
  }
  const saysUnlimited = (remarks: Remark[] = []): boolean =>
    remarks.some(({ kind }) => kind === "scope-unlimited");
  if (saysUnlimited(changes)) return changes;
  if (isUnlimited(launch.form) && last === undefined && !saysUnlimited(template?.remarks))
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
  const isSameRemark = ({ kind, details }: Remark): boolean =>
    kind === "reach-widened" && String(details?.ranges) === String(widened.details.ranges);
  return [widened, ...changes.filter((item) => !isSameRemark(item))];
}

function unseenIn({ inputs, template, replaces, observed, launch, whyUncertain }: LaunchPlan): Unknown[] {
  const portal = isWhole(launch) ? undefined : launch.rest;
  const gaps: (Unknown | false | undefined)[] = [
    portal && { why: portal, what: "what the portal holds" },
    observed.service === undefined && { why: "unread", what: "the live pentests" },
    observed.service === undefined && template && { why: "unread", what: "what the portal holds" },
    replaces && replaces.state.launchedForm === undefined && { why: "secret", what: "the last launch" },
    whyUncertain && { why: whyUncertain, what: "whether the live pentest is this launch" },
    inputs.rules === undefined && { why: "secret", what: "the guardrails" },
  ];
  return [...unseenFields(portal ? inputs.declared.unknown : launch.unknown), ...gaps.filter((gap) => !!gap)];
}

function comparable({ form, unknown }: PartialForm): PartialForm {
  return { form: omit(form, ["opName", "allAuthorizedAssets"]), unknown };
}
