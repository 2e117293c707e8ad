import type { Quirks, StoredForm } from "../options";
import { accept, firesAt } from "./cron";
import { type FormInput, isFilled, write } from "./forms";
import type { SandboxOp } from "./op";

/** What a schedule needs of the portal to launch a pentest. */
export interface LaunchingPortal {
  templates: readonly { name: string; companyName: string; form: StoredForm }[];
  agentType: string;
  addOp(form: StoredForm, companyName: string): SandboxOp;
}

export interface SandboxAction {
  /** In UTC. */
  cron: string;
  params: { op_template_name?: string; agent_name?: string; schedule_op_form?: FormInput };
  lastTriggeredAt?: number;
  lastError?: string;
}

/** In the order in which they fire within one hour. The real order is not known, so the starts come last. */
const ACTIONS = ["cancel-pentest", "pause-pentest", "resume-pentest", "run-pentest"];

/** A recurring pentest. Its actions fire as the portal's clock passes each hour. */
export class SandboxSchedule {
  readonly name: string;
  readonly companyName: string;
  enabled = true;
  /** By the service's name for each, such as `run-pentest`. */
  readonly actions = new Map<string, SandboxAction>();
  /** What it has launched, oldest first. */
  readonly ops: SandboxOp[] = [];
  createdAt: number;
  /** When an action was last written or deleted, or the schedule enabled or disabled, through the API. */
  updatedAt: number;
  /**
   * Called with each pentest that it launches, and the number of earlier ones. Set the pentest's `findings`,
   * `hostsCount` or `fails` here, or call its `leaveWaiting`.
   */
  onLaunch?: (op: SandboxOp, earlierRuns: number) => void;
  readonly #quirks: Quirks;

  constructor(name: string, companyName: string, now: number, quirks: Quirks) {
    this.name = name;
    this.companyName = companyName;
    this.createdAt = this.updatedAt = now;
    this.#quirks = quirks;
  }

  /** Sets one action. Throws, changing nothing, if the service would refuse it. */
  setAction(action: string, cron: string, params: SandboxAction["params"] = {}): SandboxAction {
    if (!ACTIONS.includes(action)) throw new Error(`[400] Unknown action ${action}`);
    const stored = {
      ...this.actions.get(action),
      cron: accept(cron, this.#quirks),
      params: structuredClone(params),
    };
    this.actions.set(action, stored);
    return stored;
  }

  /** @internal Carries out each action that is due at this hour. */
  fire(hour: number, portal: LaunchingPortal): void {
    const date = new Date(hour);
    for (const kind of this.enabled ? ACTIONS : []) {
      const action = this.actions.get(kind);
      if (action !== undefined && firesAt(action.cron, date, this.#quirks)) this.trigger(kind, hour, portal);
    }
  }

  /** @internal Carries out one action, whether or not it is due. */
  trigger(kind: string, at: number, portal: LaunchingPortal): void {
    const action = this.actions.get(kind);
    if (action === undefined) return;
    action.lastTriggeredAt = at;
    action.lastError = undefined;
    try {
      this.#act(kind, action, portal);
    } catch (error) {
      action.lastError = error instanceof Error ? error.message : String(error);
    }
  }

  #act(kind: string, { params }: SandboxAction, portal: LaunchingPortal): void {
    const last = this.ops.at(-1);
    if (kind === "run-pentest") {
      if (last?.isLive) return;
      const op = this.#launch(params, portal);
      this.ops.push(op);
      this.onLaunch?.(op, this.ops.length - 1);
    } else if (kind === "cancel-pentest" && last?.isLive) last.cancel();
    else if (kind === "pause-pentest" && last?.state === "running") last.pause();
    else if (kind === "resume-pentest" && last?.state.endsWith("paused")) last.resume();
    else if (this.#quirks.idleActionsFail) throw new Error("[400] No pentest to act on");
  }

  #launch(params: SandboxAction["params"], portal: LaunchingPortal): SandboxOp {
    const quirks = this.#quirks;
    const name = quirks.ignoresTemplateName ? undefined : params.op_template_name;
    const template = portal.templates.find(
      (other) => other.companyName === this.companyName && other.name === (name ?? "Default"),
    );
    if (template === undefined && name !== undefined) throw new Error(`[404] No template is called ${name}`);
    const form = write(template?.form ?? {}, params.schedule_op_form ?? {}, quirks);
    if (params.agent_name) Object.assign(form, { runner_name: params.agent_name, runner_uuid: undefined });
    if (form.op_type === portal.agentType && !isFilled(form.runner_uuid) && !isFilled(form.runner_name))
      throw new Error("[400] A scheduled internal pentest needs a Runner");
    return portal.addOp(form, this.companyName);
  }
}
