import { Readable } from "node:stream";
import getStream, { MaxBufferError } from "get-stream";
import { PentestError } from "../../common/error";
import { tryJson } from "../../common/values";
import { type Runtime, requestTimeout } from "../runtime";
import { networkError } from "./network";
import { ServiceError } from "./serviceError";

const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface HttpReply {
  status: number;
  headers: Headers;
  /** `undefined` if the body is not JSON. */
  json: unknown;
}

/** One POST, bounded in time and size. It follows no redirect, as that would send a mutation again. */
export async function post(
  runtime: Runtime,
  what: string,
  url: string,
  init: RequestInit,
): Promise<HttpReply> {
  const timeout = requestTimeout(runtime.env);
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeout);
  try {
    const response = await runtime.fetch(url, {
      ...init,
      method: "POST",
      redirect: "manual",
      signal: abort.signal,
    });
    if (response.status >= 300 && response.status < 400) {
      throw new ServiceError(
        `${what} failed: the service answered with a redirect (HTTP ${response.status}), which is never followed. Check the base URL.`,
        { category: "malformed" },
      );
    }
    const text = await readBody(response, what);
    return { status: response.status, headers: response.headers, json: tryJson(text) };
  } catch (error) {
    const timedOut = abort.signal.aborted;
    abort.abort();
    if (error instanceof PentestError) throw error;
    if (!timedOut) throw networkError(what, url, error, runtime.env);
    throw new ServiceError(
      `${what} failed: no whole reply came within ${timeout / 1000} s. Check that ${new URL(url).host} can be reached. PENTEST_REQUEST_TIMEOUT_SECONDS sets how long to wait.`,
      { category: "transient" },
    );
  } finally {
    clearTimeout(timer);
  }
}

async function readBody({ body }: Response, what: string): Promise<string> {
  try {
    const bytes = await getStream.buffer(Readable.from(body ?? []), { maxBuffer: MAX_REPLY_BYTES });
    return new TextDecoder().decode(bytes);
  } catch (error) {
    if (!(error instanceof MaxBufferError)) throw error;
    throw new ServiceError(`${what} failed: the reply is over the limit of 64 MiB. Check the base URL.`, {
      category: "malformed",
    });
  }
}

/** A reply that has an HTTP status and nothing of this API. Its body is never shown. */
export function statusError(what: string, reply: HttpReply, now: number): ServiceError {
  const { status } = reply;
  const hadNoEffect = status >= 400 && status < 500 && status !== 408;
  const isPage = status < 300 && reply.json === undefined;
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
