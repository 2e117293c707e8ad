// 200 templates on the real engine, three ways.
import { statSync } from "node:fs";
import path from "node:path";
import { startSandbox } from "../../sandbox";
import { Project } from "../support/engine/project";
import { javascript } from "../support/engine/stack";
import { type Figure, ratio, seconds, takeTurns } from "./measure";

/** The two previews differ by little more than one run does from the next, so they get more rounds. */
const PREVIEW_ROUNDS = 11;

async function newStack(side: string, templates: number) {
  const sandbox = await startSandbox({ latencyMs: 150 });
  const project = new Project({
    ...sandbox.env,
    SIDE: side,
    TEMPLATES: String(templates),
    NODE_EXTRA_CA_CERTS: undefined,
  });
  javascript(project);
  project.copy("test/bench/sides.js", "index.js");
  await project.pulumi("stack", "init", "dev");
  return {
    project,
    async step(...args: string[]) {
      const before = sandbox.requests.length;
      const time = await seconds(() => project.pulumi(...args, "--parallel", "8"));
      const requests = sandbox.requests.slice(before);
      return {
        time,
        requests: requests.length,
        mutations: requests.filter(({ isMutation }) => isMutation).length,
      };
    },
    async close() {
      await sandbox.close();
      project.remove();
    },
  };
}

const UP = ["up", "--yes", "--skip-preview"];

async function lifeOf(side: string) {
  const { project, step, close } = await newStack(side, 200);
  try {
    const up = await step(...UP);
    // The file that the engine rewrites at every step. `stack export` would add its own indentation.
    const bytes = statSync(path.join(project.scratch, "state/.pulumi/stacks/test/dev.json")).size;
    const refresh = await step("refresh", "--yes", "--skip-preview");
    project.env.FLIP = "1";
    const flip = side === "ours" ? await step(...UP) : undefined;
    return {
      up: up.time,
      upRequests: up.requests,
      bytes,
      refresh: refresh.time,
      refreshRequests: refresh.requests,
      flipMutations: flip?.mutations ?? 0,
    };
  } finally {
    await close();
  }
}

async function previews() {
  const stacks = { ours: await newStack("ours", 200), floor: await newStack("floor", 200) };
  try {
    for (const { step } of Object.values(stacks)) await step(...UP);
    const preview = (side: string) => stacks[side].step("preview", "--expect-no-changes");
    return await takeTurns(Object.keys(stacks), preview, PREVIEW_ROUNDS);
  } finally {
    for (const { close } of Object.values(stacks)) await close();
  }
}

export async function engineFigures(): Promise<Figure[]> {
  const preview = await previews();
  const { ours, handWritten, floor } = await takeTurns(["ours", "handWritten", "floor"], lifeOf);
  return [
    ratio("Refresh, time against hand-written", 0.48, ours.refresh, handWritten.refresh, "s"),
    {
      name: "Refresh, requests",
      value: ours.refreshRequests,
      limit: 12,
      detail: `hand-written: ${handWritten.refreshRequests}; the floor takes ${floor.refresh.toFixed(2)} s`,
    },
    ratio("First up, time against hand-written", 0.78, ours.up, handWritten.up, "s"),
    {
      name: "First up, requests",
      value: ours.upRequests,
      limit: 220,
      detail: `hand-written: ${handWritten.upRequests}; the floor takes ${floor.up.toFixed(2)} s`,
    },
    ratio("Unchanged preview, time against the floor", 1.15, preview.ours.time, preview.floor.time, "s"),
    { name: "Unchanged preview, requests", value: preview.ours.requests, limit: 0, detail: "" },
    ratio("State file against hand-written", 0.42, ours.bytes, handWritten.bytes, "bytes"),
    { name: "One flag changed, mutations", value: ours.flipMutations, limit: 1, detail: "" },
  ];
}
