import { ours, type Phrase, say } from "../../common/phrase";
import { parseUrn } from "../../host/contract";
import { visible } from "../../host/hidden";
import { remark } from "../../model/risk/remark";
import { isLive } from "../../pentests/states";
import type { Explanation, Recollection, Surroundings, Unseen } from "../explanation";
import { explainLaunch } from "./explainLaunch";
import type { DeletePlan, OpPlan, UpdatePlan } from "./plan";
import type { OpState } from "./state";

const NOT_ASKED: Unseen[] = [{ why: "unread", what: "the live pentests" }];

export function explainOp(plan: OpPlan, surroundings: Surroundings): Explanation {
  if ("launch" in plan) return explainLaunch(plan, surroundings);
  return "inputs" in plan ? explainUpdate(plan) : explainDelete(plan);
}

export function recallOp({ opId, name, opState }: OpState): Recollection {
  const state = opState ?? undefined;
  return isLive(state) ? { pentest: { opId, state, name: visible(name ?? undefined) } } : {};
}

/** By the label that the portal shows, where that is no secret. */
function pentestOf({ opId, launchedForm }: OpState): Phrase {
  const label = launchedForm?.opName?.replace(/ \[iac:[^\]]*\]$/, "");
  return label ? say`the pentest ${label} (${opId})` : say`the pentest ${opId}`;
}

function explainUpdate({ action, inputs, prior, observed }: UpdatePlan): Explanation {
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
    [prior, inputs].some(({ declared }) => declared.unknown.includes("startPaused"))
  )
    unseen.push({ why: "secret", what: "what it resumes" });
  return { remarks: [remark("caution", "resume", say`Resumes ${pentest}, if it is paused.`)], unseen };
}

function explainDelete({ action, prior, observed }: DeletePlan): Explanation {
  const pentest = pentestOf(prior.state);
  const heir = parseUrn(observed.holder ?? "").name;
  const remarks = {
    forget: remark(
      "info",
      "op-forgotten",
      say`Forgets ${pentest}, which has stopped. Its results stay in the portal.`,
    ),
    spare: remark("info", "op-spared", say`Leaves ${pentest} to ${heir}. Nothing is cancelled.`),
    abandon: remark(
      "caution",
      "op-retained",
      say`Forgets ${pentest} without cancelling it (${ours(prior.skipsDelete ?? "")}).`,
    ),
    cancel: remark("caution", "cancel", say`Cancels ${pentest}, if it is still live.`),
  };
  return { remarks: [remarks[action]], unseen: action === "cancel" && !observed.pentest ? NOT_ASKED : [] };
}
