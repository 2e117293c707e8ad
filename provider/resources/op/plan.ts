import type { Pentest } from "../../api/types";
import { printable, quote } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { holdBreaches } from "../../model/guardrails";
import { isLive, isPaused } from "../../pentests/states";
import { unlessOwnAccount } from "../account";
import { type Plan, type Prior, type Refusal, refusal, refusalOf } from "../definition";
import { callsForResume, NOT_RESUMED } from "./diff";
import { judgeTime } from "./launchForm";
import type { ObservedOp, OpStep } from "./observe";
import { type LaunchPlan, planLaunch } from "./planLaunch";
import { type OpInputs, type OpState, secretFieldsAtLaunch } from "./state";

/** The record is rewritten. `abort` cancels a pentest that overreached and is still live. */
export interface UpdatePlan extends Plan {
  action: "nothing" | "resume" | "abort";
  inputs: OpInputs;
  prior: OpState;
  observed: ObservedOp;
}

/** The record leaves state. */
export interface DeletePlan extends Plan {
  /** `spare`: another resource holds the pentest. `abandon`: Pulumi will not call `delete`. */
  action: "cancel" | "forget" | "spare" | "abandon";
  prior: Prior<OpState>;
  observed: ObservedOp;
}

export type OpPlan = LaunchPlan | UpdatePlan | DeletePlan;

export function planOp(step: OpStep, observed: ObservedOp): OpPlan | Refusal {
  if (step.action === "create") return planLaunch(step.inputs, step.replaces, observed);
  return step.action === "update"
    ? planUpdate(step.inputs, step.prior, observed)
    : planDelete(step.prior, observed);
}

/** As the service shows it, or else as state last saw it. */
function stateOf(prior: OpState, pentest: Pentest | null | undefined): string | undefined {
  return pentest ? pentest.state : (prior.opState ?? undefined);
}

function planUpdate(inputs: OpInputs, prior: OpState, observed: ObservedOp): UpdatePlan | Refusal {
  const { pentest, service } = observed;
  const opId = printable(prior.opId);
  const plan = { inputs, prior, observed };
  if (pentest === null)
    return refusal(
      `${service?.baseUrl} has no pentest ${opId} for this key. Check the id, the key and the region.`,
    );
  const state = stateOf(prior, pentest);
  if (prior.overreached) {
    const warning = `The pentest ${opId} was cancelled, as the service launched more than was sent. Nothing launches until this Op's inputs change, or it is replaced.`;
    return { ...plan, action: isLive(state) ? "abort" : "nothing", warnings: [warning] };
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

function planDelete(prior: Prior<OpState>, observed: ObservedOp): DeletePlan | Refusal {
  const { pentest, service, holder } = observed;
  const { opId, companyName: owner } = prior.state;
  if (!isLive(stateOf(prior.state, pentest))) return { action: "forget", prior, observed };
  if (holder) {
    const notice = `The pentest ${printable(opId)} was not cancelled, as ${quote(parseUrn(holder).name)} holds it now.`;
    return { action: "spare", prior, observed, notice };
  }
  if (prior.skipsDelete) return { action: "abandon", prior, observed };
  if (pentest === null) {
    const warnings = [
      `The service no longer shows the pentest ${printable(opId)}, so there is nothing to cancel.`,
    ];
    return (
      unlessOwnAccount({ noun: "pentest", id: opId, owner }, service?.companyName) ?? {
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
