import * as pulumi from "@pulumi/pulumi";
import { INPUT_FIELDS, SCOPE_FIELDS } from "../provider/model/form/fieldTable";
import type { ScheduleOpForm } from "../provider/model/form/types";
import { TEMPLATE_INPUTS } from "../provider/resources/inputNames";
import { unpackRemoteForm } from "../provider/resources/template/packedForm";
import type { ConnectionArgs } from "./connection";
import { declare } from "./declare";
import type { FormArgs, FormOutputs } from "./formArgs";
import { holdsSecret, pick } from "./inputs";
import { defineLazily, nullsToUndefined } from "./outputs";
import { resumeStackTraces } from "./stackTraces";
import { type Handover, recordTemplate } from "./templates";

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

/** The output of every field that a template does not declare. */
let undeclared: pulumi.Output<undefined> | undefined;

// Gives the class one typed and documented output for each form field.
const Resource: abstract new (...args: never) => object = pulumi.CustomResource;
const Base = Resource as abstract new (
  ...args: ConstructorParameters<typeof pulumi.CustomResource>
) => pulumi.CustomResource & FormOutputs;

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
  /** @internal How the accepted form differs from that. */
  declare readonly __accepted: pulumi.Output<string | undefined>;
  /** @internal What the resources that use it inherit. */
  readonly handover: () => Handover;

  constructor(name: string, args: OpTemplateArgs = {}, opts: pulumi.CustomResourceOptions = {}) {
    let written: pulumi.Inputs = {};
    let ignoreChanges: string[] | undefined;
    try {
      super(
        ...declare({
          type: "OpTemplate",
          name,
          args,
          opts,
          inputNames: TEMPLATE_INPUTS,
          outputNames: ["templateName", "__heldForm", "__accepted"],
          insteadOfImport: "Set the input uuid to adopt a template, or use getOpTemplate to read one.",
          finish(inputs, options, _context, connection) {
            written = { ...inputs, connection };
            ignoreChanges = options.ignoreChanges;
            return options;
          },
        }),
      );
    } finally {
      resumeStackTraces();
    }
    // Unlike other outputs, the id stays known while the template is being updated.
    defineLazily(this, "uuid", () => this.id);
    nullsToUndefined(this, ["templateName"]);
    defineLazily(this, "scheduleOpForm", () =>
      this.__heldForm.apply((line) => structuredClone(unpackRemoteForm(line)?.form ?? {})),
    );
    undeclared ??= pulumi.output(undefined);
    for (const field of INPUT_FIELDS) if (!(field in this)) Reflect.set(this, field, undeclared);

    this.handover = () => {
      const declared = pick(written, INPUT_FIELDS);
      const isSealed = holdsSecret([{ ...declared, passwordsToSpray: undefined }, this.__heldForm]);
      const hasSecretScope = holdsSecret(pick(declared, ["opType", ...SCOPE_FIELDS]));
      const held = { lastReply: this.__heldForm, accepted: this.__accepted };
      const context = { uuid: this.id, declared, ...held, ignoreChanges, isSealed, hasSecretScope };
      return { urn: this.urn, connection: written.connection, context };
    };
    recordTemplate(this, written.uuid);
  }
}
