import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { cleanEnv, type Project } from "./project";

/**
 * One Node process that plays the program and the provider for many commands of the real CLI. Starting those two is
 * four fifths of a command, so this is what makes hundreds of histories affordable. The language plugin has no part
 * in it, and the provider's warnings do not reach the CLI. Other engine tests start both as Pulumi does.
 */
export class Resident {
  #child?: ChildProcess;

  /** Readies it for one `up` or preview, and gives what that command needs besides. */
  async prepare(project: Project) {
    this.#child ??= fork(path.join(__dirname, "residentHost.js"), ["no engine"], {
      env: { ...cleanEnv(), NODE_EXTRA_CA_CERTS: undefined },
      execArgv: ["--require", path.join(__dirname, "quickStart.js")],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.#child.send({ folder: project.folder, env: project.env });
    const [{ program, provider }] = await once(this.#child, "message");
    project.writeTool("pulumi-resource-pulumi-nodejs", `#!/bin/sh\necho ${provider}\nexec sleep 3600\n`);
    return [`--client=127.0.0.1:${program}`];
  }

  /** The next command starts another. */
  kill() {
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }
}
