import * as pulumi from "@pulumi/pulumi";
import { MODULE } from "../provider/host/contract";
import { INPUT_FIELDS } from "../provider/model/form/fields";
import type { ScheduleOpForm } from "../provider/model/form/types";
import type { TemplateHandover } from "../provider/resources/op/state";
import { unpackRemoteForm } from "../provider/resources/template/packedForm";
import type { ConnectionArgs } from "./connection";
import type { FormArgs, FormOutputs } from "./formArgs";
import { defineLazily, nullsToUndefined, outputs } from "./outputs";
import { buildProps, secretIfSet } from "./props";
import { STUBS } from "./stub";

export interface OpTemplateArgs extends FormArgs {
  /**
   * Adopt the existing template with this uuid, and send only what differs. Without it a template is
   * created. Another uuid is a replace.
   */
  uuid?: pulumi.Input<string>;
  /**
   * The template's name in the portal. It is fixed once the template exists.
   * @default "<project>-<stack>-<name>"
   */
  templateName?: pulumi.Input<string>;
  /** The service to use, if not the one in stack config or the environment. */
  connection?: pulumi.Input<ConnectionArgs>;
}

// Gives the class one typed and documented output for each form field.
const Base = pulumi.dynamic.Resource as unknown as abstract new (
  ...args: ConstructorParameters<typeof pulumi.dynamic.Resource>
) => pulumi.dynamic.Resource & FormOutputs;

/**
 * A stored pentest configuration. The code owns the fields and flags that it declares, and the portal owns
 * the rest: an update sends only what changed. Deleting the resource leaves the template in the portal.
 *
 * @example
 * const internal = new pentest.OpTemplate("internal", {
 *   opParamMaxScope: ["10.0.0.0/16"],
 *   opParamBlacklist: ["10.0.5.0/24"],
 *   featureFlags: { password_spray: true, zerologon: false },
 * });
 */
export class OpTemplate extends Base {
  /** The template's id in the service. */
  declare readonly uuid: pulumi.Output<string>;
  /** Its name in the portal, where the service tells it. */
  declare readonly templateName: pulumi.Output<string | undefined>;
  /** The whole form as the service holds it, without passwords. A secret if any other field is one. */
  declare readonly scheduleOpForm: pulumi.Output<ScheduleOpForm>;
  /** @internal How state keeps `scheduleOpForm`. */
  declare readonly __heldForm: pulumi.Output<string | null>;
  /** @internal What an `Op` inherits. */
  readonly handover: () => { connection: OpTemplateArgs["connection"]; inputs: pulumi.Inputs };

  constructor(name: string, args: OpTemplateArgs = {}, opts: pulumi.CustomResourceOptions = {}) {
    const props = buildProps({ kind: "OpTemplate", name, args, opts });
    super(
      STUBS.OpTemplate,
      name,
      { ...outputs(["templateName", "__heldForm"]), ...props },
      opts,
      MODULE,
      "OpTemplate",
    );
    // Unlike other outputs, the id stays known while the template is being updated.
    defineLazily(this, "uuid", () => this.id);
    nullsToUndefined(this, ["templateName"]);
    defineLazily(this, "scheduleOpForm", () =>
      this.__heldForm.apply((line) => unpackRemoteForm(line)?.form ?? {}),
    );
    const undeclared = pulumi.output(undefined);
    for (const field of INPUT_FIELDS) if (!(field in this)) Reflect.set(this, field, undeclared);

    this.handover = () => ({
      connection: args.connection,
      inputs: {
        template: this.id,
        templateUrn: this.urn,
        __templateState: pulumi
          .all([this.id, this.__heldForm, args.intelligentScope])
          .apply(([uuid, heldForm, intelligentScope]) =>
            JSON.stringify({ uuid, heldForm, intelligentScope } satisfies TemplateHandover),
          ),
        templatePasswords: secretIfSet(args.passwordsToSpray ?? undefined),
      },
    });
  }
}
