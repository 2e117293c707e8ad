import { declareCommand } from "../command";
import {
  choice,
  repeatable,
  SERVICE_OPTIONS,
  TABLE_OPTIONS,
  text,
  toggle,
  wholeNumber,
  withDefault,
} from "../options";

export const commands = [
  declareCommand({
    usage: "status",
    description: "Show whether each schedule ran, what is open, and who must fix it",
    example: "pulumi-pentest status --fix-within critical=7,high=30 --check",
    options: {
      ...SERVICE_OPTIONS,
      since: text("<date>", "the start of the period, in UTC (default: 90 days before its end)"),
      until: text("<date>", "the end of the period, in UTC (default: now)"),
      schedule: repeatable("<name>", "only this schedule, and what it found"),
      maxIdle: withDefault(
        wholeNumber("<days>", "a stopped or suspended schedule is unhealthy after this long", 36_500),
        45,
      ),
      accept: repeatable("<file>", "accepted risks, as in wait"),
      fixWithin: text("<severity=days,...>", "a weakness that is not accepted is overdue after this long"),
      inventory: text("<file>", "a CSV of networks and their owners"),
      ...TABLE_OPTIONS,
      ownerColumn: text("<name>", "with --column, the column of the owners"),
      owner: repeatable(
        "<name>",
        "only this owner's weaknesses, and the schedules that reach their networks",
      ),
      perOwner: text("<dir>", "write a report for each owner into this folder"),
      rules: repeatable(
        "<file>",
        "name each pentest that broke the guardrails of this stack's or project's file",
      ),
      check: toggle("exit with 2 if a schedule is unhealthy, a weakness overdue or a rule broken"),
      format: withDefault(
        choice("<format>", "of the report", ["text", "markdown", "json", "csv", "html"]),
        "text",
      ),
    },
    load: (): typeof import("./status") => require("./status"),
  }),
];
