// Finds the real Pulumi CLI, or installs it. Run as a script, it does so once before parallel tests.
import fs from "node:fs";
import path from "node:path";
import { CACHE, findOrInstall, findProgram } from "./tools";

let found: Promise<string[]>;

/** The folders to put on PATH. */
export function findEngine() {
  found ??= locate();
  return found;
}

async function locate() {
  const pulumi = findOrInstall("pulumi", "pulumi-core") ?? (await installFromPulumi());
  const home = path.dirname(fs.realpathSync(pulumi));
  // conda-forge's package is the bare CLI. Its companions go in a folder of ours, and only if missing.
  const companions = path.join(CACHE, "companions");
  const sources = {
    "pulumi-language-nodejs": `#!/bin/sh\nexec node "${path.join(__dirname, "languageHost.js")}" "$@"\n`,
    "pulumi-resource-pulumi-nodejs": fs.readFileSync(
      require.resolve("@pulumi/pulumi/pulumi-resource-pulumi-nodejs"),
      "utf8",
    ),
  };
  const isOurs = home.startsWith(CACHE);
  const folder = isOurs ? home : companions;
  const missing = Object.entries(sources).filter(
    ([name]) => !findProgram(name, [home]) || isStale(home, name, isOurs),
  );
  for (const [name, source] of missing) {
    const file = path.join(folder, name);
    if (fs.existsSync(file) && fs.readFileSync(file, "utf8") === source) continue;
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(file, source, { mode: 0o755 });
  }
  return missing.length > 0 && !isOurs ? [path.dirname(pulumi), companions] : [path.dirname(pulumi)];
}

/** Our own launcher names this checkout's path, which may have moved. */
function isStale(home: string, name: string, isOurs: boolean) {
  const file = path.join(home, name);
  return isOurs && fs.statSync(file).size < 4096 && fs.readFileSync(file, "utf8").includes("languageHost.js");
}

async function installFromPulumi() {
  console.error("Installing the Pulumi CLI…");
  const { PulumiCommand } = require("@pulumi/pulumi/automation");
  const { command } = await PulumiCommand.install({ root: path.join(CACHE, "pulumi") });
  return command as string;
}

if (require.main === module) {
  findEngine().catch((error) => {
    console.error(`The Pulumi CLI is needed and could not be installed. Put it on PATH.\n${error.message}`);
    process.exit(1);
  });
}
