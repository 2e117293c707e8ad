/**
 * The one HTTP client: `node:http`, behind as much of `fetch` as we use. Node's own `fetch` ignores the proxy
 * variables, gives up after 300 s whatever its signal allows, and costs more to start and for each request.
 */
import http from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import type { Env } from "../env";
import { proxyFor } from "./proxy";

/** It follows no redirect, and never sends a request twice. */
export type Fetch = (url: string, init: FetchInit) => Promise<FetchReply>;

export interface FetchInit extends Pick<RequestInit, "method" | "headers" | "signal"> {
  body?: string;
}

export interface FetchReply extends Pick<Response, "status" | "headers"> {
  body: AsyncIterable<Uint8Array> | null;
}

/** An idle connection is closed before a server would close it, since that could race with a request. */
const DIRECT = { keepAlive: true, timeout: 4000 };
/** Through a proxy, the same limit is also how long it may take to open a tunnel. */
const TUNNELLED = { keepAlive: true, timeout: 15_000 };

export function createFetch(env: Env): Fetch {
  const agents = new Map<string, http.Agent>();
  return async (address, init) => {
    const url = new URL(address);
    const agent = agents.get(url.origin) ?? createAgent(url, env);
    agents.set(url.origin, agent);
    const reply = await send(url, agent, init);
    const headers = Object.entries(reply.headers).map(([name, value]): [string, string] => [
      name,
      String(value),
    ]);
    // The reader of the body gets any error of the pipeline.
    const body =
      reply.headers["content-encoding"] === "gzip" ? pipeline(reply, createGunzip(), () => {}) : reply;
    return { status: reply.statusCode ?? 0, headers: new Headers(headers), body };
  };
}

function createAgent(url: URL, env: Env): http.Agent {
  const isTls = url.protocol === "https:";
  const proxy = proxyFor(url, env)?.url;
  if (proxy === undefined) return new (isTls ? https : http).Agent(DIRECT);
  const { HttpProxyAgent, HttpsProxyAgent }: typeof import("hpagent") = require("hpagent");
  return new (isTls ? HttpsProxyAgent : HttpProxyAgent)({ ...TUNNELLED, proxy });
}

function send(url: URL, agent: http.Agent, init: FetchInit): Promise<http.IncomingMessage> {
  const signal = init.signal ?? undefined;
  const headers = {
    "user-agent": "pulumi-pentest",
    "accept-encoding": "gzip",
    ...Object.fromEntries(new Headers(init.headers)),
  };
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    // Node reports an abort only once the request has a socket, which a silent proxy keeps it from getting.
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
    (url.protocol === "https:" ? https : http)
      .request(url, { method: init.method, headers, agent, signal }, resolve)
      .on("error", reject)
      .end(init.body);
  });
}
