// Most tests run on a model of Pulumi's engine. This one plays the same histories on that and on the real engine.
import assert from "node:assert/strict";
import { inspect } from "node:util";
import fc from "fast-check";
import type { RecordedRequest, Sandbox } from "../../sandbox";
import { engineVersion } from "../support/engine/cliVersion";
import { Resident } from "../support/engine/resident";
import { closeStacks, Stack } from "../support/engine/stack";
import { act, anyHistory, prepare, programOf, WRITES } from "../support/histories/histories";
import { randomRuns } from "../support/random";
import { CRASHED, nameOf } from "../support/simulator/engineModel";
import { HOUR } from "../support/simulator/schedules";
import { Simulator } from "../support/simulator/simulator";

/** The engine deletes side by side, so only a fault that hits all of them alike has one outcome. */
function repeatable(fault) {
  const operation = fault.operation ?? "create_op";
  const reply = ["hang", "endless"].includes(fault.reply) ? "reset" : fault.reply;
  return WRITES.includes(operation)
    ? { ...fault, operation, reply, skip: fault.operation ? fault.skip : 0 }
    : { ...fault, reply, skip: 0, times: Number.POSITIVE_INFINITY };
}

function atWrite(count?: number) {
  let left = count;
  return count && (({ operation }: RecordedRequest) => WRITES.includes(operation) && --left === 0);
}

/** Each sandbox makes up ids of its own, and a tag hashes some. */
function callsOf({ portal }: Sandbox, sent: RecordedRequest[]) {
  const labels = new Map([
    ...portal.templates.map(({ uuid, name }) => [uuid, name] as const),
    ...portal.ops.map(({ id }, at) => [id, `pentest ${at}`] as const),
  ]);
  return sent.map(({ operation, variables }) =>
    `${operation} ${JSON.stringify(variables)}`
      .replace(/[\da-f]{8}-[\da-f-]{27}/g, (id) => labels.get(id) ?? "gone")
      .replace(/\[iac:[\w-]+\]/g, "[tag]"),
  );
}

function exitCodeOf(error?: string) {
  if (error === undefined) return 0;
  if (error === CRASHED) return null;
  return engineVersion() === "current" ? 1 : 255;
}

const isOurs = ({ urn }) => urn.includes("/pentest:");

/** Reads and deletes come in no fixed order. */
function stepsOf({ steps = [] }) {
  const lines = steps
    .filter(isOurs)
    .map(
      ({ op, urn, replaceReasons }) =>
        `${op} ${nameOf(urn)} ${op === "replace" ? (replaceReasons ?? []) : ""}`,
    );
  const isUnordered = (line: string) => /^(refresh|delete)/.test(line);
  return [...lines.filter((line) => !isUnordered(line)), ...lines.filter(isUnordered).sort()];
}

function stateOf(resources) {
  return resources
    .filter(isOurs)
    .map((resource) => {
      const marks = { ...resource, isHalfMade: resource.isHalfMade ?? resource.initErrors?.length };
      const names = ["isHalfMade", "taint", "pendingReplacement", "delete", "retainOnDelete", "deletedWith"];
      return [resource.urn, ...names.filter((name) => marks[name])].join(" ");
    })
    .sort();
}

function gistOf({ code, stdout }) {
  const { resources = [] } = JSON.parse(stdout || "{}");
  const lines = resources.flatMap(({ name, action, findings }) =>
    findings.map(({ level, kind }) => `${action} ${name}: ${level} ${kind}`),
  );
  return [code, ...lines.sort()];
}

class Pair {
  isSpoilt = false;

  constructor(
    readonly sim: Simulator,
    readonly stack: Stack,
    public code: Record<string, unknown>,
  ) {}

  async play(move, isReviewed = true) {
    const { sim, stack } = this;
    const { refresh, replace, target } = move;
    stack.now = sim.now += (move.wait ?? 0) * HOUR;
    await act(move.outside, sim.sandbox, (args) => sim.command(args));
    await act(move.outside, stack.sandbox, (args) => stack.commandHere(args));
    for (const [name, { urn }] of sim.state) {
      if (!move.taint?.includes(name)) continue;
      sim.taint(name);
      await stack.pulumi("state", "taint", urn, "--yes");
    }

    this.code = { ...this.code, ...move.commit };
    const program = move.isDestroy ? [] : programOf(this.code);
    sim.config.guardrails = this.code.guardrails;
    stack.configure(sim.config);
    stack.declare(program);
    const options = { refresh, replace, target };
    if (isReviewed) await this.#preview(program, options);

    for (const { sandbox } of move.fault ? [sim, stack] : []) sandbox.addFault(repeatable(move.fault));
    stack.now = sim.now;
    const hadPendingReplacement = [...sim.state.values()].some(
      ({ pendingReplacement }) => pendingReplacement,
    );
    const modelled = await sim.run(program, { ...options, killAt: atWrite(move.killAfter) });
    const real = await stack.tryUp({ ...options, killAt: atWrite(move.killAfter) });
    for (const { sandbox } of [sim, stack]) sandbox.clearFaults();

    // docs/assumptions.md has this fault of the oldest CLI, which the model does not copy. No command runs after it.
    if (
      engineVersion() === "oldest" &&
      hadPendingReplacement &&
      /snapshot integrity failure/.test(real.output)
    ) {
      assert.deepEqual(real.sent, []);
      count("spoilt by the engine");
      this.isSpoilt = true;
      return;
    }

    const removals = modelled.allSteps.filter(({ op }) => op.startsWith("delete")).length;
    const inOrder = (calls: string[]) => (removals > 1 ? calls.sort() : calls);
    this.#compare(
      {
        code: exitCodeOf(modelled.error),
        sent: inOrder(callsOf(sim.sandbox, modelled.sent)),
        state: stateOf([...sim.state.values(), ...sim.otherState]),
      },
      {
        code: real.code,
        sent: inOrder(callsOf(stack.sandbox, real.sent)),
        state: stateOf(stack.checkpoint()),
      },
      `up: ${modelled.error}\n${real.output}`,
    );
    count(modelled.error ? (modelled.error === CRASHED ? "killed" : "failed") : "applied");
    for (const { op } of modelled.allSteps) count(op);
  }

  async #preview(program, options) {
    const { sim, stack } = this;
    stack.now = sim.now;
    const { error, fullDocument } = await sim.tryPreview(program, options);
    const real = await stack.tryPreview(options);
    const outcome = async (code: number, document, command) =>
      code !== 0
        ? { code }
        : {
            steps: stepsOf(document),
            review: gistOf(await command(["review", "--format", "json"], { input: document })),
          };
    this.#compare(
      await outcome(exitCodeOf(error), fullDocument, sim.command.bind(sim)),
      await outcome(real.code, real.document, stack.commandHere.bind(stack)),
      `preview: ${error}\n${JSON.stringify(real.document.diagnostics, null, 1)}`,
    );
    count("previews");
  }

  #compare(modelled: object, real: object, context: string) {
    try {
      assert.deepEqual(modelled, real);
    } catch (error) {
      assert.fail(`The model (+) and the engine (-) differ.\n${error.message}\n${context}`);
    }
  }
}

const counts: Record<string, number> = {};
const count = (what: string) => Object.assign(counts, { [what]: (counts[what] ?? 0) + 1 });

describe("the model of the engine and the real one agree on previews, calls, exit codes and state (random)", () => {
  const { seed, numRuns } = randomRuns(3, 20);
  const resident = new Resident();
  afterEach(closeStacks);
  after(() => resident.kill());
  after(() => console.log(`      ${inspect(counts, { breakLength: Number.POSITIVE_INFINITY })}`));

  const histories = fc.sample(anyHistory(engineVersion(), { minLength: 2, maxLength: 2 }), {
    seed,
    numRuns,
    unbiased: true,
  });
  for (const [at, history] of histories.entries()) {
    it(`in history ${at} of seed ${seed}`, async () => {
      const sim = Object.assign(new Simulator(history.service), { engine: engineVersion() });
      const pair = new Pair(
        sim,
        Object.assign(await Stack.withClock(history.service), { resident }),
        history.first,
      );
      for (const { sandbox } of [sim, pair.stack]) prepare(sandbox);
      let played = 0;
      try {
        await pair.play({}, false);
        for (const move of history.moves) if (!pair.isSpoilt) await pair.play(move, ++played > 0);
      } catch (error) {
        const shown = inspect(history, { depth: null, breakLength: 160 });
        throw new Error(`At move ${played} of ${shown}\n${error.message}`, { cause: error });
      }
    });
  }
});
