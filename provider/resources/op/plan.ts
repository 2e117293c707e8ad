import { getCatalogue } from "../../api/operations/catalogue";
import { findTemplate } from "../../api/operations/templates";
import type { Service } from "../../api/service";
import type { Problem } from "../../common/problem";
import { secretFieldsOf } from "../../host/secrets";
import { INPUT_FIELDS, pickForm } from "../../model/form/fields";
import type { RemoteForm } from "../../model/form/flags";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { launchProblems, mergeLaunchForm } from "../../model/form/launchForm";
import { without } from "../../model/form/parse";
import type { Form, PartialForm } from "../../model/form/types";
import { id } from "../../model/form/valueTypes";
import { breaches, withRiskyFlagsOff } from "../../model/guardrails/breaches";
import type { Guardrails } from "../../model/guardrails/config";
import { unpackRemoteForm } from "../template/packedForm";
import { notFound } from "../template/problems";
import type { OpInputs, TemplateHandover } from "./state";

/** What decides a launch, apart from the Op's own form. */
export type LaunchSources = Pick<
  OpInputs,
  "unset" | "template" | "__templateState" | "templatePasswords" | "guardrails"
>;

export interface LaunchPlan {
  /** The whole form to send, under its plain name. */
  form: Form;
  catalogue?: Catalogue;
  problems: Problem[];
}

/** Works out the form to launch, with the template as it is at this moment, and judges it. */
export async function planLaunch(
  service: Service | undefined,
  own: PartialForm,
  sources: LaunchSources,
): Promise<LaunchPlan> {
  const template =
    service && sources.template !== undefined
      ? await readTemplate(service, sources.template, sources)
      : { form: {}, catalogue: {} };
  if ("cause" in template) return { form: {}, problems: [template] };

  const rules: Guardrails = sources.guardrails ?? {};
  const flags = Object.values(own.form.featureFlags ?? {});
  const needsCatalogue = rules.maxRisk !== undefined || flags.some((value) => typeof value === "number");
  const catalogue = mergeCatalogues([
    template.catalogue,
    service && needsCatalogue ? await getCatalogue(service) : undefined,
  ]);

  // An unknown own field or flag will replace the template's, so that one is not judged.
  const inherited = without(
    template.form,
    own.unknown.filter((name) => name !== "opParamBlacklist"),
  );
  const merged = mergeLaunchForm(inherited, { form: own.form, unset: sources.unset ?? [] });
  const draft = {
    form: withRiskyFlagsOff(merged, rules, catalogue),
    unknown: own.unknown,
  };
  const problems = [
    ...(service?.dialect.unsupported({ ...draft.form, opType: own.form.opType }) ?? []),
    ...launchProblems(draft, own.form, template.form),
    ...breaches(rules, { ...draft, whole: true, catalogue }),
  ];
  return { form: draft.form, catalogue, problems };
}

/** A launch is refused where `maxRisk` cannot be enforced. */
export function unenforceable(rules: Guardrails | undefined, plan: LaunchPlan): Problem[] {
  if (rules?.maxRisk === undefined || plan.catalogue !== undefined || plan.problems.length > 0) return [];
  const fix = "Launch from an OpTemplate, whose replies give the risks, or exempt this resource.";
  return [
    {
      field: "featureFlags",
      cause: "cannot be held to the guardrail maxRisk, as no flag risks can be read",
      fix,
    },
  ];
}

/** The fields of the launched form that must not be shown. */
export function secretFieldsAtLaunch(
  inputs: Pick<OpInputs, "secrets" | "templateSealed">,
): readonly string[] {
  return inputs.templateSealed ? INPUT_FIELDS : secretFieldsOf(inputs.secrets);
}

async function readTemplate(
  service: Service,
  uuid: string,
  sources: LaunchSources,
): Promise<RemoteForm | Problem> {
  const handover: TemplateHandover | undefined =
    sources.__templateState && JSON.parse(sources.__templateState);
  if (handover && id.key(handover.uuid) !== id.key(uuid)) {
    return {
      field: "template",
      cause: "is held at another template by ignoreChanges",
      fix: "Remove it from ignoreChanges.",
    };
  }
  const remote = service.dialect.can("readTemplates")
    ? ((await findTemplate(service, uuid)) ?? notFound("template", uuid, service))
    : fromHandover(handover);
  if ("cause" in remote) return remote;
  const declared = {
    intelligentScope: handover?.intelligentScope,
    passwordsToSpray: sources.templatePasswords,
  };
  return { form: pickForm({ ...remote.form, ...declared }), catalogue: remote.catalogue };
}

function fromHandover(handover: TemplateHandover | undefined): RemoteForm | Problem {
  const remote = unpackRemoteForm(handover?.heldForm);
  if (remote) return remote;
  return {
    field: "template",
    cause: "cannot be read from this service, which shows a template only in reply to a write",
    fix: "Pass an OpTemplate that has this uuid and declares at least one field.",
  };
}
