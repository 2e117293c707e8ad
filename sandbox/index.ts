/**
 * A local stand-in for the pentest service, for trying the provider and testing your own programs. It
 * listens on loopback and scans nothing. Its flags and findings are invented.
 * @module
 */
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Backend } from "./http/backend";
import type { Reply } from "./http/reply";
import type { Fault, Quirks, RecordedRequest, SandboxOptions } from "./options";
import type { Portal } from "./portal/portal";

export type {
  Fault,
  Quirks,
  RateLimit,
  RecordedRequest,
  Role,
  RunnerQueue,
  SandboxDialect,
  SandboxFinding as Finding,
  SandboxOptions,
  StoredForm,
} from "./options";
export type { SandboxLogEntry, SandboxOp } from "./portal/op";
export type { Portal, SandboxTemplate } from "./portal/portal";
export type { SandboxRunner } from "./portal/runners";
export type { SandboxAction, SandboxSchedule } from "./portal/schedule";

export interface Sandbox {
  /** Ends in `/v1`. */
  readonly baseUrl: string;
  /** A key with the User role. */
  readonly apiKey: string;
  readonly readOnlyKey: string;
  /** The two variables that point a program at this sandbox. */
  readonly env: { PENTEST_BASE_URL: string; PENTEST_API_KEY: string };
  /** What the service holds. Change it to play a person in the web portal. */
  readonly portal: Portal;
  /** Can be changed while it runs, apart from those that shape the schema. */
  readonly quirks: Quirks;
  /** Every request so far, whether or not it succeeded. */
  readonly requests: RecordedRequest[];
  /** The mutations among them. */
  readonly mutations: RecordedRequest[];
  /** Every token that it has issued. */
  readonly tokens: readonly string[];
  addFault(fault: Fault): void;
  clearFaults(): void;
  /** Makes every token so far count as expired. */
  expireTokens(): void;
  close(): Promise<void>;
}

/**
 * Starts a sandbox on 127.0.0.1.
 *
 * @example
 * const sandbox = await startSandbox({ dialect: "spec" });
 * // Run Pulumi with sandbox.env, then look at sandbox.mutations.
 * await sandbox.close();
 */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const server = createServer().listen(options.port ?? 0, "127.0.0.1");
  await once(server, "listening");
  const close = async (): Promise<void> => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
  let backend: Backend;
  try {
    backend = new Backend(options, `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } catch (error) {
    await close();
    throw error;
  }
  server.on("request", async (request, response) => {
    try {
      const body = await text(request);
      if (options.latencyMs) await sleep(options.latencyMs);
      const { method = "", url: path = "", headers } = request;
      deliver(backend.handle({ method, path, authorization: headers.authorization, body }), response);
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  return sandboxOf(backend, close);
}

/** @internal The public face of a backend. Tests use it without a socket. */
export function sandboxOf(backend: Backend, close: () => Promise<void>): Sandbox {
  const { portal, quirks, requests, faults, tokens } = backend;
  const baseUrl = `${backend.origin}/v1`;
  const apiKey = portal.addKey("User");
  return {
    baseUrl,
    apiKey,
    readOnlyKey: portal.addKey("Read-only"),
    env: { PENTEST_BASE_URL: baseUrl, PENTEST_API_KEY: apiKey },
    portal,
    quirks,
    requests,
    get mutations() {
      return requests.filter((request) => request.isMutation);
    },
    tokens: tokens.issued,
    addFault: (fault) => faults.add(fault),
    clearFaults: () => faults.clear(),
    expireTokens: () => tokens.expireAll(),
    close,
  };
}

function deliver({ status, headers, body, mishap }: Reply, response: ServerResponse): void {
  if (mishap === "reset") response.socket?.resetAndDestroy();
  else if (mishap === "endless") response.writeHead(status, headers).write(body.slice(0, body.length / 2));
  else if (mishap !== "hang") response.writeHead(status, headers).end(body);
}
