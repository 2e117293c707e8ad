import assert from "node:assert/strict";
import path from "node:path";
import { type Sandbox, type SandboxOptions, startSandbox } from "../../sandbox";
import type { Declaration } from "./declarations";
import { type Env, Project } from "./project";
import { COMMAND } from "./tools";

/** Each command starts five Node processes. None needs certificates, which are slow to load. */
const QUICK_START = {
  NODE_OPTIONS: `--require ${JSON.stringify(path.join(__dirname, "quickStart.js"))}`,
  NODE_EXTRA_CA_CERTS: undefined,
};

const open: Stack[] = [];

/** For `afterEach`, or `after` where tests share a stack. */
export async function closeStacks() {
  for (const stack of open.splice(0)) {
    await stack.sandbox.close();
    stack.remove();
  }
}

/** A stack on the real engine, with a sandbox of its own. */
export class Stack extends Project {
  readonly sandbox: Sandbox;

  private constructor(sandbox: Sandbox) {
    super({ ...sandbox.env });
    this.sandbox = sandbox;
    open.push(this);
  }

  /** @param prepare fills the folder. The default is a JavaScript project, which starts faster than TypeScript. */
  static async open(
    options: SandboxOptions = {},
    prepare: (stack: Stack) => unknown = javascript,
    name = "dev",
  ) {
    const stack = new Stack(await startSandbox({ runMs: Number.POSITIVE_INFINITY, ...options }));
    await prepare(stack);
    await stack.pulumi("stack", "init", name);
    return stack;
  }

  /** Its TypeScript is not type-checked at every command: test/unit/docs.test.ts does that once. */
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

  /** Applies, and then insists that neither a preview nor a refreshed preview finds anything left to do. */
  async up(...args: string[]) {
    const result = await this.apply(...args);
    await this.assertSettled();
    return result;
  }

  /** An `up` without the previews after it, for a story whose next step shows as much. */
  apply(...args: string[]) {
    return this.recording(() => this.pulumi("up", "--yes", "--skip-preview", ...args));
  }

  /** An `up` that must find nothing to do, which makes the previews after it needless. */
  async upAgain() {
    const { sent } = await this.recording(() =>
      this.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes"),
    );
    assert.deepEqual(sent, []);
  }

  async assertSettled() {
    const { sent } = await this.recording(async () => {
      for (const refresh of [[], ["--refresh"]]) {
        const { changes } = await this.preview(...refresh);
        assert.deepEqual(
          changes,
          [],
          `A preview ${refresh.join("")} after a successful up still finds changes.`,
        );
      }
      return {};
    });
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

  async outputs() {
    return JSON.parse((await this.pulumi("stack", "output", "--json", "--show-secrets")).stdout);
  }

  /** Runs the built `pulumi-pentest`. */
  command(args: string[], env: Env = {}) {
    return this.attempt(process.execPath, [COMMAND, ...args], env);
  }

  /** Adds to a result the mutations that the sandbox received meanwhile. */
  async recording<T>(action: () => Promise<T>) {
    const before = this.sandbox.mutations.length;
    const result = await action();
    const sent = this.sandbox.mutations.slice(before);
    return { ...result, sent, operations: sent.map(({ operation }) => operation) };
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
