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
    usage: "coverage <inventory>",
    description: "Show when each network of an inventory was last tested",
    example: "pulumi-pentest coverage ipam.csv --column prefix --format html > coverage.html",
    options: {
      ...SERVICE_OPTIONS,
      ...TABLE_OPTIONS,
      accountColumn: text(
        "<name>",
        "with --column, the column of each network's account: its URL, company or key variable",
      ),
      exclude: repeatable("<file>", "a scope file of addresses that are out of scope on purpose"),
      until: text("<date>", "the end of the period, in UTC (default: now)"),
      maxAge: withDefault(wholeNumber("<days>", "an older pentest is stale", 36_500), 90),
      rules: repeatable(
        "<file>",
        "a stack's or project's config file, whose freezes do not count towards --max-age",
      ),
      failOnGap: toggle("exit with 2 unless every network is tested or excluded"),
      format: withDefault(
        choice("<format>", "of the report", ["text", "markdown", "json", "csv", "html"]),
        "text",
      ),
    },
    load: (): typeof import("./coverage") => require("./coverage"),
  }),
];
