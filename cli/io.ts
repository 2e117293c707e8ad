import type { Env } from "../provider/api/env";
import type { Runtime } from "../provider/api/runtime";

interface Sink {
  write(text: string): unknown;
  /** Waits until the reader has taken what was written, or has gone. */
  flush?(): Promise<unknown>;
  isTTY?: boolean;
}

/** The environment and the streams of one command. Results go to `stdout`, progress and errors to `stderr`. */
export interface Io {
  env: Env;
  stdin(): AsyncIterable<Buffer> & { isTTY?: boolean };
  stdout: Sink;
  stderr: Sink;
  /** After this call, the command goes on even if the terminal hangs up, or an output is closed, full or stalled. */
  outliveTerminal?(): void;
  /** In place of the real network and clock. */
  runtime?: Runtime;
}

export const EXIT = { fine: 0, failed: 1, thresholdReached: 2 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export const FORMATS = ["markdown", "text", "json"] as const;

export type Format = (typeof FORMATS)[number];

export interface ServiceOptions {
  baseUrl?: string;
  /** Each is `URL=KEY_VARIABLE`. */
  connection?: string[];
}

export function printLines(sink: Sink, ...lines: string[]): void {
  sink.write(`${lines.join("\n")}\n`);
}
