import { execFileSync } from "node:child_process";
import path from "node:path";
import type { EngineVersion } from "../simulator/engineModel";
import { findCli } from "./findEngine";

/** The release on which all that the oldest CLI lacks was tried. */
const CURRENT = [3, 260];

let version: string | undefined;

/** Of the CLI that the tests run, such as `3.125.0`. */
export function cliVersion() {
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  version ??= execFileSync(path.resolve(findCli()), ["version"], { encoding: "utf8", env })
    .trim()
    .replace(/^v/, "");
  return version;
}

/** Which of the model's two engines that CLI is. */
export function engineVersion(): EngineVersion {
  const [major, minor] = cliVersion().split(".").map(Number);
  return major > CURRENT[0] || (major === CURRENT[0] && minor >= CURRENT[1]) ? "current" : "oldest";
}

/**
 * `it`, for a test of something that only the current CLI has. On an older one it is pending, and says why.
 * @param feature such as "onError hooks"
 */
export function itNeeds(feature: string, title: string, test: () => Promise<unknown>) {
  if (engineVersion() === "current") it(title, test);
  else it(`${title} (needs ${feature}: run it on CLI ${CURRENT.join(".")} or later, not ${cliVersion()})`);
}
