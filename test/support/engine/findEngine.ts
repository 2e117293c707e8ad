// Finds the real Pulumi CLI, or installs it. Run as a script, it does so once before the tests.
import fs from "node:fs";
import path from "node:path";
import { CACHE, findOrInstall, findProgram } from "../tools";

/** The first CLI on PATH, or else one in the cache. */
export function findCli() {
  return findOrInstall("pulumi", "pulumi-core");
}

let found: Promise<string[]>;

/** The folders to put on PATH. */
export function findEngine() {
  found ??= locate();
  return found;
}

async function locate() {
  const pulumi = findCli() ?? (await installFromPulumi());
  const home = path.dirname(fs.realpathSync(pulumi));
  // conda-forge's package is the bare CLI. Its companions go in a folder of ours, and only if missing.
  const folder = home.startsWith(CACHE) ? home : path.join(CACHE, "companions");
  const sources = {
    "pulumi-language-nodejs": `#!/bin/sh\nexec node "${path.join(__dirname, "languageHost.js")}" "$@"\n`,
    "pulumi-resource-pulumi-nodejs": fs.readFileSync(
      require.resolve("@pulumi/pulumi/pulumi-resource-pulumi-nodejs"),
      "utf8",
    ),
  };
  for (const [name, source] of Object.entries(sources)) {
    const [own, file] = [findProgram(name, [home]), path.join(folder, name)];
    if (own && !isOurLauncher(own)) {
      // One that was left for another CLI must not stand in for this one's.
      if (file !== own) fs.rmSync(file, { force: true });
    } else if (!fs.existsSync(file) || fs.readFileSync(file, "utf8") !== source) {
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(file, source, { mode: 0o755 });
    }
  }
  return [...new Set([folder, path.dirname(pulumi)])];
}

/** It names a checkout's path, which may not be this one's. */
function isOurLauncher(file: string) {
  return fs.statSync(file).size < 4096 && fs.readFileSync(file, "utf8").includes("languageHost.js");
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
