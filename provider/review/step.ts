/** Plans the steps of a preview as `up` would, and explains each plan. */
import type { Notice } from "../common/notice";
import { listed, ours, type Phrase, say, verbatim } from "../common/phrase";
import type { JsonObject } from "../common/values";
import { showBookkeeping } from "../host/bookkeeping";
import { about } from "../host/contract";
import { mask, readDeclared } from "../host/hidden";
import type { Rules } from "../model/guardrails";
import { type Remark, remark } from "../model/risk/remark";
import {
  type Definition,
  isRefusal,
  type Plan,
  type Prior,
  type Refusal,
  type ReviewedStep,
  type Step,
} from "../resources/definition";
import type { ExplainContext, Explanation, KnownFromState } from "../resources/explanation";
import { type Recorded, type RecordedInputs, readRules } from "../resources/recorded";
import { type ResourceType, withDefinition } from "../resources/registry";
import type { Run } from "../resources/run";
import type { RunnerUser } from "../resources/runnerQueues";
import type { Source } from "../resources/source";
import type { Accounts } from "./accounts";
import { accountIn } from "./accounts";

/** What a preview would do to one of our resources, as Pulumi's JSON has it. */
export interface PreviewStep {
  action: "same" | "create" | "update" | "replace" | "delete";
  urn: string;
  type: ResourceType;
  /** Absent on a delete. */
  inputs?: JsonObject;
  /** From state, as is the next. Absent on a create. */
  outputs?: JsonObject;
  /** As the last apply left them, before any refresh of this preview. */
  lastInputs?: JsonObject;
  skipsDelete?: Prior<unknown>["skipsDelete"];
  /** An earlier run carried out the delete of a replace, and failed at the create. */
  wasDeleted?: boolean;
  /** The dependencies whose replacement makes Pulumi delete this resource, before it creates them again. */
  deletedFor?: string[];
  /** A replace creates first. */
  deletesLast?: boolean;
  replaceReasons: string[];
  /** The URNs of the resources that it waits for. */
  dependencies: string[];
}

export interface StepReview extends Explanation, Pick<Plan, "adopts" | "prediction"> {
  warnings: Notice[];
  isRefused?: boolean;
}

export interface ReviewContext extends ExplainContext {
  run: Run;
  accounts: Accounts;
}

/** A step, read into the types of its resource. Its secrets are hidden. */
export interface ReadStep extends PreviewStep {
  noun: string;
  /** The id of the object in state. */
  id?: string;
  fromState: KnownFromState;
  runnerUser?: RunnerUser;
  /** Absent on a delete, and if Pulumi did not let the provider check them. */
  checked?: RecordedInputs;
  /** The guardrails of the last apply. Absent if they are secret, or the resource is new. */
  lastRules?: Rules;
  /** The create or the update, or what there is to say of it while it is unchanged. */
  explainWrite(context: ReviewContext): Promise<StepReview | undefined>;
  /** The delete, which a replace has too. */
  explainDelete(context: ReviewContext): Promise<StepReview | undefined>;
}

/** The steps of one type of resource. */
export interface ReadSteps {
  steps: ReadStep[];
  /** By URN. It is called once each step has been explained. */
  explainTogether(context: ReviewContext): Map<string, Remark[]>;
}

const UNCHECKED: StepReview = {
  remarks: [
    remark(
      "danger",
      "value-unseen",
      say`Pulumi did not let this provider check it, as its explicit provider has unknown settings. It may do anything.`,
    ),
  ],
  unseen: [{ why: "unknown", what: "its inputs" }],
  warnings: [],
};

/** What Pulumi gives as the reason when it replaces without a `diff`. For `--replace` and a taint it is `id`. */
const EVIDENT_REASONS = ["replaceWith", "deletedWith"];
const FORCING_REASONS = ["id", "provider", ...EVIDENT_REASONS];

export function readSteps(type: ResourceType, steps: PreviewStep[]): ReadSteps {
  return withDefinition(type, (definition): ReadSteps => {
    const read = steps.map((step) => readStep(definition, step));
    const reviewed = read.map((item) => item.reviewed);
    return {
      steps: read.map(({ step }) => step),
      explainTogether: (context) => definition.explainTogether?.(reviewed, context) ?? new Map(),
    };
  });
}

function readStep<Inputs extends RecordedInputs, State extends Recorded, Observed, Own extends Plan>(
  definition: Definition<Inputs, State, Observed, Own>,
  given: PreviewStep,
): { step: ReadStep; reviewed: ReviewedStep<Inputs, State, Observed, Own> } {
  const { urn, action, skipsDelete, replaceReasons } = given;
  const masked = (properties: JsonObject): JsonObject => mask(properties, definition.secretKeys(properties));
  const properties = given.inputs && masked(showBookkeeping(given.inputs));
  const inputs =
    properties && properties.context === undefined ? definition.readInputs(properties) : undefined;
  const state = given.outputs && definition.readState(masked(given.outputs));
  const owner = accountIn(given.outputs);
  const { lastInputs } = given;
  const lastDeclared =
    action === "update" && lastInputs && !lastInputs.__refreshed
      ? readDeclared(masked(showBookkeeping(lastInputs))).form
      : undefined;
  const reviewed: ReviewedStep<Inputs, State, Observed, Own> = { urn, action, inputs, state };

  /** If the service fails to answer, the step is judged as it would be without a key. */
  async function observe(
    step: Step<Inputs, State>,
    { run, accounts, now }: ReviewContext,
  ): Promise<Observed> {
    const { baseUrl } = (step.action === "delete" ? step.prior.state : step.inputs).connection;
    const through = (service: Source["service"]): Promise<Observed> =>
      definition.observe({ phase: "review", run, service, now: () => now, warn: () => {} }, step);
    const knownOwner = baseUrl === state?.connection.baseUrl ? owner : undefined;
    const observed =
      (await accounts.attempt(() => through(() => accounts.find(baseUrl, knownOwner)))) ??
      (await through(async () => undefined));
    if (step.action !== "delete") reviewed.observed = observed;
    return observed;
  }

  async function explain(step: Step<Inputs, State>, context: ReviewContext): Promise<StepReview> {
    const plan = definition.plan(step, await observe(step, context));
    if (isRefusal(plan)) return explainRefusal(plan);
    reviewed[step.action === "delete" ? "deletePlan" : "plan"] = plan;
    const { adopts, prediction, warnings = [] } = plan;
    return {
      ...definition.explain(plan, { ...context, lastDeclared }),
      adopts,
      prediction,
      warnings: warnings.map((warning) => about(urn, warning)),
    };
  }

  /** A preview does not know the id of a template that is being adopted. If it is the same one, `up` replaces nothing. */
  function keepsItsTemplate({ run }: ReviewContext): boolean {
    const next = run.templates.get(String(properties?.templateUrn))?.after?.uuid;
    const last = String(given.outputs?.template);
    return (
      String(replaceReasons) === "template" && !given.wasDeleted && next?.toLowerCase() === last.toLowerCase()
    );
  }

  async function explainWrite(context: ReviewContext): Promise<StepReview | undefined> {
    if (action === "delete") return undefined;
    if (inputs === undefined) return action === "same" ? undefined : UNCHECKED;
    if (state === undefined) return explain({ action: "create", inputs }, context);
    const update = { action: "update", inputs, prior: state } as const;
    if (action === "update" || keepsItsTemplate(context)) return explain(update, context);
    if (action === "same") {
      if (definition.explainUnchanged === undefined) return undefined;
      return {
        ...definition.explainUnchanged(inputs, state, await observe(update, context), context),
        warnings: [],
      };
    }
    const isForced = replaceReasons.every((reason) => FORCING_REASONS.includes(reason));
    const isEvident = replaceReasons.some((reason) => EVIDENT_REASONS.includes(reason));
    const forced = isEvident ? "evident" : isForced ? "hidden" : undefined;
    // After a `diff`, `check` also refuses for an option that the program has only just been given.
    const option = skipsDelete ?? (properties?.retainOnDelete && !isForced ? "retainOnDelete" : undefined);
    const outlives = Boolean(option || given.deletesLast || given.wasDeleted);
    const replaces = { state, skipsDelete: option, outlives };
    return withCause(
      await explain({ action: "create", inputs, replaces, forced }, context),
      isForced,
      replaceReasons,
    );
  }

  const step: ReadStep = {
    ...given,
    inputs: properties,
    noun: definition.noun,
    id: state && definition.idOf(state),
    fromState: state ? definition.recall(state) : {},
    runnerUser: state && definition.runnerUser?.(state),
    checked: inputs,
    lastRules: given.lastInputs && readRules(mask(pickRules(given.lastInputs), [])),
    explainWrite,
    async explainDelete(context) {
      const deletes =
        !given.wasDeleted && (action === "delete" || (action === "replace" && !keepsItsTemplate(context)));
      return deletes && state
        ? explain({ action: "delete", prior: { state, skipsDelete } }, context)
        : undefined;
    },
  };
  return { step, reviewed };
}

function pickRules({ __guardrails, guardrails }: JsonObject): JsonObject {
  return { __guardrails, guardrails };
}

function explainRefusal({ headline, reasons }: Refusal): StepReview {
  const remarks = (reasons.length > 0 ? reasons : [headline]).map((reason) =>
    remark("danger", "refused", say`up will refuse this: ${verbatim(reason)}`),
  );
  return { remarks, warnings: [], isRefused: true };
}

/** Says why the resource is replaced, in the remark that tells of the new attack. */
function withCause(outcome: StepReview, isForced: boolean, reasons: string[]): StepReview {
  const forcedBy = reasons.includes("provider")
    ? "a move to another provider"
    : reasons.includes("deletedWith")
      ? "the replacement of its deletedWith"
      : "--replace, a taint or replaceWith";
  const cause: Phrase = isForced
    ? ours(` The replacement is forced, by ${forcedBy}.`)
    : say` The cause is a change to ${listed(reasons)}.`;
  const remarks = outcome.remarks.map((item) =>
    item.kind === "launch" || item.kind === "recurring-launch"
      ? { ...item, message: [...item.message, ...cause] }
      : item,
  );
  return { ...outcome, remarks };
}
