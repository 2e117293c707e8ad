import type { ExitCode, Io } from "../io";
import { type HaltOptions, PAUSE, runHalt } from "./halting";

export function run(io: Io, options: HaltOptions, opIds: string[]): Promise<ExitCode> {
  return runHalt(io, PAUSE, options, opIds);
}
