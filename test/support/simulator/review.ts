import assert from "node:assert/strict";
import type { Declaration } from "./declarations";
import type { Simulator } from "./simulator";

export const NO_KEY = { PENTEST_API_KEY: undefined };

/** The JSON review of a program's preview, with each finding as one line of `text`. */
export async function review(
  sim: Simulator,
  program: Declaration[],
  env = {},
  { showSames = true, flags = [] } = {},
) {
  const { document, fullDocument } = await sim.preview(program);
  const input = showSames ? fullDocument : document;
  const { code, stdout, stderr } = await sim.command(["review", "--format", "json", ...flags], {
    input,
    env,
  });
  const report = JSON.parse(stdout || assert.fail(stderr));
  const lines = report.resources.flatMap(({ findings }) =>
    findings.map(({ level, message }) => `${level}: ${message}`),
  );
  return { ...report, code, text: lines.join("\n") };
}
