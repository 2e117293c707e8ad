// `status` on a large programme. The sandbox is in this process, and the command in another.
import fs from "node:fs";
import path from "node:path";
import { PAGE_SIZE } from "../../provider/api/operations/paging";
import type { SandboxFinding } from "../../sandbox";
import { scratchFolder } from "../support/engine/project";
import { COMMAND } from "../support/tools";
import { measure } from "./incident";
import { type Figure, ratio, takeTurns } from "./measure";

const DAY = 86_400_000;
const LATENCY_MS = 150;
const [RUNS, WEAKNESSES, HOSTS] = [13, 200, 230];

/** Each run fixes two weaknesses and finds two, so most have to be traced through every run. */
const weaknesses = (prefix: string, run: number): SandboxFinding[] =>
  Array.from({ length: WEAKNESSES }, (_, at) => at + run * 2).map((at) => ({
    vulnId: `V-${at % 40}`,
    name: `Weakness ${at % 40}`,
    severity: ["LOW", "MEDIUM", "HIGH"][at % 3],
    score: 5,
    ip: `${prefix}.${at + 1}`,
    port: 445,
    fix: "Apply the vendor's patch, and restart the service. ".repeat(4),
  }));

async function report(size: number, latencyMs = 0) {
  const newest = Date.now() - 2 * DAY;
  let past = newest - (RUNS * 7 - 1) * DAY;
  const options = { latencyMs, runMs: 60_000, now: () => past ?? Date.now() };
  const { sandbox, stdout, figures } = await measure(options, ({ portal }) => {
    for (let at = 0; at < size; at++) {
      const prefix = `10.${at >> 8}.${at & 255}`;
      const hosts = Array.from({ length: HOSTS }, (_, host) => `${prefix}.${host + 1}`);
      const schedule = portal.addSchedule(`site ${at}`);
      schedule.setAction("run-pentest", `0 1 * * ${new Date(newest).getUTCDay()}`, {
        schedule_op_form: { op_name: `site ${at}`, op_param_max_scope: `${prefix}.0/24`, runner_name: "r" },
      });
      schedule.onLaunch = (op, run) =>
        Object.assign(op, { findings: weaknesses(prefix, run), hosts, hostsCount: HOSTS });
    }
    past = undefined;
    portal.catchUp();
    return [COMMAND, "status", "--fix-within", "high=30", "--format", "json"];
  });
  const { schedules, weaknesses: open, gone } = JSON.parse(stdout);
  const read = new Set(sandbox.requests.flatMap(({ variables }) => JSON.stringify(variables.input) ?? []));
  if (
    schedules.length !== size ||
    open.length !== size * WEAKNESSES ||
    gone.length !== size * (RUNS - 1) * 2 ||
    read.size !== size * RUNS
  )
    throw new Error("The report is not whole.");
  return figures;
}

/** One pentest of a /16 runs through a freeze of a /22 in it, and only its very last action is on that /22. */
async function logFigure(): Promise<Figure> {
  const folder = scratchFolder();
  const start = Date.now() - 10 * DAY;
  const [from, to] = [1, 8].map((days) => new Date(start + days * DAY).toISOString().slice(0, 10));
  const guardrails = {
    neverScan: ["10.0.200.0/24"],
    windows: [{ from: "22:00", to: "05:00", timeZone: "UTC", scope: ["10.0.100.0/24"] }],
    freezes: [{ from, to, timeZone: "UTC", scope: ["10.0.8.0/22"] }],
  };
  fs.writeFileSync(
    path.join(folder, "rules.yaml"),
    JSON.stringify({ config: { "pentest:guardrails": guardrails } }),
  );
  let past = start;
  const { sandbox, stdout } = await measure(
    { runMs: 5 * DAY, now: () => past ?? Date.now() },
    ({ portal }) => {
      const op = portal.addOp({ op_param_max_scope: "10.0.0.0/17", runner_name: "r" });
      op.log = Array.from({ length: 100_000 }, (_, row) => ({
        at: start + row * 4000,
        ip: `10.0.0.${row % 250}`,
      }));
      op.log.at(-1).ip = "10.0.9.9";
      past = undefined;
      return [COMMAND, "status", "--rules", path.join(folder, "rules.yaml"), "--format", "json"];
    },
  ).finally(() => fs.rmSync(folder, { recursive: true }));
  if (
    JSON.parse(stdout)
      .breaches.map(({ address }) => address)
      .join() !== "10.0.9.9"
  )
    throw new Error("The breach was not found.");
  const pages = sandbox.requests.filter(({ operation }) => operation === "action_logs_page").length;
  return {
    name: "status --rules, pages read of a log of 100,000 rows",
    value: pages,
    limit: 29,
    detail: "of 1,000 pages",
  };
}

export async function statusFigures(): Promise<Figure[]> {
  const { slow } = await takeTurns(["slow"], () => report(40, LATENCY_MS));
  const { 40: few, 400: many } = await takeTurns(["40", "400"], (size) => report(Number(size)));
  // The pages that have rows take this long one after another, even if nothing else takes any time.
  const pages = Math.ceil(WEAKNESSES / PAGE_SIZE) + Math.ceil(HOSTS / PAGE_SIZE);
  const least = (40 * RUNS * pages * LATENCY_MS) / 1000;
  const name = "status of 400 schedules against 40";
  return [
    ratio(
      "status of 40 schedules, 13 runs each, with 200 weaknesses and 230 hosts a run, at 150 ms a request, against one after another",
      0.15,
      slow.time,
      least,
      "s",
    ),
    ratio(`${name}, processor time`, 12, many.cpu, few.cpu, "s"),
    ratio(`${name}, time`, 12, many.time, few.time, "s"),
    {
      name: "status of 400 schedules, peak memory in MB",
      value: many.memory,
      limit: 500,
      detail: `${Math.round(few.memory)} MB for 40`,
    },
    await logFigure(),
  ];
}
