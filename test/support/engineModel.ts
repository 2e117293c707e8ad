// What Pulumi's engine does in one `up` or preview. test/engine/model.test.ts holds it to the real one.
import { keepSecrets, plain } from "./declarations";
import type { Registration } from "./program";

export interface RunOptions {
  preview?: boolean;
  /** Names, as for `--replace`. */
  replace?: string[];
  /** The process dies after this resource's step, before state is saved. */
  crashAt?: string;
}

export class EngineModel {
  /** All of them, as with `--show-sames --show-replacement-steps`. */
  readonly steps = [];
  readonly #providers;
  /** By name. */
  readonly #state;
  readonly #options: RunOptions;
  readonly #declared = new Set<string>();
  /** Replaced by a create, and still to be deleted. */
  readonly #replaced = [];

  constructor(providers, state, options: RunOptions) {
    this.#providers = providers;
    this.#state = options.preview ? new Map(state) : state;
    this.#options = options;
  }

  async register(registration: Registration) {
    const { declaration, urn, dependencies, retainOnDelete } = registration;
    const { kind, name, opts } = declaration;
    const { preview, replace, crashAt } = this.#options;
    const provider = this.#providers[kind];
    const oldName = [name, ...(opts.aliases ?? []).map((alias) => alias.name)].find((known) =>
      this.#state.has(known),
    );
    const old = this.#state.get(oldName);
    this.#declared.add(name);
    const check = async (olds, news) => {
      const { inputs, failures } = await provider.check(plain(olds), plain(news));
      if (failures.length > 0)
        throw Object.assign(new Error(failures.map(({ reason }) => reason).join("\n")), { urn });
      return keepSecrets(inputs, news);
    };
    let inputs = await check(
      old?.inputs ?? {},
      old ? ignoring(registration, old.inputs) : registration.inputs,
    );
    const diff = old && (await provider.diff(old.id, plain(old.outputs), plain(inputs)));
    const replaceReasons = diff?.replaces ?? (old && replace?.includes(name) ? [] : undefined);
    const op = !old
      ? "create"
      : replaceReasons
        ? "replace"
        : diff.changes || old.isHalfMade
          ? "update"
          : "same";
    if (op === "replace") inputs = await check({}, registration.inputs);

    const record = { kind, urn, inputs, retainOnDelete, dependencies };
    const save = (resource) => {
      if (oldName !== name) this.#state.delete(oldName);
      this.#state.set(name, { ...record, ...resource });
      return resource;
    };
    const step = {
      op,
      urn,
      oldState: old,
      newState: { inputs, dependencies, retainOnDelete },
      replaceReasons,
    };
    this.steps.push(step, ...(op === "replace" ? [{ ...step, op: "create-replacement" }] : []));
    if (op === "same") return save({ id: old.id, outputs: old.outputs });
    if (preview) return save({ id: op === "update" ? old.id : undefined, outputs: {} });

    const deletesFirst = op === "replace" && (diff.deleteBeforeReplace || registration.deleteBeforeReplace);
    if (deletesFirst) await this.#delete(old).then(() => this.#state.delete(oldName));
    try {
      const made =
        op === "update"
          ? provider.update(old.id, plain(old.outputs), plain(inputs))
          : provider.create(plain(inputs));
      const { id = old.id, outs } = await made;
      if (crashAt === name) throw new Error("crashed");
      if (op === "replace" && !deletesFirst) this.#replaced.push(old);
      return save({ id, outputs: keepSecrets(outs, inputs) });
    } catch (error) {
      if (error.reasons && crashAt !== name)
        save({ id: error.id, outputs: keepSecrets(error.properties, inputs), isHalfMade: true });
      throw Object.assign(error, { urn });
    }
  }

  /** Once the program has ended. */
  async deleteTheRest() {
    for (const old of this.#replaced) await this.#delete(old);
    for (const [name, old] of [...this.#state].reverse().filter(([name]) => !this.#declared.has(name))) {
      this.steps.push({ op: "delete", urn: old.urn, oldState: old });
      if (this.#options.preview) continue;
      await this.#delete(old);
      if (this.#options.crashAt === name) throw new Error("crashed");
      this.#state.delete(name);
    }
  }

  async #delete({ kind, id, urn, outputs, retainOnDelete }) {
    if (retainOnDelete) return;
    await this.#providers[kind]
      .delete(id, plain(outputs))
      .catch((error) => Promise.reject(Object.assign(error, { urn })));
  }
}

function ignoring({ inputs, ignoreChanges }: Registration, olds) {
  if (ignoreChanges.includes("*")) return olds;
  const news = structuredClone(inputs);
  for (const [key, member] of ignoreChanges.map((path) => path.split(".")))
    news[key] = member ? { ...news[key], [member]: olds[key]?.[member] } : olds[key];
  return news;
}
