// 200 templates on the real engine, three ways.
import { statSync } from "node:fs";
import path from "node:path";
import { startSandbox } from "../../sandbox";
import { Project } from "../support/engine/project";
import { javascript } from "../support/engine/stack";
import { type Figure, ratio, seconds, takeTurns } from "./measure";

async function lifeOf(side: string, templates: number) {
  const sandbox = await startSandbox({ latencyMs: 150 });
  const project = new Project({
    ...sandbox.env,
    SIDE: side,
    TEMPLATES: String(templates),
    NODE_EXTRA_CA_CERTS: undefined,
  });
  const step = async (...args: string[]) => {
    const before = sandbox.requests.length;
    const time = await seconds(() => project.pulumi(...args, "--parallel", "8"));
    const requests = sandbox.requests.slice(before);
    return {
      time,
      requests: requests.length,
      mutations: requests.filter(({ isMutation }) => isMutation).length,
    };
  };
  try {
    javascript(project);
    project.copy("test/bench/sides.js", "index.js");
    await project.pulumi("stack", "init", "dev");
    const up = await step("up", "--yes", "--skip-preview");
    // The file that the engine rewrites at every step. `stack export` would add its own indentation.
    const bytes = statSync(path.join(project.scratch, "state/.pulumi/stacks/test/dev.json")).size;
    // The two sides differ by little more than one run does from the next, so this one is repeated.
    const { preview } = await takeTurns(["preview"], () => step("preview", "--expect-no-changes"));
    const refresh = await step("refresh", "--yes", "--skip-preview");
    project.env.FLIP = "1";
    const flip = side === "ours" ? await step("up", "--yes", "--skip-preview") : undefined;
    const result = {
      up: up.time,
      upRequests: up.requests,
      bytes,
      preview: preview.time,
      previewRequests: preview.requests,
      refresh: refresh.time,
      refreshRequests: refresh.requests,
      flipMutations: flip?.mutations ?? 0,
    };
    console.error(
      side,
      templates,
      JSON.stringify(result, (_, value) => (typeof value === "number" ? Number(value.toFixed(2)) : value)),
    );
    return result;
  } finally {
    await sandbox.close();
    project.remove();
  }
}

export async function engineFigures(): Promise<Figure[]> {
  const few = await lifeOf("ours", 20);
  const { ours, handWritten, floor } = await takeTurns(["ours", "handWritten", "floor"], (side) =>
    lifeOf(side, 200),
  );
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
    ratio("Unchanged preview, time against the floor", 1.15, ours.preview, floor.preview, "s"),
    {
      name: "Unchanged preview, requests",
      value: ours.previewRequests,
      limit: few.previewRequests,
      detail: `${few.previewRequests} for 20 templates`,
    },
    ratio("State file against hand-written", 0.42, ours.bytes, handWritten.bytes, "bytes"),
    { name: "One flag changed, mutations", value: ours.flipMutations, limit: 1, detail: "" },
  ];
}
