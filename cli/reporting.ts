/** What the commands that print a report share. */
import type { ReadProgress } from "../programme/accounts";
import { OptionError } from "../programme/optionError";
import { PentestError } from "../provider/common/error";
import { count } from "../provider/common/text";
import type { Io } from "./io";

/** The flag for each option that `programme/` may find wrong. */
const FLAGS: Record<string, string> = {
  account: "--account-column",
  baseline: "--baseline",
  owners: "--owner",
  schedules: "--schedule",
  since: "--since",
};

/** For a promise's `catch`: names a wrong option by its flag. */
export function rethrowWithFlag(error: unknown): never {
  throw error instanceof OptionError
    ? new PentestError(`${FLAGS[error.option] ?? error.option}: ${error.detail}`)
    : error;
}

/** Runs a long read. On a terminal, one line shows how far it has come, and is cleared at the end. */
export async function withProgress<T>(
  { stderr, env }: Io,
  read: (progress: ReadProgress) => Promise<T>,
): Promise<T> {
  let [done, expected] = [0, 0];
  // The cursor goes back to the start of the line, so that a warning is written over it.
  const write = (line: string): void => {
    if (stderr.isTTY && env.TERM !== "dumb") stderr.write(`\u001b[K${line}\r`);
  };
  write("Listing pentests");
  const progress: ReadProgress = {
    expect(pentests) {
      expected += pentests;
    },
    advance: () => write(`Read ${++done} of ${count(expected, "pentest")}`),
  };
  return read(progress)
    .catch(rethrowWithFlag)
    .finally(() => write(""));
}
