import { z } from "zod";
import { run } from "../../../cli/program";
import type { Runtime } from "../../../provider/api/runtime";
import { Services } from "../../../provider/api/service";
import { type Sandbox, type SandboxOptions, sandboxOf } from "../../../sandbox";
import { Backend } from "../../../sandbox/http/backend";

// Each process that is played here has schemas of its own, which are used too little to repay compiling.
z.config({ jitless: true });

/** Where every test's clock starts: a Thursday. */
export const START = Date.UTC(2026, 0, 1);

/** The sandbox without its socket, and a clock that moves only when someone sleeps. Hours pass in no time. */
export class World {
  now = START;
  readonly sandbox: Sandbox;
  env: Record<string, string | undefined>;
  readonly warnings: string[] = [];
  readonly sleeps: number[] = [];
  /** Called after every sleep. */
  onTime?: () => void;
  readonly #sleepers: { wakeAt: number; wake(): void }[] = [];
  readonly #backends = new Map<string, Backend>();

  constructor(options: SandboxOptions = {}) {
    this.sandbox = this.addRegion(options);
    this.env = { ...this.sandbox.env };
  }

  get portal() {
    return this.sandbox.portal;
  }

  addRegion(options: SandboxOptions = {}) {
    const origin = `http://127.0.0.1:${this.#backends.size + 1}`;
    const backend = new Backend({ runMs: Number.POSITIVE_INFINITY, now: () => this.now, ...options }, origin);
    this.#backends.set(origin, backend);
    return sandboxOf(backend, async () => {});
  }

  /** How many requests of one operation the sandbox has had. */
  count(operation: string) {
    return this.sandbox.requests.filter((request) => request.operation === operation).length;
  }

  /** Sleepers wake in the order of their times, each once all other work has come to rest. */
  #wakeEarliest() {
    const { wakeAt, wake } = this.#sleepers.sort((a, b) => a.wakeAt - b.wakeAt).shift();
    this.now = Math.max(this.now, wakeAt);
    wake();
  }

  runtime(): Runtime {
    return {
      env: this.env,
      now: () => this.now,
      warn: (message) => this.warnings.includes(message) || this.warnings.push(message),
      sleep: async (milliseconds) => {
        this.sleeps.push(milliseconds);
        await new Promise<void>((wake) => {
          this.#sleepers.push({ wakeAt: this.now + milliseconds, wake });
          setImmediate(() => this.#wakeEarliest());
        });
        this.onTime?.();
      },
      fetch: async (url, { method = "GET", headers, body = "" }) => {
        const { origin, pathname: path } = new URL(url);
        const authorization = new Headers(headers).get("authorization") ?? undefined;
        const reply = this.#backends.get(origin).handle({ method, path, authorization, body: String(body) });
        if (reply.mishap) throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
        return {
          status: reply.status,
          headers: new Headers(reply.headers),
          body: streamOf(Buffer.from(reply.body)),
        };
      },
    };
  }

  /** The service as a new process would open it. */
  service() {
    return new Services(this.runtime()).open({ baseUrl: this.sandbox.baseUrl });
  }

  /** Runs `pulumi-pentest` in this process. */
  command(args: string[], options: CommandOptions = {}) {
    return runCommand(args, this.runtime(), options);
  }
}

export interface CommandOptions {
  input?: string | Buffer | object;
  env?: Runtime["env"];
  isTTY?: boolean;
}

export async function runCommand(
  args: string[],
  outside: Runtime,
  { input = "", env = {}, isTTY = false }: CommandOptions,
) {
  const printed = { stdout: "", stderr: "" };
  const sink = (name: string) => ({ isTTY, write: (text: string) => (printed[name] += text) });
  const bytes = Buffer.from(
    typeof input === "string" || Buffer.isBuffer(input) ? input : JSON.stringify(input, null, 2),
  );
  const runtime = { ...outside, env: { ...outside.env, ...env } };
  const code = await run(args, {
    env: runtime.env,
    runtime,
    stdout: sink("stdout"),
    stderr: sink("stderr"),
    stdin: () => streamOf(bytes),
  });
  return { code, ...printed };
}

async function* streamOf(bytes: Buffer) {
  yield bytes;
}
