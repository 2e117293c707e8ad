import { exec } from "node:child_process";
import { lstatSync } from "node:fs";
import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf, PentestError } from "../../provider/common/error";
import { listSome, oneLine, printable, quote } from "../../provider/common/text";
import { withoutKeys } from "../../provider/common/values";
import { EXIT, type ExitCode, type Io, printLines } from "../io";
import { inScratchFolder } from "../scratch";

export interface InitOptions {
  ci: "github" | "gitlab";
}

const manifest: { name: string; version: string; files: string[] } = require("pulumi-pentest/package.json");
const PACKAGE = path.dirname(require.resolve("pulumi-pentest/package.json"));
const STARTER = path.join(PACKAGE, "examples", "starter");
const TARBALL = `${manifest.name}-${manifest.version}.tgz`;

const PROJECT_FILES = [
  ...["Pulumi.yaml", "sites.csv", "do-not-scan.txt", "index.ts", "sites.ts", "index.test.ts", "rehearse.ts"],
  ...["tsconfig.json", "CODEOWNERS", "README.md"],
];

const CI_FILES = {
  github: [
    ".github/actions/setup/action.yml",
    ...["review", "apply", "nightly"].map((name) => `.github/workflows/${name}.yml`),
  ],
  gitlab: [".gitlab-ci.yml"],
};

/** npm leaves a `.gitignore` out of a package, so the starter's is here. */
const IGNORED = ["node_modules/", "Pulumi.rehearsal.yaml", "plan.json", "status.html"];

/** A new repository may have these already, and the starter runs without its own. */
const OPTIONAL = [".gitignore", "CODEOWNERS", "README.md"];

export async function run(io: Io, { ci }: InitOptions, folder = "."): Promise<ExitCode> {
  const files = new Map<string, string | Buffer>([
    [".gitignore", `${IGNORED.join("\n")}\n`],
    ["package.json", await starterManifest()],
  ]);
  for (const file of [...PROJECT_FILES, ...CI_FILES[ci]])
    files.set(file, await readFile(path.join(STARTER, file)));

  const existing = [...files.keys(), `vendor/${TARBALL}`].filter((file) => exists(path.join(folder, file)));
  const inTheWay = existing.filter((file) => !OPTIONAL.includes(file));
  if (inTheWay.length > 0) {
    throw new PentestError(
      `Nothing was written: ${quote(folder)} already has ${listSome(inTheWay)}. Choose a new folder, and copy from there what you need.`,
    );
  }
  files.set(`vendor/${TARBALL}`, await packThisPackage(io));
  for (const [file, content] of files)
    if (!existing.includes(file)) await create(path.join(folder, file), content);

  printLines(
    io.stdout,
    `Wrote the starter to ${printable(folder)}, with a pipeline for ${ci === "github" ? "GitHub" : "GitLab"}.`,
    ...existing.map(
      (file) => `Kept your ${file}.${file === ".gitignore" ? ` Add to it: ${IGNORED.join(" ")}` : ""}`,
    ),
    "In that folder, run:",
    "  npm install",
    "  npm start     # rehearses it against a local sandbox. It needs the Pulumi CLI, and no account.",
    "Then put your networks in sites.csv, and follow node_modules/pulumi-pentest/docs/pipeline.md.",
  );
  return EXIT.fine;
}

async function starterManifest(): Promise<string> {
  const starter = JSON.parse(await readFile(path.join(STARTER, "package.json"), "utf8"));
  starter.dependencies[manifest.name] = `file:vendor/${TARBALL}`;
  return `${JSON.stringify(starter, null, 2)}\n`;
}

/** It packs a copy without scripts: npm would run the build, which an installed package has no sources for. */
function packThisPackage(io: Io): Promise<Buffer> {
  return inScratchFolder(async (copy) => {
    const filter = (source: string): boolean => !path.relative(PACKAGE, source).includes("node_modules");
    for (const entry of [...manifest.files, "README.md"])
      await cp(path.join(PACKAGE, entry), path.join(copy, entry), { recursive: true, filter });
    const published = withoutKeys<unknown>({ ...manifest }, ["scripts", "devDependencies"]);
    await writeFile(path.join(copy, "package.json"), JSON.stringify(published, null, 2));
    await promisify(exec)("npm pack --loglevel=error", { cwd: copy, env: io.env }).catch((error: unknown) => {
      throw new PentestError(
        `Nothing was written, as \`npm pack\` failed: ${printable(oneLine(messageOf(error)))}`,
      );
    });
    return readFile(path.join(copy, TARBALL));
  });
}

/** A link counts even if it is broken. A path that cannot be looked at fails when it is written. */
function exists(file: string): boolean {
  try {
    return lstatSync(file) !== undefined;
  } catch {
    return false;
  }
}

async function create(file: string, content: string | Buffer): Promise<void> {
  try {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, content, { flag: "wx" });
  } catch (error) {
    throw new PentestError(`${quote(file)} cannot be written (${codeOf(error)}). Check the folder.`);
  }
}
