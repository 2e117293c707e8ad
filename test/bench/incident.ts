// Large accounts and rate limits. The sandbox is in this process, and what is measured is in another.
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { type Sandbox, type SandboxOptions, startSandbox } from "../../sandbox";
import { cleanEnv } from "../support/engine/project";
import { COMMAND } from "../support/tools";
import { type Figure, ratio, takeTurns } from "./measure";

const PER_SECOND = 5;
const LIVE = 100;

/** Runs Node against a sandbox that `prepare` has stocked, with the arguments that it gives. */
export async function measure(options: SandboxOptions, prepare: (sandbox: Sandbox) => string[]) {
  const sandbox = await startSandbox({ runMs: Number.POSITIVE_INFINITY, ...options });
  try {
    const args = prepare(sandbox);
    const start = performance.now();
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      ["--require", path.join(__dirname, "usage.js"), ...args],
      { env: { ...cleanEnv(), ...sandbox.env, NODE_EXTRA_CA_CERTS: undefined }, maxBuffer: 2 ** 28 },
    );
    const time = (performance.now() - start) / 1000;
    return { sandbox, stdout, figures: { time, ...JSON.parse(stderr.trimEnd().split("\n").at(-1)) } };
  } finally {
    await sandbox.close();
  }
}

const withOps =
  (size: number, ...args: string[]) =>
  ({ portal }: Sandbox) => {
    for (let at = 0; at < size; at++)
      portal
        .addOp({ op_name: `site ${at}`, op_param_max_scope: `10.${at >> 8}.${at & 255}.0/24` })
        .startAgent();
    return [COMMAND, ...args];
  };

/** The entries are short, so that a list of all the forms just fits the limit on a reply: the costliest case. */
function withLargeTemplates({ portal }: Sandbox, side: string) {
  for (let at = 0; at < 500; at++) {
    const hosts = Array.from(
      { length: 10_000 },
      (_, n) => `10.${at % 10}.${Math.floor(n / 100)}.${(n % 100) * 2}`,
    );
    portal.addTemplate(`site ${at}`, { op_param_max_scope: hosts.join(",") });
  }
  return [
    path.join(__dirname, "oneTemplate.js"),
    ...(side === "Adopting" ? [portal.templates.at(-1).uuid] : []),
  ];
}

async function stopFigures(): Promise<Figure[]> {
  const quirks = { rateLimit: { perSecond: PER_SECOND } };
  const { sandbox, figures } = await measure({ quirks }, withOps(LIVE, "stop", "--all", "--yes"));
  const name = "stop --all of 100 pentests at 5 requests a second";
  const detail = `${sandbox.requests.length} requests, ${sandbox.requests.filter((each) => each.rateLimited).length} refused`;
  return [
    ratio(`${name}, time against the least`, 3, figures.time, LIVE / PER_SECOND, "s"),
    { name: `${name}, left live`, value: sandbox.portal.liveOps.length, limit: 0, detail },
  ];
}

async function templateFigures(): Promise<Figure[]> {
  const sides = await takeTurns(["Creating", "Adopting"], async (side) => {
    const run = await measure({}, (sandbox) => withLargeTemplates(sandbox, side));
    if (run.sandbox.mutations.length !== 1) throw new Error("The template was not written once.");
    return run.figures;
  });
  return Object.entries(sides).flatMap(([side, { cpu, memory }]) => {
    const name = `${side} one template beside 500 of 10,000 entries`;
    return [
      { name: `${name}, processor seconds`, value: cpu, limit: 3, detail: "" },
      { name: `${name}, peak MB`, value: memory, limit: 400, detail: "" },
    ];
  });
}

async function listFigures(): Promise<Figure[]> {
  const { 1000: few, 10000: many } = await takeTurns(["1000", "10000"], async (size) => {
    const { stdout, figures } = await measure({}, withOps(Number(size), "list", "--format", "json"));
    if (JSON.parse(stdout).pentests.length !== Number(size)) throw new Error("The list is not whole.");
    return figures;
  });
  const name = "list of 10,000 pentests against 1,000";
  return [
    ratio(`${name}, time`, 12, many.time, few.time, "s"),
    ratio(`${name}, processor time`, 12, many.cpu, few.cpu, "s"),
    ratio(`${name}, peak memory`, 12, many.memory, few.memory, "MB"),
  ];
}

export async function incidentFigures(): Promise<Figure[]> {
  return [...(await stopFigures()), ...(await templateFigures()), ...(await listFigures())];
}
