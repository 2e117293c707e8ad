/** What the portal has changed since state was written: for a refresh, and for `drift`. */

import { sessionUser } from "../../api/operations/account";
import { findCachedTemplate } from "../../api/operations/templateCache";
import { describeUnlisted } from "../../api/operations/templateLists";
import { type Template, templateListing } from "../../api/operations/templates";
import { requireAbility, type Service } from "../../api/service";
import type { SessionUser } from "../../api/types";
import { formatNotice, notice } from "../../common/notice";
import { listed, ours, renderPhrase, say } from "../../common/phrase";
import { printable } from "../../common/text";
import type { JsonObject } from "../../common/values";
import { isHidden, visible } from "../../host/hidden";
import { conflictsOf } from "../../model/form/fields";
import { FIELD_NAMES } from "../../model/form/fieldTable";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { opTypeOf } from "../../model/form/opTypes";
import { lastSeen, refreshOwned } from "../../model/form/ownership";
import {
  fieldOf,
  flagPath,
  hasPath,
  hiding,
  pathsOf,
  unknownAs,
  withoutPasswords,
} from "../../model/form/partial";
import { differences, sameDeclaration } from "../../model/form/patch";
import { hidesReach } from "../../model/form/reach";
import type { Form, PartialForm } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { acceptedForm } from "../../model/risk/accepted";
import { type Remark, remark } from "../../model/risk/remark";
import { identityOf, refuseOtherAccount } from "../account";
import { toError } from "../definition";
import type { Drift, DriftSubject, Unmanaged } from "../explanation";
import { packRemoteForm } from "./packedForm";
import {
  acceptanceRecord,
  acceptedIn,
  ignoredPathsOf,
  lastReplyOf,
  lastSeenOf,
  type TemplateState,
  toInputs,
} from "./state";

export async function refreshTemplate(
  prior: TemplateState,
  service: Service,
): Promise<{ state: TemplateState; inputs?: JsonObject } | undefined> {
  if (!service.dialect.can("readTemplates")) {
    service.runtime.warn(
      formatNotice(
        notice(
          "service-limit",
          "This service cannot read templates, so refresh keeps their state and finds no drift.",
        ),
      ),
    );
    return { state: prior };
  }
  const { template, user } = await findCachedTemplate(service, prior.uuid, lastTypeOf(prior));
  if (template === undefined) return confirmGone(prior, user);
  const __heldForm = packRemoteForm(template);
  const accepted = __heldForm === prior.__heldForm ? undefined : acceptedIn(prior);
  const state = {
    ...prior,
    ...(accepted && acceptanceRecord({ form: accepted, ignored: ignoredPathsOf(prior) }, template)),
    declared: { ...prior.declared, form: refreshOwned(prior.declared.form, template.form) },
    templateName: template.name ?? prior.templateName,
    ...identityOf(user),
    __heldForm,
    __seenForm: undefined,
  };
  // New inputs replace the old ones whole, and those hold the guardrails of the last apply.
  const hasDrifted =
    state.templateName !== prior.templateName || !sameDeclaration(state.declared.form, prior.declared.form);
  return { state, inputs: hasDrifted ? toInputs(state) : undefined };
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
    confirmGone(state, await sessionUser(service));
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

function confirmGone(state: TemplateState, user: SessionUser): undefined {
  const refused = refuseOtherAccount(`The template ${printable(state.uuid)}`, state, identityOf(user));
  if (refused) throw toError(refused);
  return undefined;
}

function compare(
  { urn, state, revealed }: DriftSubject<TemplateState>,
  remote: Template,
  catalogue: Catalogue | undefined,
): Drift {
  const hidden = pathsOf(withoutPasswords(state.declared.unknown));
  const whole = lastSeenOf(revealed);
  // Without the last reply, only the visible declared values can be compared.
  const before = whole ?? lastSeen(state.declared.form, remote.form);
  const explain = (from: Form, isKnown: boolean): Remark[] => {
    const changed = isKnown ? differences(from, remote.form) : [];
    const unknown = unknownAs("secret", hidden);
    return explainChange({
      before: hiding(from, unknown),
      after: hiding(remote.form, unknown),
      unseen: hidden.filter((path) => changed.some((other) => other === path || fieldOf(other) === path)),
      catalogue,
      isExistingTemplate: true,
    }).map((item) => sayWhoDeclares(item, state.declared));
  };
  const remarks = explain(before, whole !== undefined);
  // A refresh takes an edit into state, and does not accept it.
  const accepted = revealed.__accepted === undefined ? undefined : acceptedIn(revealed);
  if (accepted) {
    const said = new Set(remarks.map(({ message }) => renderPhrase(message, String)));
    const standing = explain(
      acceptedForm({ form: accepted, ignored: ignoredPathsOf(state) }, remote.form),
      true,
    )
      .filter(({ level, message }) => level === "danger" && !said.has(renderPhrase(message, String)))
      .map((item) => ({ ...item, message: say`${item.message} It is not accepted.` }));
    remarks.push(...standing);
  } else if (state.unaccepted) {
    const message = say`At the last refresh, the portal had made ${listed(state.unaccepted)} riskier than the code has accepted.`;
    remarks.push({ ...remark("danger", "unaccepted", message), fields: state.unaccepted });
  }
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
function sayWhoDeclares(item: Remark, { form, unknown }: PartialForm): Remark {
  const fields = FIELD_NAMES.filter((name) => name in form || hasPath(unknown, name));
  const flags = Object.keys(form.featureFlags ?? {}).map(flagPath);
  const paths = new Set([...fields, ...fields.flatMap(conflictsOf), ...flags, ...pathsOf(unknown)]);
  const declared = item.fields.every((path) => paths.has(path));
  const owner = declared ? " The code declares this." : " The code does not declare this.";
  return { ...item, message: [...item.message, owner], details: { ...item.details, declared } };
}
