import type { ExitCode, Io } from "../io";
import { type HaltCommand, type HaltOptions, runHalt } from "./halting";

const STOP: HaltCommand = {
  action: "cancel",
  doing: "Cancelling",
  done: "Stopped",
  undone: "live",
  otherwise: "Stop it in the portal.",
  advice: "Run this again, or use the portal.",
};

export function run(io: Io, options: HaltOptions, opId?: string): Promise<ExitCode> {
  return runHalt(io, STOP, options, opId);
}
