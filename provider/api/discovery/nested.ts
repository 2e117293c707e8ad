import * as z from "zod";
import type { Client } from "../transport/client";
import { failedWith } from "../transport/serviceError";

const members = z.object({
  graphql_def: z
    .object({ fields: z.array(z.object({ name: z.string(), type_name: z.string() })).nullish() })
    .nullish(),
});

/** The fields of a type, each with the name of its own type. What the service will not describe has none. */
export async function fieldsOf(client: Client, type: string): Promise<Map<string, string>> {
  try {
    const { graphql_def: def } = await client.request({
      what: "graphql_def",
      isPublic: true,
      query: "query ($id: String!) { graphql_def(id: $id) { fields { name type_name } } }",
      variables: { id: type },
      reply: members,
    });
    return new Map(def?.fields?.map((field) => [field.name, field.type_name]));
  } catch (error) {
    if (failedWith(error, "rejected")) return new Map();
    throw error;
  }
}

/**
 * The fields at the end of a chain of fields, such as those of `hosts_page { hosts }`. The names of the types on the
 * way are not known in advance, so each step is a request.
 */
export async function fieldsAt(
  client: Client,
  type: string,
  [name, ...rest]: readonly string[],
): Promise<Map<string, string>> {
  const fields = await fieldsOf(client, type);
  if (name === undefined) return fields;
  const fieldType = fields.get(name);
  return fieldType === undefined ? new Map() : fieldsAt(client, fieldType, rest);
}
