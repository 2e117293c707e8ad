/** `Op`: one launch of a pentest. The members below are in the order in which a run comes to them. */
import { readScriptUrl } from "../../api/operations/ops";
import { findPentest } from "../../api/operations/pentests";
import type { Service } from "../../api/service";
import { formatNotice, notice } from "../../common/notice";
import { printable } from "../../common/text";
import { visible } from "../../host/hidden";
import { scansRanges } from "../../model/form/opTypes";
import { isLive } from "../../pentests/states";
import { readServiceFacts, recordedAccount } from "../account";
import type { Definition } from "../definition";
import { OP_INPUTS } from "../inputNames";
import { writeState } from "../recorded";
import { applyOp } from "./apply";
import { checkOp } from "./check";
import { diffOp } from "./diff";
import { explainOp } from "./explain";
import { type ObservedOp, observeOp } from "./observe";
import { type OpPlan, planOp } from "./plan";
import { type OpInputs, type OpState, opSecretKeys, progressOf, readOpInputs, readOpState } from "./state";

export const op: Definition<OpInputs, OpState, ObservedOp, OpPlan> = {
  noun: "Op",
  inputNames: OP_INPUTS,
  readInputs: readOpInputs,
  readState: readOpState,
  writeState,
  secretKeys: opSecretKeys,
  idOf: ({ opId }) => opId,

  // Every preview and `up` validates the inputs. For a new Op it also plans the launch, so that a refusal comes
  // before a replace has cancelled the old pentest.
  check: checkOp,
  plansInCheck: () => true,

  // An Op that exists is launched again if its own form, its triggers or the choice of template has changed. The old
  // pentest is cancelled first. Any other change only rewrites the record, or resumes a paused pentest.
  diff: diffOp,
  deletesFirst: true,

  // A create reads the template and looks for this resource's earlier pentests. It then launches, adopts a launch
  // that was interrupted, or refuses. A delete cancels the pentest, unless it has stopped or another resource holds it.
  observe: observeOp,
  plan: planOp,
  apply: applyOp,

  // `review` calls `explain` in place of `apply`.
  explain: explainOp,

  // What the stack's other launches must know: its pentest may be theirs to adopt, or ahead of them on a Runner.
  recall: (state) =>
    mayBeLive(state)
      ? {
          pentest: {
            opId: state.opId,
            state: state.opState ?? undefined,
            name: visible(state.name ?? undefined),
          },
        }
      : {},
  runnerUser: (state) =>
    state.launchedForm && mayBeLive(state) ? { opId: state.opId, form: state.launchedForm } : undefined,

  // A refresh updates the progress. A launch is a past event, so it cannot drift.
  refresh: refreshOp,
  drift: null,
};

function mayBeLive({ opState }: OpState): boolean {
  return isLive(opState ?? undefined);
}

/** Never drops the op: the next `up` would launch it again. */
async function refreshOp(prior: OpState, service: Service): Promise<{ state: OpState }> {
  const pentest = await findPentest(service, prior.opId);
  if (pentest === undefined) {
    service.runtime.warn(
      formatNotice(
        notice(
          "op-gone",
          `The service no longer shows the pentest ${printable(prior.opId)}. It stays in state, so that it is not launched again.`,
        ),
      ),
    );
    return { state: prior };
  }
  const lacksScript = !prior.agentScriptUrl && isLive(pentest.state) && scansRanges(prior.launchedForm ?? {});
  // A Read-only key may be denied the script, which is no reason to fail.
  const scriptUrl = lacksScript
    ? await readScriptUrl(service, prior.opId).catch(() => undefined)
    : prior.agentScriptUrl;
  const account = recordedAccount(await readServiceFacts(service));
  return { state: { ...prior, ...progressOf(pentest), ...account, agentScriptUrl: scriptUrl ?? null } };
}
