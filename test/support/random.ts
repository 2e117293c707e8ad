// The seed and the length of every random test. `npm test` runs each briefly, on a fixed seed, and
// `npm run test:random` runs each at length. TEST_SEED and TEST_RUNS set the two by hand.
import type fc from "fast-check";

const USUAL_SEED = 20261225;

function wholeNumber(name: string) {
  const text = process.env[name];
  if (!text) return undefined;
  if (/^\d{1,10}$/.test(text)) return Number(text);
  throw new Error(`${name}: ${JSON.stringify(text)} is not a whole number of up to ten digits.`);
}

export const SEED = wholeNumber("TEST_SEED") ?? USUAL_SEED;
const IS_LONG_RUN = process.env.TEST_LENGTH === "long";

/**
 * The parameters for `fc.assert`, whose `numRuns` also suits a plain loop. End the test's title, or its
 * suite's, with `(random)`: that is how `npm run test:random` finds it.
 */
export function randomRuns(brief: number, long: number) {
  const numRuns = wholeNumber("TEST_RUNS") ?? (IS_LONG_RUN ? long : brief);
  return { seed: SEED, numRuns, includeErrorInReport: true } satisfies fc.Parameters<unknown>;
}

/** The product's back-off draws on `Math.random`. Mocha runs this before every test, so that each can be repeated. */
export const mochaHooks = {
  beforeEach() {
    let state = SEED % 2_147_483_646 || 1;
    Math.random = () => {
      state = (state * 48_271) % 2_147_483_647;
      return state / 2_147_483_647;
    };
  },
};
