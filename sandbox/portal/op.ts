import { randomBytes, randomUUID } from "node:crypto";
import type { Quirks, SandboxFinding, SandboxOptions, StoredForm } from "../options";
import { inventHosts } from "./hosts";
import { FINDINGS } from "./invented";

const EXTERNAL_TYPES = ["ExternalAttack", "AWSPentest", "ExternalAssetDiscovery"];

const LOG_INTERVAL_MS = 10 * 60_000;

/** One row of a pentest's action log. */
export interface SandboxLogEntry {
  /** When the action began, in milliseconds. */
  at: number;
  ip: string | null;
  /** @default 1000 */
  durationMs?: number;
  module?: string;
}

/** A pentest that attacks nothing. It moves through its states as time passes. */
export class SandboxOp {
  readonly id = randomUUID();
  /** What it was launched with. */
  readonly form: StoredForm;
  readonly companyName: string;
  /** The secret part of the launch script's URL. External types have none. */
  readonly scriptToken?: string;
  readonly scheduledAt: number;
  /** Tells apart the ops of one millisecond, as the service's finer clock does. */
  scheduledMicroseconds = 0;
  launchedAt?: number;
  completedAt?: number;
  etlCompletedAt?: number;
  canceledAt?: number;
  /** What it reports once it has finished. */
  findings: readonly SandboxFinding[];
  hostsCount: number;
  /** The addresses that `hosts_page` lists as in scope. Without it, those of its findings, and others of its scope up to `hostsCount`. */
  hosts?: string[];
  /** Those that it lists as seen, and out of scope. */
  hostsOutOfScope: string[] = [];
  /** The `host_name` of some of its hosts, by address. */
  hostNames: Record<string, string> = {};
  /** The further addresses of some of its hosts, by main address. */
  otherAddresses: Record<string, string[]> = {};
  /** Its action log, oldest first. Without it, one is invented for the times at which it was running. */
  log?: SandboxLogEntry[];
  /** The address from which it attacks. */
  agentAddress = "192.0.2.250";
  /** Its run ends in `error`, without results. */
  fails = false;
  /** @internal It waits for its Runner, which has another pentest. */
  isQueued = false;
  /** @internal When it last started or resumed. */
  runningSince = 0;
  readonly #options: SandboxOptions;
  readonly #quirks: Quirks;
  readonly #now: () => number;
  #state = "preparing";
  /** When the current state ends by itself. */
  #until = Number.POSITIVE_INFINITY;
  /** How much of its run was left when it was last paused. */
  #leftMs?: number;
  /** When it was running. The last may still go on. */
  #runningTimes: { start: number; end: number }[] = [];

  constructor(form: StoredForm, companyName: string, options: SandboxOptions, quirks: Quirks) {
    this.#quirks = quirks;
    this.form = form;
    this.companyName = companyName;
    this.#options = options;
    this.findings = options.findings ?? FINDINGS;
    this.hostsCount = options.hostsCount ?? 12;
    this.#now = options.now ?? Date.now;
    this.scheduledAt = this.#now();
    if (!EXTERNAL_TYPES.includes(String(form.op_type))) this.scriptToken = randomBytes(18).toString("hex");
    this.#enter("preparing", this.scheduledAt + (options.preparingMs ?? 0));
    this.#advance();
  }

  get name(): string {
    return String(this.form.op_name ?? "Untitled");
  }

  get state(): string {
    this.#advance();
    return this.#state;
  }

  /** Holds the op in any state, even one that the service does not have. */
  set state(state: string) {
    this.#enter(state);
  }

  get isLive(): boolean {
    return !["processing", "done", "ended", "canceled", "error"].includes(this.state);
  }

  get hasResults(): boolean {
    return !this.isLive && this.etlCompletedAt !== undefined;
  }

  /** The addresses that `hosts_page` lists as in scope once it has results. */
  get reachedHosts(): string[] {
    if (this.hosts) return [...new Set(this.hosts)];
    const withFindings = new Set(this.findings.flatMap(({ ip }) => ip ?? []));
    const others = inventHosts(this.form, this.hostsCount).filter((ip) => !withFindings.has(ip));
    return [...withFindings, ...others.slice(0, Math.max(this.hostsCount - withFindings.size, 0))];
  }

  /** What `action_logs_page` lists: `log`, or else each host at its launch, and one every ten minutes while it runs. */
  get actionLog(): SandboxLogEntry[] {
    if (this.log) return this.log;
    this.#advance();
    const hosts = this.reachedHosts;
    const first = this.#runningTimes[0]?.start;
    const log: SandboxLogEntry[] =
      first === undefined ? [] : hosts.map((ip) => ({ at: first, ip, module: "host_discovery" }));
    for (const { start, end } of this.#runningTimes)
      for (let at = start; at < Math.min(end, this.#now()); at += LOG_INTERVAL_MS)
        log.push({ at, ip: hosts[log.length % hosts.length] ?? null });
    return log;
  }

  /** @internal When its state next changes by itself. */
  get changesAt(): number {
    this.#advance();
    return this.#until;
  }

  /** What the launch script does. */
  startAgent(): void {
    if (this.state === "installation_needed") this.#launch(this.#now());
  }

  /** As if its agent had never started. It waits until `startAgent` or a cancel. */
  leaveWaiting(): void {
    this.launchedAt = undefined;
    this.#runningTimes = [];
    this.#enter("installation_needed");
  }

  /** @internal The service pauses it for another pentest of its Runner. */
  displace(): void {
    this.pause();
    this.#enter("paused");
    this.isQueued = true;
  }

  /** @internal Its Runner has come free. */
  takeRunner(): void {
    if (this.launchedAt === undefined) this.#launch(this.#now());
    else this.resume();
  }

  pause(): void {
    if (this.state === "running") this.#leftMs = this.#until - this.#now();
    this.#enter("user_paused");
  }

  resume(): void {
    this.#run(this.#now());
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

  #advance(): void {
    while (this.#until <= this.#now()) {
      const at = this.#until;
      if (this.#state === "preparing") {
        const hasRunner = Boolean(this.form.runner_uuid || this.form.runner_name);
        if (this.scriptToken && (!hasRunner || this.#quirks.runnerQueue)) {
          this.#enter("installation_needed");
          this.isQueued = hasRunner;
        } else this.#launch(at);
      } else if (this.#state === "processing") {
        this.etlCompletedAt = at;
        this.#enter(this.canceledAt === undefined ? "done" : (this.#quirks.cancelledState ?? "ended"));
      } else if (this.#state === "running" && this.fails) {
        this.completedAt = at;
        this.#enter("error");
      } else {
        this.completedAt = at;
        this.#enter("processing", at + (this.#options.processingMs ?? 1000));
      }
    }
  }

  #launch(at: number): void {
    this.launchedAt = at;
    if (this.form.start_paused && !this.#quirks.ignoresStartPaused) this.#enter("paused");
    else this.#run(at);
  }

  #run(at: number): void {
    this.runningSince = at;
    this.#enter("running", at + (this.#leftMs ?? this.#options.runMs ?? 3000));
    this.#runningTimes.push({ start: at, end: this.#until });
  }

  #enter(state: string, until = Number.POSITIVE_INFINITY): void {
    const last = this.#runningTimes.at(-1);
    if (last) last.end = Math.min(last.end, this.#now());
    this.#state = state;
    this.#until = until;
    this.isQueued = false;
  }
}
