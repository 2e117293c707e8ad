import * as z from "zod";
import { PentestError } from "../../common/error";
import { printable } from "../../common/text";
import { defined, type JsonObject } from "../../common/values";
import type { RemoteForm } from "../../model/form/flags";
import type { Form } from "../../model/form/types";
import { cachedFor, coalesced } from "../caching";
import { optional, requireAbility, type Service } from "../service";
import { failedWith } from "../transport/serviceError";
import { catalogueIn, formReply, formSelection, fromWire } from "../wire/form";
import {
  describeUnlisted,
  type Listing,
  readListing,
  type TemplateSelection,
  templatesOf,
} from "./templateLists";

export interface TemplateName {
  uuid: string;
  name?: string;
}

export interface Template extends TemplateName, RemoteForm {}

const nameReply = z.object({ uuid: z.string().min(1), op_template_name: optional(z.string()) });
const templateReply = nameReply.extend({ op_type: optional(z.string()), schedule_op_form: formReply });
const readReply = z.object({ op_template: templateReply.nullable() });
const updateReply = z.object({ update_op_template: z.object({ op_template: templateReply }) });
const saveReply = z.object({ save_op_template: z.object({ op_template: templateReply }) });

function selection(service: Service): string {
  const form = formSelection(service.dialect);
  return service.dialect.select("OpTemplate", [
    "uuid",
    "op_template_name",
    "op_type",
    `schedule_op_form { ${form} }`,
  ]);
}

/** The form is read on first use: a list holds many that nobody looks at, and their scopes may be huge. */
function toTemplate({ dialect }: Service, reply: z.infer<typeof templateReply>): Template {
  let form: Form | undefined;
  return {
    ...defined({ uuid: reply.uuid, name: reply.op_template_name }),
    catalogue: catalogueIn(reply.schedule_op_form),
    get form(): Form {
      if (form !== undefined) return form;
      const read = fromWire(reply.schedule_op_form);
      form = { ...read, opType: dialect.toOurType(read.opType ?? reply.op_type ?? dialect.agentType) };
      return form;
    },
  };
}

export function wholeTemplate(service: Service): TemplateSelection<Template> {
  return { fields: selection(service), row: templateReply.transform((row) => toTemplate(service, row)) };
}

/** Every template that the service will list, and the op types that it will not. */
export const templateListing = coalesced((service) => readListing(service, wholeTemplate(service)));

/** As `templateListing`, without the forms. */
export const templateNameListing = coalesced(
  (service): Promise<Listing<TemplateName>> =>
    readListing(service, {
      fields: service.dialect.select("OpTemplate", ["uuid", "op_template_name"]),
      row: nameReply.transform((row) => ({ uuid: row.uuid, name: row.op_template_name })),
    }),
);

/** The names as of the last two seconds. That can show that a name is free, and never that a template is gone. */
export const recentTemplateNames = cachedFor(2000, templateNameListing, 400);

/** It only warns of a type that was not listed, so it cannot show that a template is gone. */
export async function listTemplates(service: Service): Promise<Template[]> {
  return templatesOf(service, await templateListing(service));
}

/** One request. No answer, or a refusal, does not show that the template is gone: `findTemplate` settles that. */
export async function readTemplate(service: Service, uuid: string): Promise<Template | undefined> {
  const data = await service.client.request({
    what: "op_template",
    query: `query ($op_template_uuid: String!) { op_template(op_template_uuid: $op_template_uuid) { ${selection(service)} } }`,
    variables: { op_template_uuid: uuid },
    reply: readReply,
  });
  return data.op_template ? toTemplate(service, data.op_template) : undefined;
}

/**
 * The template, or `undefined` once the lists confirm that this account has none with that uuid. It throws if
 * the template could be of a type that the service refuses to list.
 * @param lastOpType the type that it had when last seen. Without it, every type must be listed.
 */
export async function findTemplate(
  service: Service,
  uuid: string,
  lastOpType?: string,
): Promise<Template | undefined> {
  requireAbility(service, "readTemplates", "read templates");
  let refusal: unknown;
  try {
    const template = await readTemplate(service, uuid);
    if (template) return template;
  } catch (error) {
    // How a service reports a missing template is not known, so any refusal could mean that.
    if (!failedWith(error, "rejected")) throw error;
    refusal = error;
  }
  const isWanted = (template: TemplateName): boolean => template.uuid.toLowerCase() === uuid.toLowerCase();
  const { templates, unlisted } = await templateNameListing(service);
  if (templates.some(isWanted)) {
    if (refusal) throw refusal;
    const listed = (await templateListing(service)).templates.find(isWanted);
    if (listed) return listed;
    throw new PentestError(
      `The service lists the template ${printable(uuid)} but did not give its form. Try again.`,
    );
  }
  if (!unlisted.some((type) => type === (lastOpType ?? type))) return undefined;
  throw new PentestError(
    `The template ${printable(uuid)} could not be read, and may still exist. ${describeUnlisted(unlisted)}. ` +
      "Check the uuid in the portal. If a managed template is gone from there, run `pulumi state delete` for it.",
  );
}

/** A partial update. It sets values, so it is safe to repeat. */
export async function updateTemplate(
  service: Service,
  uuid: string,
  wireForm: JsonObject,
  secrets: readonly string[],
): Promise<Template> {
  const data = await service.client.request({
    what: "update_op_template",
    query: `mutation ($input: UpdateOpTemplateInput!) { update_op_template(input: $input) { op_template { ${selection(service)} } } }`,
    variables: { input: { uuid, schedule_op_form: wireForm } },
    reply: updateReply,
    secrets,
  });
  return toTemplate(service, data.update_op_template.op_template);
}

/** Creates a template. It may overwrite one of that name, so the caller looks first. */
export async function saveTemplate(
  service: Service,
  name: string,
  wireForm: JsonObject,
  secrets: readonly string[],
): Promise<Template> {
  const data = await service.client.request({
    what: "save_op_template",
    query: `mutation ($op_template_name: String!, $schedule_op_form: ScheduleOpFormInput!) { save_op_template(op_template_name: $op_template_name, schedule_op_form: $schedule_op_form) { op_template { ${selection(service)} } } }`,
    variables: { op_template_name: name, schedule_op_form: wireForm },
    reply: saveReply,
    secrets,
    creates: true,
  });
  return toTemplate(service, data.save_op_template.op_template);
}
