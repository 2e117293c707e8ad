// Makes a fresh clone ready: installs the locked dependencies if they are missing or stale, then builds.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

process.chdir(path.join(__dirname, ".."));

function installed() {
  const { packages } = JSON.parse(fs.readFileSync("package-lock.json", "utf8"));
  return Object.entries(packages).every(([folder, { version, optional }]) => {
    if (!folder || optional) return true;
    const manifest = path.join(folder, "package.json");
    return fs.existsSync(manifest) && (!version || JSON.parse(fs.readFileSync(manifest)).version === version);
  });
}

if (!installed()) {
  console.error("Installing dependencies…");
  // --include=dev overrides NODE_ENV=production. No dependency needs its install script.
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", {
    shell: true,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  if (status !== 0) process.exit(1);
}

require("./build.js");
