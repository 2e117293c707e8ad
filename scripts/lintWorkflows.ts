import { spawnSync } from "node:child_process";
import { findOrInstall, ROOT, workflowFiles } from "../test/support/tools";

const actionlint = findOrInstall("actionlint", "actionlint");
if (actionlint === undefined) {
  console.error("actionlint is needed and could not be installed. Put it, or micromamba, on PATH.");
  process.exit(1);
}
// GitHub has this key, and actionlint 1.7.12 does not know it yet.
const ignored = ["-ignore", 'unexpected key "queue" for "concurrency" section'];
process.exit(
  spawnSync(actionlint, [...ignored, ...workflowFiles()], { cwd: ROOT, stdio: "inherit" }).status ?? 1,
);
