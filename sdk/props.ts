import * as pulumi from "@pulumi/pulumi";
import { printable } from "../provider/common/text";
import { type Context, MODULE, OWN_INPUTS, type ResourceType, typeToken } from "../provider/host/contract";
import { INPUT_FIELDS } from "../provider/model/form/fields";
import { type Connection, type ConnectionArgs, openConnection, withDefaults } from "./connection";

export interface Declared {
  kind: ResourceType;
  name: string;
  /** What the user wrote. */
  args: { connection?: pulumi.Input<ConnectionArgs | undefined> };
  opts: pulumi.CustomResourceOptions;
  /** Inputs that replace or add to the user's. */
  extra?: pulumi.Inputs;
  /** The template's connection. */
  inherited?: pulumi.Input<ConnectionArgs | undefined>;
}

/** The inputs for the provider: the user's, and what only the program can know. */
export function buildProps({ kind, name, args, opts, extra, inherited }: Declared): pulumi.Inputs {
  if (opts.import !== undefined || opts.id !== undefined) {
    const advice =
      kind === "Op"
        ? "Use getPentest to read a pentest."
        : "Set the input uuid to adopt a template, or use getOpTemplate to read one.";
    throw new pulumi.RunError(
      `${kind} "${printable(name)}": the options import and id are not supported. ${advice}`,
    );
  }
  const known = [...INPUT_FIELDS, ...OWN_INPUTS[kind]].filter((key) => key !== "connection");
  const inputs: pulumi.Inputs = {
    ...Object.fromEntries(
      Object.entries(args).filter(([key, value]) => known.includes(key) && value !== undefined),
    ),
    ...extra,
  };
  if (inputs.passwordsToSpray !== undefined) inputs.passwordsToSpray = secretIfSet(inputs.passwordsToSpray);

  const config = new pulumi.Config(MODULE);
  const context: { [Key in keyof Context]: pulumi.Input<Context[Key]> } = {
    urn: urnOf(kind, name, opts.parent),
    preview: pulumi.runtime.isDryRun(),
    keys: Object.keys(args),
    ...connectionInputs(args.connection, inherited),
    secretInputs: secretKeysOf(inputs),
    configKeys: Object.keys(pulumi.runtime.allConfig()).flatMap((key) =>
      key.startsWith(`${MODULE}:`) ? [key.slice(MODULE.length + 1)] : [],
    ),
    guardrails: config.get("guardrails"),
    skipFlagValidation: config.get("skipFlagValidation"),
  };
  return { ...inputs, context };
}

/**
 * The resource's own URN, as a promise. As an output it would depend on the parent, and a dependency on a
 * component is one on all its children, which would then wait for each other for ever.
 */
function urnOf(kind: ResourceType, name: string, parent: pulumi.Resource | undefined): Promise<string> {
  return new Promise((resolve) => pulumi.createUrn(name, typeToken(kind), parent).apply(resolve));
}

function connectionInputs(
  input: Declared["args"]["connection"],
  inherited: Declared["inherited"],
): { connection: pulumi.Inputs; connectionKeys: pulumi.Input<string[]> } {
  const keysOf = (value: unknown): string[] =>
    typeof value === "string" ? ["(a string)"] : Object.keys(value ?? {});
  // One input for each setting, so that the base URL stays readable in state beside a secret key.
  const split = ({ baseUrl, apiKey, apiKeyEnv }: ConnectionArgs): pulumi.Inputs => ({
    baseUrl,
    apiKey: apiKey === undefined ? undefined : secretIfSet(apiKey),
    apiKeyEnv,
  });
  if (isPlain([input, inherited])) {
    const connection = withDefaults(input as Connection | undefined, inherited as Connection | undefined);
    return { connection: split(connection), connectionKeys: keysOf(input) };
  }
  const given = openConnection(input);
  const connection = pulumi
    .all([given, openConnection(inherited)])
    .apply(([own, template]) => withDefaults(own, template));
  return { connection: split(connection), connectionKeys: given.apply(keysOf) };
}

/** Holds no output or promise. Outputs are costly, so a large program is spared those that it does not need. */
function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  const isData = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isData && !pulumi.Output.isInstance(value) && Object.values(value).every(isPlain);
}

/** A secret `undefined` would arrive as `null`, which means something else. */
export function secretIfSet(input: pulumi.Input<unknown>): pulumi.Output<unknown> {
  return pulumi
    .unsecret(pulumi.output(input))
    .apply((value) => (value === undefined ? undefined : pulumi.secret(value)));
}

async function secretKeysOf(inputs: pulumi.Inputs): Promise<string[]> {
  const keys = Object.keys(inputs).filter((key) => !isPlain(inputs[key]));
  const secret = await Promise.all(keys.map((key) => pulumi.isSecret(pulumi.output(inputs[key]))));
  return keys.filter((_, at) => secret[at]);
}
