/** The environment, and the settings that only it gives. */
import { PentestError } from "../common/error";

export type Env = Readonly<Record<string, string | undefined>>;

/** How long one request may take, in milliseconds. */
export function requestTimeout(env: Env): number {
  return readSeconds(env, "PENTEST_REQUEST_TIMEOUT_SECONDS", 60);
}

/** How long a cancelled op may take to stop, in milliseconds. */
export function stopTimeout(env: Env): number {
  return readSeconds(env, "PENTEST_STOP_TIMEOUT_SECONDS", 300);
}

function readSeconds(env: Env, name: string, standard: number): number {
  const seconds = env[name] ? Number(env[name]) : standard;
  if (seconds > 0 && seconds <= 86_400) return Math.ceil(seconds * 1000);
  throw new PentestError(`${name}: is not a number of seconds between 0 and 86400. Correct it or unset it.`);
}
