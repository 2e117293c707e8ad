import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";

const config = new pulumi.Config();
const websites = pentest.getAssetGroupOutput({ name: config.get("assetGroup") ?? "Public websites" });

// It starts paused, so that the firewall can first be opened to the address that the portal shows.
// Then run `pulumi config set paused false` and `pulumi up`: that resumes it, and launches nothing.
const op = new pentest.Op("perimeter", {
  opType: "ExternalAttack",
  assetGroupUuid: websites.uuid,
  maximumRunTime: 480,
  startPaused: config.getBoolean("paused") ?? true,
});

export const opId = op.opId;
export const state = op.opState;
