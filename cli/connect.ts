import { findCredentials } from "../provider/api/connection";
import { sessionUser } from "../provider/api/operations/account";
import { processRuntime, type Runtime } from "../provider/api/runtime";
import { type Service, Services } from "../provider/api/service";
import { describeError, PentestError } from "../provider/common/error";
import { quote } from "../provider/common/text";
import { connectionsOf, type NamedConnection, URL_HINT } from "./connections";
import { type Io, printLines, type ServiceOptions } from "./io";

/** One connection of a run. Opening it signs in, once. */
export interface Region {
  baseUrl: string;
  open(): Promise<Service>;
  /** Ends its requests and their retries, so that they do not keep the process alive. */
  abandon(): void;
}

/** What an answer is true of. */
export interface Account {
  baseUrl: string;
  companyName?: string;
}

/** A region that could not be signed in to, or whose job failed. */
export interface RegionFailure {
  baseUrl: string;
  /** Printable. */
  message: string;
}

/** The regions of this run. There is at least one. */
export function regionsOf(io: Io, options: ServiceOptions): Region[] {
  const connections = connectionsOf(io.env, options);
  if (connections.length > 0) return toRegions(io, connections);
  throw new PentestError(
    `No base URL is set, and there is no default host. Set PENTEST_BASE_URL or --base-url to ${URL_HINT}. To try things out, run \`pulumi-pentest sandbox\`.`,
  );
}

/** For a command that can do without the service: none, if there is no URL or no `PENTEST_API_KEY` for it. */
export function regionsIfAny(io: Io, options: ServiceOptions): Region[] {
  const connections = connectionsOf(io.env, options);
  return toRegions(
    io,
    connections.filter((each) => each.apiKeyEnv !== undefined || findCredentials(each, io.env)),
  );
}

/** Runs a job in every region at once, so that one that fails or hangs does not hold up the others. */
export async function inEachRegion<T>(
  regions: Region[],
  job: (service: Service) => Promise<T>,
): Promise<{ results: T[]; failures: RegionFailure[] }> {
  const outcomes = await Promise.all(
    regions.map(({ baseUrl, open }) =>
      open()
        .then(job)
        .then(
          (result) => ({ results: [result], failures: [] }),
          (error: unknown) => ({ results: [], failures: [{ baseUrl, message: describeError(error) }] }),
        ),
    ),
  );
  return {
    results: outcomes.flatMap(({ results }): T[] => results),
    failures: outcomes.flatMap(({ failures }): RegionFailure[] => failures),
  };
}

/** Signs in everywhere. A command that gets failures goes on with the rest, reports them, and exits with 1. */
export async function connectAll(
  regions: Region[],
): Promise<{ services: Service[]; failures: RegionFailure[] }> {
  const { results, failures } = await inEachRegion(regions, async (service) => service);
  return { services: results, failures };
}

export function printFailures(io: Io, failures: RegionFailure[]): void {
  for (const { baseUrl, message } of failures) printLines(io.stderr, `error: ${baseUrl}: ${message}`);
}

export function nameAccount({ baseUrl, companyName }: Account): string {
  return `${baseUrl} (${companyName === undefined ? "company unknown" : quote(companyName)})`;
}

/** The URL and company that an answer is true of. A company that cannot be read does not fail the command. */
export async function describeAccount(service: Service): Promise<string> {
  const user = await sessionUser(service).catch(() => undefined);
  return nameAccount({ baseUrl: service.baseUrl, companyName: user?.companyName });
}

/** The service of a command that works on one account only. */
export async function connect(io: Io, options: ServiceOptions): Promise<Service> {
  const [region, ...others] = regionsOf(io, options);
  if (region !== undefined && others.length === 0) return region.open();
  throw new PentestError(
    `This command works on one account, and ${others.length + 1} are set. Choose one with --connection URL=KEY_VARIABLE.`,
  );
}

function toRegions(io: Io, connections: NamedConnection[]): Region[] {
  const runtime =
    io.runtime ?? processRuntime((message) => printLines(io.stderr, `warning: ${message}`), io.env);
  return connections.map((connection) => {
    const { baseUrl } = connection;
    const abort = new AbortController();
    const services = new Services(
      connections.length > 1 ? oneOfSeveral(runtime, baseUrl, abort.signal) : runtime,
    );
    return {
      baseUrl,
      async open() {
        if (findCredentials(connection, io.env)) return services.open(connection);
        throw new PentestError(describeMissingKey(connection));
      },
      abandon: () => abort.abort(new PentestError(`${baseUrl} was no longer waited for.`)),
    };
  });
}

/** A runtime whose warnings name their region, and whose work ends when it is abandoned. */
function oneOfSeveral(runtime: Runtime, baseUrl: string, abandoned: AbortSignal): Runtime {
  return {
    ...runtime,
    warn: (message) => runtime.warn(`${baseUrl}: ${message}`),
    async fetch(url, init) {
      abandoned.throwIfAborted();
      return runtime.fetch(url, {
        ...init,
        signal: AbortSignal.any([abandoned, ...(init.signal ? [init.signal] : [])]),
      });
    },
    sleep: (milliseconds) => runtime.sleep(milliseconds, abandoned),
  };
}

function describeMissingKey({ apiKeyEnv }: NamedConnection): string {
  if (apiKeyEnv === undefined) return "No API key is set. Set PENTEST_API_KEY to a key from the portal.";
  // Anything else may be a key that was written in place of its variable's name.
  const name = /^[A-Z_]+\d*(_[A-Z\d]+)*$/.test(apiKeyEnv) ? apiKeyEnv : "that follows the =";
  return `The variable ${name} is not set. Set it to this region's API key.`;
}
