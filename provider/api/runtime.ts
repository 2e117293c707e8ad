import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "./env";
import { createFetch, type Fetch } from "./transport/fetch";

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
