import { count } from "../../common/text";
import type { Runtime } from "../runtime";
import { failedWith, ServiceError } from "./serviceError";

const MAX_ATTEMPTS = 6;
const BUDGET_MS = 120_000;
const FIRST_DELAY_MS = 500;

/** How long to look for something whose creation got an unclear reply. */
export const SEARCH = { timeoutMs: 30_000, slowestMs: 5000 };

/** Repeats what is safe to repeat while its failures are transient ones, within a budget. */
export async function withRetries<T>(runtime: Runtime, attempt: () => Promise<T>): Promise<T> {
  const deadline = runtime.now() + BUDGET_MS;
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      if (!failedWith(error, "transient") || error.failure.exhausted) throw error;
      const backOff = FIRST_DELAY_MS * 2 ** (attempts - 1) * (0.5 + Math.random() / 2);
      const asked = error.failure.retryAfterMs ?? 0;
      const delay = Math.max(backOff, asked);
      if (attempts === MAX_ATTEMPTS || runtime.now() + delay > deadline) {
        const wait = asked > backOff ? `; asked to wait ${Math.ceil(asked / 1000)} s` : "";
        const message = `${error.message} (Gave up after ${count(attempts, "attempt")}${wait}.)`;
        throw new ServiceError(message, { ...error.failure, exhausted: true });
      }
      await runtime.sleep(delay);
    }
  }
}

/** Asks at growing intervals until there is an answer. Gives `undefined` once the time is up. */
export async function poll<T>(
  runtime: Runtime,
  limits: { timeoutMs: number; slowestMs: number },
  ask: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const deadline = runtime.now() + limits.timeoutMs;
  for (let delay = 250; ; delay = Math.min(delay * 1.5, limits.slowestMs)) {
    const answer = await ask();
    const left = deadline - runtime.now();
    if (answer !== undefined || left <= 0) return answer;
    await runtime.sleep(Math.min(delay, left));
  }
}
