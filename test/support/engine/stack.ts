import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parseDocument } from "yaml";
import { processRuntime } from "../../../provider/api/runtime";
import { type RecordedRequest, type Sandbox, type SandboxOptions, startSandbox } from "../../../sandbox";
import type { Declaration } from "../simulator/declarations";
import type { RunOptions } from "../simulator/simulator";
import { type CommandOptions, runCommand, START } from "../simulator/world";
import { COMMAND } from "../tools";
import { type Env, finish, Project } from "./project";
import type { Resident } from "./resident";

/** Each command starts five Node processes. None needs certificates, which are slow to load. */
const QUICK_START = {
  NODE_OPTIONS: ["quickStart.js", "fastClock.js"]
    .map((file) => `--require ${JSON.stringify(path.join(__dirname, file))}`)
    .join(" "),
  NODE_EXTRA_CA_CERTS: undefined,
};

const STATE_FILE = "state/.pulumi/stacks/test/dev.json";

const open: Stack[] = [];
let initialFiles: string[] | undefined;

/** For `afterEach`, or `after` where tests share a stack. */
export async function closeStacks() {
  for (const stack of open.splice(0)) {
    await stack.sandbox.close();
    stack.remove();
  }
}

/** A stack on the real engine, with a sandbox of its own. */
export class Stack extends Project {
  sandbox: Sandbox;
  /** If set, it plays the program and the provider in `tryUp` and `tryPreview`. It needs `withClock` and `declare`. */
  resident?: Resident;
  #onRequest?: (request: RecordedRequest) => void;

  async #serve(options: SandboxOptions) {
    const onRequest = (request: RecordedRequest) => {
      options.onRequest?.(request);
      this.#onRequest?.(request);
    };
    this.sandbox = await startSandbox({ runMs: Number.POSITIVE_INFINITY, ...options, onRequest });
    Object.assign(this.env, this.sandbox.env);
    open.push(this);
  }

  /** @param prepare fills the folder. The default is a JavaScript project, which starts faster than TypeScript. */
  static async open(
    options: SandboxOptions = {},
    prepare: (stack: Stack) => unknown = javascript,
    name = "dev",
  ) {
    const stack = new Stack({});
    await stack.#serve(options);
    await prepare(stack);
    if (prepare === javascript && name === "dev") await stack.#initialize();
    else await stack.pulumi("stack", "init", name);
    return stack;
  }

  /** The provider and the sandbox share a clock like the simulator's: it starts in 2026, and no wait takes time. */
  static async withClock(options: SandboxOptions = {}) {
    const stack = new Stack({});
    stack.env.TEST_CLOCK_FILE = path.join(stack.scratch, "clock");
    stack.now = START;
    await stack.#serve({ ...options, now: () => stack.now });
    javascript(stack);
    await stack.#initialize();
    return stack;
  }

  /** `pulumi stack init` takes most of a second, so its files are made once and then copied. */
  async #initialize() {
    const files = ["Pulumi.dev.yaml", "../state/.pulumi/meta.yaml", `../${STATE_FILE}`];
    if (initialFiles === undefined) {
      await this.pulumi("stack", "init", "dev");
      initialFiles = files.map((file) => this.read(file));
      return;
    }
    for (const [at, file] of files.entries()) this.write(file, initialFiles[at]);
    // What `pulumi stack select` writes.
    const workspace = createHash("sha1").update(path.join(this.folder, "Pulumi.yaml")).digest("hex");
    this.write(`../home/workspaces/test-${workspace}-workspace.json`, '{ "stack": "dev" }');
  }

  get now() {
    const file = this.env.TEST_CLOCK_FILE;
    return file ? Number(fs.readFileSync(file, "utf8")) : Date.now();
  }

  /** Only for a stack from `withClock`. */
  set now(time: number) {
    fs.writeFileSync(this.env.TEST_CLOCK_FILE, String(time));
  }

  /** Its TypeScript is not type-checked at every command: test/package/docs.test.ts does that once. */
  static example(name: string, options: SandboxOptions = {}, stackName = "dev") {
    const prepare = (stack: Stack) => {
      stack.copy(`examples/${name}`, ".");
      stack.linkModules();
      stack.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
    };
    return Stack.open(options, prepare, stackName);
  }

  override start(command: string, args: string[], env: Env = {}) {
    return super.start(command, args, command === "pulumi" ? { ...QUICK_START, ...env } : env);
  }

  /** Runs a script as CI systems do. */
  shell(script: string, env: Env = {}) {
    const quick = `pulumi() { NODE_EXTRA_CA_CERTS= NODE_OPTIONS=$QUICK_OPTIONS command pulumi "$@"; }`;
    return this.attempt("bash", ["-eo", "pipefail", "-c", `${quick}\n${script}`], {
      QUICK_OPTIONS: QUICK_START.NODE_OPTIONS,
      ...env,
    });
  }

  program(body: string) {
    this.write(
      "index.js",
      `const pulumi = require("@pulumi/pulumi");\nconst pentest = require("pulumi-pentest");\n${body}\n`,
    );
  }

  /** Writes the program that the simulator would run. A function in it must be whole in itself. */
  declare(program: Declaration[]) {
    const helper = JSON.stringify(path.join(__dirname, "declareAll.js"));
    this.program(
      `module.exports = () => require(${helper}).declareAll(pulumi, pentest, ${sourceOf(program)});`,
    );
  }

  /** Sets the stack's config, as in the simulator: keys without a namespace are ours. */
  configure(config: object) {
    const file = parseDocument(this.read("Pulumi.dev.yaml"));
    const entries = Object.entries(config).map(([key, value]) => [
      key.includes(":") ? key : `pentest:${key}`,
      value,
    ]);
    file.set("config", Object.fromEntries(entries));
    this.write("Pulumi.dev.yaml", String(file));
  }

  /** An `up` with the simulator's options, whatever becomes of it. The `code` of one that was killed is `null`. */
  tryUp({ killAt, ...options }: RunOptions = {}) {
    return this.recording(async () => {
      const cli = await this.start("pulumi", [
        "up",
        "--yes",
        "--skip-preview",
        ...(await this.#flagsOf(options)),
      ]);
      this.#onRequest = (request) => {
        if (!killAt?.(request)) return;
        killFamily(cli.pid);
        this.resident?.kill();
      };
      const result = await finish(cli);
      this.#onRequest = undefined;
      this.transcript += result.output;
      // What `pulumi cancel` does.
      fs.rmSync(path.join(this.scratch, "state/.pulumi/locks"), { recursive: true, force: true });
      return result;
    });
  }

  /** The whole preview that `review` wants, whatever becomes of it. */
  async tryPreview(options: RunOptions = {}) {
    const all = ["--json", "--show-sames", "--show-replacement-steps", ...(await this.#flagsOf(options))];
    const result = await this.attempt("pulumi", ["preview", ...all]);
    return { ...result, document: JSON.parse(result.stdout || assert.fail(result.output)) };
  }

  async #flagsOf({ refresh, replace = [], target = [] }: RunOptions) {
    return [
      "--non-interactive",
      ...((await this.resident?.prepare(this)) ?? []),
      ...(refresh ? ["--refresh"] : []),
      ...replace.flatMap((name) => ["--replace", `**::${name}`]),
      ...target.flatMap((name) => ["--target", `**::${name}`]),
    ];
  }

  /** Applies, and then insists that a refreshed preview finds nothing left to do. */
  async up(...args: string[]) {
    const result = await this.apply(...args);
    await this.assertSettled();
    return result;
  }

  /** An `up` without the preview after it, for a story whose next step shows as much. */
  apply(...args: string[]) {
    return this.recording(() => this.pulumi("up", "--yes", "--skip-preview", ...args));
  }

  /** An `up` that must find nothing to do, which makes the preview after it needless. */
  async upAgain() {
    const { sent } = await this.recording(() =>
      this.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes"),
    );
    assert.deepEqual(sent, []);
  }

  /** A preview without a refresh would cost as much again, and the simulator's `up` has both. */
  async assertSettled() {
    const { changes, sent } = await this.recording(() => this.preview("--refresh"));
    assert.deepEqual(changes, [], "A preview after a successful up still finds changes.");
    assert.deepEqual(sent, [], "A preview sent a mutation.");
  }

  /** Runs a Pulumi command that must fail. */
  async fails(...args: string[]) {
    const result = await this.recording(() => this.attempt("pulumi", [...args, "--non-interactive"]));
    assert.notEqual(result.code, 0, `pulumi ${args.join(" ")} should have failed:\n${result.output}`);
    return result;
  }

  upFails(...args: string[]) {
    return this.fails("up", "--yes", "--skip-preview", ...args);
  }

  refresh() {
    return this.recording(() => this.pulumi("refresh", "--yes", "--skip-preview"));
  }

  destroy() {
    return this.recording(() => this.pulumi("destroy", "--yes", "--skip-preview"));
  }

  async preview(...args: string[]) {
    const { stdout } = await this.pulumi("preview", "--json", ...args);
    const { steps = [] } = JSON.parse(stdout);
    const changes = steps
      .filter(({ op, urn }) => !["same", "refresh"].includes(op) && !urn.includes("::pulumi:"))
      .map(({ op, urn }) => `${op} ${urn.split("::").at(-1)}`);
    return { json: stdout, steps, changes };
  }

  /** Our resources in state. */
  async resources(...args: string[]) {
    const { deployment } = JSON.parse((await this.pulumi("stack", "export", ...args)).stdout);
    return (deployment.resources ?? []).filter(({ type }) => type.includes("/pentest:"));
  }

  /** Every resource in the state file of `test/dev`, read without the seconds that an export costs. */
  checkpoint() {
    const file = path.join(this.scratch, STATE_FILE);
    return JSON.parse(fs.readFileSync(file, "utf8")).checkpoint.latest?.resources ?? [];
  }

  async outputs() {
    return JSON.parse((await this.pulumi("stack", "output", "--json", "--show-secrets")).stdout);
  }

  /** Runs the built `pulumi-pentest`. */
  command(args: string[], env: Env = {}) {
    return this.attempt(process.execPath, [COMMAND, ...args], env);
  }

  /** Runs `pulumi-pentest` in this process, on the clock of a stack from `withClock`. */
  commandHere(args: string[], options: CommandOptions = {}) {
    const sleep = async (milliseconds: number) => {
      this.now += milliseconds;
    };
    return runCommand(args, { ...processRuntime(() => {}, this.env), now: () => this.now, sleep }, options);
  }

  /** Adds to a result the mutations that the sandbox received meanwhile. */
  async recording<T>(action: () => Promise<T>) {
    const before = this.sandbox.mutations.length;
    const result = await action();
    const sent = this.sandbox.mutations.slice(before);
    return { ...result, sent, operations: sent.map(({ operation }) => operation) };
  }
}

/** A process and all that it started. The CLI's plugins are in process groups of their own. */
function killFamily(pid: number) {
  const pairs = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const descend = (parent: number) => [
    parent,
    ...pairs.filter(([, ppid]) => ppid === parent).flatMap(([child]) => descend(child)),
  ];
  for (const member of descend(pid)) {
    try {
      process.kill(member, "SIGKILL");
    } catch {
      // It ended when its parent did.
    }
  }
}

function sourceOf(value): string {
  if (typeof value === "function") return String(value);
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "undefined";
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${sourceOf(member)}`);
  return `{ ${members.join(", ")} }`;
}

export function javascript(stack: Project) {
  stack.write("Pulumi.yaml", "name: test\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n");
  stack.write("package.json", '{ "name": "test", "main": "index.js" }\n');
  stack.linkModules();
}
