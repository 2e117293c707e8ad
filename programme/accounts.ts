/** Signs in to each connection, and runs one job in every account without letting one hold up the others. */
import { findCredentials } from "../provider/api/connection";
import { sessionUser } from "../provider/api/operations/account";
import { findPentest, listPentests } from "../provider/api/operations/pentests";
import type { Runtime } from "../provider/api/runtime";
import { type Service, Services } from "../provider/api/service";
import type { Pentest } from "../provider/api/types";
import { describeError, PentestError } from "../provider/common/error";
import { printable, quote } from "../provider/common/text";
import { requirePentest } from "../provider/pentests/control";
import type { NamedConnection } from "./connections";

/** One connection. Opening it signs in, once. */
export interface Region extends NamedConnection {
  open(): Promise<Service>;
  /** Ends its requests and their retries, so that they do not keep the process alive. */
  abandon(): void;
}

export interface Account {
  baseUrl: string;
  companyName?: string;
}

/** Something that could not be read: a whole account, or a part of one. */
export interface ReadFailure {
  baseUrl: string;
  /** Printable. */
  message: string;
}

/** What every report starts with, in every format. */
export interface Envelope<Outcome extends string> {
  outcome: Outcome;
  /** One or two sentences, without the last full stop. */
  verdict: string;
  /** The accounts that were read. */
  accounts: Account[];
  /** A report that has any is incomplete. */
  failures: ReadFailure[];
}

/** Counts the pentests of a long read. */
export interface ReadProgress {
  /** There are this many more to read. */
  expect(pentests: number): void;
  advance(): void;
}

export function toRegions(runtime: Runtime, connections: readonly NamedConnection[]): Region[] {
  return connections.map((connection) => {
    const { baseUrl } = connection;
    const abort = new AbortController();
    const services = new Services(
      connections.length > 1 ? abandonableRuntime(runtime, baseUrl, abort.signal) : runtime,
    );
    return {
      ...connection,
      async open() {
        if (findCredentials(connection, runtime.env)) return services.open(connection);
        throw new PentestError(describeMissingKey(connection));
      },
      abandon: () => abort.abort(new PentestError(`${baseUrl} was no longer waited for.`)),
    };
  });
}

/** Runs a job in every region at once, so that one that fails or hangs does not hold up the others. */
export async function inEachRegion<T>(
  regions: readonly Region[],
  job: (service: Service) => Promise<T>,
): Promise<{ results: T[]; failures: ReadFailure[] }> {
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
    failures: outcomes.flatMap(({ failures }): ReadFailure[] => failures),
  };
}

/**
 * As `inEachRegion`, but two keys of one account share one job, so that nothing is counted twice.
 * @returns `byRegion` has each region's result, or `undefined` if it failed
 */
export async function inEachAccount<T>(
  regions: readonly Region[],
  job: (service: Service) => Promise<T>,
): Promise<{ results: T[]; byRegion: (T | undefined)[]; failures: ReadFailure[] }> {
  const jobs = new Map<string | Service, Promise<T>>();
  const sharedJob = async (service: Service): Promise<T> => {
    const sharesUrl = regions.filter(({ baseUrl }) => baseUrl === service.baseUrl).length > 1;
    const id = sharesUrl ? await accountIdOf(service) : undefined;
    const key = id === undefined ? service : `${service.baseUrl} ${id}`;
    const started = jobs.get(key) ?? job(service);
    jobs.set(key, started);
    return started;
  };
  const outcomes = await Promise.all(regions.map((region) => inEachRegion([region], sharedJob)));
  return {
    results: [...new Set(outcomes.flatMap(({ results }) => results))],
    byRegion: outcomes.map(({ results }) => results[0]),
    failures: outcomes.flatMap(({ failures }) => failures),
  };
}

/** Two companies may have one name. Where the service shows no id, the newest pentest tells accounts apart. */
async function accountIdOf(service: Service): Promise<string | undefined> {
  const user = await sessionUser(service).catch(() => undefined);
  return user?.accountUuid ?? (await listPentests(service, { limit: 1 }, { withScopes: false }))[0]?.opId;
}

/** A company that cannot be read is left out, and fails nothing. */
export async function accountOf(service: Service): Promise<Account> {
  const user = await sessionUser(service).catch(() => undefined);
  return { baseUrl: service.baseUrl, companyName: user?.companyName };
}

export function nameAccount({ baseUrl, companyName }: Account): string {
  return `${baseUrl} (${companyName === undefined ? "company unknown" : quote(companyName)})`;
}

export async function describeAccount(service: Service): Promise<string> {
  return nameAccount(await accountOf(service));
}

export interface LocatedPentest {
  service: Service;
  pentest: Pentest;
}

/**
 * Finds a pentest in whichever region has it. Once one has, the others cannot change the answer, so they are
 * abandoned, and one that has failed is only a warning.
 */
export async function locate(
  regions: readonly Region[],
  opId: string,
  warn: (message: string) => void,
): Promise<LocatedPentest> {
  const found = await search(regions, opId, warn);
  for (const region of regions) if (region !== found.region) region.abandon();
  return found;
}

/** As `locate`, but the other regions stay open for further searches. */
export async function search(
  regions: readonly Region[],
  opId: string,
  warn: (message: string) => void,
): Promise<LocatedPentest & { region: Region }> {
  const [only] = regions;
  if (only !== undefined && regions.length === 1) {
    const service = await only.open();
    return { region: only, service, pentest: await requirePentest(service, opId) };
  }
  const failures: string[] = [];
  const lacking: Service[] = [];
  const searches = regions.map(async (region) => {
    try {
      const service = await region.open();
      const pentest = await findPentest(service, opId);
      if (pentest) return { region, service, pentest };
      lacking.push(service);
    } catch (error) {
      failures.push(`${region.baseUrl} could not be asked. ${describeError(error)}`);
    }
    throw new PentestError("Not in this region.");
  });
  const found = await Promise.any(searches).catch(() => undefined);
  if (found === undefined) {
    const asked = (await Promise.all(lacking.map(describeAccount))).map((account) => `${account} has none.`);
    const headline = `The pentest ${printable(opId)} was not found. Check the id, the keys and the regions.`;
    throw new PentestError([headline, ...asked, ...failures].join("\n  "));
  }
  for (const failure of failures) warn(failure);
  return found;
}

/** The service to ask about a pentest. A single region is not searched, so that a wait can outlast its outages. */
export async function serviceWith(
  regions: readonly Region[],
  opId: string,
  warn: (message: string) => void,
): Promise<Service> {
  const [only] = regions;
  return only !== undefined && regions.length === 1
    ? only.open()
    : (await locate(regions, opId, warn)).service;
}

/** A runtime whose warnings name their region, and whose work ends when it is abandoned. */
function abandonableRuntime(runtime: Runtime, baseUrl: string, abandoned: AbortSignal): Runtime {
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
