import * as pentest from "pulumi-pentest";

const internal = new pentest.OpTemplate("internal", {
  opParamMaxScope: ["10.0.0.0/16"],
  opParamBlacklist: ["10.0.5.0/24"],
  featureFlags: { ntlm_relay: true, zerologon: false },
  maximumRunTime: 240,
});

const op = new pentest.Op("release", { template: internal, triggers: ["v1.4.0"] });

export const agent_script_url = op.agentScriptUrl;
