import { randomBytes, randomUUID } from "node:crypto";
import type { StoredForm } from "../options";
import { agentTypeOf, type Quirks, type Role, type SandboxOptions } from "../options";
import { inventHosts } from "./hosts";
import { SandboxOp } from "./op";
import { type SandboxRunner, serveQueues } from "./runners";
import { SandboxSchedule } from "./schedule";

const COMPANY = "Sandbox Inc.";
const HOUR = 3_600_000;

export interface SandboxTemplate {
  readonly uuid: string;
  name: string;
  readonly companyName: string;
  form: StoredForm;
}

export interface Key {
  role: Role;
  companyName: string;
}

export interface Named {
  uuid: string;
  name: string;
}

/** What the service holds, and what a person could do to it in the web portal. */
export class Portal {
  /** Oldest first. The first is the account's default template, which has no scope. */
  templates: SandboxTemplate[] = [];
  /** Oldest first. */
  ops: SandboxOp[] = [];
  /** Oldest first. */
  schedules: SandboxSchedule[] = [];
  readonly runners: SandboxRunner[] = [];
  readonly assetGroups: Named[] = [];
  /** By API key. Delete one to revoke it. */
  readonly keys = new Map<string, Key>();
  /** What this dialect calls `Agent`. */
  readonly agentType: string;
  readonly #accounts = new Map<string, Named>();
  readonly #options: SandboxOptions;
  readonly #quirks: Quirks;
  readonly #now: () => number;
  /** The moment up to which schedules and Runners have acted, and the one at which they are acting. */
  #caughtUpTo: number;
  #actingAt?: number;

  constructor(options: SandboxOptions, quirks: Quirks) {
    this.#quirks = quirks;
    this.#now = options.now ?? Date.now;
    this.#caughtUpTo = this.#now();
    // An action that fires late still acts at its own hour.
    this.#options = Object.assign(Object.create(options), { now: () => this.#actingAt ?? this.#now() });
    this.agentType = agentTypeOf(options.dialect ?? "full");
    this.addTemplate("Default");
    this.addRunner("sandbox-runner");
    this.addAssetGroup("Public websites");
  }

  /** Makes an API key. One of another company sees none of this company's templates and ops. */
  addKey(role: Role = "User", companyName = COMPANY): string {
    const key = `sandbox-${randomBytes(18).toString("hex")}`;
    this.keys.set(key, { role, companyName });
    return key;
  }

  /** A company's account. Set its `name` to rename the company: its keys and objects stay its own. */
  account(companyName = COMPANY): Named {
    const account = this.#accounts.get(companyName) ?? { uuid: randomUUID(), name: companyName };
    this.#accounts.set(companyName, account);
    return account;
  }

  addTemplate(name: string, form: StoredForm = {}, companyName = COMPANY): SandboxTemplate {
    const template = { uuid: randomUUID(), name, companyName, form: { op_type: this.agentType, ...form } };
    this.templates.push(template);
    return template;
  }

  /** Sets fields and single flags. `null` clears a field. */
  editTemplate(uuid: string, changes: StoredForm): void {
    const template = this.template(uuid);
    const feature_flags = { ...template.form.feature_flags, ...changes.feature_flags };
    const fields = Object.entries({ ...template.form, ...changes, feature_flags });
    template.form = Object.fromEntries(fields.filter(([, value]) => value !== null));
  }

  deleteTemplate(uuid: string): void {
    this.templates = this.templates.filter((template) => template.uuid !== uuid);
  }

  template(uuid: string): SandboxTemplate {
    const template = this.templates.find((candidate) => candidate.uuid === uuid);
    if (template === undefined) throw new Error(`The sandbox has no template ${uuid}.`);
    return template;
  }

  addOp(form: StoredForm = {}, companyName = COMPANY): SandboxOp {
    const op = new SandboxOp({ op_type: this.agentType, ...form }, companyName, this.#options, this.#quirks);
    const last = this.ops.at(-1);
    if (last?.scheduledAt === op.scheduledAt) op.scheduledMicroseconds = last.scheduledMicroseconds + 1;
    this.ops.push(op);
    this.#serveQueues();
    return op;
  }

  /** Running pentests, each on a subnet of its own. */
  addPracticeOps(count: number): void {
    for (let at = 0; at < count; at++) {
      const form = { op_name: `Practice ${at + 1}`, op_param_max_scope: `10.${at >> 8}.${at & 255}.0/24` };
      this.addOp(form).startAgent();
    }
  }

  /** Makes the service forget an op. */
  deleteOp(id: string): void {
    this.ops = this.ops.filter((op) => op.id !== id);
  }

  get liveOps(): SandboxOp[] {
    return this.ops.filter((op) => op.isLive);
  }

  addSchedule(name: string, companyName = COMPANY): SandboxSchedule {
    this.catchUp();
    const schedule = new SandboxSchedule(name, companyName, this.#now(), this.#quirks);
    this.schedules.push(schedule);
    return schedule;
  }

  deleteSchedule(name: string, companyName = COMPANY): void {
    this.schedules = this.schedules.filter(
      (other) => other.name !== name || other.companyName !== companyName,
    );
  }

  /**
   * Fires the scheduled actions that have come due, and moves the Runners' queues on. Each request does this
   * first; call it after moving the clock.
   */
  catchUp(): void {
    const now = this.#now();
    this.#actingAt = this.#caughtUpTo;
    while (this.schedules.length > 0 || this.#quirks.runnerQueue) {
      this.#serveQueues();
      const hour: number = (Math.floor(this.#actingAt / HOUR) + 1) * HOUR;
      const changes = this.#quirks.runnerQueue ? this.liveOps.map((op) => op.changesAt) : [];
      this.#actingAt = Math.min(hour, ...changes);
      if (this.#actingAt > now) break;
      if (this.#actingAt === hour) for (const schedule of this.schedules) schedule.fire(hour, this);
    }
    this.#actingAt = undefined;
    this.#caughtUpTo = now;
  }

  /** Runs each enabled schedule that has never run, whatever the hour, and adds the Runner that it names. */
  runNewSchedules(quietMs = 0): void {
    this.catchUp();
    for (const schedule of this.schedules) {
      const run = schedule.actions.get("run-pentest");
      const isNew = schedule.enabled && run !== undefined && run.lastTriggeredAt === undefined;
      // The `up` that writes a schedule may still have other actions to write.
      if (!isNew || this.#now() < schedule.updatedAt + quietMs) continue;
      const runner = run.params.schedule_op_form?.runner_name;
      if (typeof runner === "string" && !this.runners.some(({ name }) => name === runner))
        this.addRunner(runner);
      schedule.trigger("run-pentest", this.#now(), this);
      const op = schedule.ops.at(-1);
      if (op === undefined) continue;
      if (op.state === "paused") op.resume();
      // The invented findings move into its scope, so that an inventory gives them an owner.
      const hosts = inventHosts(op.form, op.findings.length);
      op.findings = op.findings.map((finding, at) => ({
        ...finding,
        ip: finding.ip && (hosts[at] ?? hosts[0] ?? finding.ip),
      }));
    }
  }

  #serveQueues(): void {
    if (this.#quirks.runnerQueue) serveQueues(this.liveOps, this.runners, this.#quirks.runnerQueue);
  }

  addRunner(name: string): SandboxRunner {
    return addNamed(this.runners, name);
  }

  addAssetGroup(name: string): Named {
    return addNamed(this.assetGroups, name);
  }
}

function addNamed(list: Named[], name: string): Named {
  const item = { uuid: randomUUID(), name };
  list.push(item);
  return item;
}
