import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";

export interface SiteArgs {
  networks: string[];
  doNotScan: string[];
  connection: pentest.Connection;
  /** In minutes. The default is 240. */
  maximumRunTime?: number;
}

/** One site, with the team's standard template for an internal pentest. */
export class Site extends pulumi.ComponentResource {
  readonly template: pentest.OpTemplate;

  constructor(name: string, args: SiteArgs, opts?: pulumi.ComponentResourceOptions) {
    super("sites:index:Site", name, {}, opts);
    this.template = new pentest.OpTemplate(
      name,
      {
        opParamMaxScope: pentest.scope.subtract(args.networks, args.doNotScan),
        // Excluded too, so that they stay safe if a launch or the portal widens the scope.
        opParamBlacklist: args.doNotScan,
        featureFlags: { password_spray: true, zerologon: false, spray_attempts: 1 },
        maximumRunTime: args.maximumRunTime ?? 240,
        connection: args.connection,
      },
      { parent: this },
    );
    this.registerOutputs();
  }
}
