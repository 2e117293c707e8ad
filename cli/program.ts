import { Command, CommanderError } from "commander";
import { describeError } from "../provider/common/error";
import { escapeUnprintable } from "../provider/common/text";
import { commands as coverage } from "./coverage/commands";
import { commands as doctor } from "./doctor/commands";
import { commands as exporting } from "./export/commands";
import { commands as flags } from "./flags/commands";
import { commands as gate } from "./gate/commands";
import { commands as incident } from "./incident/commands";
import { commands as init } from "./init/commands";
import { EXIT, type ExitCode, type Io, printLines } from "./io";
import { commands as review } from "./review/commands";
import { commands as sandbox } from "./sandbox/commands";
import { commands as status } from "./status/commands";

/** In the order of `--help`. */
const FEATURES = [init, review, gate, status, coverage, incident, exporting, flags, doctor, sandbox];

export async function run(argv: string[], io: Io): Promise<number> {
  let code: ExitCode = EXIT.fine;
  const program = defineProgram(io, (exitCode) => {
    code = exitCode;
  });
  try {
    await program.parseAsync(argv, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    printLines(io.stderr, `error: ${describeError(error)}`);
    return EXIT.failed;
  }
}

export function defineProgram(io: Io, onExit: (code: ExitCode) => void): Command {
  const program = new Command("pulumi-pentest")
    .description("Review, apply, watch and stop the pentests that Pulumi manages.")
    .version(require("pulumi-pentest/package.json").version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => io.stdout.write(text),
      writeErr: (text) => io.stderr.write(text),
      outputError: (text, write) => write(text.split("\n").map(escapeUnprintable).join("\n")),
    })
    .addHelpText(
      "after",
      "\nThe service is named by PENTEST_BASE_URL (or --base-url) and PENTEST_API_KEY.\n" +
        "For several, set PENTEST_CONNECTIONS to URL=KEY_VARIABLE pairs with commas, or repeat --connection.\n" +
        "Exit codes: 0 fine, 1 the job could not be done, 2 --fail-on, --fail-on-gap or --check found something.",
    );
  for (const addTo of FEATURES.flat()) addTo(program, async (work) => onExit(await work(io)));
  return program;
}
