/** The service lists templates one op type at a time, and may refuse a type. */
import * as z from "zod";
import { listSome } from "../../common/text";
import { cached } from "../caching";
import { requireAbility, type Service } from "../service";
import { failedWith } from "../transport/serviceError";

export interface Listing<Row> {
  templates: Row[];
  /** The op types that the service refused to list. Templates of these types may exist, and are missing. */
  unlisted: string[];
}

/** A selection on `Query`, and how to read it out of the reply. */
interface Lists<Row> {
  selection: string;
  reply: z.ZodType<Row[]>;
}

/** What to read of each template. */
export interface TemplateSelection<Row> {
  fields: string;
  row: z.ZodType<Row>;
}

/** The types that were refused, by the fields asked for. They are not asked for again in this process. */
const refusedTypes = cached(async () => new Map<string, string[]>());

/** One selection for the templates of several types, in the service's names. */
export function templateLists<Row>(
  types: readonly string[],
  { fields, row }: TemplateSelection<Row>,
): Lists<Row> {
  return {
    selection: types.map((type) => `${type}: op_templates(op_type: "${type}") { ${fields} }`).join(" "),
    reply: z
      .object(Object.fromEntries(types.map((type) => [type, z.array(row)])))
      .transform((lists) => Object.values(lists).flat()),
  };
}

/** The same fields of every template that the service will list. It fails if no type can be listed. */
export async function readListing<Row extends { uuid: string }>(
  service: Service,
  columns: TemplateSelection<Row>,
): Promise<Listing<Row>> {
  requireAbility(service, "readTemplates", "read templates");
  const read = (types: readonly string[]): Promise<Row[]> => {
    const { selection, reply } = templateLists(types, columns);
    return service.client.request({ what: "op_templates", query: `query { ${selection} }`, reply });
  };
  const ifRefused = (error: unknown): undefined => {
    if (!failedWith(error, "rejected")) throw error;
  };
  const known = await refusedTypes(service);
  const refused = [...(known.get(columns.fields) ?? [])];
  const types = service.dialect.members.OpType.filter((type) => !refused.includes(type));
  const rows = await read(types).catch(async (error: unknown) => {
    ifRefused(error);
    // One refused type may null the whole reply, so each is asked for alone.
    const lists = await Promise.all(types.map((type) => read([type]).catch(ifRefused)));
    if (lists.every((list) => list === undefined)) throw error;
    refused.push(...types.filter((_, at) => lists[at] === undefined));
    known.set(columns.fields, refused);
    return lists.flatMap((list) => list ?? []);
  });
  return {
    templates: [...new Map(rows.map((row) => [row.uuid, row])).values()],
    unlisted: refused.map((type) => service.dialect.toOurType(type)),
  };
}

/** The start of a sentence about a listing that is not whole. */
export function describeUnlisted(unlisted: readonly string[]): string {
  return `The service refused to list its templates of type ${listSome(unlisted, 10)}`;
}

/** The templates of a listing, with a warning if some may be missing. */
export function templatesOf<Row>(service: Service, { templates, unlisted }: Listing<Row>): Row[] {
  if (unlisted.length > 0) service.runtime.warn(`${describeUnlisted(unlisted)}, so any such are left out.`);
  return templates;
}
