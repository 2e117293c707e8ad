// Reads sites.csv, which has one row for each network, and do-not-scan.txt.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RunError } from "@pulumi/pulumi";
import { scope } from "pulumi-pentest";

export interface Site {
  name: string;
  networks: string[];
  /** The Runner that starts the site's pentests. */
  runnerName: string;
  timeZone: string;
}

const read = (file: string) => readFileSync(join(__dirname, file), "utf8");

export const doNotScan = scope.parse(read("do-not-scan.txt"));

export const sites: Site[] = [];

for (const { scope: networks, cells } of scope.rowsFromCsv(read("sites.csv"), "prefix")) {
  const mistake = (text: string) => new RunError(`sites.csv: the row of ${networks[0]} ${text}.`);
  const [name, runnerName, timeZone] = ["site", "runner", "time zone"].map((heading) => {
    const [, cell] = Object.entries(cells).find(([key]) => key.toLowerCase() === heading) ?? [];
    if (!cell) throw mistake(`has nothing under the heading "${heading}"`);
    return cell;
  });
  const site = sites.find((other) => other.name.toLowerCase() === name.toLowerCase());
  if (site === undefined) sites.push({ name, networks, runnerName, timeZone });
  else if (site.runnerName === runnerName && site.timeZone === timeZone) site.networks.push(...networks);
  else throw mistake("has another runner or time zone than the first row of its site");
}
