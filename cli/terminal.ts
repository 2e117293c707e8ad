import { closeSync, createWriteStream } from "node:fs";
import type { Writable } from "node:stream";
import { isatty } from "node:tty";
import type { Io } from "./io";

/** This process's own streams and environment. */
export function processIo(): Io {
  const streams: Record<"stdout" | "stderr", Writable> = { stdout: process.stdout, stderr: process.stderr };
  let mustGoOn = false;
  const ignore = (): void => {};
  process.stderr.on("error", ignore);
  // A reader that has seen enough, such as `head`, is no failure, and must not change the exit code.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && !mustGoOn) throw error;
  });
  return {
    env: process.env,
    stdin: () => process.stdin,
    stdout: {
      isTTY: process.stdout.isTTY,
      write: (text) => streams.stdout.write(text),
      flush: () => new Promise((resolve) => streams.stdout.write("", resolve)),
    },
    stderr: { isTTY: process.stderr.isTTY, write: (text) => streams.stderr.write(text) },
    outliveTerminal() {
      mustGoOn = true;
      // At exit Node restores the terminal's settings, and aborts if the terminal has gone.
      const terminals = [0, 1, 2].filter(isatty);
      process.on("SIGHUP", ignore).once("exit", () => {
        for (const fd of terminals) if (!isatty(fd)) closeSync(fd);
      });
      // Node waits for each write to a terminal, so a stalled one would freeze the process. A file stream
      // writes on another thread. One stream serves both outputs, which keeps their lines in order.
      let terminal: Writable | undefined;
      for (const name of ["stdout", "stderr"] as const) {
        const { isTTY, fd } = process[name];
        if (!isTTY || process.platform === "win32") continue;
        terminal ??= createWriteStream("", { fd, autoClose: false }).on("error", ignore);
        streams[name] = terminal;
      }
    },
  };
}
