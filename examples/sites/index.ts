import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";

const config = new pulumi.Config();

// Each region has its own URL and key. The keys stay in the environment, and so out of state.
const regions: Record<string, pentest.Connection> = {
  us: { baseUrl: config.require("usBaseUrl"), apiKeyEnv: "PENTEST_US_KEY" },
  eu: { baseUrl: config.require("euBaseUrl"), apiKeyEnv: "PENTEST_EU_KEY" },
};

const sharedFlags = { password_spray: true, zerologon: false, spray_attempts: 1 };

// To add a site, add a file to scopes/<region>/.
for (const [region, connection] of Object.entries(regions)) {
  const folder = join(__dirname, "scopes", region);
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".txt"))) {
    new pentest.OpTemplate(`${region}-${basename(file, ".txt")}`, {
      opParamMaxScope: readFileSync(join(folder, file), "utf8"),
      featureFlags: sharedFlags,
      maximumRunTime: 240,
      connection,
    });
  }
}
