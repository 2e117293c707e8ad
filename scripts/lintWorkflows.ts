import { spawnSync } from "node:child_process";
import { filesIn, findOrInstall, ROOT } from "../test/support/tools";

const actionlint = findOrInstall("actionlint", "actionlint");
if (actionlint === undefined) {
  console.error("actionlint is needed and could not be installed. Put it, or micromamba, on PATH.");
  process.exit(1);
}
const workflows = filesIn("examples").filter((file) => file.includes("/.github/workflows/"));
process.exit(spawnSync(actionlint, workflows, { cwd: ROOT, stdio: "inherit" }).status ?? 1);
