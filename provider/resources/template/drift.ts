/** What the portal has changed since state was written: for a refresh, and for `drift`. */
import { sessionUser } from "../../api/operations/account";
import { findCachedTemplate } from "../../api/operations/templateCache";
import { describeUnlisted } from "../../api/operations/templateLists";
import { type Template, templateListing } from "../../api/operations/templates";
import { requireAbility, type Service } from "../../api/service";
import { ours, say } from "../../common/phrase";
import type { JsonObject } from "../../common/values";
import { isHidden, visible } from "../../host/hidden";
import { conflictsOf, FIELD_NAMES } from "../../model/form/fields";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { opTypeOf } from "../../model/form/opTypes";
import { lastSeen, refreshOwned } from "../../model/form/ownership";
import { without } from "../../model/form/parse";
import { differences } from "../../model/form/patch";
import { hidesReach } from "../../model/form/reach";
import type { PartialForm } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { type Remark, remark } from "../../model/risk/remark";
import { unlessOwnAccount } from "../account";
import { toError } from "../definition";
import type { Drift, DriftSubject, Unmanaged } from "../explanation";
import { packRemoteForm } from "./packedForm";
import { lastReplyOf, lastSeenOf, type TemplateState, toInputs } from "./state";

export async function refreshTemplate(
  prior: TemplateState,
  service: Service,
): Promise<{ state: TemplateState; inputs?: JsonObject } | undefined> {
  if (!service.dialect.can("readTemplates")) {
    service.runtime.warn(
      "This service cannot read templates, so refresh keeps their state and finds no drift.",
    );
    return { state: prior };
  }
  const { template, companyName } = await findCachedTemplate(service, prior.uuid, lastTypeOf(prior));
  if (template === undefined) return confirmGone(prior, companyName);
  const state = {
    ...prior,
    declared: { ...prior.declared, form: refreshOwned(prior.declared.form, template.form) },
    templateName: template.name ?? prior.templateName,
    companyName,
    __heldForm: packRemoteForm(template),
    __seenForm: undefined,
  };
  return { state, inputs: toInputs(state) };
}

export async function templateDrift(
  service: Service,
  subjects: DriftSubject<TemplateState>[],
): Promise<{ drifts: Drift[] } & Unmanaged> {
  requireAbility(service, "readTemplates", "read templates", "Drift can be seen only in the portal.");
  const { templates, unlisted } = await templateListing(service);
  const catalogue = mergeCatalogues(templates.map((template) => template.catalogue));
  const byUuid = new Map(templates.map((template) => [template.uuid.toLowerCase(), template]));
  const drifts = subjects.map(async (subject): Promise<Drift> => {
    const { urn, state, revealed } = subject;
    const remote =
      byUuid.get(revealed.uuid.toLowerCase()) ??
      (unlisted.length > 0
        ? (await findCachedTemplate(service, revealed.uuid, lastTypeOf(revealed))).template
        : undefined);
    if (remote) return compare(subject, remote, catalogue);
    confirmGone(state, (await sessionUser(service)).companyName);
    const which = visible(state.templateName) ?? state.uuid;
    return {
      urn,
      remarks: [remark("caution", "template-gone", say`The template ${which} was deleted in the portal.`)],
    };
  });
  const managed = new Set(subjects.map(({ revealed }) => revealed.uuid.toLowerCase()));
  return {
    drifts: await Promise.all(drifts),
    unmanaged: templates
      .filter(({ uuid }) => !managed.has(uuid.toLowerCase()))
      .map(({ uuid, name }) => ({ uuid, name })),
    gap: unlisted.length > 0 ? say`${describeUnlisted(unlisted)}` : undefined,
  };
}

function lastTypeOf(state: TemplateState): string | undefined {
  const lastReply = lastReplyOf(state);
  return lastReply && opTypeOf(lastReply.form);
}

function confirmGone(
  { uuid, companyName: owner }: TemplateState,
  companyName: string | undefined,
): undefined {
  const refused = unlessOwnAccount({ noun: "template", id: uuid, owner }, companyName);
  if (refused) throw toError(refused);
  return undefined;
}

function compare(
  { urn, state, revealed }: DriftSubject<TemplateState>,
  remote: Template,
  catalogue: Catalogue | undefined,
): Drift {
  const hidden = state.declared.unknown.filter((path) => path !== "passwordsToSpray");
  const whole = lastSeenOf(revealed);
  // Without the last reply, only the visible declared values can be compared.
  const before = whole ?? lastSeen(state.declared.form, remote.form);
  const changed = whole ? differences(whole, remote.form) : [];
  const remarks = explainChange({
    before: { form: without(before, hidden), unknown: hidden },
    after: { form: without(remote.form, hidden), unknown: hidden },
    unseen: hidden.filter((path) => changed.some((other) => other === path || other.startsWith(`${path}.`))),
    catalogue,
    isExistingTemplate: true,
  }).map((item) => withOwner(item, state.declared));

  const name = visible(state.templateName);
  if (name && remote.name !== undefined && remote.name !== name)
    remarks.push(remark("info", "template-renamed", say`Renamed from ${name} to ${remote.name}.`));
  if (whole) return { urn, remarks };
  const isSealed = isHidden(state.__heldForm);
  const fix = isSealed ? "Export with --show-secrets" : "Run pulumi refresh";
  const message = ours(`Only its plain, declared values could be compared. ${fix} to compare the rest.`);
  return {
    urn,
    remarks: [...remarks, remark(hidesReach(state.declared) ? "danger" : "caution", "drift-unseen", message)],
    unseen: [{ why: isSealed ? "secret" : "unread", what: "what state last saw" }],
  };
}

/** Says who can undo it: `pulumi up --refresh` restores what the code declares, and nothing else. */
function withOwner(item: Remark, { form, unknown }: PartialForm): Remark {
  const fields = FIELD_NAMES.filter((name) => name in form || unknown.includes(name));
  const flags = Object.keys(form.featureFlags ?? {}).map((flag) => `featureFlags.${flag}`);
  const paths = new Set([...fields, ...fields.flatMap(conflictsOf), ...flags, ...unknown]);
  const declared = item.fields.every((path) => paths.has(path));
  const owner = declared ? " The code declares this." : " The code does not declare this.";
  return { ...item, message: [...item.message, owner], details: { ...item.details, declared } };
}
