import { declareCommand } from "../command";
import { FORMATS } from "../io";
import { choice, type DeclaredOption, repeatable, SERVICE_OPTIONS, text, toggle } from "../options";

const REPORT_OPTIONS = {
  ...SERVICE_OPTIONS,
  format: choice("<format>", "text on a terminal, otherwise markdown", FORMATS),
  failOn: choice("<level>", "exit with 2 at this level or worse", ["caution", "danger"]),
  strict: toggle("exit with 1 if anything could not be seen"),
};

function requiredText(placeholder: string, description: string): DeclaredOption<string> {
  return { create: (flag) => text(placeholder, description).create(flag).makeOptionMandatory(), absent: "" };
}

export const commands = [
  declareCommand({
    usage: "review [file]",
    description: "Explain what a change would attack, launch and cancel",
    example: "pulumi-pentest review --stack prod --base origin/main --fail-on danger",
    options: {
      stack: text(
        "<name>",
        "preview this stack, in place of reading `pulumi preview --json` from a file or a pipe",
      ),
      base: text("<ref>", "compare the guardrails with those of this git commit (needs --stack)"),
      baseConfig: repeatable(
        "<file>",
        "compare the guardrails with those of this Pulumi.<stack>.yaml or Pulumi.yaml",
      ),
      savePlan: text("<file>", "save the reviewed plan, for apply (needs --stack)"),
      ...REPORT_OPTIONS,
    },
    load: (): typeof import("./review") => require("./review"),
  }),
  declareCommand({
    usage: "apply",
    description: "Apply a plan that review saved, and nothing else",
    example: "pulumi-pentest apply --stack prod --plan plan.json",
    options: {
      stack: requiredText("<name>", "the stack that the plan was saved for"),
      plan: requiredText("<file>", "the file that review --save-plan wrote"),
      undoPortalEdits: toggle("apply it even if it undoes portal edits that attacked less"),
    },
    load: (): typeof import("./apply") => require("./apply"),
  }),
  declareCommand({
    usage: "reconcile",
    description: "Bring the schedules into line with the last apply, plus any new hold or freeze",
    example: "pulumi-pentest reconcile --stack prod",
    options: { stack: requiredText("<name>", "the stack whose schedules to reconcile") },
    load: (): typeof import("./reconcile") => require("./reconcile"),
  }),
  declareCommand({
    usage: "drift [file]",
    description: "Grade what the portal has changed since the stack last saw it",
    example: "pulumi-pentest drift --stack prod --fail-on caution",
    options: {
      stack: text(
        "<name>",
        "export this stack, in place of reading `pulumi stack export` from a file or a pipe",
      ),
      ...REPORT_OPTIONS,
    },
    load: (): typeof import("./drift") => require("./drift"),
  }),
];
