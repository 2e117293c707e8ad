/** Small questions about inputs. Outputs are costly, so a large program is spared those that it does not need. */
import * as pulumi from "@pulumi/pulumi";
import { inspect, unknownOutput } from "./internals";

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
  const keys = Object.keys(inputs).filter((key) => !isPlain(inputs[key]));
  const secret = await Promise.all(keys.map((key) => holdsSecret(inputs[key])));
  return keys.filter((_, at) => secret[at]);
}

/** The paths, such as `featureFlags.zerologon`, at which an output or a promise gives no value. */
export function emptyOutputsIn(inputs: object, prefix = ""): string[] | Promise<string[]> {
  if (isPlain(inputs)) return [];
  const found = Object.entries(inputs).map(async ([key, input]: [string, unknown]) => {
    if (isPlain(input) || pulumi.Resource.isInstance(input)) return [];
    if (typeof input === "object" && input !== null && isData(input))
      return emptyOutputsIn(input, `${prefix}${key}.`);
    const { value, isKnown } = await inspect(pulumi.output(input));
    return isKnown && (value === undefined || value === null) ? [prefix + key] : [];
  });
  return Promise.all(found).then((paths) => paths.flat());
}

/** A secret `undefined` would arrive as `null`, which means something else. */
export function secretIfSet(input: pulumi.Input<unknown>): pulumi.Output<unknown> {
  return pulumi
    .unsecret(pulumi.output(input))
    .apply((value) => (value === undefined ? undefined : pulumi.secret(value)));
}

/** An input with the same value and secrecy, and no dependencies. */
export async function detach(input: unknown): Promise<unknown> {
  const value = await input;
  if (pulumi.Output.isInstance(value)) {
    const [{ value: inner, isKnown }, isSecret] = await Promise.all([inspect(value), pulumi.isSecret(value)]);
    const detached = isKnown ? await detach(inner) : unknownOutput();
    return isSecret ? pulumi.secret(detached) : detached;
  }
  if (typeof value !== "object" || value === null || !isData(value) || isPlain(value)) return value;
  if (Array.isArray(value)) return Promise.all(value.map(detach));
  const members = Object.entries(value).map(async ([key, member]) => [key, await detach(member)]);
  return Object.fromEntries(await Promise.all(members));
}

export function pick(inputs: pulumi.Inputs, keys: readonly string[]): pulumi.Inputs {
  return Object.fromEntries(
    Object.entries(inputs).filter(([key, value]) => keys.includes(key) && value !== undefined),
  );
}

/** Whether JSON carries a value just as Pulumi would. */
export function isJson(value: unknown): boolean {
  if (typeof value === "object")
    return value === null || (isData(value) && Object.values(value).every(isJson));
  return ["undefined", "string", "boolean"].includes(typeof value) || Number.isFinite(value);
}
