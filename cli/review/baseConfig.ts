/** The guardrails of the branch that a change is compared with. */
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { codeOf, PentestError } from "../../provider/common/error";
import { decodeText, quote } from "../../provider/common/text";
import { isObject } from "../../provider/common/values";
import { findProjectFile } from "../../provider/reconcile";
import { type KnownGuardrails, parsePulumiYaml } from "../../provider/review";
import { readTextInput } from "../input";
import type { Io } from "../io";
import { readConfigFiles } from "../stackConfig";

/** In the order in which Pulumi looks. */
const EXTENSIONS = ["json", "yaml", "yml"];

export async function readBaseFiles(io: Io, files: string[]): Promise<KnownGuardrails> {
  const limit = {
    subject: "--base-config:",
    mebibytes: 4,
    fix: "Give it Pulumi.<stack>.yaml or Pulumi.yaml.",
  };
  return readConfigFiles(
    await Promise.all([...new Set(files)].map((file) => readTextInput(io, file, limit))),
  );
}

/** From the project's file and the stack's, as they are in a commit. A file that the commit lacks has no rules. */
export async function readBaseCommit(io: Io, ref: string, stack: string): Promise<KnownGuardrails> {
  const cwd = path.dirname(findProjectFile(process.cwd()) ?? "Pulumi.yaml");
  const git = async (...args: string[]): Promise<string> => {
    const options = { cwd, env: io.env, encoding: "buffer", maxBuffer: 16 * 1024 * 1024 } as const;
    const { stdout } = await promisify(execFile)("git", args, options).catch((error: unknown) => {
      throw new PentestError(
        codeOf(error) === "ENOENT"
          ? "--base: needs `git`. Install it, or give the files with --base-config."
          : `--base: ${quote(ref)} cannot be read from git. Check the name, and fetch it if this is a shallow clone.`,
      );
    });
    return decodeText(stdout);
  };
  const commit = (await git("rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`)).trim();
  const readFirst = async (
    stem: string,
    extensions: string[],
  ): Promise<{ name: string; text: string } | undefined> => {
    const names = extensions.map((extension) => `${stem}.${extension}`);
    const listed = (await git("ls-tree", "-z", "--name-only", commit, "--", ...names)).split("\0");
    const name = names.find((candidate) => listed.includes(candidate));
    return name === undefined ? undefined : { name, text: await git("show", `${commit}:./${name}`) };
  };

  const project = await readFirst("Pulumi", EXTENSIONS);
  const parsed = parsePulumiYaml(project?.text ?? "");
  const { stackConfigDir = "." } = "document" in parsed && isObject(parsed.document) ? parsed.document : {};
  // A stack's full name is organization/project/stack. Its file has the extension of the project's.
  const stem = path.posix.join(String(stackConfigDir), `Pulumi.${stack.split("/").at(-1)}`);
  const own = await readFirst(stem, [path.extname(project?.name ?? "Pulumi.yaml").slice(1), ...EXTENSIONS]);
  // In git, unlike in a file that a shell wrote, an empty stack file is no sign of a failure.
  return readConfigFiles([project?.text ?? "{}", own?.text.trim() || "{}"], "--base");
}
