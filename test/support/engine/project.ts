import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { COMMAND, ROOT } from "../tools";
import { findEngine } from "./findEngine";

export type Env = Record<string, string | undefined>;

/** Without whatever could send a run to a real service, backend or proxy. */
export function cleanEnv(): Env {
  const risky = /^(pentest_|pulumi_|ts_node_|node_options$|force_color$|(https?|all|no|grpc)_proxy$)/i;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !risky.test(name)));
}

export function scratchFolder() {
  return fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "pulumi-pentest-")));
}

export async function finish(child: ChildProcess) {
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr, output: stdout + stderr };
}

/** A Pulumi project in a scratch folder, with a file backend and a home of its own. */
export class Project {
  readonly scratch = scratchFolder();
  folder = path.join(this.scratch, "project");
  readonly #tools = path.join(this.scratch, "tools");
  env: Env;
  /** Everything that the commands have printed. */
  transcript = "";

  constructor(env: Env) {
    fs.mkdirSync(this.folder);
    fs.mkdirSync(path.join(this.scratch, "state"));
    this.env = {
      ...cleanEnv(),
      PULUMI_BACKEND_URL: `file://${path.join(this.scratch, "state")}`,
      PULUMI_HOME: path.join(this.scratch, "home"),
      PULUMI_CONFIG_PASSPHRASE: "not a secret",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      PULUMI_IGNORE_AMBIENT_PLUGINS: "false",
      PULUMI_EXPERIMENTAL: "true", // For plans.
      NO_COLOR: "1",
      ...env,
    };
  }

  write(file: string, content: string | Buffer) {
    fs.mkdirSync(path.dirname(path.join(this.folder, file)), { recursive: true });
    fs.writeFileSync(path.join(this.folder, file), content);
  }

  /** A program that the project's commands find first on PATH. */
  writeTool(name: string, script: string) {
    fs.mkdirSync(this.#tools, { recursive: true });
    fs.writeFileSync(path.join(this.#tools, name), script, { mode: 0o755 });
  }

  read(file: string) {
    return fs.readFileSync(path.join(this.folder, file), "utf8");
  }

  /** Copies files or folders of this repository into the project. */
  copy(from: string, to = from) {
    const filter = (source: string) => path.basename(source) !== "node_modules";
    fs.cpSync(path.join(ROOT, from), path.join(this.folder, to), { recursive: true, filter });
  }

  /** Gives the project this checkout's tools, and the built package with its command, as an install would. */
  linkModules() {
    const modules = path.join(this.folder, "node_modules");
    fs.mkdirSync(path.join(modules, ".bin"), { recursive: true });
    for (const name of ["@pulumi", "@types", "ts-node", "typescript"])
      fs.symlinkSync(path.join(ROOT, "node_modules", name), path.join(modules, name), "junction");
    fs.symlinkSync(ROOT, path.join(modules, "pulumi-pentest"), "junction");
    if (process.platform !== "win32") fs.symlinkSync(COMMAND, path.join(modules, ".bin/pulumi-pentest"));
  }

  async start(command: string, args: string[], env: Env = {}) {
    const PATH = [this.#tools, ...(await findEngine()), path.dirname(process.execPath), this.env.PATH].join(
      path.delimiter,
    );
    return spawn(command, args, {
      cwd: this.folder,
      env: { ...this.env, PATH, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
  }

  /** Runs a command to its end, whatever its exit code. */
  async attempt(command: string, args: string[], env: Env = {}) {
    const result = await finish(await this.start(command, args, env));
    this.transcript += result.output;
    return result;
  }

  async run(command: string, args: string[], env: Env = {}) {
    const result = await this.attempt(command, args, env);
    if (result.code !== 0)
      throw new Error(`${command} ${args.join(" ")} exited with ${result.code}:\n${result.output}`);
    return result;
  }

  pulumi(...args: string[]) {
    return this.run("pulumi", [...args, "--non-interactive"]);
  }

  remove() {
    fs.rmSync(this.scratch, { recursive: true, force: true });
  }
}
