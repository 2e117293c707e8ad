import { setTimeout as sleep } from "node:timers/promises";
import { PentestError } from "../common/error";
import { createFetch, type Fetch } from "./transport/fetch";

export type Env = Readonly<Record<string, string | undefined>>;

/** The outside world, as one process sees it. Tests give their own. */
export interface Runtime {
  env: Env;
  fetch: Fetch;
  now(): number;
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
  warn(message: string): void;
}

/** The real thing. Each distinct warning is passed on once. */
export function processRuntime(warn: (message: string) => void, env: Env = process.env): Runtime {
  const said = new Set<string>();
  return {
    env,
    fetch: createFetch(env),
    now: Date.now,
    sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
    warn(message) {
      if (!said.has(message)) warn(message);
      said.add(message);
    },
  };
}

/** How long one request may take, in milliseconds. */
export function requestTimeout(env: Env): number {
  return readSeconds(env, "PENTEST_REQUEST_TIMEOUT_SECONDS", 60);
}

/** How long a cancelled op may take to stop, in milliseconds. */
export function stopTimeout(env: Env): number {
  return readSeconds(env, "PENTEST_STOP_TIMEOUT_SECONDS", 300);
}

function readSeconds(env: Env, name: string, standard: number): number {
  const seconds = env[name] ? Number(env[name]) : standard;
  if (seconds > 0 && seconds <= 86_400) return Math.ceil(seconds * 1000);
  throw new PentestError(`${name}: is not a number of seconds between 0 and 86400. Correct it or unset it.`);
}
