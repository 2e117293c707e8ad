import type { LaunchedOp } from "../../api/operations/ops";
import { listSome, printable } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { isHidden } from "../../host/hidden";
import type { Catalogue } from "../../model/form/flags";
import { compareLaunch } from "../../model/form/shownForm";
import type { PartialForm } from "../../model/form/types";
import type { LiveLaunch } from "../../pentests/launch";
import { isLive } from "../../pentests/states";
import { readTag, type Tag, tagName } from "../../pentests/tag";
import { type Plan, type Prior, type Refusal, refusal, refusalOf } from "../definition";
import type { LinkedTemplate } from "../template/link";
import { tagOf } from "./diff";
import { buildLaunchForm } from "./launchForm";
import type { ObservedOp } from "./observe";
import { type OpInputs, type OpState, secretFieldsAtLaunch } from "./state";

export interface LaunchPlan extends Plan {
  /** `adopt` takes over the live pentest that an earlier run launched, and sends nothing. */
  action: "launch" | "adopt";
  inputs: OpInputs;
  replaces?: OpState;
  observed: ObservedOp;
  template?: LinkedTemplate;
  /** The whole form, under its plain name. */
  launch: PartialForm;
  catalogue?: Catalogue;
  /** The name to send, with the tag if there is one. */
  name: string;
  tag?: Tag;
  adopted?: LaunchedOp;
  /** Hidden values keep a review from telling whether `up` will adopt that pentest or refuse. */
  isUncertain?: boolean;
}

const NOT_LAUNCHED = "Nothing was launched.";

export function planLaunch(
  inputs: OpInputs,
  replaces: Prior<OpState> | undefined,
  observed: ObservedOp,
): LaunchPlan | Refusal {
  const { template } = observed;
  const secretFields = secretFieldsAtLaunch(inputs);
  if (template && "cause" in template) return refusalOf(NOT_LAUNCHED, [template]) ?? refusal(NOT_LAUNCHED);
  const { launch, catalogue, problems, warnings } = buildLaunchForm(inputs, template, observed);
  const refused = refusalOf(NOT_LAUNCHED, problems, secretFields);
  if (refused) return refused;

  const { pentest, holder } = observed;
  if (
    replaces?.skipsDelete &&
    pentest !== null &&
    isLive(pentest ? pentest.state : (replaces.state.opState ?? undefined))
  ) {
    const { skipsDelete: option, state } = replaces;
    const advice = `Remove ${option} and apply, then change the trigger. Or let it finish, or run \`pulumi-pentest stop ${printable(state.opId)}\`.`;
    if (pentest)
      return refusal(
        `Nothing was launched: ${option} would keep the live pentest ${printable(state.opId)} running beside the new one. ${advice}`,
      );
    warnings.push(
      `Under ${option}, this launch is refused while the pentest ${printable(state.opId)} is live. ${advice}`,
    );
  }

  // A template that this run adopts has an id that only the plan knows yet.
  const declaration = {
    ...inputs,
    template: isHidden(inputs.template) ? (template?.uuid ?? inputs.template) : inputs.template,
  };
  const tag = inputs.launchTag === false ? undefined : tagOf(declaration);
  const label = launch.form.opName ?? parseUrn(inputs.declaredAs).name;
  const name = tag ? tagName(label, tag) : label;
  const plan = {
    inputs,
    replaces: replaces?.state,
    observed,
    template,
    launch,
    catalogue,
    name,
    tag,
    warnings,
  };
  // The pentest that is replaced will have stopped by then, unless another resource holds it.
  const live = (observed.launches ?? []).filter(
    ({ op }) => holder !== undefined || op.opId !== replaces?.state.opId,
  );
  const [earlier] = live;
  if (earlier === undefined) return { ...plan, action: "launch" };

  const ownHidden = inputs.declared.unknown.filter((path) => path !== "passwordsToSpray");
  const isUncertain =
    ownHidden.length > 0 || isHidden([declaration.template, inputs.triggers, inputs.rawTriggers]);
  const formerTag =
    inputs.rawTriggers === undefined ? tag : tagOf({ ...declaration, triggers: inputs.rawTriggers });
  const hasTag = isUncertain || [tag?.inputs, formerTag?.inputs].includes(readTag(earlier.op.name)?.inputs);
  const { different, notShown } = compareLaunch(launch, earlier.shown);
  if (live.length > 1 || !hasTag || (different.length > 0 && template?.lacksPortal === undefined))
    return otherInputs(live, hasTag ? different : []);
  const opId = printable(earlier.op.opId);
  const unchecked = `The service does not show ${listSome(notShown)} of the live pentest ${opId}, so compare that in the portal.`;
  return {
    ...plan,
    action: "adopt",
    adopted: earlier.op,
    isUncertain: isUncertain || launch.unknown.some((path) => path !== "passwordsToSpray"),
    warnings: notShown.length > 0 && observed.service ? [unchecked] : [],
    notice: `Adopted the live pentest ${opId}, which an earlier run launched. Nothing new was launched.`,
  };
}

function otherInputs(live: LiveLaunch[], different: string[]): Refusal {
  const ids = live.map(({ op }) => printable(op.opId));
  const detail =
    different.length > 0 ? ` It differs in ${listSome(different.map((path) => printable(path)))}.` : "";
  return refusal(
    `Nothing was launched: this resource already has a live pentest with other inputs (${ids.join(", ")}), from an ` +
      `interrupted run or kept by retainOnDelete.${detail} Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`, then try again.`,
  );
}
