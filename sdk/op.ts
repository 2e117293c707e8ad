import * as pulumi from "@pulumi/pulumi";
import { printable } from "../provider/common/text";
import type { Form } from "../provider/model/form/types";
import { OP_INPUTS } from "../provider/resources/inputNames";
import type { ConnectionArgs } from "./connection";
import { declare, organization } from "./declare";
import type { OpFormArgs } from "./formArgs";
import { isPlain } from "./inputs";
import type { OpTemplate } from "./opTemplate";
import { nullsToUndefined } from "./outputs";
import { resumeStackTraces } from "./stackTraces";
import { spellOut, withPlainDates } from "./triggers";

export interface OpArgs extends OpFormArgs {
  /**
   * An `OpTemplate`, or a template's uuid. The launch takes its whole form at that moment, with this Op's
   * own fields on top. Editing the template later launches nothing.
   */
  template?: OpTemplate | pulumi.Input<string>;
  /**
   * Any values. A change to them cancels this pentest, if it is live, and launches another. A `Date`,
   * `Set`, `Map` or `URL` counts by its content.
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
export class Op extends pulumi.CustomResource {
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
    try {
      super(
        ...declare({
          type: "Op",
          name,
          args,
          opts,
          inputNames: OP_INPUTS,
          outputNames: ["opId", "name", "launchedForm", ...OPTIONAL_OUTPUTS],
          insteadOfImport: "Use getPentest to read a pentest.",
          finish(inputs, options, context) {
            // Older CLIs ignore it in silence, and newer ones lose it in some refreshes.
            if ("replacementTrigger" in options && options.replacementTrigger !== undefined) {
              throw new pulumi.RunError(
                `Op "${printable(name)}": the option replacementTrigger is not supported, as Pulumi may ignore it. Put its value in the input triggers.`,
              );
            }
            inputs.organization = organization();
            if (!isPlain(inputs.triggers)) {
              context.rawTriggers = withPlainDates(inputs.triggers);
              inputs.triggers = spellOut(inputs.triggers);
            }
            return {
              ...options,
              // `--replace` bypasses `diff`, and would otherwise launch the new pentest beside the old one.
              deleteBeforeReplace: true,
              // Deleting a template stops no pentest, so the cancellation must not be skipped.
              deletedWith: undefined,
              additionalSecretOutputs: [...(options.additionalSecretOutputs ?? []), "agentScriptUrl"],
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
