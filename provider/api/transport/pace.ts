import { count } from "../../common/text";
import type { Runtime } from "../runtime";
import { isRateLimited, ServiceError } from "./serviceError";

/** The gap between two requests widens at each 429 that follows a success, and narrows at each success. */
const GAP = { firstMs: 40, mostMs: 2000, leastMs: 10, widen: 1.5, narrow: 0.97 };
/** While nothing gets through, every request waits for a back-off that doubles. */
const BACK_OFF = { firstMs: 500, mostMs: 15_000 };
/** How long a call goes on while nothing at all gets through. */
const PATIENCE_MS = 120_000;
/** Ends a call that alone is always refused, as under a quota for one operation. */
const MAX_ATTEMPTS = 60;

/** How fast one process sends to one service. There is no limit until the service answers with a 429. */
export class Pace {
  readonly #runtime: Runtime;
  #queue: Promise<unknown> = Promise.resolve();
  #gapMs = 0;
  #nextAt = 0;
  /** Counts the slow-downs. Requests that were in flight at one say nothing about the pace after it. */
  #epoch = 0;
  /** The 429s since a request last got through. */
  #refusals?: { count: number; since: number };

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /**
   * Sends one request when its turn comes, and adjusts the pace to the outcome.
   * @param startedAt when the call that it belongs to began
   */
  async send<T>(what: string, startedAt: number, request: () => Promise<T>): Promise<T> {
    const turn = this.#queue.then(() => this.#awaitTurn(startedAt));
    this.#queue = turn;
    if (!(await turn)) {
      throw new ServiceError(
        `${what} failed: the service is limiting requests (HTTP 429), and has let none through for ${PATIENCE_MS / 1000} s. Try again later.`,
        { category: "transient", rateLimited: true, hadNoEffect: true, exhausted: true },
      );
    }
    const epoch = this.#epoch;
    try {
      const result = await request();
      this.#speedUp(epoch);
      return result;
    } catch (error) {
      if (isRateLimited(error)) this.#slowDown(epoch, error.failure.retryAfterMs);
      else this.#speedUp(epoch);
      throw error;
    }
  }

  /** Repeats an attempt while it fails with a 429. The waiting is done by `send`, within the attempt. */
  async whileRateLimited<T>(attempt: () => Promise<T>): Promise<T> {
    const startedAt = this.#runtime.now();
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt();
      } catch (error) {
        if (!isRateLimited(error) || error.failure.exhausted) throw error;
        const { retryAfterMs = 0 } = error.failure;
        const isTooLong = retryAfterMs > PATIENCE_MS;
        if (!isTooLong && attempts < MAX_ATTEMPTS && !this.#isShutOut(startedAt)) continue;
        const wait = isTooLong ? `; asked to wait ${Math.ceil(retryAfterMs / 1000)} s` : "";
        const message = `${error.message} (Gave up after ${count(attempts, "attempt")}${wait}.)`;
        throw new ServiceError(message, { ...error.failure, exhausted: true });
      }
    }
  }

  async #awaitTurn(startedAt: number): Promise<boolean> {
    // A 429 that arrives during the sleep moves the turn further off.
    for (let due = 0; due < this.#nextAt && this.#runtime.now() < this.#nextAt; ) {
      if (this.#isShutOut(startedAt)) return false;
      due = this.#nextAt;
      await this.#runtime.sleep(due - this.#runtime.now());
    }
    this.#nextAt = this.#gapMs === 0 ? 0 : this.#runtime.now() + Math.ceil(this.#gapMs);
    return true;
  }

  #isShutOut(startedAt: number): boolean {
    if (this.#refusals === undefined) return false;
    return this.#runtime.now() - Math.max(startedAt, this.#refusals.since) > PATIENCE_MS;
  }

  #speedUp(epoch: number): void {
    if (epoch !== this.#epoch) return;
    this.#refusals = undefined;
    this.#gapMs = this.#gapMs < GAP.leastMs ? 0 : this.#gapMs * GAP.narrow;
  }

  #slowDown(epoch: number, retryAfterMs = 0): void {
    const now = this.#runtime.now();
    if (retryAfterMs <= PATIENCE_MS) this.#nextAt = Math.max(this.#nextAt, now + retryAfterMs);
    if (epoch !== this.#epoch) return;
    this.#epoch++;
    if (this.#refusals === undefined) {
      this.#gapMs = Math.min(this.#gapMs * GAP.widen || GAP.firstMs, GAP.mostMs);
      this.#refusals = { count: 0, since: now };
    }
    const backOff = Math.min(BACK_OFF.firstMs * 2 ** this.#refusals.count++, BACK_OFF.mostMs);
    this.#nextAt = Math.max(this.#nextAt, now + Math.ceil(backOff * (0.5 + Math.random() / 2)));
  }
}
