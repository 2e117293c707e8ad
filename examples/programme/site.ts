import * as pulumi from "@pulumi/pulumi";
import * as pentest from "pulumi-pentest";

export interface SiteArgs {
  networks: string[];
  /** The Runner that starts the site's pentests. */
  runnerName: string;
  /** Days of the week, or one day of the month. */
  startOn: string | number;
  window: pentest.ScheduleWindow;
}

/** One site: the team's standard template, and a weekly pentest in the site's own hours. */
export class Site extends pulumi.ComponentResource {
  readonly schedule: pentest.Schedule;

  constructor(name: string, args: SiteArgs, opts?: pulumi.ComponentResourceOptions) {
    super("programme:index:Site", name, {}, opts);
    const { networks, runnerName, ...when } = args;
    const template = new pentest.OpTemplate(
      name,
      {
        opParamMaxScope: networks,
        runnerName,
        featureFlags: { ntlm_relay: true, zerologon: false },
        maximumRunTime: 600,
      },
      { parent: this },
    );
    this.schedule = new pentest.Schedule(name, { template, ...when }, { parent: this });
    this.registerOutputs();
  }
}
