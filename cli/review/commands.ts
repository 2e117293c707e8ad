import { declareCommand } from "../command";
import { FORMATS } from "../io";
import { choice, repeatable, SERVICE_OPTIONS, toggle } from "../options";

const REPORT_OPTIONS = {
  ...SERVICE_OPTIONS,
  format: choice("<format>", "text on a terminal, otherwise markdown", FORMATS),
  failOn: choice("<level>", "exit with 2 at this level or worse", ["caution", "danger"]),
  strict: toggle("exit with 1 if anything could not be seen"),
};

export const commands = [
  declareCommand({
    usage: "review [file]",
    description: "Explain what a preview would attack, launch and cancel",
    example:
      "pulumi preview --json --show-sames --show-replacement-steps | pulumi-pentest review --fail-on danger",
    options: {
      ...REPORT_OPTIONS,
      baseConfig: repeatable(
        "<file>",
        "the base branch's Pulumi.<stack>.yaml or Pulumi.yaml, to compare guardrails",
      ),
    },
    load: (): typeof import("./review") => require("./review"),
  }),
  declareCommand({
    usage: "drift [file]",
    description: "Grade what the portal has changed since the stack last saw it",
    example: "pulumi stack export | pulumi-pentest drift --fail-on caution",
    options: REPORT_OPTIONS,
    load: (): typeof import("./drift") => require("./drift"),
  }),
];
