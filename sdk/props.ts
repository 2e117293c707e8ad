import * as pulumi from "@pulumi/pulumi";
import { INPUT_FIELDS } from "../provider/form/fields";
import { printable } from "../provider/form/text";
import {
  type Context,
  MODULE,
  OWN_INPUTS,
  type ResourceKind,
  typeToken,
} from "../provider/resources/contract";
import { type Connection, type ConnectionArgs, openConnection, withDefaults } from "./connection";

export interface Declared {
  kind: ResourceKind;
  name: string;
  /** What the user wrote. */
  args: { connection?: pulumi.Input<ConnectionArgs | undefined> };
  opts: pulumi.CustomResourceOptions;
  /** Inputs that replace or add to the user's. */
  extra?: pulumi.Inputs;
  /** The template's connection. */
  inherited?: pulumi.Output<Connection | undefined>;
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
  const known = [...INPUT_FIELDS, ...OWN_INPUTS[kind]] as string[];
  const inputs: pulumi.Inputs = {
    ...Object.fromEntries(
      Object.entries(args).filter(([key, value]) => known.includes(key) && value !== undefined),
    ),
    ...extra,
  };
  if (inputs.passwordsToSpray !== undefined) inputs.passwordsToSpray = secretIfSet(inputs.passwordsToSpray);

  const given = openConnection(args.connection);
  const connection = pulumi.all([given, inherited]).apply(([own, template]) => withDefaults(own, template));
  const config = new pulumi.Config(MODULE);
  const context: { [Key in keyof Context]: pulumi.Input<Context[Key]> } = {
    preview: pulumi.runtime.isDryRun(),
    keys: Object.keys(args),
    connectionKeys: given.apply((value) =>
      typeof value === "string" ? ["(a string)"] : Object.keys(value ?? {}),
    ),
    secretInputs: secretKeysOf(inputs),
    configKeys: Object.keys(pulumi.runtime.allConfig()).flatMap((key) =>
      key.startsWith(`${MODULE}:`) ? [key.slice(MODULE.length + 1)] : [],
    ),
    guardrails: config.get("guardrails"),
    skipFlagValidation: config.get("skipFlagValidation"),
  };
  return {
    ...inputs,
    // One output for each setting, so that the base URL stays readable in state beside a secret key.
    connection: {
      baseUrl: connection.baseUrl,
      apiKey: secretIfSet(connection.apiKey),
      apiKeyEnv: connection.apiKeyEnv,
    },
    declaredAs: pulumi.createUrn(name, typeToken(kind), opts.parent),
    context,
  };
}

/** A secret `undefined` would arrive as `null`, which means something else. */
export function secretIfSet(input: pulumi.Input<unknown>): pulumi.Output<unknown> {
  return pulumi
    .unsecret(pulumi.output(input))
    .apply((value) => (value === undefined ? undefined : pulumi.secret(value)));
}

async function secretKeysOf(inputs: pulumi.Inputs): Promise<string[]> {
  const keys = Object.keys(inputs);
  const secret = await Promise.all(keys.map((key) => pulumi.isSecret(pulumi.output(inputs[key]))));
  return keys.filter((_, at) => secret[at]);
}

/** Placeholders that make Pulumi create these outputs. They go first, so that inputs of the same name win. */
export function outputs(names: readonly string[]): pulumi.Inputs {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** State has `null` for an absent output, since a missing one would be unknown in every preview. */
export function nullsToUndefined(resource: object, names: readonly string[]): void {
  for (const name of names) {
    const output: pulumi.Output<unknown> = Reflect.get(resource, name);
    Reflect.set(
      resource,
      name,
      output.apply((value) => value ?? undefined),
    );
  }
}
