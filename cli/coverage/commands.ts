import { declareCommand } from "../command";
import { choice, repeatable, SERVICE_OPTIONS, text, toggle, wholeNumber, withDefault } from "../options";

/** The options of every command that reads an inventory. */
export const TABLE_OPTIONS = {
  column: text("<name>", "read the inventory as CSV, with the networks in this column"),
  maskColumn: text("<name>", "with --column, the column of the prefix lengths or masks"),
  lastColumn: text("<name>", "with --column, the column of each range's last address"),
};

export const commands = [
  declareCommand({
    usage: "coverage <inventory>",
    description: "Show when each network of an inventory was last in a pentest's scope",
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
      failOnGap: toggle("exit with 2 unless every network is tested or excluded"),
      format: withDefault(choice("<format>", "of the report", ["text", "json", "csv", "html"]), "text"),
    },
    load: (): typeof import("./coverage") => require("./coverage"),
  }),
];
