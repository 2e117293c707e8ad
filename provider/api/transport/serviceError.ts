import { PentestError } from "../../common/error";

/**
 * - `transient`: the network, a gateway, a rate limit or a 5xx. The same request may work later.
 * - `token`: the token was refused. `key`: the API key was.
 * - `rejected`: the service understood and said no, in `errors`.
 * - `malformed`: the reply was not one that this API gives.
 */
export type FailureCategory = "transient" | "token" | "key" | "rejected" | "malformed";

export interface Failure {
  category: FailureCategory;
  /** The request certainly had no effect. */
  hadNoEffect?: boolean;
  /** The reply was an HTTP 429. */
  rateLimited?: boolean;
  retryAfterMs?: number;
  /** It has been retried enough. */
  exhausted?: boolean;
}

/** A request failed. The message is already free of secrets. */
export class ServiceError extends PentestError {
  override name = "ServiceError";
  readonly failure: Failure;

  constructor(message: string, failure: Failure) {
    super(message);
    this.failure = failure;
  }
}

export function failedWith(error: unknown, ...categories: FailureCategory[]): error is ServiceError {
  return error instanceof ServiceError && categories.includes(error.failure.category);
}

/** Whether a mutation that threw this may have taken effect all the same. */
export function isUnclear(error: unknown): error is ServiceError {
  return error instanceof ServiceError && !error.failure.hadNoEffect;
}

/** Whether the reply was an HTTP 429, after which the request has had no effect. */
export function isRateLimited(error: unknown): error is ServiceError {
  return error instanceof ServiceError && error.failure.rateLimited === true;
}
