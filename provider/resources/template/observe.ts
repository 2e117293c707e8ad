/** All that a template's step reads from the service. */
import { findCachedTemplate } from "../../api/operations/templateCache";
import {
  findTemplate,
  recentTemplateNames,
  type Template,
  type TemplateName,
  templateNameListing,
} from "../../api/operations/templates";
import type { Service } from "../../api/service";
import type { Problem } from "../../common/problem";
import { foldName } from "../../common/text";
import { visible } from "../../host/hidden";
import { opTypeOf } from "../../model/form/opTypes";
import type { AcceptedForm } from "../../model/risk/accepted";
import { accountKey, readServiceFacts, type ServiceFacts } from "../account";
import type { Step } from "../definition";
import type { Source } from "../source";
import { isDryRun } from "../source";
import { lastReplyOf, nameKey, type TemplateInputs, type TemplateState } from "./state";

export type TemplateStep = Step<TemplateInputs, TemplateState>;

export interface ObservedTemplate {
  /** Absent if the service was not asked. */
  service?: ServiceFacts;
  /** The template that the step would write to: null if there is none, and absent if it could not be read. */
  remote?: Template | null;
  /** For a create: the templates that have its name, and the op types that could not be searched. */
  sameName?: { templates: TemplateName[]; unlisted: string[] };
  /** For a create: another resource of this run has that name, or the template of that name. */
  conflicts?: Problem[];
  /** For a create: this process has sent it already, and the reply was unclear. */
  wasSent?: boolean;
  /** In a review of an adoption: what the stack has accepted of that template so far, under this or another name. */
  acceptedSoFar?: AcceptedForm;
  /** For a delete: the URN of another resource of this run that holds the template. */
  holder?: string;
}

export async function observeTemplate(source: Source, step: TemplateStep): Promise<ObservedTemplate> {
  if (step.action === "delete") return { holder: source.run.claims.holderOf(step.prior.state.uuid) };
  const service = await source.service();
  if (service === undefined) return {};
  const { inputs } = step;
  const uuid = step.action === "update" ? step.prior.uuid : inputs.uuid;
  const { baseUrl, dialect } = service;
  // Only a write records the account.
  const facts = isDryRun(source.phase) ? { baseUrl, dialect } : await readServiceFacts(service);
  if (!dialect.can("readTemplates")) return { service: facts };
  if (uuid === undefined) return { service: facts, ...(await observeName(source, service, inputs)) };
  if (visible(uuid) === undefined) return { service: facts };
  const lastReply = step.action === "update" ? lastReplyOf(step.prior) : undefined;
  const remote = await readTemplate(source, service, uuid, lastReply && opTypeOf(lastReply.form));
  const acceptedSoFar =
    step.action === "create" ? source.run.templates.get(uuid.toLowerCase())?.before?.accepted : undefined;
  return { service: facts, remote: remote ?? null, acceptedSoFar };
}

/** A read that decides a write is sent for that moment. Previews and reviews share one list. */
export async function readTemplate(
  { phase }: Source,
  service: Service,
  uuid: string,
  lastOpType?: string,
): Promise<Template | undefined> {
  return isDryRun(phase)
    ? (await findCachedTemplate(service, uuid, lastOpType)).template
    : findTemplate(service, uuid, lastOpType);
}

async function observeName(
  source: Source,
  service: Service,
  { templateName, declaredAs }: TemplateInputs,
): Promise<ObservedTemplate> {
  const { run } = source;
  const name = visible(templateName);
  if (name === undefined) return {};
  const conflicts = run.claims.addExclusive(
    declaredAs,
    nameKey(accountKey(await readServiceFacts(service)), name),
    "templateName",
    "template",
  );

  const hasSameName = (other: TemplateName): boolean => foldName(other.name ?? "") === foldName(name);
  const wasSent = run.sentCreates.has(declaredAs);
  // This run's own names are claimed in memory, so a recent list will do to show that a name is free.
  const recent = wasSent ? undefined : await recentTemplateNames(service);
  const listing = recent && !recent.templates.some(hasSameName) ? recent : await templateNameListing(service);
  const templates = listing.templates.filter(hasSameName);
  const only = templates.length === 1 ? templates[0] : undefined;
  const holder = only && run.claims.holderOf(only.uuid, declaredAs);
  return {
    sameName: { templates, unlisted: listing.unlisted },
    remote: (only && (await readTemplate(source, service, only.uuid))) ?? null,
    conflicts: holder
      ? run.claims.addExclusive(declaredAs, only.uuid, "templateName", "template")
      : conflicts,
    wasSent,
  };
}
