// The real SDK classes and the real lifecycles, in this process, with a model of Pulumi's engine between them. It
// makes thousands of cases affordable.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Services } from "../../../provider/api/service";
import { typeToken, WARNING_PREFIX } from "../../../provider/host/contract";
import { lifecycleOf } from "../../../provider/resources/lifecycle";
import { RESOURCE_TYPES, withDefinition } from "../../../provider/resources/registry";
import { Run } from "../../../provider/resources/run";
import type { RecordedRequest } from "../../../sandbox";
import { type Declaration, masked, plain } from "./declarations";
import {
  CRASHED,
  EngineModel,
  type RunOptions as EngineOptions,
  type EngineVersion,
  nameOf,
  type Resource,
} from "./engineModel";
import { runProgram } from "./program";
import { World } from "./world";

export interface RunOptions extends EngineOptions {
  /** The process is killed once the service has carried out this request, and before it has the reply. */
  killAt?: (request: RecordedRequest) => boolean;
}

const UNLISTED_STEPS = ["same", "refresh", "create-replacement", "delete-replaced"];

export class Simulator extends World {
  /** Which release of Pulumi's engine is played. */
  engine: EngineVersion = "current";
  /** The stack's name. */
  stack = "dev";
  /** Our resources by name, or by URN where the name is taken. */
  state = new Map<string, Resource>();
  /** The rest of state: components, and replaced resources that are still to be deleted. */
  otherState: Resource[] = [];
  /** Under `pentest:`, unless a key has a namespace. */
  config: Record<string, unknown> = {};

  #services?: Services;

  /** From now on all runs share one process, with all that it has cached. */
  keepProcess() {
    this.#services = new Services(this.runtime());
  }

  urnOf(kind, name: string) {
    return `urn:pulumi:${this.stack}::test::${typeToken(kind)}::${name}`;
  }

  outputs(name: string) {
    return plain(this.state.get(name).outputs);
  }

  /** The template that a resource manages, as the portal has it. */
  template(name: string) {
    return this.portal.template(this.state.get(name).id);
  }

  /** `pulumi state taint`. */
  taint(name: string) {
    assert.equal(this.engine, "current", "The oldest engine has no taints.");
    this.state.set(name, { ...this.state.get(name), taint: true });
  }

  /** Applies, and insists that nothing is left to do. */
  async up(program: Declaration[], options: RunOptions = {}) {
    const result = await this.run(program, options);
    assert.equal(result.error, undefined);
    const { state, otherState } = this;
    assert.deepEqual((await this.preview(program)).changes, [], "A preview still finds changes.");
    assert.equal((await this.refresh()).error, undefined);
    assert.deepEqual((await this.preview(program)).changes, [], "A refreshed preview still finds changes.");
    Object.assign(this, { state, otherState });
    return result;
  }

  async fails(program: Declaration[], pattern: RegExp, options: RunOptions = {}) {
    const result = await this.run(program, options);
    assert.match(result.error ?? "It did not fail.", pattern);
    return result;
  }

  async preview(program: Declaration[], options: RunOptions = {}) {
    const result = await this.tryPreview(program, options);
    assert.equal(result.error, undefined);
    return result;
  }

  /** `document` is the plain JSON, and `fullDocument` that with `--show-sames --show-replacement-steps`. */
  async tryPreview(program: Declaration[], options: RunOptions = {}) {
    const result = await this.run(program, { ...options, preview: true });
    assert.deepEqual(result.sent, []);
    const diagnostics = [
      ...result.warnings.map((warning) => ({
        message: `${WARNING_PREFIX}${warning}\n\n`,
        severity: "info#err",
      })),
      ...(result.error
        ? [{ urn: result.failedUrn, message: `error: ${result.error}\n`, severity: "error" }]
        : []),
    ];
    const guardrails = masked(this.config.guardrails);
    const config = {
      "pentest:guardrails": typeof guardrails === "object" ? JSON.stringify(guardrails) : guardrails,
    };
    const changeSummary = { same: 1, ...Object.fromEntries(result.steps.map(({ op }) => [op, 1])) };
    const shown = result.allSteps.filter((step) => step.op === "refresh" || result.steps.includes(step));
    const documentOf = (steps) => ({ config, steps: masked(steps), diagnostics, changeSummary });
    return { ...result, document: documentOf(shown), fullDocument: documentOf(result.allSteps) };
  }

  refresh() {
    return this.#process({}, (engine) => engine.refresh());
  }

  run(program: Declaration[], options: RunOptions = {}) {
    return this.#process(options, async (engine) => {
      if (options.refresh) await engine.refresh();
      await runProgram(program, this.config, engine, this.stack);
      await engine.deleteTheRest();
    });
  }

  /** What `pulumi stack export` gives. */
  export(showSecrets = false) {
    const as = showSecrets ? "plaintext" : "ciphertext";
    const resources = this.#load().map(({ kind, inputs, outputs, ...rest }) => ({
      ...rest,
      inputs: masked(inputs, as),
      outputs: masked(outputs, as),
    }));
    return { version: 3, deployment: { manifest: {}, resources } };
  }

  /** One Pulumi command, with a provider process of its own. */
  async #process(options: RunOptions, work: (engine: EngineModel) => Promise<void>) {
    const { providers, warnings } = this.#startProvider(options);
    const engine = new EngineModel(this.engine, providers, this.#load(), options);
    const first = this.sandbox.requests.length;
    const { message: error, urn: failedUrn } = await work(engine).then(
      () => ({}),
      (failure) => failure,
    );
    if (!options.preview) this.#save(engine.resources);

    const requests = this.sandbox.requests.slice(first);
    const sent = requests.filter(({ isMutation }) => isMutation);
    const steps = engine.steps.filter(
      ({ op, oldState, newState }) => !UNLISTED_STEPS.includes(op) && (newState ?? oldState).custom,
    );
    return {
      error: error as string | undefined,
      failedUrn,
      warnings,
      requests,
      sent,
      forms: sent.map(({ variables }) => (variables.input ?? variables).schedule_op_form),
      operations: sent.map(({ operation }) => operation),
      steps,
      allSteps: engine.steps,
      created: engine.created,
      changes: steps.map(({ op, urn }) => `${op} ${nameOf(urn)}`),
    };
  }

  /** A test may have copied a resource under another name. */
  #load(): Resource[] {
    const ours = Array.from(this.state, ([name, resource]) =>
      [resource.urn, nameOf(resource.urn)].includes(name)
        ? resource
        : { ...resource, urn: this.urnOf(resource.kind, name) },
    );
    return [
      ...this.otherState.filter(({ custom }) => !custom),
      ...ours,
      ...this.otherState.filter(({ custom }) => custom),
    ];
  }

  #save(resources: Resource[]) {
    this.state = new Map();
    this.otherState = resources.filter((resource) => !resource.custom || resource.delete);
    for (const resource of resources.filter((resource) => !this.otherState.includes(resource)))
      this.state.set(this.state.has(nameOf(resource.urn)) ? resource.urn : nameOf(resource.urn), resource);
  }

  #startProvider({ killAt }: RunOptions) {
    const run = new Run();
    const warnings: string[] = [];
    const runtime = this.runtime();
    const warn = (message: string) => {
      if (!warnings.includes(run.secretUrls.redact(message))) warnings.push(run.secretUrls.redact(message));
      runtime.warn(run.secretUrls.redact(message));
    };
    // Once killed, the process sends nothing and hears nothing, and each call of the engine's fails.
    const killer = new AbortController();
    const killed = once(killer.signal, "abort").then(() => Promise.reject(new Error(CRASHED)));
    const fetch: typeof runtime.fetch = async (...args) => {
      killer.signal.throwIfAborted();
      const at = this.sandbox.requests.length;
      return runtime.fetch(...args).finally(() => {
        if (this.sandbox.requests[at] && killAt?.(this.sandbox.requests[at])) killer.abort();
        killer.signal.throwIfAborted();
      });
    };
    const sleep = (milliseconds: number) =>
      killer.signal.aborted ? new Promise<void>(() => {}) : runtime.sleep(milliseconds);
    const services = this.#services ?? new Services({ ...runtime, fetch, sleep, warn });
    const mortal = (provider: object) =>
      Object.fromEntries(
        Object.entries(provider).map(([name, method]) => [
          name,
          (...args) => Promise.race([killed, method(...args)]),
        ]),
      );
    const providers = RESOURCE_TYPES.map((type) => [
      type,
      mortal(withDefinition(type, (definition) => lifecycleOf(type, definition, services, run))),
    ]);
    return { providers: Object.fromEntries(providers), warnings };
  }
}
