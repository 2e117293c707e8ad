import type { ExitCode, Io } from "../io";
import { type HaltCommand, type HaltOptions, runHalt } from "./halting";

const PAUSE: HaltCommand = {
  action: "pause",
  doing: "Pausing",
  done: "Paused",
  undone: "running",
  otherwise: "Pause it in the portal, or stop it.",
  advice: "What cannot be paused can be stopped, with `pulumi-pentest stop OP_ID`.",
};

export function run(io: Io, options: HaltOptions, opId?: string): Promise<ExitCode> {
  return runHalt(io, PAUSE, options, opId);
}
