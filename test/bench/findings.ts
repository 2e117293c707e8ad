// `wait` and `coverage` on large accounts. The sandbox is in this process, and the command in another.
import fs from "node:fs";
import path from "node:path";
import type { SandboxFinding } from "../../sandbox";
import { scratchFolder } from "../support/engine/project";
import { COMMAND } from "../support/tools";
import { measure } from "./incident";
import { type Figure, ratio, takeTurns } from "./measure";

const LATENCY_MS = 150;

const weaknesses = (size: number, from = 0): SandboxFinding[] =>
  Array.from({ length: size }, (_, at) => at + from).map((at) => ({
    vulnId: `V-${at % 200}`,
    name: `Weakness ${at % 200}`,
    severity: ["LOW", "MEDIUM", "HIGH"][at % 3],
    score: 5,
    ip: `10.0.${at >> 8}.${at & 255}`,
    port: 445,
    fix: "Apply the vendor's patch, and restart the service. ".repeat(4),
  }));

async function inFolder(job: (file: string) => Promise<Figure[]>) {
  const folder = scratchFolder();
  return job(path.join(folder, "input")).finally(() => fs.rmSync(folder, { recursive: true }));
}

async function pagingFigure(): Promise<Figure> {
  const findings = weaknesses(20_000);
  const { ours } = await takeTurns(["ours"], async () => {
    const { stdout, figures } = await measure(
      { findings, hostsCount: findings.length, latencyMs: LATENCY_MS },
      ({ portal }) => {
        portal.addOp().finish();
        return [COMMAND, "wait", portal.ops[0].id];
      },
    );
    if (!stdout.startsWith("Done: 20,000 weaknesses")) throw new Error("The list is not whole.");
    return figures;
  });
  // Page after page takes at least this long, even if nothing else takes any time.
  const least = (2 * (findings.length / 100) * LATENCY_MS) / 1000;
  return ratio(
    "wait for 20,000 weaknesses on as many hosts at 150 ms a request, against page after page",
    0.3,
    ours.time,
    least,
    "s",
  );
}

/** A tenth of the weaknesses are new, a tenth are gone, and one in twenty has an acceptance of its own. */
async function judge(size: number, file: string) {
  const findings = weaknesses(size, size / 10);
  const accepted = findings
    .slice(0, size / 20)
    .map(({ vulnId, ip }) => ({ vulnId, hosts: [ip], owner: "a", reason: "b", expires: "9999-01-01" }));
  fs.writeFileSync(file, JSON.stringify(accepted));
  const { stdout, figures } = await measure({}, ({ portal }) => {
    const [old, next] = [weaknesses(size), findings].map((each) =>
      Object.assign(portal.addOp(), { findings: each, hostsCount: size }),
    );
    for (const op of [old, next]) op.finish();
    return [COMMAND, "wait", next.id, "--baseline", old.id, "--accept", file, "--format", "json"];
  });
  const summary = JSON.parse(stdout);
  if (summary.weaknesses.length !== size || summary.gone.length !== size / 10)
    throw new Error("The comparison is wrong.");
  return figures;
}

export function findingsFigures(): Promise<Figure[]> {
  return inFolder(async (file) => {
    const { 2000: few, 20000: many } = await takeTurns(["2000", "20000"], (size) =>
      judge(Number(size), file),
    );
    const name = "wait with a baseline and acceptances, 20,000 weaknesses against 2,000";
    return [
      await pagingFigure(),
      ratio(`${name}, time`, 12, many.time, few.time, "s"),
      ratio(`${name}, processor time`, 12, many.cpu, few.cpu, "s"),
      ratio(`${name}, peak memory`, 12, many.memory, few.memory, "MB"),
    ];
  });
}

/** Each pentest spares a host of its own network. Every tenth has all the networks in scope, and is old. */
async function cover(size: number, file: string) {
  const prefixes = Array.from({ length: size }, (_, at) => `10.${at >> 8}.${at & 255}`);
  fs.writeFileSync(
    file,
    `prefix,site\n${prefixes.map((prefix, at) => `${prefix}.0/24,site ${at}\n`).join("")}`,
  );
  const { stdout, figures } = await measure({}, ({ portal }) => {
    for (const [at, prefix] of prefixes.entries()) {
      const form = { op_param_max_scope: `${prefix}.0/24`, op_param_blacklist: `${prefix}.7` };
      const isWide = at % 10 === 0;
      const op = portal.addOp(isWide ? { ...form, op_param_max_scope: "10.0.0.0/8" } : form);
      Object.assign(op, { hosts: [`${prefix}.1`, `${prefix}.2`], hostsCount: 2, findings: [] }).finish();
      if (isWide) op.completedAt -= 200 * 86_400_000;
      if (isWide) portal.addTemplate(`site ${at}`, form);
    }
    return [COMMAND, "coverage", file, "--column", "prefix", "--format", "json"];
  });
  const { partly, stale } = JSON.parse(stdout).totals;
  if (partly !== size * 0.9 || stale !== size / 10) throw new Error("The coverage is wrong.");
  return figures;
}

export function coverageFigures(): Promise<Figure[]> {
  return inFolder(async (file) => {
    const { 500: few, 5000: many } = await takeTurns(["500", "5000"], (size) => cover(Number(size), file));
    const name = "coverage of 5,000 networks by 5,000 pentests, against 500 by 500";
    return [
      ratio(`${name}, processor time`, 12, many.cpu, few.cpu, "s"),
      ratio(`${name}, peak memory`, 12, many.memory, few.memory, "MB"),
    ];
  });
}
