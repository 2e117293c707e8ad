/**
 * The parts of Pulumi's SDK that we need and that its types leave out. One that is missing fails the program, as
 * going on without it could take an unknown value for none. Engine tests cover what cannot be checked here.
 */
import { types } from "node:util";
import * as pulumi from "@pulumi/pulumi";

function missingInternal(name: string): Error {
  return new pulumi.RunError(
    `This version of @pulumi/pulumi lacks ${name}, which pulumi-pentest needs. Upgrade pulumi-pentest, or install an earlier @pulumi/pulumi.`,
  );
}

function internal<T>(holder: object, name: string): T {
  const value: T | undefined = Reflect.get(holder, name);
  if (value === undefined) throw missingInternal(name);
  return value;
}

interface OutputInternals<T> {
  isKnown: Promise<boolean>;
  promise(): Promise<T>;
  allResources(): Promise<Set<pulumi.Resource>>;
}

/** An output's value, which is absent while it is unknown, and the resources that it depends on. */
export async function inspect<T>(
  output: pulumi.Output<T>,
): Promise<{ value?: T; isKnown: boolean; resources: pulumi.Resource[] }> {
  const internals = output as pulumi.OutputInstance<T> & OutputInternals<T>;
  // An output answers any name that it lacks with another output, so only the type tells.
  if (!types.isPromise(internals.isKnown)) throw missingInternal("Output.isKnown");
  const [value, isKnown, resources] = await Promise.all([
    internals.promise(),
    internals.isKnown,
    internals.allResources(),
  ]);
  return { value: isKnown ? value : undefined, isKnown, resources: [...resources] };
}

/** An output without a value yet, and without dependencies. */
export function unknownOutput(): pulumi.Output<unknown> {
  return pulumi.output(internal(pulumi, "unknown"));
}

export function isConfigSecret(key: string): boolean {
  return internal<(key: string) => boolean>(pulumi.runtime, "isConfigSecret")(key);
}

/**
 * A transformation that has `last` run on this one resource, after all others. A resource's own come before
 * its parents' and the stack's, and Pulumi offers no other way to see what they made of it.
 */
export function afterAllTransformations(last: pulumi.ResourceTransformation): pulumi.ResourceTransformation {
  let self: pulumi.Resource | undefined;
  return ({ resource }) => {
    // Children inherit both.
    if (self !== undefined) return undefined;
    self = resource;
    const pending = internal<pulumi.ResourceTransformation[]>(resource, "__transformations");
    pending.push((args) => (args.resource === self ? last(args) : undefined));
    return undefined;
  };
}

type AllAliases = (
  aliases: pulumi.ResourceOptions["aliases"],
  name: string,
  type: string,
  parent: object,
  parentName: string,
) => pulumi.Output<string>[];

/** The URNs that a resource's aliases and its parent's give it. As promises, they add no dependency. */
export function formerUrnsOf(
  type: string,
  name: string,
  { aliases = [], parent }: pulumi.ResourceOptions,
): Promise<string | undefined>[] | undefined {
  if (aliases.length === 0 && !(parent && internal<unknown[]>(parent, "__aliases").length > 0))
    return undefined;
  const allAliases = internal<AllAliases>(pulumi, "allAliases");
  const urns = parent
    ? allAliases(aliases, name, type, parent, internal(parent, "__name"))
    : allAliases(aliases.map(withoutParent), name, type, {}, "");
  return urns.map(async (urn) => (await inspect(urn)).value);
}

function withoutParent(alias: pulumi.Input<string | pulumi.Alias>): pulumi.Output<string | pulumi.Alias> {
  return pulumi
    .output(alias)
    .apply((given) => (typeof given === "string" ? given : { parent: undefined, ...given }));
}

/** The program is a function in an Automation API script, and not a process that Pulumi started. */
export function isInlineProgram(): boolean {
  return process.env.PULUMI_NODEJS_STACK === undefined;
}

/** Where `Pulumi.yaml` is. Older CLIs do not say. */
export function projectFolder(): string | undefined {
  return process.env.PULUMI_NODEJS_ROOT_DIRECTORY || undefined;
}
