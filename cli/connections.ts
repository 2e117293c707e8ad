/** Which services a command is for, and where each one's key is. A URL from an input file is never used. */
import { parseConnection } from "../provider/api/connection";
import type { Env } from "../provider/api/runtime";
import { PentestError } from "../provider/common/error";
import type { ServiceOptions } from "./io";

/** A URL, and the variable that holds the key for it. Without one, that is `PENTEST_API_KEY`. */
export interface NamedConnection {
  baseUrl: string;
  apiKeyEnv?: string;
}

export const URL_HINT = "your region's https://…/v1";

/** From `--connection`, `--base-url`, `PENTEST_CONNECTIONS` or `PENTEST_BASE_URL`: the first that is set. */
export function connectionsOf(env: Env, { baseUrl, connection }: ServiceOptions): NamedConnection[] {
  if (connection !== undefined && baseUrl !== undefined)
    throw new PentestError("--base-url: cannot be used with --connection. Keep one of the two.");
  if (connection !== undefined) return parsePairs("--connection", connection);
  const pairs = (env.PENTEST_CONNECTIONS ?? "").split(",").filter((pair) => pair.trim() !== "");
  if (baseUrl !== undefined) return withOwnKey(parseUrl("--base-url", baseUrl), pairs, env);
  if (pairs.length > 0) return parsePairs("PENTEST_CONNECTIONS", pairs);
  return env.PENTEST_BASE_URL ? [{ baseUrl: parseUrl("PENTEST_BASE_URL", env.PENTEST_BASE_URL) }] : [];
}

/** `--base-url` picks one region. A key that `PENTEST_CONNECTIONS` gives to another is not sent to it. */
function withOwnKey(baseUrl: string, pairs: string[], env: Env): NamedConnection[] {
  const known = pairs.map(parsePair).filter((pair) => typeof pair !== "string");
  const own = known.filter((pair) => pair.baseUrl === baseUrl);
  if (own.length > 0) return distinct(own);
  const key = env.PENTEST_API_KEY?.trim();
  const owner = key && known.find(({ apiKeyEnv = "" }) => env[apiKeyEnv]?.trim() === key);
  if (!owner) return [{ baseUrl }];
  throw new PentestError(
    `--base-url: PENTEST_API_KEY holds the key that PENTEST_CONNECTIONS gives to ${owner.baseUrl}, so it is not sent to ${baseUrl}. Use --connection URL=KEY_VARIABLE.`,
  );
}

function parseUrl(source: string, text: string): string {
  const { connection, problems } = parseConnection({ baseUrl: text });
  if (connection.baseUrl !== undefined) return connection.baseUrl;
  throw new PentestError(`${source}: ${problems[0]?.cause}. Write ${URL_HINT}.`);
}

/** A pair is never quoted, as a key is easily written in place of its variable's name. */
function parsePairs(source: string, pairs: string[]): NamedConnection[] {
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
function parsePair(text: string): NamedConnection | string {
  const [, url, variable] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  if (url === undefined || variable === undefined) return "the = is missing";
  const { connection, problems } = parseConnection({ baseUrl: url.trim(), apiKeyEnv: variable.trim() });
  const { baseUrl, apiKeyEnv } = connection;
  if (baseUrl === undefined) return `the part before the = ${problems[0]?.cause}`;
  return apiKeyEnv === undefined ? `the part after the = ${problems[0]?.cause}` : { baseUrl, apiKeyEnv };
}

function distinct(connections: NamedConnection[]): NamedConnection[] {
  return [...new Map(connections.map((pair) => [`${pair.baseUrl}=${pair.apiKeyEnv}`, pair])).values()];
}
