import { declareCommand } from "../command";
import { choice, withDefault } from "../options";

export const commands = [
  declareCommand({
    usage: "init [dir]",
    description: "Write a starter project: sites, guardrails, schedules and a pipeline",
    example: "pulumi-pentest init ../pentests --ci gitlab",
    options: {
      ci: withDefault(choice("<system>", "where the pipeline runs", ["github", "gitlab"]), "github"),
    },
    load: (): typeof import("./init") => require("./init"),
  }),
];
