/** What each resource must provide. The lifecycle, `review` and `drift` are written once, on top of this. */

import type { Service } from "../api/service";
import { PentestError } from "../common/error";
import type { Notice } from "../common/notice";
import { describeProblem, type Problem } from "../common/problem";
import type { JsonObject } from "../common/values";
import type { StackIdentity } from "../host/contract";
import type { Remark } from "../model/risk/remark";
import type { Check } from "./check";
import type {
  Drift,
  DriftSubject,
  ExplainContext,
  Explanation,
  KnownFromState,
  Prediction,
  Unmanaged,
} from "./explanation";
import type { Recorded, RecordedInputs } from "./recorded";
import type { RunnerUser } from "./runnerQueues";
import type { Phase, Source } from "./source";

/** A resource as state has it. */
export interface Prior<State> {
  state: State;
  /** The option under which Pulumi will not call `delete`. */
  skipsDelete?: "retainOnDelete" | "deletedWith";
}

/** The resource whose place a new one takes. */
export interface Replaced<State> extends Prior<State> {
  /**
   * Pulumi does not delete it before the create: it skips the delete, or does that last. A parent or a transform
   * can cause that unseen, so at apply it is set for whatever this process has not deleted.
   */
  outlives: boolean;
}

export interface CreateStep<Inputs, State> {
  action: "create";
  inputs: Inputs;
  /** The provider knows of it only if Pulumi asked for a `diff` or a delete. A review always does. */
  replaces?: Replaced<State>;
  /**
   * Set if Pulumi replaces without a `diff`. After `replaceWith` or `deletedWith` the provider can tell that this
   * is a replace (`evident`). After `--replace`, a taint or a deleted dependency, it looks like a first create.
   */
  forced?: "evident" | "hidden";
}

/** What Pulumi asks for. A replace is a create that names what it replaces, and a delete. */
export type Step<Inputs, State> =
  | CreateStep<Inputs, State>
  | { action: "update"; inputs: Inputs; prior: State }
  /** `successor` is set if the delete is the first half of a replace. */
  | { action: "delete"; prior: Prior<State>; successor?: Inputs };

export interface Plan {
  action: string;
  /** Said whenever this is planned: by a preview, by `up` and by `review`. */
  warnings?: Notice[];
  /** Said once it has been carried out. */
  notice?: Notice;
  /** For the steps that follow: the id of the existing object that a create takes over. */
  adopts?: string;
  /** For the steps that follow: the template that this one writes. */
  prediction?: Prediction;
}

/** The plan to do nothing and fail. */
export interface Refusal {
  action: "refuse";
  headline: string;
  reasons: string[];
}

export interface Diff {
  changes: boolean;
  /** The inputs whose change calls for a replace. */
  replaces?: string[];
}

/** The step failed, but the object exists, and state must record it as it is now. */
export class PartialFailure<State> extends PentestError {
  readonly state: State;
  /** Repeating the step, as an `onError` hook does, cannot make it succeed. */
  readonly isFinal: boolean;

  constructor(message: string, state: State, isFinal = false) {
    super(message);
    this.state = state;
    this.isFinal = isFinal;
  }
}

export interface Definition<
  Inputs extends RecordedInputs,
  State extends Recorded,
  Observed,
  Own extends Plan,
> {
  /** What the service's object is called, in a sentence. */
  noun: string;
  /** The inputs that a program may write, beside `connection`. */
  inputNames: readonly string[];
  /** A replace deletes the old object before it creates the new one. */
  deletesFirst: boolean;
  /** Why `ignoreChanges: ["*"]` is refused, if it is. Under that option `check` has nothing to check. */
  refusesIgnoringAll?: string;

  /** Checks what the program wrote, and gives the inputs to record beside the form and the connection. */
  check(check: Check): Promise<JsonObject>;
  /** Whether `check` also plans a create, so that a refusal fails a preview, or a replace before its delete. */
  plansInCheck(inputs: Inputs, phase: Phase): boolean;
  /** Both accept hidden values. `readState` is where state of an older format is migrated. */
  readInputs(properties: JsonObject): Inputs;
  readState(properties: JsonObject): State;
  writeState(state: State): JsonObject;
  /** The secret members of inputs or outputs, beside the secret fields themselves. */
  secretKeys(properties: JsonObject): string[];
  /** The object's id in the service. */
  idOf(state: State): string;
  /** @param last the inputs of the last run, which are newer than state if that run found nothing to change */
  diff(prior: State, inputs: Inputs, source: Source, last: JsonObject): Diff | Promise<Diff>;

  /** All the reads. */
  observe(source: Source, step: Step<Inputs, State>): Promise<Observed>;
  /** Pure. Decides what the step does, and predicts what it leaves for later steps. */
  plan(step: Step<Inputs, State>, observed: Observed): Own | Refusal;
  /** All the writes. It gives the new state, or nothing after a delete. */
  apply(plan: Own, source: Source): Promise<State | undefined>;
  /** Pure. What the plan means, for a reviewer. */
  explain(plan: Own, context: ExplainContext): Explanation;
  /** Pure. If it is there, a review also observes a resource that Pulumi leaves unchanged, as for an update. */
  explainUnchanged?(inputs: Inputs, prior: State, observed: Observed, context: ExplainContext): Explanation;
  /** Pure. More remarks, by URN, on what shows only when all of a preview's resources of this type are seen together. */
  explainTogether?(
    steps: ReviewedStep<Inputs, State, Observed, Own>[],
    context: ExplainContext,
  ): Map<string, Remark[]>;
  /** Pure. What state alone tells a review about the other steps. */
  recall(state: State): KnownFromState;
  /** Pure. The pentest that it may have on a Runner, for which the stack's launches would wait. */
  runnerUser?(state: State): RunnerUser | undefined;

  /** Nothing, if the object is gone. With `inputs`, Pulumi shows how they differ from the code. */
  refresh(prior: State, service: Service): Promise<{ state: State; inputs?: JsonObject } | undefined>;
  /** What the portal has changed, and what else the account has. `null` for a record of a past event. */
  drift:
    | ((
        service: Service,
        subjects: DriftSubject<State>[],
        stack: StackIdentity | undefined,
      ) => Promise<{ drifts: Drift[] } & Unmanaged>)
    | null;
}

/** One resource of a preview, once each has been planned. */
export interface ReviewedStep<Inputs, State, Observed, Own> {
  urn: string;
  action: "same" | "create" | "update" | "replace" | "delete";
  inputs?: Inputs;
  state?: State;
  /** For its create or update, or while it is unchanged. */
  observed?: Observed;
  /** Of its create or update, unless that is refused. */
  plan?: Own;
  /** Of its delete, likewise. */
  deletePlan?: Own;
}

/** A refusal if there are any problems. */
export function refusalOf(
  headline: string,
  problems: Problem[],
  secretFields: readonly string[] = [],
): Refusal | undefined {
  const reasons = problems.map((problem) => describeProblem(problem, secretFields));
  return reasons.length === 0 ? undefined : { action: "refuse", headline, reasons };
}

/** A refusal that is one message. */
export function refusal(headline: string): Refusal {
  return { action: "refuse", headline, reasons: [] };
}

export function isRefusal(plan: Plan): plan is Refusal {
  return plan.action === "refuse";
}

export function toError({ headline, reasons }: Refusal): PentestError {
  return new PentestError([headline, ...reasons.map((reason) => `  ${reason}`)].join("\n"));
}
