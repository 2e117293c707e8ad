import * as z from "zod";
import { PentestError } from "../common/error";
import { once } from "../common/once";
import { findCredentials, requireCredentials, type ServiceConnection } from "./connection";
import type { Ability, Dialect } from "./discovery/dialect";
import { discover } from "./discovery/discover";
import type { Runtime } from "./runtime";
import { Client } from "./transport/client";
import { Pace } from "./transport/pace";

/** One service, signed in to with one key. */
export interface Service {
  baseUrl: string;
  client: Client;
  dialect: Dialect;
  pace: Pace;
  runtime: Runtime;
}

/** The services of one process: each URL and key is signed in to, and asked what it offers, once. */
export class Services {
  readonly runtime: Runtime;
  readonly #opened = new Map<string, () => Promise<Service>>();
  /** By URL: a rate limit may count all the keys of a host together. */
  readonly #paces = new Map<string, Pace>();

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  async open(connection: ServiceConnection): Promise<Service> {
    const { runtime } = this;
    const credentials = requireCredentials(connection, runtime.env);
    const key = JSON.stringify([credentials.baseUrl, credentials.apiKey]);
    let open = this.#opened.get(key);
    if (open === undefined) {
      const pace = this.#paces.get(credentials.baseUrl) ?? new Pace(runtime);
      this.#paces.set(credentials.baseUrl, pace);
      const client = new Client(runtime, credentials, pace);
      open = once(async () => {
        // Side by side. If both fail, the sign-in has the more useful message.
        const [signIn, dialect] = await Promise.allSettled([client.signIn(), discover(client, runtime.warn)]);
        if (signIn.status === "rejected") throw signIn.reason;
        if (dialect.status === "rejected") throw dialect.reason;
        return { baseUrl: credentials.baseUrl, client, pace, runtime, dialect: dialect.value };
      });
      this.#opened.set(key, open);
    }
    return open();
  }

  /** For work that can do without the service when there is no URL or key. */
  async openIfPossible(connection: ServiceConnection): Promise<Service | undefined> {
    return findCredentials(connection, this.runtime.env) ? this.open(connection) : undefined;
  }
}

/** Throws unless `graphql_def` has shown that the service can do this. */
export function requireAbility(
  service: Service,
  ability: Ability,
  cause: string,
  fix = "Use the portal.",
): void {
  if (!service.dialect.can(ability))
    throw new PentestError(`This service has no operation to ${cause}. ${fix}`);
}

/**
 * Runs `attempt` again, at the service's shared pace, while it fails with an HTTP 429 and other requests get
 * through. It is for a call that creates, which is never repeated otherwise: `attempt` looks first, sends once,
 * and lets the call's error out as it is.
 */
export function whileRateLimited<T>(service: Service, attempt: () => Promise<T>): Promise<T> {
  return service.pace.whileRateLimited(attempt);
}

/** A field that a reply may leave out or set to null. */
export function optional<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

/** The service writes UTC without a zone, which JavaScript would read as local time. */
export const timestamp = optional(
  z.string().transform((text) => (/T[\d:.]+$/.test(text) ? `${text}Z` : text)),
);
