import { isLive } from "../../pentests/states";
import type { Definition } from "../definition";
import { OP_INPUTS } from "../inputNames";
import { writeState } from "../recorded";
import { applyOp, refreshOp } from "./apply";
import { checkOp } from "./check";
import { diffOp } from "./diff";
import { explainOp, recallOp } from "./explain";
import { type ObservedOp, observeOp } from "./observe";
import { type OpPlan, planOp } from "./plan";
import { type OpInputs, type OpState, opSecretKeys, readOpInputs, readOpState } from "./state";

export const op: Definition<OpInputs, OpState, ObservedOp, OpPlan> = {
  noun: "Op",
  inputNames: OP_INPUTS,
  deletesFirst: true,
  check: checkOp,
  plansInCheck: () => true,
  readInputs: readOpInputs,
  readState: readOpState,
  writeState,
  secretKeys: opSecretKeys,
  idOf: ({ opId }) => opId,
  diff: diffOp,
  observe: observeOp,
  plan: planOp,
  apply: applyOp,
  explain: explainOp,
  recall: recallOp,
  runnerUser: ({ opId, opState, launchedForm: form }) =>
    form && isLive(opState ?? undefined) ? { opId, form } : undefined,
  refresh: refreshOp,
  drift: null,
};
