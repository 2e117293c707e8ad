import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const ROOT = path.join(__dirname, "..", "..");
export const CACHE = path.join(ROOT, ".cache");
export const COMMAND = path.join(ROOT, "dist/cli/main.js");

export function findProgram(name: string, folders = (process.env.PATH ?? "").split(path.delimiter)) {
  return folders.map((folder) => path.resolve(folder, name)).find((file) => fs.existsSync(file));
}

/** A program from PATH, from an earlier run, or from conda-forge if micromamba is there. */
export function findOrInstall(program: string, condaPackage: string) {
  const prefix = path.join(CACHE, program);
  const cached = () => findProgram(program, [path.join(prefix, "bin")]);
  const found = findProgram(program) ?? cached();
  if (found || !findProgram("micromamba")) return found;
  console.error(`Installing ${condaPackage} from conda-forge…`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
  execFileSync("micromamba", [...args, condaPackage], { stdio: ["ignore", "ignore", "inherit"] });
  return cached();
}

/** The files below a folder of this repository, as paths from its root. */
export function filesIn(folder: string): string[] {
  return fs
    .readdirSync(path.join(ROOT, folder), { withFileTypes: true })
    .filter(({ name }) => name !== "node_modules")
    .flatMap((entry) =>
      entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : `${folder}/${entry.name}`,
    );
}

/** The repository's own GitHub workflows, and the examples'. */
export function workflowFiles() {
  return [".github", "examples"].flatMap(filesIn).filter((file) => file.includes(".github/workflows/"));
}

export function readSource(file: string) {
  return fs.readFileSync(path.join(ROOT, file), "utf8");
}
