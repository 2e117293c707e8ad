/** Plans one step of a preview as `up` would, and explains that plan. */
import { listed, say, verbatim } from "../common/phrase";
import type { JsonObject } from "../common/values";
import { about } from "../host/contract";
import { mask } from "../host/hidden";
import type { Rules } from "../model/guardrails";
import { remark } from "../model/risk/remark";
import { isRefusal, type Prior, type Refusal, type Step } from "../resources/definition";
import type { Explanation, Recollection, Surroundings } from "../resources/explanation";
import { type ResourceType, withDefinition } from "../resources/registry";
import type { Run } from "../resources/run";
import type { Source } from "../resources/source";
import type { Accounts } from "./accounts";

/** What a preview would do to one of our resources, as Pulumi's JSON has it. */
export interface PreviewStep {
  action: "same" | "create" | "update" | "replace" | "delete";
  urn: string;
  type: ResourceType;
  /** Absent on a delete. */
  inputs?: JsonObject;
  /** From state. Absent on a create. */
  outputs?: JsonObject;
  skipsDelete?: Prior<unknown>["skipsDelete"];
  replaceReasons: string[];
  /** The URNs of the resources that it waits for. */
  dependencies: string[];
}

export interface Outcome extends Explanation {
  warnings: string[];
  isRefused?: boolean;
}

export interface Scene extends Surroundings {
  run: Run;
  accounts: Accounts;
  now: number;
}

/** A step, read into the types of its resource. */
export interface ReadStep extends PreviewStep {
  noun: string;
  /** The id of the object in state. */
  id?: string;
  recollection: Recollection;
  /** The guardrails in its inputs. Absent if they are secret, or it has no inputs. */
  rules?: Rules;
  /** The create or the update. */
  explainWrite(scene: Scene): Promise<Outcome | undefined>;
  /** The delete, which a replace has too. */
  explainDelete(scene: Scene): Promise<Outcome | undefined>;
}

const UNCHECKED: Outcome = {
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

export function readStep(step: PreviewStep): ReadStep {
  return withDefinition(step.type, (definition): ReadStep => {
    const masked = (properties: JsonObject): JsonObject =>
      mask(properties, definition.secretKeys(properties));
    const isChecked = step.inputs?.context === undefined;
    const inputs = step.inputs && isChecked ? definition.readInputs(masked(step.inputs)) : undefined;
    const state = step.outputs && definition.readState(masked(step.outputs));
    const prior = state && { state, skipsDelete: step.skipsDelete };
    const owner = typeof step.outputs?.companyName === "string" ? step.outputs.companyName : undefined;

    async function explain(
      asked: Step<NonNullable<typeof inputs>, NonNullable<typeof state>>,
      { run, accounts, now, catalogue }: Scene,
    ): Promise<Outcome> {
      const { baseUrl } = (asked.action === "delete" ? asked.prior.state : asked.inputs).connection;
      const source = (service: Source["service"]): Source => ({
        purpose: "review",
        isPreview: true,
        run,
        service,
        now: () => now,
        warn: () => {},
      });
      const find = (): ReturnType<Source["service"]> =>
        accounts.find(baseUrl, baseUrl === state?.connection.baseUrl ? owner : undefined);
      const observed =
        (await accounts.attempt(() => definition.observe(source(find), asked))) ??
        (await definition.observe(
          source(async () => undefined),
          asked,
        ));
      const plan = definition.plan(asked, observed);
      if (isRefusal(plan)) return explainRefusal(plan);
      const warnings = (plan.warnings ?? []).map((warning) => about(step.urn, warning));
      return { ...definition.explain(plan, { catalogue }), warnings };
    }

    return {
      ...step,
      noun: definition.noun,
      id: state && definition.idOf(state),
      recollection: state ? definition.recall(state) : {},
      rules: inputs?.rules,
      async explainWrite(scene) {
        if (step.action === "same" || step.action === "delete") return undefined;
        if (inputs === undefined) return UNCHECKED;
        if (step.action === "update" && state)
          return explain({ action: "update", inputs, prior: state }, scene);
        return withCause(
          await explain({ action: "create", inputs, replaces: prior }, scene),
          step.replaceReasons,
        );
      },
      async explainDelete(scene) {
        const deletes = step.action === "delete" || step.action === "replace";
        return deletes && prior ? explain({ action: "delete", prior }, scene) : undefined;
      },
    };
  });
}

function explainRefusal({ headline, reasons }: Refusal): Outcome {
  const remarks = (reasons.length > 0 ? reasons : [headline]).map((reason) =>
    remark("danger", "refused", say`up will refuse this: ${verbatim(reason)}`),
  );
  return { remarks, warnings: [], isRefused: true };
}

function withCause(outcome: Outcome, reasons: string[]): Outcome {
  if (reasons.length === 0) return outcome;
  const cause = say` The cause is a change to ${listed(reasons)}.`;
  const remarks = outcome.remarks.map((item) =>
    item.kind === "launch" ? { ...item, message: [...item.message, ...cause] } : item,
  );
  return { ...outcome, remarks };
}
