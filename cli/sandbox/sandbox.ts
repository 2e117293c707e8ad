import path from "node:path";
import { PentestError } from "../../provider/common/error";
import { printable, quote } from "../../provider/common/text";
import { type Fault, type SandboxDialect, startSandbox } from "../../sandbox";
import { FAULT_REPLIES } from "../../sandbox/options";
import { startProgramme } from "../../sandbox/programme";
import { EXIT, type ExitCode, type Io, printLines } from "../io";

interface SandboxCommandOptions {
  dialect: SandboxDialect;
  port?: number;
  latency?: number;
  programme?: true;
  runSchedules?: true;
  pentests?: number;
  rateLimit?: number;
  fault?: string[];
}

/** How long a new schedule must have been left alone before `--run-schedules` runs it. */
const QUIET_MS = 3000;

/** Returns once it listens. The open socket keeps the process alive. */
export async function run(io: Io, options: SandboxCommandOptions): Promise<ExitCode> {
  const { dialect, port, latency, programme, pentests = 0, rateLimit, fault = [] } = options;
  const sandbox = await (programme ? startProgramme : startSandbox)({
    dialect,
    port,
    latencyMs: latency,
    // A rehearsal needs pentests that are still running when they are looked at, or resumed.
    runMs: pentests > 0 ? Number.POSITIVE_INFINITY : undefined,
    quirks: { rateLimit: rateLimit === undefined ? undefined : { perSecond: rateLimit } },
    faults: fault.map(parseFault),
    // Variables may hold passwords, so only the operation is shown.
    onRequest: ({ operation, isMutation, rateLimited }) =>
      isMutation && !rateLimited && printLines(io.stderr, `received ${printable(operation)}`),
  }).catch((error: NodeJS.ErrnoException) => {
    throw error.syscall === "listen"
      ? new PentestError(`--port: ${port} cannot be used (${error.code}). Choose another.`)
      : error;
  });
  sandbox.portal.addPracticeOps(pentests);
  if (options.runSchedules) setInterval(() => sandbox.portal.runNewSchedules(QUIET_MS), 500).unref();
  printLines(
    io.stderr,
    "The sandbox is running. It scans nothing, and forgets everything at Ctrl-C. In another shell, set:",
  );
  printLines(io.stdout, ...Object.entries(sandbox.env).map(([name, value]) => `export ${name}=${value}`));
  if (programme) printLines(io.stderr, "Then try:", ...commandsToTry());
  return EXIT.fine;
}

function commandsToTry(): string[] {
  const samples = path.join(path.dirname(require.resolve("pulumi-pentest/package.json")), "docs", "samples");
  const [inventory, rules] = ["inventory.csv", "rules.yaml"].map(
    (name) => `"${path.relative(".", path.join(samples, name))}"`,
  );
  return [
    `  npx --no -- pulumi-pentest status --inventory ${inventory} --column prefix --owner-column owner --fix-within critical=7,high=30 --rules ${rules}`,
    `  npx --no -- pulumi-pentest coverage ${inventory} --column prefix --max-age 14`,
    "  npx --no -- pulumi-pentest list --touched 10.1.9.7",
  ];
}

function parseFault(text: string): Fault {
  const [, operation, name, after] = /^(\w+):([\w-]+)(:after)?$/.exec(text) ?? [];
  const reply = FAULT_REPLIES.find((known) => known === name);
  if (reply) return { operation, reply, takesEffect: after !== undefined };
  throw new PentestError(
    `--fault: ${quote(text)} is not a fault. Write an operation and a reply, as in create_op:reset. The replies are ${FAULT_REPLIES.join(", ")}.`,
  );
}
