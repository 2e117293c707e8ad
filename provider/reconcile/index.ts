/**
 * Brings a stack's schedules into line with what was last applied, plus the checkout's hold and freezes. Each
 * schedule gets the update that `up` would give it, from the inputs in state. No program runs, so nothing that
 * waits for approval can be applied, and no other resource is touched.
 * @module
 */
import pLimit from "p-limit";
import type { ServiceConnection } from "../api/connection";
import type { Runtime } from "../api/runtime";
import { Services } from "../api/service";
import { describeError, messageOf, PentestError } from "../common/error";
import { describeNotice, parseNotice } from "../common/notice";
import { isObject, type JsonObject, tryJson } from "../common/values";
import { hideBookkeeping, showBookkeeping } from "../host/bookkeeping";
import { parseUrn, type StackIdentity } from "../host/contract";
import { reveal } from "../host/hidden";
import { SECRET_URL, seal, secretNamesOf } from "../host/secrets";
import { fullyKnown } from "../model/form/partial";
import { REACH_FIELDS } from "../model/form/reach";
import { declaredReach } from "../model/guardrails";
import { type AddressSet, EVERY_ADDRESS } from "../model/scope/addresses";
import { lifecycleOf } from "../resources/lifecycle";
import { readRules, writeRules } from "../resources/recorded";
import type { ResourceType } from "../resources/registry";
import { Run } from "../resources/run";
import { schedule } from "../resources/schedule";
import type { SchedulePlan } from "../resources/schedule/plan";
import type { SuspensionReason } from "../resources/schedule/state";
import { declaredForm } from "../resources/template/link";
import { type OrphanResults, suspendOrphans } from "./orphans";
import { type StateUpdate, type StateUpdates, updateKey } from "./refreshChannel";
import { addRestrictions, type CheckedOutGuardrails } from "./restrictions";

export { findProjectFile } from "../host/projectFile";
export { RECONCILE_SOCKET, type StateUpdates } from "./refreshChannel";
export { readCheckedOutGuardrails, type StackConfig } from "./restrictions";

const SCHEDULES_AT_ONCE = 32;

/** One of our resources in a stack's export, with its secrets shown. */
export interface AppliedResource {
  urn: string;
  id: string;
  type: ResourceType;
  inputs: JsonObject;
  outputs: JsonObject;
}

/** What became of one schedule. The texts are printable, and hold no secret. */
export interface ReconciledSchedule {
  name: string;
  /** What was changed in the service, if anything was. */
  change?: string;
  error?: string;
}

export interface Reconciliation {
  schedules: ReconciledSchedule[];
  orphans: OrphanResults;
  updates: StateUpdates;
}

interface ReconcileJob {
  services: Services;
  run: Run;
  stack: StackIdentity;
  checkedOut: CheckedOutGuardrails;
  /** The outputs of each template, by its id. */
  templates: Map<string, JsonObject>;
}

export async function reconcileSchedules(
  stack: StackIdentity,
  resources: AppliedResource[],
  checkedOut: CheckedOutGuardrails,
  runtime: Runtime,
): Promise<Reconciliation> {
  const run = new Run();
  const warn = (line: string): void => runtime.warn(run.secretUrls.redact(describeNotice(parseNotice(line))));
  const services = new Services({ ...runtime, warn });
  const ofType = (wanted: ResourceType): AppliedResource[] => resources.filter(({ type }) => type === wanted);
  const templates = new Map(ofType("OpTemplate").map(({ id, outputs }) => [id, reveal(outputs)]));
  const job = { services, run, stack, checkedOut, templates };
  const limit = pLimit(SCHEDULES_AT_ONCE);
  const updates: StateUpdates = {};
  const reconciling = ofType("Schedule").map((resource) =>
    limit(async () => {
      const update: StateUpdate = {};
      updates[updateKey(resource.id, resource.outputs)] = update;
      const { name } = parseUrn(resource.urn);
      return reconcileOne(job, resource, update).then(
        (change) => ({ name, change }),
        (error: unknown) => ({ name, error: run.secretUrls.redact(describeError(error)) }),
      );
    }),
  );
  const schedules = await Promise.all(reconciling);
  const held = new Set(ofType("Schedule").map(({ outputs }) => String(outputs.scheduleName)));
  const orphans = await suspendOrphans(job, stack, connectionsOf(resources, run), held);
  return { schedules, orphans, updates };
}

/** An `Op` is left out. It is a record of the past, and its key may be long gone. */
function connectionsOf(resources: AppliedResource[], run: Run): ServiceConnection[] {
  return resources.flatMap(({ type, outputs }) => {
    const { connection } = reveal({ connection: outputs.connection });
    if (type === "Op" || !isObject(connection)) return [];
    if (secretNamesOf(outputs.secrets).includes(SECRET_URL)) run.secretUrls.add(String(connection.baseUrl));
    return [connection];
  });
}

/** @param update is filled in as the work goes on, so that a hold is recorded even if the service then fails */
async function reconcileOne(
  job: ReconcileJob,
  { id, urn, ...stored }: AppliedResource,
  update: StateUpdate,
): Promise<string | undefined> {
  const { services, run, checkedOut } = job;
  let inputs = showBookkeeping(reveal(stored.inputs));
  const template = job.templates.get(String(inputs.template));
  // Releases before 0.4.0 recorded neither of these. Without them the run would get another owner, and no passwords.
  if (inputs.organization === undefined) {
    const sprays = Array.isArray(template?.passwordsToSpray) && template.passwordsToSpray.length > 0;
    inputs = { ...inputs, organization: job.stack.organization, __sprays: sprays || undefined };
  }
  const applied = readRules(inputs);
  if (applied === undefined)
    throw new PentestError("Its guardrails cannot be read from state. Apply the stack.");
  const now = services.runtime.now();
  const rules = addRestrictions(applied, checkedOut, { urn, reach: reachOf(inputs, template), now });
  if (rules !== applied) {
    // Recorded among the inputs, a restriction stays until an apply replaces them, and a review shows that.
    inputs = {
      ...inputs,
      __guardrails: writeRules(rules),
      ...(rules.hold !== undefined && { onHold: true }),
    };
    const secretKeys = [...schedule.secretKeys(inputs), ...(rules.isSecret ? ["__guardrails"] : [])];
    update.inputs = hideBookkeeping(seal(inputs, secretKeys));
  }
  if (template) handOverTemplate(run, inputs, template);

  let change: string | undefined;
  const apply: typeof schedule.apply = (plan, source) => {
    change = describeChange(plan);
    return schedule.apply(plan, source);
  };
  const provider = lifecycleOf("Schedule", { ...schedule, apply }, services, run);
  try {
    update.props = (await provider.update(id, reveal(stored.outputs), inputs)).outs;
    return change;
  } catch (error) {
    // The error of a change that was partly made carries the state that it left.
    if (isObject(error) && isObject(error.properties)) update.props = error.properties;
    throw new PentestError(messageOf(error));
  }
}

/** The most that the applied code lets a schedule attack. Which freezes it keeps must not give a secret scope away. */
function reachOf(inputs: JsonObject, template: JsonObject | undefined): AddressSet {
  const { __templateForm: json } = inputs;
  const form = declaredForm(typeof json === "string" ? json : undefined);
  const isSecret = REACH_FIELDS.some((name) => secretNamesOf(template?.secrets).includes(name));
  return (form && !isSecret && declaredReach(fullyKnown({}), fullyKnown(form))) || EVERY_ADDRESS;
}

/** Tells the schedule which of its template's values the code has accepted, as the program would. */
function handOverTemplate(run: Run, inputs: JsonObject, template: JsonObject): void {
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  // A refresh puts the portal's values in the template's own inputs. The schedule's copy is the code's.
  const declared = tryJson(text(inputs.__templateForm) ?? "");
  if (!isObject(declared)) return;
  const isSealed = inputs.templateSealed === true;
  run.handovers.set(String(inputs.declaredAs), {
    uuid: String(inputs.template),
    declared,
    lastReply: text(template.__heldForm),
    accepted: text(template.__accepted),
    hasSecretScope: isSealed,
    isSealed,
  });
}

const SUSPENDED_FOR: Record<SuspensionReason, string> = {
  code: "it has enabled: false",
  hold: "the guardrails have a hold",
  freeze: "a freeze",
  breach: "it breaks the guardrails",
  template: "its template was changed in the portal",
  finished: "its date has passed",
};

function describeChange(plan: SchedulePlan): string | undefined {
  if ("deleted" in plan) return undefined;
  if (plan.calls.length === 0)
    return plan.strays.length > 0 ? "suspended the schedule that it had under another name" : undefined;
  if (plan.action === "wait") return "it is stopped, so its pentest was paused";
  if (plan.action === "suspend")
    return plan.suspension ? `suspended (${SUSPENDED_FOR[plan.suspension.reason]})` : "suspended";
  if (plan.existing?.cron.run === undefined) return "restored, so it launches again";
  const actions = new Set(plan.calls.flatMap((call) => ("action" in call ? call.action : [])));
  const lines = `its ${[...actions].sort().join(", ")}`;
  if (actions.size === 0) return "paused its pentest";
  return plan.cancels === "wider" ? `narrowed ${lines}, with its template` : `rewrote ${lines}`;
}
