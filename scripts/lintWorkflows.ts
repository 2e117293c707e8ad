import { spawnSync } from "node:child_process";
import { filesIn, findOrInstall, ROOT } from "../test/support/tools";

const actionlint = findOrInstall("actionlint", "actionlint");
if (actionlint === undefined) {
  console.error("actionlint is needed and could not be installed. Put it, or micromamba, on PATH.");
  process.exit(1);
}
const workflows = filesIn("examples").filter((file) => file.includes("/.github/workflows/"));
// GitHub has this key, and actionlint 1.7.12 does not know it yet.
const ignored = ["-ignore", 'unexpected key "queue" for "concurrency" section'];
process.exit(spawnSync(actionlint, [...ignored, ...workflows], { cwd: ROOT, stdio: "inherit" }).status ?? 1);
