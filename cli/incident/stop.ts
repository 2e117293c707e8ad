import type { ExitCode, Io } from "../io";
import { type HaltOptions, runHalt, STOP } from "./halting";

export function run(io: Io, options: HaltOptions, opIds: string[]): Promise<ExitCode> {
  return runHalt(io, STOP, options, opIds);
}
