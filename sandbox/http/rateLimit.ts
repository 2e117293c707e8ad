import type { RateLimit } from "../options";
import type { Reply } from "./reply";

export function tooManyRequests(retryAfter: number | undefined): Reply {
  return {
    status: 429,
    headers: retryAfter === undefined ? {} : { "retry-after": String(retryAfter) },
    body: "Too Many Requests",
  };
}

/** A token bucket on the sandbox's clock. */
export class RateLimiter {
  readonly #now: () => number;
  #spent = 0;
  #at = 0;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** The reply for a request that is over the limit, or `undefined` if it may pass. */
  refusal(limit: RateLimit | undefined): Reply | undefined {
    if (limit === undefined) return undefined;
    const { perSecond, burst = Math.max(1, perSecond), retryAfter } = limit;
    const now = this.#now();
    this.#spent = Math.max(0, this.#spent - ((now - this.#at) * perSecond) / 1000);
    this.#at = now;
    if (this.#spent + 1 > burst) return tooManyRequests(retryAfter);
    this.#spent++;
    return undefined;
  }
}
