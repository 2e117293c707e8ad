import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";

const version = new pulumi.Config().require("version");

const staging = new pentest.OpTemplate("staging", {
  opParamMaxScope: ["10.20.0.0/22"],
  featureFlags: { zerologon: false },
  maximumRunTime: 120,
});

// A new version launches a pentest. The same version again, as in a re-run, launches nothing.
const op = new pentest.Op("release", {
  template: staging,
  opName: `Release ${version}`,
  triggers: [version],
});

export const opId = op.opId;
export const agent_script_url = op.agentScriptUrl;
