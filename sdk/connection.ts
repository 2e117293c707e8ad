import * as pulumi from "@pulumi/pulumi";
import { MODULE } from "../provider/host/contract";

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
export function withDefaults(given: Connection | undefined, inherited?: Connection): Connection {
  const config = new pulumi.Config(MODULE);
  const keyed = [given, inherited].find(
    (source) => source?.apiKey !== undefined || source?.apiKeyEnv !== undefined,
  );
  return {
    baseUrl:
      given?.baseUrl ??
      inherited?.baseUrl ??
      config.get("baseUrl") ??
      (process.env.PENTEST_BASE_URL || undefined),
    // `get` would suggest `getSecret`, whose output a plain look-up cannot use. The key is sealed where it is stored.
    apiKey: keyed ? keyed.apiKey : pulumi.runtime.getConfig(`${MODULE}:apiKey`),
    apiKeyEnv: keyed?.apiKeyEnv,
  };
}

/** Resolves a connection input without letting the key's secrecy spread to all that depends on it. */
export function openConnection(
  given: pulumi.Input<ConnectionArgs | undefined>,
): pulumi.Output<Connection | undefined> {
  return pulumi.unsecret(pulumi.output(given)) as pulumi.Output<Connection | undefined>;
}
