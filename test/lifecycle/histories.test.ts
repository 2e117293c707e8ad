// Random histories of templates, launches and schedules. test/support/histories/trial.ts has what must hold in each.
import assert from "node:assert/strict";
import fc from "fast-check";
import { anyHistory } from "../support/histories/histories";
import { playHistory } from "../support/histories/trial";
import { randomRuns } from "../support/random";

/** What histories must keep coming to, or the checks on it would pass for want of cases. */
const EVENTS = [
  ...[
    "launch",
    "cancel",
    "resume",
    "adopt",
    "refuse",
    "killed",
    "start",
    "up beside a stop",
    "stop during an up",
    "stopped hour",
    "frozen hour",
    "frozen hour without a job",
    "converged",
  ],
  ...[
    "wider template",
    "lost exclusion",
    "template's flag",
    "wider launch",
    "unlimited launch",
    "launch's flag",
  ],
  ...["wider schedule", "more hours"],
];
const ENOUGH_FOR_ALL_EVENTS = 500;

const on = (engine) =>
  anyHistory(engine, { minLength: 2, maxLength: 6 }).map((history) => ({ engine, ...history }));

describe("a history (random)", () => {
  const runs = randomRuns(6, 500);
  it(`is what review said, keeps to the code and its guardrails, honours stops and freezes, and converges (${runs.numRuns} of seed ${runs.seed})`, async function () {
    this.timeout(this.timeout() + runs.numRuns * 5000);
    const judged = new Set<string>();
    const histories = fc.oneof(on("current"), on("current"), on("oldest"));
    await fc.assert(
      fc.asyncProperty(histories, (history) => playHistory(history, (what) => judged.add(what))),
      { ...runs, unbiased: true },
    );
    // On another seed, chance alone could leave out a rare one.
    if (runs.numRuns >= ENOUGH_FOR_ALL_EVENTS && !process.env.TEST_SEED)
      assert.deepEqual(
        EVENTS.filter((event) => !judged.has(event)),
        [],
        "No history came to these.",
      );
  });
});

describe("a history", () => {
  const play = (code: object, ...moves: object[]) =>
    playHistory(
      {
        engine: "current",
        service: { dialect: "full", cancelMs: 0, quirks: {} },
        first: { scope: "10.0.0.0/24", maximum_run_time: 60, naming: "a", ...code },
        moves,
      },
      () => {},
    );

  it("is what review said when a refused replace has left an old copy of the Op in state", () =>
    play(
      { trigger: 2, hours: [1, 5], inherited: "a transform with fresh options" },
      { commit: {}, replace: ["a"] },
      { commit: { site: "t2" } },
    ));

  it("is what review said when --target leaves out an Op that is deleted with its template", () =>
    play(
      { trigger: 1, hours: [9, 17], templateDeletesFirst: true, replaceWith: true },
      { commit: {}, replace: ["t"], target: ["t"] },
    ));
});
