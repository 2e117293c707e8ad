import type * as pulumi from "@pulumi/pulumi";

/** Placeholders that make Pulumi create these outputs. They go first, so that inputs of the same name win. */
export function outputs(names: readonly string[]): pulumi.Inputs {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** State has `null` for an absent output, since a missing one would be unknown in every preview. */
export function nullsToUndefined(resource: object, names: readonly string[]): void {
  for (const name of names) {
    const output: pulumi.Output<unknown> = Reflect.get(resource, name);
    defineLazily(resource, name, () => output.apply((value) => value ?? undefined));
  }
}

/** An output that is made only if the program reads it. */
export function defineLazily(resource: object, name: string, make: () => pulumi.Output<unknown>): void {
  let output: pulumi.Output<unknown> | undefined;
  Object.defineProperty(resource, name, { enumerable: true, get: () => (output ??= make()) });
}
