// `status` on a large programme. The sandbox is in this process, and the command in another.
import { PAGE_SIZE } from "../../provider/api/operations/paging";
import type { Finding } from "../../sandbox";
import { COMMAND } from "../support/tools";
import { measure } from "./incident";
import { type Figure, ratio, takeTurns } from "./measure";

const DAY = 86_400_000;
const LATENCY_MS = 150;
const [RUNS, WEAKNESSES] = [13, 200];

/** Each run fixes two weaknesses and finds two, so most have to be traced through every run. */
const weaknesses = (run: number): Finding[] =>
  Array.from({ length: WEAKNESSES }, (_, at) => at + run * 2).map((at) => ({
    vulnId: `V-${at % 40}`,
    name: `Weakness ${at % 40}`,
    severity: ["LOW", "MEDIUM", "HIGH"][at % 3],
    score: 5,
    ip: `10.0.0.${at}`,
    port: 445,
    fix: "Apply the vendor's patch, and restart the service. ".repeat(4),
  }));

async function report(size: number, latencyMs = 0) {
  const findings = Array.from({ length: RUNS }, (_, run) => weaknesses(run));
  const newest = Date.now() - 2 * DAY;
  let past = newest - (RUNS * 7 - 1) * DAY;
  const options = { latencyMs, runMs: 60_000, now: () => past ?? Date.now() };
  const { sandbox, stdout, figures } = await measure(options, ({ portal }) => {
    for (let at = 0; at < size; at++) {
      const schedule = portal.addSchedule(`site ${at}`);
      schedule.setAction("run-pentest", `0 1 * * ${new Date(newest).getUTCDay()}`, {
        schedule_op_form: { op_name: `site ${at}`, op_param_max_scope: "10.0.0.0/24", runner_name: "r" },
      });
      schedule.onLaunch = (op, run) => Object.assign(op, { findings: findings[run] });
    }
    past = undefined;
    portal.catchUp();
    return [COMMAND, "status", "--fix-within", "high=30", "--format", "json"];
  });
  const { schedules, weaknesses: open } = JSON.parse(stdout);
  const read = new Set(sandbox.requests.flatMap(({ variables }) => JSON.stringify(variables.input) ?? []));
  if (schedules.length !== size || open.length !== size * WEAKNESSES || read.size !== size * RUNS)
    throw new Error("The report is not whole.");
  return figures;
}

export async function statusFigures(): Promise<Figure[]> {
  const { slow } = await takeTurns(["slow"], () => report(40, LATENCY_MS));
  const { 40: few, 400: many } = await takeTurns(["40", "400"], (size) => report(Number(size)));
  // The full pages alone take this long one after another, even if nothing else takes any time.
  const least = (40 * RUNS * (WEAKNESSES / PAGE_SIZE) * LATENCY_MS) / 1000;
  const name = "status of 400 schedules against 40";
  return [
    ratio(
      "status of 40 schedules, 13 runs each and 200 weaknesses a run, at 150 ms a request, against one after another",
      0.15,
      slow.time,
      least,
      "s",
    ),
    ratio(`${name}, processor time`, 12, many.cpu, few.cpu, "s"),
    ratio(`${name}, peak memory`, 12, many.memory, few.memory, "MB"),
  ];
}
