import { once } from "node:events";
import { createServer } from "node:net";
import path from "node:path";
import * as z from "zod";
import { PentestError } from "../../provider/common/error";
import { compareNames, count, printable, quote } from "../../provider/common/text";
import {
  RECONCILE_SOCKET,
  type Reconciliation,
  readCheckedOutGuardrails,
  reconcileSchedules,
  type StackConfig,
} from "../../provider/reconcile";
import { MODULE } from "../../provider/review";
import { runtimeOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines } from "../io";
import { inScratchFolder } from "../scratch";
import { exportStack, identifyStack, pulumiFailure, pulumiJson, runPulumi } from "./pulumi/cli";
import { readAppliedResources } from "./pulumi/stackExport";

export interface ReconcileOptions {
  stack: string;
}

/** Templates are targeted too, so that the provider is also called in a stack whose schedules are all orphans. */
const REFRESH = [
  ...["refresh", "--yes", "--skip-preview", "--skip-pending-creates"],
  ...["Schedule", "OpTemplate"].map((type) => `--target=**dynamic/${MODULE}:${type}::**`),
];

const NOT_CALLED =
  "The project's pulumi-pentest is an older release than this command, or the stack's first apply has just begun. Run `npx --no -- pulumi-pentest reconcile` in the project's folder.";

const configSchema = z.record(
  z.string(),
  z.object({ value: z.string().optional(), secret: z.boolean().optional() }),
);

export async function run(io: Io, { stack }: ReconcileOptions): Promise<ExitCode> {
  const config = await readConfig(io, stack);
  let configErrors = 0;
  const { schedules, orphans } = await whileLocked(io, stack, async (whyUnlocked) => {
    const { stack: known, resources } = readAppliedResources(await exportStack(io, stack));
    const identity = await identifyStack(io, stack, known);
    const checkedOut = readCheckedOutGuardrails(config, process.cwd(), identity.project);
    for (const error of checkedOut.errors) printLines(io.stderr, `error: ${error}`);
    configErrors = checkedOut.errors.length;
    if (whyUnlocked && resources.some(({ type }) => type !== "Op"))
      throw new PentestError(`Nothing was reconciled. ${whyUnlocked}`);
    const reconciliation = await reconcileSchedules(identity, resources, checkedOut, runtimeOf(io));
    const byName = reconciliation.schedules.toSorted((a, b) => compareNames(a.name, b.name));
    for (const { name, change, error } of byName) {
      if (change) printLines(io.stdout, `${quote(name)}: ${change}`);
      if (error) printLines(io.stderr, `error: ${quote(name)}: ${error}`);
    }
    for (const name of reconciliation.orphans.suspended)
      printLines(io.stdout, `${quote(name)}: suspended (no resource holds it). Delete it in the portal.`);
    for (const error of reconciliation.orphans.errors) printLines(io.stderr, `error: ${error}`);
    return reconciliation;
  });
  const changed = schedules.filter(({ change }) => change).length + orphans.suspended.length;
  const failed = schedules.filter(({ error }) => error).length + orphans.errors.length;
  const summary = `${changed} changed${failed > 0 ? `, ${failed} failed` : ""}`;
  printLines(
    io.stdout,
    `Reconciled ${count(schedules.length, "schedule")} of ${printable(stack)}: ${summary}.`,
  );
  return failed + configErrors > 0 ? EXIT.failed : EXIT.fine;
}

/** Pulumi reads the config, so that secrets and environments count as they do in an apply. */
async function readConfig(io: Io, stack: string): Promise<StackConfig> {
  const args = ["config", "--json", "--show-secrets"];
  const { document, result } = await pulumiJson(io, { stack, args });
  const config = configSchema.safeParse(document).data;
  if (!result.isOk || config === undefined) throw pulumiFailure(args, result);
  return config;
}

/**
 * Runs `work` inside a refresh, which holds the stack's lock and saves the updates (see `refreshChannel.ts`). In a
 * stack without templates or schedules the provider is never called, and `work` runs afterwards, without the lock.
 * It is then given the error to report if the stack turns out to have any.
 */
function whileLocked(
  io: Io,
  stack: string,
  work: (whyUnlocked?: string) => Promise<Reconciliation>,
): Promise<Reconciliation> {
  return inScratchFolder(async (folder) => {
    let working: Promise<Reconciliation> | undefined;
    const server = createServer((connection) => {
      // If Pulumi has died, its exit code says so.
      connection.on("error", () => undefined);
      working ??= work();
      working.then(
        ({ updates }) => connection.end(JSON.stringify(updates)),
        () => connection.end("{}"),
      );
    });
    const socket =
      process.platform === "win32" ? path.join("\\\\?\\pipe", folder) : path.join(folder, "socket");
    await once(server.listen(socket), "listening");
    const env = { [RECONCILE_SOCKET]: socket, PULUMI_RUN_PROGRAM: undefined };
    const result = await runPulumi(io, { stack, args: REFRESH, env }).finally(() => server.close());
    const reconciliation = await working;
    const failure = result.isOk ? undefined : pulumiFailure(REFRESH, result).message;
    if (reconciliation === undefined) return work(failure ?? NOT_CALLED);
    if (failure === undefined) return reconciliation;
    throw new PentestError(`State may lack these changes, so run it again. ${failure}`);
  });
}
