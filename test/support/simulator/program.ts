// Runs declarations through the real classes of sdk/ and Pulumi's own SDK. In place of the engine's resource monitor
// stands one that does what it does to options: aliases, inheritance from a parent, and transforms.
import * as pulumi from "@pulumi/pulumi";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { type Declaration, isSecret, plain } from "./declarations";
import type { EngineModel, Goal } from "./engineModel";

const pentest = require("../../../sdk");
const { declareAll } = require("../engine/declareAll");
const messages = require("@pulumi/pulumi/proto/resource_pb");
const { CallbackServer } = require("@pulumi/pulumi/runtime/callbacks");
const { getStore } = require("@pulumi/pulumi/runtime/state");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");

/** One resource after the other, until the engine throws. Keys of `config` without a namespace are ours. */
export async function runProgram(program: Declaration[], config: object, engine: EngineModel, stack = "dev") {
  const monitor = new Monitor(engine);
  const isCurrent = engine.version === "current";
  Reflect.get(pulumi.runtime, "setMockOptions")(monitor, "test", stack, engine.isPreview, "organization");
  Object.assign(getStore(), {
    callbacks: monitor.callbacks,
    supportsSecrets: true,
    supportsDeletedWith: true,
    supportsAliasSpecs: true,
    supportsTransforms: true,
    supportsReplaceWith: isCurrent,
    supportsErrorHooks: isCurrent,
  });
  setConfig(config);

  // Pulumi's SDK takes several stack traces for each property, which is most of what it costs.
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 0, prepareStackTrace: undefined });
  try {
    await declareAll(pulumi, pentest, program, () => {
      if (monitor.failure) throw monitor.failure;
    });
  } finally {
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  }
}

function setConfig(config: object) {
  const entries = Object.entries(config)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key.includes(":") ? key : `pentest:${key}`, value]);
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  pulumi.runtime.setAllConfig(
    Object.fromEntries(entries.map(([key, value]) => [key, text(plain(value))])),
    entries.filter(([, value]) => isSecret(value)).map(([key]) => key),
  );
}

function urnOf(type: string, name: string, parent: string) {
  return `urn:pulumi:${pulumi.getStack()}::test::${parent ? `${parent.split("::")[2]}$` : ""}${type}::${name}`;
}

class Monitor extends MockMonitor {
  failure?: Error;
  /** The SDK's own handling of a transform, without the socket on which it would listen. */
  readonly callbacks = Object.assign(Object.create(CallbackServer.prototype), {
    _callbacks: new Map(),
    _monitor: {},
    _pendingRegistrations: 0,
    _target: "in this process",
    registerErrorHook: async ({ name, callback }) => this.#engine.errorHooks.set(name, callback),
  });
  readonly #engine: EngineModel;
  /** What each resource hands down to its children, by URN. */
  readonly #parents = new Map<string, { goal: Goal; transforms: string[] }>();

  constructor(engine: EngineModel) {
    super(undefined);
    this.#engine = engine;
  }

  override async registerResource(request, respond) {
    const response = new messages.RegisterResourceResponse();
    response.setUrn(urnOf(request.getType(), request.getName(), request.getParent()));
    try {
      const { id = "", outputs } = await this.#engine.register(await this.#goalOf(request));
      response.setId(id).setObject(Struct.fromJavaScript(outputs));
    } catch (error) {
      this.failure = error;
      response.setObject(new Struct());
    }
    respond(null, response);
  }

  override registerResourceOutputs(_request, respond) {
    respond(null, {});
  }

  async #goalOf(request): Promise<Goal> {
    const [type, name, parent] = [request.getType(), request.getName(), request.getParent()];
    const above = this.#parents.get(parent);
    const isCurrent = this.#engine.version === "current";
    let [properties, options] = [request.getObject(), optionsOf(request)];

    // The current engine inherits before the transforms, and the oldest after them.
    if (above && isCurrent) {
      if (!options.getDeletedWith()) options.setDeletedWith(above.goal.deletedWith);
      if (!request.hasRetainondelete()) options.setRetainOnDelete(above.goal.retainOnDelete);
    }
    const transforms = [
      ...request.getTransformsList().map((callback) => callback.getToken()),
      ...(above?.transforms ?? []),
    ];
    for (const token of transforms) {
      const call = new messages.TransformRequest().setType(type).setName(name).setParent(parent);
      call.setCustom(request.getCustom()).setProperties(properties).setOptions(options);
      const reply = await this.callbacks._callbacks.get(token)(call.serializeBinary());
      [properties, options] = [reply.getProperties(), reply.getOptions()];
    }
    if (above && !isCurrent && !options.getDeletedWith()) options.setDeletedWith(above.goal.deletedWith);

    const propertyDependencies = Object.fromEntries(
      Array.from(request.getPropertydependenciesMap().entries(), ([key, list]) => [key, list.getUrnsList()]),
    );
    const goal = {
      type,
      urn: urnOf(type, name, parent),
      parent: parent || undefined,
      custom: request.getCustom(),
      inputs: properties.toJavaScript(),
      aliases: options.getAliasesList().map((alias) => aliasedUrn(alias, type, name, parent)),
      dependencies: [
        ...new Set<string>([...options.getDependsOnList(), ...Object.values(propertyDependencies).flat()]),
      ],
      propertyDependencies,
      ignoreChanges: options.getIgnoreChangesList(),
      additionalSecretOutputs: options.getAdditionalSecretOutputsList(),
      deleteBeforeReplace: options.hasDeleteBeforeReplace() ? options.getDeleteBeforeReplace() : undefined,
      retainOnDelete: options.getRetainOnDelete() || undefined,
      deletedWith: options.getDeletedWith() || undefined,
      replaceWith: options.getReplaceWithList(),
      // The oldest engine does not know the option, and passes over it without a word.
      replacementTrigger: isCurrent ? options.getReplacementTrigger()?.toJavaScript() : undefined,
      onError: options.getHooks()?.getOnErrorList() ?? [],
    };
    this.#parents.set(goal.urn, { goal, transforms });
    return goal;
  }
}

/** A registration's options, in the form that a transform is given. */
function optionsOf(request) {
  const options = new messages.TransformResourceOptions()
    .setAliasesList(request.getAliasesList())
    .setDependsOnList(request.getDependenciesList())
    .setIgnoreChangesList(request.getIgnorechangesList())
    .setAdditionalSecretOutputsList(request.getAdditionalsecretoutputsList())
    .setRetainOnDelete(request.getRetainondelete())
    .setDeletedWith(request.getDeletedwith())
    .setReplaceWithList(request.getReplaceWithList())
    .setReplacementTrigger(request.getReplacementTrigger())
    .setHooks(request.getHooks());
  if (request.getDeletebeforereplacedefined())
    options.setDeleteBeforeReplace(request.getDeletebeforereplace());
  return options;
}

function aliasedUrn(alias, type: string, name: string, parent: string): string {
  if (alias.hasUrn()) return alias.getUrn();
  const spec = alias.getSpec();
  const formerParent = spec.getNoparent() ? "" : spec.getParenturn() || parent;
  return urnOf(spec.getType() || type, spec.getName() || name, formerParent);
}
