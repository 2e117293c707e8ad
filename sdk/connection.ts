import * as pulumi from "@pulumi/pulumi";
import { MODULE } from "../provider/host/contract";
import { holdsSecret, isPlain, secretIfSet } from "./inputs";
import { inspect, isConfigSecret, isInlineProgram } from "./internals";

/** Where the service is and how to sign in. Each setting falls back to stack config, then the environment. */
export interface Connection {
  /**
   * Your region's base URL, ending in `/v1`. There is no default host.
   * @default `pentest:baseUrl`, then `PENTEST_BASE_URL`
   */
  baseUrl?: string;
  /**
   * The API key. A resource stores it in state as a secret, so pipelines should prefer `apiKeyEnv`.
   * @default `pentest:apiKey`, then `PENTEST_API_KEY`
   */
  apiKey?: string;
  /** The name of an environment variable that holds the key, which then never enters state. It has no fallback. */
  apiKeyEnv?: string;
}

/** A {@link Connection} whose settings may be outputs. */
export type ConnectionArgs = { [Key in keyof Connection]: pulumi.Input<Connection[Key]> };

/** Fills in the settings that are not given. A key in the environment is left there, for the provider. */
export function withDefaults(
  given: Connection | undefined,
  inherited?: Connection,
  env = process.env,
): Connection {
  const keyed = [given, inherited].find(
    (source) => source?.apiKey !== undefined || source?.apiKeyEnv !== undefined,
  );
  // `Config.get` would suggest `getSecret`, whose output a plain look-up cannot use. Both are sealed where they are stored.
  const { getConfig } = pulumi.runtime;
  return {
    baseUrl:
      given?.baseUrl ??
      inherited?.baseUrl ??
      getConfig(`${MODULE}:baseUrl`) ??
      (env.PENTEST_BASE_URL || undefined),
    apiKey: keyed ? keyed.apiKey : getConfig(`${MODULE}:apiKey`),
    apiKeyEnv: keyed?.apiKeyEnv,
  };
}

/** Resolves a connection input without letting the key's secrecy spread to all that depends on it. */
export function openConnection(given: unknown): pulumi.Output<Connection | undefined> {
  return pulumi.unsecret(pulumi.output(given)) as pulumi.Output<Connection | undefined>;
}

/**
 * @internal A resource's connection, the keys that the program wrote in it, and whether its URL is a secret.
 * @param inherited its template's connection
 */
export function resolveConnection(
  input: unknown,
  inherited: Promise<unknown> | undefined,
): { connection: pulumi.Inputs; keys: pulumi.Input<string[]>; hasSecretUrl: Promise<boolean> } {
  // An inline program does not get the Automation API's `envVars`. The provider does, and reads the URL there.
  const env = isInlineProgram() ? {} : process.env;
  const keysOf = (value: unknown): string[] =>
    typeof value === "string" ? ["(a string)"] : Object.keys(value ?? {});
  // One input for each setting, so that the base URL stays readable in state beside a secret key.
  const split = ({ baseUrl, apiKey, apiKeyEnv }: ConnectionArgs): pulumi.Inputs => ({
    baseUrl,
    apiKey: apiKey === undefined ? undefined : secretIfSet(apiKey),
    apiKeyEnv,
  });
  const hasSecretUrl = Promise.all([urlSecrecy(input), urlSecrecy(inherited)]).then(
    ([own, template]) => own ?? template ?? isConfigSecret(`${MODULE}:baseUrl`),
  );
  if (isPlain([input, inherited]))
    return {
      connection: split(withDefaults(input ?? undefined, undefined, env)),
      keys: keysOf(input),
      hasSecretUrl,
    };
  const given = openConnection(input);
  const connection = pulumi
    .all([given, openConnection(inherited)])
    .apply(([own, template]) => withDefaults(own, template, env));
  return { connection: split(connection), keys: given.apply(keysOf), hasSecretUrl };
}

/** Whether the URL of a connection is a secret, if it has one. */
async function urlSecrecy(input: unknown): Promise<boolean | undefined> {
  const connection = await input;
  if (!pulumi.Output.isInstance<Connection | undefined>(connection)) {
    const baseUrl = (connection as ConnectionArgs | undefined)?.baseUrl;
    return baseUrl === undefined ? undefined : holdsSecret(baseUrl);
  }
  const { value, isKnown } = await inspect(connection);
  return isKnown && value?.baseUrl === undefined ? undefined : holdsSecret(connection);
}
