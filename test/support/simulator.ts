// A small model of Pulumi's engine and of our SDK, which drives the real lifecycles in this process. It
// makes thousands of cases affordable. The tests in test/engine check the same paths on the real engine.
import assert from "node:assert/strict";
import { Services } from "../../provider/api/service";
import { UNKNOWN } from "../../provider/common/values";
import { typeToken } from "../../provider/host/contract";
import { forHost } from "../../provider/host/lifecycle";
import { opLifecycle } from "../../provider/resources/op";
import { templateLifecycle } from "../../provider/resources/template";
import { type Declaration, isSecret, masked, plain, toNews } from "./declarations";
import { World } from "./world";

export interface RunOptions {
  preview?: boolean;
  /** Names, as for `--replace`. */
  replace?: string[];
  /** The process dies after this resource's step, before state is saved. */
  crashAt?: string;
}

export class Simulator extends World {
  /** By name. Inputs and outputs keep their secret envelopes. */
  state = new Map();
  /** Under `pentest:`. */
  config = {};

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
    const result = await this.run(program, { ...options, preview: true });
    assert.equal(result.error, undefined);
    assert.deepEqual(result.sent, []);
    const changeSummary = { same: 1, ...Object.fromEntries(result.steps.map(({ op }) => [op, 1])) };
    return { ...result, document: { steps: masked(result.steps), changeSummary } };
  }

  /** Like Pulumi, it keeps what it could read beside what it could not. */
  refresh() {
    return this.#process(async (providers) => {
      const reads = Array.from(this.state, async ([name, old]) => {
        const { id, props, inputs = old.inputs } = await providers[old.kind].read(old.id, plain(old.outputs));
        if (id === undefined) this.state.delete(name);
        else this.state.set(name, { ...old, inputs, outputs: props, isHalfMade: false });
      });
      for (const read of await Promise.allSettled(reads)) if (read.status === "rejected") throw read.reason;
    });
  }

  async run(program: Declaration[], options: RunOptions = {}) {
    const steps = [];
    const result = await this.#process(async (providers) => {
      const state = options.preview ? new Map(this.state) : this.state;
      for (const declaration of program)
        await this.#register(providers[declaration.kind], declaration, state, options, steps);
      const declared = new Set(program.map(({ name }) => name));
      for (const [name, old] of [...state].reverse().filter(([name]) => !declared.has(name))) {
        steps.push({ op: "delete", urn: this.urnOf(old.kind, name), oldState: old });
        if (!options.preview) await this.#delete(providers[old.kind], name, options);
      }
    });
    const changes = steps.map(({ op, urn }) => `${op} ${urn.split("::").at(-1)}`);
    return { ...result, steps, changes };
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
    const services = this.#services ?? new Services(this.runtime());
    const first = this.sandbox.requests.length;
    const error = await work({
      OpTemplate: forHost(templateLifecycle(services)),
      Op: forHost(opLifecycle(services)),
    }).then(
      () => undefined,
      ({ message }) => message as string,
    );
    const requests = this.sandbox.requests.slice(first);
    const sent = requests.filter(({ isMutation }) => isMutation);
    const forms = sent.map(({ variables }) => Object(variables.input ?? variables).schedule_op_form);
    return { error, requests, sent, forms, operations: sent.map(({ operation }) => operation) };
  }

  async #register(provider, declaration: Declaration, state, options: RunOptions, steps) {
    const { kind, name, opts } = declaration;
    const old = state.get(name);
    const news = toNews(this, declaration, state, options.preview ?? false);
    const check = async (olds) => {
      const { inputs, failures } = await provider.check(plain(olds), news);
      if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
      // Pulumi itself keeps a single flag secret.
      for (const [flag, value] of Object.entries(declaration.args.featureFlags ?? {}))
        if (isSecret(value)) inputs.featureFlags[flag] = value;
      return inputs;
    };
    let inputs = await check(old?.inputs ?? {});
    const diff = old && (await provider.diff(old.id, plain(old.outputs), plain(inputs)));
    const replaces = diff?.replaces ?? (old && options.replace?.includes(name) ? [] : undefined);
    const op = !old ? "create" : replaces ? "replace" : diff.changes || old.isHalfMade ? "update" : "same";
    if (op === "replace") inputs = await check({});
    const record = { kind, inputs, retainOnDelete: opts.retainOnDelete };
    if (op === "same") return state.set(name, { ...old, ...record });
    steps.push({
      op,
      urn: this.urnOf(kind, name),
      oldState: old,
      newState: { inputs },
      replaceReasons: replaces,
    });
    if (options.preview)
      return state.set(name, { id: op === "update" ? old.id : UNKNOWN, outputs: { __heldForm: UNKNOWN } });

    if (op === "replace" && kind === "Op") await this.#delete(provider, name, {});
    try {
      const made =
        op === "update"
          ? provider.update(old.id, plain(old.outputs), plain(inputs))
          : provider.create(plain(inputs));
      const { id = old.id, outs } = await made;
      if (options.crashAt === name) throw new Error("crashed");
      return state.set(name, { ...record, id, outputs: outs });
    } catch (error) {
      if (error.reasons && options.crashAt !== name)
        state.set(name, { ...record, id: error.id, outputs: error.properties, isHalfMade: true });
      throw error;
    }
  }

  async #delete(provider, name: string, options: RunOptions) {
    const old = this.state.get(name);
    if (!old.retainOnDelete) await provider.delete(old.id, plain(old.outputs));
    if (options.crashAt === name) throw new Error("crashed");
    this.state.delete(name);
  }
}
