// What Pulumi's engine does in one `up`, preview or refresh, taking one resource at a time.
// test/lifecycle/differential.engine.test.ts holds it to the real one, on random histories.
import { UNKNOWN } from "../../../provider/common/values";
import { isSecret, keepSecrets, plain, secret } from "./declarations";

/** CLI 3.125, or 3.260. Each difference between them is marked by `#isCurrent` here, or `isCurrent` in program.ts. */
export type EngineVersion = "oldest" | "current";

export interface RunOptions {
  preview?: boolean;
  /** As `--refresh`: the reads are in the same provider process as the steps. */
  refresh?: boolean;
  /** Names, as for `--replace`. */
  replace?: string[];
  /** Names, as for `--target`. */
  target?: string[];
  /** The process dies after this resource's step, before state is saved. */
  crashAt?: string;
}

/** What a resource has in the program and in state alike. */
interface Described {
  type: string;
  urn: string;
  parent?: string;
  custom: boolean;
  /** With secret envelopes, like the outputs. */
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into it.
  inputs: any;
  dependencies: string[];
  propertyDependencies: Record<string, string[]>;
  additionalSecretOutputs: string[];
  retainOnDelete?: boolean;
  deletedWith?: string;
  replaceWith: string[];
  replacementTrigger?: unknown;
  /** The names of its error hooks. */
  onError: string[];
}

/** A resource as the program asks for it, after inheritance and transforms. */
export interface Goal extends Described {
  aliases: string[];
  ignoreChanges: string[];
  deleteBeforeReplace?: boolean;
}

/** A resource in state. */
export interface Resource extends Described {
  /** The name of the SDK's class. */
  kind: string;
  id?: string;
  // biome-ignore lint/suspicious/noExplicitAny: as for inputs.
  outputs: any;
  /** Its last step failed, and left the object in the service. */
  isHalfMade?: boolean;
  taint?: boolean;
  /** It was deleted for a replacement that has not been created. */
  pendingReplacement?: boolean;
  /** Its replacement has been created, and it is still to be deleted. */
  delete?: boolean;
}

export interface Step {
  op: string;
  urn: string;
  oldState?: Resource;
  newState?: Partial<Resource>;
  replaceReasons?: string[];
}

export const CRASHED = "crashed";
const MOST_ATTEMPTS = 100;

export const nameOf = (urn: string) => urn.split("::").at(-1);
const failure = (urn: string, message: string) => Object.assign(new Error(message), { urn });
const needsOf = (resource: Described) =>
  [resource.parent, resource.deletedWith, ...resource.dependencies, ...resource.replaceWith].filter(Boolean);

export class EngineModel {
  /** All of them, as with `--show-sames --show-replacement-steps`. */
  readonly steps: Step[] = [];
  /** The URNs whose create has left a resource in state. */
  readonly created: string[] = [];
  /** The hooks that the program has registered. Each says whether to try again. */
  readonly errorHooks = new Map<string, (call: { errors: string[] }) => unknown>();
  readonly version: EngineVersion;
  readonly isPreview: boolean;
  readonly #isCurrent: boolean;
  readonly #providers;
  readonly #options: RunOptions;
  /** The state that the run began with, less what it has refreshed away. */
  #olds: Resource[];
  /** Those of `#olds` that this run has taken out of state. */
  readonly #superseded = new Set<Resource>();
  readonly #news: Resource[] = [];
  /** By URN, what has been decided so far. */
  readonly #handled = new Set<string>();
  readonly #replaced = new Set<string>();
  readonly #deleted = new Set<string>();
  readonly #carried = new Set<string>();
  readonly #skipped = new Set<string>();
  /** From the former URN to the new one. */
  readonly #aliased = new Map<string, string>();

  constructor(version: EngineVersion, providers, resources: Resource[], options: RunOptions) {
    this.version = version;
    this.isPreview = options.preview ?? false;
    this.#isCurrent = version === "current";
    this.#providers = providers;
    this.#olds = resources.map((resource) => ({ ...resource }));
    this.#options = options;
  }

  /** The state as it would be saved now. */
  get resources(): Resource[] {
    const saved = new Set(this.#news.map(({ urn }) => urn));
    const follow = (urn: string) => (saved.has(this.#aliased.get(urn)) ? this.#aliased.get(urn) : urn);
    const rest = this.#olds
      .filter((old) => !this.#superseded.has(old))
      .map((old) => ({ ...withReferences(old, follow), urn: follow(old.urn) }));
    return [...this.#news, ...rest];
  }

  /** Like Pulumi, it keeps what it could read beside what it could not. */
  async refresh() {
    const gone = new Set<string>();
    const reads = this.#olds.map(async (old) => {
      if (!old.custom || !this.#isTargeted(old.urn)) return old;
      this.steps.push({ op: "refresh", urn: old.urn, oldState: old });
      if (old.pendingReplacement) return old;
      const { id, props, inputs = old.inputs } = await this.#call(old, "read", old.id, old.outputs);
      if (!id) return void gone.add(old.urn);
      const read = { inputs: keepSecrets(inputs, old.inputs), outputs: keepSecrets(props, old.outputs) };
      // Only to say what has changed.
      await this.#call(old, "diff", id, read.outputs, old.inputs);
      return { ...old, ...read, isHalfMade: false };
    });
    const results = await Promise.allSettled(reads);
    this.#olds = results
      .flatMap((result, at) => (result.status === "fulfilled" ? (result.value ?? []) : this.#olds[at]))
      .map((old) => withReferences(old, (urn) => (gone.has(urn) ? undefined : urn)));
    throwFirst(results);
  }

  async register(goal: Goal): Promise<{ id?: string; outputs: object }> {
    const { urn } = goal;
    const old = this.#findOld(goal);
    if (!this.#isTargeted(urn)) return this.#skip(goal, old);
    const missing = needsOf(goal).find((needed) => this.#skipped.has(needed));
    const isRecreated = this.#deleted.has(urn);
    const isForced = old && (old.taint || this.#options.replace?.includes(nameOf(urn)));
    let inputs =
      old && !isRecreated && !isForced
        ? await this.#check(goal, old.inputs, ignoring(goal, old.inputs))
        : await this.#check(goal, {}, goal.inputs);
    if (missing)
      throw failure(urn, `It depends on ${missing}, which was not specified in the --target list.`);
    this.#handled.add(urn);
    if (old === undefined) return this.#create("create", resourceOf(goal, inputs));

    if (isRecreated) {
      this.#deleted.delete(urn);
      return this.#replaceDeleted(old, resourceOf(goal, inputs), undefined);
    }
    const diff = isForced ? { replaces: ["id"] } : await this.#diff(goal, old, inputs);
    if (diff.replaces === undefined && !old.pendingReplacement) {
      const next = { ...resourceOf(goal, inputs), id: old.id };
      if (diff.changes || old.isHalfMade) return this.#update(old, next);
      this.#record("same", old, next);
      return this.#save({ ...next, outputs: old.outputs }, old);
    }

    if (!isForced) inputs = await this.#check(goal, {}, goal.inputs);
    const next = resourceOf(goal, inputs);
    if (goal.deleteBeforeReplace ?? diff.deleteBeforeReplace) {
      await this.#deleteForReplacement(old, urn);
      return this.#replaceDeleted(old, next, diff.replaces);
    }
    this.#replaced.add(urn);
    const retire = () => Object.assign(old, { delete: true });
    const made = await this.#create("create-replacement", next, old, diff.replaces, retire);
    this.#record("replace", old, next, diff.replaces);
    return made;
  }

  /** Once the program has ended. Those that nothing left depends on go together, and one failure stops no other. */
  async deleteTheRest() {
    const isKept = (old: Resource) => this.#handled.has(old.urn) || this.#aliased.has(old.urn);
    let condemned = this.#olds.filter((old) => !this.#superseded.has(old) && (old.delete || !isKept(old)));
    for (const { urn } of this.#isCurrent ? [] : condemned) this.#deleted.add(urn);
    if (this.#options.target) {
      const targets = this.#olds.filter(({ urn }) => this.#isTargeted(urn));
      const reached = [...targets, ...targets.flatMap((target) => this.#dependentsOf(target))];
      for (const old of this.#isCurrent ? condemned : [])
        if (!reached.includes(old) && !isKept(old)) this.#record("same", old, old);
      condemned = condemned.filter((old) => reached.includes(old));
      const stray = condemned.find(({ urn }) => !this.#isTargeted(urn));
      if (stray) throw failure(stray.urn, "It will be destroyed but was not specified in the --target list.");
    }
    for (const { urn } of condemned) this.#deleted.add(urn);

    const rounds: Resource[][] = [];
    while (condemned.length > 0) {
      const urns = condemned.map(({ urn }) => urn);
      rounds.unshift(condemned.filter((old) => !needsOf(old).some((needed) => urns.includes(needed))));
      condemned = condemned.filter((old) => !rounds[0].includes(old));
    }
    for (const round of rounds)
      throwFirst(await Promise.allSettled(round.reverse().map((old) => this.#remove(old))));
  }

  #isTargeted(urn: string) {
    return this.#options.target?.includes(nameOf(urn)) ?? true;
  }

  /** Its own URN wins over an alias, so two resources that swap their names also swap their state. */
  #findOld({ urn, aliases }: Goal) {
    const find = (wanted: string) => this.#olds.find((old) => old.urn === wanted && !old.delete);
    const old = [urn, ...aliases].map(find).find(Boolean);
    const isAlias = old && old.urn !== urn;
    if (this.#aliased.has(urn) || (isAlias && (this.#aliased.has(old.urn) || this.#handled.has(old.urn))))
      throw failure(urn, "Duplicate resource alias.");
    if (isAlias) this.#aliased.set(old.urn, urn);
    return old;
  }

  /** A resource outside `--target` is not even checked. A new one is listed as the same, and has no state. */
  #skip(goal: Goal, old?: Resource) {
    this.#handled.add(goal.urn);
    if (old === undefined) {
      this.#skipped.add(goal.urn);
      this.steps.push({ op: "same", urn: goal.urn });
      return { outputs: {} };
    }
    return this.#carry(old);
  }

  /** Keeps a resource as it is, and first whatever it needs that the program no longer declares. */
  #carry(old: Resource) {
    for (const urn of [...needsOf(old), ...Object.values(old.propertyDependencies).flat()]) {
      if (this.#handled.has(urn) || this.#aliased.has(urn)) continue;
      // A fault of the oldest engine, which keeps it once for each mention.
      if (this.#carried.has(urn) && !this.#isCurrent) throw failure(urn, "It was registered twice.");
      if (!this.#carried.has(urn)) this.#carry(this.#olds.find((other) => other.urn === urn));
      this.#carried.add(urn);
    }
    this.#record("same", old, old);
    return this.#save(old, old);
  }

  async #check(goal: Goal, olds, news) {
    if (!goal.custom) return news;
    const { inputs, failures } = await this.#call(resourceOf(goal, news), "check", olds, news);
    if (failures.length > 0) throw failure(goal.urn, failures.map(({ reason }) => reason).join("\n"));
    return keepSecrets(inputs, news);
  }

  /** The options that force a replace pass the provider by. */
  async #diff(goal: Goal, old: Resource, inputs) {
    const triggers = [goal, old].map(({ replacementTrigger }) => JSON.stringify(plain(replacementTrigger)));
    if (!triggers.includes(undefined) && triggers[0] !== triggers[1]) return { replaces: [] };
    if (goal.replaceWith.some((urn) => this.#replaced.has(urn))) return { replaces: ["replaceWith"] };
    if (this.#isCurrent && this.#replaced.has(goal.deletedWith)) return { replaces: ["deletedWith"] };
    if (!goal.custom) return { changes: false };
    const diff = await this.#call(old, "diff", old.id, old.outputs, inputs);
    return diff.changes && diff.replaces?.length > 0 ? diff : { changes: diff.changes };
  }

  /** What depends on it in state, directly or not. */
  #dependentsOf(root: Resource, except = new Set<string>()) {
    const reached = [root];
    for (const old of this.#olds.slice(this.#olds.indexOf(root) + 1))
      if (!except.has(old.urn) && reached.some(({ urn }) => needsOf(old).includes(urn))) reached.push(old);
    return reached.slice(1);
  }

  /** First goes whatever would have to be replaced with it, before the program has declared that. */
  async #deleteForReplacement(old: Resource, urn: string) {
    const doomed = [old];
    const isDoomed = (other: string) => doomed.some((resource) => resource.urn === other);
    for (const other of this.#dependentsOf(old, new Set([...this.#handled, ...this.#deleted]))) {
      if (!other.custom) continue;
      const lost = Object.keys(other.inputs).filter((key) => other.propertyDependencies[key]?.some(isDoomed));
      const unsure = { ...other.inputs, ...Object.fromEntries(lost.map((key) => [key, UNKNOWN])) };
      const isReplaced = async () =>
        lost.length > 0 &&
        (await this.#call(other, "diff", other.id, other.outputs, unsure)).replaces?.length > 0;
      if ((this.#isCurrent && isDoomed(other.deletedWith)) || (await isReplaced())) doomed.push(other);
    }
    for (const other of this.#isCurrent ? this.#olds : []) {
      const follows = other.replaceWith.includes(urn) || other.deletedWith === urn;
      if (follows && !other.delete && !this.#deleted.has(other.urn) && !doomed.includes(other))
        doomed.push(other);
    }

    const dependents = doomed.slice(1).reverse();
    for (const other of dependents) this.#deleted.add(other.urn);
    if (this.#isCurrent && !old.pendingReplacement) this.#deleted.add(old.urn);
    const isGone = old.pendingReplacement;
    for (const other of isGone ? dependents : [...dependents, old]) {
      if (other.delete) await this.#remove(other);
      else {
        this.#record("delete-replaced", other);
        await this.#delete(other);
        other.pendingReplacement = true;
      }
    }
    if (isGone && !this.#isCurrent) await this.#remove(old);
  }

  #replaceDeleted(old: Resource, next: Resource, reasons?: string[]) {
    this.#replaced.add(next.urn);
    this.#record("replace", old, next, reasons);
    return this.#create("create-replacement", next, old, reasons, () => this.#superseded.add(old));
  }

  /** @param retire is called once the new resource is in state */
  #create(op: string, next: Resource, old?: Resource, reasons?: string[], retire?: () => void) {
    this.#record(op, old, next, reasons);
    return this.#write(
      next,
      () => this.#call(next, "create", next.inputs),
      () => {
        this.created.push(next.urn);
        retire?.();
      },
    );
  }

  #update(old: Resource, next: Resource) {
    this.#record("update", old, next);
    const send = () => this.#call(next, "update", old.id, old.outputs, next.inputs);
    return this.#write(next, send, () => this.#superseded.add(old));
  }

  async #write(next: Resource, send, retire?: () => void) {
    const save = (result: Partial<Resource>) => {
      retire?.();
      return this.#save({ ...next, ...result });
    };
    if (this.isPreview || !next.custom) return save({});
    const made = await this.#retrying(next, send).catch((error) => ({ error }));
    if (this.#options.crashAt === nameOf(next.urn)) throw failure(next.urn, made.error?.message ?? CRASHED);
    const { error, id = next.id, outs } = made;
    if (error === undefined) return save({ id, outputs: keepSecrets(outs, next.inputs) });
    if (error.reasons)
      save({ id: error.id, outputs: keepSecrets(error.properties, next.inputs), isHalfMade: true });
    throw error;
  }

  async #remove(old: Resource) {
    // Pulumi lists no step for one that was deleted already, for a replacement that never came.
    if (old.delete || !old.pendingReplacement) {
      this.#record(old.delete ? "delete-replaced" : "delete", old);
      await this.#delete(old);
    }
    if (!this.isPreview && this.#options.crashAt === nameOf(old.urn)) throw failure(old.urn, CRASHED);
    this.#superseded.add(old);
  }

  async #delete(old: Resource) {
    if (this.isPreview || !old.custom || old.retainOnDelete || this.#deleted.has(old.deletedWith)) return;
    await this.#retrying(old, () => this.#call(old, "delete", old.id, old.outputs));
  }

  /** An error hook has the step repeated, in the same provider process. */
  async #retrying({ onError }: Resource, send) {
    const errors: string[] = [];
    for (;;) {
      try {
        return await send();
      } catch (error) {
        errors.unshift(error.message);
        const answers = await Promise.all(onError.map((name) => this.errorHooks.get(name)?.({ errors })));
        if (error.message === CRASHED || errors.length >= MOST_ATTEMPTS || !answers.some(Boolean))
          throw error;
      }
    }
  }

  #call({ kind, urn }: Resource, method: string, ...args: unknown[]) {
    return this.#providers[kind]
      [method](...args.map(plain))
      .catch((error) => Promise.reject(Object.assign(error, { urn })));
  }

  #record(op: string, old?: Resource, next?: Resource, replaceReasons?: string[]) {
    const newState = next && { ...next, outputs: undefined };
    this.steps.push({ op, urn: (next ?? old).urn, oldState: old && { ...old }, newState, replaceReasons });
  }

  #save(resource: Resource, old?: Resource) {
    const outputs = { ...resource.outputs };
    for (const key of resource.additionalSecretOutputs)
      if (key in outputs && !isSecret(outputs[key])) outputs[key] = secret(outputs[key]);
    if (old) this.#superseded.add(old);
    this.#news.push({ ...resource, outputs });
    return { id: resource.id, outputs };
  }
}

function resourceOf({ aliases, ignoreChanges, deleteBeforeReplace, ...described }: Goal, inputs): Resource {
  return { ...described, kind: described.type.split(":").at(-1), inputs, outputs: {} };
}

/** @param follow gives the URN that takes another's place, or nothing if that resource is gone */
function withReferences(resource: Resource, follow: (urn: string) => string | undefined): Resource {
  const all = (urns: string[]) => urns.flatMap((urn) => follow(urn) ?? []);
  const lists = Object.entries(resource.propertyDependencies).map(([key, urns]) => [key, all(urns)]);
  return {
    ...resource,
    dependencies: all(resource.dependencies),
    propertyDependencies: Object.fromEntries(lists),
    replaceWith: all(resource.replaceWith),
    deletedWith: resource.deletedWith && follow(resource.deletedWith),
  };
}

function ignoring({ inputs, ignoreChanges }: Goal, olds) {
  if (ignoreChanges.includes("*")) return olds;
  const news = { ...inputs };
  for (const [key, member] of ignoreChanges.map((path) => path.split(".")))
    news[key] = member ? { ...news[key], [member]: olds[key]?.[member] } : olds[key];
  return news;
}

function throwFirst(results: PromiseSettledResult<unknown>[]) {
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
