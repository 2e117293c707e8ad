/**
 * How a feature declares a command. The compiler checks the declaration against what the command's `run` takes.
 * Commander's own typings infer options from their flags, so a misspelt `--fail-on` would compile, and gate nothing.
 * @module
 */
import type { Command } from "commander";
import type { ExitCode, Io } from "./io";
import type { DeclaredOption } from "./options";

/** Adds a command to the program. `run` is given the command's work once its arguments are read. */
export type DeclaredCommand = (
  program: Command,
  run: (work: (io: Io) => Promise<ExitCode>) => Promise<void>,
) => void;

/** The name, then the argument that `run` takes after its options: none, `<required>`, `[optional]` or a list. */
type Usage<Args> = Args extends []
  ? string
  : Args extends [string]
    ? `${string} <${string}>`
    : Args extends [string[]]
      ? `${string} <${string}...>` | `${string} [${string}...]`
      : `${string} [${string}]`;

interface CommandSpec<Options, Args extends unknown[]> {
  usage: NoInfer<Usage<Args>>;
  description: string;
  example: string;
  /** One for each member of the options that `run` takes, in the order of `--help`. */
  options: NoInfer<{ [Key in keyof Options]-?: DeclaredOption<Options[Key]> }>;
  /** Called only when the command runs, which keeps `--help` quick. */
  load(): { run: (io: Io, options: Options, ...args: Args) => Promise<ExitCode> };
}

export function declareCommand<Options extends object, Args extends unknown[]>({
  usage,
  description,
  example,
  options,
  load,
}: CommandSpec<Options, Args>): DeclaredCommand {
  return (program, run) => {
    const command = program
      .command(usage)
      .description(description)
      .addHelpText("after", `\nExample:\n  ${example}`);
    for (const [key, option] of Object.entries<DeclaredOption<unknown>>(options))
      command.addOption(option.create(`--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`));
    command.action(() =>
      run((io) => load().run(io, command.opts() as Options, ...(command.processedArgs as Args))),
    );
  };
}
