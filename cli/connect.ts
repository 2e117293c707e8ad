/** Which services a command is for. A URL from an input file is never used. */
import { inEachRegion, type ReadFailure, type Region, toRegions } from "../programme/accounts";
import {
  connectionsInEnv,
  distinct,
  type NamedConnection,
  pairsInEnv,
  parsePair,
  parsePairs,
  parseUrl,
  URL_HINT,
} from "../programme/connections";
import { findCredentials } from "../provider/api/connection";
import type { Env } from "../provider/api/env";
import { processRuntime, type Runtime } from "../provider/api/runtime";
import type { Service } from "../provider/api/service";
import { PentestError } from "../provider/common/error";
import { type Io, printLines, type ServiceOptions } from "./io";

/** The regions of this run. There is at least one. */
export function regionsOf(io: Io, options: ServiceOptions): Region[] {
  const connections = connectionsOf(io.env, options);
  if (connections.length > 0) return toRegions(runtimeOf(io), connections);
  throw new PentestError(
    `No base URL is set, and there is no default host. Set PENTEST_BASE_URL or --base-url to ${URL_HINT}. To try things out, run \`pulumi-pentest sandbox\`.`,
  );
}

/** For a command that can do without the service: none, if there is no URL or no `PENTEST_API_KEY` for it. */
export function regionsIfAny(io: Io, options: ServiceOptions): Region[] {
  const connections = connectionsOf(io.env, options);
  return toRegions(
    runtimeOf(io),
    connections.filter((each) => each.apiKeyEnv !== undefined || findCredentials(each, io.env)),
  );
}

/** Signs in everywhere. A command that gets failures goes on with the rest, reports them, and exits with 1. */
export async function connectAll(
  regions: Region[],
): Promise<{ services: Service[]; failures: ReadFailure[] }> {
  const { results, failures } = await inEachRegion(regions, async (service) => service);
  return { services: results, failures };
}

/** The service of a command that works on one account only. */
export async function connect(io: Io, options: ServiceOptions): Promise<Service> {
  const [region, ...others] = regionsOf(io, options);
  if (region !== undefined && others.length === 0) return region.open();
  throw new PentestError(
    `This command works on one account, and ${others.length + 1} are set. Choose one with --connection URL=KEY_VARIABLE.`,
  );
}

export function printFailures(io: Io, failures: ReadFailure[]): void {
  for (const { baseUrl, message } of failures) printLines(io.stderr, `error: ${baseUrl}: ${message}`);
}

export function warnerOf(io: Io): (message: string) => void {
  return (message) => printLines(io.stderr, `warning: ${message}`);
}

export function runtimeOf(io: Io): Runtime {
  return io.runtime ?? processRuntime(warnerOf(io), io.env);
}

/** From `--connection`, `--base-url`, `PENTEST_CONNECTIONS` or `PENTEST_BASE_URL`: the first that is set. */
function connectionsOf(env: Env, { baseUrl, connection }: ServiceOptions): NamedConnection[] {
  if (connection !== undefined && baseUrl !== undefined)
    throw new PentestError("--base-url: cannot be used with --connection. Keep one of the two.");
  if (connection !== undefined) return parsePairs("--connection", connection);
  return baseUrl === undefined ? connectionsInEnv(env) : withOwnKey(parseUrl("--base-url", baseUrl), env);
}

/** `--base-url` picks one region. A key that `PENTEST_CONNECTIONS` gives to another is not sent to it. */
function withOwnKey(baseUrl: string, env: Env): NamedConnection[] {
  const known = pairsInEnv(env)
    .map(parsePair)
    .filter((pair) => typeof pair !== "string");
  const own = known.filter((pair) => pair.baseUrl === baseUrl);
  if (own.length > 0) return distinct(own);
  const key = env.PENTEST_API_KEY?.trim();
  const owner = key && known.find(({ apiKeyEnv = "" }) => env[apiKeyEnv]?.trim() === key);
  if (!owner) return [{ baseUrl }];
  throw new PentestError(
    `--base-url: PENTEST_API_KEY holds the key that PENTEST_CONNECTIONS gives to ${owner.baseUrl}, so it is not sent to ${baseUrl}. Use --connection URL=KEY_VARIABLE.`,
  );
}
