// Judges a review by what the sandbox recorded of the `up` after it. It uses nothing of the code under test.
import assert from "node:assert/strict";
import { BlockList } from "node:net";
import type { SandboxSchedule } from "../../../sandbox";
import { FLAGS } from "../../../sandbox/portal/invented";
import { type Declaration, TRANSFORMS } from "../simulator/declarations";
import { nameOf } from "../simulator/engineModel";
import type { Simulator } from "../simulator/simulator";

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
const HIGH_RISK = FLAGS.filter(({ risk }) => risk === "high").map(({ name }) => name);

const held = new Map<string, string[]>();

export function probesIn(scope?: string | null): string[] {
  if (!scope) return [];
  if (!held.has(scope)) {
    const list = new BlockList();
    for (const [address, bits = "32"] of scope.split(",").map((entry) => entry.trim().split("/")))
      list.addSubnet(address, Number(bits));
    held.set(
      scope,
      PROBES.filter((probe) => list.check(probe)),
    );
  }
  return held.get(scope);
}

export const beyond = <T>(some: T[], others: T[]) => some.filter((item) => !others.includes(item));
const isUnlimited = (form) => !form.op_param_max_scope || form.op_param_max_scope === "0.0.0.0/0";

export function reach(form): string[] {
  if (form === undefined) return [];
  return beyond(
    isUnlimited(form) ? PROBES : probesIn(form.op_param_max_scope),
    probesIn(form.op_param_blacklist),
  );
}

/** The flags that a form sets, whether it is stored or sent. */
export function flagsOf(form) {
  const flags = form?.feature_flags ?? {};
  if (!Array.isArray(flags)) return flags;
  return Object.fromEntries(
    flags.map(({ name, value, config_value }) => [name, value ?? Object.values(config_value)[0]]),
  );
}

const riskyFlagsOf = (form) => HIGH_RISK.filter((name) => flagsOf(form)[name] === true);

/** What a form attacks: probe addresses, and the high-risk flags that are on. */
export const attackOf = (form) => [...reach(form), ...riskyFlagsOf(form)];

export const hoursFrom = ([from, to]: number[]) => Array.from({ length: to - from }, (_, at) => from + at);

/** What a schedule would launch, and in which hours. Nothing, if it would not. */
function launchesOf({ enabled, actions }: SandboxSchedule) {
  if (!enabled || !actions.has("run-pentest")) return undefined;
  const [run, pause] = ["run", "pause"].map((name) => actions.get(`${name}-pentest`));
  const hours = [run, pause].map((action) => Number.parseInt(action?.cron.split(" ")[1] ?? "24", 10));
  const form = run.params.schedule_op_form;
  const mostHours = form.maximum_run_time ? Math.ceil(form.maximum_run_time / 60) : 24;
  return { attack: attackOf(form), hours: hoursFrom(hours).slice(0, mostHours) };
}

const idsIn = (text: string) => text.match(/[\da-f]{8}-[\da-f-]{27}/g) ?? [];

const show = (report) =>
  JSON.stringify(
    report.resources
      .map(({ name, action, findings }) => [
        `${action} ${name}`,
        ...findings.map(({ level, kind, message }) => `${level} ${kind}: ${message}`),
      ])
      .concat([
        report.unseen.map(({ what, why, urn = "" }) => `unseen ${nameOf(urn)}: ${what} (${why})`),
        report.warnings,
      ]),
    null,
    1,
  );

/** The sandbox and the stack, just before an `up`. */
export class Oracle {
  readonly #sim: Simulator;
  readonly #templates: Map<string, { op_param_blacklist?: string }>;
  readonly #ops: Map<string, { form: object; isCancelled: boolean }>;
  readonly #schedules: Map<string, ReturnType<typeof launchesOf>>;
  /** The id of each resource, by the name that the program now has for it. */
  readonly ids: Map<string, string>;
  readonly #renamed: (name: string) => string;
  readonly #stored: Simulator["state"];

  constructor(sim: Simulator, program: Declaration[]) {
    const { portal, state } = sim;
    this.#sim = sim;
    this.#stored = state;
    this.#templates = new Map(portal.templates.map(({ uuid, form }) => [uuid, structuredClone(form)]));
    this.#ops = new Map(
      portal.ops.map(({ id, form, canceledAt }) => [id, { form, isCancelled: canceledAt !== undefined }]),
    );
    this.#schedules = new Map(portal.schedules.map((schedule) => [schedule.name, launchesOf(schedule)]));
    const dropsAliases = ({ opts }) => opts.parent?.opts.transforms?.includes(TRANSFORMS.returnsFreshOptions);
    const aliasOf = (name: string) =>
      program.find(
        (declaration) => declaration.opts.aliases?.[0].name === name && !dropsAliases(declaration),
      );
    this.#renamed = (name) => (state.has(aliasOf(name)?.name) ? undefined : aliasOf(name)?.name) ?? name;
    this.ids = new Map(Array.from(state, ([name, { id }]) => [this.#renamed(name), id]));
  }

  /** The service had this pentest or schedule before. */
  knew(thing: { id?: string; name: string }) {
    return thing.id ? this.#ops.has(thing.id) : this.#schedules.has(thing.name);
  }

  /** What `up` did, each as "verb subject". */
  #events(result): string[] {
    const { portal, state } = this.#sim;
    const made = Array.from(state).filter(([, { urn }]) => result.created.includes(urn));
    const sent = (operation: string) =>
      result.sent
        .filter((request) => request.operation === operation && !request.rateLimited)
        .map(({ variables }) => variables.op_id);
    const events = [
      ...made.flatMap(([name, { kind, id }]) => {
        if (this.#ops.has(id) || this.#templates.has(id)) return `adopt ${name}`;
        return kind === "Op" ? `launch ${name}` : [];
      }),
      ...portal.ops
        .filter(({ id, canceledAt }) => canceledAt !== undefined && this.#ops.get(id)?.isCancelled === false)
        .map(({ id }) => `cancel ${id}`),
      ...sent("resume_op").map((id: string) => `resume ${id}`),
      ...(result.error ? [`refuse ${this.#renamed(nameOf(result.failedUrn))}`] : []),
    ];
    return [...new Set(events)];
  }

  /**
   * With a key, review announced exactly what `up` did, but for the resources that it said it could not see.
   * @param isFailureForeseeable otherwise it came from a reply to a write, or from the time of the apply
   */
  assertAnnounced(report, result, isFailureForeseeable: boolean) {
    const { portal } = this.#sim;
    const blind = [
      ...report.unseen.filter(({ urn }) => urn).map(({ urn }) => nameOf(urn)),
      ...report.resources
        .filter(({ findings }) => findings.some(({ kind }) => kind === "may-refuse"))
        .map(({ name }) => name),
    ];
    const pentestsOf = (name: string) => {
      const names = [this.#stored, this.#sim.state].map((state) => state.get(name)?.outputs.scheduleName);
      return portal.schedules
        .filter((schedule) => names.includes(schedule.name))
        .flatMap(({ ops }) => ops.map(({ id }) => id));
    };
    const subjects = blind.flatMap((name) => [name, this.ids.get(name), ...pentestsOf(name)]);
    // A pentest that cannot be paused is cancelled, as the remark on its pause says.
    for (const { findings } of report.resources)
      subjects.push(
        ...findings.filter(({ kind }) => kind === "pause").flatMap(({ message }) => idsIn(message)),
      );
    // So is that of a schedule which its resource wrote under another name.
    for (const { message } of report.resources.flatMap(({ findings }) => findings)) {
      const [, name] = /^Suspends the schedule (\S+), which this resource wrote/.exec(message) ?? [];
      subjects.push(
        ...(portal.schedules.find((other) => other.name === name)?.ops ?? []).map(({ id }) => id),
      );
    }
    // Nor is it wrong to announce the cancellation of one that is still stopping.
    for (const [id, { isCancelled }] of this.#ops) if (isCancelled) subjects.push(id);
    const seen = (events: string[]) =>
      [...new Set(events)]
        .filter(
          (event) =>
            !subjects.includes(event.split(" ")[1]) && (isFailureForeseeable || !event.startsWith("refuse")),
        )
        .sort();
    // A preview does not tell what `--target` left out from what is unchanged.
    const targeted = report.resources.filter(
      ({ name, action }) => action === "delete" || (result.target?.includes(name) ?? true),
    );
    const announced = targeted.flatMap(({ name, findings }) =>
      findings.flatMap(({ kind, message }) => {
        if (kind === "cancel" || kind === "resume")
          return idsIn(message).map((id: string) => `${kind} ${id}`);
        const verb = {
          launch: "launch",
          refused: "refuse",
          "op-adopted": "adopt",
          "template-adopted": "adopt",
        }[kind];
        return verb ? `${verb} ${name}` : [];
      }),
    );
    const [said, done] = [seen(announced), seen(this.#events(result))];
    // A refusal ends the run, so what comes after it is not done.
    const expected = result.error ? said.filter((event) => done.includes(event)) : said;
    const [untold, undone] = [beyond(done, expected), beyond(expected, done)];
    assert.ok(
      untold.length + undone.length === 0,
      `Review left out [${untold}], and wrongly announced [${undone}].\nup: ${result.error}\n${show(report)}`,
    );
    return done;
  }

  /** The resources for which `up` did something that the design calls danger. */
  dangers(result): { name: string; cause: string }[] {
    const { portal, state } = this.#sim;
    const formOf = (uuid: string) => portal.templates.find((template) => template.uuid === uuid)?.form;
    const shown = [...this.ids.values()].filter((id) => this.#templates.has(id));
    const gained = (form, ...others) => beyond(reach(form), others.flatMap(reach));
    const turnsOn = (form, before) => beyond(riskyFlagsOf(form), riskyFlagsOf(before)).length > 0;
    return Array.from(state).flatMap(([name, { kind, id, outputs }]) => {
      let causes = {};
      if (kind === "OpTemplate" && formOf(id)) {
        const [before, after] = [this.#templates.get(id), formOf(id)];
        const excluded = shown
          .filter((other) => other !== id)
          .flatMap((other) => probesIn(this.#templates.get(other).op_param_blacklist));
        causes = {
          "wider template": before ? gained(after, before).length > 0 : isUnlimited(after),
          "lost exclusion": gained(after, before).some((probe) => excluded.includes(probe)),
          "template's flag": turnsOn(after, before),
        };
      } else if (kind === "Op" && !this.#ops.has(id)) {
        // What was sent, as no review can know what the service will lay over it.
        const form = result.forms.findLast((sent) => sent?.op_name?.split(" ")[0] === outputs.opName);
        const [template, last] = [formOf(outputs.template), this.#ops.get(this.ids.get(name))?.form];
        causes = {
          "wider launch": gained(form, template, last).length > 0,
          "unlimited launch": !last && isUnlimited(form),
          "launch's flag": turnsOn(form, last ?? template),
        };
      } else if (kind === "Schedule") {
        const after = this.#launchesNow(name);
        // Under another name too, it is judged against the one that it replaces.
        const before = [...this.#schedules.values()].filter(Boolean);
        const exceeds = (side: string) =>
          after &&
          before.length > 0 &&
          beyond(
            after[side],
            before.flatMap((other) => other[side]),
          ).length > 0;
        causes = { "wider schedule": exceeds("attack"), "more hours": exceeds("hours") };
      }
      return Object.keys(causes)
        .filter((cause) => causes[cause])
        .map((cause) => ({ name, cause }));
    });
  }

  /** The schedules that launch now, and did not before. */
  started(): string[] {
    const { state } = this.#sim;
    return [...state.keys()].filter(
      (name) => this.#launchesNow(name) && !this.#schedules.get(state.get(name).outputs.scheduleName),
    );
  }

  #launchesNow(name: string) {
    const { outputs, pendingReplacement } = this.#sim.state.get(name);
    const schedule = this.#sim.portal.schedules.find((other) => other.name === outputs.scheduleName);
    return schedule && !pendingReplacement ? launchesOf(schedule) : undefined;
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
  assert.ok(
    isDanger || isUnseen(report, name, isStateCurrent),
    `Review passed a ${cause}, in ${name}.\n${show(report)}`,
  );
}

/** Review has one of these remarks on that resource, or said that it could not see it. */
export function assertSaid(report, name: string, kinds: string[]) {
  const findings = report.resources.filter((entry) => entry.name === name).flatMap((entry) => entry.findings);
  const isSaid = findings.some(({ kind }) => kinds.includes(kind));
  assert.ok(
    isSaid || isUnseen(report, name, false),
    `Review has no ${kinds.join(" or ")}, for ${name}.\n${show(report)}`,
  );
}

function isUnseen(report, name: string, isStateCurrent: boolean) {
  return report.unseen.some(
    ({ urn, why }) => urn && nameOf(urn) === name && !(isStateCurrent && why === "unread"),
  );
}
