import { declareCommand } from "../command";
import { choice, repeatable, SERVICE_OPTIONS, text, toggle, withDefault } from "../options";

const HALT_OPTIONS = {
  ...SERVICE_OPTIONS,
  all: toggle("every live pentest of each account, whoever launched it"),
  reaching: repeatable("<scope>", "in place of --all: those that may reach any of these addresses"),
  schedules: toggle("with --all or --reaching, first disable those schedules"),
  yes: toggle("confirm --all or --reaching"),
};

export const commands = [
  declareCommand({
    usage: "list",
    description: "List pentests, newest first, with state and scope",
    example: "pulumi-pentest list --live",
    options: {
      ...SERVICE_OPTIONS,
      live: toggle("only those that have not stopped"),
      since: text("<date>", "only those created on or after this date or time, in UTC"),
      until: text("<date>", "only those created on or before this date or time"),
      schedule: repeatable("<name>", "only those that this schedule launched"),
      reaching: repeatable("<scope>", "only those that may reach any of these addresses"),
      touched: text(
        "<address>",
        "only those that acted on this address between --since and --until, by their logs",
      ),
      format: withDefault(choice("<format>", "of the list", ["text", "json", "csv"]), "text"),
    },
    load: (): typeof import("./list") => require("./list"),
  }),
  declareCommand({
    usage: "pause [op-id...]",
    description: "Pause some live pentests, or all, and wait until they pause",
    example: "pulumi-pentest pause --all --yes",
    options: HALT_OPTIONS,
    load: (): typeof import("./pause") => require("./pause"),
  }),
  declareCommand({
    usage: "stop [op-id...]",
    description: "Cancel some live pentests, or all, and wait until they stop",
    example: "pulumi-pentest stop --all --yes",
    options: HALT_OPTIONS,
    load: (): typeof import("./stop") => require("./stop"),
  }),
  declareCommand({
    usage: "resume <op-id>",
    description: "Resume a paused pentest. It reads no stack, so no guardrail applies",
    example: 'pulumi-pentest resume "$(pulumi stack output opId)"',
    options: SERVICE_OPTIONS,
    load: (): typeof import("./resume") => require("./resume"),
  }),
  declareCommand({
    usage: "enable [name...]",
    description: "Re-enable stopped schedules. They launch again after the next reconcile",
    example: "pulumi-pentest enable programme-prod-berlin",
    options: {
      ...SERVICE_OPTIONS,
      all: toggle("every stopped schedule of each account that code manages"),
      yes: toggle("confirm --all"),
    },
    load: (): typeof import("./enable") => require("./enable"),
  }),
];
