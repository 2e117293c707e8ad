import { randomBytes, randomUUID } from "node:crypto";
import type { SandboxOptions } from "../options";
import type { StoredForm } from "./forms";

const EXTERNAL_TYPES = ["ExternalAttack", "AWSPentest", "ExternalAssetDiscovery"];

/** A pentest that attacks nothing. It moves through its states as time passes. */
export class SandboxOp {
  readonly id = randomUUID();
  /** What it was launched with. */
  readonly form: StoredForm;
  readonly companyName: string;
  /** The secret part of the launch script's URL. External types have none. */
  readonly scriptToken?: string;
  readonly scheduledAt: number;
  launchedAt?: number;
  completedAt?: number;
  etlCompletedAt?: number;
  canceledAt?: number;
  readonly #options: SandboxOptions;
  readonly #now: () => number;
  #state = "installation_needed";
  /** When the current state ends by itself. */
  #until = Number.POSITIVE_INFINITY;

  constructor(form: StoredForm, companyName: string, options: SandboxOptions) {
    this.form = form;
    this.companyName = companyName;
    this.#options = options;
    this.#now = options.now ?? Date.now;
    this.scheduledAt = this.#now();
    if (!EXTERNAL_TYPES.includes(String(form.op_type))) this.scriptToken = randomBytes(18).toString("hex");
    if (this.scriptToken === undefined || form.runner_uuid || form.runner_name) this.startAgent();
  }

  get name(): string {
    return String(this.form.op_name ?? "Untitled");
  }

  get state(): string {
    while (this.#until <= this.#now()) {
      const at = this.#until;
      if (this.#state === "processing") {
        this.etlCompletedAt = at;
        this.#enter(this.canceledAt === undefined ? "done" : "ended");
      } else {
        this.completedAt = at;
        this.#enter("processing", at + (this.#options.processingMs ?? 1000));
      }
    }
    return this.#state;
  }

  /** Holds the op in any state, even one that the service does not have. */
  set state(state: string) {
    this.#enter(state);
  }

  get isLive(): boolean {
    return !["processing", "done", "ended", "error"].includes(this.state);
  }

  /** What the launch script does. */
  startAgent(): void {
    if (this.state !== "installation_needed") return;
    this.launchedAt = this.#now();
    if (this.form.start_paused) this.#enter("paused");
    else this.resume();
  }

  resume(): void {
    this.#enter("running", this.#now() + (this.#options.runMs ?? 3000));
  }

  cancel(): void {
    if (this.canceledAt !== undefined) return;
    this.canceledAt = this.#now();
    this.#enter("canceling", this.canceledAt + (this.#options.cancelMs ?? 0));
  }

  /** Ends the run now, with its results ready. */
  finish(): void {
    this.launchedAt ??= this.#now();
    this.completedAt = this.etlCompletedAt = this.#now();
    this.#enter("done");
  }

  #enter(state: string, until = Number.POSITIVE_INFINITY): void {
    this.#state = state;
    this.#until = until;
  }
}
