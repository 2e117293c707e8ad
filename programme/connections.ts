/** Which services a report is for, and where each one's key is. */
import { parseConnection } from "../provider/api/connection";
import type { Env } from "../provider/api/env";
import { PentestError } from "../provider/common/error";

/** A URL, and the variable that holds the key for it. Without one, that is `PENTEST_API_KEY`. */
export interface NamedConnection {
  baseUrl: string;
  apiKeyEnv?: string;
}

export const URL_HINT = "your region's https://…/v1";

/** From `PENTEST_CONNECTIONS`, or else `PENTEST_BASE_URL`. */
export function connectionsInEnv(env: Env): NamedConnection[] {
  const pairs = pairsInEnv(env);
  if (pairs.length > 0) return parsePairs("PENTEST_CONNECTIONS", pairs);
  return env.PENTEST_BASE_URL ? [{ baseUrl: parseUrl("PENTEST_BASE_URL", env.PENTEST_BASE_URL) }] : [];
}

export function pairsInEnv(env: Env): string[] {
  return (env.PENTEST_CONNECTIONS ?? "").split(",").filter((pair) => pair.trim() !== "");
}

export function parseUrl(source: string, text: string): string {
  const { connection, problems } = parseConnection({ baseUrl: text });
  if (connection.baseUrl !== undefined) return connection.baseUrl;
  throw new PentestError(`${source}: ${problems[0]?.cause}. Write ${URL_HINT}.`);
}

/** A pair is never quoted, as a key is easily written in place of its variable's name. */
export function parsePairs(source: string, pairs: string[]): NamedConnection[] {
  return distinct(
    pairs.map((text, at) => {
      const pair = parsePair(text);
      if (typeof pair !== "string") return pair;
      throw new PentestError(
        `${source}: in pair ${at + 1}, ${pair}. Write URL=KEY_VARIABLE: ${URL_HINT}, and the name of the variable that holds its key.`,
      );
    }),
  );
}

/** The connection, or what is wrong with it. */
export function parsePair(text: string): NamedConnection | string {
  const [, url, variable] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  if (url === undefined || variable === undefined) return "the = is missing";
  const { connection, problems } = parseConnection({ baseUrl: url.trim(), apiKeyEnv: variable.trim() });
  const { baseUrl, apiKeyEnv } = connection;
  if (baseUrl === undefined) return `the part before the = ${problems[0]?.cause}`;
  return apiKeyEnv === undefined ? `the part after the = ${problems[0]?.cause}` : { baseUrl, apiKeyEnv };
}

export function distinct(connections: NamedConnection[]): NamedConnection[] {
  return [...new Map(connections.map((pair) => [`${pair.baseUrl}=${pair.apiKeyEnv}`, pair])).values()];
}
