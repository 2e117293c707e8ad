import type { RunnerQueue } from "../options";
import type { SandboxOp } from "./op";

export interface SandboxRunner {
  uuid: string;
  name: string;
  /** When it last reported to the service. Without it, just now. */
  lastHeartbeatAt?: number;
}

/** Leaves each Runner with one pentest at most, and gives one that is free the oldest that waits for it. */
export function serveQueues(live: SandboxOp[], runners: SandboxRunner[], queue: RunnerQueue): void {
  const runnerOf = ({ form }: SandboxOp): unknown =>
    form.runner_uuid || (runners.find(({ name }) => name === form.runner_name)?.uuid ?? form.runner_name);
  for (const runner of new Set(live.map(runnerOf).filter(Boolean))) {
    const ops = live.filter((op) => runnerOf(op) === runner);
    const [current, ...others] = ops
      .filter(({ state }) => state === "running")
      .sort((a, b) => b.runningSince - a.runningSince);
    for (const op of others) op.displace();
    const isHeld = queue === "pauseHolds" && ops.some((op) => op.state.endsWith("paused") && !op.isQueued);
    if (current === undefined && !isHeld) ops.find((op) => op.isQueued)?.takeRunner();
  }
}
