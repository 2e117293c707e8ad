import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";

const config = new pulumi.Config();
const version = config.require("version");

// The baseline is the pentest of the last release that passed. The pipeline sets `passed` only then, and any other
// run carries the stack's own output forward. An id, unlike a file of findings, tells its readers nothing.
const self = new pulumi.StackReference(
  `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`,
);
export const baseline = config.get("passed") ?? self.getOutput("baseline").apply((id) => id ?? "");

const staging = new pentest.OpTemplate(
  "staging",
  {
    opParamMaxScope: ["10.20.0.0/22"],
    featureFlags: { zerologon: false },
    maximumRunTime: 120,
  },
  // A file backend cannot be read while a step writes to it, so no step starts before the baseline is read.
  { dependsOn: self },
);

// A new version launches a pentest. The same version again, as in a re-run, launches nothing.
const op = new pentest.Op("release", {
  template: staging,
  opName: `Release ${version}`,
  triggers: [version],
});

export const opId = op.opId;
export const agent_script_url = op.agentScriptUrl;

// In a re-run the pentest may be under way or over, and its agent must not be started again.
export const waitsForAgent = pentest
  .getPentestOutput({ opId })
  .apply(({ state }) => ["scheduled", "preparing", "installation_needed"].includes(state ?? ""));
