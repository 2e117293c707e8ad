import { isIPv4 } from "node:net";
import { PentestError } from "../common/error";
import type { Problem } from "../common/problem";
import { printable } from "../common/text";
import type { Env } from "./env";

/** A connection as state records it. With neither key setting, the key is in `PENTEST_API_KEY`. */
export interface ServiceConnection {
  baseUrl?: string;
  apiKey?: string;
  apiKeyEnv?: string;
}

export interface Credentials {
  baseUrl: string;
  apiKey: string;
}

/** TLS, or a host from which nothing leaves the machine. */
export function isSafeTransport({ protocol, hostname }: URL): boolean {
  const isLoopback =
    ["localhost", "[::1]"].includes(hostname) || (isIPv4(hostname) && hostname.startsWith("127."));
  return protocol === "https:" || (protocol === "http:" && isLoopback);
}

/** Checks and normalises a connection. No value is quoted: a key is easily pasted in the wrong place. */
export function parseConnection(given: { [Key in keyof ServiceConnection]?: unknown }): {
  connection: ServiceConnection;
  problems: Problem[];
} {
  const connection: ServiceConnection = {};
  const problems: Problem[] = [];
  const add = (name: string, cause: string, fix: string): number =>
    problems.push({ field: `connection.${name}`, cause, fix });
  const { baseUrl, apiKey, apiKeyEnv } = given;
  if (baseUrl !== undefined) {
    const url = typeof baseUrl === "string" && URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
    const path = url?.pathname.replace(/\/+$/, "");
    const cause = url === undefined ? "is not a URL" : flawOf(url, path ?? "");
    if (cause === undefined) connection.baseUrl = `${url?.origin}${path}`;
    else
      add(
        "baseUrl",
        cause,
        "Write your region's https://…/v1 here, in pentest:baseUrl or in PENTEST_BASE_URL.",
      );
  }
  if (typeof apiKey === "string" && apiKey.trim() !== "") connection.apiKey = apiKey.trim();
  else if (apiKey !== undefined) add("apiKey", "is empty or not a string", "Give the key from the portal.");
  if (typeof apiKeyEnv === "string" && /^[A-Za-z_]\w*$/.test(apiKeyEnv)) connection.apiKeyEnv = apiKeyEnv;
  else if (apiKeyEnv !== undefined)
    add("apiKeyEnv", "is not a variable's name", "Give the name, not the key.");
  if (apiKey !== undefined && apiKeyEnv !== undefined)
    add("apiKeyEnv", "cannot be set with apiKey", "Keep one of the two.");
  return { connection, problems };
}

function flawOf(url: URL, path: string): string | undefined {
  if (!isSafeTransport(url)) return "is not https, and plain http is for loopback only";
  if (url.username || url.password || url.search || url.hash)
    return "holds a user name, a query or a fragment";
  return path.endsWith("/v1") ? undefined : "does not end in /v1";
}

/** The URL and key, if both can be had. A named variable never falls back to `PENTEST_API_KEY`. */
export function findCredentials(
  { baseUrl, apiKey, apiKeyEnv }: ServiceConnection,
  env: Env,
): Credentials | undefined {
  const key = apiKey ?? env[apiKeyEnv ?? "PENTEST_API_KEY"]?.trim();
  return baseUrl && key ? { baseUrl, apiKey: key } : undefined;
}

export const NO_BASE_URL =
  "No base URL is set, and there is no default host. Set PENTEST_BASE_URL (or pentest:baseUrl, or " +
  "connection.baseUrl) to your region's https://…/v1. To try things out, run `pulumi-pentest sandbox`.";

export function requireCredentials(connection: ServiceConnection, env: Env): Credentials {
  const credentials = findCredentials(connection, env);
  if (credentials !== undefined) return credentials;
  if (!connection.baseUrl) throw new PentestError(NO_BASE_URL);
  throw new PentestError(
    connection.apiKeyEnv
      ? `connection.apiKeyEnv: the variable ${printable(connection.apiKeyEnv)} is not set. Set it to the API key.`
      : "No API key is set. Set PENTEST_API_KEY (or pentest:apiKey, or connection.apiKey) to a key from the portal.",
  );
}
