import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as pentest from "pulumi-pentest";
import { Site } from "./site";

// The nightly job holds this same file against the pentests that ran.
const inventory = pentest.scope.fromCsv(readFileSync(join(__dirname, "inventory.csv"), "utf8"), "prefix");

const berlin = new Site("berlin", {
  networks: pentest.scope.intersect(inventory, "10.1.0.0/16"),
  runnerName: "berlin-runner",
  startOn: "Mon",
  window: { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" },
});

const chicago = new Site("chicago", {
  networks: pentest.scope.intersect(inventory, "10.2.0.0/16"),
  runnerName: "chicago-runner",
  startOn: "Sat",
  window: { days: "Sat", from: "08:00", to: "20:00", timeZone: "America/Chicago" },
});

export const cron = { berlin: berlin.schedule.cron, chicago: chicago.schedule.cron };
