/** Sends the call of a template's plan, checks the reply, and works out the state. */
import { getCatalogue } from "../../api/operations/catalogue";
import { saveTemplate, type Template, updateTemplate } from "../../api/operations/templates";
import type { Service } from "../../api/service";
import { poll, SEARCH } from "../../api/transport/retry";
import { isUnclear } from "../../api/transport/serviceError";
import { toWire } from "../../api/wire/form";
import { PentestError } from "../../common/error";
import { notice } from "../../common/notice";
import { listSome, printable } from "../../common/text";
import type { JsonObject } from "../../common/values";
import { about } from "../../host/contract";
import { secretNamesOf, secretTexts, unquotableFields } from "../../host/secrets";
import { mergeCatalogues } from "../../model/form/flags";
import { checkWrite } from "../../model/form/ownership";
import { applyPatch, differences } from "../../model/form/patch";
import type { AcceptedForm } from "../../model/risk/accepted";
import { acceptedAtCreation, acceptedWithCode } from "../../model/risk/accepted";
import { recordedAccount } from "../account";
import { isRefusal, PartialFailure, toError } from "../definition";
import { recordedPart } from "../recorded";
import { requireService, type Source } from "../source";
import { observeTemplate } from "./observe";
import { packRemoteForm } from "./packedForm";
import {
  planAdoptionByName,
  type TemplateCreatePlan,
  type TemplatePatchPlan,
  type TemplatePlan,
} from "./plan";
import { unacceptedNotice } from "./problems";
import {
  acceptanceAfter,
  acceptanceRecord,
  givenIn,
  ignoredPathsOf,
  lastSeenOf,
  type TemplateState,
} from "./state";

export async function applyTemplate(plan: TemplatePlan, source: Source): Promise<TemplateState | undefined> {
  if (plan.action === "create") return create(plan, source);
  return plan.action === "forget" ? undefined : patch(plan, source);
}

/** The save is never sent again after an unclear reply. The template is looked for instead. */
async function create(plan: TemplateCreatePlan, source: Source): Promise<TemplateState> {
  const { inputs } = plan;
  const service = await requireService(source);
  const wire = await wireFormOf(plan, service);
  const name = inputs.templateName ?? "";
  try {
    const reply = await saveTemplate(service, name, wire, secretsOf(plan));
    return record(plan, reply.uuid, reply, source);
  } catch (error) {
    if (!isUnclear(error)) throw error;
    source.run.sentCreates.set(inputs.declaredAs, { name });
    const found = await poll(service.runtime, SEARCH, async () => {
      const observed = await observeTemplate(source, { action: "create", inputs }).catch(() => undefined);
      return observed?.sameName?.templates.length ? observed : undefined;
    });
    if (found === undefined)
      throw new PentestError(
        `${error.message} Running again is safe: it adopts the template if it has appeared.`,
      );
    const adoption = planAdoptionByName(inputs, found);
    if (isRefusal(adoption)) throw toError(adoption);
    return patch(adoption, source);
  }
}

async function patch(plan: TemplatePatchPlan, source: Source): Promise<TemplateState> {
  const service = await requireService(source);
  if (Object.keys(plan.patch).length === 0) return record(plan, plan.uuid, plan.known, source);
  const reply = await updateTemplate(service, plan.uuid, await wireFormOf(plan, service), secretsOf(plan));
  return record(plan, plan.uuid, reply, source);
}

function secretsOf({ inputs }: TemplateCreatePlan | TemplatePatchPlan): string[] {
  return secretTexts(inputs.declared.form, unquotableFields(secretNamesOf(inputs.secrets)));
}

/** A whole number goes as `float_value` if the flag is a float, which only the service can say. */
async function wireFormOf(
  plan: TemplateCreatePlan | TemplatePatchPlan,
  service: Service,
): Promise<JsonObject> {
  const own = plan.action === "create" ? undefined : plan.known?.catalogue;
  const hasUntyped = Object.entries(plan.patch.featureFlags ?? {}).some(
    ([name, value]) => typeof value === "number" && !own?.[name]?.type,
  );
  const catalogue = hasUntyped ? mergeCatalogues([own, await getCatalogue(service)]) : own;
  return toWire(plan.patch, service.dialect, catalogue);
}

function acceptanceOf(plan: TemplateCreatePlan | TemplatePatchPlan, reply: Template): AcceptedForm {
  const { inputs } = plan;
  const { form: declared } = inputs.declared;
  const isNew = plan.action === "create" || plan.isOwn;
  const first = isNew ? acceptedAtCreation(declared, reply) : reply.form;
  const standing = plan.action === "patch" && plan.prior ? acceptanceAfter(plan.prior, inputs) : undefined;
  return standing ?? { form: acceptedWithCode(first, declared, {}), ignored: ignoredPathsOf(inputs) };
}

/** The state after a write. Throws, with that state, if the reply lacks something that was sent. */
function record(
  plan: TemplateCreatePlan | TemplatePatchPlan,
  uuid: string,
  reply: Template | undefined,
  { warn }: Source,
): TemplateState {
  const { inputs } = plan;
  const prior = plan.action === "create" ? undefined : plan.prior;
  const { owned, notTaken } = checkWrite(inputs.declared.form, plan.patch, reply?.form ?? {});
  const state: TemplateState = {
    ...recordedPart(inputs),
    declared: { ...inputs.declared, form: owned },
    uuid,
    templateName: reply?.name ?? inputs.templateName ?? null,
    given: givenIn(inputs),
    ...recordedAccount(plan.observed.service),
    __heldForm: reply ? packRemoteForm(reply) : null,
    __ignored: inputs.__ignored,
    __guardrails: inputs.__guardrails,
    ...acceptanceRecord(reply && acceptanceOf(plan, reply), reply),
  };
  if (state.unaccepted) warn(about(inputs.declaredAs, unacceptedNotice(state.unaccepted)));
  if (notTaken.length > 0) {
    const lines = notTaken.map(
      (path) =>
        `  ${printable(path)}: the service accepted the call but did not take this value. Change it in the portal and run \`pulumi refresh\`, or declare what the service holds.`,
    );
    // A secret that could not be cleared is still in state, so it is still a secret.
    const secrets = (prior?.secrets || inputs.secrets) && { ...inputs.secrets, ...prior?.secrets };
    throw new PartialFailure(["The template was only partly written.", ...lines].join("\n"), {
      ...state,
      secrets,
    });
  }

  // The reply may show portal edits. Until a refresh, they count as unseen, and no update overwrites them.
  const before = prior && lastSeenOf(prior);
  if (!before || !reply) return state;
  const form = applyPatch(before, { ...plan.patch, passwordsToSpray: undefined });
  const edited = differences(form, reply.form);
  if (edited.length === 0) return state;
  const canRead = plan.observed.service?.dialect.can("readTemplates");
  const advice = canRead
    ? "Run `pulumi-pentest drift` to review that, and `pulumi refresh` to take it into state."
    : "Compare the portal with the code.";
  const paths = listSome(edited.map((path) => printable(path)));
  warn(
    about(
      inputs.declaredAs,
      notice("portal-edit", `The portal has changed ${paths}, which this update left alone. ${advice}`),
    ),
  );
  if (!canRead) return state;
  return { ...state, __seenForm: packRemoteForm({ form, catalogue: reply.catalogue }) };
}
