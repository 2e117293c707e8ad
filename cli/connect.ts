import { type Connection, parseConnection } from "../provider/api/connection";
import { processRuntime } from "../provider/api/runtime";
import { type Service, Services } from "../provider/api/service";
import { PentestError } from "../provider/common/error";
import { type Io, printLines, type ServiceOptions } from "./io";

const HINT = "your region's https://…/v1";

/** The service in `--base-url` or the environment. A URL from an input file is never used. */
export async function connect(io: Io, options: ServiceOptions): Promise<Service> {
  const service = await connectIfPossible(io, options);
  if (service) return service;
  throw new PentestError(
    connectionOf(io, options).baseUrl
      ? "No API key is set. Set PENTEST_API_KEY to a key from the portal."
      : `No base URL is set, and there is no default host. Set PENTEST_BASE_URL or --base-url to ${HINT}. To try things out, run \`pulumi-pentest sandbox\`.`,
  );
}

export async function connectIfPossible(io: Io, options: ServiceOptions): Promise<Service | undefined> {
  const runtime =
    io.runtime ?? processRuntime((message) => printLines(io.stderr, `warning: ${message}`), io.env);
  return new Services(runtime).openIfPossible(connectionOf(io, options));
}

function connectionOf(io: Io, { baseUrl }: ServiceOptions): Connection {
  const { connection, problems } = parseConnection({
    baseUrl: baseUrl ?? (io.env.PENTEST_BASE_URL || undefined),
  });
  if (problems[0] === undefined) return connection;
  const source = baseUrl === undefined ? "PENTEST_BASE_URL" : "--base-url";
  throw new PentestError(`${source}: ${problems[0].cause}. Write ${HINT}.`);
}
