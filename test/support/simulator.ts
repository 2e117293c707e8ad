// The real SDK classes and the real lifecycles, in this process, with a model of Pulumi's engine between them. It
// makes thousands of cases affordable.
import assert from "node:assert/strict";
import { Services } from "../../provider/api/service";
import { typeToken, WARNING_PREFIX } from "../../provider/host/contract";
import { lifecycleOf } from "../../provider/resources/lifecycle";
import { RESOURCE_TYPES, withDefinition } from "../../provider/resources/registry";
import { Run } from "../../provider/resources/run";
import { type Declaration, keepSecrets, masked, plain } from "./declarations";
import { EngineModel, type RunOptions } from "./engineModel";
import { runProgram } from "./program";
import { World } from "./world";

export class Simulator extends World {
  /** By name. Inputs and outputs keep their secret envelopes. */
  state = new Map();
  /** Under `pentest:`, unless a key has a namespace. */
  config: Record<string, unknown> = {};

  #services?: Services;

  /** From now on all runs share one process, with all that it has cached. */
  keepProcess() {
    this.#services = new Services(this.runtime());
  }

  urnOf(kind, name: string) {
    return `urn:pulumi:dev::test::${typeToken(kind)}::${name}`;
  }

  outputs(name: string) {
    return plain(this.state.get(name).outputs);
  }

  /** The template that a resource manages, as the portal has it. */
  template(name: string) {
    return this.portal.template(this.state.get(name).id);
  }

  /** Applies, and insists that nothing is left to do. */
  async up(program: Declaration[], options: RunOptions = {}) {
    const result = await this.run(program, options);
    assert.equal(result.error, undefined);
    const saved = structuredClone(this.state);
    assert.deepEqual((await this.preview(program)).changes, [], "A preview still finds changes.");
    assert.equal((await this.refresh()).error, undefined);
    assert.deepEqual((await this.preview(program)).changes, [], "A refreshed preview still finds changes.");
    this.state = saved;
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
    const documentOf = (steps) => ({ config, steps: masked(steps), diagnostics, changeSummary });
    return { ...result, document: documentOf(result.steps), fullDocument: documentOf(result.allSteps) };
  }

  /** Like Pulumi, it keeps what it could read beside what it could not. */
  refresh() {
    return this.#process(async (providers) => {
      const reads = Array.from(this.state, async ([name, old]) => {
        const { id, props, inputs = old.inputs } = await providers[old.kind].read(old.id, plain(old.outputs));
        const kept = id && {
          inputs: keepSecrets(inputs, old.inputs),
          outputs: keepSecrets(props, old.outputs),
        };
        if (kept) this.state.set(name, { ...old, ...kept, isHalfMade: false });
        else this.state.delete(name);
      });
      for (const read of await Promise.allSettled(reads)) if (read.status === "rejected") throw read.reason;
    });
  }

  async run(program: Declaration[], options: RunOptions = {}) {
    let engine: EngineModel;
    const result = await this.#process(async (providers) => {
      engine = new EngineModel(providers, this.state, options);
      await runProgram(program, this.config, options.preview ?? false, (resource) =>
        engine.register(resource),
      );
      await engine.deleteTheRest();
    });
    const steps = engine.steps.filter(({ op }) => op !== "same" && op !== "create-replacement");
    const changes = steps.map(({ op, urn }) => `${op} ${urn.split("::").at(-1)}`);
    return { ...result, steps, allSteps: engine.steps, changes };
  }

  /** What `pulumi stack export` gives. */
  export(showSecrets = false) {
    const resources = Array.from(this.state, ([name, { kind, id, outputs }]) => ({
      urn: this.urnOf(kind, name),
      id,
      outputs: masked(outputs, showSecrets ? "plaintext" : "ciphertext"),
    }));
    return { version: 3, deployment: { manifest: {}, resources } };
  }

  async #process(work) {
    const run = new Run();
    const warnings: string[] = [];
    const runtime = this.runtime();
    const warn = (message: string) => {
      if (!warnings.includes(run.redact(message))) warnings.push(run.redact(message));
      runtime.warn(run.redact(message));
    };
    const services = this.#services ?? new Services({ ...runtime, warn });
    const providers = RESOURCE_TYPES.map((type) => [
      type,
      withDefinition(type, (definition) => lifecycleOf(type, definition, services, run)),
    ]);
    const first = this.sandbox.requests.length;
    const { message: error, urn: failedUrn } = await work(Object.fromEntries(providers)).then(
      () => ({}),
      (failure) => failure,
    );
    const requests = this.sandbox.requests.slice(first);
    const sent = requests.filter(({ isMutation }) => isMutation);
    const forms = sent.map(({ variables }) => Object(variables.input ?? variables).schedule_op_form);
    const operations = sent.map(({ operation }) => operation);
    return { error: error as string | undefined, failedUrn, warnings, requests, sent, forms, operations };
  }
}
