// Compiles the source into a clean dist/, unless dist/ was built from these very sources.
const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

process.chdir(path.join(__dirname, ".."));

const sources = ["provider", "sdk", "programme", "report", "cli", "sandbox"]
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file)))
  .filter((file) => file.endsWith(".ts"))
  .sort();
const hash = createHash("sha256");
for (const file of [...sources, "tsconfig.json", "package.json", "package-lock.json", "scripts/build.js"])
  hash.update(file).update(fs.readFileSync(file));
const digest = hash.digest("hex");

/**
 * Every Pulumi command waits while the provider loads. As one file, with only the parts of zod that it uses, that
 * takes under half the time. `import * as z` is what lets the rest of zod be left out.
 */
function bundleProvider() {
  const { dependencies } = require("../package.json");
  require("esbuild").buildSync({
    entryPoints: ["provider/index.ts"],
    outfile: "dist/provider/index.js",
    bundle: true,
    platform: "node",
    target: "node20",
    external: ["pulumi-pentest", ...Object.keys(dependencies).filter((name) => name !== "zod")],
    footer: {
      js: `/*! This file holds parts of zod.\n\n${fs.readFileSync("node_modules/zod/LICENSE", "utf8")}*/`,
    },
  });
}

const stamp = ".cache/built";
if (!(fs.existsSync("dist") && fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === digest)) {
  for (const stale of [stamp, "dist"]) fs.rmSync(stale, { recursive: true, force: true });
  try {
    execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });
  } catch {
    process.exit(1); // The compiler has said why.
  }
  bundleProvider();
  fs.chmodSync("dist/cli/main.js", 0o755);
  fs.mkdirSync(".cache", { recursive: true });
  fs.writeFileSync(stamp, digest);
}
