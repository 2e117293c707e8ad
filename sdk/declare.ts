/** Turns what a program wrote into what the provider needs: its inputs, and what only the program can know. */

import * as pulumi from "@pulumi/pulumi";
import { printable } from "../provider/common/text";
import { type Config, type Context, MODULE, typeToken } from "../provider/host/contract";
import { INPUT_FIELDS } from "../provider/model/form/fieldTable";
import type { ResourceType } from "../provider/resources/registry";
import { resolveConnection } from "./connection";
import { emptyOutputsIn, isJson, pick, secretIfSet, secretKeysOf } from "./inputs";
import { afterAllTransformations, formerUrnsOf, isConfigSecret, projectFolder } from "./internals";
import { pauseStackTraces } from "./stackTraces";
import { stubOf } from "./stub";
import { findHandover } from "./templates";

const CLEAR_KEY =
  `${MODULE}:apiKey: is not a secret, so Pulumi would copy it into state in clear. ` +
  `Make a new key, and set it with \`pulumi config set --secret ${MODULE}:apiKey\`.`;

type ContextInputs = { [Key in keyof Context]: unknown };

export interface ResourceSpec {
  type: ResourceType;
  name: string;
  args: object;
  opts: pulumi.CustomResourceOptions;
  inputNames: readonly string[];
  outputNames: readonly string[];
  /** What to do in place of the options `import` and `id`. */
  insteadOfImport: string;
  /** The resource's own last word, after the program's transformations. It may change `inputs` and `context`. */
  finish?(
    inputs: pulumi.Inputs,
    opts: pulumi.CustomResourceOptions,
    context: ContextInputs,
    connection: unknown,
  ): pulumi.CustomResourceOptions;
}

/** The arguments for the constructor of `pulumi.CustomResource`. Call `resumeStackTraces` when that has ended. */
export function declare(spec: ResourceSpec): ConstructorParameters<typeof pulumi.CustomResource> {
  const { type, name, args, opts } = spec;
  // A transformation may add a secret, another template or an option, so the work is done after them all.
  const last = afterAllTransformations((transformed) => {
    const completed = complete(spec, transformed.props, transformed.opts);
    pauseStackTraces(completed.props);
    return completed;
  });
  const { template }: pulumi.Inputs = args;
  const props = pulumi.CustomResource.isInstance(template) ? { ...args, template: template.id } : { ...args };
  return [
    typeToken(type),
    name,
    props,
    { ...opts, transformations: [last, ...(opts.transformations ?? [])] },
  ];
}

function complete(
  spec: ResourceSpec,
  written: pulumi.Inputs,
  opts: pulumi.CustomResourceOptions,
): pulumi.ResourceTransformationResult {
  const { type, name, inputNames, outputNames, insteadOfImport, finish } = spec;
  if (opts.import !== undefined || opts.id !== undefined)
    throw new pulumi.RunError(
      `${type} "${printable(name)}": the options import and id are not supported. ${insteadOfImport}`,
    );
  const inputs = pick(written, inputNames);
  if (inputs.passwordsToSpray !== undefined) inputs.passwordsToSpray = secretIfSet(inputs.passwordsToSpray);
  const handover = inputs.template === undefined ? undefined : findHandover(inputs.template);
  const {
    connection,
    keys: connectionKeys,
    hasSecretUrl,
  } = resolveConnection(
    written.connection,
    handover?.then((found) => found?.connection),
  );
  const config = readConfig();
  const form = pick(inputs, INPUT_FIELDS);
  const context: ContextInputs = {
    urn: urnOf(type, name, opts.parent),
    preview: pulumi.runtime.isDryRun(),
    keys: Object.keys(written),
    emptyOutputs: emptyOutputsIn({ ...inputs, connection: written.connection }),
    formerUrns: formerUrnsOf(typeToken(type), name, opts),
    form,
    secretInputs: Promise.all([secretKeysOf(form), hasSecretUrl]).then(([keys, isSecret]) =>
      isSecret ? [...keys, "baseUrl"] : keys,
    ),
    connection,
    connectionKeys,
    ignoreChanges: opts.ignoreChanges,
    retainOnDelete: opts.retainOnDelete,
    config,
    template: handover?.then((found) => found?.context),
  };
  if (handover) inputs.templateUrn = handover.then((found) => found?.urn);
  const finalOpts = finish?.(inputs, opts, context, written.connection) ?? opts;
  // Pulumi makes an output of each property. Inputs come second, so that those of the same name win.
  const outputs = Object.fromEntries(outputNames.map((output) => [output, undefined]));
  return {
    props: { ...outputs, ...inputs, context: compact(context), __provider: stubOf(type) },
    opts: finalOpts,
  };
}

/**
 * Pulumi encodes and decodes each nested member by itself, in three processes, which text spares it. A context that
 * holds an output, such as a secret or an unknown value, must go as it is.
 */
async function compact(context: ContextInputs): Promise<string | object> {
  const members = await Promise.all(Object.values(context));
  const resolved = Object.fromEntries(Object.keys(context).map((key, at) => [key, members[at]]));
  return isJson(resolved) ? JSON.stringify(resolved) : resolved;
}

function readConfig(): Config {
  const all = pulumi.runtime.allConfig();
  const keys = Object.keys(all);
  const prefix = `${MODULE}:`;
  // Refused here and not in `check`, as Pulumi has copied the config into state by then.
  if (`${prefix}apiKey` in all && !isConfigSecret(`${prefix}apiKey`)) throw new pulumi.RunError(CLEAR_KEY);
  return {
    keys,
    secretKeys: keys
      .filter((key) => key.startsWith(prefix) && isConfigSecret(key))
      .map((key) => key.slice(prefix.length)),
    guardrails: all[`${prefix}guardrails`],
    skipFlagValidation: all[`${prefix}skipFlagValidation`],
    projectFolder: projectFolder(),
  };
}

/**
 * The resource's own URN. As an output it would depend on the parent, and a dependency on a
 * component is one on all its children, which would then wait for each other for ever.
 */
function urnOf(
  type: ResourceType,
  name: string,
  parent: pulumi.Resource | undefined,
): string | Promise<string> {
  // Outputs are slow to make, and without a parent nothing is awaited.
  if (parent === undefined)
    return `urn:pulumi:${pulumi.getStack()}::${pulumi.getProject()}::${typeToken(type)}::${name}`;
  return new Promise((resolve) => pulumi.createUrn(name, typeToken(type), parent).apply(resolve));
}

/** Part of what a launch's tag hashes. Pulumi's mocks have none unless the test gives one. */
export function organization(): string {
  try {
    return pulumi.getOrganization();
  } catch {
    return "organization";
  }
}
