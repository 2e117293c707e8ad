import * as pulumi from "@pulumi/pulumi";
import { PUBLIC_INPUTS, SCHEDULE_INPUTS } from "../provider/resources/schedule/inputNames";
import type { ConnectionArgs } from "./connection";
import { declare, organization } from "./declare";
import { pick, secretKeysOf } from "./inputs";
import type { OpTemplate } from "./opTemplate";
import { nullsToUndefined } from "./outputs";
import { resumeStackTraces } from "./stackTraces";

/** Hours of the week by a zone's clocks. */
export interface ScheduleWindow {
  /** The days on which it opens, such as `"Mon-Thu"`. Left out, every day. */
  days?: string;
  /** Such as `"22:00"`. */
  from: string;
  /** A time before `from` is on the next day. */
  to: string;
  /** Such as `"Europe/Berlin"`. */
  timeZone: string;
}

/** Cron lines in UTC: five fields of numbers, ranges, lists and `*`, with 0 as the minute and for Sunday. */
export interface ScheduleCron {
  /** Launches a pentest, unless the last one is still live. */
  run: string;
  pause?: string;
  resume?: string;
  cancel?: string;
}

export interface ScheduleArgs {
  /**
   * An `OpTemplate` of this program. The schedule pins its whole form: the code may widen that, and the portal
   * may only narrow it. An internal type needs a Runner.
   */
  template: OpTemplate | pulumi.Input<string>;
  /**
   * When it launches, as `window` opens: days of the week, one day of the month from 1 to 28, or one date, on which it
   * launches once. If the window is closed on that day of the month, the pentest waits, paused, for the next opening.
   * @example "Mon"
   * @example "2027-01-12"
   */
  startOn?: pulumi.Input<string | number>;
  /** It attacks only in these hours, in every season: it pauses at each close, and resumes at each opening. */
  window?: pulumi.Input<ScheduleWindow>;
  /**
   * Pause in as many closed hours as one cron line can hold, so that a pentest which its Runner starts late
   * is soon paused. The service may send mail for each firing.
   * @default true
   */
  pauseHourly?: pulumi.Input<boolean>;
  /** The service's own lines, in place of `startOn` and `window`. */
  cron?: pulumi.Input<ScheduleCron>;
  /**
   * `false` suspends it: its run and its resume are deleted, and its pentest is paused. No value ends a stop,
   * which only `pulumi-pentest enable` or the portal does.
   * @default true
   */
  enabled?: pulumi.Input<boolean>;
  /**
   * Its name in the portal. Another name is a replace.
   * @default "<project>-<stack>-<name>"
   */
  scheduleName?: pulumi.Input<string>;
  /**
   * Take over the schedule that has this name already, and overwrite its actions.
   * @default false
   */
  adopt?: pulumi.Input<boolean>;
  /** The service to use, if not the template's. */
  connection?: pulumi.Input<ConnectionArgs>;
}

const OPTIONAL_OUTPUTS = ["suspendedUntil", "lastTriggeredAt", "lastError"];

/**
 * A recurring pentest, which the service launches by itself. Creating it **starts attacks at the given hours**;
 * deleting it cancels the one that is live.
 *
 * @example
 * new pentest.Schedule("weekly", {
 *   template: internal,
 *   startOn: "Mon",
 *   window: { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" },
 * });
 */
export class Schedule extends pulumi.CustomResource {
  /** Its name in the portal. */
  declare readonly scheduleName: pulumi.Output<string>;
  /** The lines that the service holds, in UTC. Under a freeze, they list the months or dates that are clear. */
  declare readonly cron: pulumi.Output<Partial<ScheduleCron>>;
  /** Whether it would launch: it is not stopped, suspended or frozen. */
  declare readonly enabled: pulumi.Output<boolean>;
  /** From 48 hours before a freeze, when that freeze ends (UTC). It is a secret if the guardrails are. */
  declare readonly suspendedUntil: pulumi.Output<string | undefined>;
  /** When its run last fired (UTC). Set by a refresh. */
  declare readonly lastTriggeredAt: pulumi.Output<string | undefined>;
  /** What the service says of each action that failed when it last fired. Set by a refresh. */
  declare readonly lastError: pulumi.Output<string | undefined>;

  constructor(name: string, args: ScheduleArgs, opts: pulumi.CustomResourceOptions = {}) {
    try {
      super(
        ...declare({
          type: "Schedule",
          name,
          args,
          opts,
          inputNames: SCHEDULE_INPUTS,
          outputNames: ["scheduleName", "cron", "enabled", ...OPTIONAL_OUTPUTS],
          insteadOfImport: "Set scheduleName and adopt: true to take over a schedule.",
          finish(inputs, options, context) {
            inputs.organization = organization();
            const secrets = [context.secretInputs, secretKeysOf(pick(inputs, PUBLIC_INPUTS))];
            context.secretInputs = Promise.all(secrets).then((lists) => lists.flat());
            return {
              ...options,
              // `--replace` bypasses `diff`, and would otherwise delete the schedule that it has just adopted.
              deleteBeforeReplace: true,
              // Deleting a template deletes no schedule, which would go on launching.
              deletedWith: undefined,
            };
          },
        }),
      );
    } finally {
      resumeStackTraces();
    }
    nullsToUndefined(this, OPTIONAL_OUTPUTS);
  }
}
