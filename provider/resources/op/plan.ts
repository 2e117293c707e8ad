/** Whether an `Op` launches, adopts, resumes or cancels a pentest. */

import type { LaunchedOp } from "../../api/operations/ops";
import type { Pentest } from "../../api/types";
import { notice } from "../../common/notice";
import { listSome, printable, quote } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { isHidden } from "../../host/hidden";
import { DAY } from "../../model/calendar";
import type { Catalogue } from "../../model/form/flags";
import { isWhole, withoutPasswords } from "../../model/form/partial";
import { hidesReach } from "../../model/form/reach";
import { compareLaunch } from "../../model/form/shownForm";
import type { PartialForm, Reason } from "../../model/form/types";
import { holdBreaches, mayAttack } from "../../model/guardrails";
import { intersect } from "../../model/scope/addresses";
import type { LiveLaunch } from "../../pentests/launch";
import { isLive, isPaused } from "../../pentests/states";
import type { Tag } from "../../pentests/tag";
import { readTag, tagName } from "../../pentests/tag";
import { refuseOtherAccount } from "../account";
import type { CreateStep, Replaced } from "../definition";
import { type Plan, type Prior, type Refusal, refusal, refusalOf } from "../definition";
import type { LinkedTemplate } from "../template/link";
import { buildLaunchForm, judgeTime } from "./launchForm";
import type { ObservedOp, OpStep } from "./observe";
import { callsForResume, labelOf, type OpInputs, type OpState, secretFieldsAtLaunch, tagOf } from "./state";
import { triggerSpellings } from "./triggers";

export interface LaunchPlan extends Plan {
  /**
   * `adopt` takes over the live pentest that an earlier run launched. `search` looks for the one that this run has
   * sent. Neither sends anything.
   */
  action: "launch" | "adopt" | "search";
  inputs: OpInputs;
  replaces?: Replaced<OpState>;
  observed: ObservedOp;
  template?: LinkedTemplate;
  /** The whole form, under its plain name. */
  launch: PartialForm;
  catalogue?: Catalogue;
  /** The name to send, with the tag if there is one. */
  name: string;
  tag?: Tag;
  adopted?: LaunchedOp;
  /** Why a review cannot tell whether `up` will adopt that pentest or refuse, if it cannot. */
  whyUncertain?: Reason;
}

/** The record is rewritten. `abort` cancels a pentest that overreached and is still live. */
export interface OpUpdatePlan extends Plan {
  action: "nothing" | "resume" | "abort";
  inputs: OpInputs;
  prior: OpState;
  observed: ObservedOp;
}

/** The record leaves state. */
export interface OpDeletePlan extends Plan {
  /** `spare`: another resource holds the pentest. `abandon`: Pulumi will not call `delete`. */
  action: "cancel" | "forget" | "spare" | "abandon";
  prior: Prior<OpState>;
  observed: ObservedOp;
}

export type OpPlan = LaunchPlan | OpUpdatePlan | OpDeletePlan;

const NOT_LAUNCHED = "Nothing was launched.";
const NOT_RESUMED = "Nothing was resumed.";

export function planOp(step: OpStep, observed: ObservedOp): OpPlan | Refusal {
  if (step.action === "create") return planLaunch(step, observed);
  return step.action === "update"
    ? planUpdate(step.inputs, step.prior, observed)
    : planDelete(step.prior, observed);
}

function planLaunch(step: CreateStep<OpInputs, OpState>, observed: ObservedOp): LaunchPlan | Refusal {
  const { inputs, replaces } = step;
  const { template } = observed;
  if (template && "cause" in template) return refusalOf(NOT_LAUNCHED, [template]) ?? refusal(NOT_LAUNCHED);

  const { launch, catalogue, problems, warnings } = buildLaunchForm(inputs, template, observed);
  // A template that this run adopts has an id that only the plan knows yet.
  const uuid = isHidden(inputs.template) ? (template?.uuid ?? inputs.template) : inputs.template;
  const tag = inputs.launchTag === false ? undefined : tagOf({ ...inputs, template: uuid });
  const label = labelOf(inputs, template?.form);
  const name = tag ? tagName(label, tag) : label;
  const plan = { inputs, replaces, observed, template, launch, catalogue, name, tag, warnings };
  if (observed.wasSent) return { ...plan, action: "search" };
  const refused = refusalOf(NOT_LAUNCHED, problems, secretFieldsAtLaunch(inputs));
  if (refused) return refused;

  const { pentest, holder } = observed;
  // A review knows more of a forced replace than the provider will, and must say what the provider does.
  const known = step.forced === "hidden" ? undefined : replaces;
  if (known?.outlives && !holder && pentest !== null && isLive(stateOf(known.state, pentest))) {
    if (pentest) return refusal(describeStillLive(known.state.opId, known.skipsDelete));
    warnings.push(
      notice(
        "may-refuse",
        `This launch is refused while the pentest ${printable(known.state.opId)} is live. ${adviceForLivePentest(known.state.opId, known.skipsDelete)}`,
      ),
    );
  }

  // The pentest that is replaced will have stopped by then, unless something keeps it.
  const isKept = holder !== undefined || (replaces?.outlives && step.forced === "hidden");
  const live = (observed.launches ?? []).filter(({ op }) => isKept || op.opId !== replaces?.state.opId);
  const tagged = live.filter(({ op }) => readTag(op.name));
  if (tag === undefined && tagged.length > 0) return refuseOtherInputs(tagged, []);
  if (tag === undefined) return refuseIfSameNameIsLive(launch, live) ?? { ...plan, action: "launch" };
  if (live[0] && step.forced === "evident" && !replaces) return refusal(describeStillLive(live[0].op.opId));
  if (live[0]) return planAdoption({ ...plan, action: "adopt" }, uuid, live[0], live);
  const stopped = stoppedInLastWeek(observed);
  const isStoppedLaunch = stopped && hasSameInputs(inputs, uuid, stopped);
  if (stopped && isStoppedLaunch) return refusal(describeStopped(stopped));
  const doubt =
    stopped && isStoppedLaunch === undefined ? [notice("may-refuse", mayHaveBeenStopped(stopped))] : [];
  return { ...plan, action: "launch", warnings: [...warnings, ...doubt] };
}

/** Whether a pentest's tag has these inputs. Absent if some of them cannot be seen. */
function hasSameInputs(
  inputs: OpInputs,
  uuid: string | undefined,
  { name }: { name?: string },
): boolean | undefined {
  const spellings = triggerSpellings(inputs);
  if (withoutPasswords(inputs.declared.unknown).length > 0 || isHidden([uuid, spellings])) return undefined;
  return spellings.some(
    (spelling) => tagOf({ ...inputs, template: uuid, triggers: spelling }).inputs === readTag(name)?.inputs,
  );
}

function stoppedInLastWeek({ stoppedEarly, now }: ObservedOp): Pentest | undefined {
  const { canceledAt, completedAt, launchedAt } = stoppedEarly ?? {};
  return now - Date.parse(canceledAt ?? completedAt ?? launchedAt ?? "") < 7 * DAY ? stoppedEarly : undefined;
}

/** A launch that was interrupted and then stopped is not in state, so Pulumi would simply create it again. */
function describeStopped({ opId }: Pentest): string {
  return `Nothing was launched: this resource's last pentest (${printable(opId)}) had the same inputs, and was stopped in the last seven days. Launching it again could undo that stop. If you mean to, change its triggers.`;
}

function mayHaveBeenStopped({ opId }: Pentest): string {
  return `This launch is refused if it has the inputs of the pentest ${printable(opId)}, which was stopped in the last seven days.`;
}

/** An earlier run's launch is taken over only if it is the very one that the code describes. */
function planAdoption(
  plan: LaunchPlan,
  uuid: string | undefined,
  earlier: LiveLaunch,
  live: LiveLaunch[],
): LaunchPlan | Refusal {
  const { inputs, launch, observed } = plan;
  const isSameTag = hasSameInputs(inputs, uuid, earlier.op);
  const [hidesTag, hasTag] = [isSameTag === undefined, isSameTag !== false];
  const { different, notShown } = compareLaunch(launch, earlier.shown);
  if (live.length > 1 || !hasTag || (different.length > 0 && isWhole(launch)))
    return refuseOtherInputs(live, hasTag ? different : []);

  const opId = printable(earlier.op.opId);
  const unchecked = `The service does not show ${listSome(notShown)} of the live pentest ${opId}, so compare that in the portal.`;
  const isInDoubt = hidesTag || withoutPasswords(launch.unknown).length > 0;
  return {
    ...plan,
    adopted: earlier.op,
    adopts: earlier.op.opId,
    whyUncertain: isInDoubt ? (inputs.hasUnknown ? "unknown" : "secret") : undefined,
    warnings: notShown.length > 0 && observed.service ? [notice("launch-unchecked", unchecked)] : [],
    notice: notice(
      "op-adopted",
      `Adopted the live pentest ${opId}, which an earlier run launched. Nothing new was launched.`,
    ),
  };
}

function refuseOtherInputs(live: LiveLaunch[], different: string[]): Refusal {
  const ids = live.map(({ op }) => printable(op.opId));
  const detail =
    different.length > 0 ? ` It differs in ${listSome(different.map((path) => printable(path)))}.` : "";
  return refusal(
    `Nothing was launched: this resource already has a live pentest with other inputs (${ids.join(", ")}), from an ` +
      `interrupted run or kept by retainOnDelete.${detail} Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`, then try again.`,
  );
}

/** Without a tag, a live pentest of the same name on the same addresses may be this resource's last launch. */
function refuseIfSameNameIsLive(launch: PartialForm, namesakes: LiveLaunch[]): Refusal | undefined {
  const reached = hidesReach(launch) ? [] : mayAttack(launch.form);
  const twin = namesakes.find(
    ({ shown }) => reached.length === 0 || intersect(reached, mayAttack(shown)).length > 0,
  );
  const opId = twin && printable(twin.op.opId);
  return opId === undefined
    ? undefined
    : refusal(
        `Nothing was launched: the live pentest ${opId} has the same name and may attack the same targets. With launchTag: false it cannot be told from this resource's last launch. Let it finish, run \`pulumi-pentest stop ${opId}\`, or choose another opName.`,
      );
}

function describeStillLive(opId: string, option?: string): string {
  return `Nothing was launched: ${option ?? "Pulumi"} would keep the live pentest ${printable(opId)} running beside the new one. ${adviceForLivePentest(opId, option)}`;
}

function adviceForLivePentest(opId: string, option?: string): string {
  const fix = option
    ? `Remove ${option} and apply, then replace it.`
    : "A parent or a transform has set retainOnDelete or deletedWith, or dropped deleteBeforeReplace: undo that, and apply it without this change first.";
  return `${fix} Or let it finish, or run \`pulumi-pentest stop ${printable(opId)}\`.`;
}

/** As the service shows it, or else as state last saw it. */
function stateOf(prior: OpState, pentest: Pentest | null | undefined): string | undefined {
  return pentest ? pentest.state : (prior.opState ?? undefined);
}

export function planUpdate(inputs: OpInputs, prior: OpState, observed: ObservedOp): OpUpdatePlan | Refusal {
  const { pentest, service } = observed;
  const opId = printable(prior.opId);
  const plan = { inputs, prior, observed };
  if (pentest === null)
    return refusal(
      `${service?.baseUrl} has no pentest ${opId} for this key. Check the id, the key and the region.`,
    );
  const state = stateOf(prior, pentest);
  if (prior.overreached) {
    const warning = `The pentest ${opId} was cancelled, as the service launched more than was sent. Nothing launches until this Op's inputs change.`;
    return {
      ...plan,
      action: isLive(state) ? "abort" : "nothing",
      warnings: [notice("overreached", warning)],
    };
  }
  const needsNothing = !isLive(state) || pentest?.state === "running";
  if (needsNothing || !callsForResume(prior, inputs)) return { ...plan, action: "nothing" };

  if (pentest && !isPaused(state)) {
    return refusal(
      `The pentest ${opId} cannot be resumed: its state is ${printable(state ?? "unknown")}, not paused. Try again once it has paused.`,
    );
  }
  if (service && !service.dialect.can("resume"))
    return refusal(
      `This service has no operation to resume the paused pentest ${opId}. Resume it in the portal, then try again.`,
    );
  const { rules = {} } = inputs;
  const launched = prior.launchedForm && { form: prior.launchedForm, unknown: [] };
  const { problems = [], warnings } = launched ? judgeTime(rules, launched, observed) : {};
  return (
    refusalOf(NOT_RESUMED, [...holdBreaches(rules), ...problems], secretFieldsAtLaunch(inputs)) ?? {
      ...plan,
      action: "resume",
      warnings,
    }
  );
}

function planDelete(prior: Prior<OpState>, observed: ObservedOp): OpDeletePlan | Refusal {
  const { pentest, service, holder } = observed;
  const { opId } = prior.state;
  if (!isLive(stateOf(prior.state, pentest))) return { action: "forget", prior, observed };
  if (observed.isReadopted && !prior.skipsDelete) return refusal(describeStillLive(opId));
  if (holder) {
    const message = `The pentest ${printable(opId)} was not cancelled, as ${quote(parseUrn(holder).name)} holds it now.`;
    return { action: "spare", prior, observed, notice: notice("op-spared", message) };
  }
  if (prior.skipsDelete) return { action: "abandon", prior, observed };
  if (pentest === null) {
    const warnings = [
      notice(
        "op-gone",
        `The service no longer shows the pentest ${printable(opId)}, so there is nothing to cancel.`,
      ),
    ];
    return (
      refuseOtherAccount(`The pentest ${printable(opId)}`, prior.state, service) ?? {
        action: "forget",
        prior,
        observed,
        warnings,
      }
    );
  }
  if (service && !service.dialect.can("cancel")) {
    return refusal(
      `This service has no operation to cancel the live pentest ${printable(opId)}. Stop it in the portal, or set retainOnDelete.`,
    );
  }
  return { action: "cancel", prior, observed };
}
