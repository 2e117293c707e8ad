import * as pulumi from "@pulumi/pulumi";
import { describeProblem } from "../provider/common/problem";
import type { ScheduleWindow } from "./schedule";

/** A site that needs a day to start on. It may have other members, which `rota` keeps. */
export interface RotaSite {
  name: string;
  /** Sites with the same Runner get days on which their pentests cannot meet. */
  runnerName: string;
  window: ScheduleWindow;
  /** In minutes. Give the site's template the same value. */
  maximumRunTime: number;
  every: "week" | "month";
  /** A day of its own, such as `"Tue"` or `15`, which it keeps. An empty string is none. */
  startOn?: string | number;
}

/**
 * Gives each site a `startOn`, so that no two need one Runner at the same time. Each gets the first day that the
 * sites before it have left free, so a site that is added at the end moves no other. It reads no clock and no service.
 * If the sites do not fit, the error says what would.
 *
 * @example
 * for (const { name, startOn, window } of pentest.rota(sites))
 *   new pentest.Schedule(name, { template: templates[name], startOn, window });
 */
export function rota<Site extends RotaSite>(sites: readonly Site[]): (Site & { startOn: string | number })[] {
  // A program without a rota need not load the calendar.
  const {
    planRota,
  }: typeof import("../provider/model/schedule/rota") = require("../provider/model/schedule/rota");
  const { value: starts, problems } = planRota(sites);
  // Pulumi prints a `RunError` without a stack trace.
  if (starts === undefined)
    throw new pulumi.RunError(problems.map((problem) => `rota: ${describeProblem(problem)}`).join("\n"));
  return sites.map((site, index) => ({ ...site, startOn: starts[index] ?? "" }));
}
