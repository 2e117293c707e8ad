import { z } from "zod";
import { defined, type JsonObject } from "../../common/values";
import type { RemoteForm } from "../../model/form/flags";
import { coalesced } from "../caching";
import { optional, requireAbility, type Service } from "../service";
import { failedWith } from "../transport/serviceError";
import { formReply, formSelection } from "../wire/form";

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

function toTemplate({ dialect }: Service, reply: z.infer<typeof templateReply>): Template {
  const { form, catalogue } = reply.schedule_op_form;
  const opType = dialect.toOurType(form.opType ?? reply.op_type ?? dialect.agentType);
  return defined({ uuid: reply.uuid, name: reply.op_template_name, form: { ...form, opType }, catalogue });
}

/** A selection on `Query`, and how to read it out of the reply. */
interface Lists<Row> {
  selection: string;
  reply: z.ZodType<Row[]>;
}

/** The same fields of every template. The service lists one op type at a time, so this asks for all. */
function templateLists<Row extends { uuid: string }>(
  service: Service,
  fields: string,
  row: z.ZodType<Row>,
): Lists<Row> {
  requireAbility(service, "readTemplates", "read templates");
  const types = service.dialect.members.OpType;
  return {
    selection: types.map((type) => `${type}: op_templates(op_type: "${type}") { ${fields} }`).join(" "),
    reply: z.object(Object.fromEntries(types.map((type) => [type, z.array(row)]))).transform((lists) => {
      const rows = Object.values(lists).flat();
      return [...new Map(rows.map((template) => [template.uuid, template])).values()];
    }),
  };
}

export function wholeTemplateLists(service: Service): Lists<Template> {
  return templateLists(
    service,
    selection(service),
    templateReply.transform((row) => toTemplate(service, row)),
  );
}

function readLists<Row>(service: Service, { selection, reply }: Lists<Row>): Promise<Row[]> {
  return service.client.request({ what: "op_templates", query: `query { ${selection} }`, reply });
}

export async function selectAllTemplates<Row extends { uuid: string }>(
  service: Service,
  fields: string,
  row: z.ZodType<Row>,
): Promise<Row[]> {
  return readLists(service, templateLists(service, fields, row));
}

export const listTemplates = coalesced(async (service) => readLists(service, wholeTemplateLists(service)));

export const listTemplateNames = coalesced(async (service): Promise<TemplateName[]> => {
  const fields = service.dialect.select("OpTemplate", ["uuid", "op_template_name"]);
  const rows = await selectAllTemplates(service, fields, nameReply);
  return rows.map((row) => ({ uuid: row.uuid, name: row.op_template_name }));
});

/** The template, or `undefined` once the lists confirm that this account has none with that uuid. */
export async function findTemplate(service: Service, uuid: string): Promise<Template | undefined> {
  requireAbility(service, "readTemplates", "read templates");
  let refusal: unknown;
  try {
    const data = await service.client.request({
      what: "op_template",
      query: `query ($op_template_uuid: String!) { op_template(op_template_uuid: $op_template_uuid) { ${selection(service)} } }`,
      variables: { op_template_uuid: uuid },
      reply: readReply,
    });
    if (data.op_template) return toTemplate(service, data.op_template);
  } catch (error) {
    // How a service reports a missing template is not known, so any refusal could mean that.
    if (!failedWith(error, "rejected")) throw error;
    refusal = error;
  }
  const listed = (await listTemplates(service)).find(
    (template) => template.uuid.toLowerCase() === uuid.toLowerCase(),
  );
  if (listed && refusal) throw refusal;
  return listed;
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
