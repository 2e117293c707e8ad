/** Makes a Pulumi dynamic provider of a resource's definition. */

import type { ServiceConnection } from "../api/connection";
import { type Services, whileRateLimited } from "../api/service";
import { describeError } from "../common/error";
import { formatNotice, type Notice } from "../common/notice";
import type { JsonObject } from "../common/values";
import { hideBookkeeping, showBookkeeping } from "../host/bookkeeping";
import { readContext } from "../host/context";
import { about } from "../host/contract";
import { type DynamicProvider, forHost, HalfMade } from "../host/provider";
import { SECRET_URL, seal } from "../host/secrets";
import { Check } from "./check";
import {
  type CreateStep,
  type Definition,
  isRefusal,
  PartialFailure,
  type Plan,
  type Refusal,
  type Step,
  toError,
} from "./definition";
import { type Recorded, type RecordedInputs, readRules } from "./recorded";
import type { Run } from "./run";
import { isDryRun, type Phase, requireService, type Source } from "./source";

/** What Pulumi's calls so far have shown of a resource that the program declares. */
interface CheckedResource<State> {
  phase: Phase;
  /** The inputs of the last run. */
  last: JsonObject;
  /** Set by `diff`. */
  diffed?: { state: State; replaces: string[] };
  /** Set by a second `check`, which means that it is being replaced. It has the old state if there was a `diff`. */
  replacement?: { state?: State };
  /** How its create has failed, if that left an object behind. */
  halfMade?: PartialFailure<State>;
}

export function lifecycleOf<
  Inputs extends RecordedInputs,
  State extends Recorded,
  Observed,
  Own extends Plan,
>(
  type: string,
  definition: Definition<Inputs, State, Observed, Own>,
  services: Services,
  run: Run,
): DynamicProvider {
  const { now } = services.runtime;
  const warn = (item: Notice): void => {
    const shown = run.notices.toPrint(item);
    if (shown) services.runtime.warn(formatNotice(shown));
  };
  const resources = new Map<string, CheckedResource<State>>();
  /** By its own URN and by each former one: a resource that is about to be created, or created again. */
  const toCreate = new Map<string, Inputs>();
  /** By the URN of its successor: what this process has deleted as the first half of a replace. */
  const deletedFor = new Map<string, State>();

  function readInputs(properties: JsonObject): Inputs {
    const inputs = definition.readInputs(showBookkeeping(properties));
    return { ...inputs, rules: run.rules.get(inputs.declaredAs) ?? inputs.rules };
  }

  function sourceFor({ connection, secrets }: Recorded, phase: Phase): Source {
    if (secrets?.[SECRET_URL]) run.secretUrls.add(connection.baseUrl);
    const open = (known: ServiceConnection): ReturnType<Source["service"]> =>
      isDryRun(phase) ? services.openIfPossible(known) : services.open(known);
    const isKnown = phase === "apply" || URL.canParse(connection.baseUrl ?? "");
    return { phase, run, now, warn, service: async () => (isKnown ? open(connection) : undefined) };
  }

  async function plan(step: Step<Inputs, State>, source: Source, urn: string): Promise<Own | Refusal> {
    const planned = definition.plan(step, await definition.observe(source, step));
    if (!isRefusal(planned)) for (const warning of planned.warnings ?? []) warn(about(urn, warning));
    return planned;
  }

  async function carryOut(step: Step<Inputs, State>, subject: Recorded): Promise<State | undefined> {
    const source = sourceFor(subject, "apply");
    const planned = await plan(step, source, subject.declaredAs);
    if (isRefusal(planned)) throw toError(planned);
    const state = await definition.apply(planned, source);
    if (planned.adopts) run.claims.adopt(subject.declaredAs, planned.adopts);
    if (planned.notice) warn(about(subject.declaredAs, planned.notice));
    return state;
  }

  async function create(inputs: Inputs): Promise<State | undefined> {
    const resource = resources.get(inputs.declaredAs);
    if (resource?.halfMade) return finishCreate(inputs, resource.halfMade);
    const service = await requireService(sourceFor(inputs, "apply"));
    const { replacement } = resource ?? {};
    const deleted = deletedFor.get(inputs.declaredAs);
    const state = deleted ?? replacement?.state;
    const step: CreateStep<Inputs, State> = {
      action: "create",
      inputs,
      replaces: state && { state, outlives: deleted === undefined },
      forced: replacement && !replacement.state ? "evident" : undefined,
    };
    for (const urn of [inputs.declaredAs, ...inputs.formerUrns]) toCreate.delete(urn);
    try {
      // Each attempt observes afresh, so nothing is sent again until a look has found nothing.
      return await whileRateLimited(service, () => carryOut(step, inputs));
    } catch (error) {
      if (resource && error instanceof PartialFailure) resource.halfMade = error;
      throw error;
    }
  }

  /** An `onError` hook repeats a create that left an object behind. That is an update, as in the next `up`. */
  async function finishCreate(
    inputs: Inputs,
    { message, state: prior, isFinal }: PartialFailure<State>,
  ): Promise<State | undefined> {
    const state = await carryOut({ action: "update", inputs, prior }, inputs).catch((error: unknown) => {
      // Pulumi records only what the last attempt gives it.
      throw error instanceof PartialFailure
        ? error
        : new PartialFailure(isFinal ? message : describeError(error), prior);
    });
    if (isFinal) throw new PartialFailure(message, state);
    return state;
  }

  async function write(work: Promise<State | undefined>): Promise<{ id: string; outs: JsonObject }> {
    try {
      const state = await work;
      if (state === undefined) throw new Error(`${type} gave no state.`);
      run.claims.add(state.declaredAs, definition.idOf(state));
      return { id: definition.idOf(state), outs: outputsOf(state) };
    } catch (error) {
      if (!(error instanceof PartialFailure)) throw error;
      throw new HalfMade(error.message, definition.idOf(error.state), outputsOf(error.state));
    }
  }

  function sealed(properties: JsonObject): JsonObject {
    const rules = readRules(properties)?.isSecret ? ["__guardrails"] : [];
    return seal(properties, [...definition.secretKeys(properties), ...rules]);
  }

  function inputsOf(properties: JsonObject): JsonObject {
    return hideBookkeeping(sealed(properties));
  }

  function outputsOf(state: State): JsonObject {
    return sealed(definition.writeState(state));
  }

  async function planInCheck(
    check: Check,
    properties: JsonObject,
    earlier?: CheckedResource<State>,
  ): Promise<void> {
    const { urn, retainOnDelete } = check.context;
    const inputs = readInputs(properties);
    for (const name of [urn, ...inputs.formerUrns]) toCreate.set(name, inputs);
    if (!definition.plansInCheck(inputs, check.phase)) return;
    // Pulumi goes by the option in state, of which only the last inputs tell us.
    const outlives = Boolean(retainOnDelete || earlier?.last.retainOnDelete);
    const skipsDelete = outlives ? ("retainOnDelete" as const) : undefined;
    const replaces = earlier?.diffed && { state: earlier.diffed.state, skipsDelete, outlives };
    const planned = await plan({ action: "create", inputs, replaces }, sourceFor(inputs, check.phase), urn);
    if (isRefusal(planned))
      check.fail(...(planned.reasons.length > 0 ? planned.reasons : [planned.headline]));
  }

  const provider: DynamicProvider = {
    async check(stored, news) {
      const olds = showBookkeeping(stored);
      const context = readContext(news);
      const { refusesIgnoringAll: reason, inputNames } = definition;
      if (reason && (context === undefined || context.ignoreChanges?.includes("*")))
        return { inputs: {}, failures: [{ property: "", reason }] };
      // `ignoreChanges: ["*"]` has put the old inputs in place of all the new ones.
      if (context === undefined) {
        resources.set(definition.readInputs(olds).declaredAs, { phase: "check", last: olds });
        return {
          inputs: inputsOf({ ...olds, __guardrailsChanged: undefined, __ignored: "*" }),
          failures: [],
        };
      }

      const { urn } = context;
      const earlier = resources.get(urn);
      const replaceReasons = earlier?.diffed?.replaces;
      const check = new Check(services, run, warn, { type, inputNames, context, olds, news, replaceReasons });
      // If `diff` asked for none, Pulumi is finishing an earlier run's replace whose change has been taken back.
      const isReplace = earlier !== undefined && check.isNew && replaceReasons?.length !== 0;
      const replacement = isReplace ? { state: earlier.diffed?.state } : undefined;
      resources.set(urn, { phase: check.phase, last: olds, replacement });
      if (check.isNew) run.claims.release(urn);
      const properties = check.inputs(await definition.check(check), earlier?.last);
      if (check.isNew) {
        await check.attempt(() => planInCheck(check, properties, isReplace ? earlier : undefined));
      }

      // With `property` set, Pulumi would print the value, even a secret one.
      const failures = check.failures().map((reason) => ({ property: "", reason }));
      return { inputs: failures.length > 0 ? {} : inputsOf(properties), failures };
    },

    async diff(id, olds, news) {
      const [state, inputs] = [definition.readState(olds), readInputs(news)];
      // A refresh, and the search for what depends on a replaced resource, ask without a check.
      const resource = resources.get(inputs.declaredAs);
      const source = sourceFor(inputs, resource?.phase ?? "preview");
      const { changes, replaces = [] } = await definition.diff(state, inputs, source, resource?.last ?? {});
      if (resource) resource.diffed = { state, replaces };
      if (replaces.length > 0) return { changes, replaces, deleteBeforeReplace: definition.deletesFirst };
      if (resource) {
        run.claims.add(inputs.declaredAs, id);
        run.runners.keep(inputs.declaredAs, definition.runnerUser?.(state));
      }
      return { changes };
    },

    create(news) {
      return write(create(readInputs(news)));
    },

    update(_id, olds, news) {
      const inputs = readInputs(news);
      return write(carryOut({ action: "update", inputs, prior: definition.readState(olds) }, inputs));
    },

    async delete(_id, olds) {
      const state = definition.readState(olds);
      const successor = toCreate.get(state.declaredAs);
      await carryOut({ action: "delete", prior: { state }, successor }, state);
      if (successor) deletedFor.set(successor.declaredAs, state);
    },

    async read(id, olds) {
      const prior = definition.readState(olds);
      const found = await definition.refresh(prior, await requireService(sourceFor(prior, "apply")));
      return found
        ? { id, props: outputsOf(found.state), inputs: found.inputs && inputsOf(found.inputs) }
        : {};
    },
  };
  return forHost(provider, run.secretUrls.redact);
}
