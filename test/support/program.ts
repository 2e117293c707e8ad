// Runs declarations through the real classes of sdk/ and Pulumi's own SDK, with a function in place of the engine.
import * as pulumi from "@pulumi/pulumi";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { isObject } from "../../provider/common/values";
import { SIGNATURE_KEY } from "../../provider/host/secrets";
import { type Declaration, isSecret, plain } from "./declarations";

const pentest = require("../../sdk");
const { RegisterResourceResponse } = require("@pulumi/pulumi/proto/resource_pb");
const { getStore } = require("@pulumi/pulumi/runtime/state");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");

export interface Registration {
  declaration: Declaration;
  urn: string;
  /** With secret envelopes. */
  inputs: object;
  dependencies: string[];
  ignoreChanges: string[];
  retainOnDelete: boolean;
  deleteBeforeReplace: boolean;
}

type Engine = (registration: Registration) => Promise<{ id?: string; outputs: object }>;

/** One resource after the other, until the engine throws. Keys of `config` without a namespace are ours. */
export async function runProgram(program: Declaration[], config: object, preview: boolean, engine: Engine) {
  let current: Declaration;
  let failure: { error: unknown };
  const monitor = Object.assign(new MockMonitor(undefined), {
    async registerResource(request, respond) {
      const urn = `urn:pulumi:dev::test::${request.getType()}::${request.getName()}`;
      const result = request.getCustom()
        ? await engine({
            declaration: current,
            urn,
            inputs: request.getObject().toJavaScript(),
            dependencies: request.getDependenciesList(),
            ignoreChanges: request.getIgnorechangesList(),
            retainOnDelete: request.getRetainondelete(),
            deleteBeforeReplace: request.getDeletebeforereplace(),
          }).catch((error) => {
            failure = { error };
            return undefined;
          })
        : undefined;
      const response = new RegisterResourceResponse().setUrn(urn).setId(result?.id ?? "");
      respond(null, response.setObject(Struct.fromJavaScript(result?.outputs ?? {})));
    },
  });
  Object(pulumi.runtime).setMockOptions(monitor, "test", "dev", preview, "organization");
  Object.assign(getStore(), { supportsSecrets: true, supportsDeletedWith: true, supportsAliasSpecs: true });
  setConfig(config);

  // Pulumi's SDK takes several stack traces for each property, which is most of what it costs.
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 0, prepareStackTrace: undefined });
  try {
    const resources = new Map();
    for (current of program) {
      const { kind, name, args, opts } = current;
      const resource = new pentest[kind](name, toInput(args, resources), toInput(opts, resources, false));
      resources.set(name, resource);
      await resource.urn.promise();
      if (failure) throw failure.error;
    }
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

function toInput(value, resources: Map<string, unknown>, callsFunctions = true) {
  if (typeof value === "function")
    return callsFunctions ? value((name: string) => resources.get(name)) : value;
  if (Array.isArray(value)) return value.map((item) => toInput(item, resources, callsFunctions));
  if (
    !isObject(value) ||
    Object.getPrototypeOf(value) !== Object.prototype ||
    pulumi.Output.isInstance(value)
  )
    return value;
  if (SIGNATURE_KEY in value) return pulumi.secret(value.value);
  if ("kind" in value && "args" in value) return resources.get(value.name as string);
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, toInput(member, resources, callsFunctions)]),
  );
}
