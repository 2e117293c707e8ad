/** Ways for many resources to share one request. Which one a question uses decides how old its answer can be. */
import pLimit from "p-limit";
import { once } from "../common/once";
import type { Service } from "./service";

type Question<T> = (service: Service) => Promise<T>;

/** With one, a caller would wait half a round trip, on average, before its own request is even sent. */
const MAX_UNDER_WAY = 3;

/** A question that each service is asked only once. */
export function cached<T>(question: Question<T>): Question<T> {
  return perService((service) => once(() => question(service)));
}

/**
 * A question whose answer is reused for a while.
 * @param renewAhead a caller this close to the end starts the next request, so that nobody has to wait for it
 */
export function cachedFor<T>(milliseconds: number, question: Question<T>, renewAhead = 0): Question<T> {
  return perService((service) => {
    const { now } = service.runtime;
    const prepare = () => ({ ask: once(() => question(service)), expires: now() + milliseconds });
    let current = prepare();
    let next: typeof current | undefined;
    return () => {
      if (now() >= current.expires)
        [current, next] = [next && now() < next.expires ? next : prepare(), undefined];
      else if (next === undefined && now() >= current.expires - renewAhead) {
        next = prepare();
        // A failure is not kept, so whoever needs this answer asks again.
        next.ask().catch(() => undefined);
      }
      return current.ask();
    };
  });
}

/**
 * A question whose answer is always fresh: each caller gets the reply to a request that was sent after it
 * asked. Once a few are under way, those who ask share the next.
 */
export function coalesced<T>(question: Question<T>): Question<T> {
  return perService((service) => {
    const limit = pLimit(MAX_UNDER_WAY);
    let next: Promise<T> | undefined;
    return () => {
      next ??= limit(() => {
        next = undefined;
        return question(service);
      });
      return next;
    };
  });
}

function perService<T>(prepare: (service: Service) => () => Promise<T>): Question<T> {
  const prepared = new WeakMap<Service, () => Promise<T>>();
  return (service) => {
    const ask = prepared.get(service) ?? prepare(service);
    prepared.set(service, ask);
    return ask();
  };
}
