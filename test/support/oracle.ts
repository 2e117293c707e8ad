// Judges a review by what the sandbox recorded of the `up` after it. It uses nothing of the code under test.
import assert from "node:assert/strict";
import { BlockList } from "node:net";
import type { Simulator } from "./simulator";

/** One address from each part that the histories' scopes and exclusions cut the address space into. */
const PROBES = [
  "10.0.0.1",
  "10.0.0.2",
  "10.0.0.99",
  "10.0.0.200",
  "10.0.5.5",
  "10.9.0.5",
  "10.200.0.1",
  "192.168.0.1",
];
const HIGH_RISK = ["zerologon", "bluekeep"];

const held = new Map<string, string[]>();

function probesIn(scope = ""): string[] {
  if (!held.has(scope)) {
    const list = new BlockList();
    for (const [address, bits = "32"] of scope
      .split(",")
      .filter(Boolean)
      .map((entry) => entry.split("/")))
      list.addSubnet(address, Number(bits));
    held.set(
      scope,
      PROBES.filter((probe) => list.check(probe)),
    );
  }
  return held.get(scope);
}

const isUnlimited = (form) => !form.op_param_max_scope || form.op_param_max_scope === "0.0.0.0/0";

export function reach(form): string[] {
  if (form === undefined) return [];
  const excluded = probesIn(form.op_param_blacklist);
  return (isUnlimited(form) ? PROBES : probesIn(form.op_param_max_scope)).filter(
    (probe) => !excluded.includes(probe),
  );
}

const beyond = (form, ...others) =>
  reach(form).filter((probe) => !others.some((other) => reach(other).includes(probe)));
const turnsOn = (form, before) =>
  HIGH_RISK.some((flag) => form.feature_flags?.[flag] && !before?.feature_flags?.[flag]);
const nameOf = (urn: string) => urn.split("::").at(-1);

/** The sandbox and the stack, just before an `up`. */
export class Oracle {
  readonly #sim: Simulator;
  readonly #templates: Map<string, object>;
  readonly #ops: Map<string, { form: object; isCancelled: boolean }>;
  /** The id of each resource, by the name that the program now has for it. */
  readonly #ids: Map<string, string>;
  readonly #stored: Simulator["state"];

  constructor(sim: Simulator, program) {
    this.#sim = sim;
    this.#stored = new Map(sim.state);
    this.#templates = new Map(sim.portal.templates.map(({ uuid, form }) => [uuid, structuredClone(form)]));
    this.#ops = new Map(
      sim.portal.ops.map(({ id, form, canceledAt }) => [id, { form, isCancelled: canceledAt !== undefined }]),
    );
    const aliasOf = (name: string) =>
      program.find(({ opts }) => opts.aliases?.some((alias) => alias.name === name));
    const renamed = (name: string) => (sim.state.has(aliasOf(name)?.name) ? undefined : aliasOf(name)?.name);
    this.#ids = new Map(Array.from(sim.state, ([name, { id }]) => [renamed(name) ?? name, id]));
  }

  /** What `up` did, each as "verb subject". */
  events(result): string[] {
    const { portal, state } = this.#sim;
    const made = Array.from(state).filter(
      ([name, { id }]) => this.#ids.get(name) !== id && this.#stored.get(name)?.id !== id,
    );
    return [
      ...made.flatMap(([name, { kind, id }]) => {
        if (this.#ops.has(id) || this.#templates.has(id)) return `adopt ${name}`;
        return kind === "Op" ? `launch ${name}` : [];
      }),
      ...portal.ops
        .filter(({ id, canceledAt }) => canceledAt !== undefined && !this.#ops.get(id)?.isCancelled)
        .map(({ id }) => `cancel ${id}`),
      ...result.sent
        .filter(({ operation, rateLimited }) => operation === "resume_op" && !rateLimited)
        .map(({ variables }) => `resume ${variables.op_id}`),
      ...(result.error ? [`refuse ${nameOf(result.failedUrn)}`] : []),
    ];
  }

  /** With a key, review announced exactly what `up` did, but for the resources that it said it could not see. */
  assertAnnounced(report, result) {
    const blind = report.unseen.filter(({ urn }) => urn).map(({ urn }) => nameOf(urn));
    const subjects = [...blind, ...blind.map((name) => this.#ids.get(name))];
    const seen = (events: string[]) =>
      events.filter((event) => !subjects.includes(event.split(" ")[1])).sort();
    const announced = report.resources.flatMap(({ name, findings }) =>
      findings.flatMap(({ kind, message }) => {
        if (kind === "cancel" || kind === "resume") return `${kind} ${/[\da-f-]{36}/.exec(message)[0]}`;
        if (kind.endsWith("-adopted")) return `adopt ${name}`;
        return { launch: `launch ${name}`, refused: `refuse ${name}` }[kind] ?? [];
      }),
    );
    const [said, done] = [seen([...new Set<string>(announced)]), seen(this.events(result))];
    // A refusal ends the run, so what comes after it is not done.
    assert.deepEqual(done, result.error ? said.filter((event) => done.includes(event)) : said);
    return done;
  }

  /** The resources for which `up` did something that the design calls danger. */
  dangers(): { name: string; cause: string }[] {
    const { portal, state } = this.#sim;
    const formOf = (uuid: string) => portal.templates.find((template) => template.uuid === uuid)?.form;
    const shown = [...this.#ids.values()].filter((id) => this.#templates.has(id));
    return Array.from(state).flatMap(([name, { kind, id, outputs }]) => {
      const causes = {};
      if (kind === "OpTemplate" && formOf(id)) {
        const [before, after] = [this.#templates.get(id), formOf(id)];
        const excluded = shown
          .filter((other) => other !== id)
          .flatMap((other) => probesIn(Object(this.#templates.get(other)).op_param_blacklist));
        Object.assign(causes, {
          "wider template": before ? beyond(after, before).length > 0 : isUnlimited(after),
          "lost exclusion": beyond(after, before).some((probe) => excluded.includes(probe)),
          "template's flag": turnsOn(after, before),
        });
      } else if (kind === "Op" && !this.#ops.has(id)) {
        const { form } = portal.ops.find((op) => op.id === id);
        const [template, last] = [formOf(outputs.template), this.#ops.get(this.#ids.get(name))?.form];
        Object.assign(causes, {
          "wider launch": beyond(form, template, last).length > 0,
          "unlimited launch": !last && isUnlimited(form),
          "launch's flag": turnsOn(form, last ?? template),
        });
      }
      return Object.keys(causes)
        .filter((cause) => causes[cause])
        .map((cause) => ({ name, cause }));
    });
  }
}

/**
 * Review called it danger, on that resource or on a template, or said that it could not see that resource.
 * @param isStateCurrent state holds all that the service does, so a missing key is no excuse
 */
export function assertWarned(report, { name, cause }, isStateCurrent: boolean) {
  const isDanger = report.resources.some(
    (entry) => entry.level === "danger" && (entry.name === name || entry.type === "OpTemplate"),
  );
  const isUnseen = report.unseen.some(
    ({ urn, why }) => urn && nameOf(urn) === name && !(isStateCurrent && why === "unread"),
  );
  assert.ok(isDanger || isUnseen, `Review passed ${name}: ${cause}\n${JSON.stringify(report, null, 1)}`);
}
