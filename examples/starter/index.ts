import * as pentest from "pulumi-pentest";
import { doNotScan, sites } from "./sites";

// The rota gives each site a night of its own on its Runner. A site that is added at the end moves no other.
const rota = pentest.rota(
  sites.map((site) => ({
    ...site,
    every: "week" as const,
    window: { from: "22:00", to: "05:00", timeZone: site.timeZone },
    maximumRunTime: 300,
  })),
);

for (const { name, networks, runnerName, maximumRunTime, startOn, window } of rota) {
  // Add featureFlags here. `pulumi-pentest flags` lists those of your service.
  const template = new pentest.OpTemplate(name, {
    opParamMaxScope: networks,
    opParamBlacklist: pentest.scope.intersect(doNotScan, networks),
    runnerName,
    maximumRunTime,
  });
  new pentest.Schedule(name, { template, startOn, window });
}
