import { Command, CommanderError } from "commander";
import { describeError } from "../provider/common/error";
import { escapeUnprintable } from "../provider/common/text";
import { EXIT, type ExitCode, FORMATS, type Io, printLines } from "./io";
import { choice, collect, positiveNumber, wholeNumber } from "./options";

/** Runs the command line. Each command's module is loaded only when it runs, which keeps `--help` quick. */
export async function run(argv: string[], io: Io): Promise<number> {
  let code: ExitCode = EXIT.fine;
  const program = defineProgram(io, async (name, args, options) => {
    code = await require(`./commands/${name}`).run(io, options, ...args);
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

type Dispatch = (name: string, args: unknown[], options: object) => Promise<void>;

export function defineProgram(io: Io, dispatch: Dispatch): Command {
  const program = new Command("pulumi-pentest")
    .description("Review, watch and stop the pentests that Pulumi manages.")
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
        "Exit codes: 0 fine, 1 the job could not be done, 2 the threshold of --fail-on or --fail-on-gap was reached.",
    );
  const define = (usage: string, description: string, example: string): Command => {
    const command = program
      .command(usage)
      .description(description)
      .addHelpText("after", `\nExample:\n  ${example}`);
    if (command.name() !== "sandbox")
      command
        .option("--base-url <url>", "the service, in place of PENTEST_BASE_URL")
        .option(
          "--connection <url=variable>",
          "a service, and the variable that holds its key (repeatable)",
          collect,
        );
    return command.action(() => dispatch(command.name(), command.processedArgs, command.opts()));
  };
  const graded = (command: Command): Command =>
    command
      .addOption(choice("--format <format>", "text on a terminal, otherwise markdown", FORMATS))
      .addOption(choice("--fail-on <level>", "exit with 2 at this level or worse", ["caution", "danger"]))
      .option("--strict", "exit with 1 if anything could not be seen");

  graded(
    define(
      "review [file]",
      "Explain what a preview would attack, launch and cancel",
      "pulumi preview --json --show-sames --show-replacement-steps | pulumi-pentest review --fail-on danger",
    ),
  ).option("--base-config <file>", "the stack's config file from the base branch, to compare guardrails");
  graded(
    define(
      "drift [file]",
      "Grade what the portal has changed since the stack last saw it",
      "pulumi stack export | pulumi-pentest drift --fail-on caution",
    ),
  );
  define(
    "wait <op-id>",
    "Wait for a pentest's results, and summarise them",
    'pulumi-pentest wait "$(pulumi stack output opId)" --fail-on high --reports reports',
  )
    .addOption(
      choice("--format <format>", "of the summary", [...FORMATS, "sarif", "junit", "csv"]).default("text"),
    )
    .addOption(
      choice("--fail-on <severity>", "exit with 2 at this severity or worse", [
        "low",
        "medium",
        "high",
        "critical",
      ]),
    )
    .option("--baseline <op-id|file>", "count only what is new or worse since this pentest, or its JSON")
    .option("--accept <file>", "accepted risks in YAML or JSON, each with an owner, a reason and an end")
    .option("--ignore <vuln-id>", "leave this vulnerability out, on every host (repeatable)", collect)
    .option(
      "--min-hosts <count>",
      "fail if fewer hosts were reached",
      wholeNumber(Number.MAX_SAFE_INTEGER),
      1,
    )
    .option("--timeout <minutes>", "fail if the results take longer", positiveNumber, 1440)
    .option("--reports <dir>", "save the report archive in this folder")
    .option("--sarif-anchor <file>", "the repository's file that SARIF results point to", "Pulumi.yaml");
  define(
    "coverage <inventory>",
    "Show when each network of an inventory was last in a pentest's scope",
    "pulumi-pentest coverage ipam.csv --column prefix --format html > coverage.html",
  )
    .option("--column <name>", "read the inventory as CSV, with the networks in this column")
    .option("--max-age <days>", "an older pentest is stale", wholeNumber(36_500), 90)
    .option("--fail-on-gap", "exit with 2 unless every network is tested")
    .addOption(choice("--format <format>", "of the report", ["text", "json", "csv", "html"]).default("text"));
  define("list", "List pentests, newest first, with state and scope", "pulumi-pentest list --live")
    .option("--live", "only those that have not stopped")
    .option("--since <date>", "only those created on or after this date or time, in UTC")
    .addOption(choice("--format <format>", "of the list", ["text", "json", "csv"]).default("text"));
  const halting = (command: Command): Command =>
    command
      .option("--all", "every live pentest of each account, whoever launched it")
      .option("--schedules", "with --all, first disable every schedule")
      .option("--yes", "confirm --all");
  halting(
    define(
      "pause [op-id]",
      "Pause one live pentest, or all, and wait until they pause",
      "pulumi-pentest pause --all --yes",
    ),
  );
  halting(
    define(
      "stop [op-id]",
      "Cancel one live pentest, or all, and wait until they stop",
      "pulumi-pentest stop --all --yes",
    ),
  );
  define(
    "resume <op-id>",
    "Resume a paused pentest. It reads no stack, so no guardrail applies",
    'pulumi-pentest resume "$(pulumi stack output opId)"',
  );
  define(
    "export",
    "Print a TypeScript program that adopts the account's templates and schedules",
    "pulumi-pentest export > index.ts",
  );
  define(
    "flags",
    "List the feature flags, with type, risk and description",
    "pulumi-pentest flags | grep -w high",
  );
  define("doctor", "Check the URL, the key and what the service offers", "pulumi-pentest doctor");
  define(
    "sandbox",
    "Serve a stand-in for the service on loopback",
    "pulumi-pentest sandbox --dialect spec --fault create_op:reset:after",
  )
    .addOption(choice("--dialect <dialect>", "what it offers", ["spec", "full", "product"]).default("full"))
    .option("--port <port>", "on 127.0.0.1 (default: a free one)", wholeNumber(65_535))
    .option(
      "--pentests <count>",
      "start with this many running, to practise stopping them",
      wholeNumber(65_536),
    )
    .option("--rate-limit <per-second>", "answer requests beyond this rate with a 429", positiveNumber)
    .option("--latency <ms>", "added to every request", wholeNumber(3_600_000))
    .option(
      "--fault <operation:reply[:after]>",
      "spoil one reply, after carrying it out if :after (repeatable)",
      collect,
    );
  return program;
}
