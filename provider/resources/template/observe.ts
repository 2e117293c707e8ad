import type { Dialect } from "../../api/discovery/dialect";
import { sessionUser } from "../../api/operations/account";
import { findCachedTemplate } from "../../api/operations/templateCache";
import {
  findTemplate,
  type Template,
  type TemplateName,
  templateNameListing,
} from "../../api/operations/templates";
import type { Service } from "../../api/service";
import { canonicalJson } from "../../common/values";
import { visible } from "../../host/hidden";
import { opTypeOf } from "../../model/form/opTypes";
import type { Step } from "../definition";
import type { Source } from "../source";
import { lastReplyOf, type TemplateInputs, type TemplateState } from "./state";

export type TemplateStep = Step<TemplateInputs, TemplateState>;

export interface ObservedTemplate {
  /** Absent if the service was not asked. */
  service?: { baseUrl: string; dialect: Dialect; companyName?: string };
  /** The template that the step would write to: null if there is none, and absent if it could not be read. */
  remote?: Template | null;
  /** For a create: the templates that have its name, and the op types that could not be searched. */
  namesakes?: { templates: TemplateName[]; unlisted: string[] };
  /** The URN of another resource of this run that holds the template, or its name. */
  holder?: string;
}

export async function observeTemplate(source: Source, step: TemplateStep): Promise<ObservedTemplate> {
  if (step.action === "delete") return { holder: source.run.holderOf(step.prior.state.uuid) };
  const service = await source.service();
  if (service === undefined) return {};
  const { inputs } = step;
  const uuid = step.action === "update" ? step.prior.uuid : inputs.uuid;
  const { baseUrl, dialect } = service;
  const facts = {
    baseUrl,
    dialect,
    companyName: source.isPreview ? undefined : (await sessionUser(service)).companyName,
  };
  if (!dialect.can("readTemplates")) return { service: facts };
  if (uuid === undefined)
    return { service: facts, ...(await observeName(source, service, inputs, facts.companyName)) };
  if (visible(uuid) === undefined) return { service: facts };
  const lastReply = step.action === "update" ? lastReplyOf(step.prior) : undefined;
  const remote = await readTemplate(source, service, uuid, lastReply && opTypeOf(lastReply.form));
  return { service: facts, remote: remote ?? null };
}

/** A read that decides a write is sent for that moment. Previews and reviews share one list. */
export async function readTemplate(
  { isPreview }: Source,
  service: Service,
  uuid: string,
  lastOpType?: string,
): Promise<Template | undefined> {
  return isPreview
    ? (await findCachedTemplate(service, uuid, lastOpType)).template
    : findTemplate(service, uuid, lastOpType);
}

async function observeName(
  source: Source,
  service: Service,
  { templateName, declaredAs }: TemplateInputs,
  companyName: string | undefined,
): Promise<ObservedTemplate> {
  // The service may ignore case and spaces when it decides what to overwrite.
  const fold = (text: string | undefined): string | undefined => text?.trim().toLowerCase();
  const name = fold(visible(templateName));
  if (name === undefined) return {};
  // Two keys of one account are told apart until here, where the account is known.
  const nameKey = canonicalJson([service.baseUrl, companyName, name]);
  const claimant = source.isPreview ? undefined : source.run.holderOf(nameKey, declaredAs);
  if (claimant === undefined) source.run.claim(declaredAs, nameKey);

  const { templates: all, unlisted } = await templateNameListing(service);
  const templates = all.filter((other) => fold(other.name) === name);
  const only = templates.length === 1 ? templates[0] : undefined;
  return {
    namesakes: { templates, unlisted },
    remote: (only && (await readTemplate(source, service, only.uuid))) ?? null,
    holder: claimant ?? (only && source.run.holderOf(only.uuid, declaredAs)),
  };
}
