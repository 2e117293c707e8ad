import type * as pulumi from "@pulumi/pulumi";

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
