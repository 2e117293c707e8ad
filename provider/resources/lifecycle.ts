/** Makes a Pulumi dynamic provider of a resource's definition. */
import type { Connection } from "../api/connection";
import { type Services, whileRateLimited } from "../api/service";
import type { JsonObject } from "../common/values";
import { about } from "../host/contract";
import { type DynamicProvider, forHost, HalfMade } from "../host/provider";
import { SECRET_URL, seal } from "../host/secrets";
import { Check } from "./check";
import { type Definition, isRefusal, PartialFailure, type Plan, type Step, toError } from "./definition";
import type { Recorded, RecordedInputs } from "./recorded";
import type { Run } from "./run";
import { requireService, type Source } from "./source";

/** What the calls so far have shown of a resource that the program declares. */
interface Declaration<State> {
  isPreview: boolean;
  /** The inputs of the last run. */
  last: JsonObject;
  /** Set by `diff`. If `check` is then called again, the resource is being replaced. */
  diffed?: { state: State; replaces: string[] };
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
  const { now, warn } = services.runtime;
  const declarations = new Map<string, Declaration<State>>();

  function sourceFor(
    { connection, secrets }: Recorded,
    purpose: Source["purpose"],
    isPreview = false,
  ): Source {
    if (secrets?.[SECRET_URL]) run.keepSecret(connection.baseUrl);
    const open = (known: Connection): ReturnType<Source["service"]> =>
      isPreview ? services.openIfPossible(known) : services.open(known);
    const isKnown = URL.canParse(connection.baseUrl ?? "") || purpose === "apply";
    return {
      purpose,
      isPreview,
      run,
      now,
      warn,
      service: async () => (isKnown ? open(connection) : undefined),
    };
  }

  async function plan(
    step: Step<Inputs, State>,
    source: Source,
    urn: string,
  ): Promise<ReturnType<typeof definition.plan>> {
    const planned = definition.plan(step, await definition.observe(source, step));
    if (!isRefusal(planned)) for (const warning of planned.warnings ?? []) warn(about(urn, warning));
    return planned;
  }

  async function carryOut(step: Step<Inputs, State>, subject: Recorded): Promise<State | undefined> {
    const source = sourceFor(subject, "apply");
    const planned = await plan(step, source, subject.declaredAs);
    if (isRefusal(planned)) throw toError(planned);
    const state = await definition.apply(planned, source);
    if (planned.notice) warn(about(subject.declaredAs, planned.notice));
    return state;
  }

  async function write(work: () => Promise<State | undefined>): Promise<{ id: string; outs: JsonObject }> {
    try {
      const state = await work();
      if (state === undefined) throw new Error(`${type} gave no state.`);
      run.claim(state.declaredAs, definition.idOf(state));
      return { id: definition.idOf(state), outs: outputsOf(state) };
    } catch (error) {
      if (!(error instanceof PartialFailure)) throw error;
      throw new HalfMade(error.message, definition.idOf(error.state), outputsOf(error.state));
    }
  }

  function sealed(properties: JsonObject, ...keys: string[]): JsonObject {
    return seal(properties, [...definition.secretKeys(properties), ...keys]);
  }

  function outputsOf(state: State): JsonObject {
    return sealed(definition.writeState(state));
  }

  async function planInCheck(
    check: Check,
    properties: JsonObject,
    earlier?: Declaration<State>,
  ): Promise<void> {
    const { urn, preview, retainOnDelete } = check.context;
    const inputs = definition.readInputs(properties);
    if (!definition.plansInCheck(inputs, preview)) return;
    // Pulumi goes by the option in state, of which only the last inputs tell us.
    const skipsDelete =
      retainOnDelete || earlier?.last.retainOnDelete ? ("retainOnDelete" as const) : undefined;
    const replaces = earlier?.diffed && { state: earlier.diffed.state, skipsDelete };
    const planned = await plan(
      { action: "create", inputs, replaces },
      sourceFor(inputs, "check", preview),
      urn,
    );
    if (isRefusal(planned))
      check.fail(...(planned.reasons.length > 0 ? planned.reasons : [planned.headline]));
  }

  const provider: DynamicProvider = {
    async check(olds, news) {
      const { refusesIgnoringAll: reason } = definition;
      if (reason && (news.context === undefined || Object(news.context).ignoreChanges?.includes("*")))
        return { inputs: {}, failures: [{ property: "", reason }] };
      // `ignoreChanges: ["*"]` has put the old inputs in place of all the new ones.
      if (news.context === undefined) {
        declarations.set(definition.readInputs(olds).declaredAs, { isPreview: false, last: olds });
        return { inputs: sealed(olds), failures: [] };
      }
      const earlier = declarations.get(Object(news.context).urn);
      const { inputNames } = definition;
      const replaceReasons = earlier?.diffed?.replaces;
      const check = new Check(services, run, { type, inputNames, olds, news, replaceReasons });
      const { urn, preview, config } = check.context;
      declarations.set(urn, { isPreview: preview, last: olds });
      if (check.isNew) run.release(urn);
      const properties = check.inputs(await definition.check(check));
      if (check.isNew) await check.attempt(() => planInCheck(check, properties, earlier));
      // With `property` set, Pulumi would print the value, even a secret one.
      const failures = check.failures().map((reason) => ({ property: "", reason }));
      const secretRules = config.secretKeys.includes("guardrails") ? ["__guardrails"] : [];
      return { inputs: failures.length > 0 ? {} : sealed(properties, ...secretRules), failures };
    },

    async diff(id, olds, news) {
      const [state, inputs] = [definition.readState(olds), definition.readInputs(news)];
      // A refresh, and the search for what depends on a replaced resource, ask without a check.
      const declaration = declarations.get(inputs.declaredAs);
      const source = sourceFor(inputs, "check", declaration?.isPreview ?? true);
      const { changes, replaces = [] } = await definition.diff(
        state,
        inputs,
        source,
        declaration?.last ?? {},
      );
      if (declaration) declaration.diffed = { state, replaces };
      if (replaces.length > 0) return { changes, replaces, deleteBeforeReplace: definition.deletesFirst };
      if (declaration) run.claim(inputs.declaredAs, id);
      return { changes };
    },

    async create(news) {
      const inputs = definition.readInputs(news);
      const service = await requireService(sourceFor(inputs, "apply"));
      // Each attempt observes afresh, so nothing is sent again until a look has found nothing.
      return write(() => whileRateLimited(service, () => carryOut({ action: "create", inputs }, inputs)));
    },

    update(_id, olds, news) {
      const inputs = definition.readInputs(news);
      return write(() => carryOut({ action: "update", inputs, prior: definition.readState(olds) }, inputs));
    },

    async delete(_id, olds) {
      const state = definition.readState(olds);
      await carryOut({ action: "delete", prior: { state } }, state);
    },

    async read(id, olds) {
      const prior = definition.readState(olds);
      const found = await definition.refresh(prior, await requireService(sourceFor(prior, "apply")));
      return found ? { id, props: outputsOf(found.state), inputs: found.inputs && sealed(found.inputs) } : {};
    },
  };
  return forHost(provider, run.redact);
}
