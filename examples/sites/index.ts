import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";
import { parse } from "yaml";
import { Site } from "./site";

interface Entry {
  region: string;
  maximumRunTime?: number;
}

const config = new pulumi.Config();
const read = (file: string) => readFileSync(join(__dirname, file), "utf8");

// Each region has its own URL and key. The keys stay in the environment, and so out of state.
const regions = new Map<string, pentest.Connection>([
  ["us", { baseUrl: config.require("usBaseUrl"), apiKeyEnv: "PENTEST_US_KEY" }],
  ["eu", { baseUrl: config.require("euBaseUrl"), apiKeyEnv: "PENTEST_EU_KEY" }],
]);

const entries: Record<string, Entry> = parse(read("sites.yaml"));
const inventory = pentest.scope.rowsFromCsv(read("ipam.csv"), "prefix");
const doNotScan = pentest.scope.parse(read("do-not-scan.txt"));

// Every entry is checked before any site is made.
const sites = Object.entries(entries).map(([name, { region, maximumRunTime, ...rest }]) => {
  const mistake = (text: string) => new pulumi.RunError(`sites.yaml: ${name} ${text}.`);
  const connection = regions.get(region);
  if (Object.keys(rest).length > 0) throw mistake(`has the unknown key ${Object.keys(rest).join(", ")}`);
  if (!connection) throw mistake(`needs one of the regions ${[...regions.keys()].join(", ")}`);
  const rows = inventory.filter(({ cells }) => cells.Site?.toLowerCase() === name.toLowerCase());
  if (rows.length === 0) throw mistake('is in no row of ipam.csv, under the heading "Site"');
  const networks = rows.flatMap(({ scope }) => scope);
  return { name, args: { networks, doNotScan, connection, maximumRunTime } };
});

export const templates = Object.fromEntries(
  sites.map(({ name, args }) => [name, new Site(name, args).template.uuid]),
);

/** The networks of the inventory that belong to no site yet. */
export const unassigned = pentest.scope.subtract(
  inventory.flatMap(({ scope }) => scope),
  sites.flatMap(({ args }) => args.networks),
);
