/**
 * The parts of Pulumi's SDK that we need and that its types leave out. They are all here, and the engine tests
 * cover each, so that a release of Pulumi that changes one is noticed.
 */
import * as pulumi from "@pulumi/pulumi";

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
  const [value, isKnown, resources] = await Promise.all([
    internals.promise(),
    internals.isKnown,
    internals.allResources(),
  ]);
  return { value: isKnown ? value : undefined, isKnown, resources: [...resources] };
}

/** An output without a value yet, and without dependencies. */
export function unknownOutput(): pulumi.Output<unknown> {
  return pulumi.output(Reflect.get(pulumi, "unknown"));
}

export function isConfigSecret(key: string): boolean {
  return Reflect.get(pulumi.runtime, "isConfigSecret")(key);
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
    const pending: pulumi.ResourceTransformation[] = Reflect.get(resource, "__transformations");
    pending.push((args) => (args.resource === self ? last(args) : undefined));
    return undefined;
  };
}

/** The program is a function in an Automation API script, and not a process that Pulumi started. */
export function isInlineProgram(): boolean {
  return process.env.PULUMI_NODEJS_STACK === undefined;
}

/** Where `Pulumi.yaml` is. Older CLIs do not say. */
export function projectFolder(): string | undefined {
  return process.env.PULUMI_NODEJS_ROOT_DIRECTORY || undefined;
}
