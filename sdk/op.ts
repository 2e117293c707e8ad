import * as pulumi from "@pulumi/pulumi";
import { isObject } from "../provider/common/values";
import { MODULE } from "../provider/host/contract";
import type { Form } from "../provider/model/form/types";
import type { ConnectionArgs } from "./connection";
import type { OpFormArgs } from "./formArgs";
import type { OpTemplate } from "./opTemplate";
import { nullsToUndefined, outputs } from "./outputs";
import { buildProps } from "./props";
import { STUBS } from "./stub";

export interface OpArgs extends OpFormArgs {
  /**
   * An `OpTemplate`, or a template's uuid. The launch takes its whole form at that moment, with this Op's
   * own fields on top. Editing the template later launches nothing.
   */
  template?: OpTemplate | pulumi.Input<string>;
  /**
   * Any values. A change to them cancels this pentest, if it is live, and launches another.
   * @example [releaseVersion]
   */
  triggers?: pulumi.Input<readonly unknown[]>;
  /**
   * End the pentest's name with `[iac:…]`, by which an interrupted launch is found again instead of being
   * repeated. `false` sends the exact name and gives up that protection.
   * @default true
   */
  launchTag?: pulumi.Input<boolean>;
  /** The service to use, if not the template's or the one in stack config or the environment. */
  connection?: pulumi.Input<ConnectionArgs>;
}

const OPTIONAL_OUTPUTS = [
  ...["opState", "agentScriptUrl", "hostsCount", "weaknessesCount"],
  ...["scheduledAt", "launchedAt", "completedAt", "etlCompletedAt", "canceledAt"],
];

/**
 * One launch of a pentest. Creating it **starts an attack**; deleting it cancels the attack if it is still
 * live. It launches again only when its own form or `triggers` change, or it names another template.
 *
 * @example
 * const op = new pentest.Op("release", { template: internal, triggers: ["v1.4.0"] });
 * export const agent_script_url = op.agentScriptUrl;
 */
export class Op extends pulumi.dynamic.Resource {
  /** The pentest's id, for `pulumi-pentest wait` and the look-ups. */
  declare readonly opId: pulumi.Output<string>;
  /** Its name in the portal, with the launch tag. */
  declare readonly name: pulumi.Output<string>;
  /** Its state at launch, or at the last refresh. */
  declare readonly opState: pulumi.Output<string | undefined>;
  /** The script that starts the agent inside your network. A secret. External types have none. */
  declare readonly agentScriptUrl: pulumi.Output<string | undefined>;
  /** What was sent, without passwords, for an audit. A secret for good if any other field was one. */
  declare readonly launchedForm: pulumi.Output<Omit<Form, "passwordsToSpray">>;
  /** When it was scheduled (UTC). Set by a refresh, like the other times and counts. */
  declare readonly scheduledAt: pulumi.Output<string | undefined>;
  /** When the attack began (UTC). */
  declare readonly launchedAt: pulumi.Output<string | undefined>;
  /** When the attack ended (UTC). */
  declare readonly completedAt: pulumi.Output<string | undefined>;
  /** When the results were ready (UTC). */
  declare readonly etlCompletedAt: pulumi.Output<string | undefined>;
  /** When it was cancelled (UTC). */
  declare readonly canceledAt: pulumi.Output<string | undefined>;
  /** How many hosts it reached. */
  declare readonly hostsCount: pulumi.Output<number | undefined>;
  /** How many weaknesses it found. */
  declare readonly weaknessesCount: pulumi.Output<number | undefined>;

  constructor(name: string, args: OpArgs, opts: pulumi.CustomResourceOptions = {}) {
    // Not `instanceof`: the template may come from another copy of this package.
    const handover = pulumi.Resource.isInstance(args.template)
      ? (args.template as Partial<OpTemplate>).handover?.()
      : undefined;
    const extra = {
      ...handover?.inputs,
      triggers: spellOutDates(args.triggers),
      organization: pulumi.getOrganization(),
    };
    const props = buildProps({ kind: "Op", name, args, opts, extra, inherited: handover?.connection });
    // `--replace` bypasses `diff`, and would otherwise launch the new pentest beside the old one.
    const safeOpts = pulumi.mergeOptions(opts, {
      deleteBeforeReplace: true,
      additionalSecretOutputs: ["agentScriptUrl"],
    });
    super(
      STUBS.Op,
      name,
      { ...outputs(["opId", "name", "launchedForm", ...OPTIONAL_OUTPUTS]), ...props },
      safeOpts,
      MODULE,
      "Op",
    );
    nullsToUndefined(this, OPTIONAL_OUTPUTS);
  }
}

/** Pulumi turns every `Date` into `{}`, which would never trigger anything. */
function spellOutDates(value: unknown): unknown {
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return value.map(spellOutDates);
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, spellOutDates(member)]));
}
