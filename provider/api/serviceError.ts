import { PentestError } from "../form/error";

/**
 * - `passing`: the network, a gateway, a rate limit or a 5xx. The same request may work later.
 * - `token`: the token was refused. `key`: the API key was.
 * - `answer`: the service understood and said no, in `errors`.
 * - `garbled`: the reply was not one that this API gives.
 */
export type FailureKind = "passing" | "token" | "key" | "answer" | "garbled";

export interface Failure {
  kind: FailureKind;
  /** The request certainly had no effect. */
  harmless?: boolean;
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

export function failedWith(error: unknown, ...kinds: FailureKind[]): error is ServiceError {
  return error instanceof ServiceError && kinds.includes(error.failure.kind);
}

/** Whether a mutation that threw this may have taken effect all the same. */
export function isUnclear(error: unknown): error is ServiceError {
  return error instanceof ServiceError && !error.failure.harmless;
}
