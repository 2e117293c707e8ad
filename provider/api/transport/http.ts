import { PentestError } from "../../common/error";
import { requestTimeout } from "../env";
import type { Runtime } from "../runtime";
import type { FetchInit, FetchReply } from "./fetch";
import { networkError } from "./network";
import { ServiceError } from "./serviceError";

const MAX_REPLY_BYTES = 64 * 1024 * 1024;

/** What an error is told from, when the body is not of this API. */
export interface HttpReply extends Pick<Response, "status" | "headers"> {
  isJson: boolean;
}

/**
 * One POST, bounded in time and size. It follows no redirect, as that would send a mutation again. The caller must
 * read the body, which is within the same limits and fails with the same errors.
 */
export async function post(runtime: Runtime, what: string, url: string, init: FetchInit): Promise<Response> {
  const timeout = requestTimeout(runtime.env);
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeout);
  const fail = (error: unknown): never => {
    const timedOut = abort.signal.aborted;
    clearTimeout(timer);
    abort.abort();
    if (error instanceof PentestError) throw error;
    if (!timedOut) throw networkError(what, url, error, runtime.env);
    throw new ServiceError(
      `${what} failed: no whole reply came within ${timeout / 1000} s. Check that ${new URL(url).host} can be reached. PENTEST_REQUEST_TIMEOUT_SECONDS sets how long to wait.`,
      { category: "transient" },
    );
  };
  async function* bounded({ body }: FetchReply): AsyncGenerator<Uint8Array> {
    let size = 0;
    try {
      for await (const chunk of body ?? []) {
        size += chunk.length;
        if (size > MAX_REPLY_BYTES) throw malformed(what, "the reply is over the limit of 64 MiB");
        yield chunk;
      }
      clearTimeout(timer);
    } catch (error) {
      fail(error);
    }
  }
  try {
    const reply = await runtime.fetch(url, { ...init, method: "POST", signal: abort.signal });
    const { status, headers } = reply;
    if (status >= 300 && status < 400)
      throw malformed(what, `the service answered with a redirect (HTTP ${status}), which is never followed`);
    // A `Response` with a body cannot have these.
    if (status === 204 || status === 205 || status > 599)
      throw statusError(what, { status, headers, isJson: false }, runtime.now());
    return new Response(ReadableStream.from(bounded(reply)), { status, headers });
  } catch (error) {
    return fail(error);
  }
}

function malformed(what: string, cause: string): ServiceError {
  return new ServiceError(`${what} failed: ${cause}. Check the base URL.`, { category: "malformed" });
}

/** A reply that has an HTTP status and nothing of this API. Its body is never shown. */
export function statusError(what: string, reply: HttpReply, now: number): ServiceError {
  const { status } = reply;
  const hadNoEffect = status >= 400 && status < 500 && status !== 408;
  const isPage = status < 300 && !reply.isJson;
  if (status === 408 || status === 429 || status >= 500 || isPage) {
    const cause =
      status === 429 ? "the service is limiting requests" : "the service or a gateway is in trouble";
    return new ServiceError(
      `${what} failed: ${cause} (HTTP ${status}${isPage ? ", not JSON" : ""}). Try again later.`,
      {
        category: "transient",
        hadNoEffect,
        rateLimited: status === 429,
        retryAfterMs: retryAfter(reply.headers, now),
      },
    );
  }
  return new ServiceError(
    `${what} failed: the reply (HTTP ${status}) is not one that this API gives. Check the base URL and any proxy.`,
    { category: "malformed", hadNoEffect },
  );
}

function retryAfter(headers: Headers, now: number): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const delay = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now;
  return Number.isNaN(delay) ? undefined : delay;
}
