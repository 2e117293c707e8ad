import type { Quirks } from "../options";
import { accept, type CronSpelling, firesAt } from "./cron";
import { type FormInput, isFilled, write } from "./forms";
import type { SandboxOp } from "./op";
import type { Portal } from "./portal";

/** Other answers to what is not known of the real service's schedules. */
export interface ScheduleQuirks {
  /** A run is laid over the default template, whatever template its `params` name. */
  ignoresTemplateName?: boolean;
  /** Creating or deleting an action enables a disabled schedule. */
  writesEnable?: boolean;
  /** A schedule goes with its last action, where it would stay. */
  dropsEmptySchedules?: boolean;
  /** How cron lines read back, where they would come as they were sent. */
  cronSpelling?: CronSpelling;
  /** A null is dropped from the form in `params`. */
  dropsNullParams?: boolean;
}

export interface SandboxAction {
  /** In UTC. */
  cron: string;
  params: { op_template_name?: string; schedule_op_form?: FormInput };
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

  constructor(name: string, companyName: string) {
    this.name = name;
    this.companyName = companyName;
  }

  /** Sets one action. Throws, changing nothing, if the service would refuse it. */
  setAction(action: string, cron: string, params: SandboxAction["params"] = {}): SandboxAction {
    if (!ACTIONS.includes(action)) throw new Error(`[400] Unknown action ${action}`);
    const stored = { ...this.actions.get(action), cron: accept(cron), params: structuredClone(params) };
    this.actions.set(action, stored);
    return stored;
  }

  /** @internal Carries out each action that is due at this hour. */
  fire(hour: number, portal: Portal, quirks: Quirks): void {
    for (const kind of this.enabled ? ACTIONS : []) {
      const action = this.actions.get(kind);
      if (action === undefined || !firesAt(action.cron, new Date(hour))) continue;
      const last = this.ops.at(-1);
      action.lastTriggeredAt = hour;
      action.lastError = undefined;
      if (kind === "cancel-pentest" && last?.isLive) last.cancel();
      if (kind === "pause-pentest" && last?.state === "running") last.pause();
      if (kind === "resume-pentest" && last?.state.endsWith("paused")) last.resume();
      if (kind !== "run-pentest" || last?.isLive) continue;
      try {
        this.ops.push(this.#launch(action.params, portal, quirks));
      } catch (error) {
        action.lastError = error instanceof Error ? error.message : String(error);
      }
    }
  }

  #launch(params: SandboxAction["params"], portal: Portal, quirks: Quirks): SandboxOp {
    const name = quirks.ignoresTemplateName ? undefined : params.op_template_name;
    const template = portal.templates.find(
      (other) => other.companyName === this.companyName && other.name === (name ?? "Default"),
    );
    if (template === undefined && name !== undefined) throw new Error(`[404] No template is called ${name}`);
    const form = write(template?.form ?? {}, params.schedule_op_form ?? {}, quirks);
    if (form.op_type === portal.agentType && !isFilled(form.runner_uuid) && !isFilled(form.runner_name))
      throw new Error("[400] A scheduled internal pentest needs a Runner");
    return portal.addOp(form, this.companyName);
  }
}
