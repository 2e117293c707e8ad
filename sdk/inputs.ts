/** Small questions about inputs. Outputs are costly, so a large program is spared those that it does not need. */
import * as pulumi from "@pulumi/pulumi";

/** An array, or an object without a class. */
export function isData(value: object): boolean {
  return (
    (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) &&
    !pulumi.Output.isInstance(value)
  );
}

/** Holds no output, promise or instance of a class. */
export function isPlain(value: unknown): boolean {
  return (
    typeof value !== "object" || value === null || (isData(value) && Object.values(value).every(isPlain))
  );
}

export async function holdsSecret(input: unknown): Promise<boolean> {
  return !isPlain(input) && pulumi.isSecret(pulumi.output(input));
}

export async function secretKeysOf(inputs: pulumi.Inputs): Promise<string[]> {
  const keys = Object.keys(inputs);
  const secret = await Promise.all(keys.map((key) => holdsSecret(inputs[key])));
  return keys.filter((_, at) => secret[at]);
}

/** A secret `undefined` would arrive as `null`, which means something else. */
export function secretIfSet(input: pulumi.Input<unknown>): pulumi.Output<unknown> {
  return pulumi
    .unsecret(pulumi.output(input))
    .apply((value) => (value === undefined ? undefined : pulumi.secret(value)));
}

export function pick(inputs: pulumi.Inputs, keys: readonly string[]): pulumi.Inputs {
  return Object.fromEntries(
    Object.entries(inputs).filter(([key, value]) => keys.includes(key) && value !== undefined),
  );
}
