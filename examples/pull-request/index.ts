import * as pentest from "pulumi-pentest";

const office = new pentest.OpTemplate("office", {
  opParamMaxScope: ["10.0.0.0/24", "10.0.9.0/24"],
  opParamBlacklist: ["10.0.9.0/28"], // The door controllers.
  featureFlags: { ntlm_relay: true, zerologon: false },
  maximumRunTime: 240,
});

// A pull request that changes this trigger launches the next pentest when it is merged.
const op = new pentest.Op("quarterly", { template: office, triggers: ["2026-Q4"] });

export const opId = op.opId;
export const agent_script_url = op.agentScriptUrl;
