/** Runs the user's own `pulumi` in the current folder. Nothing that it prints is passed on unread. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, PentestError } from "../../../provider/common/error";
import { printable } from "../../../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../../../provider/common/values";
import { type Io, printLines } from "../../io";
import type { StackName } from "./resources";

const LOCKED = /stack is currently locked|another update is currently in progress/i;
const LOCK_RETRY_SECONDS = 10;
const LOCK_WAIT_MINUTES = 15;

export interface PulumiCall {
  stack: string;
  args: string[];
  env?: Record<string, string | undefined>;
  /** Called after a wait for the lock, since the update that held it may have changed the stack. */
  beforeRetry?(): Promise<void>;
  /** Gets each line of stdout as it comes. `stdout` is then empty. */
  onLine?(line: string): void;
}

export interface PulumiResult {
  isOk: boolean;
  stdout: string;
  stderr: string;
}

/** While another update holds the stack's lock, it waits. Pulumi has changed nothing when it says so. */
export async function runPulumi(io: Io, call: PulumiCall): Promise<PulumiResult> {
  for (let waited = 0; ; waited += LOCK_RETRY_SECONDS) {
    const result = await runOnce(io, call);
    if (result.isOk || !LOCKED.test(result.stderr)) return result;
    if (waited >= LOCK_WAIT_MINUTES * 60) {
      throw new PentestError(
        `The stack has been locked for ${LOCK_WAIT_MINUTES} minutes, so nothing was changed. If no update is running, run \`pulumi cancel\`. ` +
          "To stop every attack now, run `pulumi-pentest stop --all --schedules`, which needs no lock.",
      );
    }
    if (waited === 0)
      printLines(
        io.stderr,
        `Another update holds the stack's lock. Waiting up to ${LOCK_WAIT_MINUTES} minutes.`,
      );
    await (io.runtime?.sleep ?? sleep)(LOCK_RETRY_SECONDS * 1000);
    await call.beforeRetry?.();
  }
}

async function runOnce(io: Io, { stack, args, env, onLine }: PulumiCall): Promise<PulumiResult> {
  // Pulumi takes an empty name, as from an unset variable, for whichever stack is selected.
  if (stack.trim() === "") throw new PentestError("--stack: is empty. Name the stack.");
  const child = spawn("pulumi", [...args, `--stack=${stack}`, "--non-interactive", "--color=never"], {
    env: { PULUMI_SKIP_UPDATE_CHECK: "true", ...io.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    // Pulumi takes a second interrupt as an order to quit at once, so it must not get the terminal's as well as ours.
    detached: process.platform !== "win32",
  });
  // After an interrupt, Pulumi finishes its current steps, saves state and frees the lock.
  let isInterrupted = false;
  const interrupt = (): void => {
    if (!isInterrupted) child.kill("SIGINT");
    isInterrupted = true;
  };
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.on(signal, interrupt);
  try {
    if (onLine) createInterface({ input: child.stdout }).on("line", onLine);
    const [[code], stdout, stderr] = await Promise.all([
      once(child, "close"),
      onLine ? "" : text(child.stdout),
      text(child.stderr),
    ]);
    return isInterrupted
      ? { isOk: false, stdout: "", stderr: "error: it was interrupted" }
      : { isOk: code === 0, stdout, stderr };
  } catch (error) {
    throw new PentestError(
      `\`pulumi\` cannot be run (${codeOf(error)}). Install the Pulumi CLI, and put it on PATH.`,
    );
  } finally {
    for (const signal of signals) process.off(signal, interrupt);
  }
}

/** The JSON object that a command prints. A failed preview prints one too, which holds its errors. */
export async function pulumiJson(
  io: Io,
  call: PulumiCall,
): Promise<{ document: JsonObject; result: PulumiResult }> {
  const result = await runPulumi(io, call);
  // A policy pack may print lines first.
  const document = tryJson(result.stdout.slice(Math.max(result.stdout.search(/^\{/m), 0)));
  if (isObject(document)) return { document, result };
  throw pulumiFailure(call.args, result);
}

/** Quotes only the first line of Pulumi's own error, such as that there is no such stack. */
export function pulumiFailure(args: string[], { stderr }: PulumiResult): PentestError {
  const command = args.filter((arg) => /^[a-z]+$/.test(arg)).join(" ");
  const [, cause = "it gave no reason"] = /^error: (.*)/m.exec(stderr) ?? [];
  return new PentestError(`\`pulumi ${command}\` failed: ${printable(withoutPlanValues(cause), 500)}`);
}

/** After "violates plan", Pulumi prints the inputs that differ, even secret ones. */
function withoutPlanValues(message: string): string {
  return message.replace(/violates plan.*/s, "violates plan. Save a new plan.");
}

/** A stack's full name, of which an export has at most some parts. Pulumi is asked only if one is missing. */
export async function identifyStack(
  io: Io,
  stack: string,
  known: Partial<StackName> = {},
): Promise<StackName> {
  if (known.organization !== undefined && known.project && known.stack)
    return { organization: known.organization, project: known.project, stack: known.stack };
  const args = ["stack", "--show-name", "--fully-qualify-stack-names"];
  const result = await runPulumi(io, { stack, args });
  if (!result.isOk) throw pulumiFailure(args, result);
  // A bucket with the old layout has neither organizations nor projects. The SDK calls its organization this.
  const [name = stack, project = "", organization = "organization"] = result.stdout
    .trim()
    .split("/")
    .reverse();
  return { organization, project: known.project ?? project, stack: known.stack ?? name };
}

/** The stack's state. Its secrets are shown, so that they can be compared. It is never written to a file. */
export async function exportStack(io: Io, stack: string): Promise<JsonObject> {
  const args = ["stack", "export", "--show-secrets"];
  const { document, result } = await pulumiJson(io, { stack, args });
  if (!result.isOk) throw pulumiFailure(args, result);
  return document;
}
