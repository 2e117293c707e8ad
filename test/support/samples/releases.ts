import fs from "node:fs";
import path from "node:path";
import type { SandboxFinding } from "../../../sandbox";
import { scratchFolder } from "../engine/project";
import { World } from "../simulator/world";

export const weakness = (
  vulnId: string,
  ip: string | null,
  more: Partial<SandboxFinding> = {},
): SandboxFinding => ({
  vulnId,
  name: `Name of ${vulnId}`,
  severity: "HIGH",
  score: 8,
  ip,
  ...more,
});

/** Gives a function that writes a file for one test, and returns its path. Call it in a `describe`. */
export function scratchFiles() {
  let folder: string;
  let written = 0;
  before(() => {
    folder = scratchFolder();
  });
  after(() => fs.rmSync(folder, { recursive: true }));
  return (content: string | Buffer | object, name = `file-${written++}`) => {
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    fs.writeFileSync(path.join(folder, name), isRaw ? content : JSON.stringify(content));
    return path.join(folder, name);
  };
}

/** An account whose pentests each have findings of their own. Its clock starts on 2026-01-01. */
export class Releases extends World {
  /** A pentest that is done. `gate` judges it at `high`, and `json` gives the result parsed. */
  release(findings: SandboxFinding[], more = {}) {
    const op = Object.assign(
      this.portal.addOp({ op_name: `v${this.portal.ops.length + 1}` }),
      { findings },
      more,
    );
    op.finish();
    const wait = (...args: string[]) => this.command(["wait", op.id, ...args]);
    const gate = (...args: string[]) => wait("--fail-on", "high", ...args);
    const json = async (...args: string[]) => {
      const { code, stdout, stderr } = await gate("--format", "json", ...args);
      if (stdout === "") throw new Error(stderr);
      return { code, ...JSON.parse(stdout) };
    };
    return { op, id: op.id, wait, gate, json };
  }
}
